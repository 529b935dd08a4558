package mcp

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/workspace"
	"continuum/adapters/scrub"
)

func riftTools(w *workspace.Workspace) []tool {
	definition := mcp.NewTool("resolve_declaration", slices.Concat(sourceArguments(w), []mcp.ToolOption{
		mcp.WithTitleAnnotation("Record what the user has declared"),
		mcp.WithDescription(`Call this when the user says what you must or must not do from now on, such as "I shelved Veritas" or "no spending over 50". ` +
			`With a state, an exact match is recorded, and check_governance enforces it. Rely on it only if "recorded" is true, or "change" says that it already stands. ` +
			`Any other match is a proposal: ask the user whether it is what they meant, and only then call again with confirm. "results" lists each declaration of the message. ` +
			`If the match is wrong or missing, propose your own with means and captures. ` +
			`If "needs_name" is true, ask the user for the name, and send it in aliases. What would lift or loosen a declaration may wait for a person.`),
		mcp.WithString("source_type", mcp.Enum("pi", "rift"), mcp.DefaultString("rift"), mcp.Description("The language of source.")),
		mcp.WithString("text", mcp.Description("The user's sentence, word for word.")),
		mcp.WithArray("known", mcp.WithStringItems(), mcp.Description("Names that the sentence may be about, beside those already declared.")),
		mcp.WithString("means", mcp.Description("What you take text to mean: the name of an intent, or the value of a map.")),
		mcp.WithObject("captures", mcp.AdditionalProperties(map[string]string{"type": "string"}), mcp.Description("The value of each capture, by its name. Each must be words of text.")),
		mcp.WithBoolean("confirm", mcp.DefaultBool(false), mcp.Description("The user has agreed to the proposal for this text.")),
		mcp.WithArray("aliases", mcp.WithStringItems(), mcp.Description("Other names, given by the user, for what text is about.")),
		mcp.WithBoolean("list", mcp.DefaultBool(false), mcp.Description("In place of text: only list what stands.")),
		mcp.WithString("state_path", stateArgument(w, "A .json file under the server's root that remembers this one user's declarations. Without it, nothing is recorded.")),
	})...)
	return []tool{newTool(definition, "matched", `
		"tier": {"type": "string", "description": "exact, semantic or supplied."},
		"value": {"type": ["string", "null"]},
		"captures": {"type": "object"},
		"proposed": {"type": "object"},
		"results": {"type": "array", "items": {"type": "object"}},
		"degraded": {"type": "boolean", "description": "There is no embedding model, so only exact words match."},
		"candidates": {"type": "array", "items": {"type": "object", "required": ["pattern", "value", "score"]}},
		"recorded": {"type": "boolean", "description": "Whether the state has changed."},
		"change": {"type": "object", "properties": {"outcome": {"enum": ["recorded", "unchanged", "proposed", "waiting", "refused"]}}},
		"standing": {"type": "object", "description": "What stands declared, in the user's words."},
		"rendered_trace": {"type": "string"}`,
		func(_ context.Context, d workspace.Declaration) (jsontext.Value, error) {
			answer, err := w.Declare(d)
			if err != nil {
				return nil, err
			}
			text, err := json.Marshal(answer, json.Deterministic(true))
			return scrub.JSON(text), err
		})}
}
