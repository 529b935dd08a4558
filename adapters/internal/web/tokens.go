package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/workspace"
)

const shortestToken = 16

// Tokens says who may call a server, and who may review. They are two, because
// an agent holds the callers' token, and must not be able to clear itself.
type Tokens struct {
	Guard    httpguard.Guard
	Reviewer httpguard.Token
	ToShow   string // the reviewer's token, if it is kept nowhere
}

// NewTokens takes the reviewer's token from a file; or with none, makes one if a person is there to see it.
func NewTokens(w *workspace.Workspace, address string, file *string, attended bool) (t Tokens, err error) {
	var reviewer string
	if file != nil {
		if reviewer, err = keptToken(w, *file); err != nil {
			return t, fmt.Errorf("--token-file: %w", err)
		}
	} else if attended {
		reviewer = rand.Text()
		t.ToShow = reviewer
	}
	callers := httpguard.CallersToken()
	if callers.Matches(reviewer) {
		return t, fmt.Errorf("the reviewer's token is also in %s, which agents are given; use two tokens", httpguard.TokenVariable)
	}
	t.Reviewer, t.Guard.Browsers = httpguard.NewToken(reviewer), true
	if callers.IsSet() || file != nil && !httpguard.IsLoopback(address) {
		t.Guard.Tokens = []httpguard.Token{callers, t.Reviewer}
	}
	return t, nil
}

func keptToken(w *workspace.Workspace, path string) (string, error) {
	if path == "" {
		return "", errors.New("name a file")
	}
	if under, err := w.Holds(path); err != nil {
		return "", err
	} else if under {
		return "", fmt.Errorf("%s is under the root, where a governed agent could read it; name a file outside", path)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return newToken(path)
	}
	switch {
	case err != nil:
		return "", err
	case runtime.GOOS != "windows" && info.Mode().Perm()&0o007 != 0:
		return "", fmt.Errorf("%s is open to every user of this machine; run chmod 600 on it", path)
	}
	content, err := os.ReadFile(path)
	token := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if err == nil && (len(token) < shortestToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })) {
		err = fmt.Errorf("%s must hold one word of %d or more ASCII characters; delete it, and a new token will be made", path, shortestToken)
	}
	return token, err
}

func newToken(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	token := rand.Text()
	return token, files.WriteNew(path, []byte(token+"\n"), 0o600)
}
