package ci

import "testing"

func FuzzExpression(f *testing.F) {
	f.Add("a ${{ matrix.os == 'x' && format('{0}', matrix['os']) || !contains(secrets.A, 'b') }}")
	f.Fuzz(func(t *testing.T, text string) {
		known := scope{"matrix.os": "x"}
		known.mayHold(text)
		outcomeOf(text, "push")
		if filled := known.fillIn(text); len(filled) > 2*len(text)+maxText {
			t.Errorf("%d bytes became %d", len(text), len(filled))
		}
	})
}
