package tests

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

const observedByDefault = `observe: {http: "${REPORT}"} # by default`

func TestFlappingRaisesOneAlertAndOneRecovery(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.configure(observedByDefault)
	s.runOn("red green red green green red green green")
	s.wantHeard("alert violated")
	s.runOn("green")
	s.wantHeard("alert violated, recovered passing")
	s.runOn("red")
	s.wantHeard("alert violated, recovered passing, alert violated")
}

func TestOneFailedObservationRaisesNoAlertAndTwoCloseTogetherDo(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.configure(observedByDefault)
	fail := func() {
		s.report.answer(http.StatusBadGateway, "")
		s.do(2, "run", "answered 502")
	}
	fail()
	s.runOn("green green green")
	fail()
	s.runOn("green")
	s.wantHeard("")
	fail()
	s.wantHeard("alert error")
}

func TestASteadyEndpointIsStaleOnlyIfItMustChange(t *testing.T) {
	s := newSite(t, "5 minutes", "decay_check: 1 second")
	s.do(0, "run")
	time.Sleep(1100 * time.Millisecond)
	s.do(0, "run")
	s.configure(`observe: {http: "${REPORT}"}`, "stale_after: 1 second")
	s.do(3, "run", "has not changed")
}

func TestAProblemThatLastsIsRepeatedUnlessItIsSilenced(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.configure(`observe: {http: "${REPORT}"}`, "remind_every: 1 second")
	s.runOn("green")
	s.do(0, "review silence 1h --by oncall --reason moving")
	s.runOn("red")
	s.do(1, "status", "silenced until", "moving", "VIOLATED", "Green (flag)")
	s.wantHeard("")
	s.do(0, "review silence 0 --system shop --by oncall --reason moved")
	s.runOn("red")
	s.wantHeard("alert violated")
	time.Sleep(1100 * time.Millisecond)
	s.runOn("red")
	s.wantHeard("alert violated, reminder violated")
	s.do(2, "review silence 1000h --by oncall --reason away", "31 days")
}

// rejecting serves a webhook that answers 400 to each alert that holds some text, and keeps the text of the rest.
func (s *site) rejecting(poison *atomic.Value) (taken func() []string) {
	var mutex sync.Mutex
	var texts []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), poison.Load().(string)) {
			http.Error(w, "cannot take this at "+r.URL.Path, http.StatusBadRequest)
			return
		}
		var a webhookAlert
		_ = json.Unmarshal(body, &a) // an empty one fails the test
		mutex.Lock()
		defer mutex.Unlock()
		texts = append(texts, a.Text)
	}))
	s.Cleanup(server.Close)
	s.write("continuum.yaml", "systems: [{name: shop, policy: health.pi, runs_to_recover: 1, observe: {http: '${REPORT}'}}]\nnotify: [webhook: '"+server.URL+"/private-path']")
	return func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(texts)
	}
}

func TestARejectedAlertBlocksNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		poison string
		want   []string
	}{
		"for its details": {"Green (flag)", []string{"has no details", "recovered"}},
		"for its event":   {`"event":"alert"`, []string{"recovered"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, poison := newSite(t, "5 minutes", ""), new(atomic.Value)
			poison.Store(c.poison)
			taken := s.rejecting(poison)
			s.report.answer(200, serviceIs("red"))
			s.do(1, "run --quiet", "cannot take this")
			s.runOn("green")
			if got := taken(); !slices.EqualFunc(got, c.want, strings.Contains) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAChannelThatRejectsEverythingLosesNothing(t *testing.T) {
	s, poison := newSite(t, "5 minutes", ""), new(atomic.Value)
	poison.Store("")
	taken := s.rejecting(poison)
	s.runOn("red")
	s.report.answer(200, serviceIs("green"))
	s.do(3, "run", "2 alerts not sent")
	poison.Store("nothing holds this")
	s.do(0, "run")
	if got := taken(); !slices.EqualFunc(got, []string{"Green (flag)", "recovered"}, strings.Contains) {
		t.Errorf("got %q", got)
	}
}

func TestRetryAfterOutlastsTheProcess(t *testing.T) {
	s, attempts := newSite(t, "5 minutes", ""), new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		attempts.Add(1)
		w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	s.write("continuum.yaml", "systems: [{name: shop, policy: health.pi, observe: {http: '${REPORT}'}}]\nnotify: [webhook: '"+server.URL+"']")
	s.runOn("red red")
	s.do(1, "run", "1 alert not sent", "answered 503")
	if attempts.Load() != 1 {
		t.Errorf("%d attempts, want 1", attempts.Load())
	}
}

func TestEveryCommandInAnAlertWorksAsPasted(t *testing.T) {
	s := newSite(t, "5 minutes", "decay_check: 1 second")
	s.configure("observe: {command: [cat, all.json]}")
	s.write("all.json", serviceIs("green")+strings.Replace(serviceIs("green"), "shop", "it's $(a <@till>)", 1))
	s.do(0, "run")
	s.write("all.json", serviceIs("green"))
	time.Sleep(1100 * time.Millisecond)
	s.do(3, "run")
	text := s.hook.alerts()[0].Text
	commands := regexp.MustCompile(`continuum (review|status) .*`).FindAllString(text, -1)
	if len(commands) != 2 || !strings.Contains(text, "http://127.0.0.1:8770/systems/shop/instances/") {
		t.Fatalf("got %s", text)
	}
	for _, pasted := range commands {
		shell := exec.Command("sh", "-c", pasted)
		shell.Dir, shell.Env = t.TempDir(), []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
		if output, err := shell.CombinedOutput(); exitStatus(err) != 0 && exitStatus(err) != 3 {
			t.Errorf("%s: %v\n%s", pasted, err, output)
		}
	}
	s.do(0, "run")
}

func TestStatusCoversEverySystem(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.write("continuum.yaml", "systems: [{name: shop, policy: health.pi, observe: {file: shop.json}}, {name: till, policy: health.pi, observe: {file: till.json}}]")
	s.write("shop.json", serviceIs("green"))
	s.write("till.json", serviceIs("red"))
	s.do(3, "status", "never run")
	s.do(1, "run")
	s.do(1, "status", "till: violated", "Green (flag)", "shop: passing")
	s.do(1, "status --state .continuum/till/state.json", "VIOLATED")
	s.do(0, "status --system shop")
	s.do(0, "review list")
	s.do(0, "audit verify --system till")
	s.do(2, "audit verify", "--system: shop or till")
	s.do(2, "status --system nowhere", "has no system")
}

func TestTwoWatchersGiveOneOutageOneID(t *testing.T) {
	const state = ".continuum/shop/state.json"
	s := newSite(t, "1 second", "")
	s.do(0, "run")
	if err := os.Mkdir(s.path("other"), 0o700); err != nil {
		t.Fatal(err)
	}
	s.write("other/continuum.yaml", "notify: [webhook: '${HOOK}']\nsystems: [{name: shop, policy: ../health.pi, state: ../"+state+", observe: {http: '${REPORT}'}}]")
	first, second := s.watch(), s.watch("other/continuum.yaml")
	first.untilSaid("shop: passing")
	second.untilSaid("shop: passing")
	s.until("both to hear of the outage", func() bool {
		s.write(state, "{") // again, in case a run that had begun put it back
		return len(s.hook.alerts()) >= 2
	})
	first.stop()
	second.stop()
	if a := s.hook.alerts(); a[0].ID != a[1].ID || a[0].State != "error" {
		t.Errorf("got %+v", a)
	}
}

func TestAlertmanagerFiresAndResolves(t *testing.T) {
	program := os.Getenv("CONTINUUM_TEST_ALERTMANAGER")
	if program == "" {
		t.Skip("needs Alertmanager, named by CONTINUUM_TEST_ALERTMANAGER; see .ci/alertmanager")
	}
	s := newSite(t, "5 minutes", "")
	s.write("alertmanager.yml", "route: {receiver: pager, group_wait: 0s, group_interval: 1s}\nreceivers: [{name: pager, webhook_configs: [url: '"+s.hook.URL+"']}]")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()
	server := exec.CommandContext(t.Context(), program, "--config.file", s.path("alertmanager.yml"), "--storage.path", s.path("data"),
		"--web.listen-address", address, "--cluster.listen-address=")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	s.until("Alertmanager", func() bool { return bodyOf(http.Get("http://"+address+"/-/ready")) == "OK" })
	s.write("continuum.yaml", "systems: [{name: shop, policy: health.pi, runs_to_recover: 1, observe: {http: '${REPORT}'}}]\nnotify: [alertmanager: 'http://"+address+"']")
	paged := func(words ...string) func() bool {
		return func() (found bool) {
			s.hook.locked(func() {
				found = slices.ContainsFunc(s.hook.posts, func(post string) bool {
					return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(post, word) })
				})
			})
			return found
		}
	}
	s.runOn("red red")
	s.until("a page", paged(`"status":"firing"`, `"alertname":"ContinuumRule"`, `"system":"shop"`, "Green (flag)", "/systems/shop/instances/"))
	s.runOn("green")
	s.until("its end", paged(`"receiver":"pager","status":"resolved"`))
}

func TestWhatWorsensDuringASilenceStillRecovers(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.configure(`observe: {http: "${REPORT}"}`)
	s.report.answer(200, strings.Replace(serviceIs("green"), `"status"`, `"other"`, 1))
	s.do(3, "run")
	s.do(0, "review silence 1h --by oncall --reason mending")
	s.runOn("red green")
	s.wantHeard("alert undecided, recovered passing")
}

func TestASilencedProblemIsNoRecovery(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.configure("observe: {command: [cat, all.json]}")
	till := func(colour string) string { return strings.Replace(serviceIs(colour), "shop", "till", 1) }
	s.write("all.json", serviceIs("red")+till("green"))
	s.do(1, "run")
	s.do(0, "review silence 1h --by oncall --reason mending")
	s.write("all.json", serviceIs("green")+till("red"))
	s.do(1, "run")
	s.wantHeard("alert violated, improved violated")
	s.do(1, "status --state .continuum/shop/state.json", "silenced until")
}

func TestWatchAnnouncesWhenASilenceEnds(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.runOn("green")
	s.do(0, "review silence 1s --by oncall --reason mending")
	s.runOn("red")
	w := s.watch()
	s.untilHeard("alert violated")
	w.stop()
}

func TestAnOutageOfTheStateIsRepeated(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.configure(`observe: {http: "${REPORT}"}`, "remind_every: 1 second")
	s.runOn("green")
	s.write(".continuum/shop/state.json", "{")
	s.do(2, "run", `--by "$(whoami)"`)
	time.Sleep(1100 * time.Millisecond)
	s.do(2, "run")
	s.wantHeard("alert error, reminder error")
}

func TestStatusExitsByAViolationWhileAChangeOfPolicyWaits(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	const policy = `domain d { audit_interval: 1 hour } entity E { n: number }
constraint Cap { priority: high  rule: E must satisfy n <= 5  on_violation: flag }
enforce { entity: E  constraints: [Cap] } arbiter A { requires_human_review: ["threshold_relaxation"] }`
	s.configure("observe: {file: e.json}", "entity: E")
	s.write("e.json", `{"n": 7}`)
	s.write("health.pi", policy)
	s.do(1, "run")
	s.write("health.pi", strings.Replace(policy, "5", "9", 1))
	s.do(1, "run", "waits for a person")
	s.do(1, "status", "VIOLATED", "WAITING")
}

func TestAlertmanagerHearsOfEveryProblemWhateverFails(t *testing.T) {
	const services = 25
	s, down, firing := newSite(t, "5 minutes", ""), new(atomic.Bool), new(sync.Map)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var alerts []struct {
			Labels map[string]string `json:"labels"`
			EndsAt time.Time         `json:"endsAt"`
		}
		if down.Load() || json.UnmarshalRead(r.Body, &alerts) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		for _, a := range alerts {
			firing.Store(a.Labels["subject"], time.Until(a.EndsAt) > time.Hour)
		}
	}))
	defer server.Close()
	s.hook.answer(http.StatusServiceUnavailable, "")
	s.write("continuum.yaml", "systems: [{name: shop, policy: health.pi, runs_to_recover: 1, observe: {command: [cat, all.json]}}]\n"+
		"notify: [webhook: '${HOOK}', alertmanager: '"+server.URL+"']")
	runOn := func(colour string, code, want int) {
		t.Helper()
		var report strings.Builder
		for i := range services {
			report.WriteString(strings.Replace(serviceIs(colour), "shop", "shop"+strconv.Itoa(i), 1))
		}
		s.write("all.json", report.String())
		s.do(code, "run")
		got := 0
		for _, fires := range firing.Range {
			if fires == true {
				got++
			}
		}
		if got != want {
			t.Fatalf("%d alerts fire, want %d", got, want)
		}
	}
	runOn("red", 1, services)
	firing.Clear() // as a restart does
	runOn("red", 1, services)
	down.Store(true)
	runOn("green", 3, services)
	down.Store(false)
	runOn("green", 3, 0)
}
