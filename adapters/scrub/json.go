package scrub

import (
	"bytes"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON returns a document with the secrets in its strings and keys replaced, or
// the same slice if it has none. Each string is judged in the light of its key,
// and what is found in one is replaced in all. All else keeps its bytes, and keys
// that were unique stay so. What is plainly not JSON is treated as text.
func JSON(document []byte) []byte {
	new(Record).JSON(&document)
	return document
}

// rewrite makes one pass over a document. It either looks for secrets, or only for those that the record knows.
func (r *Record) rewrite(document []byte, onlyKnown bool) []byte {
	w := walks.Get().(*walk)
	defer w.release()
	w.record, w.onlyKnown = *r, onlyKnown
	isJSON := w.run(document)
	*r = w.record
	if !isJSON {
		if text := r.Text(view(document)); text != view(document) {
			return []byte(text)
		}
		return document
	}
	if len(w.edits) == 0 {
		return document
	}
	return w.apply(document)
}

// view is b as a string, for as long as b is left alone.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// A walk visits the strings of one document.
type walk struct {
	open      []container
	unescaped []byte
	edits     []edit
	marked    map[member]int // keys that hold a marker, and how many edits wanted each
	keys      *knownKeys
	record    Record
	onlyKnown bool
	webKey    *bool  // see holdsWebKey
	words     []byte // the texts of the innermost list, as a command line
}

type container struct {
	start    int
	isObject bool
	own      kind   // of the key above it, or of its "name" member
	next     kind   // of the value to come
	naming   bool   // the value to come names the entry
	key      string // the latest, as it is written
}

// A member is a key, and where its object starts.
type member struct {
	object int
	key    string
}

// An edit replaces a string with its quotes. For a value, object is -1.
type edit struct {
	start, end, object int
	text               string
}

var walks = sync.Pool{New: func() any { return &walk{keys: new(knownKeys)} }}

func (w *walk) release() {
	if cap(w.unescaped) <= 1<<20 && cap(w.open) <= 1<<10 {
		clear(w.open[:cap(w.open)]) // their keys point into the document
		*w = walk{open: w.open[:0], unescaped: w.unescaped[:0], words: w.words[:0], keys: w.keys}
		walks.Put(w)
	}
}

// run reports whether the document looked like JSON.
func (w *walk) run(document []byte) bool {
	w.open = append(w.open, container{})
	for i := 0; i < len(document); i++ {
		switch c := document[i]; c {
		case '"':
			end := stringEnd(document, i+1)
			if end < 0 {
				return false
			}
			w.visit(document, i, end)
			i = end - 1
		case '{', '[':
			parent := &w.open[len(w.open)-1]
			name := parent.next
			parent.naming = false
			w.open = append(w.open, container{start: i, isObject: c == '{', own: name, next: name, key: parent.key})
			w.words = w.words[:0]
		case '}', ']':
			w.readCommand()
			w.open = w.open[:len(w.open)-1]
			if len(w.open) == 0 {
				return false
			}
		case ':', ',', ' ', '\n', '\r', '\t', '-', '+', '.', 'E', 'e', 't', 'r', 'u', 'f', 'a', 'l', 's', 'n':
		default:
			if !isDigit(c) {
				return false
			}
			end := skip(view(document), i, func(c byte) bool { return isDigit(c) || c == '.' })
			if end-i >= shortestPassword {
				w.visitNumber(document, i, end)
			}
			i = end - 1
		}
	}
	return true
}

// stringEnd returns the place after the quote that closes a string, or -1.
func stringEnd(document []byte, i int) int {
	for {
		n := bytes.IndexByte(document[i:], '"')
		if n < 0 {
			return -1
		}
		quote := i + n
		if escapes := quote - skipBack(view(document), quote, n, func(c byte) bool { return c == '\\' }); escapes%2 == 0 {
			return quote + 1
		}
		i = quote + 1
	}
}

func (w *walk) visit(document []byte, start, end int) {
	text := view(document[start+1 : end-1])
	if strings.IndexByte(text, '\\') >= 0 {
		// The error is for half a surrogate pair, which still gives its text.
		w.unescaped, _ = jsontext.AppendUnquote(w.unescaped[:0], document[start:end])
		text = view(w.unescaped)
	}
	in, clean, object := &w.open[len(w.open)-1], "", -1
	after := skip(view(document), end, func(c byte) bool { return c <= ' ' })
	isKey := in.isObject && byteAt(view(document), after) == ':'
	if isKey {
		object, in.key = in.start, view(document[start+1:end-1])
	}
	switch {
	case w.onlyKnown:
		clean = w.record.known.replace(text, isKey)
	case isKey:
		var key keyReading
		clean, key = w.keys.read(text)
		if clean != text || w.record.Rules != nil {
			clean, key.kind = w.record.redact(fieldName{}, text), max(key.kind, w.record.kindOfAlias(text))
		}
		in.next, in.naming = key.kind, key.naming
		if text == "value" || text == "Value" {
			in.next = in.own
		}
	case isPrivatePart(in.key, text) && w.holdsWebKey(document):
		clean = MarkerStart + keyRule + "]"
		w.record.learn(text, []Finding{{keyRule, 0, len(text)}})
	default:
		clean = w.record.redact(fieldName{in.key, in.next}, text)
		if in.naming {
			in.own = max(in.own, kindOf(text))
		} else if !in.isObject {
			in.next = max(in.own, kindOfFlag(text))
			w.addWord(text)
		}
	}
	if clean != text {
		w.edits = append(w.edits, edit{start, end, object, clean})
	} else if object >= 0 && len(text) > len(MarkerStart) && strings.Contains(text, MarkerStart) {
		w.claim(member{object, strings.Clone(text)})
	}
}

// visitNumber replaces a whole number that is a password or a personal number with a marker in quotes.
func (w *walk) visitNumber(document []byte, start, end int) {
	in, text := &w.open[len(w.open)-1], view(document[start:end])
	if before := byteAt(view(document), start-1); before == '-' || before == '+' || isLetter(before) || isLetter(byteAt(view(document), end)) || !all(text, isDigit) {
		return
	}
	clean := text
	switch {
	case w.onlyKnown && len(text) >= shortestSecret:
		clean = w.record.known.replace(text, false)
	case w.onlyKnown:
	case in.next == password || len(text) >= 9 && topicOf(in.key) >= aboutCards || w.record.Rules != nil && len(w.record.Rules.matches(text)) > 0:
		clean = w.record.redact(fieldName{in.key, in.next}, text)
	}
	if clean != text {
		w.edits = append(w.edits, edit{start, end, -1, clean})
	}
}

func (w *walk) addWord(text string) {
	if len(w.words)+len(text) > 8*longestCommand {
		return
	}
	quote := ""
	if strings.IndexByte(text, ' ') >= 0 {
		quote = `"`
	}
	w.words = append(append(append(append(w.words, quote...), text...), quote...), ' ')
}

// readCommand reads a list of texts as the arguments of a command, where one can make a secret of the next.
func (w *walk) readCommand() {
	if len(w.words) > len("zip -P ") {
		sc := scan{text: view(w.words)}
		sc.arguments()
		w.record.learn(sc.text, sc.found)
	}
	w.words = w.words[:0]
}

// claim counts one more use of a key, and returns the count.
func (w *walk) claim(m member) int {
	if w.marked == nil {
		w.marked = map[member]int{}
	}
	w.marked[m]++
	return w.marked[m]
}

// uniqueKey numbers the first marker of a key that its object already has.
func (w *walk) uniqueKey(object int, key string) string {
	key = strings.ToValidUTF8(key, "\uFFFD")
	closing := next(key, strings.Index(key, MarkerStart), "]")
	for {
		n := w.claim(member{object, key})
		if n == 1 {
			return key
		}
		numbered := key[:closing] + "#" + strconv.Itoa(n) + key[closing:]
		if w.claim(member{object, numbered}) == 1 {
			return numbered
		}
	}
}

func (w *walk) apply(document []byte) []byte {
	out, at := make([]byte, 0, len(document)+64), 0
	for _, e := range w.edits {
		if e.object >= 0 {
			e.text = w.uniqueKey(e.object, e.text)
		}
		// The error is for bytes that are not UTF-8, which become U+FFFD.
		out, _ = jsontext.AppendQuote(append(out, document[at:e.start]...), e.text)
		at = e.end
	}
	return append(out, document[at:]...)
}
