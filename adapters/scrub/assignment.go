package scrub

import "strings"

// assignments finds NAME=VALUE and NAME: VALUE, in the quoting of any language.
func (sc *scan) assignments() {
	s := sc.text
	for _, sign := range [...]string{"=", ":"} {
		for at := next(s, 0, sign); at >= 0; at = next(s, at, sign) {
			name, negated := kindBefore(s, at), sign == "=" && byteAt(s, at-1) == '!'
			if negated {
				name = kindBefore(s, at-1)
			}
			at++
			if name == ordinary {
				continue
			}
			if negated {
				at = sc.comparedWith(name, skip(s, at, func(c byte) bool { return c == '=' }))
				continue
			}
			switch upTo(s[at-1:], 2) {
			case ":=", "=>":
				at++
			case "::":
				continue
			case "==":
				at = sc.comparedWith(name, skip(s, at, func(c byte) bool { return c == '=' }))
				continue
			}
			if sign == ":" {
				at = pastType(s, at)
			}
			if end, isBlock := sc.blockValue(name, at); isBlock {
				at = end
			} else {
				at = sc.assigned(name, at)
			}
		}
	}
}

// comparedWith judges a quoted value that code compares a password with.
func (sc *scan) comparedWith(name kind, i int) int {
	if name == password && quotedAt(sc.text, skip(sc.text, i, isBlank)) {
		return sc.assigned(name, i)
	}
	return i
}

// pastType returns the place after the equals sign in NAME: TYPE = "VALUE", or else i, which follows the colon.
func pastType(s string, i int) int {
	s = upTo(s, i+longestName)
	start := skip(s, i, func(c byte) bool { return isBlank(c) || c == '&' })
	end := skip(s, start, isLetter)
	if strings.HasPrefix(s[end:], " = ") && among(s[start:end], " str string bytes text ") && quotedAt(s, end+len(" = ")) {
		return end + len(" =")
	}
	return i
}

// nameBefore returns the name that ends at i, past any quotes, and its start.
func nameBefore(s string, i int) (name string, start int) {
	end := skipBack(s, i, 32, isBlank)
	end = skipBack(s, end, 5, func(c byte) bool { return isQuote(c) || c == '\\' })
	if byteAt(s, end-1) == ']' && isQuote(byteAt(s, end-2)) {
		end -= 2
	}
	start = skipBack(s, end, longestName, isNameByte)
	if byteAt(s, start-1) == '\\' && start < end && strings.IndexByte("nrt", s[start]) >= 0 {
		start++
	}
	return s[start:end], start
}

func kindBefore(s string, sign int) kind {
	name, start := nameBefore(s, sign)
	if name == "value" {
		return kindOfEntry(s, start)
	}
	if s[sign] == ':' && byteAt(s, start-1) == '/' && !isQuote(byteAt(s, sign-1)) {
		return ordinary // a path or an image, as in "/etc/passwd: denied"
	}
	return kindOf(name)
}

// kindOfEntry reads the "name: DB_PASSWORD" that ends just before i, as in the
// environment of a container.
func kindOfEntry(s string, i int) kind {
	isGap := func(c byte) bool { return c <= ' ' || c == ',' || c == '\\' || isQuote(c) }
	name, start := nameBefore(s, skipBack(s, i, judged, isGap))
	sign := skipBack(s, start, 8, isGap) - 1
	if c := byteAt(s, sign); c != ':' && c != '=' {
		return ordinary
	}
	if label, _ := nameBefore(s, sign); !namesEntry(label) {
		return ordinary
	}
	return kindOf(name)
}

func namesEntry(label string) bool {
	return label == "name" || label == "key" || label == "field" || label == "Name" || label == "Key"
}

// assigned judges the value after i, and returns where the search goes on. It
// reads to the end only of a secret, so that no text is read many times.
func (sc *scan) assigned(name kind, i int) int {
	s, found := sc.text, len(sc.found)
	head := valueAt(upTo(s, i+2*judged), i, name)
	if name == cookie {
		whole := valueAt(s, i, name)
		sc.judge(name, whole)
		return whole.end
	}
	if !sc.judge(name, head) {
		return i
	}
	sc.found[found].End = max(head.end, valueAt(s, i, name).end)
	return sc.found[found].End
}

func valueAt(s string, i int, name kind) value {
	start := skip(s, i, isBlank)
	if c := byteAt(s, start); (c == '[' || c == 'b' || c == 'N') && isQuote(byteAt(s, start+1)) {
		start++
	}
	if quote := skip(upTo(s, start+3), start, func(c byte) bool { return c == '\\' }); isQuote(byteAt(s, quote)) {
		// A quote that closes a string, as in "password: " + p, opens no value.
		if c := byteAt(s, quote+1); c == ' ' || c == ',' || c == ')' && !isAlnum(byteAt(s, quote+2)) {
			return value{start: start, end: start}
		}
		return value{start: quote + 1, end: closingQuote(s, quote+1, s[start:quote+1]), quoted: true}
	}
	end := bareEnd(s, start)
	switch {
	case name == cookie:
		end = skip(s, start, func(c byte) bool { return c >= ' ' && !isQuote(c) && c != '\\' })
	case name == authorization && byteAt(s, end) == ' ' && end-start <= len("negotiate") && all(s[start:end], isLetter):
		end = bareEnd(s, end+1)
	}
	return value{start: start, end: end, spaced: start > i}
}

// closingQuote returns the end of a quoted value, or of its line.
func closingQuote(s string, i int, quote string) int {
	for ; i < len(s) && s[i] != '\n' && s[i] != '\r'; i++ {
		if s[i] == quote[0] && strings.HasPrefix(s[i:], quote) {
			break
		}
		if s[i] == '\\' && byteAt(s, i+1) >= ' ' {
			i++
		}
	}
	return i
}

// bareEnd returns the end of an unquoted value. Punctuation within it may be
// part of a password, so it ends the value only before another assignment.
func bareEnd(s string, start int) int {
	end := start
	for ; end < len(s) && s[end] > ' '; end++ {
		c, following := s[end], byteAt(s, end+1)
		if isQuote(c) && !isAlnum(following) || c == '\\' && (following == 'n' || following == 'r' || isQuote(following)) || c == '<' && following == '/' {
			break
		}
		if c == '&' || c == ';' || c == ',' {
			name := skip(upTo(s, end+longestName), end+1, func(c byte) bool { return isNameByte(c) || c == ' ' && s[end] == ';' })
			if sign := byteAt(s, name); isQuote(following) || name > end+1 && (sign == '=' || sign == ':') {
				break
			}
		}
	}
	closers := ",;"
	if !strings.ContainsAny(s[start:end], "({[") {
		closers = ",;)}]"
	}
	return start + len(strings.TrimRight(s[start:end], closers))
}

// flags finds "--password VALUE". With one hyphen, it is a pair.
func (sc *scan) flags() {
	s := sc.text
	for at := next(s, 0, "--"); at >= 0; at = next(s, at, "--") {
		start := at
		at = skip(s, at, isNameByte)
		if byteAt(s, at) != ' ' || byteAt(s, at+1) == '-' || isAlnum(byteAt(s, start-1)) {
			continue
		}
		if name := kindOfFlag(s[start:at]); name != ordinary {
			at = sc.flagValue(name, at)
		}
	}
}

// flagValue judges the word after a flag that ends at i, and returns where the search goes on.
func (sc *scan) flagValue(name kind, i int) int {
	// Help text reads "--token TOKEN" or "--password is needed".
	word := sc.text[i+1 : skip(upTo(sc.text, i+judged), i+1, isNameByte)]
	if word == "" || some(word, isDigit) || some(word, isLower) && !among(word, " flag option must will with from that when ") {
		return sc.assigned(name, i+1)
	}
	return i
}

func kindOfFlag(flag string) kind {
	if !strings.HasPrefix(flag, "--") || strings.HasPrefix(flag, "--no-") || strings.HasPrefix(flag, "--ask-") || !all(flag, isNameByte) {
		return ordinary
	}
	return kindOf(flag)
}

// elements finds <password>…</password>.
func (sc *scan) elements() {
	s := sc.text
	for at := next(s, 0, "</"); at >= 0; at = next(s, at+2, "</") {
		tag := s[at+2 : skip(upTo(s, at+longestName), at+2, isNameByte)]
		if name := kindOf(tag); name != ordinary {
			// The value may stand on a line of its own, between its tags.
			isSpace := func(c byte) bool { return c <= ' ' }
			end := skipBack(s, at, judged, isSpace)
			start := skipBack(s, end, end, func(c byte) bool { return c != '>' && c != '<' && c != '\n' })
			opening := skipBack(s, start, judged, isSpace)
			if byteAt(s, opening-1) == '>' && opens(s[max(0, opening-judged):opening-1], tag) {
				sc.judge(name, value{start: skip(s[:end], start, isSpace), end: end, quoted: true})
			}
		}
	}
}

// opens reports whether a text ends within the opening tag of an element, which may have attributes.
func opens(text, tag string) bool {
	name, _, _ := strings.Cut(text[strings.LastIndexByte(text, '<')+1:], " ")
	return strings.HasSuffix(name, tag)
}
