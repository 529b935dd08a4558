package govern

import (
	"strings"
	"sync"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/syntax"
)

// definer returns a function that writes out all that an expression's value
// depends on: the names that it uses, however indirectly, and the entity's key.
// A summary of history outlasts a change of policy only if that is the same.
func definer(compiled *program.Program) func(entity *program.Entity, expression string) string {
	index := sync.OnceValue(func() map[string][]string { return definitionsByName(compiled) })
	return func(entity *program.Entity, expression string) string {
		var out strings.Builder
		seen, pending := map[string]bool{}, []string{expression}
		if entity.Key != nil {
			out.WriteString(defineField(entity.Key))
		}
		for ; len(pending) > 0; pending = pending[1:] {
			for token := range syntax.Tokens(pending[0]) {
				word := token.In(pending[0])
				out.WriteString(" " + word)
				if token.Kind == syntax.String {
					word = syntax.Unquote(word) // record["field"]
				}
				if !seen[word] {
					seen[word], pending = true, append(pending, index()[word]...)
				}
			}
		}
		return out.String()
	}
}

// definitionsByName does not tell one entity's names from another's. That only
// makes a change look wider than it is.
func definitionsByName(compiled *program.Program) map[string][]string {
	byName := map[string][]string{}
	for _, constant := range compiled.IR.Constants {
		name := ir.LocalName(constant.Name.Text)
		byName[name] = append(byName[name], "x"+digest(string(ir.AppendJSON(nil, constant.Value.Value))))
	}
	for _, f := range compiled.IR.Functions {
		name := ir.LocalName(f.Name.Text)
		byName[name] = append(byName[name], "x"+digest(f.Value.Signature()), f.Value.Body.Text)
	}
	for _, entity := range compiled.Entities {
		for _, field := range entity.Fields {
			byName[field.Name] = append(byName[field.Name], defineField(field))
		}
	}
	for _, entity := range compiled.IR.EntityDetails {
		for _, let := range entity.Value.Lets {
			byName[let.Name.Text] = append(byName[let.Name.Text], let.Value.Text)
		}
		for _, initial := range entity.Value.Defaults {
			byName[initial.Name.Text] = append(byName[initial.Name.Text], "x"+digest(string(ir.AppendJSON(nil, initial.Value.Value))))
		}
	}
	return byName
}

// defineField returns one word.
func defineField(field *eval.Field) string {
	return "x" + digest(append([]string{field.Type.String()}, field.Path...)...)
}
