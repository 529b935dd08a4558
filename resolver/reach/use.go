package reach

import (
	"slices"

	"continuum/lang/program"
)

// A Use is how often the limited transitions have fired, as worked out from the
// changes that were seen.
type Use struct {
	Limited []string `json:"limited"`
	// Counts has a row for each way that it may have been, since two transitions
	// may make the same change.
	Counts [][]int64 `json:"counts"`
	// Exact is false once some change went unexplained, so that more may have fired.
	Exact bool `json:"exact,omitzero"`
}

// WithUse returns a position at which the limits have been so used. One that the
// use does not name was not being counted, and may have been used any amount.
func (m *Model) WithUse(p *Position, use Use) *Position {
	columns := map[string]int{}
	for column, name := range use.Limited {
		columns[name] = column
	}
	cases := make([]state, max(1, len(use.Counts)))
	for row := range cases {
		cases[row] = slices.Concat(p.state[:len(m.Registry.Fields)], make(state, len(m.counters)))
		for t, counter := range m.counters {
			if column, named := columns[t.Name]; named && row < len(use.Counts) && column < len(use.Counts[row]) {
				cases[row][counter] = min(use.Counts[row][column], t.Limit)
			} else {
				use.Exact = false
			}
		}
	}
	return anyOf(cases, use.Exact)
}

// anyOf returns the position that is one of some states, which differ only in their counters.
func anyOf(cases []state, counted bool) *Position {
	least := slices.Clone(cases[0])
	for _, s := range cases {
		for place := range least {
			least[place] = min(least[place], s[place])
		}
	}
	slices.SortFunc(cases, slices.Compare)
	cases = slices.CompactFunc(cases, slices.Equal)
	if len(cases) > mostLimitCases {
		cases, counted = []state{least}, false
	}
	return &Position{state: least, counted: counted, cases: cases}
}

// UseAt returns the use of limits at a position.
func (m *Model) UseAt(p *Position) Use {
	use := Use{Exact: p.counted}
	for _, t := range m.limited() {
		use.Limited = append(use.Limited, t.Name)
	}
	for _, s := range p.possible() {
		use.Counts = append(use.Counts, slices.Clone(s[len(m.Registry.Fields):]))
	}
	return use
}

// limited returns the transitions that have counters, in their order.
func (m *Model) limited() []*program.Transition {
	return slices.DeleteFunc(slices.Clone(m.Registry.Transitions), func(t *program.Transition) bool { return t.Limit == 0 })
}

func (p *Position) possible() []state {
	if p.cases == nil {
		return []state{p.state}
	}
	return p.cases
}
