package rift

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/plain"
)

// A Labelled is a sentence, and the value that it means: nil for none.
type Labelled struct {
	Text  string  `json:"text"`
	Value *string `json:"value"`
	// Captures, unless it is nil, is what the sentence's captures must be.
	Captures map[string]string `json:"captures"`
}

// CheckLabel returns an error if a label is not a value, or "target: value", of the program.
func (p *Program) CheckLabel(label string) error {
	values := map[string]bool{}
	for _, m := range p.meanings {
		if m.is(label) {
			return nil
		}
		values[m.label()] = true
	}
	hint := "write null for a line that means nothing"
	if near := diag.Nearest(label, maps.Keys(values)); near != "" {
		hint = "did you mean " + plain.Quoted(near) + "?"
	}
	return fmt.Errorf("the program has no meaning %s; %s", plain.Quoted(label), hint)
}

func (m *meaning) is(label string) bool {
	return label == m.label() || m.field != nil && strings.HasPrefix(label, m.field.target) && label == m.field.target+": "+m.value
}

// A Calibration is the matching block that suits some labelled lines.
type Calibration struct {
	Setting `json:",inline"`
	Current Setting `json:"current"` // the program's own

	Meaningful  int         `json:"meaningful"`
	Meaningless int         `json:"meaningless"`
	Top1        int         `json:"top1"`        // meaningful lines whose best candidate is right
	Miscaptured int         `json:"miscaptured"` // lines whose best candidate has the right meaning, and other captures
	Confusions  []Confusion `json:"confusions"`
}

// A Setting is a threshold and a margin, and how the lines fare under them.
type Setting struct {
	Threshold float64 `json:"threshold"`
	Margin    float64 `json:"margin"`
	Right     int     `json:"matched_rightly"`
	Wrong     int     `json:"matched_wrongly"` // of the meaningful lines
	Refused   int     `json:"refused"`         // of the meaningless ones
}

// A Confusion is the lines of one label that are matched to another value.
type Confusion struct {
	Label   *string `json:"label"`
	Matched string  `json:"matched"`
	Count   int     `json:"count"`
	Example string  `json:"example"`
}

// A trial is what decides whether one line matches.
type trial struct {
	Labelled
	best        string
	right       bool
	settled     bool // by the exact tier or the guard, whatever the setting
	matched     bool
	score, lead float64
}

func (t *trial) matches(s Setting) bool {
	if t.settled {
		return t.matched
	}
	return t.score >= s.Threshold && t.lead >= s.Margin
}

// ErrDegraded is the error of calibrating without the model.
var ErrDegraded = errors.New("DEGRADED")

// Calibrate matches each line in turn, and finds the setting with the least sum of
// three squares: the shares of the meaningful lines that are not matched rightly,
// of those that are matched wrongly, and of the others that are not refused.
func (s *Session) Calibrate(lines []Labelled) (*Calibration, error) {
	c := &Calibration{Current: Setting{Threshold: s.program.Threshold, Margin: s.program.Margin}}
	trials := make([]trial, len(lines))
	for i, line := range lines {
		m := s.Match(line.Text)
		if m.Degraded {
			return nil, fmt.Errorf("%w: %s", ErrDegraded, m.Reason)
		}
		t := trial{Labelled: line, settled: m.Tier == Exact || m.guarded, matched: m.Matched, lead: m.lead()}
		if len(m.Candidates) > 0 {
			best := m.Candidates[0]
			t.best, t.score, t.right = best.Value, best.Score, line.Value != nil && best.phrase.meaning.is(*line.Value)
		}
		if t.right && line.Captures != nil && !maps.EqualFunc(line.Captures, m.found(), sameCapture) {
			t.best, t.right = t.best+", with other captures", false
			c.Miscaptured++
		}
		trials[i] = t
		if line.Value == nil {
			c.Meaningless++
		} else {
			c.Meaningful++
			if t.right {
				c.Top1++
			}
		}
	}
	if c.Meaningful == 0 || c.Meaningless == 0 {
		return nil, errors.New(`a threshold lies between lines that mean something and lines that mean nothing ("value": null), so it needs some of each`)
	}
	c.Current.count(trials)
	c.Setting = c.search(trials)
	c.Confusions = confusions(trials, c.Setting)
	return c, nil
}

// found returns the captures of the best candidate, even if it is no match.
func (m *Match) found() map[string]string {
	if len(m.Spans) > 0 {
		return m.Spans[0].Captures
	}
	return m.values()
}

// sameCapture ignores how a number is written, letter case, and a leading article or possessive.
func sameCapture(a, b string) bool {
	normal := func(text string) string {
		if number, ok := readNumber(text); ok {
			return number
		}
		return identity(withoutDeterminer(text))
	}
	return normal(a) == normal(b)
}

func (s *Setting) count(trials []trial) {
	for i := range trials {
		switch t := &trials[i]; {
		case !t.matches(*s):
			if t.Value == nil {
				s.Refused++
			}
		case t.right:
			s.Right++
		case t.Value != nil:
			s.Wrong++
		}
	}
}

// search takes the middle of equally good thresholds, which leaves the most room on both sides.
func (c *Calibration) search(trials []trial) Setting {
	square := func(n, of int) float64 { return float64(n) * float64(n) / float64(of) / float64(of) }
	var best []Setting
	least := math.Inf(1)
	for margin := 0; margin <= 30; margin++ {
		for threshold := 0; threshold <= 200; threshold++ {
			s := Setting{Threshold: float64(threshold) / 200, Margin: float64(margin) / 100}
			s.count(trials)
			switch loss := square(c.Meaningful-s.Right, c.Meaningful) + square(s.Wrong, c.Meaningful) + square(c.Meaningless-s.Refused, c.Meaningless); {
			case loss < least:
				best, least = []Setting{s}, loss
			case loss == least:
				best = append(best, s)
			}
		}
	}
	margin := best[len(best)/2].Margin
	best = slices.DeleteFunc(best, func(s Setting) bool { return s.Margin != margin })
	return best[len(best)/2]
}

func confusions(trials []trial, s Setting) []Confusion {
	var found []Confusion
	places := map[[2]string]int{}
	for _, t := range trials {
		if t.right || !t.matches(s) {
			continue
		}
		key := [2]string{shownLabel(t.Value), t.best}
		if _, seen := places[key]; !seen {
			places[key], found = len(found), append(found, Confusion{Label: t.Value, Matched: t.best, Example: t.Text})
		}
		found[places[key]].Count++
	}
	slices.SortStableFunc(found, func(a, b Confusion) int { return cmp.Compare(b.Count, a.Count) })
	return found
}

func shownLabel(label *string) string {
	if label == nil {
		return "(nothing)"
	}
	return *label
}

// String is Rift: the block to use, and comments.
func (c *Calibration) String() string {
	const maxShown = 20
	var out strings.Builder
	share := func(n, of int) string { return fmt.Sprintf("%d of %d (%.1f%%)", n, of, 100*float64(n)/float64(of)) }
	fmt.Fprintf(&out, "matching { threshold: %v  margin: %v }\n\n// The best candidate is right for %s.\n", c.Threshold, c.Margin, share(c.Top1, c.Meaningful))
	if c.Miscaptured > 0 {
		fmt.Fprintf(&out, "// Another %d have the right meaning and the wrong captures, and count as wrong.\n", c.Miscaptured)
	}
	for i, s := range []Setting{c.Setting, c.Current} {
		fmt.Fprintf(&out, "// %s:\n//   matched rightly %s, and wrongly %d\n//   refused %s that mean nothing\n",
			either(i == 0, "With this block", fmt.Sprintf("With the program's own %v and %v", s.Threshold, s.Margin)),
			share(s.Right, c.Meaningful), s.Wrong, share(s.Refused, c.Meaningless))
	}
	if len(c.Confusions) > 0 {
		out.WriteString("// Confusions, with this block:\n")
	}
	for _, confusion := range c.Confusions[:min(len(c.Confusions), maxShown)] {
		fmt.Fprintf(&out, "//   %3d  %s taken for %s, as in %s\n", confusion.Count,
			plain.Escaped(shownLabel(confusion.Label)), plain.Escaped(confusion.Matched), plain.Quoted(confusion.Example))
	}
	if more := len(c.Confusions) - maxShown; more > 0 {
		fmt.Fprintf(&out, "//   and %d more, which --format json lists\n", more)
	}
	return out.String()
}
