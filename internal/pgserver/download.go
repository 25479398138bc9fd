package pgserver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	embedded "github.com/fergusstrange/embedded-postgres"
)

var releases = map[int]embedded.PostgresVersion{
	14: embedded.V14, 15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18,
}

// download returns a server from the user's cache, fetching it the first time.
func download(ctx context.Context, options Options) (binaries, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return binaries{}, err
	}
	release := cmp.Or(releases[options.Version], embedded.V18)
	home := filepath.Join(cache, "schemagen", "postgres-"+string(release))
	if _, err := os.Stat(home); err != nil {
		if options.Progress != nil {
			options.Progress("downloading PostgreSQL " + string(release))
		}
		if err := fetch(ctx, release, home); err != nil {
			return binaries{}, fmt.Errorf("no PostgreSQL %d or later is installed, and its download failed: %w; install it, or name its folder with --pg-bin or SCHEMAGEN_PG_BIN", oldestVersion, err)
		}
	}
	found, err := inspect(ctx, filepath.Join(home, "bin"))
	found.downloaded = true
	return found, err
}

// fetch unpacks a release into home, whole or not at all.
func fetch(ctx context.Context, release embedded.PostgresVersion, home string) error {
	if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(home), "download-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	defer removeNew(filepath.Join(os.TempDir(), "embedded_postgres_log*"))()

	// The library fetches only as the first part of starting a server of its own, which would
	// refuse root and outlive a crash. A data folder that cannot exist stops it after the fetch.
	unpacked := filepath.Join(work, "unpacked")
	config := embedded.DefaultConfig().Version(release).Port(0).Logger(io.Discard).
		CachePath(work).RuntimePath(filepath.Join(work, "run")).BinariesPath(unpacked).DataPath("\x00")
	if mirror := os.Getenv("SCHEMAGEN_PG_MIRROR"); mirror != "" {
		config = config.BinaryRepositoryURL(mirror)
	}
	stopped := make(chan error, 1)
	go func() { stopped <- embedded.NewDatabase(config).Start() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-stopped:
	}
	if _, missing := os.Stat(filepath.Join(unpacked, "bin", "postgres")); missing != nil {
		return err
	}
	_ = os.Rename(unpacked, home) // Another run may have got there first.
	_, err = os.Stat(home)
	return err
}

// removeNew returns a function that removes the files that have come to match a pattern.
func removeNew(pattern string) func() {
	before, _ := filepath.Glob(pattern)
	return func() {
		after, _ := filepath.Glob(pattern)
		for _, path := range after {
			if !slices.Contains(before, path) {
				_ = os.Remove(path)
			}
		}
	}
}
