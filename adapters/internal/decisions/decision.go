package decisions

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/lang/eval"
)

// lineFormat is the version of a journal's line. A line that states none has this one.
const lineFormat = 1

// The statuses that have a meaning here. Any but Active is inactive.
const (
	Active     = "active"
	Superseded = "superseded"
)

// Statuses returns those that a decision can be given.
func Statuses() []string { return []string{Active, Superseded, "outdated", "deprecated"} }

// Priorities returns those that a decision can be given.
func Priorities() []string { return []string{"low", "medium", "high", "critical"} }

// A Decision is one line of the journal: a whole record, as of one revision.
type Decision struct {
	ID            string           `json:"id"`
	Question      string           `json:"question"`
	Answer        string           `json:"answer"`
	Timestamp     string           `json:"timestamp"` // of its creation
	Tags          []string         `json:"tags"`
	Files         []string         `json:"files"`
	Constraints   []string         `json:"constraints,omitempty"` // that enforce it
	Status        string           `json:"status"`
	Priority      string           `json:"priority"`
	Relationships Relationships    `json:"relationships"`
	Metadata      metadata         `json:"metadata"`
	CommitHashes  []string         `json:"commitHashes"`
	History       []jsontext.Value `json:"history"`
	Entities      jsontext.Value   `json:"entities,omitzero"`
	Provenance    jsontext.Value   `json:"provenance,omitzero"`
	Unknown       jsontext.Value   `json:",embed"` // kept through revisions
	Revision
}

// A Revision says which of a decision's lines counts.
type Revision struct {
	Rev     int64  `json:"rev"`
	Written string `json:"ts"`
	Deleted bool   `json:"deleted,omitzero"`
	// Settled is how many hidden edits the decision had when this was written.
	Settled uint32 `json:"settled,omitzero"`
	Format  int    `json:"format,omitzero"`
}

// Relationships are lists of other decisions' ids.
type Relationships struct {
	Supersedes   []string       `json:"supersedes"`
	SupersededBy []string       `json:"supersededBy"`
	RelatedTo    []string       `json:"relatedTo"`
	Causes       []string       `json:"causes"`
	CausedBy     []string       `json:"causedBy"`
	Unknown      jsontext.Value `json:",embed"`
}

type metadata struct {
	Source     string         `json:"source,omitempty"`
	Status     string         `json:"status,omitempty"`
	CommitHash string         `json:"commitHash,omitempty"`
	Unknown    jsontext.Value `json:",embed"`
}

// text is what is compared and embedded.
func (d *Decision) text() string { return d.Question + "\n" + d.Answer }

// created falls back on when the line was written.
func (d *Decision) created() int64 { return cmp.Or(milliseconds(d.Timestamp), milliseconds(d.Written)) }

// A cause says why a line cannot be read.
type cause uint32

const (
	readable cause = iota
	notJSON
	notUTF8
	conflictMarker
	wrongType
	noID
	noText
	notOneALine
	tooLong
	laterFormat
)

func (c cause) String() string {
	return [...]string{
		"", "it is not one whole JSON object; a write may have been cut short", "it is not UTF-8",
		"it is a conflict marker from a merge, and can be deleted", "a member is repeated, or of the wrong type: rev is a whole number, and tags and files are lists of texts",
		"it has no id, or one that is over 200 characters or looks like a secret", "it has neither a question nor an answer",
		"each decision must be one JSON object on a line of its own, ended by LF or CRLF; jq -c writes them so", "it is over the limit of 1 MiB",
		"a later version of Continuum wrote it",
	}[c]
}

// parse is the one way from the journal to a Decision, so whatever was merged
// in or typed by hand is scrubbed before anything else sees it.
func parse(line []byte) (*Decision, cause) {
	if len(line) > maxLineBytes {
		return nil, tooLong
	}
	d, clean := new(Decision), scrub.JSON(line)
	err := json.Unmarshal(clean, d)
	if err != nil && utf8.Valid(line) {
		// Half of a surrogate pair, which JavaScript leaves when it cuts a text, becomes U+FFFD.
		if mended, flaw := jsontext.AppendFormat(nil, clean, jsontext.AllowInvalidUTF8(true)); flaw == nil {
			d = new(Decision)
			err = json.Unmarshal(mended, d)
		}
	}
	_, mistyped := errors.AsType[*json.SemanticError](err)
	switch {
	case d.Format > lineFormat:
		return nil, laterFormat
	case mistyped && line[0] == '{' || errors.Is(err, jsontext.ErrDuplicateName):
		return nil, wrongType
	case err != nil && len(line) >= 7 && strings.Contains("<=>|", string(line[:1])) && bytes.Count(line[:7], line[:1]) == 7:
		return nil, conflictMarker
	case err != nil && line[len(line)-1] == '}' && !utf8.Valid(line):
		return nil, notUTF8
	case err != nil && (line[0] == '[' || len(line) == 1 || bytes.Contains(line, []byte("}\r{"))):
		return nil, notOneALine
	case err != nil:
		return nil, notJSON
	case d.ID == "" || cut(d.ID, maxID) != d.ID || scrub.IsRedacted(d.ID):
		return nil, noID
	case !d.Deleted && d.Question == "" && d.Answer == "":
		return nil, noText
	}
	d.Status = strings.ToLower(strings.TrimSpace(d.Status))
	if d.Status == "" {
		d.Status = Active
	}
	d.Tags = tagSet(d.Tags)
	return d, readable
}

// trimLine leaves out what an editor or a checkout may add. A merge can put a byte-order mark on any line.
func trimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
}

func tagSet(tags []string) []string {
	lower := make([]string, len(tags))
	for i, tag := range tags {
		lower[i] = strings.ToLower(tag)
	}
	return setOf(lower)
}

// setOf returns texts trimmed and sorted, with none empty or repeated.
func setOf(texts []string) (set []string) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if text != "" {
			set = append(set, text)
		}
	}
	slices.Sort(set)
	return slices.Compact(set)
}

func timeText(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// milliseconds is zero for what is no time, which so counts as long ago.
func milliseconds(text string) int64 {
	if t, ok := eval.ParseDate(text); ok {
		return t.UnixMilli()
	}
	if t, err := time.Parse("2006-01-02T15:04:05Z0700", text); err == nil {
		return t.UnixMilli()
	}
	return 0
}

// cut returns at most limit characters of a text.
func cut(text string, limit int) string {
	for at := range text {
		limit--
		if limit < 0 {
			return text[:at]
		}
	}
	return text
}

// abridgedList returns the first few of some texts, each abridged.
func abridgedList(texts []string, count, limit int) []string {
	few := slices.Clone(texts[:min(count, len(texts))])
	for i := range few {
		few[i] = abridged(few[i], limit)
	}
	return few
}

// abridged is cut, with an ellipsis where something is missing.
func abridged(text string, limit int) string {
	if short := cut(text, limit); len(short) < len(text) {
		return short + "…"
	}
	return text
}
