package toolcall

import (
	"maps"
	"slices"
	"strings"
)

// A state is what is certain of a shell at one place in a script, by whichever
// way it got there. It is a value: what it refers to is never changed in place.
type state struct {
	folders   []string            // it is in one of these
	earlier   [][]string          // where cd and pushd came from
	variables map[string][]string // the known ones; "@" holds the parameters
	exported  []string
	proof     *proof
	pipefail  bool
	gone      bool // no way leads here
}

// A proof lists the steps that must have succeeded, the latest first.
type proof struct {
	step, length int
	rest         *proof
}

func (p *proof) and(step int) *proof { return &proof{step, p.len() + 1, p} }

func (p *proof) len() int {
	if p == nil {
		return 0
	}
	return p.length
}

// common returns the steps that are in both.
func (p *proof) common(q *proof) *proof {
	for p != q {
		if p.len() < q.len() {
			p, q = q, p
		}
		p = p.rest
	}
	return p
}

const maxFolders = 8

// or returns what holds if the shell may be in either state.
func (s state) or(t state) state {
	if t.gone {
		return s
	} else if s.gone {
		return t
	}
	if !slices.Equal(s.folders, t.folders) {
		s.folders = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.folders, t.folders))))
		if len(s.folders) > maxFolders {
			s.folders = []string{anything}
		}
	}
	if !slices.EqualFunc(s.earlier, t.earlier, slices.Equal) {
		s.earlier = nil
	}
	if !s.sameVariables(t) {
		shared := map[string][]string{}
		for name, value := range s.variables {
			if other, known := t.variables[name]; known && slices.Equal(value, other) {
				shared[name] = value
			} else if isCount(value) && isCount(other) {
				shared[name] = []string{anyName}
			}
		}
		s.variables = shared
	}
	s.proof, s.pipefail = s.proof.common(t.proof), s.pipefail && t.pipefail
	return s
}

func isCount(value []string) bool {
	return len(value) == 1 && value[0] != "" && strings.Trim(value[0], "0123456789"+anyName) == ""
}

func (s state) sameVariables(t state) bool {
	return maps.EqualFunc(s.variables, t.variables, slices.Equal)
}

// maxVariables bounds the cost of copying them. A further one is unknown.
const maxVariables = 200

func (s state) set(name string, value ...string) state {
	if _, known := s.variables[name]; known || len(s.variables) < maxVariables {
		s.variables = maps.Clone(s.variables)
		s.variables[name] = value
	}
	return s
}

func (s state) export(name string) state {
	if !slices.Contains(s.exported, name) && len(s.exported) < maxVariables {
		s.exported = append(slices.Clip(s.exported), name)
	}
	return s
}

// child returns the state in which a new shell starts.
func (s state) child(parameters []string) state {
	inherited := map[string][]string{"@": parameters, "IFS": {blanks}}
	for _, name := range s.exported {
		if value, known := s.variables[name]; known {
			inherited[name] = value
		}
	}
	return state{folders: s.folders, variables: inherited, exported: s.exported, proof: s.proof, gone: s.gone}
}

func (s state) never() state {
	s.gone = true
	return s
}

// A stream gives the lines that a command prints. It is nil if they are unknown,
// and a function because finding them may take a search that nobody needs.
type stream func() []string

func linesOf(lines ...string) stream { return func() []string { return lines } }

func (s stream) lines() []string {
	if s == nil {
		return []string{anything}
	}
	return s()
}

// A result is the state after a command succeeds, and after it fails.
type result struct {
	ok, failed state
	output     stream
}

func (r result) either() state { return r.ok.or(r.failed) }

func (r result) or(other result) result {
	return result{ok: r.ok.or(other.ok), failed: r.failed.or(other.failed)}
}

// unchanged is the result of what may succeed or fail, and shows nothing by it.
func unchanged(s state) result { return result{ok: s, failed: s} }

// seenFrom returns the result of another process, which leaves the shell in s as it was.
func (r result) seenFrom(s state) result {
	outer := result{s, s, r.output}
	outer.ok.proof, outer.ok.gone = r.ok.proof, r.ok.gone || s.gone
	return outer
}
