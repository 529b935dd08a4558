package web

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/service"
	_ "continuum/adapters/store/postgres" // the driver
	"continuum/resolver"
	"continuum/tests/postgrestest"
)

func conditions(s *site) (all []string) {
	for _, g := range read[board.Overview](s, "/systems").Items {
		all = append(all, g.Name+" "+string(g.Condition))
	}
	return all
}

func TestEverySystemIsListedAndNoneThatIsUnreadablePasses(t *testing.T) {
	s := emptySite(t)
	s.refund("calm", "c1", 5)
	s.refund("named", "c1", 900)
	s.refund("lost", "c1", 5)
	s.refund("cut", "c1", 5)
	s.judge(service.Location{State: filepath.Join(s.root, "other.json")}, time.Time{}, `{"customer": "c1"}`)
	check(os.Remove(s.location("lost").State))
	check(os.Truncate(s.location("cut").State+".log", 100))
	s.write("app/state.json", `{"theme": "dark"}`)
	s.start(board.Configured{Name: "Refunds", State: s.location("named")}, board.Configured{Name: "calm", State: s.location("new"), Scheduled: true})

	want := []string{"cut error", "lost error", "Refunds waiting", "other.json undecided", "calm unchecked", "calm~ passing"}
	if got := conditions(s); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	s.expect(200, "More may wait in 2 systems", "/review", "")
	s.expect(503, "audit repair", "/systems/cut", "")
	s.expect(503, "audit repair", api+"/systems/cut/records", "")
	s.expect(404, "no system", "/systems/app", "")
	s.expect(503, "calm: it has never run\ncut: its state cannot be used\nlost: its state cannot be used\n", "/healthz", "")
	s.expect(200, `continuum_up{system="Refunds"} 1`, "/metrics", "")
	if _, err := os.Stat(filepath.Dir(s.location("new").State)); err == nil {
		t.Error("looking at a system made its directory")
	}
}

func TestAPageShowsWhatHasJustHappened(t *testing.T) {
	s := emptySite(t).start()
	s.expect(200, "No systems yet", "/", "")
	s.refund("new", "c1", 5)
	s.refund("new", "c1", 5)
	time.Sleep(5 * time.Millisecond) // the least pause between two searches of this root
	s.expect(200, "Every system kept to its rules", "/", "")
	s.expect(200, `"condition":"passing"`, api+"/systems/new", "")
	s.refund("new", "c1", 900)
	s.expect(200, "1 for review", "/review", "")
	s.refund("new", "c2", 900)
	s.expect(200, "2 for you to review", "/", "")

	check(os.RemoveAll(filepath.Join(s.root, "new")))
	s.refund("new", "c1", 5)
	s.expect(200, "had 5 records, and was replaced", "/systems/new", "")
	s.expect(200, "Nothing waits", "/review", "")
}

// What the board works out record by record must be what a scan of the state says.
func TestTheBoardAgreesWithTheState(t *testing.T) {
	for name, place := range map[string]func(*site) service.Location{
		"a directory": func(s *site) service.Location { return s.location("shop") },
		"a database": func(s *site) service.Location {
			return service.Location{State: postgrestest.URL(s.T), System: postgrestest.System()}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, dice := emptySite(t), rand.New(rand.NewPCG(1, 2))
			at, now, verdicts := place(s), time.Now().Add(-2000*time.Hour), map[resolver.Verdict]int{}
			s.start(board.Configured{Name: "shop", State: at})
			var readers sync.WaitGroup
			for i := range 150 {
				now = now.Add(time.Duration(dice.IntN(60)*dice.IntN(1+i/50)) * time.Minute)
				document := refundOf(fmt.Sprint("c", dice.IntN(17)), dice.IntN(260))
				if i%13 == 0 {
					document = `{"customer": "vague"}`
				}
				verdicts[s.judge(at, now, document).Results[0].Verdict]++
				if i%10 == 0 {
					readers.Go(func() { s.expect(200, "", "/systems/shop", ""); s.expect(200, "", "/review", "") })
				}
			}
			readers.Wait()
			agree(s, at, verdicts)
		})
	}
}

func agree(s *site, at service.Location, verdicts map[resolver.Verdict]int) {
	state := must(service.OpenState(at))
	defer state.Close()
	status := must(state.Status(func(_ govern.Identity, systemState string) bool { return systemState != resolver.Running }))
	if g := read[board.Summary](s, "/systems/shop"); g.Instances != status.Total || g.Reviews != status.Waiting || g.ByCondition[runs.Frozen] != status.Frozen || status.Frozen == 0 {
		s.Errorf("the board has %+v, and the state %d instances, %d reviews and %d frozen", g, status.Total, status.Waiting, status.Frozen)
	}
	var want, queued []string
	for _, in := range status.Instances {
		want = append(want, in.ID)
	}
	for offset := 0; offset < len(want)+4; offset += 4 {
		for _, c := range read[board.Queue](s, fmt.Sprint("/reviews?limit=4&offset=", offset)).Items {
			queued = append(queued, c.ID)
		}
	}
	slices.Sort(want)
	if !slices.Equal(slices.Sorted(slices.Values(queued)), want) {
		s.Errorf("the queue has %v, want %v", queued, want)
	}
	timeline, drawn := read[board.Timeline](s, "/systems/shop/timeline"), map[resolver.Verdict]int{}
	for _, bar := range timeline.Bars {
		drawn[resolver.Passed] += bar.Passed
		drawn[resolver.Failed] += bar.Failed
		drawn[resolver.Undecided] += bar.Undecided
		span := "from=" + bar.From.Format(time.RFC3339) + "&to=" + bar.From.Add(time.Duration(timeline.Step)*time.Second).Format(time.RFC3339)
		if listed := read[board.Listed[board.Event]](s, "/systems/shop/records?limit=200&"+span); len(listed.Items) != bar.Failed {
			s.Errorf("%s: the bar has %d, and the list %d", span, bar.Failed, len(listed.Items))
		}
	}
	if !maps.Equal(drawn, verdicts) {
		s.Errorf("the timeline has %v, want %v", drawn, verdicts)
	}
}

func contentsOf(folder string) map[string]string {
	contents := map[string]string{}
	check(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		contents[path] = must(entry.Info()).ModTime().String() + string(content)
		return err
	}))
	return contents
}

func TestAFolderFromV02IsReadAndNeverChanged(t *testing.T) {
	s := busySite(t)
	trace := string(must(os.ReadFile("testdata/v0.2/traces/2026-03-01_090000.txt")))
	s.write("old/traces/2026-03-02_090000.txt", "\ufeff"+strings.Replace(strings.ReplaceAll(trace, "\n", "\r"), "\r", "\r\n", 9))
	s.write("old/traces/2026-03-03_090000.txt", trace[:strings.Index(trace, "└── CONSTRAINT")])
	s.write("old/traces/2026-03-04_090000.txt", "")
	before := contentsOf(s.root)
	var got []string
	for _, h := range read[board.Listed[board.Event]](s, "/systems/old/records").Items {
		got = append(got, h.ID[5:10]+" "+h.Verdict+" "+h.Action)
		s.expect(200, "From v0.2", "/systems/old/records/"+h.ID, "")
	}
	if want := []string{"03-04 undecided ", "03-03 undecided ", "03-02 failed flag", "03-01 failed flag", "03-01 failed flag"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	s.expect(200, "<dt>HeatCap</dt><dd>2</dd>", "/systems/old/instances", "")
	s.expect(200, `"name":"HeatCap","total":3`, api+"/systems/old/timeline", "")
	s.expect(400, "from v0.2", api+"/systems/old/decisions", `{"act": "approve", "review": 1, "by": "a", "reason": "b"}`, "Authorization", "Bearer "+reviewerWord)
	for _, path := range []string{"/", "/review", "/metrics", shop, shop + "/records/6"} {
		s.expect(200, "", path, "")
	}
	if !maps.Equal(contentsOf(s.root), before) {
		t.Error("reading changed a file")
	}

	// Once a check has taken the directory over, its old traces follow the new ones.
	s.refund("old", "c1", 900)
	if page := read[board.Listed[board.Event]](s, "/systems/old/records?limit=2"); page.Total != 6 || page.Items[0].ID != "2" || page.Items[1].ID != "2026-03-04_090000.txt" {
		t.Errorf("got %+v", page)
	}
	s.expect(200, `"id":"2026-03-01_080000.txt"`, api+"/systems/old/records?offset=5", "")
}

func TestOddAddressesGetAnAnswer(t *testing.T) {
	s := busySite(t)
	for path, status := range map[string]int{
		shop + "?offset=999999": 200, shop + "?from=0001-01-02&to=9999-12-31": 200, shop + "?from=9999-12-31": 200, shop + "?to=1950-01-01": 200, shop + "?last=hour": 200,
		shop + "?rule=None": 200, shop + "?from=2031-01-01&to=2030-01-01": 400, shop + "?from=soon": 400, shop + "?show=all": 400, shop + "?instance=x": 404,
		shop + "/records/0": 404, shop + "/records/99": 404, shop + "/instances/x": 404, shop + "/instances?condition=frozen,frozen&offset=7": 200,
		"/?offset=-1": 400, "/?q=%zz": 400, "/?condition=happy": 400, "/review?offset=50": 200, "/review?system=x&done=1": 200,
		"/registry": 404, "/registry?policy=policies/refunds/policy.pi": 422, "/playground?example=x": 404, "/static/": 404,
	} {
		s.expect(status, "</html>", path, "")
	}
}
