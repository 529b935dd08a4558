package runs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/program"
	"continuum/resolver"
)

// An Observation is one look at a system.
type Observation struct {
	Documents  []Document
	Problems   []error // one for each input that could not be read
	NearMisses []error // one for each document that nearly matched an entity's "when"
}

// A Document is one document, and where and when it is from.
type Document struct {
	JSON     []byte
	Entities []string // as in check.Routed
	File     string
	Line     int
	Made     time.Time // zero if the source does not say
}

// LoadBefore reads what a run needs to know first. policy may be nil.
func LoadBefore(s *service.State, policy *govern.Policy) (before Before, err error) {
	_, err = s.Transact(true, func(tx *store.Tx) (err error) {
		before, err = ReadBefore(tx, policy)
		return err
	})
	return before, err
}

// clockSkew is how far the clock of a file server may be ahead of this one.
const clockSkew = time.Minute

// Into prepares the observation's documents for a run. A bad document is returned as the observer's failure, and the rest are still judged.
func (o *Observation) Into(in *Input) (failure error) {
	report, problems := sha256.New(), o.Problems
	for _, d := range o.Documents {
		report.Write(d.JSON)
		if err := in.add(d); err != nil {
			problems = append(problems, &input.Problem{File: d.File, Position: diag.Position{Line: d.Line}, Err: err})
		}
	}
	problems = append(problems, o.NearMisses...) // last, so that the failure names bad input first
	if in.Documents != nil {
		in.Report = hex.EncodeToString(report.Sum(nil)[:16])
	}
	if len(problems) > 1 {
		return fmt.Errorf("%w; and %d more", problems[0], len(problems)-1)
	}
	return errors.Join(problems...)
}

// add prepares one check of a document for each of its entities.
func (in *Input) add(d Document) error {
	var document PreparedDocument
	switch age := time.Since(d.Made); {
	case d.Made.IsZero():
		document.MustChange = statesItsTime(d.JSON)
	case age > -clockSkew:
		document.Age = age
	default: // a date in the future would keep a stuck report fresh until then
		document.MustChange = true
	}
	for _, entity := range d.Entities {
		check, err := in.Policy.Prepare(govern.Request{
			JSON: d.JSON, Entity: entity, File: d.File, Line: d.Line,
			Watch: func(r *resolver.Resolution) bool { return in.Traces || r.Verdict != resolver.Passed },
		})
		if err != nil {
			return err
		}
		document.Check = check
		in.Documents = append(in.Documents, document)
	}
	return nil
}

// statesItsTime reports whether a document has a timestamp of its own. If such a report does not change, its source has stopped.
func statesItsTime(document []byte) bool {
	const names = "timestamp time ts date datetime now asof updated updatedat lastupdated lastupdate generated generatedat checked checkedat lastchecked reportedat servertime currenttime"
	var members map[string]jsontext.Value
	_ = json.Unmarshal(document, &members) // what is not an object states nothing
	for name := range members {
		if english.Among(strings.Join(english.NameWords(name), ""), names) {
			return true
		}
	}
	return members["entity_state"] != nil && statesItsTime(members["entity_state"])
}

// Conclude judges a run, and commits its verdict with its alert. If the state refuses the policy, the run is recorded as a failure.
func Conclude(s *service.State, in Input) (result *Result, err error) {
	apply := func(tx *store.Tx) (err error) {
		result, err = in.Apply(tx)
		return err
	}
	if in.Before.Records == 0 && (in.Policy == nil || !in.Observed) {
		return nil, ErrUnbound // return before a mistyped path is created as a directory
	}
	// Try read-only first, so that a run with nothing new does not make writers wait for a sync.
	if in.OnlyNews {
		if err := s.Store().View(apply); err != nil || !result.Recorded {
			return result, err
		}
	}
	warning, err := s.Transact(false, apply)
	if errors.Is(err, govern.ErrOtherPolicy) {
		in.Policy, in.Documents, in.Failure = nil, nil, Fault(ThePolicy, strings.Replace(err.Error(), govern.AcceptCommand, in.AcceptCommand, 1))
		warning, err = s.Transact(false, apply)
	}
	if err != nil {
		return nil, err
	}
	if warning != nil {
		result.Notices = append(result.Notices, "warning: "+warning.Error())
	}
	return result, nil
}

// ClaimAlerts takes the unsent alerts for some channels. If it gets any Batches, FinishDelivery must follow.
func ClaimAlerts(s *service.State, channels []string) (*Delivery, error) {
	d := new(Delivery)
	_, err := s.Store().Update(func(tx *store.Tx) error { return d.Claim(tx, channels) })
	return d, err
}

// FinishDelivery records what arrived.
func FinishDelivery(s *service.State, d *Delivery) error {
	_, err := s.Store().Update(d.Finish)
	return err
}

// EndOutage records that the state can be used again. Every watcher that saw the outage says so, and it counts once.
func EndOutage(s *service.State, number int64) error {
	_, err := s.Store().Update(func(tx *store.Tx) error {
		kept := loadSchedule(tx)
		if kept.Outages == number {
			kept.Outages++
			kept.save(tx, govern.Alerted, "the state could not be used for a time")
		}
		return tx.Err()
	})
	return err
}

// ExitCodeOfRun returns the exit code for a run. Violations milder than failOn do not count.
func ExitCodeOfRun(run Run, failOn program.Effects) service.ExitCode {
	switch effect := program.ParseEffect(run.Action); {
	case run.Condition == Failing:
		return service.BadInput
	case effect >= cmp.Or(failOn, program.Warn):
		return service.Violation
	case run.Doubt || run.Failure != "" || run.Undeliverable != "":
		return service.Undecided
	}
	return service.Holds
}
