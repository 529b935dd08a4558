package hook

import (
	"context"

	"continuum/adapters/govern"
	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/repo/work"
)

// sessionStart is the event with which Claude Code, Codex and Gemini CLI start or resume a session. Claude Code sends it after a compaction too.
const sessionStart = "SessionStart"

// openSession gives the agent its open work and the recent decisions. It judges nothing, and opens no state.
func openSession(root string) Reply {
	if memory, err := repo.FindRoot(root); err == nil {
		root = memory.Path
	}
	return Reply{Ruling: govern.Allow, Context: work.Editor{Root: root}.Opening(context.Background())}
}
