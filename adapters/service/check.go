package service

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
	"continuum/lang/program"
	"continuum/resolver"
)

// A Check is one run of a policy over documents.
type Check struct {
	Policy  *govern.Policy
	Sources input.Sources
	Entity  string           // takes bare documents
	Now     func() time.Time // for documents with no timestamp
	FailOn  program.Effects  // milder violations are tolerated

	// Render appends a resolution to the output. It is called from several
	// goroutines, and may be nil.
	Render   func(dst []byte, r *resolver.Resolution, from *input.Document) []byte
	Output   io.Writer
	Problems io.Writer
	// Refuse, unless it is nil, appends bad input to the output, in place of Problems.
	Refuse func(dst []byte, problem *input.Problem) []byte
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
	if c.Entity != "" {
		if err := c.Policy.CheckEntity(c.Entity); err != nil {
			return Totals{}, err
		}
	}
	r := &run{Check: c, reader: input.NewReader(c.Sources), lastDone: make(chan struct{})}
	defer r.reader.Close()
	close(r.lastDone)
	r.work()
	r.workers.Wait()
	return r.totals, r.err
}

// A run hands out batches. Each has a turn, which comes when the one before it
// is done; only the worker whose turn it is touches the output and the totals.
type run struct {
	*Check
	workers sync.WaitGroup
	stopped atomic.Bool

	reading  sync.Mutex
	reader   *input.Reader
	lastDone chan struct{}
	batches  int

	totals Totals
	err    error
}

type worker struct {
	*run
	batch    input.Batch
	resolver *resolver.Resolver
	out      []byte
	turn     <-chan struct{}
}

func (r *run) work() {
	w := &worker{run: r, resolver: r.Policy.NewResolver()}
	for w.reading.Lock(); !w.stopped.Load() && w.reader.Next(&w.batch); w.reading.Lock() {
		// Workers start as they are needed: one small file is done before another could.
		w.batches++
		if w.batches > 1 && w.batches <= runtime.GOMAXPROCS(0) {
			w.workers.Go(w.work)
		}
		done, size := make(chan struct{}), w.batch.Size()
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

// finish checks the batch, reports it in its turn, and passes the turn on.
func (w *worker) finish(done chan<- struct{}) {
	totals := w.check()
	w.flush()
	w.totals.add(totals)
	close(done)
}

func (w *worker) check() (totals Totals) {
	options := resolver.Options{Now: w.Now(), Entity: w.Entity, File: true}
	for document, problem := range w.batch.Documents() {
		if problem != nil {
			w.report(problem, &totals)
			continue
		}
		resolutions, err := w.resolver.Resolve(document.JSON, options)
		if err != nil {
			w.report(document.Locate(err), &totals)
			continue
		}
		totals.count(resolutions, w.FailOn)
		for i := 0; i < len(resolutions) && w.Render != nil; i++ {
			w.out = w.Render(w.out, &resolutions[i], document)
			if len(w.out) > maxHeldOutput {
				w.flush()
			}
		}
	}
	return totals
}

func (w *worker) report(problem *input.Problem, totals *Totals) {
	if errors.Is(problem, input.ErrEmptyFolder) {
		totals.EmptyFolders++
	} else {
		totals.Bad++
	}
	if w.Refuse != nil {
		w.out = w.Refuse(w.out, problem)
		if len(w.out) > maxHeldOutput {
			w.flush()
		}
		return
	}
	w.flush()
	_, _ = fmt.Fprintln(w.Problems, problem) // the exit status says it too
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
