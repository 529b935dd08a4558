package checklist

import (
	"slices"
	"strings"
)

// IsBlank reports whether a cell is empty, or holds only a placeholder such as TBD.
func IsBlank(cell string) bool {
	bare := strings.ToLower(strings.TrimFunc(strings.ReplaceAll(cell, "&nbsp;", ""), isDecoration))
	return slices.Contains([]string{"", "n/a", "na", "tbd", "tbc", "todo", "none", "br"}, bare)
}

func isTool(signer string) bool {
	signer = strings.ToLower(strings.Trim(signer, "*_`@ "))
	return strings.HasSuffix(signer, "[bot]") || strings.HasSuffix(signer, "-bot") || slices.Contains([]string{
		"ci", "bot", "script", "tool", "automated", "automation", "agent", "ai", "llm", "tests", "pytest", "go test", "github actions",
		"continuum", "claude code", "codex", "copilot", "chatgpt",
	}, signer)
}

// statusTokens returns what a status says before any remark, which follows a dash, colon or bracket.
func statusTokens(status string) []string {
	for _, remark := range []string{" - ", "—", "–", ":", " ("} {
		status, _, _ = strings.Cut(status, remark)
	}
	status = strings.ToLower(status)
	for _, mark := range [][2]string{{"[x]", "✅"}, {"✔", "✅"}, {"✓", "✅"}, {"✅", " ✅ "}, {"[ ]", "❌"}, {"✗", "❌"}, {"❌", " ❌ "}} {
		status = strings.ReplaceAll(status, mark[0], mark[1])
	}
	return strings.FieldsFunc(status, func(r rune) bool { return isInvisible(r) || strings.ContainsRune("*_`.,!\ufe0f", r) })
}

func isMetWord(word string) bool {
	return slices.Contains([]string{
		"pass", "passed", "done", "complete", "completed", "met", "satisfied", "verified", "confirmed", "approved", "granted", "yes", "ok", "✅",
	}, word)
}

// saysMet and saysUnmet are both false for a status that they do not recognise.
func saysMet(status string) bool {
	words := statusTokens(status)
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !isMetWord(word) })
}

func saysUnmet(status string) bool {
	words := statusTokens(status)
	if len(words) == 0 {
		return false
	}
	// Only the first word counts. Otherwise "no findings" and "passed, 0 failed" would read as unmet.
	return slices.Equal(words, []string{"no"}) || slices.Contains([]string{
		"not", "no-go", "fail", "fails", "failed", "failing", "unmet", "incomplete", "unverified", "rejected", "denied", "refused", "withdrawn", "revoked",
		"blocked", "open", "pending", "waiting", "wip", "draft", "drafted", "partial", "partly", "partially", "skipped", "unknown", "❌",
	}, words[0]) || slices.Equal(words, []string{"in", "progress"}) || slices.Equal(words, []string{"no", "go"})
}
