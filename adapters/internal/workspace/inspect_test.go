package workspace

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"continuum/adapters/internal/evidence/inspect"
	"continuum/adapters/internal/git"
	"continuum/tests/gittest"
)

func inspectorAt(t *testing.T, root string, hosts ...string) *Inspector {
	w, err := Open(Options{Root: root, GitHosts: hosts})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w.Inspector()
}

func storyRepository(t *testing.T, story string) string {
	dir := gittest.New(t)
	gittest.Write(t, dir, "docs/story.md", story)
	gittest.Commit(t, dir, "Tell it")
	return dir
}

// inspected returns the repository's name and its first excerpt, or the error.
func inspected(t *testing.T, in *Inspector, repository string) string {
	reply, err := in.Inspect(t.Context(), inspect.Request{Repository: repository, Question: "What is the story?"})
	if err != nil {
		return err.Error()
	}
	return reply.Repository + " " + reply.Excerpts[0].Text
}

func TestAServerInspectsOnlyUnderItsRoot(t *testing.T) {
	root, outside := storyRepository(t, "Ours."), storyRepository(t, "Theirs.")
	link := func(target, name string) {
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	link(outside, "link")
	gittest.Write(t, root, "pointer/.git", "gitdir: "+outside+"/.git\n")
	gittest.Run(t, root, "clone", "--quiet", "--shared", outside, "borrower")
	gittest.Run(t, root, "clone", "--quiet", "--bare", root, "bare.git")
	gittest.Run(t, root, "clone", "--quiet", outside, "hollow")
	if err := os.RemoveAll(filepath.Join(root, "hollow/.git/objects")); err != nil {
		t.Fatal(err)
	}
	link(outside+"/.git/objects", "hollow/.git/objects")
	gittest.Run(t, outside, "worktree", "add", "--quiet", filepath.Join(root, "worktree"))
	gittest.Run(t, root, "worktree", "add", "--quiet", "own-worktree")
	const refused = "repository_not_allowed"
	in := inspectorAt(t, root)
	for repository, want := range map[string]string{
		".": ". Ours.", "docs": ". Ours.", root: root + " Ours.", "bare.git": "bare.git Ours.", "own-worktree": "own-worktree Ours.", "docs/typo": "repository_unavailable: there is no directory",
		outside: refused, "file://" + outside: refused, "../" + filepath.Base(outside): refused, "../nowhere": refused,
		"link": refused, "worktree": refused, "pointer": refused, "borrower": refused, "hollow": refused,
	} {
		if got := inspected(t, in, repository); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", repository, got, want)
		}
	}
	if got := inspected(t, inspectorAt(t, filepath.Join(root, "docs")), "."); !strings.HasPrefix(got, refused) {
		t.Errorf("a root inside a checkout: got %s", got)
	}
}

// Only the guard is called, so that nothing could connect even if it were wrong.
func TestHostsAreComparedWhole(t *testing.T) {
	in := inspectorAt(t, t.TempDir(), "github.com")
	for repository, allowed := range map[string]bool{
		"owner/name": true, "https://GITHUB.com:443/owner/name": true, "https://github.com:8443/owner/name": false,
		"https://github.com.example/owner/name": false, "https://notgithub.example/github.com/name": false, "http://127.0.0.1/name": false,
	} {
		remote, err := git.ParseRemote(repository)
		if err != nil || (in.mayFetch(remote) == nil) != allowed {
			t.Errorf("%s: %v, want allowed to be %v", repository, err, allowed)
		}
	}
}

func TestAServerFetchesOnlyFromListedHosts(t *testing.T) {
	var requests atomic.Int32
	serve := gittest.Handler(t, storyRepository(t, "Served."))
	url := gittest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serve.ServeHTTP(w, r)
	}))
	if got := inspected(t, inspectorAt(t, t.TempDir(), "127.0.0.1"), url); !strings.HasPrefix(got, "repository_not_allowed") || requests.Load() > 0 {
		t.Errorf("got %s, after %d requests", got, requests.Load())
	}
	for _, in := range []*Inspector{inspectorAt(t, t.TempDir(), strings.Split(url, "/")[2]), new(Inspector)} {
		if got := inspected(t, in, url); got != url+" Served." {
			t.Errorf("got %s", got)
		}
	}
}
