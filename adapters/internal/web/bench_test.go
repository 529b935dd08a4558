package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/internal/workspace"
)

func BenchmarkCheck(b *testing.B) {
	workspace := must(workspace.Open(workspace.Options{Root: "../../../examples/task-agent"}))
	defer workspace.Close()
	server := New(must(board.Open(workspace, nil)), httpguard.Token{})
	body := `{"policy": "policy.pi", "state": ` + string(must(os.ReadFile("../../../examples/task-agent/snapshots/healthy.json"))) + `}`
	reader := strings.NewReader(body)
	request := httptest.NewRequest(http.MethodPost, checkPath, reader)
	request.Header.Set("Content-Type", "application/json")
	b.ReportAllocs()
	for b.Loop() {
		reader.Reset(body)
		response := &httptest.ResponseRecorder{}
		server.ServeHTTP(response, request)
		if response.Code != http.StatusOK {
			b.Fatal(response.Code)
		}
	}
}
