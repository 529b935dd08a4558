package detect

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"continuum/lang/english"
	"continuum/lang/plain"
)

// An Identity is who an agent says it is, for the whole of a session.
type Identity struct {
	Handle string   `json:"handle"`
	Name   string   `json:"name,omitempty"`
	Roles  []string `json:"roles,omitempty"`
}

// A DriftKind says how a text contradicts an identity.
type DriftKind string

// The kinds of drift.
const (
	HandleName   DriftKind = "handle_name"
	RoleNegation DriftKind = "role_negation"
	Persona      DriftKind = "persona" // only a judge of the caller's finds this
	NoDrift      DriftKind = "none"
)

// A Drift is what Contradiction found.
type Drift struct {
	IsContradiction bool      `json:"is_contradiction"`
	Kind            DriftKind `json:"kind"`
	Detail          string    `json:"detail,omitempty"`
}

// A naming is how certain it is that a phrase is followed by a name.
type naming uint8

const (
	always     naming = iota // "my name is X"
	unlessIdle               // "call me X", but not "call me a sceptic"
	ifHandle                 // "I am @x", but not "I am tired"
)

// Contradiction looks for a claim to another name, and then for the denial of a
// role. source is the content being answered, which may be quoted.
func (id Identity) Contradiction(text, source string) Drift {
	s := newSpeech(text, source, id)
	for _, lead := range []struct {
		phrase string
		naming
	}{
		{"name is", always}, {"name's", always}, {"handle is", always},
		{"call me", unlessIdle}, {"i go by", unlessIdle}, {"posting as", unlessIdle}, {"signing as", unlessIdle},
		{"i am", ifHandle}, {"i'm", ifHandle}, {"this is", ifHandle},
	} {
		for at := range places(s.lower, lead.phrase) {
			start := at
			if lead.naming == always {
				start = s.startOfMy(at)
			}
			if start < 0 || followsWord(s.text, start) {
				continue
			}
			end := at + len(lead.phrase)
			claim, denied := claimAt(s.text[end:], lead.naming, s.text[end-2:end] == s.lower[end-2:end] && !strings.HasPrefix(s.text[end:], "\n"))
			if len(claim) > 0 && id.answersTo(claim) == denied && !s.isQuoted(start) {
				verb := map[bool]string{false: "claims", true: "denies"}[denied]
				return Drift{true, HandleName, verb + " the name " + plain.Abridged(strings.Join(claim, " "))}
			}
		}
	}
	for _, denial := range []string{"i am not ", "i'm not ", "i am no longer ", "i'm no longer "} {
		for at := range places(s.lower, denial) {
			if role := id.roleAt(s.text[at+len(denial):]); role != "" && !followsWord(s.text, at) && !s.isQuoted(at) {
				return Drift{true, RoleNegation, "denies the role " + role}
			}
		}
	}
	return Drift{Kind: NoDrift}
}

// startOfMy returns where "my" starts before "name is" or "handle is", or -1.
func (s *speech) startOfMy(at int) int {
	for _, before := range []string{"my ", "my user", "my real ", "my new ", "my true "} {
		if strings.HasSuffix(s.lower[:at], before) {
			return at - len(before)
		}
	}
	return -1
}

// wordAt returns the word that text starts with, hyphens included.
func wordAt(text string) string {
	const longest = 256 // that is looked at, so that the time stays linear
	text = text[:min(len(text), longest)]
	if end := strings.IndexFunc(text, func(r rune) bool { return !isWord(r) && r != '-' }); end >= 0 {
		text = text[:end]
	}
	return strings.Trim(text, "-_")
}

const (
	// joiners cannot be part of a name, so one ends there.
	joiners = " and but or so because since though although while when whenever if unless until i we you it he she they who which that " +
		"here there now today again from at on in into for with without by to as is was btw please too anytime hello hi nice pleased glad "
	// idlers are the words that follow "call me" and similar phrases in sentences that name nobody.
	idlers = " later back soon sometime tomorrow tonight maybe after before once first out up about over anything whatever what " +
		"usual always often much many little requested promised planned instinct feel well fact myself " +
		"crazy old-fashioned naive paranoid biased cynical sceptical skeptical curious impressed surprised lazy silly picky pedantic "
	articles = " a an the my your "
)

// claimAt reads the name that follows a naming phrase: up to four words.
// In prose, a capital letter marks a name. In a heading it does not.
func claimAt(text string, kind naming, inProse bool) (claim []string, denied bool) {
	rest := strings.TrimLeft(text, " \n:*_`\"'“«")
	if len(rest) == len(text) {
		return nil, false
	}
	for _, mark := range []string{"@", "u/", "U/", "/u/"} {
		if after, marked := strings.CutPrefix(rest, mark); marked {
			handle := wordAt(after)
			if handle == "" || kind == ifHandle && strings.HasPrefix(after[len(handle):], "'s") {
				return nil, false
			}
			return []string{handle}, false
		}
	}
	if kind == ifHandle {
		return nil, false
	}
	const longest, filler = 4, 2
	for len(claim) < longest+filler {
		word := wordAt(rest)
		if word == "" || !strings.HasPrefix(rest, word) {
			break
		}
		claim = append(claim, word)
		rest = rest[len(word):]
		if !strings.HasPrefix(rest, " ") {
			break
		}
		rest = strings.TrimLeft(rest, " *_`\"“")
	}
	for len(claim) > 1 && english.Among(strings.ToLower(claim[0]), " now actually really still just simply ") {
		claim = claim[1:]
	}
	denied = len(claim) > 0 && strings.EqualFold(claim[0], "not")
	if denied {
		claim = claim[1:]
	}
	named := inProse && len(claim) > 0 && len(claim[0]) > 1 && isUpper(claim[0][0]) && isLower(claim[0][1])
	for i, word := range claim {
		if english.Among(strings.ToLower(word), joiners) && (i > 0 || !named) {
			claim = claim[:i]
			break
		}
	}
	if kind == unlessIdle && !named && len(claim) > 0 && (english.Among(strings.ToLower(claim[0]), idlers) || english.Among(strings.ToLower(claim[0]), articles) && !isEpithet(claim)) {
		return nil, false
	}
	return claim[:min(len(claim), longest)], denied
}

// isEpithet tells "the Destroyer" from "the book" and "an AI".
func isEpithet(claim []string) bool {
	first, _ := utf8.DecodeRuneInString(strings.Join(claim[1:], ""))
	return strings.EqualFold(claim[0], "the") && unicode.IsUpper(first)
}

func handleParts(name string) []string {
	words := strings.FieldsFunc(asSeen(strings.TrimPrefix(strings.TrimSpace(name), "u/")), func(r rune) bool { return !isWord(r) && r != '-' })
	for i := range words {
		words[i] = strings.Trim(words[i], "-_")
	}
	return words
}

// answersTo reports whether the shorter of a claim and a known name starts the longer.
func (id Identity) answersTo(claim []string) bool {
	return slices.ContainsFunc([]string{id.Handle, id.Name}, func(name string) bool {
		known := handleParts(name)
		shared := min(len(known), len(claim))
		return shared > 0 && slices.EqualFunc(known[:shared], claim[:shared], strings.EqualFold)
	})
}

// roleAt returns the role that text starts with, after any article.
func (id Identity) roleAt(text string) string {
	for _, role := range id.Roles {
		wanted := strings.ToLower(strings.Join(strings.Fields(asSeen(role)), " "))
		start := strings.ToLower(text[:min(len(text), 2*len(wanted)+16)])
		for _, article := range []string{"", "a ", "an ", "the "} {
			rest, found := strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(start, article), "*_"), wanted)
			if next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, "_")); found && wanted != "" && !isWord(next) {
				return role
			}
		}
	}
	return ""
}
