package pgserver

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a server")
	}
}

func start(t *testing.T, options Options) *Server {
	t.Helper()
	skipIfShort(t)
	server, err := Start(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestServer(t *testing.T) {
	ctx := t.Context()
	server := start(t, Options{Settings: map[string]string{"work_mem": "7MB", "listen_addresses": "localhost"}})
	database, err := server.CreateDatabase(ctx)
	must(t, err)
	must(t, database.Exec(ctx, "CREATE TABLE t AS SELECT 42 AS n"))
	clone, err := database.Clone(ctx)
	must(t, err)
	conn, err := clone.Connect(ctx)
	must(t, err)
	var got string
	must(t, conn.QueryRow(ctx,
		`SELECT concat_ws(' ', n, current_setting('work_mem'), current_setting('listen_addresses')) FROM t`).Scan(&got))
	if want := "42 7MB 127.0.0.1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	must(t, clone.Drop(ctx))

	if _, err := database.As("postgres", "wrong").Connect(ctx); err == nil {
		t.Error("a wrong password was accepted")
	}

	attached, err := Attach(ctx, database.URL()+"&dbname="+database.Name)
	must(t, err)
	scratch, err := attached.CreateDatabase(ctx)
	must(t, err)
	if scratch.Exec(ctx, "SELECT FROM t") == nil {
		t.Error("a dbname parameter led to the existing database")
	}
	if attached.Version != server.Version || attached.Throwaway() {
		t.Errorf("attached to %+v", attached)
	}

	must(t, server.Stop())
	if _, err := os.Stat(server.folder); err == nil {
		t.Error("the folder is left")
	}
}

func TestBadSettingIsExplained(t *testing.T) {
	skipIfShort(t)
	_, err := Start(t.Context(), Options{Settings: map[string]string{"no_such_setting": "1"}})
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("got %v", err)
	}
}

func TestKilledParentLeavesNothing(t *testing.T) {
	skipIfShort(t)
	if os.Getenv("PGSERVER_TEST_CHILD") != "" {
		fmt.Println(start(t, Options{}).folder)
		time.Sleep(time.Minute)
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	child.Env = append(os.Environ(), "PGSERVER_TEST_CHILD=1", "TMPDIR="+t.TempDir())
	out, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	folder, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	folder = strings.TrimSpace(folder)
	status, err := os.ReadFile(filepath.Join(folder, "data", "postmaster.pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(status))[0])
	must(t, err)

	must(t, child.Process.Kill())
	_ = child.Wait()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(folder); err != nil && syscall.Kill(pid, 0) != nil {
			return
		}
	}
	t.Errorf("process %d or %s is left", pid, folder)
}

func TestNearest(t *testing.T) {
	for wanted, want := range map[int]int{0: 17, 14: 15, 15: 15, 16: 17, 18: 17} {
		if got := nearest([]binaries{{version: 17}, {version: 15}}, wanted).version; got != want {
			t.Errorf("for %d got %d, want %d", wanted, got, want)
		}
	}
}

// The mirror serves an archive in the real layout, whose programs hand over to the server at hand.
func TestDownload(t *testing.T) {
	skipIfShort(t)
	installed, err := findBinaries(t.Context(), Options{})
	must(t, err)
	if installed.downloaded {
		t.Skip("every other test uses a real download")
	}
	release := t.TempDir()
	must(t, os.Mkdir(filepath.Join(release, "bin"), 0o755))
	must(t, os.Symlink("postgres", filepath.Join(release, "bin", "postmaster")))
	for _, name := range []string{"initdb", "postgres"} {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s/%s' \"$@\"\n", installed.folder, name)
		must(t, os.WriteFile(filepath.Join(release, "bin", name), []byte(script), 0o755))
	}
	archive, err := exec.Command("tar", "-cJf", "-", "-C", release, ".").Output()
	if err != nil {
		t.Skip("tar cannot write xz: ", err)
	}
	var jar bytes.Buffer
	files := zip.NewWriter(&jar)
	file, err := files.Create("postgres.txz")
	must(t, err)
	_, err = file.Write(archive)
	must(t, errors.Join(err, files.Close()))
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "-16.9.0.jar") {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(jar.Bytes())
	}))
	defer mirror.Close()
	t.Setenv("SCHEMAGEN_PG_MIRROR", mirror.URL)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())

	for _, c := range []struct {
		version         int
		checksums, want string
	}{
		{17, pinnedChecksums, "404 Not Found; install it"},
		{16, pinnedChecksums, "not the pinned"},
		{16, "", "no checksum is pinned"},
	} {
		_, err := download(t.Context(), Options{Version: c.version}, c.checksums)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
	pinned, err := pinnedArchive(pinnedChecksums, 16)
	must(t, err)
	checksums := strings.Replace(pinnedChecksums, pinned.sha256, fmt.Sprintf("%x", sha256.Sum256(jar.Bytes())), 1)
	_, err = download(t.Context(), Options{Version: 16}, checksums)
	must(t, err)
	mirror.Close()
	cached, err := download(t.Context(), Options{Version: 16}, checksums)
	must(t, err)
	server, err := launch(context.Background(), cached, nil)
	must(t, err)
	must(t, server.Admin.Exec(t.Context(), "SELECT 1"))
	must(t, server.Stop())
}
