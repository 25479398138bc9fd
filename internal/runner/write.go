package runner

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gofrs/flock"
)

const (
	// journal holds the files of a set until all are in place.
	journal = ".schemagen-journal"
	// partial is the one file being written. No runner reads a name like this.
	partial = ".schemagen-partial"
)

// Exists reports whether the folder is on disk.
func (f *Folder) Exists() bool {
	_, err := os.Stat(f.path)
	return err == nil
}

// Lock creates the folder, waits until no other run is writing to it, and lists it anew.
func (f *Folder) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(f.path, 0o777); err != nil {
		return nil, err
	}
	// Locking the folder itself leaves no file in it, but Windows locks only files.
	lock := flock.New(f.path, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" {
		lock = flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("schemagen-%x.lock", sha256.Sum256([]byte(f.path)))))
	}
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", f.Dir, err)
	}
	unlock = func() { _ = lock.Unlock() } // Exit releases the lock too.
	if err := f.scan(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Write adds files to a locked folder, in order. Each appears whole or not at all, and
// Finish adds those that an interrupted Write did not.
func (f *Folder) Write(files []File) error {
	if len(files) == 0 {
		return nil
	}
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := f.missing(root, files); err != nil {
		return err
	}
	record, err := json.Marshal(files)
	if err != nil {
		return err
	}
	if err := place(root, File{Name: journal, Text: string(record)}); err != nil {
		return fmt.Errorf("%s: nothing was written: %w", f.Dir, err)
	}
	return f.placeAll(root, files)
}

// Finish completes an interrupted Write in a locked folder, and returns the files that it added.
func (f *Folder) Finish() ([]File, error) {
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	_ = root.Remove(partial) // Only a killed run leaves one.
	record, err := root.ReadFile(journal)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var set []File
	if err == nil {
		err = json.Unmarshal(record, &set)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path.Join(f.Dir, journal), err)
	}
	files, err := f.missing(root, set)
	if err == nil {
		err = f.checkNotOvertaken(files, set)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot complete an interrupted run: %w; "+
			"delete %s and the migrations that it lists, then run again", err, path.Join(f.Dir, journal))
	}
	if err := f.placeAll(root, files); err != nil {
		return nil, err
	}
	return files, f.scan()
}

// missing returns the files that are not in place yet. One that would overwrite another is an error.
func (f *Folder) missing(root *os.Root, files []File) ([]File, error) {
	var missing []File
	for _, file := range files {
		present, err := root.ReadFile(file.Name)
		switch {
		case errors.Is(err, fs.ErrNotExist),
			err == nil && (file.Name == atlasSum || file.Replaces != "") && string(present) == file.Replaces:
			missing = append(missing, file)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", f.Dir, err)
		case string(present) != file.Text:
			return nil, fmt.Errorf("%s exists and differs", path.Join(f.Dir, file.Name))
		}
	}
	return missing, nil
}

// checkNotOvertaken fails when someone else has since used a version that the missing files need, or a later one.
func (f *Folder) checkNotOvertaken(missing, set []File) error {
	for _, m := range f.migrations {
		if slices.ContainsFunc(set, func(file File) bool { return file.Name == m.name }) {
			continue
		}
		for _, file := range missing {
			match := f.Runner.file.FindStringSubmatch(file.Name)
			if match != nil && f.Runner.order == nil && compareVersions(m.version, match[1]) >= 0 {
				return fmt.Errorf("%s was added since", path.Join(f.Dir, m.name))
			}
		}
	}
	return nil
}

func (f *Folder) placeAll(root *os.Root, files []File) error {
	for _, file := range files {
		if err := place(root, file); err != nil {
			return fmt.Errorf("write %s: %w; the files before it are safe to apply, "+
				"and the next generate adds the rest", path.Join(f.Dir, file.Name), err)
		}
	}
	return root.Remove(journal)
}

// place writes a file under another name and renames it once it is on disk.
func place(root *os.Root, file File) error {
	out, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = root.Remove(partial) }() // It is gone already when all goes well.
	_, err = out.WriteString(file.Text)
	if err = errors.Join(err, out.Sync(), out.Close()); err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(file.Name), 0o777); err != nil {
		return err
	}
	return root.Rename(partial, file.Name)
}
