// Package wordpiece turns text into the token ids of uncased BERT, as Hugging Face's tokenizers library does.
package wordpiece

//go:generate sh -c "python3 generate_tables.py > tables.go"

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	unknownID = 100
	startID   = 101
	endID     = 102

	longestWord = 100 // in characters; a longer one is unknown
)

// A Tokenizer is safe for goroutines.
type Tokenizer struct {
	starts        map[string]int32
	continuations map[string]int32 // without their ##
	longestPiece  int              // in bytes
}

// New takes the pieces in the order of their ids.
func New(pieces []string) *Tokenizer {
	t := &Tokenizer{starts: make(map[string]int32, len(pieces)), continuations: make(map[string]int32, len(pieces)/5)}
	for id, piece := range pieces {
		if rest, found := strings.CutPrefix(piece, "##"); found {
			t.continuations[rest] = int32(id)
		} else {
			t.starts[piece] = int32(id)
		}
		t.longestPiece = max(t.longestPiece, len(piece))
	}
	return t
}

// Encode returns at most limit ids, [CLS] and [SEP] among them, and reads no further than they need.
func (t *Tokenizer) Encode(text string, limit int) []int32 {
	e := encoder{Tokenizer: t, ids: make([]int32, 1, min(limit, len(text)/3+4)), word: make([]byte, 0, 32)}
	e.ids[0] = startID
	for text != "" && len(e.ids) < limit {
		if special := specialPrefix(text); special != "" {
			e.endWord()
			e.ids = append(e.ids, t.starts[special])
			text = text[len(special):]
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		if decomposed := decompose(r, text); decomposed != "" {
			for _, part := range decomposed {
				e.add(part)
			}
		} else {
			e.add(r)
		}
		text = text[size:]
	}
	e.endWord()
	return append(e.ids[:min(len(e.ids), limit-1)], endID)
}

// specialPrefix finds a token such as [SEP], which stands for itself wherever it is typed.
func specialPrefix(text string) string {
	if text[0] == '[' {
		for _, special := range [...]string{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"} {
			if strings.HasPrefix(text, special) {
				return special
			}
		}
	}
	return ""
}

// decompose returns the canonical parts of r, which begins text, or "" if it has none.
func decompose(r rune, text string) string {
	switch {
	case r < utf8.RuneSelf || r == utf8.RuneError:
		return ""
	case 0xac00 <= r && r <= 0xd7a3: // Hangul is decomposed by rule, and is not in the table
		return norm.NFD.String(string(r))
	}
	return string(norm.NFD.PropertiesString(text).Decomposition())
}

type encoder struct {
	*Tokenizer
	ids        []int32
	word       []byte
	characters int
}

func (e *encoder) add(r rune) {
	switch {
	case 'a' <= r && r <= 'z':
		e.extendWord(r)
	case dropped.has(r):
	case unicode.IsSpace(r):
		e.endWord()
	case solitary.has(r):
		e.endWord()
		e.extendWord(r)
		e.endWord()
	default:
		e.extendWord(unicode.ToLower(r))
	}
}

func (e *encoder) extendWord(r rune) {
	e.characters++
	if e.characters <= longestWord {
		e.word = utf8.AppendRune(e.word, r)
	}
}

func (e *encoder) endWord() {
	if before := len(e.ids); e.characters > longestWord || !e.splitWord() {
		e.ids = append(e.ids[:before], unknownID)
	}
	e.word, e.characters = e.word[:0], 0
}

// splitWord takes the longest piece at each step, and reports whether the pieces covered the word.
func (e *encoder) splitWord() bool {
	pieces := e.starts
	for rest := e.word; len(rest) > 0; pieces = e.continuations {
		for size := min(len(rest), e.longestPiece); ; size-- {
			if size == 0 {
				return false
			}
			if id, found := pieces[string(rest[:size])]; found {
				e.ids, rest = append(e.ids, id), rest[size:]
				break
			}
		}
	}
	return true
}

// A runeSet is sorted, inclusive ranges.
type runeSet [][2]rune

func (s runeSet) has(r rune) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i][1] >= r })
	return i < len(s) && s[i][0] <= r
}
