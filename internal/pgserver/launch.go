package pgserver

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

//go:embed supervise.sh
var supervisor string

const (
	loopback = "127.0.0.1"
	// nobody runs the server for root, since PostgreSQL refuses to run as root.
	nobody = 65534
	// portAttempts covers another process taking the port between its choice and its use.
	portAttempts = 3
)

// defaults trade durability for speed, and keep background work out of measurements.
var defaults = map[string]string{
	"fsync":              "off",
	"synchronous_commit": "off",
	"full_page_writes":   "off",
	"autovacuum":         "off",
	"jit":                "off",
	"shared_buffers":     "256MB",
	"max_wal_size":       "4GB",
	"timezone":           "UTC",
	// Containers often have a tiny /dev/shm, and a file goes away with the folder.
	"dynamic_shared_memory_type": "mmap",
}

func launch(ctx context.Context, binaries binaries, overrides map[string]string) (*Server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(tempDir(), "schemagen-pg-")
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	server := &Server{bin: binaries.folder, folder: folder}
	server.Version = binaries.version
	server.Admin = &Database{Server: server, Name: "postgres", address: url.URL{
		Scheme: "postgres", User: url.UserPassword("postgres", password),
		Host: net.JoinHostPort(loopback, port), Path: "/postgres", RawQuery: "sslmode=disable",
	}}

	settings := maps.Clone(defaults)
	maps.Copy(settings, overrides)
	maps.Copy(settings, map[string]string{"listen_addresses": loopback, "port": port, "unix_socket_directories": ""})
	err = server.fillFolder(password, binaries.downloaded)
	var exited <-chan struct{}
	if err == nil {
		exited, err = server.supervise(settings)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	if err := server.waitUntilReady(ctx, exited); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

// tempDir is the temporary folder, unless that is root's own and closed to the server's user.
func tempDir() string {
	for dir := os.TempDir(); os.Geteuid() == 0 && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
			return "/tmp"
		}
	}
	return os.TempDir()
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// fillFolder puts the files that the server's user needs into the private folder.
func (s *Server) fillFolder(password string, downloaded bool) error {
	if err := os.WriteFile(filepath.Join(s.folder, "password"), []byte(password), 0o644); err != nil {
		return err
	}
	if os.Geteuid() != 0 {
		return nil
	}
	if downloaded {
		// Root's cache is closed to other users.
		copied := filepath.Join(s.folder, "binaries")
		if err := os.CopyFS(copied, os.DirFS(filepath.Dir(s.bin))); err != nil {
			return err
		}
		s.bin = filepath.Join(copied, "bin")
	}
	return filepath.WalkDir(s.folder, func(path string, _ os.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, nobody, nobody))
	})
}

// supervise starts the script that owns the server. The channel closes if the server ends.
func (s *Server) supervise(settings map[string]string) (<-chan struct{}, error) {
	log, err := os.Create(filepath.Join(s.folder, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	alive, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer held.Close()
	janitor, inUse, err := startJanitor(s.folder)
	if err != nil {
		return nil, errors.Join(err, alive.Close())
	}
	defer inUse.Close()

	command := exec.Command("/bin/sh", "-c", supervisor, "schemagen-postgres", s.bin)
	for name, value := range settings {
		command.Args = append(command.Args, "-c", name+"="+value)
	}
	command.Dir, command.Stdout, command.Stderr, command.ExtraFiles = s.folder, log, log, []*os.File{held, inUse}
	// The server inherits no credentials, and a connection of its own that names no host comes back to it.
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH"), "LC_ALL=C",
		"HOME=" + s.folder, "PGHOST=" + loopback, "PGPORT=" + settings["port"],
	}
	// In its own session, a signal to our process group cannot kill it before it cleans up.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if os.Geteuid() == 0 {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	lifeline, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL in %s: %w", s.folder, err), alive.Close())
	}
	s.stop = sync.OnceValue(func() error {
		_ = lifeline.Close()
		_ = command.Wait() // The script's status is that of its last read.
		return janitor.Wait()
	})

	exited := make(chan struct{})
	go func() {
		defer close(exited)
		defer alive.Close()
		_, _ = io.Copy(io.Discard, alive)
	}()
	return exited, nil
}

// startJanitor starts a process that removes a folder once every copy of the returned file is closed.
// It runs as our own user, since the server's may have no right to the folder's parent.
func startJanitor(folder string) (*exec.Cmd, *os.File, error) {
	released, inUse, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer released.Close()
	janitor := exec.Command("/bin/sh", "-c", `read -r _; rm -rf "$1"`, "schemagen-janitor", folder)
	janitor.Stdin, janitor.SysProcAttr = released, &syscall.SysProcAttr{Setsid: true}
	return janitor, inUse, janitor.Start()
}

// waitUntilReady reads the server's own status, since whatever answers on the port may be another program.
func (s *Server) waitUntilReady(ctx context.Context, exited <-chan struct{}) error {
	for {
		status, _ := os.ReadFile(filepath.Join(s.folder, "data", "postmaster.pid"))
		if strings.Contains(string(status), "\nready") {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-exited:
			lines := strings.Split(strings.TrimSpace(s.Log()), "\n")
			return fmt.Errorf("PostgreSQL from %s did not start:\n%s",
				s.bin, strings.Join(lines[max(0, len(lines)-8):], "\n"))
		case <-time.After(10 * time.Millisecond):
		}
	}
}
