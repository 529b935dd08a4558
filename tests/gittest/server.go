package gittest

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"
)

// Handler serves a repository at /repo, as a public host would.
func Handler(t testing.TB, dir string) http.Handler {
	t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	Run(t, dir, "config", "uploadpack.allowFilter", "true")
	return &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Root: "/repo",
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(dir, ".git"), "GIT_HTTP_EXPORT_ALL=1"},
	}
}

// Serve starts a server on loopback, and returns the URL of its /repo.
func Serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/repo"
}
