package main

import (
	"time"

	"continuum/adapters/peers/workload"
	"continuum/resolver"
	"continuum/resolver/snapshot"
	"continuum/resolver/trace"
)

// over returns a side that takes each of the inputs in turn.
func over[In, Out any](name string, inputs []In, run func(In) Out) *side {
	return &side{name: name, run: func() {
		for _, input := range inputs {
			run(input)
		}
	}}
}

func resolve(w *workload.Workload) func([]byte) []resolver.Resolution {
	r, options := compile(w).NewResolver(), resolver.Options{Now: time.Now()}
	return func(document []byte) []resolver.Resolution { return must(r.Resolve(document, options)) }
}

// raceFromBytes returns the peers' sides, timed beside ours.
func raceFromBytes(b *bench, w *workload.Workload, pool [][]byte, ours *side, peers []peer, decode func([]byte, workload.Document) error) []*side {
	sides := []*side{ours}
	for _, p := range peers {
		sides = append(sides, over(p.name, pool, p.fromBytes(w, decode)))
	}
	b.race(len(pool), sides...)
	return sides[1:]
}

func measureBytes(b *bench, w *workload.Workload) {
	ours := over("Continuum", w.Pool(), resolve(w))
	theirs := raceFromBytes(b, w, w.Pool(), ours, peersOf(w), workload.Decode)
	b.report(w.Name, ours, fastest(theirs), 2)
	b.report(w.Name, ours, theirs[len(theirs)-1], 25)
}

// measureShuffled is the worst case for our decoder, which expects keys in an
// order that it has seen.
func measureShuffled(b *bench, w *workload.Workload) {
	pool := w.Shuffled()
	ours := over("Continuum", pool, resolve(w))
	b.report(w.Name, ours, fastest(raceFromBytes(b, w, pool, ours, append(exprPeers(w), celPeer(w)), workload.Decode)), 0)
}

func measureJX(b *bench, w *workload.Workload) {
	ours := over("Continuum", w.Pool(), resolve(w))
	b.report(w.Name, ours, fastest(raceFromBytes(b, w, w.Pool(), ours, exprPeers(w), newJXDecoder())), 2)
}

// measureTrace sets our whole trace against the peers' bare verdict.
func measureTrace(b *bench, w *workload.Workload) {
	var text []byte
	verdict := resolve(w)
	ours := over("Continuum", w.Pool(), func(document []byte) []byte {
		text = trace.AppendText(text[:0], &verdict(document)[0], trace.Options{})
		return text
	})
	b.report(w.Name, ours, fastest(raceFromBytes(b, w, w.Pool(), ours, append(exprPeers(w), celPeer(w)), workload.Decode)), 1/1.5)
}

func measureDecoded(b *bench, w *workload.Workload) {
	policy, pool := compile(w), w.Pool()
	snapshots := make([][]snapshot.Snapshot, len(pool))
	for i, document := range pool {
		snapshots[i] = must(policy.NewResolver().Decode(document, resolver.Options{}))
	}
	sides := []*side{over("Continuum", snapshots, policy.NewResolver().Judge)}
	for _, p := range peersOf(w) {
		inputs := make([]any, len(pool))
		for i, data := range pool {
			document := w.NewDocument()
			check(workload.Decode(data, document))
			inputs[i] = p.prepare(document, true)
		}
		sides = append(sides, over(p.name, inputs, p.judge))
	}
	b.race(len(pool), sides...)
	b.report(w.Name, sides[0], fastest(sides[1:]), 3)
}
