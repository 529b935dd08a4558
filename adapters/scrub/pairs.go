package scrub

import "strings"

// Three letters, in lower case, of each word that can name a secret.
const (
	inPassword   = 'p'<<16 | 'a'<<8 | 's'
	inPwd        = 'p'<<16 | 'w'<<8 | 'd'
	inKey        = 'k'<<16 | 'e'<<8 | 'y'
	inToken      = 'o'<<16 | 'k'<<8 | 'e'
	inSecret     = 'e'<<16 | 'c'<<8 | 'r'
	inAuth       = 'u'<<16 | 't'<<8 | 'h'
	inIdentified = 'i'<<16 | 'f'<<8 | 'i'

	inSalt = 'a'<<16 | 'l'<<8 | 't'

	hintMultiplier = 0x9e3779b1
)

// hints is a perfect hash table: two entries with one index would not compile.
var hints = [256]uint32{
	inPassword * hintMultiplier >> 24 & 255:   inPassword,
	inPwd * hintMultiplier >> 24 & 255:        inPwd,
	inKey * hintMultiplier >> 24 & 255:        inKey,
	inToken * hintMultiplier >> 24 & 255:      inToken,
	inSecret * hintMultiplier >> 24 & 255:     inSecret,
	inAuth * hintMultiplier >> 24 & 255:       inAuth,
	inIdentified * hintMultiplier >> 24 & 255: inIdentified,
	inSalt * hintMultiplier >> 24 & 255:       inSalt,
}

// pairs finds a secret that follows its name with no sign between them: in a
// configuration file, in SQL, or as the next argument of a command or a call.
func (sc *scan) pairs() {
	s := sc.text
	var last uint32
	for i := 0; i < len(s); i++ {
		last = last<<8&0xffffff | uint32(s[i]|0x20)
		if hints[last*hintMultiplier>>24] != last {
			continue
		}
		start, end := skipBack(s, i, longestName, isNameByte), skip(s, i, isNameByte)
		if byteAt(s, start-1) == '\\' && strings.IndexByte("nrt", s[start]) >= 0 {
			start++
		}
		i, last = max(i, sc.pair(start, end)-1), 0
	}
}

// pair judges what follows a name, and returns where the search goes on.
func (sc *scan) pair(start, end int) int {
	s := sc.text
	following := byteAt(s, end)
	if !isBlank(following) && !isQuote(following) && following != '(' && following != '\\' && following != '<' {
		return end
	}
	word := s[start:end]
	if strings.EqualFold(word, "identified") {
		return sc.identifiedBy(end)
	}
	name := kindOf(word)
	switch {
	case name == ordinary || name == cookie:
		return end
	case following == '(':
		return sc.soleArgument(name, word, end+1)
	case following == '<':
		return sc.siblingElement(name, end)
	case isBlank(following):
		return sc.nextWord(name, start, end)
	}
	return sc.nextArgument(name, start, end)
}

// quotedAt reports whether a quoted value, perhaps with escaped quotes, starts at i.
func quotedAt(s string, i int) bool {
	return isQuote(byteAt(s, i)) || byteAt(s, i) == '\\' && isQuote(byteAt(s, i+1))
}

// identifiedBy reads SQL's IDENTIFIED [WITH plugin] BY VALUE.
func (sc *scan) identifiedBy(i int) int {
	s := upTo(sc.text, i+judged)
	at := i
	for range 3 {
		start := skip(s, at, isBlank)
		at = skip(s, start, func(c byte) bool { return isNameByte(c) || isQuote(c) })
		if word := s[start:at]; strings.EqualFold(word, "by") {
			at = skip(s, at, isBlank)
			if quotedAt(s, at) && followsUser(s[max(0, i-judged):i]) || word == "BY" && !among(s[at:skip(s, at, isAlnum)], " random password values ") ||
				quotedAt(s, at) && byteAt(s, i-len("identified")-2) == '\'' {
				return sc.assigned(password, at)
			}
			break
		}
	}
	return i
}

func followsUser(statement string) bool {
	lower := strings.ToLower(statement)
	return strings.Contains(lower, "create user ") || strings.Contains(lower, "alter user ") || strings.Contains(lower, "grant ")
}

// soleArgument reads the argument of a setter such as setPassword, or of SQL's function PASSWORD.
func (sc *scan) soleArgument(name kind, callee string, i int) int {
	method := callee[strings.LastIndexByte(callee, '.')+1:]
	verb := method[:skip(method, min(1, len(method)), isLower)]
	setter := among(verb, " set with ") || among(method, " password apikey ")
	if !setter || name < credential || !quotedAt(sc.text, i) {
		return i
	}
	if v := valueAt(upTo(sc.text, i+2*judged), i, name); byteAt(sc.text, v.end+1) == ')' && kindOf(sc.text[v.start:v.end]) == ordinary || !isNameLike(sc.text[v.start:v.end]) {
		return sc.assigned(name, i)
	}
	return i
}

// isNameLike reports whether a text could be the name of a field or a setting.
func isNameLike(text string) bool {
	return all(text, func(c byte) bool { return isLetter(c) || isJoiner(c) }) && wordShare(text) >= 60
}

// nextArgument reads define('NAME', 'VALUE') and <entry key="NAME">VALUE</entry>.
func (sc *scan) nextArgument(name kind, start, end int) int {
	s := upTo(sc.text, end+3*judged)
	isQuoting := func(c byte) bool { return isQuote(c) || c == '\\' }
	open, closed := skipBack(s, start, 4, isQuoting), skip(upTo(s, end+4), end, isQuoting)
	if open == start {
		return end
	}
	if byteAt(s, closed) == '>' && byteAt(s, open-1) == '=' {
		if label, _ := nameBefore(s, open-1); namesEntry(label) {
			sc.elementText(name, closed+1)
		}
		return end
	}
	at, bracket := skip(s, closed+1, isBlank), skipBack(s, open, 8, isBlank)-1
	if byteAt(s, closed) != ',' || byteAt(s, bracket) != '(' || !quotedAt(s, at) {
		return end
	}
	// A call such as select("password", "email") lists names, so only a setter takes a value that looks like one.
	v := valueAt(s, at, name)
	callee := strings.ToLower(s[skipBack(s, bracket, longestName, isAlnum):bracket])
	setter := strings.HasPrefix(callee, "set") || strings.HasPrefix(callee, "put") || callee == "define" || callee == "getenv"
	text := s[v.start:v.end]
	if kindOf(text) != ordinary && isNameLike(text) || !setter && (isNameLike(text) || strings.Contains(text, " ") || text == "") {
		return end
	}
	return sc.assigned(name, at)
}

// siblingElement reads <name>NAME</name><value>VALUE</value>, and a property list's <key> and <string>.
func (sc *scan) siblingElement(name kind, end int) int {
	s := upTo(sc.text, end+2*judged)
	for _, tags := range [...][2]string{{"</name>", "<value>"}, {"</key>", "<string>"}, {"</key>", "<value>"}} {
		if !strings.HasPrefix(s[end:], tags[0]) {
			continue
		}
		if at := skip(s, end+len(tags[0]), func(c byte) bool { return c <= ' ' }); strings.HasPrefix(s[at:], tags[1]) {
			sc.elementText(name, at+len(tags[1]))
		}
	}
	return end
}

func (sc *scan) elementText(name kind, start int) {
	end := skip(sc.text, start, func(c byte) bool { return c != '<' && c != '>' && c != '\n' })
	if strings.HasPrefix(sc.text[end:], "</") {
		sc.judge(name, value{start: start, end: end, quoted: true})
	}
}

// nextWord reads NAME VALUE. Prose has that shape too, so the words around the
// pair, or the look of the value, must say that it is a setting.
func (sc *scan) nextWord(name kind, start, end int) int {
	s := upTo(sc.text, end+3*judged)
	at, word := skip(s, end, isBlank), s[start:end]
	// PowerShell, Java's tools and Go's write a long flag with one hyphen.
	if word[0] == '-' && all(word[1:], isLetter) && isBlank(byteAt(s, start-1)) && byteAt(s, at) != '-' && (name == password || name == credential) {
		return sc.flagValue(name, end)
	}
	if byteAt(s, start-1) == '$' || word[0] == '-' || name == key || name == authorization {
		return end
	}
	if rest := s[at:]; strings.HasPrefix(rest, "--body ") || strings.HasPrefix(rest, "--value ") || strings.HasPrefix(rest, "-b ") {
		return sc.assigned(name, next(s, at, " "))
	}
	if c := byteAt(s, at); (c == 'N' || c == 'E') && byteAt(s, at+1) == '\'' {
		at++
	}
	v := valueAt(s, at, name)
	text := s[v.start:v.end]
	if len(text) < shortestPassword || !v.quoted && strings.IndexByte("=:-(<[{|/`#*", text[0]) >= 0 {
		return end
	}
	lineStart := skipBack(s, start, judged, func(c byte) bool { return c != '\n' })
	before := strings.TrimRight(s[lineStart:start], " \t")
	_, verb := lastWord(before)
	after := skip(s, v.end, func(c byte) bool { return isBlank(c) || v.quoted && (isQuote(c) || c == '\\') || c == ';' })
	endsLine := byteAt(s, after) < ' ' || s[after] == '#' || s[after] == '&' || s[after] == '\\' || isQuote(s[after])
	unlikeWords := !strings.Contains(text, " ") && some(text, isDigit) && some(text, isLetter) && !strings.ContainsAny(text, "()[]")
	switch {
	case word == "password" && (strings.Contains(before, "machine ") || strings.HasPrefix(before, "default ")) && strings.Contains(before, "login ") && wordsAfter(before, "login ") == 1:
	case word == "password" && before == "" && followsLogin(s[max(0, lineStart-judged):lineStart]):
	case v.quoted && name == password && (word == "PASSWORD" || isAboutRole(before)) && s[v.start-1] == '\'':
	case endsLine && (among(verb, " set setx setenv config ") || before == "ENV" || strings.Contains(before, " config ") || strings.Contains(before, "set -")) && strings.ContainsAny(word, "_.-") && (v.quoted || !isNameLike(text)):
	case v.quoted && name >= credential && (before == "#define" || before == "%define" || before == "%global"):
	case endsLine && before == "" && name >= credential && (unlikeWords || among(word, " requirepass masterauth rootpw bindpw ")):
	case unlikeWords && name >= token && among(verb, " set ") && strings.ContainsAny(word, "_.-"):
	case endsLine && unlikeWords && name >= credential && (among(verb, " set ") || len(text) >= 12 && wordShare(text) < 50):
	default:
		return end
	}
	if !v.quoted && !isPlaceholder(text) && isSecret(name, upTo(text, judged)) { // here it cannot be code
		v.end, v.quoted = bareEnd(sc.text, v.start), true
		sc.judge(name, v)
		return v.end
	}
	return sc.assigned(name, at)
}

func wordsAfter(line, mark string) (n int) {
	for range strings.FieldsSeq(line[strings.LastIndex(line, mark)+len(mark):]) {
		n++
	}
	return n
}

// followsLogin reports whether some lines end as an entry of a .netrc or an .msmtprc does before its password.
func followsLogin(lines string) bool {
	lines = strings.TrimRight(lines, " \t\r\n")
	last := lines[strings.LastIndexByte(lines, '\n')+1:]
	for _, mark := range [...]string{"login ", "machine ", "user ", "username "} {
		if strings.Contains(last, mark) && strings.Count(strings.TrimSpace(last), " ") <= 3 && wordsAfter(last, mark) == 1 {
			return true
		}
	}
	return false
}

func isAboutRole(line string) bool {
	found := false
	for word := range strings.FieldsSeq(line) {
		word = strings.TrimLeft(word, `"'\`)
		found = found || among(word, " create alter ") || among(word, " with encrypted login options ") && strings.HasSuffix(line, word)
	}
	return found
}

// blockValue reads a YAML value that starts on the line after its name. i is after the colon.
func (sc *scan) blockValue(name kind, i int) (end int, found bool) {
	s := sc.text
	at := skip(upTo(s, i+8), i, isBlank)
	if c := byteAt(s, at); c != '|' && c != '>' || name < token || name == cookie {
		return i, false
	}
	at = skip(upTo(s, at+4), at+1, func(c byte) bool { return c == '-' || c == '+' || c == '\r' })
	if byteAt(s, at) != '\n' {
		return i, false
	}
	start := skip(s, at+1, isBlank)
	indent := start - at - 1
	if owner := skipBack(s, i, 2*judged, func(c byte) bool { return c != '\n' }); indent <= skip(s, owner, isBlank)-owner {
		return i, false
	}
	end = endOfBlock(s, at+1, indent)
	first, _, _ := strings.Cut(upTo(s[start:max(start, end)], judged), "\n")
	if !sc.judge(name, value{start: start, end: start + len(strings.TrimRight(first, "\r")), quoted: true}) {
		return max(start, end), true
	}
	sc.found[len(sc.found)-1].End = end
	return end, true
}

// endOfBlock returns the end of the lines from i on that have at least some indent.
func endOfBlock(s string, i, indent int) int {
	end := i
	for line := range strings.Lines(s[i:]) {
		if text := strings.TrimRight(line, " \t\r\n"); text != "" {
			if skip(text, 0, isBlank) < indent {
				break
			}
			end = i + len(text)
		}
		i += len(line)
	}
	return end
}

// passwordFile finds the last field of a line of a .pgpass: host:port:database:user:VALUE.
func (sc *scan) passwordFile() {
	s := sc.text
	for _, port := range [...]string{":5432:", ":*:"} {
		// Colons are common, so the search is for what follows the first.
		for at := next(s, 0, port[1:]); at >= 0; at = next(s, at, port[1:]) {
			at--
			if byteAt(s, at) != ':' {
				at += len(port)
				continue
			}
			isField := func(c byte) bool { return isNameByte(c) || c == '*' }
			host := skipBack(s, at, judged, isField)
			database := skip(s, at+len(port), isField)
			user := skip(s, min(database+1, len(s)), isField)
			isEntry := host < at && (byteAt(s, host-1) <= ' ' || isQuote(s[host-1])) && byteAt(s, database) == ':' && byteAt(s, user) == ':'
			at += len(port) - 1
			if isEntry && !all(s[database+1:user], isHex) {
				at = bareEnd(s, user+1)
				sc.judge(password, value{start: user + 1, end: at, quoted: true})
			}
		}
	}
}
