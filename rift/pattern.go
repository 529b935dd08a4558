package rift

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"continuum/lang/plain"
)

// A pattern is a sentence with captures.
type pattern struct {
	written  string
	tidy     sentence
	key      string    // the same for patterns that match the same sentences alike
	captures []capture // each follows the literal of its index
	literals []string  // folded; nil if there is no capture
	// inexact says that only the model can tell its captures apart, so it never matches exactly.
	inexact bool
}

type capture struct {
	name   string
	number bool
	sample string // a value that it might take; may be empty
}

// newPattern reads a pattern. In one, "[[" and "]]" are brackets.
func newPattern(written string) (*pattern, error) {
	if len(written) > MaxSentenceRunes && utf8.RuneCountInString(written) > MaxSentenceRunes {
		return nil, fmt.Errorf("this pattern is over the limit of %d characters", MaxSentenceRunes)
	}
	p := &pattern{written: written, tidy: tidy(written)}
	p.key = fold(p.tidy.text)
	if p.key == "" {
		return nil, errors.New("a pattern needs some words")
	}
	if !strings.ContainsAny(p.key, "[]") {
		return p, nil
	}
	var err error
	if p.literals, p.captures, err = split(p.key); err != nil {
		return nil, err
	}
	_, spelt, _ := split(p.tidy.text)
	sampled := false
	for i, c := range spelt {
		p.captures[i].sample, sampled = c.sample, sampled || c.sample != ""
		if _, isNumber := readNumber(c.sample); c.number && c.sample != "" && !isNumber {
			return nil, fmt.Errorf("the sample of [%s] is not a number", c.name)
		}
	}
	p.inexact = strings.TrimSpace(strings.Join(p.literals, "")) == ""
	switch {
	case len(p.captures) > MaxCaptures:
		return nil, fmt.Errorf("this pattern is over the limit of %d captures", MaxCaptures)
	case p.inexact && !sampled:
		return nil, errors.New("a pattern needs some words beside its captures, or it would match anything")
	}
	p.key = p.literals[0]
	for i, c := range p.captures {
		if slices.IndexFunc(p.captures, func(other capture) bool { return other.name == c.name }) < i {
			return nil, fmt.Errorf("[%s] is captured twice", c.name)
		}
		if i > 0 && (p.literals[i] == "" || p.literals[i] == " " && !c.number && !p.captures[i-1].number) {
			if !sampled {
				return nil, fmt.Errorf("nothing says where [%s] ends and [%s] starts", p.captures[i-1].name, c.name)
			}
			p.inexact = true
		}
		p.key += "[" + c.name + either(c.number, ": number]", "]") + p.literals[i+1]
	}
	if len(p.captures) == 0 {
		p.literals = nil
	}
	return p, nil
}

// split cuts text into its captures and the literals around them.
func split(text string) (literals []string, captures []capture, err error) {
	var literal strings.Builder
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, "[["), strings.HasPrefix(rest, "]]"):
			i++
		case rest[0] == ']':
			return nil, nil, errors.New(`this has a "]" that closes nothing`)
		case rest[0] == '[':
			inside, _, closed := strings.Cut(rest[1:], "]")
			head, sample, sampled := strings.Cut(inside, "=")
			sample = strings.TrimSpace(sample)
			name, typ, _ := strings.Cut(strings.ToLower(head), ":")
			name, typ = strings.TrimSpace(name), strings.TrimSpace(typ)
			switch {
			case !closed:
				return nil, nil, errors.New(`this has a "[" that is not closed`)
			case name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" || name[0] <= '9':
				return nil, nil, fmt.Errorf("%s is not the name of a capture", plain.Quoted(name))
			case sampled && sample == "":
				return nil, nil, fmt.Errorf(`[%s] has no sample value after its "="`, name)
			case typ != "" && typ != "number" && typ != "text":
				return nil, nil, fmt.Errorf("a capture is text or a number, not %s", plain.Quoted(typ))
			}
			literals, captures = append(literals, literal.String()), append(captures, capture{name, typ == "number", sample})
			literal.Reset()
			i += len(inside) + 1
			continue
		}
		literal.WriteByte(text[i])
	}
	return append(literals, literal.String()), captures, nil
}

// fill replaces each capture of a valid text by its value, or else by what missing gives.
func fill(text string, values map[string]string, missing func(name string) string) string {
	literals, captures, _ := split(text)
	var out strings.Builder
	for i, literal := range literals {
		out.WriteString(literal)
		if i == len(captures) {
			break
		}
		if v, known := values[captures[i].name]; known {
			out.WriteString(v)
		} else {
			out.WriteString(missing(captures[i].name))
		}
	}
	return out.String()
}

func bracketed(name string) string { return "[" + name + "]" }
func spoken(name string) string    { return strings.ReplaceAll(name, "_", " ") }

// masked is the pattern as the model reads it.
func (p *pattern) masked() string {
	if !strings.ContainsAny(p.tidy.text, "[]") {
		return p.tidy.text
	}
	return fill(p.tidy.text, nil, spoken)
}

func (p *pattern) capture(name string) (capture, bool) {
	i := slices.IndexFunc(p.captures, func(c capture) bool { return c.name == name })
	if i < 0 {
		return capture{}, false
	}
	return p.captures[i], true
}

// A fitting finds the captures of one pattern in one sentence.
type fitting struct {
	*pattern
	text, folded string // their bytes correspond
	loosely      bool   // a number capture takes any text
	values       map[string]string
	failed       map[[2]int]bool // by capture and start, so that the search is not exponential
}

// fit returns the captures as they were said. Each text takes as little as it can, and each number as much.
func (p *pattern) fit(text, folded string, loosely bool) (map[string]string, bool) {
	if p.literals == nil {
		return nil, folded == p.key
	}
	if p.inexact || !strings.HasPrefix(folded, p.literals[0]) || !strings.HasSuffix(folded, p.literals[len(p.captures)]) {
		return nil, false
	}
	f := fitting{pattern: p, text: text, folded: folded, loosely: loosely, values: map[string]string{}, failed: map[[2]int]bool{}}
	return f.values, f.from(0, len(p.literals[0]))
}

func (f *fitting) from(nth, start int) bool {
	if nth == len(f.captures) {
		return start == len(f.folded)
	}
	if f.failed[[2]int{nth, start}] {
		return false
	}
	c, next, fits := f.captures[nth], f.literals[nth+1], false
	for end, runes := start, 0; end < len(f.folded) && runes < MaxCaptureRunes; runes++ {
		_, size := utf8.DecodeRuneInString(f.folded[end:])
		end += size
		said := strings.TrimSpace(f.text[start:end])
		if said == "" || !strings.HasPrefix(f.folded[end:], next) {
			continue
		}
		strict := c.number && !f.loosely
		if strict {
			if _, isNumber := readNumber(said); !isNumber {
				continue
			}
		}
		if f.from(nth+1, end+len(next)) {
			f.values[c.name], fits = said, true
			if !strict {
				break
			}
		}
	}
	f.failed[[2]int{nth, start}] = !fits
	return fits
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
