package runner

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const atlasSum = "atlas.sum"

// sumWith returns atlas.sum for the folder with files added. The present sum must be right,
// or the new one would vouch for someone else's edit.
func (f *Folder) sumWith(added []File) (File, error) {
	var present []File
	sum := File{Name: atlasSum}
	for _, name := range f.names {
		if name != atlasSum && !isTopLevelSQL(name) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(f.path, name))
		if err != nil {
			return File{}, err
		}
		if name == atlasSum {
			sum.Replaces = string(data)
		} else {
			present = append(present, File{Name: name, Text: string(data)})
		}
	}
	// Beside another runner's files, a sum may cover them all or only those that migrate up.
	for _, covers := range []func(string) bool{f.Runner.file.MatchString, isTopLevelSQL} {
		if sum.Replaces == "" && len(present) == 0 ||
			strings.ReplaceAll(sum.Replaces, "\r\n", "\n") == hashFiles(present, covers) {
			sum.Text = hashFiles(slices.Concat(present, added), covers)
			return sum, nil
		}
	}
	return File{}, fmt.Errorf("%s does not match the migrations beside it; "+
		"check what changed, then run `atlas migrate hash`", path.Join(f.Dir, atlasSum))
}

func isTopLevelSQL(name string) bool {
	return path.Dir(name) == "." && path.Ext(name) == ".sql"
}

// hashFiles writes atlas.sum: for each file the hash of all files up to it, and first a hash of those lines.
func hashFiles(files []File, covers func(name string) bool) string {
	files = slices.DeleteFunc(slices.Clone(files), func(file File) bool { return !covers(file.Name) })
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	running, total := sha256.New(), sha256.New()
	var lines strings.Builder
	for _, file := range files {
		running.Write([]byte(file.Name))
		if first, _, _ := strings.Cut(file.Text, "\n"); strings.Contains(first, "atlas:sum ignore") {
			continue
		}
		running.Write([]byte(file.Text))
		digest := base64.StdEncoding.EncodeToString(running.Sum(nil))
		total.Write([]byte(file.Name + digest))
		lines.WriteString(file.Name + " h1:" + digest + "\n")
	}
	return "h1:" + base64.StdEncoding.EncodeToString(total.Sum(nil)) + "\n" + lines.String()
}
