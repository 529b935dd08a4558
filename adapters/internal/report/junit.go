package report

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"
)

// A suite states its counts before its cases, so a long report is cut into suites of about this size.
const maxSuiteBytes = 1 << 20

type junit struct {
	name                    string
	started                 bool
	cases                   []byte
	tests, failures, errors int
}

func escapeXML(text string) string {
	var escaped bytes.Buffer
	_ = xml.EscapeText(&escaped, []byte(text)) // a buffer never fails
	return escaped.String()
}

// encode makes an error of what is undecided, since CI shows a skipped case as green.
func (*junit) encode(dst []byte, f *Finding) []byte {
	dst = fmt.Appendf(dst, `    <testcase name="%s" classname="%s" file="%[2]s" line="%d"`, escapeXML(f.Name), escapeXML(f.File), f.At.Line)
	if f.Outcome == Passed {
		return append(dst, "/>\n"...)
	}
	body := strings.ReplaceAll(escapeXML(fmt.Sprintf("%s:%d: %s", f.File, f.At.Line, f.text())), "&#xA;", "\n")
	element := "failure"
	switch f.Outcome {
	case Notice:
		return fmt.Appendf(dst, "><system-out>%s</system-out></testcase>\n", body)
	case Undecided, BadInput:
		element = "error"
	}
	return fmt.Appendf(dst, "><%s type=\"%s\" message=\"%s\">%s</%[1]s></testcase>\n", element, f.Outcome, escapeXML(f.Message), body)
}

func (j *junit) add(out *bufio.Writer, outcome Outcome, encoded []byte) {
	if len(j.cases) > maxSuiteBytes {
		j.suite(out, "")
	}
	j.cases, j.tests = append(j.cases, encoded...), j.tests+1
	switch outcome {
	case Undecided, BadInput:
		j.errors++
	case Failed, Warning:
		j.failures++
	}
}

func (j *junit) counts() string {
	return fmt.Sprintf(` tests="%d" failures="%d" errors="%d"`, j.tests, j.failures, j.errors)
}

// suite writes the cases in hand. The totals are used only if they are the first.
func (j *junit) suite(out *bufio.Writer, totals string) {
	if !j.started {
		fmt.Fprintf(out, "%s<testsuites name=\"%s\"%s>\n", xml.Header, j.name, totals)
	}
	fmt.Fprintf(out, "  <testsuite name=\"%s\"%s skipped=\"0\">\n%s  </testsuite>\n", j.name, j.counts(), j.cases)
	*j = junit{name: j.name, started: true, cases: j.cases[:0]}
}

func (j *junit) end(out *bufio.Writer) {
	j.suite(out, j.counts())
	fmt.Fprintln(out, "</testsuites>")
}
