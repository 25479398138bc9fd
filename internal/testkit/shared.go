// Package testkit finds the files that tests read.
package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}

// Shared returns a path in the third-party corpus beside the checkout. Without it the test
// is skipped, or fails when SCHEMAGEN_REQUIRE_SHARED is set.
func Shared(t testing.TB, path string) string {
	t.Helper()
	path = filepath.Join(Root(t), "..", "shared", path)
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("SCHEMAGEN_REQUIRE_SHARED") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	return path
}
