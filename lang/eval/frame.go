package eval

import (
	"sync/atomic"
	"time"

	"continuum/lang/value"
)

// MaxSteps is the work that one evaluation may do before it is given up.
const MaxSteps = 10_000_000

// A State is an entity's values at one moment.
type State struct {
	Slots  []value.Value
	Time   time.Time // zero if unknown
	Flawed bool      // some slot is
}

// A Frame is what expressions are evaluated against. It is for one goroutine.
type Frame struct {
	State
	// History holds the earlier states, oldest first. HasHistory tells an
	// empty history from none.
	History    []State
	HasHistory bool
	// Past, if not nil, answers for all but previous.
	Past Past
	// Baseline, if not nil, is what previous reads in place of History.
	Baseline []State
	// Fuel falls by each step of every evaluation. The frame's owner may watch it to bound a whole check.
	Fuel int
	// Run, if not nil, has the other documents. Document is the number of this one in it, or 0.
	Run      *Run
	Document int

	locals   []value.Value
	numerals *[64]numeral
	steps    int
	fault    fault
	loops    int // that are running
	searched map[*node]*searched
	credit   int     // the steps that tables have earned
	finder   *finder // not nil while the slots have origins
	witness  *State  // the snapshot that last decided a happened; nil if none did
}

// A fault is the first thing that went wrong. Evaluation runs on after it, on
// zero Values, which spares every operation a check of its operands.
type fault struct {
	at     *node
	reason string       // follows the text of at
	entry  *State       // the history entry that was being read
	cell   *value.Value // the slot that had no usable value, if that is known
	loop   *node        // the outermost loop that was running; its variables are left as they were
}

// The faults that are handled rather than only shown.
const (
	unusableField = "has no usable value"
	noPrevious    = "has no earlier snapshot to read"
	overBudget    = "needs more than the limit of 10,000,000 steps"
	noHistory     = "needs a history, and the snapshot has none"
	noTime        = "needs the time, and the snapshot has no timestamp"
)

func (f *Frame) fail(at *node, reason string) value.Value {
	if f.fault.at == nil {
		f.fault = fault{at: at, reason: reason}
	}
	return value.Value{}
}

// failAt fails on a slot that has no usable value.
func (f *Frame) failAt(at *node, cell *value.Value) value.Value {
	if f.fault.at == nil {
		f.fault = fault{at: at, reason: unusableField, cell: cell}
	}
	return value.Value{}
}

// spend charges steps, and reports whether evaluation should go on.
func (f *Frame) spend(at *node, steps int) bool {
	steps = min(steps, MaxSteps+1)
	f.steps += steps
	f.Fuel -= steps
	if f.steps > MaxSteps {
		f.fail(at, overBudget)
	}
	return f.fault.at == nil
}

// What memory and time cost in steps.
const (
	stepsPerItemMade = 4
	bytesMadePerStep = 8
	bytesReadPerStep = 64
	stepsPerLongOp   = 100
	stepsPerParse    = 20 // of a time or a number, or to write one
)

// weight is what it costs to read a scalar, beyond the step of its node.
func weight(v value.Value) int {
	if v.IsLong() {
		return longWeight(v)
	}
	return len(v.Text()) / bytesReadPerStep
}

func longWeight(v value.Value) int {
	r := v.Rat()
	return stepsPerLongOp + (r.Num().BitLen()+r.Denom().BitLen())/4
}

// compare is value.Compare, with a charge for long numbers.
func (f *Frame) compare(n *node, a, b value.Value) int {
	if (a.IsLong() || b.IsLong()) && !f.spend(n, weight(a)+weight(b)) {
		return 0
	}
	return value.Compare(a, b)
}

// A Truth is the result of a condition.
type Truth uint8

// The zero Truth is not a pass.
const (
	Unknown Truth = iota
	True
	False
	NoPrevious // it reads the previous snapshot, and this is the first
)

// An Expr is a checked, lowered expression. It may be shared by goroutines.
type Expr struct {
	Text string // on one line, without comments

	root   *node
	test   func(*Frame) bool
	inputs atomic.Pointer[[]*node] // that AppendHolds shows, once it has
	uses
}

// Test evaluates a condition. It does not look at fields that it short-circuits
// past: see Doubtful.
func (e *Expr) Test(f *Frame) Truth {
	f.steps = 0
	holds := e.test(f)
	if f.fault.at != nil {
		return f.clearFault()
	}
	if holds {
		return True
	}
	return False
}

// Holding counts the conditions, from the first, that are true beyond doubt, and
// returns the result of the next if it has evaluated that. It stops at a nil one, and
// when the fuel is gone. Most rules hold, and this spares each of them several calls.
func (f *Frame) Holding(conditions []*Expr) (count int, next Truth, evaluated bool) {
	if f.Flawed {
		return 0, Unknown, false
	}
	for i, e := range conditions {
		if e == nil || e.outside || f.Fuel < 0 {
			return i, Unknown, false
		}
		f.steps = 0
		holds := e.test(f)
		if f.fault.at != nil {
			return i, f.clearFault(), true
		}
		if !holds {
			return i, False, true
		}
	}
	return len(conditions), Unknown, false
}

func (f *Frame) clearFault() Truth {
	reason := f.fault.reason
	f.fault = fault{}
	if reason == noPrevious {
		return NoPrevious
	}
	return Unknown
}

// Doubtful reports whether something that the expression names is missing, of
// the wrong type or out of bounds. A field of an element counts only where it is
// read. Such a result may be a violation, but must not be a pass.
func (e *Expr) Doubtful(f *Frame) bool { return (f.Flawed || e.outside) && e.doubtful(f) }

// Fields returns the fields of the snapshot that the expression names.
func (e *Expr) Fields() []*Field { return e.fields }

// OverTime reports whether the expression reads history.
func (e *Expr) OverTime() bool { return e.overTime != nil }
