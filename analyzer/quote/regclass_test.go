package quote

import "testing"

func TestRegclass(t *testing.T) {
	for name, want := range map[string]string{
		"t":         `'s.t'`,
		`U&"\003b`:  `E's."U&""\\003b"'`,
		"a;\n'\\b$": `E's."a\u003b\u000a''\\b\u0024"'`,
	} {
		if got := Regclass(Qualified("s", name)); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}
