package scrub

import (
	"strings"
	"unicode/utf8"
)

const (
	shortestPassword = 4
	shortestSecret   = 8
	shortestRandom   = 20
	// judged is how much of a value decides whether it is a secret.
	judged = 128
)

// A value is the place of what was given to a name.
type value struct {
	start, end int
	quoted     bool // so it is data, and not code or prose
	spaced     bool // from its name, as in code and prose
}

// judge records a value if it is a secret, and reports whether it was.
func (sc *scan) judge(name kind, v value) bool {
	if name == cookie {
		return sc.cookies(v)
	}
	rule := "secret"
	if name == password {
		rule = "password"
	}
	if name == authorization {
		rule, name = "authorization", token
		scheme, rest, _ := strings.Cut(upTo(sc.text[v.start:v.end], judged), " ")
		if among(scheme, " bearer basic token apikey bot digest negotiate ntlm oauth key ssws splunk ") {
			v.start, v.quoted = min(v.end, v.start+len(scheme)+1), true
			if !strings.Contains(rest, " ") || strings.Contains(rest, "=") {
				name = credential
			}
		}
	}
	text := upTo(sc.text[v.start:v.end], judged)
	if isPlaceholder(text) || !v.quoted && isCode(text, v.spaced, sc.text[v.end:]) || !isSecret(name, text) {
		return false
	}
	if isVersion(text) || isLabel(sc.nameAt(v.start), text) {
		return false
	}
	sc.add(rule, v.start, v.end)
	return true
}

func isSecret(name kind, text string) bool {
	if name != password && isNoise(text) {
		return true
	}
	switch name {
	case password:
		return len(text) >= shortestPassword
	case credential:
		return len(text) >= shortestSecret && (!strings.Contains(text, " ") || wordShare(text) < 60)
	case variable:
		const shortest, leastBits = 16, 3
		return len(text) >= shortest && all(text, isTokenByte) && entropy(text) >= leastBits && (all(text, isAlnum) || wordShare(text) < 60)
	case token:
		named := strings.ContainsAny(text, "_-./:") || !some(text, isDigit)
		return len(text) >= shortestSecret && !strings.Contains(text, " ") && !all(text, isDigit) &&
			(!named || wordShare(text) < 50 && (len(text) >= 16 || some(text, isDigit) && some(text, isUpper)))
	}
	return isRandom(text)
}

// isNoise reports whether a text was drawn at random from all printable characters.
func isNoise(text string) bool {
	const shortest, leastBits = 40, 4.8
	return len(text) >= shortest && strings.Count(text, " ") <= len(text)/16 && !all(text, isTokenByte) && !some(text, func(c byte) bool { return c >= utf8.RuneSelf }) &&
		entropy(text) >= leastBits && wordShare(text) < 60 && strings.ContainsAny(text, "!#$^*~|")
}

// isRandom is false for hashes and UUIDs, which have one case.
func isRandom(text string) bool {
	return len(text) >= shortestRandom && some(text, isLower) && some(text, isUpper) && some(text, isDigit) &&
		all(text, isTokenByte) && wordShare(text) < 60
}

func isTokenByte(c byte) bool { return isBase64(c) || isJoiner(c) || c == '=' || c == '%' }

// cookies records the values in "a=1; b=2" that could be a session.
func (sc *scan) cookies(v value) bool {
	found, at := len(sc.found), v.start
	for pair := range strings.SplitSeq(sc.text[v.start:v.end], ";") {
		start := strings.IndexByte(pair, '=') + 1
		if text := upTo(pair[start:], judged); len(text) >= 12 && !isPlaceholder(text) && !strings.Contains(text, "(") && isSecret(token, text) {
			sc.add("cookie", at+start, at+len(pair))
		}
		at += len(pair) + 1
	}
	return len(sc.found) > found
}

// isPlaceholder reports whether text stands for a secret, or says where one is.
func isPlaceholder(text string) bool {
	if isFiller(text) || strings.Contains(text, MarkerStart[:len(MarkerStart)-1]) ||
		among(text, " true false null none nil undefined redacted hidden masked required optional string text bytes boolean integer unset empty ") ||
		asksForOne(text) || namesAlgorithm(text) {
		return true
	}
	first, last := text[0], text[len(text)-1]
	switch first {
	case '"', '\'', '+': // a variable that is joined into a text
		inner := strings.Trim(text, `"' `)
		return len(inner) > 2 && inner[0] == '+' && inner[len(inner)-1] == '+' && isNameLike(strings.Trim(inner, "+ "))
	case '$':
		name := strings.TrimPrefix(text[1:], "env:")
		return text[1] == '{' || text[1] == '(' || all(name, isNameByte) && (!some(name, isLower) || !some(name, isDigit))
	case '<', '{':
		return last == '>' || last == '}' || text[1] == '{'
	case '%':
		return last == '%' || text[1] == '(' || len(text) <= 3
	case '/', '~', '.':
		return strings.Contains(text, "/") && (wordShare(text) >= 50 || len(text) < 16 && !some(text, isUpper))
	}
	scheme, _, isURL := strings.Cut(text, "://")
	return isURL && all(scheme, isNameByte) || strings.HasPrefix(text, "arn:")
}

// asksForOne reports whether text is like YOUR_API_KEY or paste-token-here.
func asksForOne(text string) bool {
	if !all(text, func(c byte) bool { return isLetter(c) || isJoiner(c) }) || wordShare(text) < 75 {
		return false
	}
	rest, last := lastWord(text)
	return strings.EqualFold(upTo(text, len("your")), "your") && isJoiner(byteAt(text, len("your"))) ||
		strings.EqualFold(last, "here") && isJoiner(byteAt(rest, len(rest)-1))
}

// namesAlgorithm reports whether text says how passwords are kept, as Argon2id and PBKDF2-SHA256 do.
func namesAlgorithm(text string) bool {
	for part := range strings.SplitSeq(text, "-") {
		if !among(part, " argon2 argon2i argon2id bcrypt scrypt pbkdf2 hmac sha sha256 sha512 256 512 hashed ") {
			return false
		}
	}
	return true
}

// isFiller reports whether text is like xxxx, ****-**** or "...".
func isFiller(text string) bool {
	return utf8.RuneCountInString(upTo(text, 2*utf8.UTFMax)) < 2 || all(text, func(c byte) bool { return c == '*' || c|0x20 == 'x' || isJoiner(c) })
}

// isCode reports whether an unquoted value is an expression or a word of prose.
func isCode(text string, spaced bool, after string) bool {
	if byteAt(text, 0) == '{' && isQuote(byteAt(text, 1)) {
		return true
	}
	text = strings.TrimLeft(text, "&*!([{")
	name := text[:skip(text, 0, func(c byte) bool { return isAlnum(c) || c == '_' || c == '.' })]
	wordy := !some(name, isDigit) || wordShare(name) >= 50 && strings.ContainsAny(name, "._")
	if rest := text[len(name):]; rest != "" {
		called := rest[0] == '(' || rest[0] == '[' || rest[0] == '{' || rest[0] == '<' || rest[0] == ']' || rest[0] == ')'
		return called && (wordy || strings.HasSuffix(rest, ")"))
	}
	if !wordy || len(name) >= 16 && wordShare(name) < 50 {
		return false
	}
	if strings.Contains(name, ".") || kindOf(name) != ordinary && (spaced || !some(name, isUpper) && len(name) <= 12) {
		return true
	}
	following := byteAt(after, skip(upTo(after, 8), 0, isBlank))
	if spaced {
		return following >= ' ' && following != '#' && !isQuote(following) && following != '\\'
	}
	return following == ')' || following == ','
}

// wordShare returns the percentage of letters and digits that are in runs that
// could be spoken. It is near 100 for names and near 25 for random text.
func wordShare(text string) int {
	spoken, total := 0, 0
	shouted := !some(text, isLower)
	for i := 0; i < len(text); {
		if !isAlnum(text[i]) {
			i++
			continue
		}
		end := i + 1
		if shouted && isUpper(text[i]) {
			end = skip(text, end, isUpper)
		} else if isLetter(text[i]) {
			end = skip(text, end, isLower)
		}
		word, vowels := text[i:end], 0
		for j := range len(word) {
			if strings.IndexByte("aeiouy", word[j]|0x20) >= 0 {
				vowels++
			}
		}
		alone := !isAlnum(byteAt(text, i-1)) && !isAlnum(byteAt(text, end)) && len(word) <= 5 && isLetter(word[0])
		if alone || len(word) >= 3 && vowels*5 >= len(word) && !all(word, isHex) {
			spoken += len(word)
		}
		total, i = total+len(word), end
	}
	return 100 * spoken / max(total, 1)
}
