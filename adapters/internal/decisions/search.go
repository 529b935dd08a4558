package decisions

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"continuum/adapters/internal/search"
	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

// The ways to search.
const (
	Hybrid  = "hybrid"
	Keyword = "keyword"
)

// How many results a search gives.
const (
	UsualResults = 10
	MaxResults   = 100
)

const inactiveShare = 0.4

// A Query asks for the decisions that are about something.
type Query struct {
	Text  string `json:"query"`
	Limit *int   `json:"limit"`
	Mode  string `json:"mode"` // Hybrid if empty
}

// A Summary is what is usually wanted of a decision.
type Summary struct {
	ID          string   `json:"id"`
	Question    string   `json:"question"`
	Answer      string   `json:"answer"`
	Tags        []string `json:"tags"`
	Files       []string `json:"files,omitempty"`
	Constraints []string `json:"constraints,omitempty"`
	Status      string   `json:"status"`
	Timestamp   string   `json:"timestamp"`
}

// Summary cuts only what is longer than could have been logged here.
func (d *Decision) Summary() Summary {
	return Summary{
		d.ID, abridged(d.Question, MaxQuestion), abridged(d.Answer, MaxAnswer),
		abridgedList(d.Tags, MaxItems, maxTag), abridgedList(d.Files, MaxItems, maxPath), abridgedList(d.Constraints, MaxItems, maxName),
		abridged(d.Status, maxTag), abridged(d.Timestamp, maxTag),
	}
}

// brief is for an agent that did not ask for this decision.
func (s Summary) brief() Summary {
	const tagsShown = 10
	s.Tags, s.Files, s.Constraints = s.Tags[:min(tagsShown, len(s.Tags))], nil, nil
	return s
}

// A Match is one result of a search.
type Match struct {
	Summary
	Score float64 `json:"score"`
	// MatchType names the rankings that it was in, as in "keyword+semantic".
	MatchType string `json:"matchType"`
}

// Matches are the results of a search, best first.
type Matches struct {
	Report
	Query   string  `json:"query"`
	Method  string  `json:"searchMethod"`
	Total   int     `json:"totalMatches"`
	Results []Match `json:"results"`
}

// Search fuses the rankings by words, by meaning and by tags. Without the model, it goes by words.
func (m *Memory) Search(q Query) (*Matches, error) { return m.search(q, inactive) }

func (m *Memory) search(q Query, least standing) (*Matches, error) {
	q.Text = scrub.Text(q.Text)
	if err := checkText("query", q.Text, MaxQuestion); err != nil {
		return nil, err
	}
	q.Mode = cmp.Or(q.Mode, Hybrid)
	if q.Mode != Hybrid && q.Mode != Keyword {
		return nil, fmt.Errorf("mode is %s or %s, and not %s", Hybrid, Keyword, plain.Quoted(q.Mode))
	}
	v, err := m.view(everything)
	if err != nil {
		return nil, err
	}
	defer v.close()
	found := &Matches{Report: v.report(), Query: q.Text, Method: Keyword}
	limit, err := found.limit(q.Limit, UsualResults, MaxResults)
	if err != nil {
		return nil, err
	}
	f := fusion{index: v.index, least: least, scores: make([]float64, len(v.places)), rankings: make([]uint8, len(v.places))}
	var p probe
	if q.Mode == Hybrid {
		p = m.probe(q.Text)
	}
	if p.vector == nil {
		f.add(byWords, v.bm25(q.Text))
		if p.why != nil {
			found.notice("searched by keywords alone: %v", p.why)
		}
	} else {
		// Scanning the vectors waits on memory, so another core ranks the rest meanwhile.
		var ranking sync.WaitGroup
		ranking.Go(func() {
			f.add(byWords, v.bm25(q.Text))
			f.add(byTags, v.tagMatches(q.Text))
		})
		cosines, err := m.cosines(v, p.vector)
		meanings := f.ranked(cosines, search.LeastCosine)
		ranking.Wait()
		if err != nil {
			return nil, err
		}
		f.credit(byMeaning, meanings)
		found.Method = Hybrid
	}
	var best []rowNumber
	best, found.Total = f.best(limit)
	found.Results, err = readEach(v, best, func(d *Decision) Match { return Match{Summary: d.Summary()} })
	for i := range found.Results {
		found.Results[i].Score, found.Results[i].MatchType = math.Round(f.scores[best[i]]*1e6)/1e6, matchType(f.rankings[best[i]])
	}
	return found, err
}

func (r *Report) limit(asked *int, usual, most int) (int, error) {
	switch {
	case asked == nil:
		return usual, nil
	case *asked < 1:
		return 0, errors.New("limit must be 1 or more")
	case *asked > most:
		r.notice("limit was lowered from %d to %d, which is the most", *asked, most)
	}
	return min(*asked, most), nil
}

// bm25 scores each row. Only live rows count towards a word's rarity and the usual length.
func (ix *index) bm25(query string) []float32 {
	scores, total := make([]float32, len(ix.places)), 0.0
	for _, row := range ix.newest {
		total += float64(ix.details[row].Words)
	}
	bm25 := search.NewBM25(len(ix.newest), total)
	for _, word := range search.Keywords(query) {
		entries, having := ix.words.of(word), 0
		for _, e := range entries {
			if ix.live(e.row()) {
				having++
			}
		}
		weight := bm25.Weight(having)
		for _, e := range entries {
			scores[e.row()] += bm25.Score(weight, e.times(), float32(ix.details[e.row()].Words))
		}
	}
	return scores
}

// tagMatches counts each row's tags that the query names.
func (ix *index) tagMatches(query string) []float32 {
	counts, names := make([]float32, len(ix.places)), []string{query}
	for word := range strings.FieldsSeq(query) {
		names = append(names, word, strings.Trim(word, `#.,;:?!"'()`))
	}
	for _, name := range tagSet(names) {
		for _, e := range ix.words.of(termOf(aTag, name)) {
			counts[e.row()]++
		}
	}
	return counts
}

// The rankings, one bit each.
const (
	byWords uint8 = 1 << iota
	byMeaning
	byTags
)

func matchType(rankings uint8) string {
	var names []string
	for i, name := range [...]string{Keyword, "semantic", "tag"} {
		if rankings>>i&1 != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}

// A fusion sums reciprocal ranks.
type fusion struct {
	*index
	least    standing
	scores   []float64
	rankings []uint8
}

func (f *fusion) add(ranking uint8, scores []float32) { f.credit(ranking, f.ranked(scores, 0)) }

func (f *fusion) ranked(scores []float32, floor float32) search.Ranking {
	return search.Rank(scores, floor, func(row int) bool { return f.places[row].Standing >= f.least })
}

func (f *fusion) credit(ranking uint8, order search.Ranking) {
	for row, share := range order.Shares() {
		f.scores[row] += share
		f.rankings[row] |= ranking
	}
}

func (f *fusion) best(limit int) (rows []rowNumber, total int) {
	for row, score := range f.scores {
		if score > 0 {
			total++
			if !f.active(rowNumber(row)) {
				f.scores[row] *= inactiveShare
			}
		}
	}
	return highest(f.index, f.scores, limit), total
}

// highest returns the rows with the highest scores above zero. Ties go by id.
func highest(ix *index, scores []float64, limit int) (rows []rowNumber) {
	ahead := func(a, b rowNumber) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), strings.Compare(ix.id(a), ix.id(b)))
	}
	for row, score := range scores {
		if score > 0 && (len(rows) < limit || score >= scores[rows[limit-1]]) {
			at, _ := slices.BinarySearchFunc(rows, rowNumber(row), ahead)
			rows = slices.Insert(rows, at, rowNumber(row))
			rows = rows[:min(limit, len(rows))]
		}
	}
	return rows
}
