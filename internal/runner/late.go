package runner

import "slices"

// late finds Flyway's repeatable migrations, and the files that are named after the output folder.
// inPlace holds the entries that no dump has reordered.
func (r *reader) late(inPlace []entry) map[string]bool {
	late := map[string]bool{}
	for _, p := range r.parts {
		for _, e := range p.entries {
			if e.repeatable {
				late[e.file.Path] = true
			}
		}
	}
	isOutput := func(e entry) bool { return r.output != nil && e.folder == r.output }
	if first := slices.IndexFunc(inPlace, isOutput); first >= 0 {
		for _, e := range inPlace[first:] {
			if !isOutput(e) {
				late[e.file.Path] = true
			}
		}
	}
	return late
}
