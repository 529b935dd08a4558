package plan

import (
	"cmp"
	"math/big"
	"math/bits"
	"slices"
)

// A subset has a bit for each check, in the order of their ids.
type subset uint

func (s subset) has(other subset) bool { return s&other == other }
func (s subset) size() int             { return bits.OnesCount(uint(s)) }

// A way is a check, a joint or nothing, as it bears on one risk.
type way struct {
	checks         subset
	detects        Number
	loss, progress *big.Int
	clears         bool // it detects enough for a risk that must be covered
}

// A search holds every figure as a whole number of one tiny unit, so that
// comparing sums is exact and needs no division.
type search struct {
	*Catalogue
	scale              *big.Int
	ways               [][]way // for each risk, the best detection first
	mandatory          subset
	cost, time, effort []*big.Int // of each check
	maxCost, maxTime   *big.Int
	threshold          *big.Int
}

// A loss is a product of five figures at most: p, its factor, d, its factor and a cost.
const scalePlaces = 5 * MaxPlaces

func (r Risk) mustBeCovered() bool { return r.Mandatory || r.ReleaseBlocking }

// newSearch takes an approval for each of the catalogue's calibrations.
func newSearch(c *Catalogue, approvals []Approval) *search {
	scale, policy := powerOfTen(scalePlaces), c.Policy
	s := &search{Catalogue: c, scale: scale, maxCost: policy.MaxCost.scaled(scale), maxTime: policy.MaxTime.scaled(scale), threshold: policy.Threshold.scaled(scale)}
	for i, check := range c.Checks {
		s.cost, s.time = append(s.cost, check.Cost.scaled(scale)), append(s.time, check.Time.scaled(scale))
		s.effort = append(s.effort, policy.EffortCost.times(policy.effortOf(check)).scaled(scale))
		if check.Mandatory {
			s.mandatory |= 1 << i
		}
	}
	for _, risk := range c.Risks {
		ways := []way{{}}
		for i, check := range c.Checks {
			ways = append(ways, way{checks: 1 << i, detects: check.Detects[risk.ID].times(approvals[0].DetectionFactor)})
		}
		for i, joint := range c.Joints {
			if joint.RiskID == risk.ID {
				ways = append(ways, way{checks: s.subsetOf(joint.CheckIDs), detects: joint.Detects.times(approvals[i+1].DetectionFactor)})
			}
		}
		slices.SortStableFunc(ways, func(a, b way) int { return b.detects.compare(a.detects) })
		probability := risk.Probability.times(approvals[0].RiskFactor).atMost(one())
		for i := range ways {
			w := &ways[i]
			w.loss = probability.times(one().minus(w.detects).times(risk.MissCost).plus(w.detects.times(risk.RerunCost))).scaled(scale)
			w.progress, w.clears = w.detects.atMost(policy.MinDetection).scaled(scale), w.detects.compare(policy.MinDetection) >= 0
		}
		s.ways = append(s.ways, ways)
	}
	return s
}

func (p Policy) effortOf(c Check) Number { return c.Cost.plus(p.TimeWeight.times(c.Time)) }

func (s *search) subsetOf(ids []string) (checks subset) {
	for _, id := range ids {
		checks |= 1 << s.place(id)
	}
	return checks
}

func (s *search) number(scaled *big.Int) Number { return Number{new(big.Rat).SetFrac(scaled, s.scale)} }

// An outlook is what running some checks would give.
type outlook struct {
	checks                                        subset
	uncovered                                     uint // a bit for each risk
	residual, cost, time, effort, total, progress big.Int
	affordable, qualifies                         bool
}

func (s *search) outlook(checks subset) *outlook { return s.fill(new(outlook), checks) }

// fill uses an outlook's memory again.
func (s *search) fill(o *outlook, checks subset) *outlook {
	o.checks, o.uncovered = checks, 0
	for _, sum := range []*big.Int{&o.residual, &o.cost, &o.time, &o.effort, &o.progress} {
		sum.SetInt64(0)
	}
	for i := range s.Checks {
		if checks.has(1 << i) {
			o.cost.Add(&o.cost, s.cost[i])
			o.time.Add(&o.time, s.time[i])
			o.effort.Add(&o.effort, s.effort[i])
		}
	}
	for i, ways := range s.ways {
		for !checks.has(ways[0].checks) { // the way of no checks ends this
			ways = ways[1:]
		}
		o.residual.Add(&o.residual, ways[0].loss)
		if s.Risks[i].mustBeCovered() {
			o.progress.Add(&o.progress, ways[0].progress)
			if !ways[0].clears {
				o.uncovered |= 1 << i
			}
		}
	}
	o.total.Add(&o.residual, &o.effort)
	if o.residual.Cmp(s.threshold) < 0 {
		o.total.Add(s.threshold, &o.effort)
	}
	o.affordable = checks.size() <= *s.Policy.MaxChecks && o.cost.Cmp(s.maxCost) <= 0 && o.time.Cmp(s.maxTime) <= 0
	o.qualifies = checks.has(s.mandatory) && o.uncovered == 0
	return o
}

// beats orders plans that qualify by their totals, and others by how near they come to it.
func (s *search) beats(a, b *outlook) bool {
	if a.qualifies != b.qualifies {
		return a.qualifies
	}
	order := a.total.Cmp(&b.total)
	if !a.qualifies {
		order = cmp.Or((b.checks&s.mandatory).size()-(a.checks&s.mandatory).size(), bits.OnesCount(a.uncovered)-bits.OnesCount(b.uncovered),
			b.progress.Cmp(&a.progress), a.effort.Cmp(&b.effort))
	}
	if order == 0 {
		order = cmp.Or(a.residual.Cmp(&b.residual), a.checks.size()-b.checks.size(), a.cost.Cmp(&b.cost), a.time.Cmp(&b.time))
	}
	differ := a.checks ^ b.checks
	return order < 0 || order == 0 && a.checks&differ&-differ != 0 // it has the first id that the other lacks
}

// best returns the best plan within the budget, and the best of all.
func (s *search) best() (within, unbounded *outlook) {
	within, unbounded, next := s.outlook(0), s.outlook(0), new(outlook)
	for checks := subset(1); checks < 1<<len(s.Checks); checks++ {
		s.fill(next, checks)
		if next.affordable && s.beats(next, within) {
			s.fill(within, checks)
		}
		if s.beats(next, unbounded) {
			s.fill(unbounded, checks)
		}
	}
	return within, unbounded
}
