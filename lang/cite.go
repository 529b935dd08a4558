package lang

import (
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/plain"
)

// MaxCitedBytes is the limit of all the files that a policy quotes.
const MaxCitedBytes = MaxIRBytes

// A document is a quoted file, as its words: a quote must not depend on where
// an editor wraps lines, or on whether it curls quotation marks.
type document struct {
	words      string // each followed by one space
	lineStarts []int
	problem    string // why it could not be read
}

func newDocument(text string) *document {
	d := new(document)
	var words strings.Builder
	straighten := strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'")
	for line := range strings.Lines(straighten.Replace(text)) {
		d.lineStarts = append(d.lineStarts, words.Len())
		for word := range strings.FieldsSeq(line) {
			words.WriteString(word)
			words.WriteByte(' ')
		}
	}
	d.words = words.String()
	return d
}

// find returns the line of words, or 0. A number is quoted whole: "$15" is not in "$150".
func (d *document) find(words string) int {
	for from := 0; ; {
		at := strings.Index(d.words[from:], words)
		if at < 0 {
			return 0
		}
		at += from
		if !d.insideNumber(at) && !d.insideNumber(at+len(words)) {
			return sort.SearchInts(d.lineStarts, at+1)
		}
		from = at + 1
	}
}

func (d *document) insideNumber(at int) bool {
	digit := func(i int) bool { return i >= 0 && i < len(d.words) && d.words[i]-'0' < 10 }
	separator := func(i int) bool { return digit(i-1) && digit(i+1) && (d.words[i] == ',' || d.words[i] == '.') }
	return digit(at-1) && digit(at) || separator(at) || separator(at-1)
}

// Cite checks a transition's source, and returns the line of its quote.
func (l *loader) Cite(file, quote ir.Name) int {
	if !isRelative(file.Text) {
		l.diags.Errorf(file.At, "a source is a file relative to this one").
			WithFix(`write it with forward slashes: source: "story/bible.md" quotes "…"`)
		return 0
	}
	if file.At.File.Path == l.quotesOnlyProse && !isOpenProse(file.Text) {
		l.diags.Errorf(file.At, "a policy that is sent as text may cite only files of prose that are not hidden").
			WithFix("cite a .md or .txt file; or start the server with --policy")
		return 0
	}
	d := l.document(path.Join(path.Dir(file.At.File.Path), file.Text))
	words := strings.TrimSuffix(newDocument(quote.Text).words, " ")
	switch {
	case d.problem != "":
		l.diags.Errorf(file.At, "%s", d.problem)
	case !quote.Given():
	case words == "":
		l.diags.Errorf(quote.At, "this quote is empty").WithFix("quote the words that the transition rests on")
	default:
		if line := d.find(words); line > 0 {
			return line
		}
		l.diags.Errorf(quote.At, "%s does not say %s", plain.Escaped(file.Text), plain.Quoted(quote.Text)).WithFix(d.nearMiss(words))
	}
	return 0
}

func isOpenProse(name string) bool {
	hidden := func(part string) bool { return strings.HasPrefix(part, ".") && part != "." && part != ".." }
	prose := strings.Fields(".md .markdown .mdx .txt .rst .adoc .org .tex .fountain .ink .twee .yarn .rpy")
	return slices.Contains(prose, strings.ToLower(path.Ext(name))) && !slices.ContainsFunc(strings.Split(name, "/"), hidden)
}

// nearMiss says where the longest start of a quote is.
func (d *document) nearMiss(words string) string {
	parts := strings.Split(words, " ")
	found := sort.Search(len(parts), func(n int) bool { return d.find(strings.Join(parts[:n+1], " ")) == 0 })
	if found < 2 {
		return "quote it word for word, or bring the file and the transition back in step"
	}
	start := strings.Join(parts[:found], " ")
	return fmt.Sprintf("line %d has %s, and then differs: bring the file and the transition back in step", d.find(start), plain.Quoted(start))
}

func (l *loader) document(name string) *document {
	if l.cited == nil {
		l.cited = map[string]*document{}
	}
	if l.cited[name] == nil {
		l.cited[name] = l.readDocument(name)
	}
	return l.cited[name]
}

func (l *loader) readDocument(name string) *document {
	tooMuch := &document{problem: fmt.Sprintf("the files that the policy quotes are over the limit of %d MiB", MaxCitedBytes>>20)}
	if l.citedBytes > MaxCitedBytes {
		return tooMuch
	}
	source, err := l.readFile(name)
	if err != nil {
		return &document{problem: cannotRead(name, err)}
	}
	l.citedBytes += len(source)
	if l.citedBytes > MaxCitedBytes {
		return tooMuch
	}
	text, ok := AsText(source)
	if !ok {
		return &document{problem: plain.Quoted(name) + " is not text in UTF-8, or in UTF-16 with a byte-order mark"}
	}
	return newDocument(text)
}
