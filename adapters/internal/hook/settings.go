package hook

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// settings is a client's file as a tree that keeps its order, spacing and comments.
type settings struct {
	root            hujson.Value
	indent, newline string
}

func parseSettings(text []byte) (s *settings, err error) {
	if text, err = withoutMark(text); err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	s = &settings{indent: "  ", newline: "\n"}
	if s.root, err = hujson.Parse(text); err != nil {
		return nil, fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	// Of two "hooks", the client may read the one that we did not edit.
	standard := s.root.Clone()
	standard.Standardize()
	if err := new(jsontext.Value(standard.Pack())).Compact(jsontext.AllowDuplicateNames(false)); errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, fmt.Errorf("it repeats a key: %w", err)
	}
	object, ok := s.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if bytes.Contains(text, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	if len(object.Members) > 0 {
		space := string(object.Members[0].Name.BeforeExtra)
		if last := space[strings.LastIndexAny(space, "\r\n")+1:]; last != "" && strings.Trim(last, " \t") == "" {
			s.indent = last
		}
	}
	return s, nil
}

func (s *settings) line(depth int) string { return s.newline + strings.Repeat(s.indent, depth) }

// makeRoom returns what goes before a new last item. Comments at the end stay with the item before.
func (s *settings) makeRoom(end *hujson.Extra, depth int) hujson.Extra {
	comments := strings.TrimRight(string(*end), " \t\r\n")
	*end = hujson.Extra(s.line(depth))
	return hujson.Extra(comments + s.line(depth+1))
}

// value lays out JSON of our own for a place at some depth.
func (s *settings) value(text []byte, depth int) hujson.Value {
	laid := jsontext.Value(text)
	_ = laid.Indent(jsontext.WithIndent(s.indent)) // it is well formed
	value, _ := hujson.Parse(bytes.ReplaceAll(laid, []byte("\n"), []byte(s.line(depth))))
	return value
}

// member returns a member of an object, which it first adds if need be.
func (s *settings) member(of *hujson.Value, depth int, name, initial string) *hujson.Value {
	if found := of.Find("/" + name); found != nil {
		return found
	}
	object := of.Value.(*hujson.Object)
	added := hujson.ObjectMember{Name: hujson.Value{BeforeExtra: s.makeRoom(&object.AfterExtra, depth), Value: hujson.String(name)}, Value: s.value([]byte(initial), depth+1)}
	added.Value.BeforeExtra = hujson.Extra(" ")
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1].Value
}

func listOf(value *hujson.Value) *hujson.Array {
	if value != nil {
		if list, ok := value.Value.(*hujson.Array); ok {
			return list
		}
	}
	return new(hujson.Array)
}

func commandOf(entry hujson.Value) string {
	if command := entry.Find("/command"); command != nil && command.Value.Kind() == '"' {
		return command.Value.(hujson.Literal).String()
	}
	return ""
}

// put adds a handler for an event, in place of any that is ours. Some clients want it in a group.
func (s *settings) put(event string, h handler, grouped bool, ours func(command string) bool) error {
	hooks := s.member(&s.root, 0, "hooks", "{}")
	if hooks.Value.Kind() != '{' {
		return errors.New(`its "hooks" is not an object`)
	}
	entries, ok := s.member(hooks, 1, event, "[]").Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf(`its "hooks" has a %q that is not a list`, event)
	}
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	for i := range entries.Elements {
		candidates, depth := entries.Elements[i:i+1], 3
		if grouped {
			candidates, depth = listOf(entries.Elements[i].Find("/hooks")).Elements, 5
		}
		for j, old := range candidates {
			if command := commandOf(old); ours(command) {
				if command != h.Command {
					candidates[j].Value = s.value(text, depth).Value
				}
				return nil
			}
		}
	}
	if grouped {
		text = fmt.Appendf(nil, `{"hooks":[%s]}`, text)
	}
	added := s.value(text, 3)
	added.BeforeExtra = s.makeRoom(&entries.AfterExtra, 2)
	entries.Elements = append(entries.Elements, added)
	return nil
}

// remove takes out our handlers for an event, and any group that held nothing else.
func (s *settings) remove(event string, ours func(command string) bool) {
	var sift func(list *hujson.Array) (emptied bool)
	sift = func(list *hujson.Array) bool {
		count := len(list.Elements)
		for i := count - 1; i >= 0; i-- {
			entry, next := list.Elements[i], &list.AfterExtra
			if !ours(commandOf(entry)) && !sift(listOf(entry.Find("/hooks"))) {
				continue
			}
			list.Elements = slices.Delete(list.Elements, i, i+1)
			if i < len(list.Elements) {
				next = &list.Elements[i].BeforeExtra
			} else if i > 0 {
				list.Elements[i-1].AfterExtra = nil // or it would have a trailing comma
			}
			if comments := bytes.TrimRight(entry.BeforeExtra, " \t\r\n"); len(comments) > 0 && bytes.HasPrefix(*next, []byte(s.newline)) {
				*next = slices.Concat(comments, *next)
			} else if len(comments) > 0 {
				*next = slices.Concat(entry.BeforeExtra, *next)
			}
		}
		return count > 0 && len(list.Elements) == 0
	}
	if entries := listOf(s.root.Find("/hooks/" + event)); sift(entries) && len(bytes.TrimSpace(entries.AfterExtra)) == 0 {
		entries.AfterExtra = nil
	}
}
