package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

func TestADateThatIsStillToComeKeepsNoReportFresh(t *testing.T) {
	s := newSite(t, "5 minutes", "decay_check: 1 second")
	s.configure("observe: {file: shop.json}")
	s.write("shop.json", serviceIs("green"))
	if err := os.Chtimes(s.path("shop.json"), time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	s.do(0, "run")
	time.Sleep(1100 * time.Millisecond)
	s.do(3, "run", "its report has not changed")
	s.wantHeard("alert stale")
}

func TestAServerWhoseClockIsAheadIsAsStaleAsItSays(t *testing.T) {
	s := newSite(t, "5 minutes", "decay_check: 15 minutes")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		now := time.Now().UTC().Add(time.Hour)
		age, _ := time.ParseDuration(r.URL.Path[1:])
		w.Header().Set("Date", now.Format(http.TimeFormat))
		w.Header().Set("Last-Modified", now.Add(-age).Format(http.TimeFormat))
		fmt.Fprint(w, serviceIs("green"))
	}))
	defer server.Close()
	s.configure("observe: {http: '" + server.URL + "/10m'}")
	s.do(0, "run")
	s.configure("observe: {http: '" + server.URL + "/20m'}")
	s.do(3, "run", "has not changed for 20m")
}

func TestAPolicyThatBreaksIsNoRecoveryOfASilentWriter(t *testing.T) {
	s := newSite(t, "1 day", "decay_check: 1 second")
	s.configure()
	s.write("green.json", serviceIs("green"))
	s.do(0, "check health.pi green.json --state .continuum/state.json")
	time.Sleep(1100 * time.Millisecond)
	s.do(3, "run", "shop: stale")
	s.write("health.pi", "domain {")
	s.do(2, "run", "no snapshot has come since")
	if a := s.hook.alerts(); len(a) != 2 || len(a[1].Resolved) > 0 {
		t.Errorf("got %+v", a)
	}
}

func TestARecoveryDoesNotHideAMildViolation(t *testing.T) {
	s := newSite(t, "5 minutes", threeInARow)
	s.report.answer(200, `{"status": "red"}`)
	s.do(2, "run", "name its entity (entity: in continuum.yaml)")
	s.runOn("red")
	s.wantHeard("alert error, recovered warning")
	if text := s.hook.alerts()[1].Text; !strings.HasPrefix(text, "shop: recovered, except for a violation") {
		t.Errorf("got %s", text)
	}
	if ignored, _ := os.ReadFile(s.path(".continuum/shop/.gitignore")); !strings.Contains(string(ignored), "/state.json*") {
		t.Error("git add -A would publish the log")
	}
}

func TestWatchTakesUpAChangeOfChannelsAtOnce(t *testing.T) {
	s := newSite(t, "1 day", "")
	const alone = "systems: [{name: shop, policy: health.pi, observe: {http: '${REPORT}'}}]"
	s.write("continuum.yaml", alone)
	s.report.answer(200, serviceIs("red"))
	s.hook.answer(500, "")
	w := s.watch("--listen", "127.0.0.1:0")
	w.untilSaid("shop: violated")
	s.configure(`observe: {http: "${REPORT}"}`)
	w.untilSaid("1 alert not sent")
	s.write("continuum.yaml", alone)
	s.until("health", func() bool { status, _ := w.get("/healthz"); return status == http.StatusOK })
	w.stop()
}

func TestAKillKeepsARunsChecksOnlyWithItsAlert(t *testing.T) {
	for name, c := range map[string]struct {
		past   int // bytes of the run's record that were written
		heard  string
		checks int
	}{"between records": {0, "", 2}, "in the last": {40, "", 2}, "after it": {-1, "alert violated, recovered passing", 3}} {
		t.Run(name, func(t *testing.T) {
			const state = ".continuum/shop/state.json"
			s := newSite(t, "5 minutes", "")
			read := func(name string) string {
				text, _ := os.ReadFile(s.path(name)) // an empty one fails the test
				return string(text)
			}
			s.runOn("green")
			head := read(state)
			s.hook.answer(http.StatusServiceUnavailable, "")
			s.runOn("red")
			s.hook.answer(http.StatusOK, "")
			log := read(state + ".log")
			cut := strings.LastIndex(log[:strings.LastIndex(log, `"kind":"run"`)], "\n") + 1
			cut += c.past
			if c.past < 0 {
				cut += strings.Index(log[cut+1:], "\n") + 2
			}
			s.write(state, head)
			s.write(state+".log", log[:cut])
			s.runOn("green")
			s.wantHeard(c.heard)
			if got := strings.Count(read(state+".log"), `"kind":"check"`); got != c.checks {
				t.Errorf("the log has %d checks, want %d", got, c.checks)
			}
			s.do(0, "audit verify"+shopState)
		})
	}
}

func TestARunNeverStartsAVanishedStateAfresh(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.do(0, "run")
	if err := os.RemoveAll(s.path(".continuum")); err != nil {
		t.Fatal(err)
	}
	s.do(2, "run", "vanished", "continuum audit restart")
	s.wantHeard("alert error")
	s.do(0, "audit restart --by lead --reason moved"+shopState)
	s.do(0, "run")
}
