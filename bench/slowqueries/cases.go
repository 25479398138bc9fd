package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"schemagen/analyzer/workload"
)

const workloadFile = "workload.sql"

// slowCase is one report: a slow statement, its data, and the fix that worked.
type slowCase struct {
	name, folder string
	// setUp creates the tables and fills them.
	setUp  string
	query  *workload.Query
	theirs fix
}

// fix is a psql script, and the statement that the application runs afterwards.
type fix struct {
	Script, Query string
	// KeepsTypes gives the parameters the original statement's types, so that a person's rewrite may leave one out.
	KeepsTypes bool
}

func readCases(folders, globs []string) ([]*slowCase, error) {
	var cases []*slowCase
	for _, glob := range globs {
		known := len(cases)
		for _, folder := range folders {
			paths, err := filepath.Glob(filepath.Join(folder, glob, workloadFile))
			if err != nil {
				return nil, err
			}
			for _, path := range paths {
				c, err := readCase(filepath.Dir(path))
				if err != nil {
					return nil, err
				}
				cases = append(cases, c)
			}
		}
		if len(cases) == known {
			return nil, fmt.Errorf("no case %s in %s", glob, strings.Join(folders, ", "))
		}
	}
	return cases, nil
}

func readCase(folder string) (*slowCase, error) {
	text := map[string]string{}
	for _, name := range []string{"schema", "data", "fix"} {
		content, err := os.ReadFile(filepath.Join(folder, name+".sql"))
		if err != nil {
			return nil, err
		}
		text[name] = string(content)
	}
	read, err := workload.Read(folder, []string{workloadFile})
	if err != nil {
		return nil, err
	}
	if len(read.Queries) != 1 || len(read.Queries[0].Args) > 1 {
		return nil, fmt.Errorf("%s: %s must hold one statement, with at most one line of arguments", folder,
			workloadFile)
	}
	c := &slowCase{name: filepath.Base(folder), folder: folder, query: read.Queries[0]}
	// After an asynchronous commit, VACUUM may leave pages unfit for index-only scans.
	c.setUp = text["schema"] + "\nSET synchronous_commit = on; SELECT setseed(0.3);\n" + text["data"] +
		"\nVACUUM ANALYZE;"
	ddl, rewrite, _ := strings.Cut(text["fix"], "-- rewrite")
	// A person's fix is measured once the server has analyzed it. Ours must bring its own ANALYZE.
	c.theirs = fix{Script: ddl + "\nANALYZE;", Query: cmp.Or(strings.TrimSpace(rewrite), c.query.SQL), KeepsTypes: true}
	return c, nil
}
