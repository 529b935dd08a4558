package detect

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"continuum/lang/english"
)

// A speech is a text in which the agent may quote others. Ignoring every quotation would let it bypass the gate, so only two kinds are
// ignored: one that is attributed to somebody else, and a block quote of the source.
type speech struct {
	text, lower string
	quoted      func() []span // in order, and apart
}

type span struct{ start, end int }

func newSpeech(text, source string, id Identity) *speech {
	s := &speech{text: evenlySpaced(asSeen(text))}
	s.lower = lowerASCII(s.text)
	s.quoted = sync.OnceValue(func() []span { return quotations(s.text, evenlySpaced(asSeen(source)), id) })
	return s
}

// evenlySpaced makes each run of white space one blank, or one line break if it has any.
func evenlySpaced(text string) string {
	if isASCII(text) && !strings.ContainsAny(text, "\t\r\v\f") && !strings.Contains(text, "  ") && !strings.Contains(text, " \n") && !strings.Contains(text, "\n ") {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	var space byte
	for _, r := range text {
		switch {
		case r == '\n':
			space = '\n'
		case !unicode.IsSpace(r):
			if space != 0 {
				out.WriteByte(space)
			}
			space = 0
			out.WriteRune(r)
		case space == 0:
			space = ' '
		}
	}
	return out.String()
}

func (s *speech) isQuoted(at int) bool {
	spans := s.quoted()
	next, _ := slices.BinarySearchFunc(spans, at, func(q span, at int) int { return q.end - 1 - at })
	return next < len(spans) && spans[next].start <= at
}

func quotations(text, source string, id Identity) (spans []span) {
	searches := 100 // of the source, so that the time stays linear
	offset := 0
	for line := range strings.Lines(text) {
		if quote, isBlock := strings.CutPrefix(line, ">"); isBlock && searches > 0 {
			searches--
			if strings.Contains(source, strings.Trim(quote, "> \n")) {
				spans, offset = append(spans, span{offset, offset + len(line)}), offset+len(line)
				continue
			}
		}
		for at := 0; ; {
			open := strings.IndexAny(line[at:], `"“«`)
			if open < 0 {
				break
			}
			open += at
			length := strings.IndexAny(line[open+1:], `"”»`)
			if length < 0 {
				break
			}
			at = open + length + 2
			if id.attributes(line[max(0, open-120):open]) {
				spans = append(spans, span{offset + open, offset + at})
			}
		}
		offset += len(line)
	}
	return spans
}

// attributes reports whether the words before a quotation give it to somebody else.
func (id Identity) attributes(before string) bool {
	const (
		reporting = " wrote writes said says posted posts replied replies commented claimed claims stated states asked asks declared reads read "
		speaker   = " i me my we our us myself ourselves "
	)
	words := handleParts(before[strings.LastIndexAny(before, ".!?;\"”")+1:])
	if last := len(words) - 1; last > 1 && english.Among(strings.ToLower(words[last]), " me us ") && english.Among(strings.ToLower(words[last-1]), " told tells sent ") {
		words = words[:last-1]
	} else if last > 0 && english.Among(strings.ToLower(words[last]), reporting) {
		words = words[:last]
	} else {
		return false
	}
	return !slices.ContainsFunc(words, func(word string) bool {
		return english.Among(strings.ToLower(word), speaker) || !english.Among(strings.ToLower(word), articles) && id.answersTo([]string{word})
	})
}
