package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/internal/pgserver"
	"schemagen/internal/verify/synth"
	"schemagen/patterns/pattern"
)

// Data says what the tables held.
type Data struct {
	// Kind is "synthetic", "file" or "database".
	Kind string `json:"kind"`
	// File names the file or the database.
	File string `json:"file,omitempty"`
	Rows int    `json:"rows,omitempty"`
	Seed uint64 `json:"seed"`
	// Statistics is set when captured statistics shaped the rows.
	Statistics bool `json:"statistics"`
}

// Basis says what measurements on the data rest on.
func (d Data) Basis() pattern.Basis {
	switch {
	case d.Kind != "synthetic":
		return pattern.Measured
	case d.Statistics:
		return pattern.Statistics
	}
	return pattern.Assumed
}

// IsURL tells a database from a file.
func IsURL(data string) bool {
	return strings.HasPrefix(data, "postgres://") || strings.HasPrefix(data, "postgresql://")
}

// isArchive recognises pg_dump's custom, tar and directory formats.
func isArchive(path string) bool {
	if _, err := os.Stat(filepath.Join(path, "toc.dat")); err == nil {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 8))
	return bytes.HasPrefix(start, []byte("PGDMP")) || string(start) == "toc.dat\x00"
}

func (o Options) madeUp() bool { return len(o.Data) == 0 && o.Archive == "" && o.Source == "" }

func (l *Lab) loadData(ctx context.Context) (err error) {
	switch o := l.options; {
	case o.Source != "":
		err = l.copyRows(ctx)
	case o.Archive != "":
		l.Data = Data{Kind: "file", File: filepath.Base(o.Archive)}
		o.Progress("loading "+l.Data.File, 0, 0)
		err = l.Database.LoadArchive(ctx, o.Archive)
	case len(o.Data) > 0:
		err = l.runScripts(ctx, o.Data)
	default:
		err = l.makeUpData(ctx)
	}
	if err != nil {
		return err
	}
	l.options.Progress("analysing tables", 0, 0)
	return errors.Join(indexRemoteTables(ctx, l.Database, l.queries), l.analyze(ctx, l.Database))
}

func (l *Lab) copyRows(ctx context.Context) error {
	source, err := pgserver.Attach(ctx, l.options.Source)
	if err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	l.Data = Data{Kind: "database", File: source.Admin.Name}
	err = l.Database.CopyRows(ctx, source.Admin,
		func(done, total int) { l.options.Progress("copying rows", done, total) })
	if err != nil {
		return fmt.Errorf("copying the database %s: %w", source.Admin.Name, err)
	}
	return nil
}

func (l *Lab) runScripts(ctx context.Context, files []sqltext.File) error {
	if l.Data = (Data{Kind: "file", File: files[0].Path}); len(files) > 1 {
		l.Data.File += fmt.Sprintf(" and %d more files", len(files)-1)
	}
	for _, file := range files {
		l.options.Progress("loading "+file.Path, 0, 0)
		if err := l.Database.LoadData(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) makeUpData(ctx context.Context) error {
	request := synth.Request{Stats: l.Plan.Stats, Sizes: l.Plan.Sizes, Rows: l.options.Rows, Seed: l.options.Seed}
	for _, subject := range l.Subjects {
		request.Queries = append(request.Queries, subject.Query)
		for _, use := range subject.Accesses {
			if l.options.Tuning && len(use.Conditions)+len(use.Order) > 0 {
				request.Focus = lists.With(request.Focus, use.Table)
			}
		}
	}
	for _, finding := range l.Plan.Findings {
		if table := l.Catalog.Table(finding.TableName); table != nil && Measurable(finding) {
			if request.Focus = lists.With(request.Focus, table); needs(finding).Tags {
				request.Tagged = append(request.Tagged, table)
			}
		}
	}
	sessions, closeAll, err := openSeveral(ctx, l.Database.BulkSession)
	if err != nil {
		return err
	}
	defer closeAll()
	filled, err := synth.Fill(ctx, sessions, request,
		func(done, total int) { l.options.Progress("making up rows", done, total) })
	l.Data = Data{Kind: "synthetic", Rows: filled.Largest, Seed: l.options.Seed, Statistics: len(l.Plan.Stats) > 0}
	l.madeRows, l.Sandbox.LeftOut = filled.Rows, append(l.Sandbox.LeftOut, filled.Problems...)
	return err
}
