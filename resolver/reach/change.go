package reach

import (
	"slices"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
)

// A Change is what setting constants or leaving out transitions disturbs.
type Change struct {
	Constants ir.Table[[2]ir.Literal] `json:"constants"` // before and after
	Without   []string                `json:"without"`
	// Fields lists those whose bounds or initial value are different.
	Fields      []string     `json:"fields"`
	Goals       []GoalChange `json:"goals"`
	Transitions []Touch      `json:"transitions"`
	Quotes      []Quote      `json:"quotes"`
	Tests       []string     `json:"tests"`
	Assets      []string     `json:"assets"`
}

// A GoalChange compares two answers about one goal.
type GoalChange struct {
	Name    string  `json:"name"`
	Before  Outline `json:"before"`
	After   Outline `json:"after"`
	Changed bool    `json:"changed"`
}

// An Outline is an answer without its evidence.
type Outline struct {
	Verdict   Verdict `json:"verdict"`
	Steps     *int    `json:"steps"`
	NeedsLuck *bool   `json:"needs_luck"`
}

// Outline returns the answer without its evidence.
func (a *Answer) Outline() Outline { return Outline{a.Verdict, a.Steps, a.NeedsLuck} }

// A Role is how a transition is touched.
type Role string

// The roles, nearest first.
const (
	Removed  Role = "removed"
	Changed  Role = "changed"  // it uses a constant that was set
	Supplies Role = "supplies" // it produces what a changed condition asks for
	Follows  Role = "follows"  // it needs what a changed or removed one produces
)

// A Touch is a transition that a change disturbs.
type Touch struct {
	Name     string `json:"name"`
	Role     Role   `json:"role"`
	Through  string `json:"through,omitempty"` // the constant or the condition
	Proposed bool   `json:"proposed,omitzero"`
}

// A Quote is a source of a touched transition.
type Quote struct {
	Citation `json:",inline"`
	// Stale says that it states the old value of a constant that its transition uses.
	Stale bool `json:"stale"`
}

// A comparison is a Change while it is worked out.
type comparison struct {
	*Change
	*Model                         // as it is after the change
	old     map[string]value.Value // of the constants that differ
	touched map[*program.Transition]bool
}

// Compare describes the change from one report to another. The second is of this
// model, without some transitions; the first is of was, the same policy with
// other constants.
func (m *Model) Compare(was *Model, before, after *Report, without []string) *Change {
	c := &comparison{&Change{Without: slices.Compact(slices.Sorted(slices.Values(without)))}, m, map[string]value.Value{}, map[*program.Transition]bool{}}
	for _, entry := range m.program.IR.Constants {
		if old := was.program.Scope.Constants[entry.Name.Text]; !value.Equal(old, entry.Value.Value) {
			c.old[entry.Name.Text] = old
			c.Constants.Add(entry.Name, [2]ir.Literal{{Value: old}, entry.Value})
		}
	}
	for place, field := range m.Registry.Fields {
		if field.Type.String() != was.field(place).Type.String() || !value.Equal(m.Registry.Initial[place], was.Registry.Initial[place]) {
			c.Fields = append(c.Fields, field.Name)
		}
	}
	earlier := before.Answers()
	for i, answer := range after.Answers() {
		a, b := earlier[i].Outline(), answer.Outline()
		c.Goals = append(c.Goals, GoalChange{answer.Name, a, b, a.Verdict != b.Verdict || !same(a.Steps, b.Steps) || !same(a.NeedsLuck, b.NeedsLuck)})
	}
	c.findTouched()
	return c.Change
}

func same[T int | bool](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

func (c *comparison) findTouched() {
	var direct []*program.Transition
	var conditions condition
	for _, t := range c.Registry.Transitions {
		used := c.constantsOf(t)
		if slices.Contains(c.Without, t.Name) {
			c.touch(t, Removed, "", nil)
		} else if used != nil {
			c.touch(t, Changed, strings.Join(used, ", "), used)
			conditions = append(conditions, c.guardOf(t)...)
		}
		if c.touched[t] {
			direct = append(direct, t)
		}
	}
	for _, goal := range c.Registry.Goals {
		conditions = append(conditions, c.condition(goal.Holds)...)
	}
	start := pointBox(c.initial)
	for _, t := range conditions {
		if c.constantsIn(t.Text()) != nil {
			for _, producer := range c.producers(t, start) {
				c.touch(producer, Supplies, c.describe(t), nil)
			}
		}
	}
	c.followOn(direct, start)
}

// followOn goes on only through flags: by way of money, everything follows everything.
func (c *comparison) followOn(direct []*program.Transition, start box) {
	type need struct {
		by   *program.Transition
		term *eval.Term
	}
	supplied := map[*program.Transition][]need{}
	for _, t := range c.Registry.Transitions {
		for _, term := range c.guardOf(t) {
			if !start.of(term).has(0) {
				continue
			}
			for _, producer := range c.producers(term, start) {
				supplied[producer] = append(supplied[producer], need{t, term})
			}
		}
	}
	for i, first := 0, len(direct); i < len(direct); i++ {
		for _, n := range supplied[direct[i]] {
			if (i < first || !slices.ContainsFunc(n.term.Reads, c.isInteger)) && c.touch(n.by, Follows, c.describe(n.term), nil) {
				direct = append(direct, n.by)
			}
		}
	}
}

// constantsOf returns the changed constants that a transition uses.
func (c *comparison) constantsOf(t *program.Transition) []string {
	if t.Forced {
		return c.constantsIn(t.Source())
	}
	return c.constantsIn(t.Source() + "\n" + c.Registry.IR.Requires.Text)
}

// constantsIn returns the changed constants that an expression uses.
func (c *comparison) constantsIn(expression string) (used []string) {
	for word := range c.Registry.Words(expression) {
		if _, changed := c.old[word]; changed && !slices.Contains(used, word) {
			used = append(used, word)
		}
	}
	return used
}

// touch reports whether the transition was untouched until now.
func (c *comparison) touch(t *program.Transition, role Role, through string, constants []string) bool {
	if c.touched[t] {
		return false
	}
	c.touched[t], c.Transitions = true, append(c.Transitions, Touch{t.Name, role, through, t.Proposed})
	for _, cited := range Citations(t) {
		stale := slices.ContainsFunc(constants, func(name string) bool { return states(cited.Quote, c.old[name]) })
		c.Quotes = append(c.Quotes, Quote{cited, stale})
	}
	c.Tests, c.Assets = appendNew(c.Tests, t.IR.Tests), appendNew(c.Assets, t.IR.Assets)
	return true
}

func appendNew(list []string, names []ir.Name) []string {
	for _, name := range names {
		if !slices.Contains(list, name.Text) {
			list = append(list, name.Text)
		}
	}
	return list
}

// states reports whether a quote holds a value, as people write it.
func states(quote string, v value.Value) bool {
	if v.Kind() == value.Text {
		return v.Text() != "" && strings.Contains(quote, v.Text())
	}
	return slices.ContainsFunc(value.Amounts(quote), func(a value.Amount) bool { return value.Equal(a.Value, v) })
}
