package reach_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A game is a random registry: its source, and its meaning as Go closures that
// share nothing with the product.
type game struct {
	random   *rand.Rand
	bounds   [fields][2]int64
	initial  position
	shared   *formula
	rules    []rule
	goals    []formula
	endings  []bool
	complete bool
	padding  string
}

// The fields are a, b and c, the booleans p and q, and the choice place.
const fields, mostRules = 6, 8

type position [fields + mostRules]int64

func fieldName(i int) string { return [...]string{"a", "b", "c", "p", "q", "place"}[i] }

// A formula panics on division by zero.
type formula struct {
	text string
	of   func(position) int64
}

func (f *formula) try(s position) (v int64, ok bool) {
	defer func() { ok = recover() == nil }()
	if f == nil {
		return 1, true
	}
	return f.of(s), true
}

type setting struct {
	field int
	text  string
	formula
}

type rule struct {
	guard            formula
	outcomes         [][]setting
	limit            int64
	forced, proposed bool
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func fixed(text string, n int64) formula { return formula{text, func(position) int64 { return n }} }
func field(i int) formula                { return formula{fieldName(i), func(s position) int64 { return s[i] }} }
func number(n int64) formula             { return fixed(fmt.Sprint(n), n) }

func binary(format string, x, y formula, op func(a, b int64) int64) formula {
	return formula{fmt.Sprintf(format, x.text, y.text), func(s position) int64 { return op(x.of(s), y.of(s)) }}
}

func (g *game) one(in int) bool { return g.random.IntN(in) == 0 }

func (g *game) integer(depth int) formula {
	if depth == 0 || g.one(2) {
		if g.one(2) {
			return number(g.random.Int64N(6) - 1)
		}
		return field(g.random.IntN(3))
	}
	x, y := g.integer(depth-1), g.integer(depth-1)
	return []formula{
		binary("(%s + %s)", x, y, func(a, b int64) int64 { return a + b }),
		binary("(%s - %s)", x, y, func(a, b int64) int64 { return a - b }),
		binary("(%s * %s)", x, y, func(a, b int64) int64 { return a * b }),
		binary("min(%s, %s)", x, y, func(a, b int64) int64 { return min(a, b) }),
		binary("max(%s, %s)", x, y, func(a, b int64) int64 { return max(a, b) }),
		binary("div(%s, %s)", x, y, func(a, b int64) int64 { return a / b }),
		binary("(%s %% %s)", x, y, func(a, b int64) int64 { return a % b }),
		binary("floor((%s + %s) / 2)", x, y, func(a, b int64) int64 { return (a + b) >> 1 }),
	}[g.random.IntN(8)]
}

func (g *game) choice() formula {
	n := g.random.Int64N(3)
	return fixed(fmt.Sprintf(`"p%d"`, n), n)
}

func (g *game) boolean(depth int) formula {
	if depth > 0 && !g.one(3) {
		x, y := g.boolean(depth-1), g.boolean(depth-1)
		return []formula{
			{"(" + x.text + " and " + y.text + ")", func(s position) int64 { return bit(x.of(s) != 0 && y.of(s) != 0) }},
			{"(" + x.text + " or " + y.text + ")", func(s position) int64 { return bit(x.of(s) != 0 || y.of(s) != 0) }},
			{"not (" + x.text + ")", func(s position) int64 { return 1 - x.of(s) }},
		}[g.random.IntN(3)]
	}
	x, y := field(g.random.IntN(3)), g.integer(g.random.IntN(2))
	if g.one(4) {
		x = g.integer(1)
	}
	return []formula{
		field(3 + g.random.IntN(2)),
		binary("(%s == %s)", field(5), g.choice(), func(a, b int64) int64 { return bit(a == b) }),
		binary("(%s < %s)", x, y, func(a, b int64) int64 { return bit(a < b) }),
		binary("(%s >= %s)", x, y, func(a, b int64) int64 { return bit(a >= b) }),
		binary("(%s == %s)", x, y, func(a, b int64) int64 { return bit(a == b) }),
		binary("(%s != %s)", x, y, func(a, b int64) int64 { return bit(a != b) }),
	}[g.random.IntN(6)]
}

// setting is clamped in a careful game, which so has few cuts.
func (g *game) setting(careful bool) setting {
	i := g.random.IntN(fields)
	set := func(f formula) setting { return setting{i, fieldName(i) + " = " + f.text, f} }
	switch {
	case i == 5:
		return set(g.choice())
	case i >= 3 && g.one(2):
		return set(g.boolean(0))
	case i >= 3:
		return set(fixed("true", 1))
	}
	amount := g.integer(g.random.IntN(2))
	sum := binary("%s + %s", field(i), amount, func(a, b int64) int64 { return a + b })
	lo, hi := g.bounds[i][0], min(g.bounds[i][1], 6)
	switch {
	case careful:
		return set(formula{fmt.Sprintf("max(%d, min(%s, %d))", lo, sum.text, hi), func(s position) int64 { return max(lo, min(sum.of(s), hi)) }})
	case g.one(2):
		return setting{i, fieldName(i) + " += " + amount.text, sum}
	case g.one(2):
		return setting{i, fieldName(i) + " -= " + amount.text, binary("%s%s", field(i), amount, func(a, b int64) int64 { return a - b })}
	}
	return set(amount)
}

func newGame(seed uint64) *game {
	g := &game{random: rand.New(rand.NewPCG(seed, 1))}
	g.bounds, g.complete = [fields][2]int64{{0, 3}, {-2, 4}, {0, 5}, {0, 1}, {0, 1}, {0, 2}}, !g.one(10)
	if g.one(3) { // states of several words
		g.padding = "wide: integer = 0  wider: integer(0 .. 1e18) = 5"
	}
	careful := !g.one(3)
	if careful && g.one(2) { // a field that is too wide for a table
		g.bounds[2][1] = 100_000
	}
	for i, b := range g.bounds {
		g.initial[i] = b[0] + g.random.Int64N(2)
	}
	if g.one(5) {
		g.shared = new(g.boolean(1))
	}
	for range 2 + g.random.IntN(mostRules-1) {
		r := rule{guard: g.boolean(g.random.IntN(3)), forced: g.one(10), proposed: g.one(7), outcomes: make([][]setting, 1+bit(g.one(4)))}
		if g.one(2) && !r.forced {
			r.guard = fixed("true", 1)
		}
		if g.one(4) {
			r.limit = 1 + g.random.Int64N(2)
		}
		for i := range r.outcomes {
			for range 1 + g.random.IntN(2) {
				r.outcomes[i] = append(r.outcomes[i], g.setting(careful))
			}
		}
		g.rules = append(g.rules, r)
	}
	for range 3 {
		x, y := g.boolean(1), g.boolean(1)
		both := formula{x.text + " and " + y.text, func(s position) int64 { return bit(x.of(s) != 0 && y.of(s) != 0) }}
		g.goals, g.endings = append(g.goals, both), append(g.endings, g.one(5))
	}
	return g
}

func (g *game) source() string {
	var out strings.Builder
	fmt.Fprintf(&out, "entity E { a: integer(0 .. 3)  %s  b: integer(-2 .. 4)  c: integer(0 .. %d)  p: boolean  q: boolean  place: one_of(\"p0\", \"p1\", \"p2\") }\n",
		g.padding, g.bounds[2][1])
	fmt.Fprintf(&out, "registry R {\nentity: E  coverage: %s\ninitial %s\n", map[bool]string{true: "complete", false: "partial"}[g.complete], g.json(g.initial))
	if g.shared != nil {
		fmt.Fprintf(&out, "requires: %s\n", g.shared.text)
	}
	for i, r := range g.rules {
		fmt.Fprintf(&out, "transition T%d { requires: %s  forced: %v", i, r.guard.text, r.forced)
		if r.proposed {
			out.WriteString("  status: proposed")
		}
		if r.limit > 0 {
			fmt.Fprintf(&out, "  limit: %d", r.limit)
		}
		for n, effect := range r.outcomes {
			var texts []string
			for _, s := range effect {
				texts = append(texts, s.text)
			}
			if len(r.outcomes) == 1 {
				fmt.Fprintf(&out, "  effect: %s", strings.Join(texts, ", "))
			} else {
				fmt.Fprintf(&out, "  outcome O%d { effect: %s }", n, strings.Join(texts, ", "))
			}
		}
		out.WriteString(" }\n")
	}
	for i, goal := range g.goals {
		fmt.Fprintf(&out, "%s G%d: %s\n", map[bool]string{true: "ending", false: "goal"}[g.endings[i]], i, goal.text)
	}
	return out.String() + "}\n"
}

func (g *game) json(s position) string {
	return fmt.Sprintf(`{"a": %d, "b": %d, "c": %d, "p": %v, "q": %v, "place": "p%d"}`, s[0], s[1], s[2], s[3] != 0, s[4] != 0, s[5])
}

type edge struct {
	rule int
	to   position
}

// edges reports too whether something could not be taken, or not decided.
func (g *game) edges(s position, proposed bool) (edges []edge, cut bool) {
	for i := range g.goals {
		if v, ok := g.goals[i].try(s); g.endings[i] && ok && v != 0 {
			return nil, false
		} else if g.endings[i] && !ok {
			cut = true
		}
	}
	stop := cut
	for _, forced := range []bool{true, false} {
		if stop {
			break
		}
		for i, r := range g.rules {
			if r.forced != forced || r.proposed && !proposed || r.limit > 0 && s[fields+i] >= r.limit {
				continue
			}
			v, ok := int64(1), true
			if !forced {
				v, ok = g.shared.try(s)
			}
			if ok && v != 0 {
				v, ok = r.guard.try(s)
			}
			cut, stop = cut || !ok, stop || !ok || v != 0
			for n := 0; ok && v != 0 && n < len(r.outcomes); n++ {
				next, taken := g.apply(r.outcomes[n], s)
				next[fields+i] += bit(r.limit > 0)
				if taken {
					edges = append(edges, edge{i, next})
				}
				cut = cut || !taken
			}
		}
	}
	return edges, cut
}

func (g *game) apply(effect []setting, s position) (_ position, ok bool) {
	for _, step := range effect {
		s[step.field], ok = step.try(s)
		if !ok {
			return s, false
		}
	}
	for i, b := range g.bounds {
		ok = ok && b[0] <= s[i] && s[i] <= b[1]
	}
	return s, ok
}

// A space is a search that keeps everything.
type space struct {
	*game
	states   []position
	distance map[position]int
	out      map[position][]edge
	cut      map[position]bool
}

func (g *game) explore(from position, proposed bool) *space {
	sp := &space{g, []position{from}, map[position]int{from: 0}, map[position][]edge{}, map[position]bool{}}
	for i := 0; i < len(sp.states); i++ {
		s := sp.states[i]
		edges, cut := g.edges(s, proposed)
		sp.out[s] = edges
		if cut {
			sp.cut[s] = true
		}
		for _, e := range edges {
			if _, seen := sp.distance[e.to]; !seen {
				sp.distance[e.to], sp.states = sp.distance[s]+1, append(sp.states, e.to)
			}
		}
	}
	return sp
}

func (g *game) meets(goal int) func(position) bool {
	return func(s position) bool {
		v, ok := g.goals[goal].try(s)
		return ok && v != 0
	}
}

func (sp *space) doubtful(goal int) func(position) bool {
	return func(s position) bool {
		_, ok := sp.goals[goal].try(s)
		return !ok || sp.cut[s]
	}
}

// nearest returns the distance to the first state that passes a test, or -1.
func (sp *space) nearest(test func(position) bool) int {
	if i := slices.IndexFunc(sp.states, test); i >= 0 {
		return sp.distance[sp.states[i]]
	}
	return -1
}

// leadingTo returns the states from which one that passes a test can be reached,
// or is sure to be.
func (sp *space) leadingTo(test func(position) bool, sure bool) map[position]bool {
	leads := map[position]bool{}
	for changed := true; changed; {
		changed = false
		for _, s := range slices.Backward(sp.states) {
			if leads[s] {
				continue
			}
			var good [mostRules]int
			for _, e := range sp.out[s] {
				good[e.rule] += int(bit(leads[e.to]))
				leads[s] = leads[s] || !sure && leads[e.to] || good[e.rule] == len(sp.rules[e.rule].outcomes)
			}
			leads[s] = leads[s] || test(s)
			changed = changed || leads[s]
		}
	}
	return leads
}
