package tests

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An endpoint gives one answer, and keeps what is posted to it while that is a success.
type endpoint struct {
	*httptest.Server
	mutex  sync.Mutex
	status int
	body   string
	before func() // each request
	calls  int
	posts  []string
}

func newEndpoint(t *testing.T, body string) *endpoint {
	e := &endpoint{status: http.StatusOK, body: body}
	e.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		posted, _ := io.ReadAll(r.Body)
		e.mutex.Lock()
		status, body, before := e.status, e.body, e.before
		e.calls++
		if r.Method == http.MethodPost && status == http.StatusOK {
			e.posts = append(e.posts, string(posted))
		}
		e.mutex.Unlock()
		if before != nil {
			before()
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(e.Close)
	return e
}

func (e *endpoint) answer(status int, body string) {
	e.locked(func() { e.status, e.body = status, body })
}

func (e *endpoint) locked(act func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	act()
}

func (e *endpoint) called() (calls int) {
	e.locked(func() { calls = e.calls })
	return calls
}

// A webhookAlert has the members of an alert that tests look at.
type webhookAlert struct {
	ID       string           `json:"id"`
	Event    string           `json:"event"`
	State    string           `json:"state"`
	Text     string           `json:"text"`
	New      []jsontext.Value `json:"new"`
	Resolved []jsontext.Value `json:"resolved"`
	Waiting  int              `json:"waiting_reviews"`
}

func (e *endpoint) alerts() (alerts []webhookAlert) {
	e.locked(func() {
		for _, post := range e.posts {
			var a webhookAlert
			_ = json.Unmarshal([]byte(post), &a) // an empty one fails the test
			alerts = append(alerts, a)
		}
	})
	return alerts
}

// heard gives each alert as its event and state.
func (e *endpoint) heard() string {
	var words []string
	for _, a := range e.alerts() {
		words = append(words, a.Event+" "+a.State)
	}
	return strings.Join(words, ", ")
}

// A site is a directory with a configuration, a report to observe and a webhook.
type site struct {
	*testing.T
	folder       string
	report, hook *endpoint
}

const healthPolicy = `domain health { audit_interval: %s }
entity Service { name: identifier key  status: one_of("green", "red") }
constraint Green {
    priority: high  rule: Service.status must equal "green"  on_violation: flag  %s
}
enforce { entity: Service  constraints: [Green] }
arbiter Owners { never_acceptable: ["constraint_removal"] }
`

const threeInARow = "escalation { at 3 consecutive violations: escalate }"

func serviceIs(status string) string {
	return `{"trigger_type":"event","entity":"Service","entity_state":{"name":"shop","status":"` + status + `"}}`
}

func newSite(t *testing.T, interval, moreOfRule string) *site {
	t.Parallel()
	s := &site{t, t.TempDir(), newEndpoint(t, serviceIs("green")), newEndpoint(t, "")}
	s.write("health.pi", fmt.Sprintf(healthPolicy, interval, moreOfRule))
	s.configure(`observe: {http: "${REPORT}"}`)
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.folder, name) }

// write replaces a file whole, as an editor does.
func (s *site) write(name, text string) {
	if err := os.WriteFile(s.path("draft"), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
	if err := os.Rename(s.path("draft"), s.path(name)); err != nil {
		s.Fatal(err)
	}
}

// configure has an observed system alert and recover at once, unless a line says otherwise, so that a test needs few runs.
func (s *site) configure(lines ...string) {
	if given := strings.Join(lines, "\n"); strings.Contains(given, "observe:") && !strings.Contains(given, "# by default") {
		lines = append([]string{"failures_to_alert: 1", "runs_to_recover: 1"}, lines...)
	}
	s.write("continuum.yaml", "notify:\n  - webhook: ${HOOK}/private-path\nsystems:\n  - name: shop\n    policy: health.pi\n    "+strings.Join(lines, "\n    ")+"\n")
}

func (s *site) command(args ...string) *exec.Cmd {
	command := exec.Command(binary, args...)
	command.Dir, command.Env = s.folder, append(os.Environ(), "REPORT="+s.report.URL, "HOOK="+s.hook.URL)
	return command
}

// do runs the program, and checks its exit code and some words of its output.
func (s *site) do(status int, line string, words ...string) string {
	s.Helper()
	output, err := s.command(strings.Fields(line)...).CombinedOutput()
	if exitStatus(err) != status || slices.ContainsFunc(words, func(w string) bool { return !bytes.Contains(output, []byte(w)) }) || bytes.Contains(output, []byte("private-path")) {
		s.Fatalf("continuum %s: exit status %d, want %d and %q\n%s", line, exitStatus(err), status, words, output)
	}
	return string(output)
}

func (s *site) wantHeard(want string) {
	s.Helper()
	if got := s.hook.heard(); got != want {
		s.Fatalf("the webhook heard %q, want %q\n%+v", got, want, s.hook.alerts())
	}
}

func (s *site) until(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s; the webhook heard %q", what, s.hook.heard())
		}
	}
}

func (s *site) untilHeard(want string) {
	s.Helper()
	s.until(want, func() bool { return s.hook.heard() == want })
}

// A watcher is continuum watch, running.
type watcher struct {
	*site
	process *exec.Cmd
	log     string
}

func (s *site) watch(args ...string) *watcher {
	if runtime.GOOS == "windows" {
		s.Skip("needs signals")
	}
	w := &watcher{s, s.command(append([]string{"watch"}, args...)...), filepath.Join(s.TempDir(), "output")}
	file, err := os.Create(w.log)
	if err == nil {
		defer file.Close()
		w.process.Stdout, w.process.Stderr = file, file
		err = w.process.Start()
	}
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() {
		_, _ = w.process.Process.Kill(), w.process.Wait()
		if s.Failed() {
			s.Log(w.output())
		}
	})
	w.untilSaid("Watching")
	return w
}

func (w *watcher) output() string {
	text, _ := os.ReadFile(w.log) // it is this test's own
	return string(text)
}

func (w *watcher) untilSaid(words string) {
	w.Helper()
	w.until(words, func() bool { return strings.Contains(w.output(), words) })
}

func (w *watcher) stop() {
	w.Helper()
	if _, err := w.process.Process.Signal(syscall.SIGTERM), w.process.Wait(); err != nil {
		w.Fatalf("it did not stop cleanly: %v", err)
	}
}

func (w *watcher) get(path string) (int, string) {
	_, rest, _ := strings.Cut(w.output(), "Serving ")
	address, _, _ := strings.Cut(rest, "/metrics")
	reply, err := http.Get(address + path)
	if err != nil {
		w.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body) // a short one fails the test
	return reply.StatusCode, string(body)
}
