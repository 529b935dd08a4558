package resolver

import (
	"errors"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"continuum/lang/program"
)

// An Embedder turns texts into vectors of length one.
type Embedder interface {
	Embed(texts []string) ([][]float32, error)
	// EmbedWordings is Embed for a policy's fixed text, which may be cached.
	EmbedWordings(texts []string) ([][]float32, error)
}

// WithEmbedder returns a policy that matches semantic maps by meaning. Without
// an embedder, or while it fails, they are DEGRADED.
func (p *Policy) WithEmbedder(embedder Embedder) *Policy {
	with := *p
	with.meanings = &meanings{embedder: embedder, triggers: map[*program.Maps][][]float32{}}
	return &with
}

type meanings struct {
	embedder Embedder
	mutex    sync.Mutex
	triggers map[*program.Maps][][]float32 // of those with a threshold, in order
}

func (m *meanings) of(maps *program.Maps) (vectors [][]float32, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if vectors, known := m.triggers[maps]; known {
		return vectors, nil
	}
	var texts []string
	for _, trigger := range maps.Triggers {
		if trigger.Threshold > 0 {
			texts = append(texts, trigger.Text)
		}
	}
	if vectors, err = m.embedder.EmbedWordings(texts); err == nil {
		m.triggers[maps] = vectors
	}
	return vectors, err
}

// A likeness is the trigger that a text comes nearest to matching.
type likeness struct {
	trigger *program.Trigger
	score   float64
	err     error
}

// matches allows for rounding, which can leave a text just short of 1 beside itself.
func (l likeness) matches() bool { return l.trigger != nil && l.score >= l.trigger.Threshold-1e-6 }

var (
	errNoEmbedder = errors.New("no embedder")
	errTooLong    = errors.New("too long")
)

// likeness remembers its last answer, which the trace asks for again.
func (r *Resolver) likeness(maps *program.Maps, text string) likeness {
	if last := &r.lastLikeness; last.maps != maps || last.text != text || last.err != nil {
		last.maps, last.text, last.likeness = maps, strings.Clone(text), r.policy.meanings.compare(maps, text)
	}
	return r.lastLikeness.likeness
}

func (m *meanings) compare(maps *program.Maps, text string) (best likeness) {
	if m == nil {
		return likeness{err: errNoEmbedder}
	}
	pieces := passages(text)
	if len(pieces) > 1+maxPassages { // the first is the whole text
		return likeness{err: errTooLong}
	}
	triggers, err := m.of(maps)
	var vectors [][]float32
	if err == nil {
		vectors, err = m.embedder.Embed(pieces)
	}
	if err != nil {
		return likeness{err: err}
	}
	for i := range maps.Triggers {
		trigger := &maps.Triggers[i]
		if trigger.Threshold == 0 {
			continue
		}
		for _, vector := range vectors {
			score := 0.0
			for j, x := range triggers[0] {
				score += float64(x) * float64(vector[j])
			}
			if best.trigger == nil || score-trigger.Threshold > best.score-best.trigger.Threshold {
				best = likeness{trigger: trigger, score: score}
			}
		}
		triggers = triggers[1:]
	}
	return best
}

// A model reads only the start of a long text. A passage has few enough
// characters that it is read whole.
const (
	maxPassage  = 240
	maxPassages = 2000
)

// passages returns the text, and for a long one each sentence too, so that a
// reversal at its end is not missed.
func passages(text string) []string {
	pieces := []string{text}
	if utf8.RuneCountInString(text) <= maxPassage {
		return pieces
	}
	start, length, previous := 0, 0, ' '
	for i, r := range text {
		endsSentence := unicode.Is(unicode.Sentence_Terminal, previous) && (unicode.IsSpace(r) || previous > unicode.MaxASCII) || r == '\n'
		length++
		if endsSentence || length > maxPassage || length > maxPassage*3/4 && unicode.IsSpace(r) {
			if piece := strings.TrimSpace(text[start:i]); piece != "" {
				pieces = append(pieces, piece)
			}
			start, length = i, 1
			if len(pieces) > maxPassages {
				break
			}
		}
		previous = r
	}
	if strings.TrimSpace(text[start:]) == "" {
		return pieces
	}
	return append(pieces, text[start:])
}
