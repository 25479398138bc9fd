package workload

import (
	"schemagen/analyzer/source"
)

// Read reads files, folders, globs and "-", relative to root.
func Read(root string, paths []string) (*Workload, error) {
	files, err := source.Load(root, paths)
	if err != nil {
		return nil, err
	}
	return Parse(files...), nil
}
