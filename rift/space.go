package rift

import (
	"cmp"
	"math"
	"slices"
)

// A meaning with one wording scores its cosine. One with several starts from the
// cosine to their mean, which cannot tell close meanings apart: "change your name"
// from "change my name". So these also compete on evidence, and each loses what it
// has less of than the best. The evidence is the rare words that a sentence shares
// with the wordings, and for the leaders a ridge regression over their wordings
// alone, which weighs what sets them apart. specs/matching.md says how this was chosen.
const (
	wordShare     = 0.25 // of the likeness of two texts; the rest is their cosine
	contenders    = 4
	maxContending = 16 // wordings of one meaning: the nearest
	ridge         = 0.1
	ridgeWeight   = 0.5
)

// A space is a program's wordings, ready to be compared with.
type space struct {
	clusters []cluster // one for each meaning
	terms    map[string]int32
	rarity   []float32 // by term
	wordsOf  func(text string) []string
}

type cluster struct {
	wordings []point
	mean     point // of length one in each part
}

// A point is a text: its vector, and its terms, which are its words and pairs of words.
type point struct {
	vector []float32
	terms  []term // by id, of length one
}

type term struct {
	id     int32
	weight float32
}

// newSpace takes the texts of each meaning, and all their vectors in that order.
func newSpace(meanings [][]string, vectors [][]float32, wordsOf func(string) []string) *space {
	s := &space{clusters: make([]cluster, len(meanings)), terms: map[string]int32{}, wordsOf: wordsOf}
	var uses []int
	count := 0
	for i, texts := range meanings {
		for _, text := range texts {
			p := point{vector: vectors[0]}
			vectors = vectors[1:]
			p.terms = s.termsOf(text, true)
			uses, count = append(uses, make([]int, len(s.terms)-len(uses))...), count+1
			for _, t := range p.terms {
				uses[t.id]++
			}
			s.clusters[i].wordings = append(s.clusters[i].wordings, p)
		}
	}
	for _, n := range uses {
		s.rarity = append(s.rarity, float32(1+math.Log(float64(1+count)/float64(1+n))))
	}
	for i := range s.clusters {
		c := &s.clusters[i]
		c.mean.vector = make([]float32, len(c.wordings[0].vector))
		for _, p := range c.wordings {
			c.mean.terms = append(c.mean.terms, s.weigh(p.terms)...)
			for j, v := range p.vector {
				c.mean.vector[j] += v
			}
		}
		c.mean.terms = unit(merged(c.mean.terms))
		length := max(float32(math.Sqrt(float64(dot(c.mean.vector, c.mean.vector)))), 1e-9)
		for j := range c.mean.vector {
			c.mean.vector[j] /= length
		}
	}
	return s
}

// termsOf counts the terms of a text. Unless it learns them, it skips those that no wording has.
func (s *space) termsOf(text string, learn bool) []term {
	var terms []term
	add := func(key string) {
		id, known := s.terms[key]
		if !known && learn {
			id, s.terms[key] = int32(len(s.terms)), int32(len(s.terms))
		}
		if known || learn {
			terms = append(terms, term{id, 1})
		}
	}
	words := s.wordsOf(text)
	for i, w := range words {
		add(w)
		if i > 0 {
			add(words[i-1] + " " + w)
		}
	}
	return merged(terms)
}

func merged(terms []term) []term {
	slices.SortStableFunc(terms, func(a, b term) int { return int(a.id - b.id) })
	sums := terms[:0]
	for _, t := range terms {
		if last := len(sums) - 1; last >= 0 && sums[last].id == t.id {
			sums[last].weight += t.weight
		} else {
			sums = append(sums, t)
		}
	}
	return sums
}

// weigh turns counts into TF-IDF weights, in place.
func (s *space) weigh(terms []term) []term {
	for i, t := range terms {
		terms[i].weight = float32(1+math.Log(float64(t.weight))) * s.rarity[t.id]
	}
	return unit(terms)
}

func unit(terms []term) []term {
	length := float32(math.Sqrt(float64(overlap(terms, terms))))
	for i := range terms {
		terms[i].weight /= length
	}
	return terms
}

func overlap(a, b []term) (sum float32) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].id < b[0].id:
			a = a[1:]
		case a[0].id > b[0].id:
			b = b[1:]
		default:
			sum, a, b = sum+a[0].weight*b[0].weight, a[1:], b[1:]
		}
	}
	return sum
}

func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for len(a) >= 4 && len(b) >= 4 {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
		a, b = a[4:], b[4:]
	}
	for i := range min(len(a), len(b)) {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

func (s *space) point(text string, vector []float32) point {
	return point{vector, s.weigh(s.termsOf(text, false))}
}

func likeness(a, b point) float64 {
	return float64((1-wordShare)*dot(a.vector, b.vector) + wordShare*overlap(a.terms, b.terms))
}

// A tally is how one meaning fares against a sentence.
type tally struct {
	*cluster
	said     point // as this meaning's captures mask it
	cosines  []float32
	score    float64
	evidence float64

	// The parts of a score, for a reader.
	cosine, overlap, share, behind float64
}

// nearest returns the index of the wording with the highest cosine.
func (s *tally) nearest() int { return slices.Index(s.cosines, slices.Max(s.cosines)) }

// score takes the sentence as each meaning sees it.
func (s *space) score(said []point) []tally {
	tallies := make([]tally, len(said))
	var rivals []*tally
	for i := range tallies {
		c := &s.clusters[i]
		tallies[i] = c.compare(said[i])
		own := &tallies[i]
		own.score = float64(own.cosines[0])
		if len(c.wordings) > 1 {
			own.score, own.evidence = own.cosine, wordShare*own.overlap
			rivals = append(rivals, own)
		}
	}
	if len(rivals) < 2 {
		return tallies
	}
	slices.SortStableFunc(rivals, func(a, b *tally) int {
		return cmp.Compare((1-wordShare)*b.score+b.evidence, (1-wordShare)*a.score+a.evidence)
	})
	contend(rivals[:min(len(rivals), contenders)])
	most := slices.MaxFunc(rivals, func(a, b *tally) int { return cmp.Compare(a.evidence, b.evidence) }).evidence
	for _, rival := range rivals {
		rival.score = max(-1, rival.score-(most-rival.evidence)/(1-wordShare))
	}
	return tallies
}

// scoreAll compares one text with every meaning, however few its wordings.
func (s *space) scoreAll(text string, vector []float32) []tally {
	const leaders = 6
	said, tallies, rivals := s.point(text, vector), make([]tally, len(s.clusters)), make([]*tally, len(s.clusters))
	for i := range tallies {
		tallies[i] = s.clusters[i].compare(said)
		own := &tallies[i]
		own.score, rivals[i] = (1-wordShare)*own.cosine+wordShare*own.overlap, own
	}
	slices.SortStableFunc(rivals, func(a, b *tally) int { return cmp.Compare(b.score, a.score) })
	contend(rivals[:min(len(rivals), leaders)])
	for _, rival := range rivals {
		rival.behind = rivals[0].score - rival.score
	}
	return tallies
}

func (c *cluster) compare(said point) tally {
	own := tally{cluster: c, said: said, cosines: make([]float32, len(c.wordings))}
	for j, w := range c.wordings {
		own.cosines[j] = dot(said.vector, w.vector)
	}
	own.cosine, own.overlap = float64(dot(said.vector, c.mean.vector)), float64(overlap(said.terms, c.mean.terms))
	return own
}

// contend writes the sentence as a blend of the leaders' wordings, and adds to
// each leader's evidence its share of that blend.
func contend(leaders []*tally) {
	var points []point
	var owners []*tally
	var weights []float64
	for _, leader := range leaders {
		least, taken := slices.Sorted(slices.Values(leader.cosines))[max(0, len(leader.cosines)-maxContending)], 0
		for i, w := range leader.wordings {
			if leader.cosines[i] > least || leader.cosines[i] == least && taken < maxContending {
				points, owners, weights = append(points, w), append(owners, leader), append(weights, likeness(leader.said, w))
				taken++
			}
		}
	}
	lower := make([][]float64, len(points))
	for i, p := range points {
		lower[i] = make([]float64, i+1)
		for j := range lower[i] {
			lower[i][j] = likeness(p, points[j])
		}
	}
	factorise(lower, ridge).solve(weights)
	for i, weight := range weights {
		owners[i].evidence += ridgeWeight * weight
		owners[i].share += weight
	}
}

// A cholesky is the lower triangle L of a matrix L Lᵀ.
type cholesky [][]float64

// factorise takes the lower triangle of a symmetric matrix, adds a ridge to its diagonal, and overwrites it.
func factorise(lower [][]float64, ridge float64) cholesky {
	for i, row := range lower {
		for j := range row {
			sum := row[j]
			for k, v := range lower[j][:j] {
				sum -= row[k] * v
			}
			if j == i {
				row[i] = math.Sqrt(sum + ridge)
			} else {
				row[j] = sum / lower[j][j]
			}
		}
	}
	return lower
}

// solve replaces b by the x for which L Lᵀ x = b.
func (lower cholesky) solve(b []float64) {
	for i, row := range lower {
		for j, v := range row[:i] {
			b[i] -= v * b[j]
		}
		b[i] /= row[i]
	}
	for i, row := range slices.Backward(lower) {
		b[i] /= row[i]
		for j, v := range row[:i] {
			b[j] -= v * b[i]
		}
	}
}
