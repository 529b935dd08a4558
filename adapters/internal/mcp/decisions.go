package mcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/workspace"
)

type decisionID struct {
	ID string `json:"id"`
}

// screenedTool is newTool for a use case that must neither see a secret nor return one.
func screenedTool[In, Out any](name, properties string, use func(In) (*Out, error), options ...mcp.ToolOption) tool {
	return newTool(mcp.NewTool(name, options...), "ok", properties+`,
		"notices": {"type": "array", "items": {"type": "string"}},
		"_meta": {"type": "object", "description": "credential_warnings names each argument that held a secret."}`,
		func(_ context.Context, request In) (*decisions.Screened[Out], error) {
			return decisions.Screen(name, request, use)
		})
}

func decisionTools(w *workspace.Workspace) []tool {
	return append(decisionWriters(w.Decisions()), decisionReaders(w.Decisions())...)
}

func textList(name, description string) mcp.ToolOption {
	return mcp.WithArray(name, mcp.WithStringItems(), mcp.MaxItems(decisions.MaxItems), mcp.Description(description))
}

// decisionArguments declares what is logged, or changed.
func decisionArguments(need ...mcp.PropertyOption) []mcp.ToolOption {
	return []mcp.ToolOption{
		mcp.WithString("question", slices.Concat(need, []mcp.PropertyOption{mcp.MaxLength(decisions.MaxQuestion), mcp.Description("What had to be decided.")})...),
		mcp.WithString("answer", slices.Concat(need, []mcp.PropertyOption{mcp.MaxLength(decisions.MaxAnswer), mcp.Description("What was decided, and why.")})...),
		textList("tags", "Topics, such as database."),
		textList("files", "The files or directories that it concerns, from the project's root."),
		textList("constraints", "The policy's constraints that enforce it. Their violations will cite it."),
		mcp.WithString("priority", mcp.Enum(decisions.Priorities()...)),
		textList("supersedes", "Ids of the decisions that it replaces. They stop being active."),
		textList("related_to", "Ids of related decisions."),
		textList("causes", "Ids of decisions that follow from it."),
		textList("caused_by", "Ids of decisions that it follows from."),
	}
}

const (
	suggestionsSchema = `"suggested_relationships": {"type": "array", "description": "Not recorded until update_decision adds them.",
		"items": {"type": "object", "required": ["type", "id", "score", "signals"]}}`
	changeSchema   = `"id": {"type": "string"}, "outcome": {"enum": ["updated", "restored", "deleted", "unchanged"]}, "rev": {"type": "integer"}`
	decisionSchema = `{"type": "array", "items": {"type": "object", "required": ["id", "question", "answer", "tags", "status"]}}`
)

func decisionWriters(m *decisions.Memory) []tool {
	id := mcp.WithString("id", mcp.Required())
	return []tool{
		screenedTool("log_decision", `"outcome": {"enum": ["logged", "warned", "blocked"]}, "id": {"type": "string"},
			"similar": {"type": "array", "items": {"type": "object", "required": ["id", "score"]}},
			"similarityMethod": {"enum": ["semantic", "keyword"]}, "thresholds": {"type": "object"}, `+suggestionsSchema,
			m.Log, append(decisionArguments(mcp.Required()), mcp.WithTitleAnnotation("Record a decision"), mcp.WithDestructiveHintAnnotation(false),
				mcp.WithDescription(`Record a choice that later work must know of, with its reason. If "ok" is false and the outcome is "blocked", nothing was recorded, `+
					`since it repeats a decision in "similar": update that one, or name it in supersedes if the choice has changed.`),
				mcp.WithBoolean("force", mcp.DefaultBool(false), mcp.Description("It only resembles the other, and is a decision of its own.")))...),
		screenedTool("update_decision", changeSchema, m.Update, append(decisionArguments(), id, mcp.WithTitleAnnotation("Revise a decision"),
			mcp.WithDescription("Revise a decision. What is left out stays; tags, files and constraints are replaced whole; links are added. For a change of mind, log a new one with supersedes."),
			mcp.WithString("status", mcp.Enum(decisions.Statuses()...)),
			mcp.WithBoolean("restore", mcp.DefaultBool(false), mcp.Description("Bring it back if it is deleted.")))...),
		screenedTool("delete_decision", changeSchema, func(d decisionID) (*decisions.Change, error) { return m.Delete(d.ID) }, id,
			mcp.WithTitleAnnotation("Delete a decision"), mcp.WithIdempotentHintAnnotation(true),
			mcp.WithDescription("Hide a decision that was logged by mistake. Its words stay in the journal, and update_decision can restore it.")),
	}
}

func decisionReaders(m *decisions.Memory) []tool {
	reads := func(title, description string, arguments ...mcp.ToolOption) []mcp.ToolOption {
		return append(arguments, mcp.WithTitleAnnotation(title), mcp.WithDescription(description), mcp.WithReadOnlyHintAnnotation(true), mcp.WithIdempotentHintAnnotation(true))
	}
	limit := func(usual, most int) mcp.ToolOption {
		return mcp.WithInteger("limit", mcp.Description(fmt.Sprintf("By default %d, and at most %d.", usual, most)))
	}
	type topic struct {
		Query string `json:"query"`
	}
	return []tool{
		screenedTool("search_decisions", `"query": {"type": "string"}, "searchMethod": {"enum": ["hybrid", "keyword"]}, "totalMatches": {"type": "integer"}, "results": `+decisionSchema,
			m.Search, reads("Search decisions", "Find what this project has already decided about something, and why. Ask before you choose a design, a library or a convention.",
				mcp.WithString("query", mcp.Required()), limit(decisions.UsualResults, decisions.MaxResults),
				mcp.WithString("mode", mcp.Enum(decisions.Hybrid, decisions.Keyword), mcp.DefaultString(decisions.Hybrid)))...),
		screenedTool("list_decisions", `"total": {"type": "integer"}, "offset": {"type": "integer"}, "decisions": `+decisionSchema,
			m.List, reads("List decisions", "List decisions, newest first.", mcp.WithInteger("offset"), limit(decisions.UsualPage, decisions.MaxPage),
				mcp.WithString("tag"), mcp.WithString("status", mcp.Description("Such as active or superseded.")),
				mcp.WithString("file", mcp.Description("Only those that concern this file or directory.")))...),
		screenedTool("get_decision", `"decision": {"type": "object"}, "deleted": {"type": "boolean"}, "hidden_edits": {"type": "array"}, `+suggestionsSchema,
			func(d decisionID) (*decisions.Dossier, error) { return m.Show(d.ID) },
			reads("Show a decision", "Show one decision whole, with its links, and any edit of it that a merge has hidden.", mcp.WithString("id", mcp.Required()))...),
		screenedTool("get_quick_context", `"total": {"type": "integer"}, "decisions": `+decisionSchema,
			func(t topic) (*decisions.Context, error) { return m.QuickContext(t.Query) },
			reads("Recall recent decisions", "Call this when you start work: the ten newest active decisions, or the best ten for a query, cut short.", mcp.WithString("query"))...),
		screenedTool("audit_secrets", `"files_scanned": {"type": "integer"}, "high": {"type": "integer"}, "medium": {"type": "integer"}, "advice": {"type": "string"},
			"findings": {"type": "array", "items": {"type": "object", "required": ["file", "line", "pattern", "confidence"]}}`,
			func(struct{}) (*decisions.Audit, error) { return m.Audit() },
			reads("Look for secrets in the journal", `Say where the journal, with its old revisions, holds a secret. "ok" is true if it holds none. No value is shown.`)...),
	}
}
