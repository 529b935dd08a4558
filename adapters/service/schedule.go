package service

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/store"
	"continuum/lang"
	"continuum/lang/diag"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/rift"
)

// An Observation is one look at a system.
type Observation struct {
	Documents []Sighting
	Problems  []error // of what could not be read
}

// A Sighting is one document, and where and when it is from.
type Sighting struct {
	JSON []byte
	File string
	Line int
	Made time.Time // zero if the source does not say
}

type notingFiles struct{ opened *[]string }

func (n notingFiles) Open(name string) (fs.File, error) {
	*n.opened = append(*n.opened, filepath.FromSlash(name))
	return hostFiles{}.Open(name)
}

// CompileFollowed is CompilePolicy, and returns the files that it tried to read too.
func CompileFollowed(path string, set map[string]string) (compiled *program.Program, files []string, err error) {
	if rift.IsProgram(path) {
		compiled, err = CompilePolicy(path, set)
		return compiled, []string{path}, err
	}
	compiled, err = lang.CompileFile(filepath.ToSlash(path), lang.Options{Files: notingFiles{&files}, Set: set})
	return compiled, slices.Clone(files), unreadable(path, err)
}

// Outlook reads what a run needs to know first. policy may be nil.
func (s *State) Outlook(policy *govern.Policy) (outlook govern.Outlook, err error) {
	_, err = s.transact(true, func(tx *store.Tx) (err error) {
		outlook, err = govern.ReadOutlook(tx, policy)
		return err
	})
	return outlook, err
}

// clockSkew is how far the clock of a file server may be ahead of this one.
const clockSkew = time.Minute

// Into reads the observation for a round. A bad document fails the observer,
// and the rest are still judged.
func (o *Observation) Into(round *govern.Round, entity string) (failure error) {
	report, problems := sha256.New(), o.Problems
	for _, d := range o.Documents {
		report.Write(d.JSON)
		check, err := round.Policy.Prepare(govern.Request{
			JSON: d.JSON, Entity: entity, File: d.File, Line: d.Line,
			Watch: func(r *resolver.Resolution) bool { return round.Traces || r.Verdict != resolver.Passed },
		})
		if err != nil {
			problems = append(problems, &input.Problem{File: d.File, Position: diag.Position{Line: d.Line}, Err: err})
			continue
		}
		sighting := govern.Sighting{Check: check}
		// A date that is still to come would keep a stuck report fresh until then.
		if age := time.Since(d.Made); !d.Made.IsZero() && age > -clockSkew {
			sighting.Age, sighting.Dated = age, true
		}
		round.Sightings = append(round.Sightings, sighting)
	}
	if round.Sightings != nil {
		round.Report = hex.EncodeToString(report.Sum(nil)[:16])
	}
	if len(problems) > 1 {
		return fmt.Errorf("%w; and %d more", problems[0], len(problems)-1)
	}
	return errors.Join(problems...)
}

// Conclude judges a round, and commits its verdict with its alert. A policy that
// the state turns away is the round's failure.
func (s *State) Conclude(round govern.Round) (account *govern.Account, err error) {
	apply := func(tx *store.Tx) (err error) {
		account, err = round.Apply(tx)
		return err
	}
	if round.Before.Records == 0 && (round.Policy == nil || !round.Observed) {
		return nil, govern.ErrUnbound // before the path, which may be mistyped, becomes a folder
	}
	// A look that finds nothing new keeps no writer waiting for a sync.
	if round.OnlyNews {
		if err := s.store.View(apply); err != nil || !account.Recorded {
			return account, err
		}
	}
	warning, err := s.transact(false, apply)
	if errors.Is(err, govern.ErrOtherPolicy) {
		round.Policy, round.Sightings, round.Failure = nil, nil, govern.Fault(govern.ThePolicy, err.Error())
		warning, err = s.transact(false, apply)
	}
	if err != nil {
		return nil, err
	}
	if warning != nil {
		account.Notices = append(account.Notices, "warning: "+warning.Error())
	}
	return account, nil
}

// ClaimAlerts takes the unsent alerts for some channels. If it gets any Parcels, FinishDelivery must follow.
func (s *State) ClaimAlerts(channels []string) (*govern.Delivery, error) {
	d := new(govern.Delivery)
	_, err := s.store.Update(func(tx *store.Tx) error { return d.Claim(tx, channels) })
	return d, err
}

// FinishDelivery records what arrived.
func (s *State) FinishDelivery(d *govern.Delivery) error {
	_, err := s.store.Update(d.Finish)
	return err
}

// StatusOfRun returns the exit status that a run stands for. Violations milder than failOn do not count.
func StatusOfRun(run govern.Run, failOn program.Effects) ExitStatus {
	switch effect := program.ParseEffect(run.Action); {
	case run.Condition == govern.Failing:
		return BadInput
	case effect >= cmp.Or(failOn, program.Warn):
		return Violation
	case run.Doubt || run.Failure != "" || run.Undeliverable != "":
		return Undecided
	}
	return Holds
}
