package decisions

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
)

// MaxFindings is how many an Audit lists. It counts them all.
const MaxFindings = 1000

// A Finding is the place of a secret. It holds no part of the value.
type Finding struct {
	File       string `json:"file"`
	Line       int    `json:"line"`
	ID         string `json:"id,omitempty"`
	Field      string `json:"field,omitempty"`
	Pattern    string `json:"pattern"`
	Confidence string `json:"confidence"`
}

// An Audit is what the files of a memory hold that they should not.
type Audit struct {
	Report             // OK if nothing is certainly a secret, and every file was read
	Files    int       `json:"files_scanned"`
	High     int       `json:"high"`
	Medium   int       `json:"medium"`
	Findings []Finding `json:"findings"`
	Advice   string    `json:"advice,omitempty"`

	unread int // files, which the first notices name
}

// Audit scans the files as they are, unscrubbed: old revisions, deleted
// decisions, unreadable lines, and whatever else lies beside the journal. It changes nothing.
func (m *Memory) Audit() (*Audit, error) {
	root, err := os.OpenRoot(m.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	a := new(Audit)
	_ = fs.WalkDir(root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		// Our own caches hold hashes and ids, and no other text.
		if errors.Is(err, fs.ErrNotExist) || err == nil && (entry.IsDir() || strings.HasPrefix(name, cacheFolder+"/index-") || name == vectorsPath) {
			return nil
		}
		var text []byte
		if err == nil {
			text, err = readFile(root, name)
		}
		if err != nil {
			a.unread++
			a.notice("%s was not scanned: %v", scrub.Text(name), withoutPath(err))
		} else {
			a.scan(scrub.Text(name), text)
			if !strings.HasPrefix(name, cacheFolder+"/") {
				a.Files++
			}
		}
		return nil
	})
	a.OK = a.High == 0 && a.unread == 0
	if a.High > 0 {
		a.Advice = "Rotate each credential. An update or a deletion leaves it in the journal, and in Git's history."
	}
	if unlisted := a.High + a.Medium - len(a.Findings); unlisted > 0 {
		a.notice("%d findings are not listed, past the limit of %d", unlisted, MaxFindings)
	}
	return a, nil
}

func (a *Audit) scan(name string, text []byte) {
	if !strings.HasSuffix(name, ".jsonl") {
		a.add(Finding{File: name, Line: 1}, bytes.TrimPrefix(text, []byte("\ufeff")))
		return
	}
	// Lines that are not JSON are scanned together, since a private key takes several.
	var loose []byte
	number, firstLoose := 0, 0
	for whole := range bytes.Lines(text) {
		line := trimLine(whole)
		number++
		if !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			if loose == nil {
				firstLoose = number
			}
			loose = append(loose, whole...)
			continue
		}
		a.add(Finding{File: name, Line: firstLoose}, loose)
		a.add(Finding{File: name, Line: number}, line)
		loose = nil
	}
	a.add(Finding{File: name, Line: firstLoose}, loose)
}

// add records what is in a text that starts at a place.
func (a *Audit) add(at Finding, text []byte) {
	sightings := scrub.Survey(text)
	if len(sightings) == 0 {
		return
	}
	var record struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(scrub.JSON(text), &record) == nil && len(scrub.Survey([]byte(record.ID))) == 0 {
		at.ID = record.ID
	}
	counted := 0
	for _, s := range sightings {
		at.Line, counted = at.Line+bytes.Count(text[counted:s.Offset], []byte("\n")), s.Offset
		at.Field, at.Pattern, at.Confidence = s.Path, s.Rule, s.Confidence()
		if at.Confidence == scrub.High {
			a.High++
		} else {
			a.Medium++
		}
		// What is only suspected must not crowd out what is certain.
		if len(a.Findings) < MaxFindings && (at.Confidence == scrub.High || a.Medium <= MaxFindings/2) {
			a.Findings = append(a.Findings, at)
		}
	}
}
