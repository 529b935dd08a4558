package report

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// A suite states its counts before its cases, so a long report is cut into suites of about this size.
const maxSuiteBytes = 1 << 20

type junit struct {
	name                    string
	started                 bool
	cases                   []byte
	tests, failures, errors int
}

// xmlEscapes is for text that Writer.clean has left with nothing unprintable but "\n".
var xmlEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&#34;", "'", "&#39;")
})

func escapeXML(text string) string { return xmlEscapes().Replace(text) }

// encode makes an error of what is undecided, since CI shows a skipped case as green.
func (*junit) encode(dst []byte, f *Finding) []byte {
	file, line := escapeXML(f.File), strconv.Itoa(f.At.Line)
	dst = say(dst, `    <testcase name="`, escapeXML(f.Name), `" classname="`, file, `" file="`, file, `" line="`, line, `"`)
	if f.Outcome == Passed {
		return append(dst, "/>\n"...)
	}
	if f.At.Column > 0 {
		line += ":" + strconv.Itoa(f.At.Column)
	}
	element := "failure"
	switch f.Outcome {
	case Notice, Waived:
		return say(dst, "><system-out>", file, ":", line, ": ", escapeXML(f.text()), "</system-out></testcase>\n")
	case Undecided, BadInput:
		element = "error"
	}
	dst = say(dst, "><", element, ` type="`, f.Outcome.String(), `" message="`, escapeXML(f.Message), `">`)
	return say(dst, file, ":", line, ": ", escapeXML(f.text()), "</", element, "></testcase>\n")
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
