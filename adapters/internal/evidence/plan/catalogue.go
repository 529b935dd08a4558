// Package plan chooses which checks are worth running. It tries every subset, in
// exact arithmetic, so the plan is the best one and does not depend on the order
// of its input.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/evidence"
	"continuum/lang/plain"
)

// Limits of a catalogue.
const (
	MaxChecks     = 14
	MaxRisks      = 16
	MaxDetections = 192
	MaxJoints     = 64
)

// A Catalogue is what may go wrong, and what could find it.
type Catalogue struct {
	Calibration Calibration `json:"calibration"`
	Risks       []Risk      `json:"risks"`
	Checks      []Check     `json:"checks"`
	Joints      []Joint     `json:"jointDetectionCalibrations"`
	Policy      Policy      `json:"policy"`
}

// A Calibration says where some probabilities come from.
type Calibration struct {
	Authority string `json:"authority"`
	Revision  string `json:"revision"`
}

// A Risk is a defect that the work may have.
type Risk struct {
	ID              string `json:"id"`
	Probability     Number `json:"probability"`
	MissCost        Number `json:"missCost"`  // if it escapes
	RerunCost       Number `json:"rerunCost"` // if it is found
	Mandatory       bool   `json:"mandatory"`
	ReleaseBlocking bool   `json:"releaseBlocking"`
}

// A Check finds each of some risks with some probability.
type Check struct {
	ID        string            `json:"id"`
	Cost      Number            `json:"costUnits"`
	Time      Number            `json:"timeUnits"`
	Detects   map[string]Number `json:"detectionProbabilities"`
	Mandatory bool              `json:"mandatory"`
	// These only describe. No label makes two checks find more than the better one.
	Family string `json:"evidenceFamily"`
	Group  string `json:"independenceGroup"`
}

// A Joint is what some checks have been measured to find together.
type Joint struct {
	ID          string      `json:"id"`
	RiskID      string      `json:"riskId"`
	CheckIDs    []string    `json:"checkIds"`
	Detects     Number      `json:"combinedDetectionProbability"`
	Calibration Calibration `json:"calibration"` // by default the catalogue's
}

// A Policy is the budget and the prices. What it leaves out comes from its class.
type Policy struct {
	Class        string `json:"consequenceClass"`
	MaxChecks    *int   `json:"maxChecksPerPass"`
	MaxCost      Number `json:"maxTotalCostUnits"`
	MaxTime      Number `json:"maxTotalTimeUnits"`
	TimeWeight   Number `json:"timeUnitWeight"`
	EffortCost   Number `json:"effortUnitCost"`
	Threshold    Number `json:"residualLossThreshold"`
	MinDetection Number `json:"minimumMandatoryDetectionProbability"`
}

func (p *Policy) fill() error {
	if err := evidence.OneOf("policy.consequenceClass", p.Class, "lookup", "standard", "promotion", "high_rework"); err != nil {
		return err
	}
	class := map[string]struct {
		checks  int
		figures [6]string
	}{
		"lookup":      {1, [...]string{"2", "2", "0.5", "1", "1", "0.6"}},
		"standard":    {4, [...]string{"12", "12", "0.75", "1", "0.25", "0.85"}},
		"promotion":   {6, [...]string{"30", "30", "1", "0.75", "0.05", "0.95"}},
		"high_rework": {8, [...]string{"60", "60", "1.25", "0.5", "0.01", "0.98"}},
	}[p.Class]
	for i, field := range []*Number{&p.MaxCost, &p.MaxTime, &p.TimeWeight, &p.EffortCost, &p.Threshold, &p.MinDetection} {
		if !field.given() {
			*field = decimal(class.figures[i])
		}
	}
	p.MaxChecks = cmp.Or(p.MaxChecks, &class.checks)
	if *p.MaxChecks < 0 || !isProbability(p.MinDetection) {
		return errors.New("in the policy, maxChecksPerPass is 0 or more, and minimumMandatoryDetectionProbability at most 1")
	}
	return nil
}

func one() Number                 { return decimal("1") }
func isProbability(n Number) bool { return n.given() && n.compare(one()) <= 0 }

// sortByID refuses an id that is blank or repeated.
func sortByID[T any](kind string, items []T, most int, id func(T) string) ([]T, error) {
	if len(items) > most {
		return nil, fmt.Errorf("there are %d %ss, and the limit is %d", len(items), kind, most)
	}
	items = slices.SortedFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(id(a), id(b)) })
	for i, item := range items {
		if id(item) == "" || len(id(item)) > evidence.MaxName || i > 0 && id(item) == id(items[i-1]) {
			return nil, fmt.Errorf("each %s needs a short id of its own, and one has %s", kind, plain.Quoted(id(item)))
		}
	}
	return items, nil
}

// canonical returns a copy that is checked, filled in and sorted.
func (c Catalogue) canonical() (_ *Catalogue, err error) {
	if c.Risks, err = sortByID("risk", c.Risks, MaxRisks, func(r Risk) string { return r.ID }); err != nil {
		return nil, err
	}
	if c.Checks, err = sortByID("check", c.Checks, MaxChecks, func(c Check) string { return c.ID }); err != nil {
		return nil, err
	}
	if c.Joints, err = sortByID("joint calibration", c.Joints, MaxJoints, func(j Joint) string { return j.ID }); err != nil {
		return nil, err
	}
	if len(c.Risks) == 0 {
		return nil, errors.New("risks is missing; say what may go wrong")
	}
	for _, r := range c.Risks {
		if !isProbability(r.Probability) || !r.MissCost.given() || !r.RerunCost.given() {
			return nil, fmt.Errorf("the risk %s needs a probability from 0 to 1, a missCost and a rerunCost", plain.Quoted(r.ID))
		}
	}
	if err := cmp.Or(c.Policy.fill(), c.checkChecks()); err != nil {
		return nil, err
	}
	for i := range c.Joints {
		j := &c.Joints[i]
		j.Calibration, j.CheckIDs = cmp.Or(j.Calibration, c.Calibration), evidence.Set(j.CheckIDs)
		if err := c.checkJoint(j); err != nil {
			return nil, fmt.Errorf("the joint calibration %s %w", plain.Quoted(j.ID), err)
		}
	}
	return &c, nil
}

func (c *Catalogue) hasRisk(id string) bool {
	return slices.ContainsFunc(c.Risks, func(r Risk) bool { return r.ID == id })
}

func (c *Catalogue) place(check string) int {
	return slices.IndexFunc(c.Checks, func(c Check) bool { return c.ID == check })
}

func (c *Catalogue) checkChecks() error {
	detections := 0
	for _, check := range c.Checks {
		detections += len(check.Detects)
		if detections > MaxDetections {
			return fmt.Errorf("the checks have over the limit of %d detection probabilities", MaxDetections)
		}
		if !check.Cost.given() {
			return fmt.Errorf("the check %s needs costUnits", plain.Quoted(check.ID))
		}
		for _, risk := range slices.Sorted(maps.Keys(check.Detects)) {
			if !c.hasRisk(risk) || !isProbability(check.Detects[risk]) {
				return fmt.Errorf("the check %s detects %s, which must be the id of a risk, with a probability from 0 to 1", plain.Quoted(check.ID), plain.Quoted(risk))
			}
		}
	}
	return nil
}

func (c *Catalogue) checkJoint(j *Joint) error {
	if !c.hasRisk(j.RiskID) || len(j.CheckIDs) < 2 || !isProbability(j.Detects) {
		return errors.New("needs the id of a risk, two or more checks, and a probability from 0 to 1")
	}
	for _, id := range j.CheckIDs {
		if i := c.place(id); i < 0 {
			return fmt.Errorf("names %s, which is no check", plain.Quoted(id))
		} else if c.Checks[i].Detects[j.RiskID].compare(j.Detects) > 0 {
			return fmt.Errorf("finds less than %s does alone", plain.Quoted(id))
		}
	}
	return nil
}

func (c *Catalogue) text() string {
	text, _ := json.Marshal(c, json.Deterministic(true)) // it came from JSON
	return string(text)
}
