package web

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/resolver"
	"continuum/tests/postgrestest"
)

// siteIn serves the one system "shop", which is kept in a directory or in a database.
func siteIn(t *testing.T, storage string) *site {
	s := emptySite(t)
	if storage == "a database" {
		s.elsewhere = map[string]service.Location{"shop": {State: postgrestest.URL(t), System: postgrestest.System()}}
	}
	s.refund("shop", "regular", 5)
	return s
}

func (s *site) startShop() *site {
	return s.start(board.Configured{Name: "shop", State: s.location("shop")})
}

func inEachStorage(t *testing.T, test func(*site)) {
	for _, storage := range []string{"a directory", "a database"} {
		t.Run(storage, func(t *testing.T) { test(siteIn(t, storage)) })
	}
}

func (s *site) refunds(customer string, at time.Time, amounts ...int) (last *govern.Answer) {
	var documents []string
	for _, amount := range amounts {
		documents = append(documents, refundOf(customer, amount))
	}
	return s.judge(s.location("shop"), at, documents...)
}

// freeze breaks DailyCap three times.
func (s *site) freeze(customer string, at time.Time) {
	s.refunds(customer, at, 200, 200, 150, 160, 170)
}

func (s *site) caseOf(key string) board.Case {
	return read[board.Case](s, "/systems/shop/instances/"+govern.InstanceID("Request", key))
}

// decide sends a form as a reviewer, and follows its answer.
func (s *site) decide(status int, words, by string, fields ...string) string {
	s.Helper()
	form := url.Values{"by": {by}, "reason": {"the reason of " + by}, "token": {reviewerWord}}
	for pair := range slices.Chunk(fields, 2) {
		form.Set(pair[0], pair[1])
	}
	return s.expect(status, words, "/systems/shop/decisions", form.Encode(), "Content-Type", formType)
}

func TestTheFirstPageSaysWhichRuleForWhomAndSinceWhen(t *testing.T) {
	inEachStorage(t, func(s *site) {
		now := time.Now().UTC().Truncate(time.Second)
		frozen, broken := now.Add(-73*time.Hour), now.Add(-49*time.Hour)
		s.freeze("c-frozen", frozen)
		s.refunds("c-broken", broken, 5, -1)
		s.refunds("c-broken", now, -2)
		s.refunds("c-frozen", now, 1)
		s.refunds("c-held", now, 250)
		s.refunds("c-fine", now, 5)
		page := s.startShop().expect(200, "for 3 days", "/", "")
		var got []string
		for _, p := range read[board.Summary](s, "/systems/shop").Worst {
			got = append(got, fmt.Sprint(p.Condition, " ", p.Subject, " ", p.Detail, " ", now.Sub(p.Since)))
			if !strings.Contains(page, "<b>"+p.Detail+"</b> for") {
				s.Errorf("the page does not name %s", p.Detail)
			}
		}
		want := []string{`frozen Request "c-frozen" DailyCap 73h0m0s`, `waiting Request "c-held" LargeRefund 0s`, `violated Request "c-broken" PositiveAmount 49h0m0s`}
		if !slices.Equal(got, want) {
			s.Errorf("got %q, want %q", got, want)
		}
		if inStatus := must(s.server.board.System("shop")).Problems(); len(inStatus) != 1 || !inStatus[0].Since.Equal(broken) {
			s.Errorf("status has %v, want one problem since %v", inStatus, broken)
		}
	})
}

func TestTheFirstPageShowsASilenceAndAWaitingPolicy(t *testing.T) {
	s := siteIn(t, "a directory")
	s.write("looser.pi", strings.Replace(s.read("policies/refunds/policy.pi"), "daily_cap   = 500", "daily_cap   = 900", 1))
	looser := govern.NewPolicy(must(service.CompilePolicy(s.root+"/looser.pi", nil)))
	s.change("shop", func(tx *store.Tx) error {
		proposal, err := looser.Propose(tx, false)
		if err != nil {
			return err
		}
		if _, err := (&runs.Input{System: "shop", Policy: proposal.InForce, Before: runs.Before{Now: time.Now()}}).Apply(tx); err != nil {
			return err
		}
		_, err = runs.SetSilence(time.Hour)(tx, govern.Signature{By: "Sam", Reason: "a move"})
		return err
	})
	s.startShop().expect(200, "Alerts are silenced until", "/", "")
	s.expect(200, "a change of policy waits for a person", "/", "")
	s.expect(200, "The policy has changed", "/review", "")
}

func TestAFreezeListsTheViolationsThatItCounted(t *testing.T) {
	inEachStorage(t, func(s *site) {
		s.refunds("c1", time.Time{}, 200, 200, 150, 160, -1, -2, -3, -4, 170, 180)
		var got []string
		for _, incident := range s.startShop().caseOf("c1").Incidents {
			got = append(got, incident.Line()[strings.Index(incident.Line(), "amount"):][8:11])
		}
		if want := []string{"150", "160", "170"}; !slices.Equal(got, want) {
			s.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAClearIgnoresRetriesAndAsksAboutANewRule(t *testing.T) {
	inEachStorage(t, func(s *site) {
		s.freeze("c1", time.Time{})
		seen := s.startShop().caseOf("c1")
		lift := []string{"act", "clear", "instance", seen.ID, "as_of", fmt.Sprint(seen.AsOf)}
		s.refunds("c1", time.Time{}, 170, 170)
		news := s.refunds("c1", time.Time{}, -5).Record
		page := s.decide(409, "PositiveAmount", "Sam", lift...)
		if !strings.Contains(page, `value="the reason of Sam"`) || !strings.Contains(page, fmt.Sprintf(`name="as_of" value="%d"`, news)) {
			s.Errorf("the form is not offered again:\n%s", page)
		}
		s.refunds("c1", time.Time{}, 170, -5)
		lift[5] = fmt.Sprint(news)
		s.decide(200, "Freeze cleared by Sam", "Sam", lift...)
		s.decide(200, "Freeze cleared by Sam", "Sam", lift...)
		s.decide(409, "Freeze cleared by Sam", "Kim", lift...)
		s.expect(200, "Freeze cleared by Sam", fmt.Sprint("/systems/shop/records/", seen.Freeze.Record), "")
		s.expect(200, "the reason of Sam", "/systems/shop/instances/"+seen.ID, "")
	})
}

func TestAnApprovalOutlastsAClearAndIsShownWhenSpent(t *testing.T) {
	inEachStorage(t, func(s *site) {
		earlier := time.Now().Add(-48 * time.Hour)
		review := fmt.Sprint(s.refunds("c1", earlier, 250).Record)
		s.freeze("c1", earlier)
		s.startShop().decide(200, "It cannot pass yet", "Sam", "act", "approve", "review", review)
		s.decide(200, "The approval of review "+review+" still stands", "Sam", "act", "clear", "instance", s.caseOf("c1").ID)
		passed := s.refunds("c1", time.Time{}, 250)
		if passed.Results[0].Verdict != resolver.Passed {
			s.Fatal(passed.Results[0].Text)
		}
		for _, path := range []string{fmt.Sprint("/systems/shop/records/", passed.Record), "/systems/shop?show=passed&limit=1"} {
			if page := s.expect(200, "<b>LargeRefund</b> was waived", path, ""); strings.Contains(page, "No rule was broken") || !strings.Contains(page, "Sam") {
				s.Errorf("%s hides the approval:\n%s", path, page)
			}
		}
		s.refunds("c2", time.Time{}, 200, 200)
		s.decide(200, "also refused by DailyCap", "Sam", "act", "approve", "review", fmt.Sprint(s.refunds("c2", time.Time{}, 250).Record))
	})
}

func TestADeclineIsShownOnItsTracesAndOnTheNextRequest(t *testing.T) {
	inEachStorage(t, func(s *site) {
		first, repeated := s.refunds("c1", time.Time{}, 250).Record, s.refunds("c1", time.Time{}, 250).Record
		s.startShop().expect(200, fmt.Sprintf(`name="review" value="%d"`, first), fmt.Sprint("/systems/shop/records/", repeated), "")
		s.decide(200, "Declined by Sam", "Sam", "act", "decline", "review", fmt.Sprint(first))
		s.decide(409, "Declined by Sam", "Kim", "act", "approve", "review", fmt.Sprint(first))
		for _, record := range []int64{first, repeated} {
			s.expect(200, "the reason of Sam", fmt.Sprint("/systems/shop/records/", record), "")
		}
		if other := s.refunds("c1", time.Time{}, 260).Results[0].Text; strings.Contains(other, "declined") {
			s.Errorf("another request is taken for the declined one:\n%s", other)
		}
		again := s.refunds("c1", time.Time{}, 250)
		if !strings.Contains(again.Results[0].Text, "declined this same snapshot") {
			s.Error(again.Results[0].Text)
		}
		s.expect(200, "The same request was declined by Sam", fmt.Sprint("/systems/shop/records/", again.Record), "")
		s.expect(200, "The same request was declined by Sam", "/review", "")
	})
}

func TestTheQueueIsPagedAndSearchedByDecision(t *testing.T) {
	s := siteIn(t, "a directory")
	var documents []string
	for i := range 40 {
		documents = append(documents, refundOf(fmt.Sprint("c-1", i), 300+i), refundOf(fmt.Sprint("c-1", i), 400+i))
	}
	s.judge(s.location("shop"), time.Now().Add(-time.Hour), documents...)
	s.freeze("c-13", time.Time{})
	s.refund("shop", "c-1", 201)
	s.startShop().expect(200, "82 for review", "/review", "")
	seen := map[string]bool{}
	for offset := 0; offset < 90; offset += 7 {
		for _, task := range s.server.board.Worklist("", board.Page{Offset: offset, Limit: 7}).Items {
			seen[fmt.Sprint(task.Key, task.Review)] = true
		}
	}
	if len(seen) != 82 {
		t.Errorf("the pages hold %d different decisions, want 82", len(seen))
	}
	for search, want := range map[string]string{"c-1": "c-1 82", "largerefund :437": "c-137 1", "frozen": "c-13 1"} {
		if found := s.server.board.Worklist(search, board.Page{Limit: 5}); fmt.Sprint(found.Items[0].Key, " ", found.Total) != want {
			t.Errorf("%s: the first of %d is %s, want %s", search, found.Total, found.Items[0].Key, want)
		}
	}
	s.refund("shop", "c-", 5)
	s.expect(200, `"items":[{"id":"`+govern.InstanceID("Request", "c-"), api+"/systems/shop/instances?q=c-", "")
	s.expect(200, "past the end", "/review?offset=500", "")
}

func TestAFormReturnsOnlyToThisServer(t *testing.T) {
	for named, want := range map[string]string{
		"/review?q=a&offset=50": "/review?q=a&offset=50", "/systems/a%2Fb/records/2": "/systems/a%2Fb/records/2",
		"//pages.example/review": "/review", "https://pages.example/": "/review", "/systems/a%2Fb/../../x": "/review", "%": "/review",
	} {
		if got := returnAddress(named, "a/b").String(); got != want {
			t.Errorf("%s: got %s, want %s", named, got, want)
		}
	}
}
