package mcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/workspace"
)

func governanceTools(w *workspace.Workspace) []tool {
	return []tool{checkTool(w), validateTool(w), statusTool(w)}
}

// sourceArguments declares the members of a service.Source.
func sourceArguments(w *workspace.Workspace) []mcp.ToolOption {
	source := mcp.WithString("source", mcp.Required(), mcp.Description("The text of the policy, not its path. Includes are read from the server's root."))
	if w.PinnedPolicy() != nil {
		source = mcp.WithString("source", mcp.Description("Leave it out to use the server's own policy."))
	}
	return []mcp.ToolOption{source, mcp.WithString("source_type", mcp.Enum("pi", "rift"), mcp.DefaultString("pi"), mcp.Description("The language of source."))}
}

// stateArgument describes an argument that a pinned state overrides.
func stateArgument(w *workspace.Workspace, description string) mcp.PropertyOption {
	if w.PinsState() {
		description = "Ignored: every call uses the server's own state."
	}
	return mcp.Description(description)
}

const statePath = `A .json file under the server's root that remembers counts, history and freezes, such as ".continuum/state.json".`

func checkDescription(w *workspace.Workspace) string {
	const maxOutline = 1000 // clients cut a description short at about twice this
	text := `Ask before you act: judge what you are about to do, or the state it would lead to, against a governance policy. ` +
		`Go ahead only if "passed" is true. Otherwise "rendered_trace" says which rule is broken, or which field is missing or unreadable, ` +
		`and "errors" says what is wrong with the call itself. Do not reword a refused action to get it through; a freeze or a review waits for a person.`
	if w.PinsState() {
		text += ` Every call is recorded and counts, so set dry_run to ask "would this pass?".`
	}
	if policy := w.PinnedPolicy(); policy != nil {
		entities, _ := json.Marshal(workspace.OutlineOf(policy.Program()).Entities, json.Deterministic(true))
		if len(entities) <= maxOutline {
			return text + " The policy's entities: " + string(entities)
		}
	}
	return text + " validate_policy lists a policy's entities and their fields."
}

func checkTool(w *workspace.Workspace) tool {
	definition := mcp.NewTool("check_governance", slices.Concat(sourceArguments(w), []mcp.ToolOption{
		mcp.WithTitleAnnotation("Check an action against a policy"), mcp.WithDestructiveHintAnnotation(false),
		mcp.WithDescription(checkDescription(w)),
		mcp.WithObject("state", mcp.Required(), mcp.AdditionalProperties(true), mcp.Description(
			`What to judge. A snapshot: {"trigger_type": "event", "entity": "NAME", "entity_state": {"FIELD": value, ...}}, `+
				`with a unique "request_id" if a retry must count only once. Or the fields alone, with the entity argument.`)),
		mcp.WithString("entity", mcp.Description(`The entity that a state with only fields describes. Without it, the policy's "when" clauses decide.`)),
		mcp.WithBoolean("persist", mcp.DefaultBool(false), stateArgument(w, "Record this check in state_path, so that violations add up and a freeze lasts.")),
		mcp.WithString("state_path", stateArgument(w, statePath)),
		mcp.WithBoolean("dry_run", mcp.DefaultBool(false), mcp.Description("Judge against the remembered state, and record nothing.")),
	})...)
	return newTool(definition, "passed", `
		"verdict": {"enum": ["passed", "failed", "undecided"], "description": "Undecided: no rule is broken, but something could not be checked."},
		"rendered_trace": {"type": "string", "description": "The verdict and its reasons, in words."},
		"trace": {"type": "object", "description": "The same as data; the worst, if several entities took the document.", "properties": {
			"constraints": {"type": "array", "items": {"type": "object", "required": ["name", "status", "evaluation"]}},
			"system_state": {"enum": ["running", "escalated", "frozen"]},
			"updated_violation_counts": {"type": "object"}}},
		"traces": {"type": "array", "items": {"type": "object"}, "description": "One for each entity, if there are several."},
		"persisted": {"type": "boolean", "description": "Whether the check is recorded. Absent if no state was used."},
		"repeat": {"type": "boolean", "description": "This request_id was seen before, and this is its first answer."},
		"trace_file": {"type": "string", "description": "Where a violation's trace is saved, relative to the root."},
		"notices": {"type": "array", "items": {"type": "string"}}`,
		w.Check)
}

func validateTool(w *workspace.Workspace) tool {
	definition := mcp.NewTool("validate_policy", append(sourceArguments(w),
		mcp.WithTitleAnnotation("Validate a policy"), mcp.WithReadOnlyHintAnnotation(true), mcp.WithIdempotentHintAnnotation(true),
		mcp.WithDescription("Compile a policy, and judge nothing. Returns its errors, each with its line and often its fix; "+
			"or its warnings, and the entities and fields that check_governance expects."),
	)...)
	return newTool(definition, "valid", `
		"domain": {"type": "string"},
		"entities": {"type": "array", "items": {"type": "object", "required": ["name", "fields", "constraints"], "properties": {
			"name": {"type": "string"},
			"fields": {"type": "object", "additionalProperties": {"type": "string"}, "description": "Types by name; a dot leads into an object."},
			"key": {"type": "string", "description": "The field that tells instances apart."},
			"constraints": {"type": "array", "items": {"type": "string"}}}}},
		"warnings": {"type": "array", "items": {"type": "string"}}`,
		func(_ context.Context, source workspace.Source) (*workspace.Outline, error) {
			policy, err := w.Compile(source)
			if err != nil {
				return nil, err
			}
			return workspace.OutlineOf(policy.Program()), nil
		})
}

func statusTool(w *workspace.Workspace) tool {
	path := []mcp.PropertyOption{stateArgument(w, statePath)}
	if !w.PinsState() {
		path = append(path, mcp.Required())
	}
	definition := mcp.NewTool("governance_status",
		mcp.WithTitleAnnotation("Show what is frozen or waiting"), mcp.WithReadOnlyHintAnnotation(true), mcp.WithIdempotentHintAnnotation(true),
		mcp.WithDescription(`Show what is frozen or waiting for a person's review, since when, and why. "clear" is true if nothing is. `+
			"It changes nothing: only a person can lift a freeze or approve a review."),
		mcp.WithString("state_path", path...),
		mcp.WithString("key", mcp.Description("Ask only about the instances with this key, such as one session or customer.")),
		mcp.WithBoolean("all", mcp.DefaultBool(false), mcp.Description("List running instances too, with their counts.")),
	)
	return newTool(definition, "clear", fmt.Sprintf(`
		"rendered_status": {"type": "string"},
		"instance_count": {"type": "integer"},
		"frozen": {"type": "integer", "description": "Instances, in the whole state."},
		"waiting": {"type": "integer", "description": "Reviews, in the whole state."},
		"instances": {"type": "array", "items": {"type": "object", "required": ["entity", "system_state", "violation_counts"]}},
		"unlisted": {"type": "integer", "description": "Instances past the %d that are listed."}`, workspace.MaxListed),
		func(_ context.Context, q workspace.StatusQuestion) (*workspace.StatusReport, error) {
			return w.Status(q)
		})
}
