package service

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
)

// A StoredCheck is one run of a policy over documents, against a state.
type StoredCheck struct {
	Policy  *govern.Policy
	State   *State
	Sources input.Sources
	Entity  string
	Now     time.Time // for documents with no timestamp; zero for the state's clock
	DryRun  bool
	FailOn  program.Effects

	// Render appends a result to the output. It may be nil.
	Render   func(dst []byte, result *govern.Result) []byte
	Output   io.Writer
	Problems io.Writer
	// Refuse, unless it is nil, appends bad input to the output, in place of Problems.
	Refuse func(dst []byte, problem *input.Problem) []byte
}

// A pending is a document on its way through a transaction.
type pending struct {
	check   *govern.Check
	answer  *govern.Answer
	problem *input.Problem
}

// Run checks the documents in order. Those that arrive together share a commit,
// and none is answered before it. An error means that the state cannot be used:
// what was answered stands, and the rest changed nothing.
func (c *StoredCheck) Run() (totals Totals, err error) {
	const maxTogether = 256
	if c.Entity != "" {
		if err := c.Policy.CheckEntity(c.Entity); err != nil {
			return totals, err
		}
	}
	reader := input.NewReader(c.Sources)
	defer reader.Close()
	for batch := new(input.Batch); err == nil && reader.Next(batch); {
		var waiting []pending
		for document, problem := range batch.Documents() {
			waiting = append(waiting, c.prepare(document, problem))
			if len(waiting) == maxTogether {
				err, waiting = c.settle(waiting, &totals), nil
				if err != nil {
					return totals, err
				}
			}
		}
		err = c.settle(waiting, &totals)
	}
	return totals, err
}

func (c *StoredCheck) prepare(document *input.Document, problem *input.Problem) pending {
	if problem != nil {
		return pending{problem: problem}
	}
	check, err := c.Policy.Prepare(govern.Request{
		JSON: document.JSON, Entity: c.Entity, Now: c.Now, DryRun: c.DryRun, File: document.File, Line: document.Line,
	})
	if err != nil {
		return pending{problem: document.Locate(err)}
	}
	return pending{check: check}
}

func (p *pending) apply(tx *store.Tx) (err error) {
	if p.check == nil {
		return nil
	}
	p.answer, err = p.check.Apply(tx)
	if _, bad := errors.AsType[govern.BadInput](err); bad {
		p.problem = (&input.Document{File: p.check.File, Line: p.check.Line}).Locate(err)
		return tx.Err()
	}
	return err
}

func (c *StoredCheck) settle(waiting []pending, totals *Totals) error {
	if slices.ContainsFunc(waiting, func(p pending) bool { return p.check != nil }) {
		warning, err := c.State.Transact(c.DryRun, func(tx *store.Tx) error {
			for i := range waiting {
				if err := waiting[i].apply(tx); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if warning != nil {
			c.tell("warning: " + warning.Error())
		}
	}
	var out []byte
	for _, p := range waiting {
		if p.problem != nil {
			totals.countProblem(p.problem)
			if c.Refuse != nil {
				out = c.Refuse(out, p.problem)
			} else {
				_, _ = fmt.Fprintln(c.Problems, p.problem) // the exit status says it too
			}
			continue
		}
		out = c.report(out, p.answer, totals)
	}
	if _, err := c.Output.Write(out); err != nil && len(out) > 0 {
		return fmt.Errorf("the checks are recorded, but their results cannot be written: %w", err)
	}
	return nil
}

func (c *StoredCheck) tell(notice string) {
	_, _ = fmt.Fprintln(c.Problems, plain.Escaped(c.State.Name+": "+notice))
}

func (c *StoredCheck) report(out []byte, answer *govern.Answer, totals *Totals) []byte {
	for _, notice := range answer.Notices {
		c.tell(notice)
	}
	if answer.Repeat {
		c.tell(fmt.Sprintf("this request_id was answered in record %d; that answer is repeated, and counts once", answer.Record))
	}
	var effects program.Effects
	undecided := false
	for i := range answer.Results {
		result := &answer.Results[i]
		effects, undecided = effects|result.Effects, undecided || result.Suspended || result.Verdict == resolver.Undecided
		if c.Render != nil {
			out = c.Render(out, result)
		}
	}
	totals.countDocument(len(answer.Results) > 0, effects, undecided, c.FailOn)
	return out
}
