package eval

import (
	"slices"
	"sort"
	"strings"
	"time"
	_ "time/tzdata" // "today Europe/Paris" must work where the system has no zones

	"github.com/expr-lang/expr/ast"

	"continuum/lang/value"
)

// A window is the stretch of history that a function looks at. The zero
// window is all of it.
type window struct {
	length time.Duration
	zone   *time.Location // if not nil, it covers the current period there
	period period
	last   bool // only the latest entry
}

// entries returns the history within the window that ends at f.Time, or the
// reason why it cannot.
func (w window) entries(f *Frame) (entries []State, reason string) {
	switch last := len(f.History) - 1; {
	case !f.HasHistory:
		return nil, noHistory
	case last >= 0 && !f.Time.IsZero() && f.History[last].Time.After(f.Time):
		return nil, "cannot use a history that has an entry later than the snapshot"
	case w.last && f.Baseline != nil:
		return f.Baseline, ""
	case w.last:
		return f.History[max(last, 0):], ""
	case w == window{}:
		return f.History, ""
	case f.Time.IsZero():
		return nil, noTime
	}
	before, _ := w.start(f.Time)
	return f.History[sort.Search(len(f.History), func(i int) bool { return f.History[i].Time.After(before) }):], ""
}

// start returns the last moment before the window that ends now, if it has one.
func (w window) start(now time.Time) (before time.Time, bounded bool) {
	if w.zone != nil {
		return w.period.start(now.In(w.zone)).Add(-time.Nanosecond), true
	}
	return now.Add(-w.length), w.length > 0
}

// entries is window.entries for a function over time, which it fails if need be.
func (f *Frame) entries(n *node) []State {
	entries, reason := n.window.entries(f)
	if reason != "" {
		f.fail(n, reason)
	}
	if !f.spend(n, stepsPerLongOp) {
		return nil
	}
	return entries
}

// window sets the window of n from an optional argument.
func (c call) window(n *node, position int) (ok bool) {
	if position >= len(c.inputs) {
		return true
	}
	arg := c.lower(c.inputs[position])
	if arg == nil {
		return false
	}
	text := arg.value.Text()
	if period, zone, ok := parsePeriod(text); ok {
		location, err := time.LoadLocation(zone)
		if err != nil || zone == "Local" {
			c.errorf(arg.source, "%q is not a time zone", zone).WithFix(`name one such as "today Europe/Paris"`)
			return false
		}
		n.window.zone, n.window.period = location, period
		return true
	}
	n.window.length, _ = parseLength(text)
	if n.window.length <= 0 {
		c.errorIn(arg, "%s is not a window", arg.text()).WithFix(`write fixed text: "24 hours", "today", "this week", "this month" or "today Europe/Paris"`)
	}
	return n.window.length > 0
}

// measure lowers what a function over time evaluates in each snapshot, and
// gathers what that uses in n.measured. alsoNow says that the current
// snapshot is one of them.
func (c call) measure(n *node, source ast.Node, want *class, alsoNow bool) *node {
	outer, visible := c.uses, c.bound
	c.uses, c.bound = uses{}, slices.Clone(visible)
	for i := range c.bound {
		c.bound[i].hidden = true
	}
	loops := c.loops
	c.loops = nil // nothing in another snapshot stays the same across a loop in this one
	arg := c.lower(source)
	c.loops = loops
	inner := c.uses
	c.uses, c.bound = outer, visible
	c.depth = max(c.depth, inner.depth)
	n.measured.include(&inner, n.measured.addField)
	if alsoNow {
		c.include(&inner, c.addField)
	}
	if want != nil {
		arg = c.require(arg, *want, c.name)
	}
	if arg != nil && n.measured.overTime != nil {
		c.errorf(source, "one function over time cannot be used inside another")
		return nil
	}
	if arg != nil && inner.joins != nil {
		c.errorf(source, "a function over time cannot read other documents, which a history does not keep")
		return nil
	}
	n.args = append(n.args, arg)
	return arg
}

// in evaluates an argument of n in an earlier snapshot.
func (f *Frame) in(entry *State, n, arg *node) value.Value {
	if !f.spend(n, min(n.measured.size, MaxNodes)) {
		return value.Value{}
	}
	current := f.State
	f.State = *entry
	v := arg.eval(f)
	f.State = current
	if f.fault.at != nil {
		f.fault.entry = entry
	}
	return v
}

func (c call) overHistory() *node {
	n := &node{op: c.name, source: c.at, measured: new(uses)}
	var lowered bool
	switch c.name {
	case "previous":
		lowered = c.previous(n)
	case "happened", "happened_since":
		lowered = c.happened(n)
	default:
		lowered = c.totalOver(n)
	}
	if !lowered {
		return nil
	}
	c.overTime, c.outside = append(c.overTime, n), true
	return n.complete()
}

func (c call) previous(n *node) bool {
	if !c.takes(1, 1) {
		return false
	}
	arg := c.measure(n, c.inputs[0], nil, false)
	if arg == nil {
		return false
	}
	if holdsRecords(arg.typ) {
		c.errorf(arg.source, "previous cannot return a record").WithFix("take its field inside: previous(record.field)")
		return false
	}
	n.typ, n.lookup, n.window = arg.typ, arg.lookup, window{last: true}
	n.eval = func(f *Frame) value.Value {
		entries := f.entries(n)
		if len(entries) == 0 {
			return f.fail(n, noPrevious)
		}
		return f.in(&entries[0], n, arg)
	}
	return true
}

func (c call) happened(n *node) bool {
	conditions := 1
	if c.name == "happened_since" {
		conditions = 2
	}
	if !c.takes(conditions, conditions+1) {
		return false
	}
	for i, input := range c.inputs[:conditions] {
		if c.measure(n, input, &booleans, i == 1) == nil {
			return false
		}
	}
	ok := c.window(n, conditions)
	n.test = func(f *Frame) bool {
		entries := f.entries(n)
		// A reset counts in every later snapshot, and this one is later.
		f.witness = &f.State
		if conditions == 2 && n.args[1].test(f) {
			return false
		}
		if f.Past != nil {
			return f.happenedInPast(n)
		}
		for i := len(entries) - 1; i >= 0 && f.fault.at == nil; i-- {
			f.witness = &entries[i]
			if f.in(&entries[i], n, n.args[0]).Bool() {
				return true
			}
			if conditions == 2 && f.in(&entries[i], n, n.args[1]).Bool() {
				return false
			}
		}
		f.witness = nil
		return false
	}
	return ok
}

func (c call) totalOver(n *node) bool {
	if !c.takes(1, 2) {
		return false
	}
	function := strings.TrimSuffix(c.name, "_over")
	counts := function == "count"
	switch function {
	case "avg":
		function = "mean"
	case "count":
		function = "sum"
	}
	want, resultType := totalType(function)
	if counts {
		want = booleans
	}
	arg := c.measure(n, c.inputs[0], &want, true)
	ok := c.window(n, 1)
	if arg == nil {
		return false
	}
	n.typ = resultType(arg.typ)
	if counts {
		n.typ = integerType
	}
	n.eval = func(f *Frame) value.Value {
		t, entries := total{function: function}, f.entries(n)
		add := func(v value.Value) {
			if !counts {
				t.add(f, n, v)
			} else if v.Bool() {
				t.add(f, n, value.OfInt(1))
			}
		}
		current := arg.eval(f)
		if f.Past != nil {
			earlier := f.summary(n)
			entries, t.count = nil, earlier.Count
			if t.count > 0 {
				t.result = f.finite(n, earlier.Value)
			}
			if earlier.HasCurrent && (t.count > 0 || function == "sum") {
				return t.value(f, n)
			}
		}
		add(current)
		for i := 0; i < len(entries) && f.fault.at == nil; i++ {
			add(f.in(&entries[i], n, arg))
		}
		return t.value(f, n)
	}
	return ok
}
