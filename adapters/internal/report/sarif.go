package report

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/fileuri"
	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

const sarifHead = `{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"columnKind":"unicodeCodePoints","results":[`

// GitHub refuses a whole file that is past one of its limits, and also one with
// two runs of the same tool. So results past the limits are left out, with a notice.
const (
	maxResults = 25_000
	// maxResultBytes keeps a file under the limit of 10 MB once it is compressed.
	maxResultBytes = 24 << 20
	maxDescription = 1024
	// Past the results that GitHub shows, those that fail nothing wait for any room that is left.
	shownResults = 5_000
)

// A Rule is what a report says of a rule, apart from its findings.
type Rule struct {
	Short, Full string
	Help        string // how to mend a finding
}

// sarif writes its results first, and then the rules that they named.
type sarif struct {
	command  string
	describe func(rule string) (Rule, bool)

	rules        []string
	named        map[string]bool
	fingerprints map[string]int // how often each has been used
	mild         [][]byte
	results      int
	bytes        int
	omitted      bool
	full         atomic.Bool
	badInput     bool
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it replaces bad UTF-8 as it reports it
	return dst
}

func uriOf(file string) string {
	if filepath.IsAbs(file) {
		return fileuri.Of(file)
	}
	return (&url.URL{Path: file}).String()
}

// asMessage keeps a user's text from making a link or, as {0} would, a placeholder (SARIF 3.11.5 and 3.11.6).
var asMessage = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}") })

// fingerprint leaves out the numbers that move when something is added above a
// finding: lines, and positions in lists.
func fingerprint(f *Finding) uint64 {
	text := say(make([]byte, 0, 256), f.Rule, "\n", f.File, "\n", f.Subject, "\n")
	moves := false
	for _, c := range []byte(f.Message) {
		isDigit := '0' <= c && c <= '9'
		if !isDigit || !moves {
			text = append(text, c)
			moves = c == '[' || c == ':'
		}
	}
	hash := fnv.New64a()
	_, _ = hash.Write(text) // a hash never fails
	return hash.Sum64()
}

// encode writes three lines: the rule, the fingerprint, and the result up to that.
func (*sarif) encode(dst []byte, f *Finding) []byte {
	level := "error"
	switch f.Outcome {
	case Warning:
		level = "warning"
	case Notice, Waived:
		level = "note"
	}
	dst = strconv.AppendUint(say(dst, f.Rule, "\n"), fingerprint(f), 16)
	dst = appendQuoted(say(dst, "\n", `{"ruleId":`), f.Rule)
	dst = appendQuoted(say(dst, `,"level":"`, level, `","message":{"text":`), asMessage().Replace(f.text()))
	dst = say(dst, `},"properties":{"outcome":"`, f.Outcome.String(), `"},`)
	if f.Outcome == Waived {
		dst = say(appendQuoted(say(dst, `"suppressions":[{"kind":"external","justification":`), f.Message), "}],")
	}
	dst = appendQuoted(say(dst, `"locations":[{"physicalLocation":{"artifactLocation":{"uri":`), uriOf(f.File))
	dst = strconv.AppendInt(say(dst, `},"region":{"startLine":`), int64(f.At.Line), 10)
	if f.At.Column > 0 {
		dst = strconv.AppendInt(say(dst, `,"startColumn":`), int64(f.At.Column), 10)
	}
	return say(dst, "}}}]")
}

func (s *sarif) add(out *bufio.Writer, outcome Outcome, encoded []byte) {
	s.badInput = s.badInput || outcome == BadInput
	switch {
	case outcome == omitted:
		s.omitted = true
	case outcome <= Failed || s.results < shownResults:
		s.write(out, encoded)
	case len(s.mild) < maxResults:
		s.mild = append(s.mild, bytes.Clone(encoded))
	default:
		s.omitted = true
	}
}

func (s *sarif) write(out *bufio.Writer, encoded []byte) {
	if s.full.Load() {
		s.omitted = true
		return
	}
	lead := ","
	if s.named == nil {
		lead, s.named, s.fingerprints = sarifHead, map[string]bool{}, map[string]int{}
	}
	rule, rest, _ := bytes.Cut(encoded, []byte("\n"))
	hash, result, _ := bytes.Cut(rest, []byte("\n"))
	if !s.named[string(rule)] {
		s.named[string(rule)], s.rules = true, append(s.rules, string(rule))
	}
	s.fingerprints[string(hash)]++
	fmt.Fprintf(out, "%s\n"+`%s,"partialFingerprints":{"primaryLocationLineHash":"%s:%d"}}`, lead, result, hash, s.fingerprints[string(hash)])
	s.results, s.bytes = s.results+1, s.bytes+len(encoded)
	s.full.Store(s.results == maxResults || s.bytes > maxResultBytes)
}

func (s *sarif) end(out *bufio.Writer) {
	for _, encoded := range s.mild {
		s.write(out, encoded)
	}
	if s.named == nil {
		fmt.Fprint(out, sarifHead)
	}
	var rules []byte
	for _, rule := range s.rules {
		rules = append(s.appendRule(rules, rule), ',')
	}
	notices := ""
	if s.omitted {
		notices = fmt.Sprintf(`,"toolExecutionNotifications":[{"level":"warning","message":{"text":"%s"}}]`, s.omission())
	}
	fmt.Fprintf(out, "\n"+`],"tool":{"driver":{"name":"continuum","rules":[%s]}},"invocations":[{"executionSuccessful":%t%s}]}]}`+"\n",
		bytes.TrimSuffix(rules, []byte(",")), !s.badInput, notices)
}

func (s *sarif) omission() string {
	return fmt.Sprintf("The SARIF report stops at %d results, to keep within GitHub's limits; the rest are left out. Use --format short to see them all.", s.results)
}

func (s *sarif) appendRule(dst []byte, id string) []byte {
	rule, known := Rule{}, false
	if s.describe != nil {
		rule, known = s.describe(id)
	}
	if !known {
		rule = s.generalRule(id)
	}
	dst = appendQuoted(say(dst, `{"id":`), id)
	for _, part := range [][2]string{{"shortDescription", rule.Short}, {"fullDescription", rule.Full}, {"help", rule.Help}} {
		text := []rune(asMessage().Replace(plain.Escaped(scrub.Text(part[1]))))
		if len(text) > maxDescription {
			text = []rune(strings.TrimRight(string(text[:maxDescription-1]), "{}") + "…")
		}
		dst = say(appendQuoted(say(dst, `,"`, part[0], `":{"text":`), string(text)), "}")
	}
	return say(dst, "}")
}

func (s *sarif) generalRule(id string) Rule {
	short := cmp.Or(map[string]string{
		Undecided.String(): "Something could not be checked",
		BadInput.String():  "A file could not be read",
		"compile-error":    "A policy does not compile",
		"frozen":           "An instance is frozen by an earlier violation",
		"policy-refused":   "The arbiter refused this change of policy",
	}[id], strings.ReplaceAll(id, "-", " "))
	return Rule{Short: short, Full: short + ", as continuum " + s.command + " reports it.", Help: "The message of each result names its cause."}
}
