package check

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/internal/report"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/resolver/snapshot"
)

// A Check is one run of a policy over documents.
type Check struct {
	Policy  *govern.Policy
	Sources input.Sources
	With    []string         // files and directories that joins read, and that are not judged
	Entity  string           // takes bare documents
	Now     func() time.Time // for documents with no timestamp
	FailOn  program.Effects  // milder violations are tolerated

	// Traces says how they are written to Output, unless Report is set.
	Traces Traces
	Output io.Writer
	// Report, unless it is nil, takes findings in place of traces, and is the Output.
	Report *report.Writer
	// Problems takes bad input, unless it is in a Report for CI.
	Problems io.Writer
}

// start returns the router, and the sources as it narrows them. They note in totals what they leave out.
func (c *Check) start(leftOut *Totals) (*router, input.Sources, error) {
	if c.Entity != "" {
		if err := c.Policy.CheckEntity(c.Entity); err != nil {
			return nil, c.Sources, err
		}
	}
	if c.With != nil && !c.Policy.Joins() {
		return nil, c.Sources, errors.New("--with gives documents to every(…) and others(…), and this policy uses neither")
	}
	router := newRouter(c.Policy.Program(), c.Entity)
	sources := router.choose(c.Sources)
	sources.Skipped = func(path string) { leftOut.countUncovered(unmatchedFile, path) }
	return router, sources, nil
}

// describe puts what is known of the document in the options.
func (o *offer) describe(options *resolver.Options) {
	options.Entities, options.Source, options.File, options.YAML = o.entities, o.source, true, o.Format == input.YAML
}

// resolve judges an offer with no state. A document that an entity nearly takes is
// also a problem, beside its resolutions for the others.
func (c *Check) resolve(r *resolver.Resolver, o *offer, options *resolver.Options) ([]resolver.Resolution, *input.Problem) {
	o.describe(options)
	snapshots, err := r.Decode(o.JSON, *options)
	if err != nil {
		return nil, o.Locate(err)
	}
	resolutions := r.Judge(snapshots)
	if len(resolutions) == len(snapshots) {
		return resolutions, nil
	}
	return resolutions, nearMissOf(r, *o, snapshots)
}

func nearMissOf(r *resolver.Resolver, o offer, snapshots []snapshot.Snapshot) *input.Problem {
	miss, found := r.NearMiss(snapshots)
	if !found {
		return nil
	}
	return &input.Problem{File: o.File, Position: o.Position(miss.Field.Path), Err: nearMiss{miss}}
}

// So that memory does not multiply with the number of cores, a worker with more
// output than this waits for the batches ahead of it, and one with more input
// works alone.
const (
	maxHeldOutput = 1 << 20
	maxHeldInput  = 128 << 10
	// collectAfter is the size of batch whose garbage is not left for the next to add to.
	collectAfter = 1 << 20
)

// Run checks every document, on all cores, and reports in input order. Bad
// input is counted and stops nothing; an error means that output was lost.
func (c *Check) Run() (Totals, error) {
	var leftOut Totals
	router, sources, err := c.start(&leftOut)
	if err != nil {
		return Totals{}, err
	}
	reader := input.NewReader(sources)
	defer reader.Close()
	r := &run{Check: c, next: router.feed(reader), lastDone: make(chan struct{})}
	if c.Policy.Joins() {
		r.joined, r.next, err = c.gather(router, sources, r.next)
	}
	if err != nil {
		return Totals{}, err
	}
	close(r.lastDone)
	r.work()
	r.workers.Wait()
	r.totals.finish(leftOut, sources)
	return r.totals, r.err
}

// A share is some offers, and the bytes that they take.
type share struct {
	each func(visit func(offer, *input.Problem))
	size int
}

// A feed returns the next share, if there is one, which may use the batch's memory. Calls must not overlap.
type feed func(*input.Batch) (share, bool)

func (r *router) feed(reader *input.Reader) feed {
	return func(batch *input.Batch) (share, bool) {
		more := reader.Next(batch)
		return share{func(visit func(offer, *input.Problem)) { r.each(batch.Documents(), visit) }, batch.Size()}, more
	}
}

// A run hands out batches. Each has a turn, which comes when the one before it
// is done; only the worker whose turn it is touches the output and the totals.
type run struct {
	*Check
	joined  *resolver.Run // nil unless the policy has joins
	workers sync.WaitGroup
	stopped atomic.Bool

	reading  sync.Mutex
	next     feed
	lastDone chan struct{}
	batches  int

	totals Totals
	err    error
}

type worker struct {
	*run
	batch    input.Batch
	share    share
	resolver *resolver.Resolver
	out      []byte
	turn     <-chan struct{}
}

func (r *run) work() {
	w := &worker{run: r, resolver: r.Policy.NewResolver()}
	for w.reading.Lock(); !w.stopped.Load() && w.take(); w.reading.Lock() {
		// Workers start as they are needed: one small file is done before another could.
		w.batches++
		if w.batches > 1 && w.batches <= runtime.GOMAXPROCS(0) {
			w.workers.Go(w.work)
		}
		done, size := make(chan struct{}), w.share.size
		w.turn, w.lastDone = w.lastDone, done
		if size <= maxHeldInput {
			w.reading.Unlock()
			w.finish(done)
			continue
		}
		<-w.turn
		w.finish(done)
		*w = (worker{run: r, resolver: r.Policy.NewResolver()})
		if size > collectAfter {
			runtime.GC()
		}
		w.reading.Unlock()
	}
	w.reading.Unlock()
}

func (w *worker) take() (more bool) {
	w.share, more = w.next(&w.batch)
	return more
}

// finish checks the batch, reports it in its turn, and passes the turn on.
func (w *worker) finish(done chan<- struct{}) {
	totals := w.check()
	w.flush()
	w.totals.add(totals)
	close(done)
}

func (w *worker) check() (totals Totals) {
	options := resolver.Options{Now: w.Now(), Entity: w.Entity, Run: w.joined}
	silent, mayWaive := w.Report == nil && w.Traces.None, hasWaivers(w.Policy.Program())
	w.share.each(func(o offer, problem *input.Problem) {
		var resolutions []resolver.Resolution
		if problem == nil {
			resolutions, problem = w.resolve(w.resolver, &o, &options)
		}
		// Most documents pass, and a quiet run has then nothing else to do.
		if silent && !mayWaive && problem == nil && len(resolutions) == 1 && resolutions[0].Verdict == resolver.Passed {
			totals.Passed++
			return
		}
		var outcome outcome
		for i := range resolutions {
			r := &resolutions[i]
			outcome.add(r.Verdict, r.Effects, r.Verdict == resolver.Failed && r.Count(resolver.Suspended) > 0)
			if mayWaive {
				totals.Waived += waivers(r)
			}
			if !silent {
				w.out = w.appendResolution(w.out, r, o.Document)
				w.limitOutput()
			}
		}
		totals.count(&o, outcome, problem, w.FailOn)
		if problem != nil {
			w.report(problem)
		}
	})
	return totals
}

func (w *worker) report(problem *input.Problem) {
	var printed bool
	w.out, printed = w.appendProblem(w.out, problem)
	if printed {
		w.limitOutput()
		return
	}
	w.flush()
	_, _ = fmt.Fprintln(w.Problems, problem) // the exit code says it too
}

func (w *worker) limitOutput() {
	if len(w.out) > maxHeldOutput {
		w.flush()
	}
}

func (w *worker) flush() {
	<-w.turn
	if len(w.out) > 0 && w.err == nil {
		if _, err := w.Output.Write(w.out); err != nil {
			w.err = fmt.Errorf("cannot write the results: %w", err)
			w.stopped.Store(true)
		}
	}
	w.out = w.out[:0]
}
