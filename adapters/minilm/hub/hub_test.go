package hub

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const content = "the weights"

// mockHub serves a repo of one file on loopback, into an empty cache.
func mockHub(t *testing.T, serve http.HandlerFunc) (repo Repo, cache string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	routes := http.NewServeMux()
	routes.Handle("/owner/model/resolve/abc/weights", http.RedirectHandler("/store", http.StatusFound))
	routes.HandleFunc("/store", func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serve(w, r)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	cache = t.TempDir()
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	t.Setenv("HF_HUB_CACHE", cache)
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
	t.Setenv("HF_TOKEN", "")
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("TRANSFORMERS_OFFLINE", "")
	t.Setenv("HF_HUB_DISABLE_PROGRESS_BARS", "")
	file := File{"weights", int64(len(content)), fmt.Sprintf("%x", sha256.Sum256([]byte(content))), "etag"}
	return Repo{"owner/model", "abc", []File{file}}, cache, requests
}

func sending(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func TestDownloadFillsKeepsAndMendsTheCache(t *testing.T) {
	repo, cache, requests := mockHub(t, sending(content))
	pointer, blob := filepath.Join(cache, "models--owner--model/snapshots/abc/weights"), filepath.Join(cache, "models--owner--model/blobs/etag")
	for _, step := range []struct {
		name    string
		before  func() error
		fetches int
	}{
		{"empty", func() error { return nil }, 1},
		{"sound", func() error { return nil }, 0},
		{"no link", func() error { return os.Remove(pointer) }, 0},
		{"damaged", func() error { return os.WriteFile(blob, []byte("the weighty"), 0o600) }, 1},
		{"no blob", func() error { return os.Remove(blob) }, 1},
	} {
		if err := step.before(); err != nil {
			t.Fatal(err)
		}
		var heard int64
		folder, fetched, err := repo.Download(t.Context(), func(_ File, received int64) { heard = received })
		got, _ := os.ReadFile(pointer)
		if err != nil || folder != filepath.Dir(pointer) || string(got) != content {
			t.Fatalf("%s: got %q in %s: %v", step.name, got, folder, err)
		}
		if n := requests.Swap(0); int(n) != step.fetches || int(fetched) != step.fetches*len(content) || heard != fetched {
			t.Errorf("%s: %d requests, %d bytes fetched, %d reported", step.name, n, fetched, heard)
		}
	}
}

func TestAFailedDownloadLeavesNothing(t *testing.T) {
	half := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = io.WriteString(w, content[:5])
		w.(http.Flusher).Flush()
	}
	for _, c := range []struct {
		serve                 http.HandlerFunc
		variable, value, want string
	}{
		{serve: sending("the weighty"), want: "checksum"},
		{serve: sending(strings.Repeat(content, 1000)), want: "checksum"},
		{serve: half, want: "after 5 of 11 bytes"},
		{serve: func(w http.ResponseWriter, r *http.Request) { half(w, r); <-r.Context().Done() }, want: "sent nothing for 1s"},
		{serve: http.NotFound, want: "404"},
		{sending(content), "HF_HUB_OFFLINE", "yes", "HF_HUB_OFFLINE"},
		{sending(content), "TRANSFORMERS_OFFLINE", "1", "TRANSFORMERS_OFFLINE"},
		{sending(content), "HF_ENDPOINT", "no scheme", "HF_ENDPOINT is not an address"},
	} {
		t.Run(c.want, func(t *testing.T) {
			repo, cache, _ := mockHub(t, c.serve)
			if c.variable != "" {
				t.Setenv(c.variable, c.value)
			}
			if _, _, err := repo.Download(t.Context(), nil); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
			for _, pattern := range []string{"models--*/blobs/*", "models--*/snapshots/*/*"} {
				if left, _ := filepath.Glob(filepath.Join(cache, pattern)); left != nil {
					t.Errorf("left %v", left)
				}
			}
		})
	}
}

func TestDownloadsSideBySideFetchOnce(t *testing.T) {
	repo, _, requests := mockHub(t, sending(content))
	var downloads sync.WaitGroup
	for range 4 {
		downloads.Go(func() {
			if _, _, err := repo.Download(t.Context(), nil); err != nil {
				t.Error(err)
			}
		})
	}
	downloads.Wait()
	if n := requests.Load(); n != 1 {
		t.Errorf("got %d requests, want 1", n)
	}
}

func TestTheMostSpecificVariablePlacesTheCache(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	steps := []struct{ variable, value, want string }{
		{"HF_HOME", "", ".cache/huggingface/hub"},
		{"XDG_CACHE_HOME", filepath.Join(home, "xdg"), "xdg/huggingface/hub"},
		{"HF_HOME", "~/hf", "hf/hub"},
		{"HF_HOME", "$HOME/set/$NOT_SET_", "set/$NOT_SET_/hub"},
		{"HUGGINGFACE_HUB_CACHE", "~/old", "old"},
		{"HF_HUB_CACHE", "~/new/", "new"},
	}
	for _, step := range steps {
		t.Setenv(step.variable, "")
	}
	for _, step := range steps {
		t.Setenv(step.variable, step.value)
		if got, err := cacheFolder(); got != filepath.Join(home, step.want) {
			t.Errorf("%s: got %s (%v), want %s", step.variable, got, err, step.want)
		}
	}
}

func TestThePinnedSnapshotComesFirst(t *testing.T) {
	repo, cache, _ := mockHub(t, http.NotFound)
	other := Repo{Name: repo.Name, Commit: "aaa"}.snapshot(cache)
	if err := os.MkdirAll(other, 0o700); err != nil {
		t.Fatal(err)
	}
	if got, err := repo.Snapshots(); !slices.Equal(got, []string{repo.snapshot(cache), other}) {
		t.Errorf("got %v (%v)", got, err)
	}
}

func TestTheTokenGoesOnlyToTheHubOverTLS(t *testing.T) {
	repo, _, _ := mockHub(t, http.NotFound)
	t.Setenv("HF_TOKEN", "mock")
	t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "")
	heard := make(chan string, 2)
	recording := func(next http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			heard <- r.Header.Get("Authorization")
			next.ServeHTTP(w, r)
		}
	}
	store := httptest.NewTLSServer(recording(sending(content)))
	defer store.Close()
	defer func(usual http.RoundTripper) { http.DefaultTransport = usual }(http.DefaultTransport)
	http.DefaultTransport = store.Client().Transport
	for want, start := range map[string]func(http.Handler) *httptest.Server{"Bearer mock": httptest.NewTLSServer, "": httptest.NewServer} {
		hub := start(recording(http.RedirectHandler(store.URL, http.StatusFound)))
		defer hub.Close()
		t.Setenv("HF_ENDPOINT", hub.URL)
		t.Setenv("HF_HUB_CACHE", t.TempDir())
		if _, _, err := repo.Download(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		if byHub, byStore := <-heard, <-heard; byHub != want || byStore != "" {
			t.Errorf("%s heard %q, want %q; the store heard %q", hub.URL, byHub, want, byStore)
		}
	}
}
