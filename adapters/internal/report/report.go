// Package report writes findings as short lines, or in the formats that CI reads:
// JUnit, SARIF and GitHub's annotations. It redacts secrets, keeps users' text as text, and takes
// constant memory however many findings there are.
package report

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"continuum/adapters/scrub"
	"continuum/lang/diag"
	"continuum/lang/plain"
)

// A Format is one way to write a report.
type Format string

// The formats.
const (
	JUnit  Format = "junit"
	SARIF  Format = "sarif"
	GitHub Format = "github"
	Short  Format = "short"
)

// Formats lists the names of the formats for CI.
func Formats() []string { return []string{string(JUnit), string(SARIF), string(GitHub)} }

// An Outcome is how something ended.
type Outcome uint8

// The outcomes. One that nobody set is not a pass.
const (
	Undecided Outcome = iota
	BadInput
	Failed
	Warning // fails in JUnit, which has nothing milder
	Notice  // worth a word, and fails nothing
	Waived  // a violation that the policy excuses
	Passed  // only JUnit shows it
	omitted // stands for a finding that a full report has no room for
)

func (o Outcome) String() string {
	return [...]string{"undecided", "bad-input", "failed", "warning", "notice", "waived", "passed"}[o]
}

// A Finding is one result, and its place.
type Finding struct {
	Outcome Outcome
	// Rule is a constraint's name or a warning's id; by default, the outcome's name.
	Rule string
	// Name tells it from others of its file; by default, the rule and the line.
	Name    string
	File    string
	At      diag.Position // with no line it is on the first; the column may be left out
	Message string        // one line
	Detail  string        // a trace or a fix
	// Lead goes before the message, except in the short format, which has the outcome and the rule.
	Lead string
	// Subject says which document it is about. The short format has it only if NeedsSubject.
	Subject      string
	NeedsSubject bool
}

// OfDiagnostic returns a compiler's error or warning as a finding.
func OfDiagnostic(d diag.Diagnostic) Finding {
	f := Finding{Outcome: BadInput, Rule: cmp.Or(d.ID, "compile-error"), File: d.Span.File.Path, At: d.Span.Position(), Message: d.Message}
	if d.Severity == diag.Warning {
		f.Outcome = Warning
	}
	if d.Fix != "" {
		f.Detail = "fix: " + d.Fix
	}
	return f
}

// OfError returns what kept a file from being read or compiled.
func OfError(file string, err error) (findings []Finding) {
	failure, ok := errors.AsType[*diag.Failure](err)
	if !ok {
		return []Finding{{Outcome: BadInput, File: file, Message: err.Error()}}
	}
	for _, d := range failure.Diagnostics {
		findings = append(findings, OfDiagnostic(d))
	}
	return findings
}

// clean fills in the defaults, and leaves nothing secret or unprintable but the lines of Detail.
func (w *Writer) clean(f *Finding) {
	f.At.Line, f.Rule, f.File = max(f.At.Line, 1), cmp.Or(f.Rule, f.Outcome.String()), w.cleanFile(f.File)
	if w.format != JUnit {
		f.Name = ""
	} else if f.Name == "" {
		f.Name = fmt.Sprintf("%s at line %d", f.Rule, f.At.Line)
	}
	if w.format == Short && !f.NeedsSubject {
		f.Subject = ""
	}
	if f.Lead != "" && w.format != Short {
		f.Message = f.Lead + ": " + f.Message
	}
	for _, text := range [...]*string{&f.Rule, &f.Name, &f.Message, &f.Subject} {
		if *text != "" {
			*text = plain.Escaped(scrub.Text(*text))
		}
	}
	lines := strings.Split(scrub.Text(strings.TrimRight(f.Detail, "\n")), "\n")
	for i := range lines {
		lines[i] = plain.Escaped(lines[i])
	}
	f.Detail = strings.Join(lines, "\n")
}

// cleanFile remembers the last name, since one file may have a million findings.
func (w *Writer) cleanFile(file string) string {
	if last := w.lastFile.Load(); last != nil && last[0] == file {
		return last[1]
	}
	clean := plain.Escaped(scrub.Text(filepath.ToSlash(filepath.Clean(file))))
	w.lastFile.Store(&[2]string{file, clean})
	return clean
}

func (f *Finding) text() string {
	text := f.Message
	for _, line := range [...]string{f.Detail, f.Subject} {
		if line != "" {
			text += "\n" + line
		}
	}
	return text
}

// An encoding is what is particular to a format.
type encoding interface {
	// encode is called from any goroutine. What it appends holds no zero byte.
	encode(dst []byte, f *Finding) []byte
	add(out *bufio.Writer, outcome Outcome, encoded []byte)
	end(out *bufio.Writer)
}

// A Writer writes one report, which is whole once it is closed.
type Writer struct {
	format   Format
	lastFile atomic.Pointer[[2]string]
	encoding encoding
	out      *bufio.Writer
}

// NewWriter starts the report of a command such as "check". It returns nil if
// the format is none of this package's.
func NewWriter(out io.Writer, format Format, command string) *Writer {
	var e encoding
	switch format {
	case JUnit:
		e = &junit{name: "continuum " + command}
	case SARIF:
		e = &sarif{command: command}
	case GitHub:
		e = github{}
	case Short:
		e = short{}
	default:
		return nil
	}
	return &Writer{format: format, encoding: e, out: bufio.NewWriterSize(out, 64<<10)}
}

// Format returns the format of the report.
func (w *Writer) Format() Format { return w.format }

// Describe says where descriptions of rules come from, for SARIF.
func (w *Writer) Describe(describe func(rule string) (Rule, bool)) {
	if s, ok := w.encoding.(*sarif); ok {
		s.describe = describe
	}
}

// Full reports whether a report has no room for more, so that a finding need not be worded.
func (w *Writer) Full() bool {
	s, ok := w.encoding.(*sarif)
	return ok && s.full.Load()
}

// Omission says what a closed report left out, or is empty.
func (w *Writer) Omission() string {
	if s, ok := w.encoding.(*sarif); ok && s.omitted {
		return s.omission()
	}
	return ""
}

// AppendOmitted is Append for a finding that was not worded, because the report is full.
func (w *Writer) AppendOmitted(dst []byte) []byte { return append(dst, 'a'+byte(omitted), 0) }

// AppendPassed is Append for a document of an entity that passed.
func (w *Writer) AppendPassed(dst []byte, entity, file string, line int) []byte {
	if w.format != JUnit {
		return dst
	}
	f := Finding{Outcome: Passed, Name: entity + " at line " + strconv.Itoa(line), File: w.cleanFile(file), At: diag.Position{Line: line}}
	return append(w.encoding.(*junit).encode(append(dst, 'a'+byte(Passed)), &f), 0)
}

// Add writes findings. Close says if they were lost.
func (w *Writer) Add(findings ...Finding) {
	for _, f := range findings {
		_, _ = w.Write(w.Append(nil, f)) // the buffer keeps its error
	}
}

// Append prepares a finding for Write. Goroutines may call it at once.
func (w *Writer) Append(dst []byte, f Finding) []byte {
	if f.Outcome == Passed && w.format != JUnit {
		return dst
	}
	w.clean(&f)
	return append(w.encoding.encode(append(dst, 'a'+byte(f.Outcome)), &f), 0)
}

// Write takes any number of whole findings that Append has prepared.
func (w *Writer) Write(prepared []byte) (int, error) {
	for finding := range bytes.SplitSeq(prepared, []byte{0}) {
		if len(finding) > 0 {
			w.encoding.add(w.out, Outcome(finding[0]-'a'), finding[1:])
		}
	}
	return len(prepared), w.out.Flush()
}

// Close ends the report.
func (w *Writer) Close() error {
	w.encoding.end(w.out)
	if err := w.out.Flush(); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}
