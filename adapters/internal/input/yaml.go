package input

import (
	"errors"
	"math/big"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"continuum/lang/diag"
	"continuum/lang/plain"
	"continuum/lang/value"
	"continuum/resolver/snapshot"
)

// A mark ties a place in the JSON to one in the YAML.
type mark struct {
	offset int
	diag.Position
}

// A converter writes YAML as JSON, so that there is one decoder.
type converter struct {
	out       []byte
	marks     []mark
	firstLine int
	merged    int
	aliases   int // that are being written out
}

// convert fills in the document, unless it is empty.
func (c *converter) convert(text []byte, document *Document) *Problem {
	c.out, c.marks, c.firstLine, c.merged = c.out[:0], c.marks[:0], document.Line, 0
	root, err := parseYAML(text)
	if err == nil && root != nil {
		err = c.node(root, 1)
	}
	if err != nil {
		problem := &Problem{File: document.File, Position: diag.Position{Line: document.Line}, Err: err}
		if placed, ok := errors.AsType[*yamlError](err); ok {
			problem.Line, problem.Column = document.Line+placed.Line-1, placed.Column
		}
		return problem
	}
	if root != nil {
		document.JSON, document.marks, document.Line = c.out, c.marks, document.Line+root.Line-1
	}
	return nil
}

// mark leaves what an alias stands for at the place of the alias.
func (c *converter) mark(n *yaml.Node) {
	if c.aliases == 0 {
		c.marks = append(c.marks, mark{len(c.out), diag.Position{Line: c.firstLine + n.Line - 1, Column: n.Column}})
	}
}

func (c *converter) node(n *yaml.Node, depth int) error {
	c.mark(n)
	if n.Kind == yaml.AliasNode {
		return c.expand(func() error { return c.node(n.Alias, depth) })
	}
	switch {
	case depth > snapshot.MaxDepth+1:
		return errorAt(n, snapshot.TooDeep)
	case len(c.out)+len(n.Value) > snapshot.MaxBytes:
		return errorAt(n, "with its aliases written out, %s", snapshot.TooLarge)
	}
	const slack = 1 << 10 // for the punctuation and key that follow
	c.out = snapshot.Reserve(c.out, len(n.Value)+slack, snapshot.MaxBytes+slack)
	// A tag such as !Ref stands for a value that is not here. As an object it
	// cannot be mistaken for that value.
	tagged := strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!") && n.Tag != "!"
	if tagged {
		c.out = append(quote(append(c.out, '{'), n.Tag), ':')
	}
	var err error
	switch n.Kind {
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		err = c.members(n, depth, nil)
		c.out = append(c.out, '}')
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i := 0; i < len(n.Content) && err == nil; i++ {
			c.comma()
			err = c.node(n.Content[i], depth+1)
		}
		c.out = append(c.out, ']')
	default:
		c.out = appendScalar(c.out, n)
	}
	if tagged {
		c.out = append(c.out, '}')
	}
	return err
}

func (c *converter) expand(write func() error) error {
	c.aliases++
	defer func() { c.aliases-- }()
	return write()
}

func (c *converter) comma() {
	if last := c.out[len(c.out)-1]; last != '{' && last != '[' {
		c.out = append(c.out, ',')
	}
}

// members writes a mapping's own members, and then those that "<<" merges in.
// taken holds the keys of the mappings that this one is merged into, each with
// its value if it stands before the "<<" that is being followed.
func (c *converter) members(n *yaml.Node, depth int, taken map[string]*yaml.Node) error {
	var merges []*yaml.Node
	mergeAt := 0
	for i := 0; i < len(n.Content); i += 2 {
		key, item := resolved(n.Content[i]), n.Content[i+1]
		earlier, isTaken := taken[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			return errorAt(key, "a key must be text; if this is a template, render it before it is checked")
		case key.Style == 0 && strings.Trim(key.Value, noBreakSpace) != key.Value:
			// Meant as indentation, it would move the key out of its mapping unseen.
			return errorAt(key, "this key starts or ends with a no-break space; use ordinary spaces")
		case key.Tag == "!!merge" && merges != nil:
			return errorAt(key, `"<<" is repeated, and parsers differ on which one wins; merge a list, as in <<: [*a, *b]`)
		case key.Tag == "!!merge" && resolved(item).Kind == yaml.SequenceNode:
			merges, mergeAt = append(merges, resolved(item).Content...), i
		case key.Tag == "!!merge":
			merges, mergeAt = append(merges, item), i
		case earlier != nil && !sameScalar(resolved(earlier), resolved(item)):
			return errorAt(earlier, `the "<<" after %s merges in another value for it, and parsers differ on which one wins `+
				`(kubectl takes the merged one); move the "<<" above the key`, plain.Quoted(key.Value))
		case !isTaken:
			c.comma()
			c.mark(key)
			c.out = append(quote(c.out, key.Value), ':')
			if err := c.node(item, depth+1); err != nil {
				return err
			}
		}
	}
	if taken == nil && merges == nil {
		return nil
	}
	if taken == nil {
		taken = map[string]*yaml.Node{}
	}
	var early []string
	for i := 0; i < len(n.Content); i += 2 {
		key := resolved(n.Content[i]).Value
		c.merged += len(key) / 64 // a long key costs as several
		if _, isTaken := taken[key]; !isTaken && i < mergeAt {
			taken[key], early = n.Content[i+1], append(early, key)
		} else if !isTaken {
			taken[key] = nil
		}
	}
	err := c.merge(merges, depth, taken)
	for _, key := range early {
		taken[key] = nil
	}
	return err
}

func sameScalar(a, b *yaml.Node) bool {
	return a == b || a.Kind == yaml.ScalarNode && b.Kind == yaml.ScalarNode && a.Tag == b.Tag && a.Value == b.Value
}

func (c *converter) merge(merges []*yaml.Node, depth int, taken map[string]*yaml.Node) error {
	for _, source := range merges {
		mapping := resolved(source)
		c.merged += 1 + len(mapping.Content)
		switch {
		case mapping.Kind != yaml.MappingNode:
			return errorAt(source, `"<<" merges mappings, and this is not one`)
		case depth > snapshot.MaxDepth:
			return errorAt(source, snapshot.TooDeep)
		case c.merged > snapshot.MaxValues:
			return errorAt(source, "the document merges more than the limit of %d values", snapshot.MaxValues)
		}
		c.mark(source)
		if err := c.expand(func() error { return c.members(mapping, depth+1, taken) }); err != nil {
			return err
		}
	}
	return nil
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func quote(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the parser has checked the encoding
	return dst
}

// appendScalar keeps the digits of a number as written. What YAML's versions
// disagree on (yes, 0644) and what is not finite stay text, which no rule about
// a boolean or a number passes.
func appendScalar(dst []byte, n *yaml.Node) []byte {
	text := n.Value
	switch n.Tag {
	case "!!null":
		return append(dst, "null"...)
	case "!!bool":
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			return append(dst, lower...)
		}
	case "!!int", "!!float":
		if number, ok := appendNumber(dst, text); ok {
			return number
		}
	}
	return quote(dst, text)
}

// appendNumber writes the spellings that JSON lacks as JSON has them: +5, .5,
// 5., 1_000, 0x1F, 0o17.
func appendNumber(dst []byte, text string) ([]byte, bool) {
	if _, length := value.ScanNumber(text); length > 0 && length == len(text) {
		return append(dst, text...), true
	}
	sign, digits := "", strings.TrimPrefix(text, "+")
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		sign, digits = "-", rest
	}
	if len(digits) > value.MaxNumberLength || strings.Trim(digits, "._") == "" {
		return dst, false
	}
	digits = strings.ToLower(strings.ReplaceAll(digits, "_", ""))
	if len(digits) > 1 && digits[0] == '0' && strings.ContainsRune("xob", rune(digits[1])) {
		if n, ok := new(big.Int).SetString(digits, 0); ok {
			digits = n.String()
		}
	} else if digits[0] == '.' {
		digits = "0" + digits
	}
	number := sign + strings.Replace(strings.TrimSuffix(digits, "."), ".e", "e", 1)
	if _, length := value.ScanNumber(number); length != len(number) {
		return dst, false
	}
	return append(dst, number...), true
}
