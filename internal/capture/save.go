package capture

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
)

// The files that Save writes.
const (
	SchemaFile   = "schema.sql"
	WorkloadFile = "workload.sql"
	StatsFile    = "stats.json"
)

// DefaultDir is the folder that init captures into.
const DefaultDir = "schemagen-capture"

const header = workload.CaptureHeader + "\n"

// Wrote reports whether a text is that of a captured schema or workload.
func Wrote(text string) bool { return strings.HasPrefix(text, strings.TrimSpace(header)) }

// Save writes the capture into dir. It replaces an earlier capture, and no other file.
func (c *Capture) Save(dir string) error {
	workloadPath, statsPath := filepath.Join(dir, WorkloadFile), filepath.Join(dir, StatsFile)
	old, err := os.ReadFile(workloadPath)
	if err == nil && c.Workload != nil && !Wrote(string(old)) {
		return inTheWay(workloadPath)
	}
	if _, err := os.Stat(statsPath); err == nil {
		if _, err := stats.Read(statsPath); err != nil {
			return inTheWay(statsPath)
		}
	}
	figures, err := json.MarshalIndent(c.Stats, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if c.Schema != "" {
		if err := replace(filepath.Join(dir, SchemaFile), []byte(header+c.Schema)); err != nil {
			return err
		}
	}
	if err := replace(statsPath, append(figures, '\n')); err != nil || c.Workload == nil {
		return err
	}
	return replace(workloadPath, []byte(header+c.Workload.File()))
}

func inTheWay(path string) error {
	return fmt.Errorf("%s: %w, and no capture wrote it: choose another --out", path, fs.ErrExist)
}

// replace leaves the old file or the new one, never a part.
func replace(path string, content []byte) error {
	partial := path + ".partial"
	if err := os.WriteFile(partial, content, 0o644); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return os.Rename(partial, path)
}
