package pgserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

var clientVersion = regexp.MustCompile(`\) (\d+)`)

// FindClient returns the path of a program such as pg_dump that is at least as new as a server. It looks
// in $SCHEMAGEN_PG_BIN, on PATH, and where servers are usually installed.
func FindClient(ctx context.Context, name string, serverVersion int) (string, error) {
	candidates := []string{name}
	if folder := os.Getenv("SCHEMAGEN_PG_BIN"); folder != "" {
		candidates = []string{filepath.Join(folder, name), name}
	}
	for _, folder := range candidateFolders(ctx) {
		candidates = append(candidates, filepath.Join(folder, name))
	}
	problem := name + " was not found"
	newest := 0
	for _, candidate := range candidates {
		out, _ := exec.CommandContext(ctx, candidate, "--version").Output() // Most candidates do not exist.
		if match := clientVersion.FindSubmatch(out); match != nil {
			version, _ := strconv.Atoi(string(match[1]))
			if version >= serverVersion {
				return candidate, nil
			}
			newest = max(newest, version)
			problem = fmt.Sprintf("%s %d is too old for a server of version %d", name, newest, serverVersion)
		}
	}
	return "", fmt.Errorf("%s; install the client programs of version %d or later, "+
		"and put them on PATH or name their folder in SCHEMAGEN_PG_BIN", problem, serverVersion)
}
