package checklist

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTheStateOfARow(t *testing.T) {
	for line, want := range map[string]State{
		"| i | | | | |":                     Open,
		"|i|||||":                           Open,
		"| i | - | TBD | — | |":             Open,
		"|i|s|e|||":                         Drafted,
		"|i|s||n|t|":                        SignedOverBlank,
		"|i|s|e|n||":                        PartialSignature,
		"|i|s||||":                          PartialDraft,
		"|i|s|e|n|t|":                       Complete,
		"|i|No findings|e|n|t|":             Complete,
		"|i|647 passed, 0 failed|e|n|t|":    Complete,
		"|i|[ ] reviewed|e|n|t|":            SignedNotMet,
		"|i|**In progress**|e|n|t|":         SignedNotMet,
		"|i|pass|e|n|t|":                    Complete,
		`|i|✅ **Done** (twice)|a \| b|n|t|`: Complete,
		"|i|pass|e|n|t":                     Complete,
		"|i|pass|e|n|":                      Malformed,
		"|i|pass|a | b|n|t|":                Malformed,
		"|i|pass|N/A|n|t|":                  SignedOverBlank,
		"|i|pass|&nbsp;\u200b<!-- to come -->|n|t|": SignedOverBlank,
		"|i|FAILED|e|n|t|":                          SignedNotMet,
		"|i|not done|e|n|t|":                        SignedNotMet,
		"|i|pass|e|CI|t|":                           SignedByTool,
	} {
		if rows, err := Parse(line); err != nil || len(rows) != 1 || rows[0].State != want {
			t.Errorf("%s: got %v, %v; want %s", line, rows, err, want)
		}
	}
}

const page = "# Title\n\n## A. Review\n### A2. Engineering\n| Item | Status | Evidence | Verified by | Verified at |\n|---|:-:|---|---|---|\n" +
	"| one | pass | e | n | t |\n\n````\n| shown as code | s |\n```\n## Z. Not a heading\n````\n<!--\n| hidden | s |\n-->\n" +
	"### Notes\n> | two | s | e | | |\n## B. GO-1\nItem | Status | Evidence | Verified by | Verified at\n--|--|--|--|--\nthree | ok | e | n | t\n\na | b\n## A note\n| four | | | | |\n"

func TestSectionsAndWhatIsHidden(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(page)
	for _, text := range []string{page, "\ufeff" + strings.ReplaceAll(page, "\n", "\r\n"), wide} {
		path := filepath.Join(t.TempDir(), "GO.md")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		rows, err := Read(path)
		if got, want := fmt.Sprint(rows, err), "[{7 A2 one e COMPLETE true} {18 A two e DRAFTED false} {22 B three e COMPLETE true} {26  four  OPEN false}] <nil>"; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		for section, want := range map[string]bool{"b": true, "A2": true, "A": false, "Z": false, "": false} {
			if report := Verify(rows, section); report.Holds() != want {
				t.Errorf("requiring %q: %s", section, report.Text(true))
			}
		}
	}
}

func TestWhatIsNoChecklist(t *testing.T) {
	for text, want := range map[string]string{"": "no rows", "| Item | Status |\n|--|--|": "no rows", "|i|pass|e|n|t|\n```\n|j|||||": "line 2 opens"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(page)
	f.Add("|i|✅ [x] (a)|a \\| b<!-- c -->|n|t|\r~~~\n~~~")
	f.Fuzz(func(t *testing.T, text string) {
		// Whatever comes before it, a defect is never lost.
		rows, err := Parse(text + "\n\n|i|s||n|t|\n")
		if report := Verify(rows); err == nil && report.Holds() {
			t.Errorf("it holds: %s", report.Text(false))
		}
	})
}
