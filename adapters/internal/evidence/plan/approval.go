package plan

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/evidence"
	"continuum/lang/eval"
	"continuum/lang/plain"
)

// Approvals are kept apart from a catalogue, by someone who answers for its figures.
type Approvals struct {
	Version   string     `json:"version"`
	Authority string     `json:"authority"` // "server_registry"
	Revision  string     `json:"revision"`
	Approvals []Approval `json:"approvals"`
}

const approvalsVersion = "continuity.calibration-registry.v1"

// An Approval admits one calibration for a time, and makes its figures cautious.
type Approval struct {
	Calibration
	ValidFrom       string `json:"validFrom"`
	ExpiresAt       string `json:"expiresAt"`
	RiskFactor      Number `json:"riskProbabilityUpperBoundFactor"`
	DetectionFactor Number `json:"detectionProbabilityLowerBoundFactor"`
	// Catalogue is the JSON of the one catalogue that is approved. A calibration that only joints use needs none.
	Catalogue string `json:"catalogCanonical,omitzero"`
}

func (c Calibration) String() string { return plain.Quoted(c.Authority + " " + c.Revision) }

func (c Calibration) check() error {
	if c.Revision == "" {
		return errors.New("a calibration needs an authority and a revision")
	}
	return evidence.OneOf("the authority of a calibration", c.Authority, "server_policy", "approved_operator", "measured_history")
}

// Draft returns approvals that would admit a catalogue as it stands, for 90 days.
func Draft(catalogue *Catalogue, now time.Time) (*Approvals, error) {
	c, err := catalogue.canonical()
	if err != nil {
		return nil, err
	}
	draft, drafted := &Approvals{Version: approvalsVersion, Authority: "server_registry", Revision: now.Format(time.DateOnly)}, map[Calibration]bool{}
	for _, calibration := range c.calibrations() {
		if err := calibration.check(); err != nil {
			return nil, err
		}
		if !drafted[calibration] {
			draft.Approvals = append(draft.Approvals, Approval{calibration, now.Format(time.RFC3339), now.AddDate(0, 0, 90).Format(time.RFC3339), one(), one(), ""})
		}
		drafted[calibration] = true
	}
	draft.Approvals[0].Catalogue = c.text()
	return draft, nil
}

// calibrations returns the catalogue's own, and then each joint's.
func (c *Catalogue) calibrations() []Calibration {
	all := []Calibration{c.Calibration}
	for _, j := range c.Joints {
		all = append(all, j.Calibration)
	}
	return all
}

// admit returns the approval of each of a catalogue's calibrations.
func (a *Approvals) admit(c *Catalogue, now time.Time) (admitted []Approval, err error) {
	if err := evidence.OneOf("the version of the approvals", cmp.Or(a.Version, approvalsVersion), approvalsVersion); err != nil {
		return nil, err
	}
	for i, calibration := range c.calibrations() {
		if err := calibration.check(); err != nil {
			return nil, err
		}
		if i > 0 && calibration == c.Calibration {
			admitted = append(admitted, admitted[0])
			continue
		}
		var found []Approval
		reason := "no approval names it"
		for _, approval := range a.Approvals {
			if approval.Calibration != calibration {
				continue
			}
			if unfit := approval.unfit(c, i == 0, now); unfit != "" {
				reason = unfit
			} else {
				found = append(found, approval)
			}
		}
		if len(found) > 1 {
			reason = "several approvals are in force, and may differ"
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("the calibration %s is not approved: %s", calibration, reason)
		}
		found[0].Catalogue = ""
		admitted = append(admitted, found[0])
	}
	return admitted, nil
}

// unfit says why an approval does not serve, or returns "".
func (a Approval) unfit(c *Catalogue, binds bool, now time.Time) string {
	from, hasStart := eval.ParseDate(a.ValidFrom)
	until, hasEnd := eval.ParseDate(a.ExpiresAt)
	switch {
	case !hasStart || !hasEnd:
		return "validFrom and expiresAt must each be a day or an RFC 3339 time"
	case now.Before(from) || !now.Before(until):
		return fmt.Sprintf("its approval runs from %s until %s", a.ValidFrom, a.ExpiresAt)
	case a.RiskFactor.compare(one()) < 0 || a.RiskFactor.compare(decimal("10")) > 0 || !isProbability(a.DetectionFactor):
		return "riskProbabilityUpperBoundFactor must be from 1 to 10, and detectionProbabilityLowerBoundFactor from 0 to 1"
	case binds && !a.covers(c):
		return "the risks, checks or policy are not those that were approved"
	}
	return ""
}

// covers compares meanings, so that the approved catalogue may be written in any order.
func (a Approval) covers(c *Catalogue) bool {
	var approved Catalogue
	if json.Unmarshal([]byte(a.Catalogue), &approved) != nil {
		return false
	}
	canonical, err := approved.canonical()
	return err == nil && canonical.text() == c.text()
}
