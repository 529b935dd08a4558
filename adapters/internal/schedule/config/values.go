package config

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"continuum/adapters/internal/input"
	"continuum/adapters/internal/webclient"
	"continuum/adapters/scrub"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/packs"
	"continuum/lang/plain"
)

// A reader gathers a configuration and its mistakes. Each method that reads a
// value takes nil for one that is absent, and then returns the zero value.
type reader struct {
	*Config
	statesOnly bool
	problems   Problems
}

func (r *reader) refuse(at *yaml.Node, format string, args ...any) {
	if len(r.problems) < diag.MaxShown {
		r.problems = append(r.problems, &input.Problem{File: r.Path, Position: diag.Position{Line: at.Line, Column: at.Column}, Err: fmt.Errorf(format, args...)})
	}
}

func (r *reader) sorted() Problems {
	slices.SortStableFunc(r.problems, func(a, b *input.Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return slices.CompactFunc(r.problems, func(a, b *input.Problem) bool { return a.Error() == b.Error() })
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

type members map[string]*yaml.Node

// mapping reads "key: value" lines. With no known keys, any is taken.
func (r *reader) mapping(n *yaml.Node, what, example string, known ...string) members {
	if n == nil {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		r.refuse(n, "%s takes keys and values, as in %s", what, example)
		return nil
	}
	found, merged := members{}, map[*yaml.Node]bool{n: true}
	var add func(from *yaml.Node)
	add = func(from *yaml.Node) {
		var merges []*yaml.Node
		lines := map[string]int{}
		for pair := range slices.Chunk(from.Content, 2) {
			switch key, value := resolved(pair[0]), resolved(pair[1]); {
			case lines[key.Value] > 0:
				r.refuse(key, "%s is already given on line %d; keep one", shown(key.Value), lines[key.Value])
			case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
				merges = value.Content
			case key.Tag == "!!merge":
				merges = pair[1:]
			case known != nil && !slices.Contains(known, key.Value):
				r.refuse(key, "%s has no setting %s; %s", what, shown(key.Value), suggest(key.Value, known))
			case found[key.Value] == nil:
				found[key.Value] = value
			}
			lines[resolved(pair[0]).Value] = pair[0].Line
		}
		for _, source := range merges {
			if mapping := resolved(source); mapping.Kind != yaml.MappingNode {
				r.refuse(source, `"<<" merges mappings, and this is not one`)
			} else if !merged[mapping] {
				merged[mapping] = true
				add(mapping)
			}
		}
	}
	add(n)
	return found
}

// shown quotes a word, unless it may be a misplaced secret.
func shown(word string) string {
	if strings.Contains(word, "/") {
		return "like this"
	}
	return plain.Quoted(scrub.Text(word))
}

func suggest(word string, known []string) string {
	if near := diag.Nearest(word, slices.Values(known)); near != "" {
		return "did you mean " + near + "?"
	}
	return "write " + english.Choices(known)
}

func (r *reader) list(n *yaml.Node, what, example string, most int) (items []*yaml.Node) {
	switch {
	case n == nil || n.Tag == "!!null":
	case n.Kind != yaml.SequenceNode:
		r.refuse(n, "%s is a list, as in %s", what, example)
	case len(n.Content) > most:
		r.refuse(n, "%s is over the limit of %d entries", what, most)
	default:
		for _, item := range n.Content {
			items = append(items, resolved(item))
		}
	}
	return items
}

// text reads one value, with each ${NAME} replaced. It is empty only if it is absent or refused.
func (r *reader) text(n *yaml.Node, what string) string {
	switch {
	case n == nil:
		return ""
	case n.Kind != yaml.ScalarNode:
		r.refuse(n, "%s takes one value, not a list or keys", what)
		return ""
	case n.Tag == "!!null" || n.Value == "":
		r.refuse(n, "%s is empty; give it a value, or remove it", what)
		return ""
	}
	var out strings.Builder
	for rest := n.Value; ; {
		before, after, found := strings.Cut(rest, "${")
		if !found {
			return out.String() + rest
		}
		out.WriteString(before)
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			rest = after
			continue
		}
		name, after, closed := strings.Cut(after, "}")
		if !closed || name == "" || strings.Trim(name, alphanumerics+"_") != "" {
			r.refuse(n, "write a variable as ${NAME}, or $${ for those two characters themselves")
			return ""
		}
		// A secret that is read from a file often brings its line ending.
		value := strings.TrimRight(os.Getenv(name), "\r\n")
		if value == "" {
			r.refuse(n, "the variable %s is not set, or is empty; set it where continuum runs (cron and systemd do not read your shell's)", name)
			return ""
		}
		out.WriteString(value)
		r.variables[name], rest = value, after
	}
}

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func (r *reader) texts(n *yaml.Node, what, example string) map[string]string {
	var values map[string]string
	for key, value := range r.mapping(n, what, example) {
		if values == nil {
			values = map[string]string{}
		}
		values[key] = r.text(value, shown(key))
	}
	return values
}

func (r *reader) choice(n *yaml.Node, what string, allowed ...string) string {
	word := r.text(n, what)
	if word != "" && !slices.Contains(allowed, word) {
		r.refuse(n, "%s cannot be %s; %s", what, shown(n.Value), suggest(word, allowed))
	}
	return word
}

func (r *reader) path(n *yaml.Node, what string) string { return r.beside(n, r.text(n, what)) }

// beside joins a path to the file's directory, so that cron's own directory does not matter.
func (r *reader) beside(n *yaml.Node, path string) string {
	if strings.HasPrefix(path, "~/") {
		r.refuse(n, "~ is not expanded here; write ${HOME}")
	}
	if path == "" || filepath.IsAbs(path) || packs.Is(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.Path), path)
}

// ParseLength reads a duration such as "90s" or "2 days". It returns zero for any other text.
func ParseLength(text string) time.Duration {
	if length, err := time.ParseDuration(text); err == nil {
		return length
	}
	return ir.ParseDuration(text).Length()
}

func (r *reader) duration(n *yaml.Node, what string) time.Duration {
	text := r.text(n, what)
	length := ParseLength(text)
	if text != "" && length <= 0 {
		r.refuse(n, "%s is a length of time above zero, with its unit, as in 30 seconds or 15 minutes", what)
	}
	return length
}

func (r *reader) url(n *yaml.Node, what string) *url.URL {
	text := r.text(n, what)
	if text == "" {
		return nil
	}
	address, err := webclient.ParseURL(text)
	switch {
	case strings.HasPrefix(text, "$"):
		r.refuse(n, "write a variable as ${NAME}, with its braces")
	case err != nil:
		r.refuse(n, "%s: %v", what, err)
	}
	return address
}

func (r *reader) headers(n *yaml.Node) map[string]string {
	headers := r.texts(n, "headers", `{Authorization: "Bearer ${TOKEN}"}`)
	for name, value := range headers {
		if name == "" || strings.Trim(name, alphanumerics+"-_") != "" || strings.ContainsAny(value, "\r\n\x00") {
			r.refuse(n, "a header's name is letters, digits and hyphens, and its value is one line")
		}
	}
	return headers
}

func (r *reader) durationOrNever(n *yaml.Node, what string) time.Duration {
	if n != nil && n.Value == "never" {
		return Never
	}
	return r.duration(n, what)
}

// count returns zero if the key is absent.
func (r *reader) count(n *yaml.Node, what string) int {
	const most = 1000
	text := r.text(n, what)
	number, err := strconv.Atoi(text)
	if text != "" && (err != nil || number < 1 || number > most) {
		r.refuse(n, "%s is a number of runs, from 1 to %d", what, most)
	}
	return number
}
