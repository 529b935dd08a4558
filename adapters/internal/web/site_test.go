package web

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/govern"
	"continuum/adapters/internal/httpguard"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/service"
)

// markup would change the page's title, if it were ever taken for markup.
const markup = `"'><img src=x onerror="document.title='taken'"></textarea><script>document.title='taken'</script>`

var reviewerWord = strings.Repeat("r", shortestToken)

// A site is a server over a root of its own.
type site struct {
	*testing.T
	root, url string
	server    *Server
	elsewhere map[string]service.Location // the systems that are not under the root
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(err error) { must(0, err) }

// emptySite has policies, and no state. It does not serve until start.
func emptySite(t *testing.T) *site {
	s := &site{T: t, root: filepath.Join(t.TempDir(), "root")}
	for _, example := range []string{"refunds", "ferry", "founder"} {
		check(os.CopyFS(filepath.Join(s.root, "policies", example), os.DirFS("../../../examples/"+example)))
	}
	return s
}

// busySite has, in the system shop/eu, c1 frozen by record 6, c2's review 7, and
// a review 8 of a customer whose name is markup. The system old is from v0.2.
func busySite(t *testing.T) *site {
	s := emptySite(t)
	for range 5 {
		s.refund("shop/eu", "c1", 180)
	}
	s.refund("shop/eu", "c2", 300)
	s.refund("shop/eu", markup, 400)
	s.refund("shop/eu", "c3", 5)
	s.refund("calm", "c1", 5)
	check(os.CopyFS(filepath.Join(s.root, "old"), os.DirFS("testdata/v0.2")))
	return s.start()
}

func (s *site) start(systems ...board.Configured) *site {
	workspace := must(workspace.Open(workspace.Options{Root: s.root}))
	board := must(board.Open(workspace, systems))
	s.server = New(board, httpguard.NewToken(reviewerWord))
	server := httptest.NewServer(httpguard.Guard{}.Wrap(s.server))
	s.url = server.URL
	s.Cleanup(func() { server.Close(); board.Close(); _ = workspace.Close() })
	return s
}

func (s *site) location(system string) service.Location {
	if at, found := s.elsewhere[system]; found {
		return at
	}
	return service.Location{State: filepath.Join(s.root, system, "state.json")}
}

// judge checks a request against a state, as another process would.
func (s *site) judge(at service.Location, now time.Time, documents ...string) (last *govern.Answer) {
	policy := govern.NewPolicy(must(service.CompilePolicy("../../../examples/refunds/policy.pi", nil)))
	state := must(service.OpenState(at))
	defer state.Close()
	for _, document := range documents {
		last = must(state.Check(policy, govern.Request{JSON: []byte(document), Entity: "Request", Now: now}))
	}
	return last
}

func refundOf(customer string, amount int) string {
	return fmt.Sprintf(`{"customer": %s, "action": "refund", "amount": %d}`, must(json.Marshal(customer)), amount)
}

func (s *site) refund(system, customer string, amount int) *govern.Answer {
	return s.judge(s.location(system), time.Time{}, refundOf(customer, amount))
}

func (s *site) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(s.root, name))))
}

func (s *site) write(name, content string) {
	path := filepath.Join(s.root, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(content), 0o600))
}

// ask sends a request, with headers given as names and values in turn. A body makes it a POST of JSON.
func (s *site) ask(path, body string, headers ...string) (status int, answer string) {
	request := must(http.NewRequest(http.MethodGet, s.url+path, strings.NewReader(body)))
	if body != "" {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// expect fails unless the answer has a status, and holds some words.
func (s *site) expect(status int, words, path, body string, headers ...string) string {
	s.Helper()
	got, answer := s.ask(path, body, headers...)
	if got != status || !strings.Contains(answer, words) {
		s.Errorf("%s %.200s: got %d, want %d with %q:\n%.3000s", path, body, got, status, words, answer)
	}
	return answer
}

func read[T any](s *site, path string) (v T) {
	s.Helper()
	check(json.Unmarshal([]byte(s.expect(http.StatusOK, "", api+path, "")), &v))
	return v
}

const shop = "/systems/shop%2Feu"

func (s *site) instance(key string) logindex.Row {
	return read[board.Listed[logindex.Row]](s, shop+"/instances?q="+key).Items[0]
}
