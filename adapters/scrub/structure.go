package scrub

import "strings"

const (
	keyBegin = "-----BEGIN"
	keyEnd   = "-----END"
	// longestKey is several times the size of a 16,384-bit RSA key.
	longestKey = 64 << 10
	// longestLogin bounds the user and password of a URL.
	longestLogin = 2048
)

// keyHeader returns the end of the header at i, if it is a private key's.
func keyHeader(s string, i int) (end int, private bool) {
	start := i + len(keyBegin)
	label, _, closed := strings.Cut(upTo(s, start+longestName)[start:], "-----")
	return start + len(label) + len("-----"), closed && strings.Contains(label, "PRIVATE KEY") && !strings.Contains(label, "\n")
}

// privateKeys finds PEM blocks, whole or cut short.
func (sc *scan) privateKeys() {
	s := sc.text
	for at := next(s, 0, keyBegin); at >= 0; at = next(s, at+1, keyBegin) {
		start, private := keyHeader(s, at)
		if !private {
			continue
		}
		body := upTo(s, start+longestKey)
		if following := next(body, start, keyBegin); following >= 0 {
			body = body[:following]
		}
		end := next(body, start, keyEnd)
		if end >= 0 && (endOfKeyData(body[:end], start) > start || isKeyBody(s[start:end])) {
			end += len(keyEnd)
			end = skip(s, skip(s, end, func(c byte) bool { return isUpper(c) || isDigit(c) || c == ' ' }), func(c byte) bool { return c == '-' })
			sc.add(keyRule, at, end)
		} else {
			end = endOfKeyData(body, start)
			if end > start {
				sc.add(keyRule, at, end)
			}
		}
	}
}

func isKeyBody(body string) bool {
	return some(body, isUpper) && all(body, func(c byte) bool { return isBase64(c) || c == '=' || c == '\\' || c <= ' ' })
}

// endOfKeyData returns the end of the lines of base64 from i on. Headers, quotes
// and a log's prefixes may lie between them, and the last may be short.
func endOfKeyData(s string, i int) int {
	end := i
	for gap := 256; i < len(s) && i-end < gap; i++ {
		start := i
		i = skip(s, i, func(c byte) bool { return isBase64(c) || c == '=' })
		line := s[start:i]
		whole := len(line) >= 32 && (wordShare(line) < 75 || !some(line, isLower))
		last := gap < 256 && start-end <= 2 && some(line, isUpper) && (byteAt(s, i) != ' ' || wordShare(line) < 75)
		if whole || last {
			end, gap = i, 96
		}
	}
	return end
}

// urls finds the password in scheme://user:…@host and user:…@tcp(host).
func (sc *scan) urls() {
	s := sc.text
	inLogin := func(c byte) bool { return c > ' ' && c != '"' && c != '`' && c != '<' && c != '>' }
	for at, from := next(s, 0, "@"), 0; at >= 0; from, at = at, next(s, at+1, "@") {
		start := skipBack(s, at, min(longestLogin, at-from), inLogin)
		if scheme := strings.LastIndex(s[start:at], "://"); scheme >= 0 {
			start += scheme + len("://")
		} else if !strings.HasPrefix(s[at:], "@tcp(") {
			continue
		}
		// A password may hold an unescaped @, so the last before the host counts.
		// It may hold a slash too, so after a password the whole URL is searched:
		// hiding a host is better than showing half a secret.
		ends := `/?,;\`
		if _, password, _ := strings.Cut(s[start:at], ":"); password != "" && !strings.ContainsAny(password, "/[") {
			ends = `\`
		}
		host := skip(upTo(s, at+judged), at, func(c byte) bool { return inLogin(c) && !isQuote(c) && strings.IndexByte(ends, c) < 0 })
		url, _, _ := strings.Cut(s[at:host], "://")
		at += strings.LastIndexByte(url, '@')
		if !strings.HasPrefix(s[at:], "@sha256:") {
			sc.login("url-password", start, at)
		}
	}
}

// login records the password of user:password, or a token given as the user.
func (sc *scan) login(rule string, start, end int) {
	user, secret, _ := strings.Cut(sc.text[start:end], ":")
	if strings.ContainsAny(user, "/?#[") && !strings.HasPrefix(user, MarkerStart[:len(MarkerStart)-1]) {
		return
	}
	if port := skip(secret, 0, isDigit); port > 0 && port <= 5 && (byteAt(secret, port) == '/' || byteAt(secret, port) == '?') {
		return
	}
	switch {
	case strings.Contains(user, "["):
		if _, rest, _ := strings.Cut(secret, "]:"); !isPlaceholder(rest) {
			sc.add(rule, end-len(rest), end)
		}
	case !isPlaceholder(secret):
		sc.add(rule, end-len(secret), end)
	case len(user) >= shortestRandom && all(user, isAlnum) && isSecret(token, user):
		sc.add(rule, start, start+len(user))
	}
}

// phrases finds "Bearer TOKEN", "the password is VALUE" and curl's "-u USER:PASSWORD".
func (sc *scan) phrases() {
	s := sc.text
	if strings.IndexByte(s, ' ') < 0 { // each phrase has one
		return
	}
	for _, scheme := range [...]string{"Bearer ", "bearer "} {
		for at := next(s, 0, scheme); at >= 0; at = next(s, at, scheme) {
			start := at + len(scheme)
			at = skip(s, start, func(c byte) bool { return isBase64(c) || isJoiner(c) || c == '~' || c == '=' })
			if text := upTo(s[start:at], judged); !isPlaceholder(text) && isSecret(token, text) {
				sc.add("authorization", start, at)
			}
		}
	}
	const said = "word is "
	for at := next(s, 0, said); at >= 0; at = next(s, at, said) {
		at += len(said)
		if endsIn(s[:at-len(said)], "pass") {
			at = sc.assigned(token, at)
		}
	}
	for _, flag := range [...]string{"-u ", "--user ", "--proxy-user "} {
		for at := next(s, 0, flag); at >= 0; at = next(s, at+1, flag) {
			if byteAt(s, at-1) > ' ' {
				continue
			}
			v := valueAt(upTo(s, at+2*judged), at+len(flag), password)
			if command := s[max(0, at-4*judged):at]; strings.Contains(command[strings.LastIndexByte(command, '|')+1:], "curl ") {
				sc.login("password", v.start, v.end)
			}
		}
	}
}
