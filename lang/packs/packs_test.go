package packs_test

import (
	"bytes"
	"strings"
	"testing"

	"continuum/lang"
	"continuum/lang/format"
	"continuum/lang/packs"
)

func TestEachPackIsTidyAndSaysHowToFixWhatItFinds(t *testing.T) {
	for _, name := range packs.Names() {
		source, _ := packs.Source(name)
		compiled, err := lang.Compile(packs.Prefix+name, source, lang.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if len(compiled.Warnings) > 0 || !strings.HasSuffix(packs.Summary(name), ".") {
			t.Errorf("%s has the summary %q, and the warnings %v", name, packs.Summary(name), compiled.Warnings)
		}
		for _, c := range compiled.IR.Constraints {
			if !c.Value.Message.Given() {
				t.Errorf("%s of %s has no message", c.Name.Text, name)
			}
		}
		if formatted, err := format.PiScript(name, source); err != nil || !bytes.Equal(formatted, source) {
			t.Errorf("%s is not formatted: %v", name, err)
		}
	}
}
