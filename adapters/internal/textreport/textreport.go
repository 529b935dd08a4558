// Package textreport writes the reports of decisions, work and evidence for a person. What is written stays text: nothing in it
// can start a line of its own, or steer a terminal.
package textreport

import (
	"fmt"
	"strings"

	"continuum/lang/plain"
)

// A Page is a report, in sections. Its zero value is empty.
type Page struct {
	strings.Builder
	heading string // waits for the section's first line
}

// Section starts one, which is left out if it gets no line.
func (p *Page) Section(heading string) { p.heading = heading }

// Line adds one, at a depth of indentation.
func (p *Page) Line(depth int, format string, args ...any) {
	if p.heading != "" {
		p.WriteString("\n" + plain.Escaped(p.heading) + "\n")
	}
	p.heading = ""
	p.WriteString(strings.Repeat("  ", depth) + plain.Escaped(strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", "    ")) + "\n")
}

// Field adds "label: values", unless there are none.
func (p *Page) Field(depth int, label string, values ...string) {
	if text := strings.Join(values, ", "); text != "" {
		p.Line(depth, "%s: %s", label, text)
	}
}

// List adds a section with a line for each item.
func (p *Page) List(heading string, items []string) {
	p.Section(heading)
	for _, item := range items {
		p.Line(1, "%s", item)
	}
	p.Section("")
}

// Close adds a last paragraph, and returns the page.
func (p *Page) Close(lines ...string) string {
	p.Section("")
	p.WriteByte('\n')
	for _, line := range lines {
		p.Line(0, "%s", line)
	}
	return p.String()
}
