package pgserver

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/xi2/xz"
)

const (
	mavenCentral = "https://repo1.maven.org/maven2"
	// maxArchiveBytes is several times the size of the largest archive.
	maxArchiveBytes = 200 << 20
)

//go:embed checksums.txt
var pinnedChecksums string

// archive is one build of the server from io.zonky.test.postgres: a jar that holds a tar.xz.
type archive struct{ platform, release, sha256 string }

// pinnedArchive returns this platform's archive of a major version, or else its newest.
func pinnedArchive(checksums string, version int) (archive, error) {
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "arm64", "arm64v8", 1)
	if _, err := os.Stat("/etc/alpine-release"); err == nil {
		platform += "-alpine"
	}
	var found archive
	for line := range strings.Lines(checksums) {
		var major int
		var a archive
		if _, err := fmt.Sscan(line, &major, &a.platform, &a.release, &a.sha256); err != nil || a.platform != platform {
			continue
		}
		if found = a; major == version {
			break
		}
	}
	if found.sha256 == "" {
		return found, fmt.Errorf("no checksum is pinned for %s", platform)
	}
	return found, nil
}

// download returns a server from the user's cache, fetching it the first time.
func download(ctx context.Context, options Options, checksums string) (binaries, error) {
	failed := func(err error) (binaries, error) {
		return binaries{}, fmt.Errorf("no PostgreSQL %d or later is installed, and its download failed: %w; "+
			"install it, or name its folder with --pg-bin or SCHEMAGEN_PG_BIN", oldestVersion, err)
	}
	a, err := pinnedArchive(checksums, options.Version)
	if err != nil {
		return failed(err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return failed(err)
	}
	home := filepath.Join(cache, "schemagen", "postgres-"+a.release)
	if _, err := os.Stat(home); err != nil {
		if options.Progress != nil {
			options.Progress("downloading PostgreSQL " + a.release)
		}
		if err := a.install(ctx, home); err != nil {
			return failed(err)
		}
	}
	found, err := inspect(ctx, filepath.Join(home, "bin"), false)
	found.downloaded = true
	return found, err
}

// install unpacks the archive into home, whole or not at all.
func (a archive) install(ctx context.Context, home string) error {
	jar, err := a.fetch(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(home), "download-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := errors.Join(unpackJar(jar, work), os.Chmod(work, 0o755)); err != nil {
		return err
	}
	_ = os.Rename(work, home) // Another run may have got there first.
	_, err = os.Stat(home)
	return err
}

// fetch returns the archive's bytes, but only if they have the pinned checksum.
func (a archive) fetch(ctx context.Context) ([]byte, error) {
	artifact := "embedded-postgres-binaries-" + a.platform
	name := artifact + "-" + a.release + ".jar"
	mirror := strings.TrimSuffix(cmp.Or(os.Getenv("SCHEMAGEN_PG_MIRROR"), mavenCentral), "/")
	url := strings.Join([]string{mirror, "io/zonky/test/postgres", artifact, a.release, name}, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", name, response.Status)
	}
	jar, err := io.ReadAll(io.LimitReader(response.Body, maxArchiveBytes))
	if err != nil {
		return nil, err
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(jar)); sum != a.sha256 {
		return nil, fmt.Errorf("%s has the SHA-256 %s, not the pinned %s", name, sum, a.sha256)
	}
	return jar, nil
}

func unpackJar(jar []byte, folder string) error {
	files, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	if err != nil {
		return err
	}
	names, _ := fs.Glob(files, "*.txz")
	if len(names) != 1 {
		return errors.New("the archive holds no server")
	}
	compressed, err := files.Open(names[0])
	if err != nil {
		return err
	}
	defer compressed.Close()
	tarball, err := xz.NewReader(compressed, 0)
	if err != nil {
		return err
	}
	return untar(tar.NewReader(tarball), folder)
}

func untar(entries *tar.Reader, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = extract(root, entry, entries)
		}
		if err != nil {
			return err
		}
	}
}

func extract(root *os.Root, entry *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(filepath.Dir(entry.Name), 0o755); err != nil {
		return err
	}
	switch entry.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(entry.Linkname, entry.Name)
	case tar.TypeLink:
		return root.Link(entry.Linkname, entry.Name)
	case tar.TypeReg:
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.WriteFile(entry.Name, data, entry.FileInfo().Mode().Perm())
	}
	return nil
}
