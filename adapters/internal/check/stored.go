package check

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/resolver"
)

// Stored says how a check uses a state.
type Stored struct {
	State  *service.State
	Now    time.Time // for documents with no timestamp; zero for the state's clock
	DryRun bool
}

// A storedRun holds the documents that wait for one commit.
type storedRun struct {
	*Check
	Stored
	resolver *resolver.Resolver
	waiting  []*pending
	totals   Totals
	err      error
}

// A pending is a document on its way through a transaction.
type pending struct {
	offer
	checks   []*govern.Check
	answers  []*govern.Answer
	findings []byte // for the Report
	problem  *input.Problem
}

// RunStored checks the documents in order, against a state. Those that arrive
// together share a commit, and none is answered before it. An error means that the
// state cannot be used: what was answered stands, and the rest changed nothing.
func (c *Check) RunStored(stored Stored) (Totals, error) {
	if c.With != nil {
		return Totals{}, errors.New("--with cannot be used with a state, which judges each document on its own")
	}
	var leftOut Totals
	router, sources, err := c.start(&leftOut)
	if err != nil {
		return Totals{}, err
	}
	r := &storedRun{Check: c, Stored: stored, resolver: c.Policy.NewResolver()}
	reader := input.NewReader(sources)
	defer reader.Close()
	for batch := new(input.Batch); r.err == nil && reader.Next(batch); r.settle() {
		router.each(batch.Documents(), r.add)
	}
	r.totals.finish(leftOut, sources)
	return r.totals, r.err
}

func (r *storedRun) add(o offer, problem *input.Problem) {
	const maxTogether = 256
	p := &pending{offer: o, problem: problem}
	if problem == nil {
		p.Document = o.Clone()
		r.prepare(p)
	}
	r.waiting = append(r.waiting, p)
	if len(r.waiting) == maxTogether {
		r.settle()
	}
}

func (r *storedRun) prepare(p *pending) {
	names, problem := r.entityNames(r.resolver, p.offer)
	p.problem = problem
	for _, name := range names {
		text := p.JSON
		if p.Format == input.YAML {
			// The log does not keep the format of a document.
			text = r.resolver.OctalsInDecimal(text, name)
		}
		check, err := r.Policy.Prepare(govern.Request{
			JSON: text, Entity: name, Now: r.Stored.Now, DryRun: r.DryRun, File: p.File, Line: p.Line,
			Watch: func(resolution *resolver.Resolution) bool {
				if r.Report != nil {
					p.findings = r.appendFindings(p.findings, resolution, p.Document)
				}
				return true
			},
		})
		if err != nil {
			p.checks, p.problem = nil, p.Locate(err)
			return
		}
		p.checks = append(p.checks, check)
	}
}

func (p *pending) apply(tx *store.Tx) error {
	p.answers, p.findings = nil, nil
	for _, check := range p.checks {
		answer, err := check.Apply(tx)
		if _, bad := errors.AsType[govern.BadInput](err); bad {
			p.problem = (&input.Document{File: p.File, Line: p.Line}).Locate(err)
			return tx.Err()
		}
		if err != nil {
			return err
		}
		p.answers = append(p.answers, answer)
	}
	return nil
}

func (r *storedRun) settle() {
	waiting := r.waiting
	r.waiting = nil
	if r.err == nil && slices.ContainsFunc(waiting, func(p *pending) bool { return p.checks != nil }) {
		r.err = r.commit(waiting)
	}
	if r.err != nil {
		return
	}
	var out []byte
	for _, p := range waiting {
		out = r.report(out, p)
	}
	if _, err := r.Output.Write(out); err != nil && len(out) > 0 {
		r.err = fmt.Errorf("the checks are recorded, but their results cannot be written: %w", err)
	}
}

func (r *storedRun) commit(waiting []*pending) error {
	warning, err := r.State.Transact(r.DryRun, func(tx *store.Tx) error {
		for _, p := range waiting {
			if err := p.apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && warning != nil {
		r.tell("warning: " + warning.Error())
	}
	return err
}

func (r *storedRun) tell(notice string) {
	_, _ = fmt.Fprintln(r.Problems, plain.Escaped(r.State.Name+": "+notice))
}

func (r *storedRun) report(out []byte, p *pending) []byte {
	var outcome outcome
	for _, answer := range p.answers {
		for _, notice := range answer.Notices {
			r.tell(notice)
		}
		if answer.Repeat {
			r.tell(fmt.Sprintf("this request_id was answered in record %d; that answer is repeated, and counts once", answer.Record))
		}
		for i := range answer.Results {
			result := &answer.Results[i]
			outcome.add(result.Verdict, result.Effects, result.Suspended)
			if r.Report == nil {
				out = r.Traces.appendStored(out, result)
			} else if answer.Repeat {
				out = r.appendRepeat(out, result, p.Document)
			}
		}
	}
	out = append(out, p.findings...)
	r.totals.count(&p.offer, outcome, p.problem, r.FailOn)
	if p.problem == nil {
		return out
	}
	out, printed := r.appendProblem(out, p.problem)
	if !printed {
		_, _ = fmt.Fprintln(r.Problems, p.problem) // the exit code says it too
	}
	return out
}
