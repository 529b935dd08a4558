package check

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"continuum/adapters/internal/input"
	"continuum/resolver"
)

// maxGathered bounds the documents of a run with joins, which are all held, as
// JSON, so that a pipe can be one of its inputs and no file is parsed twice.
const maxGathered = 1 << 30

// A held is an offer that outlives its batch, or a problem.
type held struct {
	offer
	problem *input.Problem
}

// gather reads every document before any is judged. It returns what joins read,
// and a feed of the documents to judge and of all the problems.
func (c *Check) gather(router *router, sources input.Sources, judged feed) (*resolver.Run, feed, error) {
	g := &gathering{Check: c, router: router, run: c.Policy.NewRun(), resolver: c.Policy.NewResolver(), names: map[string]string{}}
	g.add(judged, true)
	if c.With != nil {
		sources.Paths, sources.Skipped, sources.AlwaysNamed = c.With, nil, true
		reader := input.NewReader(sources)
		defer reader.Close()
		g.add(router.feed(reader), false)
	}
	if g.bytes > maxGathered {
		return nil, nil, fmt.Errorf("a policy with joins holds all its documents, and these are over the limit of %d GiB", maxGathered>>30)
	}
	return g.run, func(*input.Batch) (share, bool) {
		const perShare = 64
		next := g.kept[:min(perShare, len(g.kept))]
		g.kept = g.kept[len(next):]
		return share{each: func(visit func(offer, *input.Problem)) {
			for _, h := range next {
				visit(h.offer, h.problem)
			}
		}}, len(next) > 0
	}, nil
}

type gathering struct {
	*Check
	router   *router
	run      *resolver.Run
	resolver *resolver.Resolver
	kept     []held
	bytes    int

	names map[string]string // the first name of each file, by its path without links
	file  *input.Source     // of the last document
	last  resolver.Source
}

// add parses on every core, and then numbers the documents in order.
func (g *gathering) add(next feed, judged bool) {
	var shares []*[]held
	var reading sync.Mutex
	take := func(batch *input.Batch) (share, *[]held) {
		reading.Lock()
		defer reading.Unlock()
		s, more := next(batch)
		g.bytes += s.size
		if !more || g.bytes > maxGathered {
			return s, nil
		}
		shares = append(shares, new([]held))
		return s, shares[len(shares)-1]
	}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var batch input.Batch
			for s, into := take(&batch); into != nil; s, into = take(&batch) {
				s.each(func(o offer, problem *input.Problem) {
					if problem == nil {
						o.Document = o.Clone()
					}
					*into = append(*into, held{o, problem})
				})
			}
		})
	}
	workers.Wait()
	for _, s := range shares {
		for _, h := range *s {
			g.addOne(h, judged)
		}
	}
}

func (g *gathering) addOne(h held, judged bool) {
	if h.problem != nil {
		g.run.Spoil(h.problem.File)
		g.kept = append(g.kept, h)
		return
	}
	h.source = g.sourceOf(h.Document)
	options := resolver.Options{Entity: g.Entity}
	h.describe(&options)
	if joined := g.router.joinedBy(h.Source); joined != nil {
		options.Entities = slices.Concat(options.Entities, joined)
	}
	onlyJoined := g.router.isOnlyJoined(h.Source)
	if onlyJoined {
		options.Entity = ""
	}
	if err := g.run.Add(h.JSON, options); err != nil {
		g.kept = append(g.kept, held{problem: h.Locate(err)})
		return
	}
	// A document that is nearly of a kind may be the one that a join is looking for.
	h.problem = g.nearMiss(h.offer, options)
	if h.problem != nil {
		g.run.Spoil(h.File)
	}
	switch {
	case judged && !onlyJoined:
		g.kept = append(g.kept, held{offer: h.offer})
	case h.problem != nil:
		g.kept = append(g.kept, h)
	}
}

func (g *gathering) nearMiss(o offer, options resolver.Options) *input.Problem {
	if options.Entities == nil && options.Entity == "" {
		options.Entities = g.router.piped
	}
	for _, entity := range g.Policy.Program().Entities {
		if entity.Joined && entity.When != nil && entity.In == "" && !slices.Contains(options.Entities, entity) {
			options.Entities = append(slices.Clip(options.Entities), entity)
		}
	}
	snapshots, _ := g.resolver.Decode(o.JSON, options) // bad input is reported when it is judged
	return nearMissOf(g.resolver, o, snapshots)
}

// sourceOf gives a file that is read twice, under any names, the same sources.
func (g *gathering) sourceOf(document *input.Document) resolver.Source {
	if document.Source != g.file {
		path, err := filepath.Abs(document.File)
		if resolved, unresolved := filepath.EvalSymlinks(path); err == nil && unresolved == nil {
			path = resolved
		}
		if g.names[path] == "" {
			g.names[path] = document.File
		}
		g.file, g.last = document.Source, resolver.Source{File: g.names[path]}
	}
	g.last.Index++
	if document.Line != g.last.Line {
		g.last.Line, g.last.Index = document.Line, 0
	}
	return g.last
}
