package web

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/workspace"
)

func TestTheReviewersTokenIsKeptFromAnAgent(t *testing.T) {
	t.Setenv(httpguard.TokenVariable, "")
	s := emptySite(t)
	workspace := must(workspace.Open(workspace.Options{Root: s.root}))
	defer workspace.Close()
	outside := func(name string) *string { return new(filepath.Join(s.root, "..", name)) }

	if tokens := must(NewTokens(workspace, "127.0.0.1:0", nil, false)); tokens.Reviewer.IsSet() || tokens.ToShow != "" {
		t.Error("a token was made with nobody to see it, so it would go to a log")
	}
	if tokens := must(NewTokens(workspace, ":0", nil, true)); !tokens.Reviewer.Matches(tokens.ToShow) || tokens.Guard.Tokens != nil {
		t.Error("a token that is shown must review, and must not open another address")
	}
	made := must(NewTokens(workspace, ":0", outside("new/word"), true))
	kept := string(must(os.ReadFile(*outside("new/word"))))
	if again := must(NewTokens(workspace, "localhost:0", outside("new/word"), true)); !made.Reviewer.Matches(kept) || again.Reviewer != made.Reviewer ||
		made.ToShow != "" || made.Guard.Tokens == nil || again.Guard.Tokens != nil {
		t.Error("a token in a file must last, never be shown, and guard any address but loopback")
	}

	s.write("../short", "abc")
	s.write("../open", reviewerWord)
	s.write("../saved", "\ufeff"+reviewerWord+"\r\n")
	check(os.Chmod(*outside("open"), 0o644))
	check(os.Symlink(s.root, *outside("way-in")))
	check(os.Symlink(*outside("saved"), filepath.Join(s.root, "way-out")))
	t.Setenv(httpguard.TokenVariable, reviewerWord)
	for name, want := range map[string]string{
		"root/word": "under the root", "way-in/deep/word": "under the root", "root/way-out": "under the root",
		"short": "16 or more", "open": "chmod 600", "saved": "use two tokens",
	} {
		if _, err := NewTokens(workspace, "127.0.0.1:0", outside(name), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
