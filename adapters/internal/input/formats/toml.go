package formats

import (
	"errors"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"continuum/adapters/internal/input"
	"continuum/lang/diag"
)

// readTOML reads TOML. A date or a time becomes text.
func readTOML(text []byte) (*input.Converted, error) {
	content := map[string]any{}
	if err := toml.Unmarshal(text, &content); err != nil {
		if cause := refuseNoBreakSpace(text); cause != nil {
			return nil, cause
		}
		var at diag.Position
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, at.Column = placed.Position()
		}
		return nil, errorAt(at, "bad TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	return newDocument(content, func() places { return tomlPlaces(text) })
}

type tomlWalk struct {
	places places
	cursor *cursor
	tables map[string]int // the length so far of each array of tables
}

func tomlPlaces(text []byte) places {
	w := tomlWalk{places{}, newCursor(text), map[string]int{}}
	var parser unstable.Parser
	parser.Reset(text)
	var table pathKey
	for parser.NextExpression() {
		if n := parser.Expression(); n.Kind == unstable.KeyValue {
			w.value(w.key(table, n), n.Value())
		} else {
			table = w.key(nil, n)
		}
	}
	return w.places
}

// key follows a dotted key, into the latest element of each array of tables on the way.
func (w *tomlWalk) key(path pathKey, n *unstable.Node) pathKey {
	for parts := n.Key(); parts.Next(); {
		part := parts.Node()
		at := w.cursor.position(int(part.Raw.Offset))
		path = path.with(string(part.Data))
		w.places.setFirst(path, at)
		if n.Kind == unstable.ArrayTable && parts.IsLast() {
			w.tables[path.join()]++
		}
		if length := w.tables[path.join()]; length > 0 {
			path = path.with(strconv.Itoa(length - 1))
			w.places.setFirst(path, at)
		}
	}
	return path
}

func (w *tomlWalk) value(path pathKey, n *unstable.Node) {
	if n.Raw.Length > 0 {
		w.places.set(path, w.cursor.position(int(n.Raw.Offset)))
	}
	children := n.Children()
	for i := 0; children.Next(); i++ {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			w.value(w.key(path, child), child.Value())
		} else {
			w.value(path.with(strconv.Itoa(i)), child)
		}
	}
}
