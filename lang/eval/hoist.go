package eval

import (
	"slices"

	"continuum/lang/value"
)

// A dependence is what the value of a node depends on.
type dependence struct {
	locals   []int // the variables that are bound outside it
	slots    bool  // the fields of the snapshot, or of the record whose named expression it is in
	document bool  // the time, the history, or which document is being judged
	run      bool
}

// depends is for use while lowering, since it fills a cache.
func (n *node) depends() *dependence {
	if n.dependence != nil {
		return n.dependence
	}
	d := new(dependence)
	n.dependence = d
	if n.constant {
		return d
	}
	d.slots = n.op == opName
	d.document = n.op == "now" || n.op == opOthers || n.measured != nil
	d.run = n.op == opEvery || n.op == opOthers
	if n.op == opVariable {
		d.locals = []int{n.local}
	}
	for i, arg := range n.args {
		inner := arg.depends()
		d.slots = d.slots || inner.slots && (n.op != opInnerLet || i == 0)
		d.document, d.run = d.document || inner.document, d.run || inner.run
		for _, local := range inner.locals {
			bound := n.binds && i == 1 && (local == n.local || n.loop != nil && local == n.local+1)
			if !bound && !slices.Contains(d.locals, local) {
				d.locals = append(d.locals, local)
			}
		}
	}
	return d
}

// onRunAlone reports whether a value is the same for every document of a run.
func (d *dependence) onRunAlone() bool { return d.run && !d.slots && !d.document && d.locals == nil }

// costly reports whether a node is worth remembering: it loops, or builds a collection.
func (n *node) costly() bool {
	switch n.op {
	case opName, opVariable, opMember, opPresent, opEvery, opOthers:
		return false
	case opLet:
		return n.args[0].inner().costly()
	}
	return !n.constant && (n.loop != nil || n.typ.Elem != nil || slices.ContainsFunc(n.args, func(arg *node) bool { return arg.joined() != nil }))
}

// hoist makes a costly node, which has just been lowered, remember its value for as
// long as that cannot change: for a run, or for the outermost loop that it does not
// depend on. It is still evaluated only if it is reached. A remembered list is also
// the same list each time, which lets it be indexed.
func (l *lowering) hoist(n *node) {
	if len(l.loops) == 0 && l.joins == nil || n.hoisted || !n.costly() {
		return
	}
	d, eval := n.depends(), n.eval
	owner := slices.IndexFunc(l.loops, func(outer *loop) bool { return d.locals == nil || slices.Max(d.locals) < outer.first })
	switch {
	case d.onRunAlone():
		n.eval = forRun(n, eval)
	case owner >= 0:
		cell := l.scope.locals
		l.scope.locals++
		l.loops[owner].cells = append(l.loops[owner].cells, cell)
		n.eval = forLoop(cell, eval)
	default:
		return
	}
	n.hoisted, n.test = true, nil
	n.complete()
}

func forRun(n *node, eval func(*Frame) value.Value) func(*Frame) value.Value {
	return func(f *Frame) value.Value {
		if f.Run == nil {
			return eval(f)
		}
		result := f.share(sharedKey{node: n}, func(result *sharedResult) { result.value = eval(f) })
		if f.fault.at == nil {
			f.fault = result.fault
		}
		return result.value
	}
}

// forLoop keeps a value in a local, which its loop empties whenever it starts.
func forLoop(cell int, eval func(*Frame) value.Value) func(*Frame) value.Value {
	return func(f *Frame) value.Value {
		// An explanation may evaluate a part of a loop by itself.
		if f.loops > 0 && f.locals[cell].Usable() {
			return f.locals[cell]
		}
		v := eval(f)
		if f.fault.at == nil {
			f.locals[cell] = v
		}
		return v
	}
}
