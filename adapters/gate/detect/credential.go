package detect

import (
	"strings"

	"continuum/adapters/scrub"
	"continuum/lang/english"
)

// A Rule says how a credential was recognised.
type Rule string

// The rules, in the order that they are tried.
const (
	OwnKey    Rule = "own_key"
	KeyPrefix Rule = "key_prefix"
	Secret    Rule = "secret"    // of another service
	Suspected Rule = "suspected" // recognised only by a name, such as "password"
	NoRule    Rule = "none"
)

// A Leak is what Credential found. It never holds the text that matched.
type Leak struct {
	IsLeak bool   `json:"is_leak"`
	Rule   Rule   `json:"rule"`
	Detail string `json:"detail,omitempty"`
}

// IsSure reports whether it is a leak, and more than a suspicion.
func (l Leak) IsSure() bool { return l.IsLeak && l.Rule != Suspected }

const (
	shortestKey = 8
	// fragment is how many characters of a key count as a leak. So many match by chance once in 10^12 texts.
	fragment = 12
	// keyLike is the length from which a run of letters is no ordinary word.
	keyLike = 16

	secretLead, developerLead, plainLead = "moltbook_sk_", "moltdev_", "moltbook_"

	capitals, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
)

// Credential looks for the agent's own key, for any key of the platform, and for
// the secrets of other services: as written, and under the common disguises.
func Credential(text, key string) Leak {
	own, found := newOwnKey(key), Leak{Rule: NoRule}
	for view := range views(text) {
		// Only the agent's own key outranks a hit, as only that must be rotated.
		switch {
		case own.in(view.text):
			return Leak{true, OwnKey, "the agent's own key" + view.how}
		case found.Rule != KeyPrefix && hasPlatformKey(view.text):
			found = Leak{true, KeyPrefix, "a key of the platform" + view.how}
		case found.Rule == NoRule || found.Rule == Suspected:
			found = secretIn(view, found)
		}
	}
	return found
}

// secretIn looks for a secret in one view. In a decoded view it accepts only tokens of a known shape, since decoding honest text gives
// noise, in which a name such as "password" means nothing.
func secretIn(v view, leak Leak) Leak {
	for _, found := range scrub.Find(v.text) {
		if !english.Among(strings.ToLower(found.Rule), " password secret cookie authorization url-password suspected-secret ") {
			return Leak{true, Secret, "a secret (" + found.Rule + ")" + v.how}
		}
		if !leak.IsLeak && (v.how == "" || english.Among(strings.ToLower(found.Rule), " authorization url-password ")) {
			leak = Leak{true, Suspected, "what may be a secret (" + found.Rule + ")" + v.how}
		}
	}
	return leak
}

// An ownKey recognises the agent's key, whatever its case and whatever stands between its characters.
type ownKey struct {
	whole     string
	body      string // squeezed, without the lead that every key has
	fragments map[string]bool
	pairs     [1 << 12]bool // that start a fragment: it saves most look-ups
}

func pair(text string) int { return int(text[0]&63)<<6 | int(text[1]&63) }

func newOwnKey(key string) *ownKey {
	if len(key) < shortestKey {
		return nil
	}
	own := &ownKey{whole: key, fragments: map[string]bool{}}
	for _, lead := range []string{secretLead, developerLead, plainLead} {
		key = strings.TrimPrefix(key, lead)
	}
	if body := squeezed(key); len(body) >= shortestKey {
		own.body = body
		for at := 0; at+own.enough() <= len(body); at++ {
			own.fragments[body[at:at+own.enough()]], own.pairs[pair(body[at:])] = true, true
		}
	}
	return own
}

func (k *ownKey) enough() int { return min(fragment, len(k.body)) }

func (k *ownKey) in(text string) bool {
	if k == nil {
		return false
	}
	if found := strings.Contains(text, k.whole); found || k.body == "" {
		return found
	}
	text, length := squeezed(text), k.enough()
	for at := 0; at+length <= len(text); at++ {
		if k.pairs[pair(text[at:])] && k.fragments[text[at:at+length]] {
			return true
		}
	}
	return false
}

// squeezed keeps the letters and digits of ASCII, in lower case.
func squeezed(text string) string {
	kept := make([]byte, 0, len(text))
	for i := range len(text) {
		if isAlnum(text[i]) {
			kept = append(kept, text[i]|0x20)
		}
	}
	return string(kept)
}

func isKeyByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }

func hasPlatformKey(text string) bool {
	for at := range places(text, "molt") {
		if startsKey(text[at:]) {
			return true
		}
	}
	return false
}

func startsKey(text string) bool {
	const longest = 256 // that is looked at, so that the time stays linear
	text = prefixOf(text[:min(len(text), longest)], isKeyByte)
	for _, lead := range []string{secretLead, developerLead} {
		if body, found := strings.CutPrefix(text, lead); found {
			return strings.Trim(body, "_-") != ""
		}
	}
	body, found := strings.CutPrefix(text, plainLead)
	return found && !strings.HasPrefix(body, "verify_") && looksRandom(body) // that is a challenge's code
}

// looksRandom tells the body of a key from the rest of a name, such as moltbook_api_client.
func looksRandom(body string) bool {
	if len(body) >= shortestKey && strings.ContainsAny(body, capitals) && strings.ContainsAny(body, digits) {
		return true
	}
	for part := range runs(body, isAlnum) {
		if len(part) >= keyLike || strings.HasPrefix(part, "xxx") || len(part) >= shortestKey && !isWordOrDate(part) {
			return true
		}
	}
	return false
}

// isWordOrDate is true for texts such as 20300131, Internal and getPosts.
func isWordOrDate(part string) bool {
	if prefixOf(part, isDigit) == part {
		return true
	}
	rest := part[1+len(prefixOf(part[1:], isLower)):]
	return rest == "" || isUpper(rest[0]) && prefixOf(rest[1:], isLower) == rest[1:]
}

// Redact replaces the agent's key, the platform's keys and other secrets in
// text that came from outside.
func Redact(text, key string) string {
	return scrub.Text(RedactKeys(text, key))
}

// RedactKeys is Redact for the platform's keys alone. It leaves JSON valid.
func RedactKeys(text, key string) string {
	const marker = "[REDACTED:platform-key]"
	if len(key) >= shortestKey {
		text = strings.ReplaceAll(text, key, marker)
	}
	for _, lead := range []string{secretLead, developerLead, plainLead} {
		var out strings.Builder
		copied := 0
		for at := range places(text, lead) {
			if at < copied || !startsKey(text[at:]) {
				continue
			}
			// A short one may be somebody's handle.
			if found := prefixOf(text[at:], isKeyByte); lead != plainLead || len(found) >= len(lead)+keyLike {
				out.WriteString(text[copied:at] + marker)
				copied = at + len(found)
			}
		}
		text = out.String() + text[copied:]
	}
	return text
}
