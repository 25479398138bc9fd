package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
)

// The files that Save writes.
const (
	WorkloadFile = "workload.sql"
	StatsFile    = "stats.json"
)

const header = workload.CaptureHeader + "\n"

// Save writes the capture into dir. It replaces an earlier capture, and no other file.
func (c *Capture) Save(dir string) error {
	workloadPath, statsPath := filepath.Join(dir, WorkloadFile), filepath.Join(dir, StatsFile)
	old, err := os.ReadFile(workloadPath)
	if err == nil && c.Workload != nil && !bytes.HasPrefix(old, bytes.TrimSpace([]byte(header))) {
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
