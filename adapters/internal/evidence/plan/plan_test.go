package plan

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"continuum/adapters/internal/input"
)

const (
	twoChecks = `{"calibration": {"authority": "measured_history", "revision": "r1"}, "policy": {"consequenceClass": "standard"},
		"risks": [{"id": "r", "probability": 0.2, "missCost": 100, "rerunCost": 10}],
		"checks": [{"id": "A", "costUnits": 1, "timeUnits": 0, "detectionProbabilities": {"r": 0.5}},
		           {"id": "B", "costUnits": 2, "timeUnits": 0, "detectionProbabilities": {"r": 0.6}}]}`
	joint = `"jointDetectionCalibrations": [{"id": "AB", "riskId": "r", "checkIds": ["B", "A"], "combinedDetectionProbability": 0.9}], "risks"`
)

func today() time.Time { return time.Date(2030, 1, 15, 0, 0, 0, 0, time.UTC) }

func outcome(text string, approvals *Approvals, now time.Time) string {
	catalogue, err := input.Unmarshal[Catalogue]([]byte(text))
	if err != nil {
		return err.Error()
	}
	p, err := Make(catalogue, approvals, now)
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, s := range p.Selected {
		words = append(words, s.ID+":"+s.Reason)
	}
	words = append(words, p.Residual.String(), p.StopReason)
	for _, d := range p.Deferred {
		words = append(words, d.ID+":"+d.Reason)
	}
	return strings.Join(append(words, p.Uncovered...), " ")
}

func TestPlans(t *testing.T) {
	const blocking, policy = `"releaseBlocking": true, "missCost"`, `"standard"`
	for _, c := range []struct {
		edits []string
		want  string
	}{
		{nil, "B:expected_value 9.2 no_positive_value A:no_positive_value"},
		{[]string{`"risks"`, joint}, "A:expected_value B:expected_value 3.8 no_positive_value"},
		{[]string{`"missCost"`, blocking}, "B:mandatory_risk 9.2 mandatory_uncovered A:no_positive_value r"},
		{[]string{`"risks"`, joint, `"missCost"`, blocking, "0.2", "0"}, "A:mandatory_risk B:mandatory_risk 0 residual_below_threshold"},
		{[]string{`"risks"`, joint, policy, policy + `, "maxChecksPerPass": 1`}, "B:expected_value 9.2 budget_exhausted A:budget_limit"},
		{[]string{policy, policy + `, "residualLossThreshold": 11`}, "A:expected_value 11 residual_below_threshold B:stopped"},
		{[]string{`"costUnits": 1,`, `"costUnits": 13, "mandatory": true,`}, "20 mandatory_uncovered A:mandatory_budget B:stopped"},
		{[]string{`"costUnits": 2`, `"costUnits": 1`, "0.6", "0.5"}, "A:expected_value 11 no_positive_value B:no_positive_value"},
		// In floating point, 0.1 + 0.2 is over a budget of 0.3, and a gain of 1e-20 is lost.
		{[]string{`"risks"`, joint, `Units": 1`, `Units": 0.1`, `Units": 2`, `Units": 0.2`, policy, policy + `, "maxTotalCostUnits": 0.3`}, "A:expected_value B:expected_value 3.8 no_positive_value"},
		{[]string{`"costUnits": 2`, `"costUnits": 1`, "0.6", "0.50000000000000000001"}, "B:expected_value 10.99999999999999999982 no_positive_value A:no_positive_value"},
		{[]string{"0.2", "1.2"}, `the risk "r" needs a probability from 0 to 1`},
		{[]string{"100", "1e13"}, `"risks/0/missCost" must be a number from 0 to 1e12`},
		{[]string{"100", `"100"`}, `"risks/0/missCost" must be a number`},
		{[]string{"missCost", "misCost"}, `there is no key "risks/0/misCost"; did you mean missCost?`},
		{[]string{`{"r": 0.5}`, `{"s": 0.5}`}, `the check "A" detects "s"`},
		{[]string{`"B"`, `"A"`}, "each check needs a short id of its own"},
		{[]string{`"risks"`, strings.Replace(joint, "0.9", "0.55", 1)}, `the joint calibration "AB" finds less than "B" does alone`},
		{[]string{`"checks": [`, `"checks": [` + strings.Repeat("{},", 13)}, "there are 15 checks, and the limit is 14"},
	} {
		if got := outcome(strings.NewReplacer(c.edits...).Replace(twoChecks), nil, today()); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q:\ngot  %s\nwant %s", c.edits, got, c.want)
		}
	}
}

func TestAnApprovalIsOfOneCatalogueForSomeTime(t *testing.T) {
	stored, err := os.ReadFile("testdata/approvals-v1.json")
	approvals, failure := input.Unmarshal[Approvals](stored)
	if err != nil || failure != nil {
		t.Fatal(err, failure)
	}
	expect := func(text string, now time.Time, want string) {
		t.Helper()
		if got := outcome(text, approvals, now); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expect(strings.Replace(twoChecks, "0.2", "2e-1", 1), today(), "B:expected_value 9.2")
	expect(strings.Replace(twoChecks, "0.2", "0.1", 1), today(), "are not those that were approved")
	expect(strings.Replace(twoChecks, "standard", "lookup", 1), today(), "are not those that were approved")
	expect(strings.Replace(twoChecks, "r1", "r2", 1), today(), "no approval names it")
	expect(twoChecks, today().Add(-time.Second), "its approval runs from")
	expect(twoChecks, today().AddDate(0, 0, 90), "its approval runs from")
	approvals.Approvals[0].RiskFactor, approvals.Approvals[0].DetectionFactor = decimal("10"), decimal("0.5")
	expect(twoChecks, today(), "B:expected_value 73 ") // p is capped at 1, and d is 0.3
	approvals.Approvals[0].RiskFactor = decimal("0.5")
	expect(twoChecks, today(), "must be from 1 to 10")
	approvals.Version = "continuity.calibration-registry.v2"
	expect(twoChecks, today(), "the version of the approvals is "+approvalsVersion)
}

// The best total is found again in whole numbers, straight from the definition.
func TestNoSubsetIsBetter(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	whole := func(n int) Number { return decimal(fmt.Sprint(n)) }
	tenths := func(n int) Number { return decimal(fmt.Sprint(n, "/10")) }
	for range 150 {
		const risks, checks = 3, 6
		c := &Catalogue{Policy: Policy{Class: "standard"}}
		var p, miss [risks]int
		var cost [checks]int
		var detects [checks][risks]int
		for r := range risks {
			p[r], miss[r] = random.IntN(11), random.IntN(90)
			c.Risks = append(c.Risks, Risk{ID: fmt.Sprint(r), Probability: tenths(p[r]), MissCost: whole(miss[r]), RerunCost: whole(5), Mandatory: r == 0})
		}
		for k := range checks {
			cost[k] = random.IntN(8)
			c.Checks = append(c.Checks, Check{ID: fmt.Sprint(k), Cost: whole(cost[k]), Detects: map[string]Number{}})
			for r := range risks {
				detects[k][r] = random.IntN(11)
				c.Checks[k].Detects[fmt.Sprint(r)] = tenths(detects[k][r])
			}
		}
		var totals []int // in hundredths
		for chosen := range subset(1 << checks) {
			spent, residual, found := 0, 0, [risks]int{}
			for k := range checks {
				for r := 0; r < risks && chosen.has(1<<k); r++ {
					found[r] = max(found[r], detects[k][r])
				}
				spent += cost[k] * int(chosen>>k&1)
			}
			for r, d := range found {
				residual += p[r] * ((10-d)*miss[r] + d*5)
			}
			if chosen.size() <= 4 && spent <= 12 && found[0] >= 9 {
				totals = append(totals, max(residual, 25)+100*spent)
			}
		}
		made, err := Make(c, nil, today())
		slices.Reverse(c.Checks)
		again, _ := Make(c, nil, today())
		if err != nil || made.Text() != again.Text() || (made.StopReason == MandatoryUncovered) != (totals == nil) {
			t.Fatal(err, made.Text(), again.Text())
		}
		floor := decimal("0.25")
		if total := made.Residual.plus(floor).minus(made.Residual.atMost(floor)).plus(made.Cost).times(whole(100)); totals != nil && total.compare(whole(slices.Min(totals))) != 0 {
			t.Errorf("got %s, want %d:\n%s", total, slices.Min(totals), made.Text())
		}
	}
}
