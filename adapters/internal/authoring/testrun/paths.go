package testrun

import (
	"strconv"

	"github.com/go-json-experiment/json"

	"continuum/lang/diag"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
)

// Given is the set of fields that the files of some tests had a value for. It is nil if they gave no file.
type Given map[*eval.Field]bool

func (g *Given) note(entity *eval.Entity, document []byte) {
	if *g == nil {
		*g = Given{}
	}
	var content any
	_ = json.Unmarshal(document, &content) // what cannot be read gives no field
	g.record(entity, content)
}

func (g Given) record(entity *eval.Entity, content any) {
	for _, field := range entity.Fields {
		if found, present := valueAt(content, field.Path); present {
			g[field] = true
			g.inside(field.Type, field.Record, found)
		}
	}
}

func (g Given) inside(typ *ir.Type, record *eval.Entity, content any) {
	list, isList := content.([]any)
	object, _ := content.(map[string]any)
	switch {
	case record == nil:
	case typ.Arms != nil:
		for _, arm := range record.Fields {
			g.inside(arm.Type, arm.Record, content)
		}
	case typ.Kind == ir.RecordType:
		g.record(record, content)
	case typ.Kind == ir.MapType:
		for _, member := range object {
			g.inside(typ.Elem, record, member)
		}
	case isList:
		for _, element := range list {
			g.inside(typ.Elem, record, element)
		}
	case typ.Word == "one_or_many":
		g.inside(typ.Elem, record, content)
	}
}

func valueAt(content any, path []string) (found any, present bool) {
	if len(path) == 0 || path[0] == "" {
		return content, true
	}
	switch parent := content.(type) {
	case map[string]any:
		found, present = parent[path[0]]
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(parent) {
			found, present = parent[i], true
		}
	}
	if !present {
		return nil, false
	}
	return valueAt(found, path[1:])
}

// An UntriedPath is a "from" that could be misspelt unnoticed, since its field has a value without it.
type UntriedPath struct {
	Field, Path string
	At          diag.Span
}

// UntriedPaths returns those of a policy's own entities that no file had.
func UntriedPaths(compiled *program.Program, given Given) (untried []UntriedPath) {
	details := compiled.IR.EntityDetails.ByName()
	for _, entity := range compiled.Entities {
		if details[entity.Name] == nil || ir.Namespace(entity.Name) != "" {
			continue
		}
		paths := details[entity.Name].From.ByName()
		for _, field := range entity.Read {
			if path, has := paths[field.Name]; has && !given[field] && (field.Default.Usable() || field.Type.Optional) {
				untried = append(untried, UntriedPath{entity.Name + "." + field.Name, path.Text, compiled.Place(path.At)})
			}
		}
	}
	return untried
}
