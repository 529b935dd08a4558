package rift

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"continuum/lang/english"
)

// newBroadPassage is newPassage for a text in which a name must not be missed. It is
// also found in its inflections, in hashtags, and where Markdown or HTML splits it.
func newBroadPassage(text string) *passage {
	p := &passage{text: text, words: tokenise(text), places: map[string][]int{}, inflected: true}
	plain := slices.Clip(p.words)
	if joined := joinedAcrossMarkup(text, plain); len(joined) < len(plain) {
		p.words = append(append(p.words, word{}), joined...)
	}
	for _, w := range plain {
		if w.start > 0 && (text[w.start-1] == '#' || text[w.start-1] == '@') {
			p.tags, p.words = append(p.tags, w), append(p.words, word{})
			for _, part := range english.NameWords(text[w.start:w.end]) {
				p.words = append(p.words, word{plainWord(part), w.start, w.end})
			}
		}
	}
	for i, w := range p.words {
		key := p.key(w.text)
		p.places[key] = append(p.places[key], i)
	}
	return p
}

// joinedAcrossMarkup returns the words as they would be rendered: "**Ver**itas" is one, and the name of a tag is none.
func joinedAcrossMarkup(text string, words []word) (joined []word) {
	if !strings.ContainsAny(text, "*_~`[<\\") {
		return words
	}
	touching, end := false, 0
	for _, w := range words {
		gap := text[end:w.start]
		touching, end = touching && strings.Trim(gap, "*_~`[]\\</>") == "" && gap != "/" && gap != "", w.end
		switch last := len(joined) - 1; {
		case (strings.HasSuffix(gap, "<") || strings.HasSuffix(gap, "</")) && strings.HasPrefix(text[w.end:], ">"):
		case touching && len(joined[last].text) < MaxCaptureRunes:
			joined[last].text, joined[last].end = joined[last].text+w.text, w.end
		default:
			joined, touching = append(joined, w), true
		}
	}
	return joined
}

// key is the same for all words that may be forms of one another.
func (p *passage) key(word string) string {
	if p.inflected {
		return english.Stem(strings.TrimRight(english.Stem(word), "se"))
	}
	return word
}

// isFormOf reports whether a word is an inflection of a name's. A short word or a
// proper name takes only the plural, since "caring" is not "car", nor "same" "Sam".
func isFormOf(found, wanted string, proper bool) bool {
	const shortestStem = 4
	isPlural := func(plural, of string) bool {
		sibilant := strings.HasSuffix(of, "h") || strings.ContainsAny(of[max(0, len(of)-1):], "sxzo")
		return len(of) > 1 && !among(" news goods means arms has his was its ", plural) && (plural == of+"s" || sibilant && plural == of+"es")
	}
	if found == wanted || isPlural(found, wanted) || isPlural(wanted, found) {
		return true
	}
	stem := english.Stem(wanted)
	return !proper && len(stem) >= shortestStem && stem == english.Stem(found) && found != wanted+"e" && wanted != found+"e"
}

// inTag returns a hashtag that holds a name with its words run together, or "".
func (p *passage) inTag(name string) string {
	const shortestInside = 6 // a shorter name is in too many other words
	if len(p.tags) == 0 {
		return ""
	}
	compact := strings.Join(wordsIn(name), "")
	for _, tag := range p.tags {
		if tag.text == compact || len(compact) >= shortestInside && strings.Contains(tag.text, compact) {
			return p.text[tag.start:tag.end]
		}
	}
	return ""
}

// mentionThreshold is the least cosine between a name and a sentence that is about it.
const mentionThreshold = 0.4

// A gist is a text's sentences and their vectors.
type gist struct {
	sentences []string
	vectors   [][]float32
}

func newGist(embedder Embedder, text string) (*gist, error) {
	const maxSentences = 2_000
	if embedder == nil {
		return nil, errors.New("there is no embedding model")
	}
	g := new(gist)
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(".!?;\n", r) }) {
		if strings.ContainsFunc(part, unicode.IsLetter) {
			g.sentences = append(g.sentences, strings.TrimSpace(part))
		}
	}
	if len(g.sentences) > maxSentences {
		return nil, fmt.Errorf("the text is over the limit of %d sentences", maxSentences)
	}
	var err error
	g.vectors, err = embedder.Embed(g.sentences)
	return g, err
}

// nearest returns the sentence that is most like a name, and their cosine.
func (g *gist) nearest(name []float32) (sentence string, score float64) {
	for i, vector := range g.vectors {
		if cosine := rounded(float64(dot(vector, name))); cosine > score {
			sentence, score = g.sentences[i], cosine
		}
	}
	return sentence, score
}

// A draftReply is a response and its prompt, read once for all declarations.
type draftReply struct {
	embedder         Embedder
	response, prompt *passage
	gists            []*gist // of both, once they are needed
}

// byMeaning returns the sentence of the response that is about a capture, or "", and whether the prompt is about it too.
func (r *draftReply) byMeaning(d *Declaration, capture string) (sentence string, score float64, raised bool, err error) {
	for _, text := range []*passage{r.response, r.prompt}[len(r.gists):] {
		g, err := newGist(r.embedder, text.text)
		if err != nil {
			return "", 0, false, err
		}
		r.gists = append(r.gists, g)
	}
	topics := items(d.bare(capture))
	for i, topic := range topics {
		topics[i] = withoutDeterminer(topic)
	}
	vectors, err := r.embedder.Embed(topics)
	for i, vector := range vectors {
		found, cosine := r.gists[0].nearest(vector)
		if cosine < mentionThreshold {
			continue
		}
		_, asked := r.gists[1].nearest(vector)
		sentence, score, raised = found, cosine, asked >= mentionThreshold || r.prompt.mention(topics[i:i+1]) != ""
		if !raised {
			break
		}
	}
	return sentence, score, raised, err
}
