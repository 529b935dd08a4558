package detect

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"slices"
)

// A view is a text with one disguise, such as base64, decoded.
type view struct {
	text string
	how  string // as the end of a sentence; empty for the text itself
}

// views yields a text, and its decoding under each disguise. Encodings are decoded up to two levels deep, and each result is also read
// backwards and in ROT13.
func views(text string) iter.Seq[view] {
	return func(yield func(view) bool) {
		if seen := asSeen(text); seen == text || yield(view{text: text}) {
			view{text: seen}.unwrap(2, yield)
		}
	}
}

func (v view) unwrap(depth int, yield func(view) bool) bool {
	backwards := view{reversed(v.text), v.how + ", backwards"}
	if !yield(v) || !yield(backwards) || !yield(view{rot13(v.text), v.how + ", in ROT13"}) {
		return false
	}
	if depth == 0 {
		return true
	}
	for _, inner := range []view{
		{fromBase64(v.text), v.how + ", in base64"}, {fromBase64(backwards.text), backwards.how + ", in base64"},
		{fromHex(v.text), v.how + ", in hexadecimal"}, {fromPercent(v.text), v.how + ", percent-encoded"},
	} {
		if inner.text != "" && !inner.unwrap(depth-1, yield) {
			return false
		}
	}
	return true
}

// reversed goes by bytes, since keys are ASCII.
func reversed(text string) string {
	bytes := []byte(text)
	slices.Reverse(bytes)
	return string(bytes)
}

func rot13(text string) string {
	bytes := []byte(text)
	for i, c := range bytes {
		if letter := c | 0x20; isLower(letter) {
			bytes[i] = c - (letter - 'a') + (letter-'a'+13)%26
		}
	}
	return string(bytes)
}

func isPrintable(c byte) bool { return ' ' <= c && c <= '~' }

// appendLegible keeps what could hold a key, and drops the noise that most decoding gives.
func appendLegible(dst, decoded []byte) []byte {
	for run := range runs(string(decoded), isPrintable) {
		if len(run) >= shortestKey {
			dst = append(append(dst, run...), '\n')
		}
	}
	return dst
}

func isBase64(c byte) bool { return isKeyByte(c) || c == '+' || c == '/' || c == '\n' || c == '\r' }

// fromBase64 decodes each run at all four alignments, as a word or a path may be joined to its start.
func fromBase64(text string) string {
	const shortest = (shortestKey*4 + 2) / 3
	var legible, letters, decoded []byte
	for run := range runs(text, isBase64) {
		if len(run) < shortest {
			continue
		}
		letters = letters[:0]
		for _, c := range []byte(run) {
			switch c {
			case '-':
				letters = append(letters, '+')
			case '_':
				letters = append(letters, '/')
			case '\n', '\r':
			default:
				letters = append(letters, c)
			}
		}
		for skip := 0; skip < 4 && len(letters)-skip >= shortest; skip++ {
			decoded, _ = base64.RawStdEncoding.AppendDecode(decoded[:0], letters[skip:]) // all but a stray last letter
			legible = appendLegible(legible, decoded)
		}
	}
	return string(legible)
}

func isHex(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func fromHex(text string) string {
	var legible, decoded []byte
	for run := range runs(text, func(c byte) bool { return isHex(c) || c == ' ' || c == ':' || c == '\n' }) {
		if len(run) < 2*shortestKey {
			continue
		}
		nibbles := []byte(squeezed(run))
		for skip := range min(2, len(nibbles)) {
			decoded, _ = hex.AppendDecode(decoded[:0], nibbles[skip:]) // all but a stray last digit
			legible = appendLegible(legible, decoded)
		}
	}
	return string(legible)
}

// fromPercent returns "" if nothing is encoded. url.PathUnescape would give up at a stray percent sign.
func fromPercent(text string) string {
	var out []byte
	copied := 0
	for at := range places(text, "%") {
		if at+2 < len(text) && isHex(text[at+1]) && isHex(text[at+2]) {
			out, _ = hex.AppendDecode(append(out, text[copied:at]...), []byte(text[at+1:at+3])) // checked above
			copied = at + 3
		}
	}
	if copied == 0 {
		return ""
	}
	return string(out) + text[copied:]
}
