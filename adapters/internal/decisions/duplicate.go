package decisions

import (
	"math"

	"continuum/adapters/internal/search"
)

// The outcomes of logging a decision.
const (
	Logged  = "logged"
	Warned  = "warned" // it is logged, and much like another
	Blocked = "blocked"
)

// Thresholds are the similarities from which a new decision is warned of, and blocked.
type Thresholds struct {
	Warn  float64 `json:"warn"`
	Block float64 `json:"block"`
	// Predicted says that they are raised, because these tags usually come next.
	Predicted bool `json:"predicted"`
}

// thresholds are higher for an expected follow-up, which resembles its neighbours.
func thresholds(predicted bool) Thresholds {
	if predicted {
		return Thresholds{0.75, 0.90, true}
	}
	return Thresholds{0.70, 0.85, false}
}

func (t Thresholds) outcome(similarity float64) string {
	switch {
	case similarity >= t.Block:
		return Blocked
	case similarity >= t.Warn:
		return Warned
	}
	return Logged
}

// predicts reports whether the tags of the latest tagged decision have been
// followed by others at least three times, and by these at least half of them.
// The counts come from the journal, so a blocked decision leaves none.
func (ix *index) predicts(tags []string) bool {
	const leastTransitions = 3
	var latest, following term
	transitions, toThese, these := 0, 0, tagSetTerm(tags)
	for _, row := range ix.newest {
		state := ix.details[row].TagSet
		switch {
		case state == 0:
			continue
		case latest == 0:
			latest = state
		case state == latest:
			transitions++
			if following == these {
				toThese++
			}
		}
		following = state
	}
	return transitions >= leastTransitions && 2*toThese >= transitions
}

// A nearness is how like a text each live row is, from 0 to 1.
type nearness struct {
	scores   []float64
	semantic bool // they are cosines, and not shares of words
}

func (m *Memory) nearness(v *view, p probe) (nearness, error) {
	near := nearness{make([]float64, len(v.places)), p.vector != nil}
	if near.semantic {
		cosines, err := m.cosines(v, p.vector)
		if err != nil {
			return near, err
		}
		for _, row := range v.newest {
			near.scores[row] = rounded(min(1, max(0, float64(cosines[row]))))
		}
		return near, nil
	}
	words, shared := collect(search.Terms(p.text)), make([]uint32, len(v.places))
	for word := range words {
		for _, e := range v.words.of(word) {
			if e&inText != 0 {
				shared[e.row()]++
			}
		}
	}
	for _, row := range v.newest {
		near.scores[row] = rounded(float64(shared[row]) / float64(max(1, uint32(len(words))+v.details[row].Distinct-shared[row])))
	}
	return near, nil
}

// rounded is applied before a threshold, so that a score as shown explains its outcome.
func rounded(score float64) float64 { return math.Round(score*1e4) / 1e4 }

// A Likeness is an active decision that a new one may repeat.
type Likeness struct {
	ID       string  `json:"id"`
	Score    float64 `json:"score"`
	Question string  `json:"question"`
}

// likenesses returns the nearest few from a threshold up, leaving out some rows.
func (v *view) likenesses(near nearness, least float64, except []rowNumber) ([]Likeness, error) {
	const most, shown = 5, 200
	scores := make([]float64, len(near.scores))
	for row := range v.rows() {
		if v.active(row) && near.scores[row] >= least {
			scores[row] = near.scores[row]
		}
	}
	for _, row := range except {
		scores[row] = 0
	}
	rows := highest(v.index, scores, most)
	alike, err := readEach(v, rows, func(d *Decision) Likeness { return Likeness{ID: d.ID, Question: abridged(d.Question, shown)} })
	for i := range alike {
		alike[i].Score = scores[rows[i]]
	}
	return alike, err
}
