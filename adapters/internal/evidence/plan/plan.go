package plan

import (
	"math/big"
	"slices"
	"time"

	"continuum/adapters/internal/textreport"
)

// A Plan is the checks to run, and why the others wait.
type Plan struct {
	Version string `json:"version"`
	// Approved is false if there were no approvals, so that the figures were taken as they came.
	Approved    bool        `json:"approved"`
	Calibration Calibration `json:"calibration"`
	Provenance  []Approval  `json:"calibrationProvenance"`
	Policy      Policy      `json:"policy"`
	Selected    []Selection `json:"selectedChecks"`
	Deferred    []Judgement `json:"deferredChecks"`
	Cost        Number      `json:"totalCostUnits"`
	Time        Number      `json:"totalTimeUnits"`
	Residual    Number      `json:"residualExpectedLoss"`
	Uncovered   []string    `json:"uncoveredMandatoryRiskIds"`
	StopReason  string      `json:"stopReason"`
}

// A Judgement is why a check runs or waits, and what it adds to those before it.
type Judgement struct {
	ID        string `json:"id"`
	Reason    string `json:"reason"`
	Avoided   Number `json:"marginalExpectedAvoidedLoss"`
	PerEffort Number `json:"avoidedLossPerEffortUnit"` // to 12 places; 0 for a check that takes none
}

// A Selection is a check that runs.
type Selection struct {
	Judgement
	Order    int    `json:"order"`
	Cost     Number `json:"costUnits"`
	Time     Number `json:"timeUnits"`
	Residual Number `json:"residualExpectedLossAfter"`
}

// MandatoryUncovered is the StopReason of a plan that leaves out something that it must have.
const MandatoryUncovered = "mandatory_uncovered"

const belowThreshold, noValue = "residual_below_threshold", "no_positive_value"

// Make returns the best plan. If there are approvals, they must admit this very catalogue now.
func Make(catalogue *Catalogue, approvals *Approvals, now time.Time) (*Plan, error) {
	c, err := catalogue.canonical()
	if err != nil {
		return nil, err
	}
	p := &Plan{Version: "continuity.inspection-plan.v1", Approved: approvals != nil, Calibration: c.Calibration, Policy: c.Policy}
	admitted := slices.Repeat([]Approval{{RiskFactor: one(), DetectionFactor: one()}}, 1+len(c.Joints))
	if p.Approved {
		if admitted, err = approvals.admit(c, now); err != nil {
			return nil, err
		}
		for _, approval := range admitted {
			if !slices.Contains(p.Provenance, approval) {
				p.Provenance = append(p.Provenance, approval)
			}
		}
	}
	s := newSearch(c, admitted)
	best, unbounded := s.best()
	p.Cost, p.Time, p.Residual = s.number(&best.cost), s.number(&best.time), s.number(&best.residual)
	for i, risk := range c.Risks {
		if best.uncovered>>i&1 != 0 {
			p.Uncovered = append(p.Uncovered, risk.ID)
		}
	}
	switch {
	case !best.qualifies:
		p.StopReason = MandatoryUncovered
	case best.residual.Cmp(s.threshold) <= 0:
		p.StopReason = belowThreshold
	case unbounded.total.Cmp(&best.total) < 0:
		p.StopReason = "budget_exhausted"
	default:
		p.StopReason = noValue
	}
	p.Selected, p.Deferred = s.selections(best), s.deferrals(best, unbounded, p.StopReason)
	return p, nil
}

// judge says what one more check would add to an outlook.
func (s *search) judge(check int, before *outlook) (Judgement, *outlook) {
	after := s.outlook(before.checks | 1<<check)
	j := Judgement{ID: s.Checks[check].ID, Avoided: s.number(&before.residual).minus(s.number(&after.residual))}
	if effort := s.Policy.effortOf(s.Checks[check]).exact(); effort.Sign() > 0 {
		j.PerEffort = Number{new(big.Rat).Quo(j.Avoided.exact(), effort)}
	}
	return j, after
}

func (s *search) selections(best *outlook) (selected []Selection) {
	reasonFor := func(check int) string {
		if s.Checks[check].Mandatory {
			return "mandatory_check"
		} else if without := s.outlook(best.checks &^ (1 << check)); without.progress.Cmp(&best.progress) < 0 {
			return "mandatory_risk"
		}
		return "expected_value"
	}
	sofar := s.outlook(0)
	for _, reason := range []string{"mandatory_check", "mandatory_risk", "expected_value"} {
		for i, check := range s.Checks {
			if best.checks.has(1<<i) && reasonFor(i) == reason {
				var j Judgement
				j, sofar = s.judge(i, sofar)
				j.Reason = reason
				selected = append(selected, Selection{j, len(selected) + 1, check.Cost, check.Time, s.number(&sofar.residual)})
			}
		}
	}
	return selected
}

func (s *search) deferrals(best, unbounded *outlook, stopReason string) (deferred []Judgement) {
	for i, check := range s.Checks {
		if best.checks.has(1 << i) {
			continue
		}
		j, with := s.judge(i, best)
		switch pays := j.Avoided.compare(s.number(s.effort[i])) > 0; {
		case check.Mandatory:
			j.Reason = "mandatory_budget"
		case stopReason == belowThreshold:
			j.Reason = "stopped"
		case pays && !with.affordable, unbounded.checks.has(1<<i) && stopReason != noValue:
			j.Reason = "budget_limit"
		case pays:
			j.Reason = "stopped"
		default:
			j.Reason = noValue
		}
		deferred = append(deferred, j)
	}
	return deferred
}

// Text is the plan in words.
func (p *Plan) Text() string {
	page := new(textreport.Page)
	page.Line(0, "Cost %s, time %s, and an expected loss of %s left: %s", p.Cost, p.Time, p.Residual, p.StopReason)
	page.Section("Run")
	for _, s := range p.Selected {
		page.Line(1, "%d. %s: %s; it avoids %s, and leaves %s", s.Order, s.ID, s.Reason, s.Avoided, s.Residual)
	}
	page.Section("Leave")
	for _, d := range p.Deferred {
		page.Line(1, "%s: %s; it would avoid %s", d.ID, d.Reason, d.Avoided)
	}
	page.Section("Not found with the probability of " + p.Policy.MinDetection.String() + " that they must be")
	for _, risk := range p.Uncovered {
		page.Line(1, "%s", risk)
	}
	if !p.Approved {
		return page.Close("Nobody has approved these figures, so this is only a draft. See --approvals.")
	}
	return page.Close("The calibration " + p.Calibration.String() + " is approved until " + p.Provenance[0].ExpiresAt + ".")
}
