package mcp

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/repo/work"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/scrub"
)

func workTools(w *workspace.Workspace) []tool {
	type naming struct {
		ID string `json:"id"`
	}
	type selection struct {
		Status []string `json:"status"`
	}
	text := func(name, about string, more ...mcp.PropertyOption) mcp.ToolOption {
		return mcp.WithString(name, append(more, mcp.Description(about))...)
	}
	texts := func(name, about string) mcp.ToolOption {
		return mcp.WithArray(name, mcp.WithStringItems(), mcp.Description(about))
	}
	flag := func(name, about string) mcp.ToolOption { return mcp.WithBoolean(name, mcp.Description(about)) }
	type options = []mcp.ToolOption
	id := text("id", "The record's id or slug. By default, the current branch's.")
	owned := texts("owned_paths", "Paths or globs that the task may change. They replace the list.")
	reads, edits := options{mcp.WithReadOnlyHintAnnotation(true)}, options{id}
	starts := options{
		text("slug", "A few words that name it.", mcp.Required()), text("id", "The whole id, if one has been made for it."), text("title", "Its title."),
		text("goal", "What it is to achieve."), texts("criteria", "What must be true before it closes."), text("next_action", "The first thing to do."),
	}
	return []tool{
		workTool(w, "work_resume", "Call this first. Gives the current branch's task: its goal, checkpoint, next action, and what stands between it and closing.",
			func(d work.Editor, ctx context.Context, n naming) (*work.Briefing, error) { return d.Resume(ctx, n.ID) }, reads, id),
		workTool(w, "work_list", "List the records, each with its status, branch and next action.",
			func(d work.Editor, _ context.Context, s selection) (*work.Listing, error) { return d.List(s.Status) }, reads, texts("status", "Only those with one of these statuses.")),
		workTool(w, "work_new", "Start the record of a task that changes behaviour or may outlast this conversation. Be on a task branch.", work.Editor.New, starts, owned,
			text("route", "Governed work waits for its gates.", mcp.Enum(work.Routes()...)), text("risk", "A word for its risk."),
			text("worktree", "By default, found from Git.", mcp.Enum(work.Isolations()...)), texts("depends_on", "Ids of work that must be done first."),
			text("initiative", "The id of its Initiative."), text("external_parent", "Or its parent in a tracker."), flag("backlog", "Only plan it.")),
		workTool(w, "work_initiative_new", "Start the record of a goal that several tasks serve.", work.Editor.NewInitiative, starts),
		workTool(w, "work_checkpoint", "Record progress after each finished piece, and before you stop. Then commit.", work.Editor.Checkpoint, edits, owned,
			text("completed_step", "What was last finished.", mcp.Required()), text("validation", "What you ran, and its result.", mcp.Required()),
			text("next_action", "What to do next.", mcp.Required()), text("risks", "Risks and open decisions. If left out, those recorded stay."),
			text("commit", "The commit that holds the step."), text("worktree_status", "By default, from git status.")),
		workTool(w, "work_criteria", "Add acceptance criteria, or tick those that are met.", work.Editor.Criteria, edits,
			texts("add", "New criteria."), texts("met", "The words of those that are met.")),
		workTool(w, "work_gate", "Ask for an approval, or record the answer that its owner gave. Never pass a gate on their behalf.", work.Editor.Gate, edits,
			text("gate", "Its name.", mcp.Required()), text("owner", "Who decides. A new gate needs one."),
			text("status", "A new gate is pending.", mcp.Enum(work.GateStatuses()...)), text("evidence", "What a pending gate asks for, or what settled it.")),
		workTool(w, "work_mark", "Move a record to any status but done.", work.Editor.Mark, edits, owned,
			text("status", "The new status.", mcp.Required(), mcp.Enum(work.Marks()...)), text("next_action", "What to do next.")),
		workTool(w, "work_learn_add", "Note a lesson that would save the next agent time.", work.Editor.LearnAdd, edits,
			text("candidate", "The lesson.", mcp.Required()), text("shape", "How it could be kept.", mcp.Required(), mcp.Enum(work.Shapes()...)),
			text("evidence", "What showed it.", mcp.Required()), text("destination", "Where it may go: paths, with ; between.")),
		workTool(w, "work_learn_none", "Record that the task taught nothing worth keeping.", work.Editor.LearnNone, edits, text("reason", "Why not.", mcp.Required())),
		workTool(w, "work_learn_decide", "Record what became of a lesson, once you have written it down or chosen not to.", work.Editor.LearnDecide, edits,
			text("candidate", "The lesson, as it was noted.", mcp.Required()), text("decision", "What became of it.", mcp.Required(), mcp.Enum(work.Decisions()...)),
			text("reason", "What was written, or why not.", mcp.Required()), text("destination", "The files that now hold it, with ; between.")),
		workTool(w, "work_learn_status", "List a record's lessons, and those still to decide.",
			func(d work.Editor, ctx context.Context, n naming) (*work.Learning, error) {
				return d.LearnStatus(ctx, n.ID)
			}, reads, id),
		workTool(w, "work_close", "Mark a record done, if the repository's policy allows it. A WORK needs all four confirmations, and an Initiative the first two.", work.Editor.Close, edits,
			flag("acceptance_complete", "Every criterion is met."), flag("gates_closed", "No approval is outstanding."), flag("promotion_complete", "Every lesson is decided."),
			flag("writeback_complete", "The notes are up to date."), text("integration_result", "How it was or will be merged.", mcp.Required())),
		workTool(w, "work_worktree_create", "Check a task's branch out in a new directory beside the repository. Give id or slug. These tools go on editing the server's own root.",
			work.Editor.CreateWorktree, nil, text("id", "The task's id."), text("slug", "Words to make a new id from."), text("base", "Where a new branch starts."),
			text("branch", "Its name, in place of the usual one."), flag("reuse_existing", "Carry on from the branch's tip if it exists."), flag("dry_run", "Only say what would be done.")),
		workTool(w, "work_worktree_list", "List the repository's worktrees, with their branches.",
			func(d work.Editor, ctx context.Context, _ struct{}) (work.Checkouts, error) { return d.Worktrees(ctx) }, reads),
	}
}

func workTool[In, Out any](w *workspace.Workspace, name, about string, use func(work.Editor, context.Context, In) (Out, error), common []mcp.ToolOption, own ...mcp.ToolOption) tool {
	definition := mcp.NewTool(name, slices.Concat(common, own, []mcp.ToolOption{mcp.WithDescription(about)})...)
	return newTool(definition, "ok", `"notices": {"type": "array", "items": {"type": "string"}}`, func(ctx context.Context, in In) (jsontext.Value, error) {
		out, err := use(w.Editor(), ctx, in)
		if err != nil {
			return nil, err
		}
		text, err := json.Marshal(struct {
			OK     bool `json:"ok"`
			Result Out  `json:",embed"`
		}{true, out}, jsontext.AllowInvalidUTF8(true))
		return scrub.JSON(text), err
	})
}
