package snapshot

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/value"
)

// The scanner's methods take the offset of a token and return the offset after
// it, or stop. It accepts exactly RFC 8259 with valid Unicode and unique keys.
const stop = -1

type scanner struct {
	data string
	err  *Error

	keys     []keyAt // of the open objects that have left their trails
	unquoted []byte  // holds the strings that had escapes
	table    []int32 // for finding a repeat among many keys

	learning bool // whether trails may grow
	steps    int
	astray   step
}

type keyAt struct {
	text   string
	offset int
}

// at returns the byte at i, or 0 past the end.
func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.data)) {
		return s.data[i]
	}
	return 0
}

// space skips white space, and returns the byte after it, or 0 at the end.
func space(data string, i int) (int, byte) {
	for ; uint(i) < uint(len(data)); i++ {
		if c := data[i]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return i, c
		}
	}
	return i, 0
}

// word returns the eight bytes of s from i, which must all be there.
func word(s string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
}

const eachByte = 0x0101010101010101

// text reads the string whose opening quote is at i.
func (s *scanner) text(i int) (string, int) {
	end := plainEnd(s.data, i+1)
	if s.at(end) == '"' {
		return s.data[i+1 : end], end + 1
	}
	return s.restOfText(i, end, true)
}

// plainEnd steps to the next quote, backslash, control character or byte that is
// not ASCII. It may stop early in the last few bytes of data.
func plainEnd(data string, i int) int {
	for ; i+8 <= len(data); i += 8 {
		w := word(data, i)
		// Flipping one bit puts the quote just above the control characters.
		w = ((w ^ eachByte*2 - eachByte*'!') | (w ^ eachByte*'\\' - eachByte) | w) & (eachByte * 0x80)
		if w != 0 {
			return i + bits.TrailingZeros64(w)>>3
		}
	}
	return i
}

// restOfText goes on from i. Unless keep is set, it need only check the string.
func (s *scanner) restOfText(start, i int, keep bool) (string, int) {
	data, escaped := s.data, false
	for ; i < len(data); i = plainEnd(data, i) {
		switch c := data[i]; {
		case c == '"' && escaped:
			return s.unquote(start, i+1)
		case c == '"':
			return data[start+1 : i], i + 1
		case c == '\\':
			next := s.at(i + 1)
			escaped, i = escaped || keep || next != 'n' && next != '"' && next != '\\' && next != 't', i+2
		case c == '\n':
			return "", s.fail(start, "a string is not closed on its line")
		case c < ' ':
			return "", s.fail(i, "a string holds a control character that is not escaped")
		case c < utf8.RuneSelf:
			i++
		default:
			for i < len(data) && data[i] >= utf8.RuneSelf {
				_, size := utf8.DecodeRuneInString(data[i:])
				if size == 1 {
					return "", s.fail(i, NotUTF8)
				}
				i += size
			}
		}
	}
	return "", s.fail(start, "the document ends inside a string; it may have been cut short")
}

func (s *scanner) unquote(start, end int) (string, int) {
	if cap(s.unquoted)-len(s.unquoted) < end-start {
		// The strings in the old buffer keep it alive.
		s.unquoted = make([]byte, 0, max(end-start, min(2*cap(s.unquoted), len(s.data))))
	}
	before := len(s.unquoted)
	var err error
	if s.unquoted, err = jsontext.AppendUnquote(s.unquoted, s.data[start:end]); err != nil {
		return "", s.fail(start, `a string has a bad escape or half a surrogate pair; a backslash is written \\`)
	}
	return unsafe.String(&s.unquoted[before], len(s.unquoted)-before), end
}

// number reads a number. v is Absent if it needs value.ParseNumber.
func (s *scanner) number(i int) (v value.Value, end int) {
	v, length := value.ScanNumber(s.data[i:])
	switch {
	case length == 0:
		return v, s.unexpected(i, "a value")
	case length > value.MaxNumberLength:
		return v, s.failf(i, "a number is over the limit of %d characters", value.MaxNumberLength)
	}
	return v, i + length
}

func (s *scanner) literal(i int, want string) int {
	if end := i + len(want); end <= len(s.data) && s.data[i:end] == want {
		return end
	}
	return s.unexpected(i, "a value")
}

// advance steps to the next member or element: from the end of one, or from just
// inside the bracket to the first. At the closer, more is false and next is past it.
func (s *scanner) advance(i int, closer byte, first bool) (next int, more bool) {
	if i < 0 {
		return stop, false
	}
	i, c := space(s.data, i)
	switch {
	case c == closer:
		return i + 1, false
	case first:
		return i, true
	case c == ',':
		i, _ = space(s.data, i+1)
		return i, true
	}
	return s.unexpected(i, `"," or "`+string(closer)+`"`), false
}

// openList steps to the first element of the list at i.
func (s *scanner) openList(i, depth int) (next int, more bool) {
	if depth > MaxDepth {
		return s.fail(i, TooDeep), false
	}
	return s.advance(i+1, ']', true)
}

// key reads a member's name, and returns the offset of its value.
func (s *scanner) key(i int) (string, int) {
	if s.at(i) != '"' {
		return "", s.unexpected(i, "a key in double quotes")
	}
	key, i := s.text(i)
	if i < 0 {
		return "", stop
	}
	i, c := space(s.data, i)
	if c != ':' {
		return "", s.unexpected(i, `":"`)
	}
	i, _ = space(s.data, i+1)
	return key, i
}

// skip checks the value at i without keeping it. It is under that step.
func (s *scanner) skip(under *step, i, depth int) int {
	switch s.at(i) {
	case '"':
		end := plainEnd(s.data, i+1)
		if s.at(end) == '"' {
			return end + 1
		}
		_, end = s.restOfText(i, end, false)
		return end
	case '{':
		return s.skipObject(under.below(), i, depth+1)
	case '[':
		i, more := s.openList(i, depth+1)
		for more {
			i, more = s.advance(s.skip(under, i, depth+1), ']', false)
		}
		return i
	case 't':
		return s.literal(i, "true")
	case 'f':
		return s.literal(i, "false")
	case 'n':
		return s.literal(i, "null")
	}
	_, i = s.number(i)
	return i
}

func (s *scanner) skipObject(at *step, i, depth int) int {
	if depth > MaxDepth {
		return s.fail(i, TooDeep)
	}
	outer := len(s.keys)
	for i++; i >= 0; i = s.skip(at, i, depth) {
		at, i = s.take(at, nil, i)
		if i < 0 || at.closes {
			break
		}
	}
	return s.close(i, outer)
}

// close ends an object whose keys start at s.keys[outer], and refuses a repeat.
func (s *scanner) close(end, outer int) int {
	if len(s.keys) == outer {
		return end
	}
	return s.distinct(end, outer)
}

// seed keeps a document from choosing keys that collide.
var seed = maphash.MakeSeed()

func (s *scanner) distinct(end, outer int) int {
	const few = 12
	keys := s.keys[outer:]
	s.keys = s.keys[:outer]
	if end < 0 {
		return stop
	}
	if len(keys) <= few {
		for i := 1; i < len(keys); i++ {
			for j := range i {
				if a, b := keys[i].text, keys[j].text; len(a) == len(b) && (a == "" || a[len(a)-1] == b[len(b)-1]) && a == b {
					return s.repeated(keys[i])
				}
			}
		}
		return end
	}
	size := 2 << bits.Len(uint(len(keys)))
	s.table = append(s.table[:0], make([]int32, size)...)
	for i, key := range keys {
		place := int(maphash.String(seed, key.text)) & (size - 1)
		for ; s.table[place] != 0; place = (place + 1) & (size - 1) {
			if keys[s.table[place]-1].text == key.text {
				return s.repeated(key)
			}
		}
		s.table[place] = int32(i + 1)
	}
	return end
}
