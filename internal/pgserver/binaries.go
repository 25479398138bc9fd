package pgserver

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const oldestVersion = 14

// usualFolders are where Debian, Red Hat, Homebrew and Postgres.app put servers.
var usualFolders = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// binaries is one installation of the server.
type binaries struct {
	folder     string
	version    int
	downloaded bool
}

func findBinaries(ctx context.Context, options Options) (binaries, error) {
	if folder := cmp.Or(options.Bin, os.Getenv("SCHEMAGEN_PG_BIN")); folder != "" {
		return inspect(ctx, folder, options.AnyVersion)
	}
	var installed []binaries
	for _, folder := range candidateFolders(ctx) {
		if found, err := inspect(ctx, folder, false); err == nil {
			installed = append(installed, found)
		}
	}
	if len(installed) == 0 {
		return download(ctx, options, pinnedChecksums)
	}
	return nearest(installed, options.Version), nil
}

// nearest prefers the version itself, then the closest newer one, then the newest.
func nearest(installed []binaries, version int) binaries {
	if version == 0 {
		return installed[0]
	}
	slices.SortStableFunc(installed, func(a, b binaries) int { return a.version - b.version })
	for _, found := range installed {
		if found.version >= version {
			return found
		}
	}
	return installed[len(installed)-1]
}

func candidateFolders(ctx context.Context) []string {
	var folders []string
	if path, err := exec.LookPath("postgres"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			folders = append(folders, filepath.Dir(path))
		}
	}
	if out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		folders = append(folders, strings.TrimSpace(string(out)))
	}
	for _, pattern := range usualFolders {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches)
		folders = append(folders, matches...)
	}
	return slices.Compact(folders)
}

func inspect(ctx context.Context, folder string, anyVersion bool) (binaries, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return binaries{}, err
	}
	if _, err := exec.LookPath(filepath.Join(folder, "initdb")); err != nil {
		return binaries{}, fmt.Errorf("%s holds no PostgreSQL server: it must be the folder with initdb and postgres",
			folder)
	}
	out, err := exec.CommandContext(ctx, filepath.Join(folder, "postgres"), "--version").Output()
	if err != nil {
		return binaries{}, fmt.Errorf("run %s: %w", filepath.Join(folder, "postgres"), err)
	}
	version := 0
	if match := majorVersion.FindSubmatch(out); match != nil {
		version, _ = strconv.Atoi(string(match[1]))
	}
	if version < oldestVersion && !anyVersion {
		return binaries{}, fmt.Errorf("%s holds %s; version %d or later is needed",
			folder, strings.TrimSpace(string(out)), oldestVersion)
	}
	return binaries{folder: folder, version: version}, nil
}
