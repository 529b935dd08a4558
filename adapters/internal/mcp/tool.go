package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/plain"
)

const governanceSet = "governance" // always on

// toolSets holds what --tools can turn on.
func toolSets() map[string]func(*workspace.Workspace) []tool {
	return map[string]func(*workspace.Workspace) []tool{
		governanceSet: governanceTools,
		"evidence":    evidenceTools,
		"decisions":   decisionTools,
		"reach":       reachTools,
		"rift":        riftTools,
		"work":        workTools,
	}
}

// ToolSets returns the names of the tool sets.
func ToolSets() []string { return slices.Sorted(maps.Keys(toolSets())) }

// A tool is a definition, and the use case behind it.
type tool struct {
	mcp.Tool
	verdict string
	call    func(ctx context.Context, arguments jsontext.Value) ([]byte, error)
}

// newTool joins a definition to a use case, whose arguments are decoded strictly.
//
// Every result has a boolean, named by verdict; properties holds the schemas of
// its other members. After an error or a panic the result is that boolean,
// false, and "errors".
func newTool[In, Out any](definition mcp.Tool, verdict, properties string, use func(context.Context, In) (Out, error)) tool {
	definition.InputSchema.AdditionalProperties = false
	// A tool that writes may be destructive, unless its definition says otherwise.
	if readOnly := definition.Annotations.ReadOnlyHint; readOnly != nil && *readOnly {
		definition.Annotations.DestructiveHint = new(false)
	}
	definition.Annotations.OpenWorldHint = new(false)
	definition.RawOutputSchema = fmt.Appendf(nil, `{"type": "object", "required": [%q], "properties": {%[1]q: {"type": "boolean"}, %s,
		"errors": {"type": "array", "items": {"type": "string"}, "description": "Why there is no answer."}}}`, verdict, properties)
	return tool{definition, verdict, func(ctx context.Context, arguments jsontext.Value) ([]byte, error) {
		var in In
		if arguments != nil {
			if err := json.Unmarshal(arguments, &in, json.RejectUnknownMembers(true)); err != nil {
				return nil, argumentError(definition.InputSchema.Properties, err)
			}
		}
		out, err := use(ctx, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	}}
}

// run returns a result that fits the tool's output schema, whatever happens.
func (t *tool) run(ctx context.Context, arguments jsontext.Value) (result []byte, isError bool) {
	defer func() {
		if cause := recover(); cause != nil {
			result, isError = t.refusal(fmt.Errorf("internal error: %v", cause))
		}
	}()
	result, err := t.call(ctx, arguments)
	if err != nil {
		return t.refusal(err)
	}
	return result, false
}

func (t *tool) refusal(err error) (result []byte, isError bool) {
	texts, _ := json.Marshal(service.Explain(err), jsontext.AllowInvalidUTF8(true))
	return fmt.Appendf(nil, `{%q:false,"errors":%s}`, t.verdict, texts), true
}

// argumentError words a decoder's error in the terms of the input schema.
func argumentError(properties map[string]any, err error) error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return mcpwire.FlawOf(err)
	}
	name := strings.TrimPrefix(string(semantic.JSONPointer), "/")
	schema, declared := properties[name].(map[string]any)
	switch {
	case semantic.JSONPointer == "":
		return errors.New("the arguments must be a JSON object")
	case errors.Is(err, json.ErrUnknownName):
		hint := "this tool takes " + strings.Join(slices.Sorted(maps.Keys(properties)), ", ")
		if near := diag.Nearest(name, maps.Keys(properties)); near != "" {
			hint = "did you mean " + near + "?"
		}
		return fmt.Errorf("there is no argument %s; %s", plain.Quoted(name), hint)
	case declared && schema["type"] == "boolean":
		return fmt.Errorf("%s must be true or false, with no quotes", name)
	case declared:
		return fmt.Errorf("%s must be a JSON %v", name, schema["type"])
	}
	return mcpwire.FlawOf(err)
}
