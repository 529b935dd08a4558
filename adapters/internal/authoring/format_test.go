package authoring_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"continuum/adapters/internal/authoring"
	"continuum/lang/diag"
	"continuum/rift"
)

// Format compares what it wrote with what it read, so a change of meaning shows as an error.
func FuzzFormat(f *testing.F) {
	for _, file := range authoring.PolicyFiles([]string{"../../../examples", "../../../lang/format/testdata"}, nil) {
		source, err := file.Read()
		if err != nil {
			f.Fatal(err)
		}
		for block := range bytes.SplitAfterSeq(source, []byte("\n}\n")) {
			f.Add(block)
		}
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		for _, name := range []string{"fuzz.pi", "fuzz.rift"} {
			once, err := rift.FormatFile(name, source)
			if errors.As(err, new(*diag.Failure)) || err != nil && strings.Contains(err.Error(), "would be lost") {
				continue
			}
			if twice, again := rift.FormatFile(name, once); err != nil || again != nil || !bytes.Equal(once, twice) {
				t.Fatalf("%s: %v, %v\n%q\ngave\n%s\nand then\n%s", name, err, again, source, once, twice)
			}
		}
	})
}
