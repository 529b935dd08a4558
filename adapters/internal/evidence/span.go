package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A source is a document while it is quoted.
type source struct {
	DocumentRecord
	text, authority string
	pinned          string // path@commit, if it is an excerpt
	firstLine       int    // of the excerpt in its file
	marks           []position
	secrets         func() []scrub.Finding
	loosened        func() string
}

// A DocumentRecord stands for a document in a reply.
type DocumentRecord struct {
	ID string `json:"id"`
	Version
	LineCount int `json:"lineCount"`
}

// A Version is a document's name, and the fingerprint of its text.
type Version struct {
	Name        string `json:"name"`
	Fingerprint string `json:"contentFingerprint"`
}

// A position counts the line breaks and the UTF-16 code units before some byte.
type position struct{ breaks, units int }

const markEvery = 1 << 10

func newSource(d Document) *source {
	text := *d.Text
	s := &source{text: text, authority: cmp.Or(d.Authority, Authorities()[0]), marks: []position{{}}}
	for end := markEvery; end <= len(text); end += markEvery {
		s.marks = append(s.marks, s.advance(s.marks[len(s.marks)-1], end-markEvery, end))
	}
	s.Version = Version{d.Name, Fingerprint(text)}
	s.ID, s.LineCount = ID("doc", s.Name, s.Fingerprint), s.position(len(text)).breaks+1
	s.secrets = sync.OnceValue(func() []scrub.Finding { return scrub.Find(text) })
	s.loosened = sync.OnceValue(func() string { return strings.Join(Words(text), " ") })
	return s
}

func (s *source) advance(p position, from, to int) position {
	for i := from; i < to; i++ {
		switch c := s.text[i]; {
		case c == '\n' || c == '\r' && !strings.HasPrefix(s.text[i+1:], "\n"):
			p.breaks, p.units = p.breaks+1, p.units+1
		case c >= 0xf0: // it starts a character that takes two units
			p.units += 2
		case c&0xc0 != 0x80:
			p.units++
		}
	}
	return p
}

func (s *source) position(at int) position {
	return s.advance(s.marks[at/markEvery], at-at%markEvery, at)
}

// A span is the bytes of a source from start up to end.
type span struct {
	in         *source
	start, end int
}

func (s span) text() string { return s.in.text[s.start:s.end] }

func (s span) contains(other span) bool {
	return s.in == other.in && s.start <= other.start && other.end <= s.end
}

func (s span) whole() bool { return !splitsWord(s.in.text, s.start) && !splitsWord(s.in.text, s.end) }

// units returns its ends in UTF-16 code units, which is how JavaScript counts.
func (s span) units() (start, end int) {
	return s.in.position(s.start).units, s.in.position(s.end).units
}

// A Place says where a span is.
type Place struct {
	DocumentID   string `json:"documentId"`
	DocumentName string `json:"documentName"`
	Locator      string `json:"locator"`
	// SourceLocator gives the lines in the repository, if the document is an excerpt.
	SourceLocator string `json:"sourceLocator,omitzero"`
	Authority     string `json:"authority"`
}

func (s span) place() Place {
	first, last := s.in.position(s.start).breaks, s.in.position(s.end-1).breaks
	start, end := s.units()
	p := Place{s.in.ID, s.in.Name, fmt.Sprintf("%s#L%d-L%d;chars=%d-%d", s.in.Name, first+1, last+1, start, end), "", s.in.authority}
	if s.in.firstLine > 0 {
		p.SourceLocator = fmt.Sprintf("%s#L%d-L%d", s.in.pinned, s.in.firstLine+first, s.in.firstLine+last)
	}
	return p
}

// matches yields each place of some text, without overlaps. If it is not there exactly, it may cross wrapped lines and emphasis.
func (s span) matches(text string) func(yield func(span) bool) {
	return func(yield func(span) bool) {
		within, wanted := s.text(), text
		var offsets []int
		if !strings.Contains(within, text) {
			within, offsets = markdown.Plain(within)
			wanted = plainOf(text)
		}
		for from := 0; wanted != ""; from += len(wanted) {
			ahead := strings.Index(within[from:], wanted)
			if ahead < 0 {
				return
			}
			from += ahead
			start, end := from, from+len(wanted)
			if offsets != nil {
				start, end = offsets[start], offsets[end-1]+1
			}
			if !yield(span{s.in, s.start + start, s.start + end}) {
				return
			}
		}
	}
}

func plainOf(text string) string {
	plain, _ := markdown.Plain(text)
	return plain
}

// firstWhole returns the first place of some text that splits no word or number.
func (s span) firstWhole(text string) (span, bool) {
	for found := range s.matches(text) {
		if found.whole() && !found.cutsAmount() {
			return found, true
		}
	}
	return span{}, false
}

const absent = "is not there"

// find returns the only place of some text, or the one that occurrence counts
// from 1. Otherwise it says what is wrong, and names that key.
func (s span) find(text string, occurrence *int, key string) (found span, problem string) {
	count := 0
	for match := range s.matches(text) {
		count++
		if occurrence == nil || *occurrence == count {
			found = match
		}
	}
	switch {
	case count == 0:
		return span{}, absent
	case occurrence == nil && count > 1:
		return span{}, fmt.Sprintf("is there %d times; say which with %s, from 1", count, key)
	case found.in == nil:
		return span{}, fmt.Sprintf("is there %s, and %s is %d; it counts from 1", english.Count(count, "time"), key, *occurrence)
	}
	return found, ""
}

// A Rejection is one proposal that was not accepted.
type Rejection struct {
	Type    string `json:"proposalType"`
	Index   int    `json:"proposalIndex"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func reject(code, format string, args ...any) *Rejection {
	return &Rejection{Code: code, Message: scrub.Text(fmt.Sprintf(format, args...))}
}

func fits(text string, most int) bool { return len(text) <= most && strings.TrimSpace(text) != "" }

func (c *compiler) source(name string) (*source, *Rejection) {
	if i := slices.IndexFunc(c.sources, func(s *source) bool { return s.Name == name }); i >= 0 {
		return c.sources[i], nil
	}
	return nil, reject("unknown_document", "no document is named %s; there is %s", plain.Quoted(name), english.List(each(c.sources, func(s *source) string { return s.Name })))
}

// quote finds words that may be repeated in a reply.
func (s *source) quote(text string, occurrence *int, key string) (span, *Rejection) {
	found, problem := span{s, 0, len(s.text)}.find(text, occurrence, key)
	if problem != "" {
		if words := strings.Join(Words(text), " "); words != "" && problem == absent && strings.Contains(s.loosened(), words) {
			problem += " exactly; its words are, with other spacing, punctuation or letter case"
		}
		return span{}, reject("quote_not_unique_or_exact", "in %s, the quote %s", s.Name, problem)
	}
	if AddressesModel(plainOf(text)) {
		return span{}, reject("source_instruction_quarantined", "the quote reads as an instruction to a model, and is not evidence")
	}
	// A reply's keys are in lower case, and its names are cut from their context,
	// so redacting it afterwards would miss some.
	if slices.ContainsFunc(s.secrets(), func(f scrub.Finding) bool { return f.Start < found.end && found.start < f.End }) {
		return span{}, reject("source_secret_quarantined", "the quote takes in what looks like a secret; quote around it")
	}
	return found, nil
}
