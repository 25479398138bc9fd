package quote

import "testing"

func TestLiteralCannotEndADollarQuote(t *testing.T) {
	if got, want := Literal("a$$b"), `E'a\u0024\u0024b'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
