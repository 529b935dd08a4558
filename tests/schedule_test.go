package tests

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"continuum/tests/postgrestest"
)

const shopState = " --state .continuum/shop/state.json"

func (s *site) runOn(colours string) {
	s.Helper()
	for colour := range strings.FieldsSeq(colours) {
		s.report.answer(http.StatusOK, serviceIs(colour))
		s.do(map[string]int{"green": 0, "red": 1}[colour], "run")
	}
}

func TestOneRedRaisesNoAlertAndThreeInARowRaiseOne(t *testing.T) {
	s := newSite(t, "5 minutes", threeInARow)
	s.runOn("green red green red green red red green red green")
	s.wantHeard("")
	s.runOn("red red red")
	s.wantHeard("alert violated")
	s.runOn("red red")
	s.wantHeard("alert violated")
	s.runOn("green green red green")
	s.wantHeard("alert violated, recovered passing")
	if a := s.hook.alerts(); a[0].ID == a[1].ID || !strings.Contains(a[0].Text, `Service "shop": Green (escalate): status is 'red'`) || a[1].Waiting != 1 {
		t.Errorf("got %+v", a)
	}
	s.do(0, "audit verify"+shopState)
	s.do(0, "audit replay health.pi"+shopState)
}

func TestAnEndpointThatIsDownOrStuckIsNeverTheLastGreenAnswer(t *testing.T) {
	s := newSite(t, "5 minutes", "decay_check: 2 seconds")
	green := func(n int) string {
		return strings.Replace(serviceIs("green"), `"name"`, fmt.Sprintf(`"checked_at":%d,"name"`, n), 1)
	}
	s.do(0, "run", "shop: passing")
	for _, down := range []struct {
		status      int
		body, words string
	}{{503, green(1), "answered 503"}, {200, "<html>", "the observer"}, {302, "", "give the address that it leads to"}} {
		s.report.answer(down.status, down.body)
		s.do(2, "run", "shop: error", down.words)
	}
	s.wantHeard("alert error")
	s.report.answer(200, green(2))
	s.do(0, "run")
	time.Sleep(2100 * time.Millisecond)
	s.do(3, "run", "shop: stale", "its report has not changed for")
	s.do(3, "run --due")
	s.report.answer(200, green(3))
	s.do(0, "run")
	s.report.answer(200, "")
	s.do(3, "run", "not a pass")
	s.report.Close()
	s.do(2, "run", "refused")
	s.wantHeard("alert error, recovered passing, alert stale, recovered passing, alert undecided, alert error")
}

func TestEachFileIsAsOldAsItsDateOrItsTimestamp(t *testing.T) {
	s := newSite(t, "5 minutes", "decay_check: 15 minutes")
	s.configure("observe: {file: reports}")
	if err := os.Mkdir(s.path("reports"), 0o700); err != nil {
		t.Fatal(err)
	}
	s.write("reports/shop.json", serviceIs("green"))
	s.write("reports/till.json", strings.Replace(serviceIs("green"), "shop", "till", 1))
	s.do(0, "run", "2 documents")
	if err := os.Chtimes(s.path("reports/till.json"), time.Time{}, time.Now().Add(-16*time.Minute)); err != nil {
		t.Fatal(err)
	}
	s.do(3, "run", `Service "till": its report has not changed for 16m`, "1 document")
	s.write("reports/shop.json", `{"timestamp":"2020-01-01T00:00:00Z",`+serviceIs("green")[1:])
	s.do(3, "run", `Service "shop": its report has not changed`)
	s.configure("observe: {file: reports}", "stale_after: never")
	s.do(0, "run")
	s.wantHeard("alert stale, alert stale, recovered passing")
}

func TestAnInstanceThatDropsOutOfTheReportIsStaleUntilItIsRetired(t *testing.T) {
	s := newSite(t, "5 minutes", "decay_check: 1 second")
	s.configure("observe: {command: [cat, all.json]}")
	s.write("all.json", serviceIs("green")+strings.Replace(serviceIs("red"), "shop", "till", 1))
	s.do(1, "run")
	s.write("all.json", serviceIs("green"))
	time.Sleep(1100 * time.Millisecond)
	s.do(3, "run", `Service "till": no snapshot has come since`)
	s.do(0, "review retire --key till --by oncall --reason sold"+shopState)
	s.do(0, "run")
	s.wantHeard("alert violated, alert violated, recovered passing")
}

func TestStoredAlertsOfFormat1AreSent(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	if err := os.CopyFS(s.path(".continuum"), os.DirFS("testdata/schedule-1")); err != nil {
		t.Fatal(err)
	}
	s.do(0, "run --format json", `"run":2`)
	s.wantHeard("alert error, recovered passing, alert violated, recovered passing")
}

func TestStoredAlertsOfALaterFormatAreLeftAlone(t *testing.T) {
	const file, later = ".continuum/shop.alerts.json", `{"version": 2, "alerts": {}}`
	s := newSite(t, "5 minutes", "")
	s.runOn("green")
	s.write(file, later)
	s.report.answer(200, serviceIs("green"))
	s.do(0, "run", "is in format 2")
	if after, _ := os.ReadFile(s.path(file)); string(after) != later {
		t.Errorf("it became %s", after)
	}
}

func TestAnOutageIsNoRecoveryFromAViolation(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.runOn("red")
	s.report.answer(500, "")
	s.do(2, "run")
	s.runOn("red green")
	s.wantHeard("alert violated, alert error, improved violated, recovered passing")
}

func TestAlertsAreSentAgainInOrderUntilTheyArrive(t *testing.T) {
	s, slack := newSite(t, "5 minutes", ""), newEndpoint(t, "ok")
	s.write("continuum.yaml", "systems: [{name: shop, policy: health.pi, runs_to_recover: 1, observe: {http: '${REPORT}'}}]\nnotify: [webhook: '${HOOK}/private-path', slack: '"+slack.URL+"']")
	s.hook.answer(500, "")
	s.report.answer(200, strings.Replace(serviceIs("red"), "shop", `<!channel> & *b*\n`, 1))
	s.do(1, "run --quiet", "1 alert not sent", "answered 500")
	s.report.answer(200, serviceIs("green"))
	s.do(3, "run --metrics shop.prom", "2 alerts not sent")
	if metrics, _ := os.ReadFile(s.path("shop.prom")); !strings.Contains(string(metrics), `continuum_unsent_alerts{system="shop"} 2`) {
		t.Errorf("got the metrics\n%s", metrics)
	}
	s.hook.answer(200, "")
	s.do(0, "run")
	if output := s.do(0, "run --quiet"); output != "" {
		t.Errorf("a quiet run said %s", output)
	}
	s.wantHeard("alert violated, recovered passing")
	if posts := slack.posts; len(posts) != 2 || strings.ContainsAny(posts[0], "<>") || !strings.Contains(posts[0], `&lt;!channel&gt; &amp; *b*\\n`) || strings.Contains(posts[0], `"type":"mrkdwn"`) {
		t.Errorf("Slack got %q", posts)
	}
	if log, _ := os.ReadFile(s.path(".continuum/shop/state.json.log")); strings.Contains(string(log), "private-path") {
		t.Error("the log holds the webhook's address")
	}
}

func TestAnAlertOutlivesASenderThatIsKilled(t *testing.T) {
	s := newSite(t, "5 minutes", "")
	s.report.answer(200, serviceIs("red"))
	first, started := s.command("run"), make(chan struct{})
	s.hook.locked(func() { s.hook.before = sync.OnceFunc(func() { <-started; _ = first.Process.Kill() }) })
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	close(started)
	_ = first.Wait() // it is killed
	s.do(1, "run")
	if a := s.hook.alerts(); len(a) != 2 || a[0].ID != a[1].ID {
		t.Errorf("got %+v, want the same alert again", a)
	}
}

func (s *site) overlap(state string) {
	const runs = 4
	var arrived, all sync.WaitGroup
	arrived.Add(runs)
	s.report.answer(200, serviceIs("red"))
	s.report.locked(func() { s.report.before = func() { arrived.Done(); arrived.Wait() } })
	for range runs {
		all.Go(func() {
			if output, err := s.command("run").CombinedOutput(); exitStatus(err) != 1 {
				s.Errorf("%v\n%s", err, output)
			}
		})
	}
	all.Wait()
	s.do(1, "status --format json"+state, `"violation_counts":{"Green":1}`)
	s.wantHeard("alert violated")
}

// inDatabase moves the site's state to PostgreSQL, and returns the flags that name it.
func (s *site) inDatabase(lines ...string) string {
	url, system := postgrestest.URL(s), postgrestest.System()
	s.configure(append(lines, "state: ${CONTINUUM_TEST_POSTGRES}", "system: "+system)...)
	return " --state " + url + " --system " + system
}

func TestRunsThatOverlapCountOnce(t *testing.T) {
	t.Parallel()
	t.Run("in a directory", func(t *testing.T) { newSite(t, "5 minutes", "").overlap(shopState) })
	t.Run("in a database", func(t *testing.T) {
		s := newSite(t, "5 minutes", "")
		s.overlap(s.inDatabase(`observe: {http: "${REPORT}"}`))
	})
}

func TestTwoWatchersOnOneDatabaseCountOnce(t *testing.T) {
	s := newSite(t, "1 second", "")
	state, began := s.inDatabase(`observe: {http: "${REPORT}"}`), time.Now()
	s.report.answer(200, serviceIs("red"))
	a, b := s.watch("--format", "json"), s.watch("--format", "json")
	runs := func() int { return strings.Count(a.output()+b.output(), `"recorded":true`) }
	s.until("four runs", func() bool { return runs() >= 4 })
	a.stop()
	soFar := runs()
	s.until("the other to go on alone", func() bool { return runs() >= soFar+2 })
	b.stop()
	if most := int(time.Since(began)/time.Second) + 1; runs() > most {
		t.Errorf("%d runs in %d intervals", runs(), most)
	}
	s.do(1, "status --format json"+state, fmt.Sprintf(`"violation_counts":{"Green":%d}`, runs()))
	s.wantHeard("alert violated")
}

func TestWatchFollowsItsFilesAndServesMetrics(t *testing.T) {
	s := newSite(t, "1 hour", "")
	w := s.watch("--listen", "127.0.0.1:0")
	w.untilSaid("shop: passing")
	if status, text := w.get("/healthz"); status != 200 || text != "ok\n" {
		t.Errorf("health is %d, %s", status, text)
	}
	s.configure("observ: {}")
	w.untilSaid("did you mean observe?")
	if status, _ := w.get("/healthz"); status != 503 {
		t.Errorf("with a wrong file, health is %d", status)
	}
	s.configure(`observe: {http: "${REPORT}"}`)
	w.untilSaid("Reloaded")
	s.write("health.pi", "// A comment changes nothing.\n"+fmt.Sprintf(healthPolicy, "1 hour", ""))
	time.Sleep(time.Second)
	if calls := s.report.called(); calls != 1 {
		t.Errorf("it looked %d times in one interval", calls)
	}
	s.write("health.pi", "domain {")
	s.untilHeard("alert error")
	s.hook.answer(500, "")
	s.write("health.pi", fmt.Sprintf(healthPolicy, "1 hour", ""))
	w.untilSaid("1 alert not sent")
	s.hook.answer(200, "")
	s.untilHeard("alert error, recovered passing")
	s.write("red.json", serviceIs("red"))
	s.configure("observe: {file: red.json}")
	w.untilSaid("shop: violated")
	_, metrics := w.get("/metrics")
	for _, line := range []string{`continuum_state{system="shop",state="violated"} 1`, `continuum_up{system="shop"} 1`, `continuum_runs_total{system="shop"} 4`} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("the metrics lack %s:\n%s", line, metrics)
		}
	}
	w.stop()

	again := s.watch()
	again.untilSaid("this one is not counted")
	again.stop()
	s.wantHeard("alert error, recovered passing, alert violated")
}

func TestWatchKeepsToTheIntervalAndStopsAHungObserver(t *testing.T) {
	s := newSite(t, "1 second", threeInARow)
	s.configure(`observe: {http: "${REPORT}"}` + "\n  - {name: hung, policy: health.pi, timeout: 1 hour, observe: {command: [sh, -c, 'sleep 600 | cat']}}")
	s.report.answer(200, serviceIs("red"))
	w := s.watch()
	s.untilHeard("alert violated")
	s.report.answer(200, serviceIs("green"))
	s.untilHeard("alert violated, recovered passing")
	w.stop()
	if _, err := os.Stat(s.path(".continuum/hung")); err == nil {
		t.Error("a run that was interrupted was recorded")
	}
}

func TestAFreezeByAnotherWriterRaisesOneAlert(t *testing.T) {
	s := newSite(t, "1 day", "escalation { at 3 violations within 1 day: freeze }")
	s.configure("state: .continuum/shop/state.json")
	s.write("red.json", serviceIs("red"))
	s.do(3, "run --quiet", "nothing has been checked against this state yet")
	w := s.watch()
	for range 5 {
		s.do(1, "check health.pi red.json"+shopState)
	}
	s.untilHeard("alert frozen")
	s.do(1, "run", `Service "shop": frozen since`, "Green (freeze)")
	s.do(0, "review clear --key shop --by oncall --reason mended"+shopState)
	s.untilHeard("alert frozen, recovered passing")
	w.stop()
}

func TestAWriterThatFallsSilentGetsOneHeartbeat(t *testing.T) {
	s := newSite(t, "1 day", "decay_check: 2 seconds")
	s.configure("state: .continuum/shop/state.json")
	s.write("green.json", serviceIs("green"))
	s.do(0, "check health.pi green.json"+shopState)
	w := s.watch()
	s.untilHeard("alert stale")
	s.do(3, "run", "no snapshot has come since")
	if log := s.do(0, "audit show"+shopState); strings.Count(log, "heartbeat of") != 1 {
		t.Errorf("want one heartbeat in\n%s", log)
	}
	s.do(0, "check health.pi green.json"+shopState)
	s.until("recovery", func() bool { return strings.HasPrefix(s.hook.heard(), "alert stale, recovered passing") })
	w.stop()
}

func TestAStateThatCannotBeUsedStillRaisesAnAlert(t *testing.T) {
	s := newSite(t, "1 second", "")
	s.do(0, "run")
	sound, _ := os.ReadFile(s.path(".continuum/shop/state.json"))
	s.write(".continuum/shop/state.json", "{")
	s.hook.answer(500, "")
	s.do(2, "run", "the state", "1 alert not sent")
	s.hook.answer(200, "")
	s.do(2, "run")
	s.do(2, "run")
	w := s.watch()
	time.Sleep(1500 * time.Millisecond)
	s.write(".continuum/shop/state.json", string(sound))
	s.untilHeard("alert error, recovered passing")
	w.stop()
	if _, err := os.Stat(s.path(".continuum/shop.alerts.json")); err == nil {
		t.Error("the file for the failure outlived it")
	}
}
