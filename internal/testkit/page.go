package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

// Read returns a file of the checkout.
func Read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Page checks that a generated file of the checkout holds the text, or writes it when
// SCHEMAGEN_UPDATE_DOCS is set.
func Page(t testing.TB, name, text string) {
	t.Helper()
	if os.Getenv("SCHEMAGEN_UPDATE_DOCS") != "" {
		WriteFiles(t, Root(t), Files{name: text})
	}
	if diff := udiff.Unified(name, "now", Read(t, name), text); diff != "" {
		t.Errorf("out of date; run this test with SCHEMAGEN_UPDATE_DOCS=1\n%s", diff)
	}
}
