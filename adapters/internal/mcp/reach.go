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

func reachTools(w *workspace.Workspace) []tool {
	type question struct {
		workspace.Setting `json:",inline"`
		Question          string `json:"question"`
	}
	type target struct {
		workspace.Setting `json:",inline"`
		Target            string `json:"targetRef"`
	}
	type change struct {
		workspace.Setting  `json:",inline"`
		workspace.Proposed `json:",inline"`
	}
	return []tool{
		reachTool(w, "continuity_answer_question", func(ctx context.Context, q question) (*workspace.Finding, error) {
			return w.AnswerQuestion(ctx, q.Setting, q.Question)
		},
			mcp.WithTitleAnnotation("Ask what a game can reach"),
			mcp.WithDescription(`Ask whether a goal of a registry can be reached, or which values a field can take. The answer is a proof, `+
				`or the shortest way, or the separate reasons why not, with citations. The question is matched to a goal or a field by name, `+
				`and "about" says which; if several fit, or none, the answer lists "choices". It may say "avoid", "by day 3", "without dice", `+
				`"without TRANSITION", "at least 5 FIELD" or "if CONSTANT is 10". With any other word that matters there is no answer.`),
			mcp.WithString("question", mcp.Required(), mcp.Description(`Such as "Can the operation be paid?"`))),
		reachTool(w, "continuity_trace_dependencies", func(ctx context.Context, q target) (*workspace.Finding, error) {
			return w.TraceDependencies(ctx, q.Setting, q.Target)
		},
			mcp.WithTitleAnnotation("Trace what must happen first"),
			mcp.WithDescription("List what must happen before a goal, a transition or a change of a field: each condition, "+
				"what brings it about, and whether that is established, proposed, blocked or missing."),
			mcp.WithString("targetRef", mcp.Required(), mcp.Description("The name of a goal, a transition or a field, or words close to it."))),
		reachTool(w, "continuity_analyze_change", func(ctx context.Context, q change) (*workspace.Finding, error) {
			return w.AnalyseChange(ctx, q.Setting, q.Proposed)
		},
			mcp.WithTitleAnnotation("See what a change would disturb"),
			mcp.WithDescription("Compare every goal before and after a change, and list the transitions, quotes, tests and assets that it touches. Nothing is changed."),
			mcp.WithObject("set", mcp.AdditionalProperties(true), mcp.Description(`New values of constants, such as {"operation_cost": 60000}.`)),
			mcp.WithArray("without", mcp.WithStringItems(), mcp.Description("Transitions to leave out.")),
			mcp.WithString("change", mcp.Description(`One change in words, read only if set and without are absent: "the operation cost changes to $60,000", or "remove DemoNight".`))),
	}
}

func reachTool[In any](w *workspace.Workspace, name string, use func(context.Context, In) (*workspace.Finding, error), own ...mcp.ToolOption) tool {
	definition := mcp.NewTool(name, slices.Concat(own, sourceArguments(w), []mcp.ToolOption{
		mcp.WithReadOnlyHintAnnotation(true), mcp.WithIdempotentHintAnnotation(true),
		mcp.WithString("registry", mcp.Description("The registry to ask about, if the policy has several.")),
		mcp.WithObject("from", mcp.AdditionalProperties(true), mcp.Description("A snapshot or a save to start from, in place of the initial state.")),
		mcp.WithString("timeScope", mcp.Description(`A deadline, such as "Day 8".`)),
		mcp.WithArray("contextRefs", mcp.WithStringItems(), mcp.Description("Names to prefer, if several things fit.")),
		mcp.WithString("projectId", mcp.Description("Accepted from Continuity Lab's clients. It selects nothing.")),
		mcp.WithString("projectRevision", mcp.Description("Likewise.")),
	})...)
	return newTool(definition, "answered", `
		"verdict": {"enum": ["SUPPORTED", "PROPOSAL", "UNREACHABLE", "DESCRIBED", "AMBIGUOUS", "INSUFFICIENT_EVIDENCE"], "description": "PROPOSAL: it rests on what is only proposed. DESCRIBED: of a field or a transition; read the answer."},
		"answer": {"type": "string"},
		"about": {"type": "string", "description": "What the words were taken to name."},
		"applied": {"type": "array", "items": {"type": "string"}, "description": "What the question's clauses were taken to mean."},
		"not_understood": {"type": "array", "items": {"type": "string"}},
		"choices": {"type": "array", "items": {"type": "string"}},
		"citations": {"type": "array", "items": {"type": "object", "required": ["locator", "supports"]}},
		"reachability": {"type": "object", "description": "As continuum reach --format json prints it."},
		"dependencies": {"type": "array", "items": {"type": "object", "required": ["kind", "name", "status", "needs"]}, "description": "Needs holds indexes into this list."}`,
		func(ctx context.Context, in In) (jsontext.Value, error) {
			finding, err := use(ctx, in)
			if err != nil {
				return nil, err
			}
			text, err := json.Marshal(finding)
			return scrub.JSON(text), err
		})
}
