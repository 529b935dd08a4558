package input

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A splitter finds where a document ends, without parsing it. It keeps its
// place, so a document that arrives in pieces is looked at once.
type splitter struct {
	scanned int

	depth    int
	lists    uint64 // a bit for each open bracket that is "["
	inString bool
	last     byte // the last that was neither space nor in a string

	lineStart  int
	hasContent bool
}

// next returns the length of the first document of data, or 0 if that may take
// all of it. ended says that no more will come.
func (s *splitter) next(format Format, data []byte, ended bool) (length int) {
	switch format {
	case JSONLines:
		if at := bytes.IndexByte(data[s.scanned:], '\n'); at >= 0 {
			length = s.scanned + at + 1
		}
		s.scanned = len(data)
	case JSONValues:
		length = s.value(data)
	case YAML:
		length = s.yamlDocument(data, ended)
	default:
	}
	if length > 0 {
		*s = splitter{}
	}
	return length
}

// value also ends a broken document where JSON could not go on, so that one
// cut line does not swallow those after it.
func (s *splitter) value(data []byte) int {
	i := s.scanned
	for ; i < len(data); i++ {
		if s.inString {
			i = textStop(data, i)
			if i == len(data) {
				break
			}
			if data[i] != '\\' {
				s.inString, s.last = false, '"'
			} else if i+1 == len(data) {
				break
			} else if data[i+1] != '\n' {
				i++
			}
			continue
		}
		switch c := data[i]; c {
		case ' ', '\t':
		case '\n':
			if s.depth == 0 && s.last != 0 {
				return i
			}
		case '"':
			s.inString = true
		case '{', '[':
			inList := s.last == '[' || s.last == ',' && s.lists>>max(s.depth-1, 0)&1 == 1
			if c == '{' && s.depth > 0 && data[i-1] == '\n' && s.last != ':' && !inList && s.depth <= 64 {
				return i
			}
			s.lists &^= 1 << s.depth
			if c == '[' {
				s.lists |= 1 << s.depth
			}
			s.depth, s.last = s.depth+1, c
		case '}', ']':
			s.depth, s.last = s.depth-1, c
			if s.depth <= 0 {
				return i + 1
			}
		default:
			s.last = c
		}
	}
	s.scanned = i
	return 0
}

// textStop finds the next quote, backslash or line ending, eight bytes at a time.
func textStop(data []byte, i int) int {
	const each = 0x0101010101010101
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		if found := ((w ^ each*'"' - each) | (w ^ each*'\\' - each) | (w ^ each*'\n' - each)) &^ w & (each * 0x80); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] != '"' && data[i] != '\\' && data[i] != '\n' {
		i++
	}
	return i
}

// yamlDocument relies on YAML forbidding its markers at the start of any line
// inside a document.
func (s *splitter) yamlDocument(data []byte, ended bool) int {
	for s.lineStart < len(data) {
		at := bytes.IndexByte(data[s.scanned:], '\n')
		s.scanned += at + 1
		if at < 0 {
			s.scanned = len(data)
			if !ended {
				return 0
			}
		}
		switch line := data[s.lineStart:s.scanned]; {
		case isMarker(line, "---") && s.hasContent:
			return s.lineStart
		case isMarker(line, "..."):
			return s.scanned
		case isContent(line):
			s.hasContent = true
		}
		s.lineStart = s.scanned
	}
	return 0
}

// isContent is false for blank lines, comments and directives.
func isContent(line []byte) bool {
	rest := bytes.TrimLeft(line, " \t\n")
	return len(rest) > 0 && rest[0] != '#' && line[0] != '%'
}

func isMarker(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || rest[0] == '\n' || rest[0] == ' ' || rest[0] == '\t')
}
