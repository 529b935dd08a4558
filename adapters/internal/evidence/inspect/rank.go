package inspect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/internal/search"
	"continuum/adapters/minilm"
	"continuum/lang/english"
)

// An Embedder gives each text a vector of length one.
type Embedder interface {
	Embed(texts []string) ([][]float32, error)
}

// A passage is the unit of search: a few lines of a file.
type passage struct {
	*file
	first, end int
	words      int
	exact      int // how many of the question's identifiers it has
	score      float64
}

const passageLines = 2*linesAround + 1

var (
	quoted     = evidence.Pattern("`([^`]+)`|\"([^\"]+)\"")
	identifier = evidence.Pattern(`_|\p{Ll}\p{Lu}|\pL\d|\w[./:]+\w|\w-\d|^--\w|^\p{Lu}{3,}$`)
)

// A query is a question, ready to be searched for.
type query struct {
	text        string
	keywords    []search.Term
	identifiers []string // to be found exactly
	isGeneral   bool     // it names nothing, as "What is this project?" does not
}

func queryOf(question string) query {
	q := query{text: question, keywords: search.Keywords(question + " " + strings.Join(english.NameWords(question), " "))}
	for _, match := range quoted().FindAllStringSubmatch(question, -1) {
		q.identifiers = append(q.identifiers, match[1]+match[2])
	}
	words := strings.Fields(question)
	for _, word := range words {
		word = strings.Trim(strings.TrimSuffix(word, "'s"), "`\"'.,;:?!()")
		if word != "" && (len(words) == 1 || identifier().MatchString(word)) {
			q.identifiers = append(q.identifiers, word)
		}
	}
	q.identifiers = evidence.Set(q.identifiers)
	q.isGeneral = q.identifiers == nil && !slices.ContainsFunc(evidence.Terms(question), func(term string) bool { return !english.Among(term, "project repository repo") })
	return q
}

// count adds to times how often a text has each keyword, and returns its number of words.
func (q query) count(text string, times []float32) (words int) {
	for term := range search.Terms(text) {
		words++
		if at, found := slices.BinarySearch(q.keywords, term); found {
			times[at]++
		}
	}
	return words
}

// identifiersIn counts double those that are not part of a longer name.
func (q query) identifiersIn(text string) (n int) {
	inName := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at] == '_' || english.IsWordRune(rune(text[at])))
	}
	for _, name := range q.identifiers {
		if at := strings.Index(text, name); at >= 0 {
			n++
			if !inName(at-1) && !inName(at+len(name)) {
				n++
			}
		}
	}
	return n
}

// byWords splits files into passages, and scores each by its words and those of its path.
func (q query) byWords(files []*file) (passages []passage, scores []float32) {
	type hit struct {
		passage, keyword int
		times            float32
	}
	var hits []hit
	having, times, inPath, total := make([]int, len(q.keywords)), make([]float32, len(q.keywords)), make([]float32, len(q.keywords)), 0.0
	for _, f := range files {
		clear(inPath)
		q.count(f.path, inPath)
		for first := 0; first < len(f.lines); first += passageLines {
			p := passage{file: f, first: first, end: min(first+passageLines, len(f.lines))}
			copy(times, inPath)
			for _, line := range f.lines[p.first:p.end] {
				p.words, p.exact = p.words+q.count(line, times), max(p.exact, q.identifiersIn(line))
			}
			for keyword, n := range times {
				if n > 0 {
					hits = append(hits, hit{len(passages), keyword, n})
					having[keyword]++
				}
			}
			passages, total = append(passages, p), total+float64(p.words)
		}
	}
	bm25 := search.NewBM25(len(passages), total)
	scores = make([]float32, len(passages))
	for _, h := range hits {
		scores[h.passage] += bm25.Score(bm25.Weight(having[h.keyword]), h.times, float32(passages[h.passage].words))
	}
	return passages, scores
}

func isProse(name string) bool {
	return english.Among(strings.ToLower(path.Ext(name)), ".md .mdx .txt .rst .adoc .ink .yarn .twee")
}

// byMeaning returns cosines for as many passages as can be embedded in a moment: the best by words, and then prose.
func (q query) byMeaning(embedder Embedder, passages []passage, byWords []float32) (cosines []float32, compared int, err error) {
	var order []int
	for i, p := range passages {
		if p.words > 0 {
			order = append(order, i)
		}
	}
	prose := func(i int) int {
		if isProse(passages[i].path) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(byWords[b], byWords[a]), prose(b)-prose(a)) })
	const longest = 400 // bytes of a passage
	texts, room := []string{q.text}, MaxEmbeddedBytes
	for _, i := range order {
		text := strings.Join(strings.Fields(strings.Join(passages[i].lines[passages[i].first:passages[i].end], " ")), " ")
		text = strings.ToValidUTF8(text[:min(len(text), longest)], "")
		room -= max(len(text), longest/8)
		if room < 0 {
			break
		}
		texts = append(texts, text)
	}
	order = order[:len(texts)-1]
	vectors, err := embedder.Embed(texts)
	if err != nil {
		return nil, 0, err
	}
	cosines = make([]float32, len(passages))
	for at, i := range order {
		cosines[i] = minilm.Cosines(vectors[at+1], vectors[0])[0]
	}
	return cosines, len(order), nil
}

// isOneIdentifier reports whether the question is only an identifier. If that is found, what merely shares its words is noise.
func (q query) isOneIdentifier() bool {
	return len(strings.Fields(q.text)) == 1 && identifier().MatchString(q.text)
}

// candidates redacts and returns the files that are worth ranking. Redacting and stemming cost far more than looking for a string.
func (q query) candidates(files []*file) []*file {
	if q.isOneIdentifier() {
		var having []*file
		for _, f := range files {
			if q.identifiersIn(f.text) == 0 {
				continue
			}
			f.redact()
			if slices.ContainsFunc(f.lines, func(line string) bool { return q.identifiersIn(line) > 0 }) {
				having = append(having, f)
			}
		}
		if having != nil {
			return having
		}
	}
	for _, f := range files {
		f.redact()
	}
	return files
}

// rank returns each file's best passage, best first, and says how they were found. One with an identifier comes before all others.
func (q query) rank(files []*file, embedder Embedder) (best []passage, method string) {
	passages, scores := q.byWords(q.candidates(files))
	credit := func(scores []float32, floor float32) {
		for i, share := range search.Rank(scores, floor, func(int) bool { return true }).Shares() {
			passages[i].score += share
		}
	}
	if q.isGeneral {
		for i, p := range passages {
			scores[i] = 1 / float32(2+strings.Count(p.path, "/")+p.first)
			if p.first == 0 && strings.HasPrefix(strings.ToLower(path.Base(p.path)), "readme") {
				scores[i]++
			}
		}
	}
	credit(scores, 0)
	method = "by words"
	if !q.isGeneral && embedder != nil && search.ModelReads(q.text) && len(strings.Fields(q.text)) > len(q.identifiers) {
		cosines, compared, err := q.byMeaning(embedder, passages, scores)
		credit(cosines, search.LeastCosine)
		method = "by words, and " + english.Count(compared, "passage") + " by meaning too"
		if all := len(slices.DeleteFunc(slices.Clone(passages), func(p passage) bool { return p.words == 0 })); compared < all {
			method = fmt.Sprintf("by words, but only %d of their %d passages by meaning, so one that shares no word with the question may be missed", compared, all)
		}
		if err != nil {
			method = "by words alone, since the embedding model is not in use"
		}
	}
	onlyExact := q.isOneIdentifier() && slices.ContainsFunc(passages, func(p passage) bool { return p.exact > 0 })
	passages = slices.DeleteFunc(passages, func(p passage) bool { return p.exact == 0 && (onlyExact || p.score == 0) })
	slices.SortStableFunc(passages, func(a, b passage) int { return cmp.Or(b.exact-a.exact, cmp.Compare(b.score, a.score)) })
	seen := map[*file]bool{}
	for _, p := range passages {
		if !seen[p.file] {
			best, seen[p.file] = append(best, p), true
		}
	}
	return best, method
}

// bestLine returns the passage's line with an identifier, or with the most keywords that its path lacks; or else its middle.
func (q query) bestLine(p passage) int {
	best, most := (p.first+p.end-1)/2, 0
	times, inPath := make([]float32, len(q.keywords)), make([]float32, len(q.keywords))
	q.count(p.path, inPath)
	for line := p.first; line < p.end; line++ {
		clear(times)
		q.count(p.lines[line], times)
		worth := 1000 * q.identifiersIn(p.lines[line])
		for keyword, n := range times {
			worth += int(min(n, 1) * (3 - min(inPath[keyword], 1)))
		}
		if worth > most {
			best, most = line, worth
		}
	}
	return best
}
