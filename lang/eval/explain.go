package eval

import (
	"math"
	"slices"
	"strconv"
	"time"

	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// Limits of an explanation.
const (
	maxExplanationBytes = 4000
	maxCulprits         = 10
)

// An explainer says why a condition has its value, by evaluating its parts again.
type explainer struct {
	*Frame
	out   []byte
	limit int
}

// AppendWhy writes why a condition that was True or False is so.
func (*Scope) AppendWhy(dst []byte, e *Expr, f *Frame, holds bool) []byte {
	f.steps = -3 * MaxSteps // the parts of a costly expression are evaluated several times
	x := explainer{Frame: f, out: dst, limit: len(dst) + maxExplanationBytes}
	x.why(e.root, holds)
	if len(x.out) == len(dst) {
		x.say(e.Text, " is ", strconv.FormatBool(holds))
	}
	if len(x.out) > x.limit {
		x.say(" …")
	}
	return x.out
}

// AppendHolds writes that a condition is true, with the values that it read.
func (e *Expr) AppendHolds(dst []byte, f *Frame) []byte {
	inputs := e.inputs.Load()
	if inputs == nil {
		found := e.root.allInputs(make([]*node, 0, maxItemsShown))
		inputs = &found
		e.inputs.Store(inputs)
	}
	f.steps = 0
	x := explainer{Frame: f, out: append(append(dst, "holds: "...), e.Text...)}
	x.list(*inputs)
	return x.out
}

func (x *explainer) say(parts ...string) {
	for _, part := range parts {
		x.out = append(x.out, part...)
	}
}

func (x *explainer) is(n *node, want bool) bool {
	x.steps++
	v, ok := x.try(n)
	return ok && v.Bool() == want
}

func (x *explainer) full() bool { return len(x.out) > x.limit || x.steps > MaxSteps }

// why writes the reason that n, a condition, is holds.
func (x *explainer) why(n *node, holds bool) {
	if x.full() {
		return
	}
	switch n.op {
	case "not":
		x.why(n.args[0], !holds)
	case "and", "or":
		first := true
		x.parts(n, n.op, holds, &first)
	case opPresent:
		x.why(n.args[0], holds)
	case opBind:
		x.locals[n.local], _ = x.try(n.args[0])
		x.why(n.args[1], holds)
	case opChoice:
		chosen, branch := x.is(n.args[0], true), n.args[2]
		if chosen {
			branch = n.args[1]
		}
		x.why(n.args[0], chosen)
		if !branch.constant {
			x.say(", and ")
			x.why(branch, holds)
		}
	case opLet, opInnerLet:
		x.named(n, holds)
	case "all", "any", "none", "one":
		x.elements(n, holds)
	case "==", "!=", "<", "<=", ">", ">=", "in", "matches", "contains", "startsWith", "endsWith":
		x.relate(n.args[0], relation(n.op, holds), n.args[1])
	case "happened", "happened_since":
		x.happened(n, holds)
	default:
		x.say(n.bracketed(), " is ", strconv.FormatBool(holds))
		x.where(n)
	}
}

func (x *explainer) relate(left *node, relation string, right *node) {
	switch {
	case relation == "equals" && right.isLiteral():
		x.say(left.bracketed(), " is ", right.text())
	case relation == "equals" && left.isLiteral():
		x.say(right.bracketed(), " is ", left.text())
	default:
		x.operand(left)
		x.say(" ", relation, " ")
		x.operand(right)
	}
	x.where(left, right)
}

// happened names the snapshot that decided it.
func (x *explainer) happened(n *node, holds bool) {
	x.say(n.text(), " is ", strconv.FormatBool(holds))
	switch {
	case !x.is(n, holds):
	case x.witness == nil:
		x.say(" (no earlier snapshot in its window has ", n.args[0].text(), ")")
	case x.witness == &x.State:
		x.say(" (reset by this snapshot)")
	case holds:
		x.say(" (last at ", x.witness.Time.Format(time.RFC3339), ")")
	default:
		x.say(" (reset at ", x.witness.Time.Format(time.RFC3339), ")")
	}
}

// parts explains each part of a run of "and" or "or" that has the result's value.
func (x *explainer) parts(n *node, op string, holds bool, first *bool) {
	for _, arg := range n.args {
		switch {
		case x.full():
		case arg.op == op:
			x.parts(arg, op, holds, first)
		case x.is(arg, holds):
			// Each false part of "and" is a reason by itself; those of "or" are one together.
			if !*first && (op == "and") != holds {
				x.say("; ")
			} else if !*first {
				x.say(", and ")
			}
			*first = false
			x.why(arg, holds)
		}
	}
}

func (x *explainer) named(n *node, holds bool) {
	outer, body := x.Slots, n.args[len(n.args)-1]
	x.say(n.text(), " is ", strconv.FormatBool(holds))
	if n.op == opInnerLet {
		record, _ := x.try(n.args[0])
		if record.Kind() != value.Record {
			return
		}
		x.Slots = record.Items()
	}
	x.say(" (")
	x.why(body, holds)
	x.say(")")
	x.Slots = outer
}

// elements names the elements that decided a quantifier.
func (x *explainer) elements(n *node, holds bool) {
	l := n.loop
	list, _ := x.try(l.list)
	items, decisive, count := list.Items(), n.op != "all", 0
	if len(items) == 0 {
		x.say(l.list.text(), " is empty")
		return
	}
	for item, i := range l.decisive(x.Frame, decisive) {
		count++
		if count == 1 && n.op == "one" && !holds {
			x.say("more than one fits: ")
		}
		if count <= maxCulprits && !x.full() {
			if count > 1 {
				x.say("; ")
			}
			x.culprit(n, item, i)
			x.why(l.body, decisive)
		}
	}
	switch {
	case count > maxCulprits:
		x.say("; and ", strconv.Itoa(count-maxCulprits), " more")
	case count == 0 && x.steps <= MaxSteps:
		x.say(l.body.text(), " is ", strconv.FormatBool(!decisive), " for every element of ")
		x.operand(l.list)
		x.list(l.body.inputs(make([]*node, 0, maxItemsShown), n.local))
	}
}

// culprit names an element of a loop's sequence.
func (x *explainer) culprit(loop *node, item value.Value, index int) {
	list, place := loop.args[0], strconv.Itoa(index)
	if list.op == "values" {
		if table, _ := x.try(list.args[0]); index < len(table.Entries()) {
			list, place = list.args[0], plain.Quoted(table.Entries()[index].Key.Text())
		}
	}
	if at := x.originOf(item); at != nil && at.other != "" {
		x.say(at.name())
	} else {
		x.say(list.bracketed(), "[", place, "]")
	}
	if loop.record != nil && item.Kind() == value.Record {
		if label := loop.record.Label; label != nil && item.Items()[label.Slot].Kind() > value.Nil {
			x.say(" (", label.Name, " = ")
			x.out = AppendValue(x.out, item.Items()[label.Slot], label.Type)
			x.say(")")
		}
	}
	x.say(": ")
}

// isLiteral reports whether the text of n already shows its value.
func (n *node) isLiteral() bool {
	if n.op == "date" || n.op == "duration" {
		n = n.args[0]
	}
	return n.constant && n.op == opLiteral && !slices.ContainsFunc(n.args, func(arg *node) bool { return !arg.isLiteral() })
}

// operand writes a literal as it is, and anything else with its value.
func (x *explainer) operand(n *node) {
	if n.op == ".." || n.isLiteral() {
		x.say(n.text())
		return
	}
	x.say(n.bracketed())
	if v, ok := x.try(n); ok {
		x.equals(v, n.typ)
	}
}

// equals writes " = v", or " ≈ v" for a number whose decimals are cut short.
func (x *explainer) equals(v value.Value, typ *ir.Type) {
	sign := len(x.out)
	x.out = AppendValue(append(x.out, " = "...), v, typ)
	if v.Kind() == value.Number && typ.Numeric() && !v.IsDecimal() {
		if shown := string(x.out[sign+len(" = "):]); !value.Equal(value.ParseNumber(shown), v) {
			x.out = append(append(x.out[:sign], " ≈ "...), shown...)
		}
	}
}

// where lists the values that went into some nodes.
func (x *explainer) where(nodes ...*node) {
	var room [maxItemsShown]*node
	inputs := room[:0]
	for _, n := range nodes {
		inputs = n.allInputs(inputs)
	}
	x.list(inputs)
}

func (n *node) allInputs(list []*node) []*node {
	if n.isInput() {
		return list
	}
	return n.inputs(list, math.MaxInt)
}

func (x *explainer) list(inputs []*node) {
	start := len(x.out)
	for _, input := range inputs {
		before := len(x.out)
		if before == start {
			x.out = append(x.out, " (with "...)
		} else {
			x.out = append(x.out, ", "...)
		}
		x.out = append(x.out, input.text()...)
		if p := input.place; p != nil && p.local == ofSnapshot && x.Slots[p.slot].Usable() {
			x.out = x.appendSlot(append(x.out, " = "...), p.slot, input.typ)
		} else if v, ok := x.try(input); ok {
			x.equals(v, input.typ)
		} else {
			x.out = x.out[:before]
		}
	}
	if len(x.out) > start {
		x.out = append(x.out, ')')
	}
}

func (n *node) isInput() bool {
	switch n.op {
	case opName, opVariable, opMember, opLet, opInnerLet, "now":
		return true
	case opPresent:
		return n.args[0].isInput()
	}
	return n.measured != nil
}

// ownArgs returns the arguments that are evaluated where n is.
func (n *node) ownArgs() []*node {
	switch {
	case n.op == opLet || n.measured != nil:
		return nil
	case n.op == opInnerLet:
		return n.args[:1]
	}
	return n.args
}

// needs reports whether n reads a variable at or past the place unbound.
// Those declared further in have later places.
func (n *node) needs(unbound int) bool {
	return n.op == opVariable && n.local >= unbound || slices.ContainsFunc(n.ownArgs(), func(arg *node) bool { return arg.needs(unbound) })
}

// inputs gathers, up to the capacity of list, the names under n that have one
// value where n is.
func (n *node) inputs(list []*node, unbound int) []*node {
	if len(list) == cap(list) {
		return list
	}
	if n.isInput() && !n.needs(unbound) {
		if slices.ContainsFunc(list, func(seen *node) bool { return seen.text() == n.text() }) {
			return list
		}
		return append(list, n)
	}
	for i, arg := range n.ownArgs() {
		if n.binds && i == 1 {
			unbound = min(unbound, n.local)
		}
		list = arg.inputs(list, unbound)
	}
	return list
}

func relation(op string, holds bool) string {
	var yes, no string
	switch op {
	case "==":
		yes, no = "equals", "is not"
	case "!=":
		yes, no = "is not", "equals"
	case "matches":
		yes, no = op, "does not match"
	case "contains":
		yes, no = op, "does not contain"
	case "startsWith":
		yes, no = "starts with", "does not start with"
	case "endsWith":
		yes, no = "ends with", "does not end with"
	default:
		yes, no = "is "+op, "is not "+op
	}
	if holds {
		return yes
	}
	return no
}
