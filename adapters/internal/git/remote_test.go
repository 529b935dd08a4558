package git_test

import (
	"encoding/pem"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"continuum/adapters/internal/git"
	"continuum/tests/gittest"
)

func TestRemotesAreParsedWithoutConnecting(t *testing.T) {
	for text, want := range map[string]string{
		"owner/name": "owner/name", "github.com/owner/name": "owner/name", "https://GitHub.com:443/owner/name.git/": "owner/name",
		"https://git.example/group/sub/name": "https://git.example/group/sub/name", "http://127.0.0.1:1/name": "http://127.0.0.1:1/name",
		"http://git.example/name": "", "ssh://git.example/name": "", "git@git.example:name": "", "ext::true": "", "https://github.com@git.example/name": "",
		"https://github.com/owner/name/tree/main": "", "https://git.example/a/../b": "", "https://git.example/a?b": "", "https://git.example/a%0ab": "", "https://git.example": "",
	} {
		if remote, err := git.ParseRemote(text); (err == nil) != (want != "") || err == nil && remote.Name() != want {
			t.Errorf("%s: got %v, %v; want %q", text, remote, err, want)
		}
	}
}

func FuzzParseRemote(f *testing.F) {
	f.Add("https://GitHub.com:443/owner/name.git/")
	f.Add("http://[::1]:80/a/b")
	f.Fuzz(func(t *testing.T, text string) {
		if remote, err := git.ParseRemote(text); err == nil {
			if again, err := git.ParseRemote(remote.URL.String()); err != nil || again.URL.Host != remote.URL.Host {
				t.Errorf("%s reads back as %v, %v", remote.URL, again, err)
			}
		}
	})
}

func remoteAt(t *testing.T, handler http.Handler) *git.Remote {
	t.Helper()
	remote, err := git.ParseRemote(gittest.Serve(t, handler))
	if err != nil {
		t.Fatal(err)
	}
	return remote
}

func readAll(t *testing.T, commit *git.Commit) map[string][]byte {
	t.Helper()
	entries, err := commit.Entries(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	contents, err := commit.Contents(t.Context(), entries, 10)
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func TestACommitReadsTheSameHereAndFromAServer(t *testing.T) {
	dir := gittest.New(t)
	gittest.Write(t, dir, "a b/é.md", "first\n")
	gittest.Write(t, dir, "empty", "")
	gittest.Write(t, dir, "long", "over the limit of ten")
	gittest.Commit(t, dir, "First")
	gittest.Run(t, dir, "tag", "--annotate", "--message=One", "v1")
	first := gittest.Run(t, dir, "rev-parse", "HEAD")
	gittest.Write(t, dir, "a b/é.md", "second\n")
	gittest.Commit(t, dir, "Second")
	gittest.Write(t, dir, "a b/é.md", "unsaved\n")
	remote, scratch := remoteAt(t, gittest.Handler(t, dir)), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	for _, filters := range []string{"true", "false"} {
		gittest.Run(t, dir, "config", "uploadpack.allowFilter", filters)
		for ref, want := range map[string]string{"HEAD": "second\n", "main": "second\n", "v1": "first\n", first: "first\n"} {
			local, err := git.Pin(t.Context(), dir, ref)
			fetched, failure := remote.Pin(t.Context(), ref)
			if err != nil || failure != nil || local.ID != fetched.ID {
				t.Fatal(ref, err, failure)
			}
			for _, commit := range []*git.Commit{local, fetched} {
				if got := readAll(t, commit); string(got["a b/é.md"]) != want || len(got) != 2 || commit.Close() != nil {
					t.Errorf("%s: got %q, want %q and an empty file", ref, got, want)
				}
			}
		}
	}
	for _, ref := range []string{"nowhere", "--upload-pack=true", "main:refs/x", "+main", ":/First", ""} {
		_, err := git.Pin(t.Context(), dir, ref)
		if _, failure := remote.Pin(t.Context(), ref); err == nil || failure == nil {
			t.Errorf("%q: got %v and %v", ref, err, failure)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}

	gittest.Run(t, dir, "replace", first, "HEAD")
	if commit, err := git.Pin(t.Context(), dir, first); err != nil || string(readAll(t, commit)["a b/é.md"]) != "first\n" {
		t.Errorf("a replace ref changed what the commit holds: %v", err)
	}
}

func TestAFetchSendsNoCredentialAndFollowsNoRedirect(t *testing.T) {
	home, password := gittest.New(t), "hunter"+"2"
	gittest.Write(t, home, ".netrc", "machine 127.0.0.1 login me password "+password+"\n")
	gittest.Write(t, home, "config", "[http]\nextraHeader = Authorization: mine\n")
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", home+"/config")
	t.Setenv("GIT_ASKPASS", "echo")
	var trespasses atomic.Int32
	private := remoteAt(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			trespasses.Add(1)
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	if _, err := private.Pin(t.Context(), "HEAD"); err == nil || !strings.Contains(err.Error(), "is private, or does not exist") {
		t.Errorf("got %v", err)
	}
	elsewhere := gittest.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { trespasses.Add(1) }))
	moved := remoteAt(t, http.RedirectHandler(elsewhere+"/info/refs?service=git-upload-pack", http.StatusFound))
	if _, err := moved.Pin(t.Context(), "HEAD"); err == nil || !strings.Contains(err.Error(), "no redirect is followed") || trespasses.Load() > 0 {
		t.Errorf("got %v, after %d requests that should not have been made", err, trespasses.Load())
	}
}

func TestADownloadIsBoundedAndTakesOnlyWhatIsRead(t *testing.T) {
	dir, noise := gittest.New(t), make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	gittest.Write(t, dir, "noise", string(noise))
	gittest.Commit(t, dir, "Noise")
	remote := remoteAt(t, gittest.Handler(t, dir))
	remote.MaxDownload = 1 << 20
	commit, err := remote.Pin(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer commit.Close()
	entries, _ := commit.Entries(t.Context())
	if _, err := commit.Contents(t.Context(), entries, 10); err == nil || !strings.Contains(err.Error(), "over the limit of 1 MiB") {
		t.Errorf("got %v", err)
	}
}

// GitLab serves a repository only at its name with ".git", and redirects the address that a browser shows.
func TestAFetchOverTLSFromAHostThatWantsTheSuffix(t *testing.T) {
	dir := gittest.New(t)
	gittest.Write(t, dir, "a.md", "Served.")
	gittest.Commit(t, dir, "Tell it")
	serve := gittest.Handler(t, dir)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rest, suffixed := strings.CutPrefix(r.URL.Path, "/repo.git/"); suffixed {
			r.URL.Path = "/repo/" + rest
			serve.ServeHTTP(w, r)
		} else {
			http.Redirect(w, r, strings.Replace(r.RequestURI, "/repo/", "/repo.git/", 1), http.StatusMovedPermanently)
		}
	}))
	defer server.Close()
	remote, err := git.ParseRemote(server.URL + "/repo")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_SSL_CAINFO", filepath.Join(t.TempDir(), "trusted.pem"))
	trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(os.Getenv("GIT_SSL_CAINFO"), trusted, 0o600); err != nil {
		t.Fatal(err)
	}
	commit, err := remote.Pin(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer commit.Close()
	if got := string(readAll(t, commit)["a.md"]); got != "Served." {
		t.Errorf("got %q", got)
	}
}
