package scrub

import (
	"regexp"
	"sort"
	"strings"
	"sync"
)

// Tokens are found in three steps, each far rarer than the last: every four
// bytes are looked up in a bitmap; a hit is compared with the keywords and with
// the rule's alphabet; only then is the rule's pattern compiled and run, from
// that place alone. The tables are static data, so nothing is set up.

const (
	shortestToken = 12
	// mostOverlaps bounds how often one byte is read by patterns that fail.
	mostOverlaps = 8
)

// A rule describes one vendor's tokens.
type rule struct {
	id, pattern          string
	lead                 int // bytes before the keyword
	shortest, longest    int
	startsWord, endsWord bool
	alphabet             byteSet // of the whole token
	tail                 byteSet // of its last part, which may have grown since the rule was written
}

// A keyword is text that a rule's tokens hold. The table is in order of head.
type keyword struct {
	head    uint32 // the first three bytes, with case folded
	rule    uint16
	anyCase bool
	text    string
}

var patterns [len(rules)]struct {
	once     sync.Once
	compiled *regexp.Regexp
}

func pattern(rule uint16) *regexp.Regexp {
	p := &patterns[rule]
	p.once.Do(func() { p.compiled = regexp.MustCompile(rules[rule].pattern) })
	return p.compiled
}

// nextGram returns the first place from i on where a keyword may start, or -1.
func nextGram(s string, i int) (at int, head uint32) {
	for ; i+4 <= len(s); i++ {
		four := s[i : i+4]
		gram := uint32(four[0]) | uint32(four[1])<<8 | uint32(four[2])<<16 | uint32(four[3])<<24 | 0x20202020
		if hash := gram * gramMultiplier >> (32 - gramBits); grams[hash/64]>>(hash%64)&1 != 0 {
			return i, gram & 0xffffff
		}
	}
	return -1, 0
}

func (sc *scan) tokens() {
	s := sc.text
	failedUpTo, overlaps := 0, 0
	for at, head := nextGram(s, 0); at >= 0; at, head = nextGram(s, at+1) {
		best, read := tokenAt(s, at, head)
		switch {
		case best.Rule != "":
			sc.found = append(sc.found, best)
			at = best.End - 1
		case read == 0:
		case at >= failedUpTo:
			failedUpTo, overlaps = read, 0
		case overlaps < mostOverlaps:
			overlaps++
		default:
			end := skip(s, max(read, failedUpTo), isNameByte)
			sc.add(crowded, at, end)
			at = end - 1
		}
	}
}

// tokenAt returns the longest token with a keyword at the given place, if there
// is one, and how far patterns may have read.
func tokenAt(s string, at int, head uint32) (best Finding, read int) {
	first := sort.Search(len(keywords), func(i int) bool { return keywords[i].head >= head })
	for i := first; i < len(keywords) && keywords[i].head == head; i++ {
		k := &keywords[i]
		if !k.mayStart(s, at) {
			continue
		}
		r := &rules[k.rule]
		start := at - r.lead
		window := upTo(s, start+r.longest)
		match := pattern(k.rule).FindStringIndex(window[start:])
		if match == nil {
			read = max(read, skip(window, start, r.alphabet.has))
			continue
		}
		end := start + match[1]
		if r.endsWord && k.isWeak() && isAlnum(byteAt(s, end)) {
			read = max(read, end)
			continue
		}
		end = skip(s, end, func(c byte) bool { return isAlnum(c) || r.tail.has(c) })
		read = max(read, end)
		if end > best.End && !k.isChance(s, start, end) {
			best = Finding{r.id, skipBack(s, start, r.lead, isDigit), end}
		}
	}
	return best, read
}

// mayStart is the test that spares a pattern from being compiled.
func (k *keyword) mayStart(s string, at int) bool {
	r := &rules[k.rule]
	start := at - r.lead
	if start < 0 || start+r.shortest > len(s) {
		return false
	}
	if text := s[at : at+len(k.text)]; text != k.text && (!k.anyCase || !strings.EqualFold(text, k.text)) {
		return false
	}
	const unmistakable = 7 // bytes of keyword
	if (r.startsWord && len(k.text) < unmistakable) && !startsWord(s, start) {
		return false
	}
	return all(s[start:start+r.shortest], r.alphabet.has)
}

// startsWord also sees the start of a word after \n, \u003d, %3D and a colour code.
func startsWord(s string, i int) bool {
	if !isAlnum(byteAt(s, i-1)) || byteAt(s, i-2) == '\\' || byteAt(s, i-3) == '%' || (i >= 6 && s[i-6:i-4] == `\u`) {
		return true
	}
	code := skipBack(s, i-1, 16, func(c byte) bool { return isDigit(c) || c == ';' })
	return s[i-1] == 'm' && byteAt(s, code-1) == '['
}

// isWeak reports whether the keyword occurs by chance in names and encoded data.
func (k *keyword) isWeak() bool {
	return len(k.text) <= 4 && all(k.text, isAlnum) || k.text == "key-"
}

// isChance reports whether a match is a name, a placeholder or encoded data.
func (k *keyword) isChance(s string, start, end int) bool {
	body := s[start:end]
	if rules[k.rule].lead == 0 {
		body = body[len(k.text):]
	}
	body = upTo(body, judged)
	if isFiller(body) || k.text == "key-" && isJoiner(byteAt(s, start-1)) {
		return true
	}
	mixedCase := some(body, isLower) && some(body, isUpper)
	if !k.isWeak() {
		return !mixedCase && strings.ContainsAny(body, "_-") && wordShare(body) >= 75
	}
	// A token in a URL's path has slashes round it too, but they part words.
	before, after := s[skipBack(s, start, 64, isBase64):start], s[end:skip(upTo(s, end+64), end, isBase64)]
	inData := len(before) >= 16 && wordShare(before) < 50 || len(after) >= 16 && wordShare(after) < 50
	return inData || strings.Contains(body, "AAAAAA") || mixedCase && wordShare(body) >= 75
}
