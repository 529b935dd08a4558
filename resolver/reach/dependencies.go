package reach

import (
	"slices"

	"continuum/lang/eval"
	"continuum/lang/program"
)

// A Standing is how a part of the dependency graph stands.
type Standing string

// The standings.
const (
	StandingEstablished Standing = "established"
	StandingProposed    Standing = "proposed" // a proposed transition, or a condition that only those bring about
	StandingMissing     Standing = "missing"  // a condition that nothing brings about
	StandingBlocked     Standing = "blocked"  // what has producers, and is still not reached
	StandingUnknown     Standing = "unknown"
)

// A NodeKind is what a Node stands for.
type NodeKind string

// The kinds of node.
const (
	GoalNode       NodeKind = "goal"
	ConditionNode  NodeKind = "condition"
	TransitionNode NodeKind = "transition"
)

// A Node is a part of the dependency graph.
type Node struct {
	Kind     NodeKind   `json:"kind"`
	Name     string     `json:"name"`
	Standing Standing   `json:"status"`
	Sources  []Citation `json:"sources,omitempty"`
	// Needs has the indexes of a condition's producers, or of the conditions of
	// anything else. Conditions that hold at the start are left out.
	Needs []int `json:"needs"`
}

type tracer struct {
	*Model
	report  *Report
	without []string
	start   box
	nodes   []*Node
	places  map[[2]string]int
	seen    map[int]bool // the conditions that are known to have held
}

// Dependencies returns what must happen before the goals of a report, which
// come first, and before some transitions.
func (m *Model) Dependencies(report *Report, q Question, transitions ...*program.Transition) []*Node {
	tr := &tracer{Model: m, report: report, without: q.Without, start: pointBox(m.initial), places: map[[2]string]int{}, seen: map[int]bool{}}
	if q.From != nil {
		tr.start = pointBox(q.From.state)
	}
	for _, answer := range report.Goals {
		standings := map[Verdict]Standing{Reachable: StandingEstablished, Conditional: StandingProposed, Unreachable: StandingBlocked, Unknown: StandingUnknown}
		tr.node(GoalNode, answer.Name, standings[answer.Verdict])
	}
	for _, t := range transitions {
		tr.transition(t)
	}
	for i, answer := range report.Goals {
		tr.nodes[i].Needs = tr.conditions(m.condition(m.Registry.Goal(answer.Name).Holds))
	}
	if report.Explored {
		tr.doubtUnseen()
	}
	return tr.nodes
}

// doubtUnseen leaves established only what the exploration saw happen. That a
// transition changes a variable does not mean that it brings about the value needed.
func (tr *tracer) doubtUnseen() {
	fired := map[string]bool{}
	for _, name := range tr.report.Fired {
		fired[name] = true
	}
	for _, answer := range tr.report.Goals {
		for _, step := range answer.Witness {
			fired[step.Transition] = fired[step.Transition] || answer.Verdict == Reachable
		}
	}
	for _, n := range tr.nodes {
		if n.Kind == TransitionNode && n.Standing == StandingEstablished && !fired[n.Name] {
			n.Standing = StandingUnknown
		}
		if n.Kind != ConditionNode && n.Standing == StandingEstablished {
			for _, index := range n.Needs {
				tr.seen[index] = true
			}
		}
	}
	for i, answer := range tr.report.Goals {
		alone := len(tr.condition(tr.Registry.Goal(answer.Name).Holds)) == 1 && len(tr.nodes[i].Needs) == 1
		if alone && answer.Verdict == Unreachable && tr.nodes[tr.nodes[i].Needs[0]].Standing == StandingEstablished {
			tr.nodes[tr.nodes[i].Needs[0]].Standing = StandingBlocked
		}
	}
	for index, n := range tr.nodes {
		if n.Kind == ConditionNode && n.Standing == StandingEstablished && !tr.seen[index] {
			n.Standing = StandingUnknown
		}
	}
}

// heldAtAnExtreme reports whether a condition on one variable holds at the least or the greatest value that the search saw.
func (tr *tracer) heldAtAnExtreme(t *eval.Term) bool {
	if tr.report.values == nil || !tr.report.Exhausted || len(t.Reads) != 1 {
		return false
	}
	place := t.Reads[0]
	if place >= len(tr.initial) {
		return false
	}
	state := slices.Clone(tr.initial)
	for _, value := range [...]int64{tr.report.values[place].lo, tr.report.values[place].hi} {
		state[place] = value
		if result := pointBox(state).of(t); result.has(1) && !result.has(0) {
			return true
		}
	}
	return false
}

// node returns the index of a node, and the node if it is new.
func (tr *tracer) node(kind NodeKind, name string, standing Standing) (int, *Node) {
	key := [2]string{string(kind), name}
	if index, known := tr.places[key]; known {
		return index, nil
	}
	n := &Node{Kind: kind, Name: name, Standing: standing}
	tr.places[key], tr.nodes = len(tr.nodes), append(tr.nodes, n)
	return tr.places[key], n
}

func (tr *tracer) transition(t *program.Transition) int {
	index, n := tr.node(TransitionNode, t.Name, StandingEstablished)
	if n == nil {
		return index
	}
	if t.Proposed {
		n.Standing = StandingProposed
	} else if slices.Contains(tr.report.DeadTransitions, t.Name) || slices.Contains(tr.report.AcceptedDead, t.Name) {
		n.Standing = StandingBlocked
	}
	n.Sources, n.Needs = Citations(t), tr.conditions(tr.guardOf(t))
	return index
}

func (tr *tracer) conditions(c condition) (indexes []int) {
	for _, t := range c {
		if tr.start.of(t).has(0) {
			indexes = append(indexes, tr.need(t))
		}
	}
	return indexes
}

func (tr *tracer) need(t *eval.Term) int {
	index, n := tr.node(ConditionNode, tr.describe(t), StandingMissing)
	if n == nil {
		return index
	}
	tr.seen[index] = tr.heldAtAnExtreme(t)
	for _, producer := range tr.producersOfAny(t, tr.start) {
		if slices.Contains(tr.without, producer.Name) {
			continue
		}
		n.Needs = append(n.Needs, tr.transition(producer))
		if !producer.Proposed {
			n.Standing = StandingEstablished
		} else if n.Standing == StandingMissing {
			n.Standing = StandingProposed
		}
	}
	blocked := tr.report.values != nil && !tr.report.values.of(t).has(1)
	for _, answer := range tr.report.Goals {
		blocked = blocked || slices.ContainsFunc(answer.Blockers, func(b Blocker) bool { return b.Proved && b.Condition == n.Name })
	}
	if blocked && n.Standing == StandingEstablished {
		n.Standing = StandingBlocked
	}
	return index
}

// producersOfAny looks inside "and" and "or", where one transition may bring about only a part.
func (m *Model) producersOfAny(t *eval.Term, values box) (found []*program.Transition) {
	if t.Op != eval.And && t.Op != eval.Or {
		return m.producers(t, values)
	}
	for _, producer := range slices.Concat(m.producersOfAny(t.A, values), m.producersOfAny(t.B, values)) {
		if !slices.Contains(found, producer) {
			found = append(found, producer)
		}
	}
	return found
}
