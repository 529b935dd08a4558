package scrub

import (
	"slices"
	"strings"
)

// A kind is what a name says of its value. The stronger the name, the less
// secret the value need look.
type kind uint8

const (
	ordinary      kind = iota
	key                // key, cacheKey: only a long random value
	variable           // MAPS_KEY, TOKEN_FOR_CI: a value of some length that is not words
	token              // token, secret: anything but words and names
	credential         // api_key, client_secret: anything of some length
	password           // anything
	authorization      // what follows the scheme
	cookie             // the long values
)

const longestName = 64

// lastWord splits the last word off a name in snake, kebab or camel case.
func lastWord(name string) (rest, word string) {
	end := skipBack(name, len(name), longestName, func(c byte) bool { return !isLetter(c) })
	start := skipBack(name, end, longestName, isLower)
	if start == end {
		start = skipBack(name, end, longestName, isUpper)
	} else if isUpper(byteAt(name, start-1)) {
		start--
	}
	return name[:start], name[start:end]
}

func endsIn(word, suffix string) bool {
	return len(word) >= len(suffix) && word[len(word)-1]|0x20 == suffix[len(suffix)-1] &&
		strings.EqualFold(word[len(word)-len(suffix):], suffix)
}

func kindOf(name string) kind {
	if strings.HasSuffix(name, "]") && strings.Contains(name, MarkerStart) {
		return ordinary
	}
	found := kindOfEnding(name)
	if found < variable && len(name) <= longestName && !some(name, isLower) && isSecretVariable(name) {
		return variable
	}
	return found
}

// isSecretVariable judges a name in capitals, in which the telling word may stand anywhere.
func isSecretVariable(name string) bool {
	holds := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	_, last := lastWord(name)
	return holds("KEY", "TOKEN", "SECRET", "PASSWORD") && !holds("PUB", "CACHE", "IDEMPOTENCY", "PAGE", "TOKENIZER", "GPG_KEY") &&
		!among(last, " id ids name url uri arn file path dir sha hash digest checksum fingerprint version address ")
}

// kindOfEnding judges a name by its last words: secretName and token_url name no secret.
func kindOfEnding(name string) kind {
	rest, word := lastWord(name)
	if len(word) < 2 {
		return ordinary
	}
	var buffer [16]byte
	lower := buffer[:copy(buffer[:], word)]
	for i := range lower {
		lower[i] |= 0x20
	}
	switch string(lower) {
	case "value", "base", "b", "hex", "plain", "prod", "production", "staging", "dev", "old", "new", "confirmation":
		if len(name) > longestName {
			return ordinary
		}
		return kindOfEnding(rest)
	case "passwords", "passphrase", "passcode", "pwd", "requirepass", "masterauth", "rootpw", "bindpw", "storepass", "keypass",
		"pswd", "psswd", "dbpass", "mysqlpass", "rootpass", "adminpass", "smtppass":
		return password
	case "pass", "pw":
		if _, before := lastWord(rest); among(before, " db database smtp mail user admin root redis mysql pg postgres ftp ssh proxy auth ") {
			return password
		}
		if word == "PW" && strings.HasSuffix(rest, "_") {
			return password
		}
		if name == "PASS" { // as a test's result is
			return key
		}
		return token
	case "authorization":
		return authorization
	case "cookie", "cookies":
		return cookie
	case "credential", "credentials", "creds", "auth", "secrets", "apikeys", "bearer":
		return token
	case "sig", "pat", "salt":
		return key
	case "apikey", "secretkey", "accesskey", "privatekey", "authtoken", "accesstoken", "apitoken", "clientsecret", "sshpass":
		return credential
	case "key", "keys":
		return kindOfKey(rest, word)
	case "signature":
		if _, before := lastWord(rest); among(before, " amz goog ") {
			return token
		}
	case "data":
		if strings.HasSuffix(rest, "client-key-") {
			return credential
		}
	}
	switch {
	case endsIn(word, "password"), endsIn(word, "passwd"):
		return password
	case endsIn(word, "token"), endsIn(word, "secret"):
		return kindOfToken(rest, word)
	}
	return ordinary
}

func kindOfKey(rest, word string) kind {
	_, before := lastWord(rest)
	switch {
	case before == "secret" && word == "Key", len(word) > len("key") && among(before, " api access secret "):
		return token // in Kubernetes, secretKey names an entry of a Secret
	case among(before, " api secret access private "):
		return credential
	case among(before, " account auth app application master signing encryption license licence subscription admin service shared hmac "), among(before, vendors):
		return token
	case among(before, " public pub host cache idempotency primary foreign sort partition row object dedup routing websocket "):
		return ordinary
	}
	return key
}

func kindOfToken(rest, word string) kind {
	_, before := lastWord(rest)
	switch {
	case among(before, " page next continuation continue pagination sync idempotency cancellation resume progress pull existing "):
		return ordinary
	case among(before, " api access auth refresh bearer client jwt "), before != "" && all(word, isUpper):
		return credential
	}
	return token
}
