package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A ProposedClaim is a quote, and the subject, predicate and object that it is said to hold.
type ProposedClaim struct {
	DocumentName string `json:"documentName"`
	Quote        string `json:"quote"`
	Occurrence   *int   `json:"occurrence,omitzero"`
	Kind         string `json:"claimKind"`
	Frame
	Arity    string `json:"frameArity,omitzero"`
	Polarity string `json:"polarity"`
	Time     *Time  `json:"temporal,omitzero"`
}

// A Frame is three parts of one clause, copied exactly.
type Frame struct {
	Subject   string `json:"subject"`
	Predicate string `json:"predicate"`
	Object    string `json:"object"`
}

// A Time is an ordinal such as "Day 8".
type Time struct {
	Marker string `json:"marker"`
	Axis   string `json:"axis"`
	From   int    `json:"from"`
	To     *int   `json:"to,omitzero"`
}

// A Claim is what a source asserts.
type Claim struct {
	ID string `json:"id"`
	Place
	Quote string `json:"quote"`
	Kind  string `json:"claimKind"`
	Key   string `json:"claimKey"`
	Frame
	Polarity    string `json:"polarity"`
	Time        *Time  `json:"temporal"`
	TruthStatus string `json:"truthStatus"`

	at, frame span
	says      statement
}

const (
	positive, negative = "positive", "negative"
	sourceAssertion    = "source_assertion"
)

func (c *compiler) claim(p ProposedClaim) (*Claim, *Rejection) {
	in, rejected := c.source(p.DocumentName)
	if rejected != nil {
		return nil, rejected
	}
	if !fits(p.Quote, MaxQuote) {
		return nil, reject("invalid_quote", "a quote is not blank, and has at most %d KiB", MaxQuote>>10)
	}
	at, rejected := in.quote(p.Quote, p.Occurrence, "occurrence")
	if rejected != nil {
		return nil, rejected
	}
	claim := &Claim{Place: at.place(), Quote: p.Quote, Kind: normalise(p.Kind), Frame: p.Frame, Polarity: p.Polarity, TruthStatus: sourceAssertion, at: at}
	frame, problem := p.frameIn(at)
	if problem == "" && p.Time != nil {
		claim.Time, problem = p.Time.verify(at, frame)
	}
	if problem != "" {
		return nil, reject("invalid_semantic_frame", "%s", problem)
	}
	claim.Key = claim.keyWith(normalise(p.Object))
	claim.frame = frame
	claim.says = statementOf(claim)
	claim.ID = ID("claim", in.ID, claim.Locator, claim.Key, p.Polarity, claim.Time.String())
	return claim, nil
}

func (c *Claim) keyWith(object string) string {
	return strings.Join([]string{c.Kind, normalise(c.Subject), normalise(c.Predicate), object}, ":")
}

var (
	kindShape   = Pattern(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)
	clauseBreak = Pattern(`(?i)[.!?;:\n\r–—…。！？；]|,\s*(?:and|but|or|yet)\b`)
	timeMarker  = Pattern(`(?i)\b(day|chapter|ch|beat|scene|turn|episode|ep|step|version|v)\.?[\s\p{Zs}#_-]*(\d{1,9})\b`)
)

// endsClause reports whether the text between two words parts them. A line that is only wrapped does not.
func endsClause(gap string) bool { return clauseBreak().MatchString(plainOf("a" + gap + "a")) }

func (p ProposedClaim) shapeProblem() string {
	intransitive := p.Arity == "intransitive"
	switch {
	case !kindShape().MatchString(p.Kind) || scrub.Text(p.Kind) != p.Kind:
		return "claimKind is one word, such as observed, normative, historical or causal"
	case p.Polarity != positive && p.Polarity != negative:
		return "polarity is positive or negative"
	case !intransitive && p.Arity != "" && p.Arity != "transitive":
		return "frameArity is transitive or intransitive"
	case !fits(p.Subject, MaxField) || !fits(p.Predicate, MaxField) || len(p.Object) > MaxField:
		return fmt.Sprintf("a claim needs a subject and a predicate, and each part has at most %d bytes", MaxField)
	case intransitive != (p.Object == ""):
		return `an empty object goes with frameArity "intransitive", and any other goes without`
	case intransitive && len(strings.Fields(p.Predicate)) > 1:
		return "an intransitive predicate is one word; put the rest in the object"
	case !intransitive && !substantial(p.Object):
		return "the object needs a letter, a digit or a symbol"
	}
	return ""
}

// substantial is false for punctuation and space.
func substantial(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return english.IsWordRune(r) || unicode.IsSymbol(r) })
}

// frameIn returns the span from the subject to the object, or why there is none.
func (p ProposedClaim) frameIn(quote span) (frame span, problem string) {
	problem = p.shapeProblem()
	if problem != "" {
		return frame, problem
	}
	rest := quote
	for i, part := range []string{p.Subject, p.Predicate, p.Object} {
		if part == "" {
			break
		}
		found, ok := rest.firstWhole(part)
		switch name := [...]string{"subject", "predicate", "object"}[i]; {
		case !ok:
			return frame, fmt.Sprintf("the %s %s is not in the quote as whole words and numbers, in the order subject, predicate, object", name, plain.Quoted(part))
		case i == 0:
			frame = found
		case endsClause(quote.in.text[frame.end:found.start]):
			return frame, fmt.Sprintf("a clause or a line ends before the %s, so the parts are not one statement", name)
		}
		frame.end, rest.start = found.end, found.end
	}
	switch negation := negationOf(frame); {
	case p.Object == "" && substantial(rest.text()):
		return frame, "the quote goes on after the predicate; give that as the object, or end the quote there"
	case negation != "" && p.Polarity == positive:
		return frame, fmt.Sprintf("the source says %s, so the polarity is negative", plain.Quoted(negation))
	case negation == "" && p.Polarity == negative:
		return frame, "the source has no negation there, so the polarity is positive"
	}
	return frame, ""
}

// negationOf returns the word that negates a frame, or "". It looks around the
// frame in the document, so that a quote cannot leave the word out.
func negationOf(frame span) string {
	const lookBack = 64
	before := frame.in.text[max(0, frame.start-lookBack):frame.start]
	lead := strings.TrimRightFunc(before, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("*_`", r) })
	if last, _ := around(lead, len(lead)); english.IsWordRune(last) && strings.Count(before[len(lead):], "\n") < 2 {
		if words := Words(lead); len(words) > 0 && english.Among(words[len(words)-1], "no not neither") {
			return words[len(words)-1]
		}
	}
	for _, ending := range []string{"n't", "n’t", "'t", "’t", "not"} { // the frame may stop inside "won't"
		if strings.HasPrefix(frame.in.text[frame.end:], ending) {
			frame.end += len(ending)
			break
		}
	}
	text := strings.NewReplacer("n't", " not", "n’t", " not").Replace(strings.ToLower(frame.text()))
	words := append(Words(text), "")
	for i, word := range words[:len(words)-1] {
		switch next := words[i+1]; {
		case word == "not" && next == "only":
		case english.Among(word, "no not never neither nor cannot without lack lacks lacked lacking absent missing"):
			return word
		case next == "to" && english.Among(word, "fail fails failed"):
			return word + " to"
		}
	}
	return ""
}

func axisOf(word string) string {
	word = strings.ToLower(word)
	return cmp.Or(map[string]string{"ch": "chapter", "ep": "episode", "v": "version"}[word], word)
}

// timesIn returns the ordinals of some text.
func timesIn(text string) (times []*Time) {
	for _, match := range timeMarker().FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(match[2]) // nine digits at most
		times = append(times, &Time{match[0], axisOf(match[1]), n, &n})
	}
	return times
}

// String is the same for two times that are equal, and "" for none.
func (t *Time) String() string {
	if t == nil {
		return ""
	}
	return fmt.Sprint(t.Axis, " ", t.From)
}

func (t *Time) verify(quote, frame span) (*Time, string) {
	if len(t.Marker) > MaxField {
		return nil, "the time marker is too long"
	}
	marker, read := plain.Quoted(t.Marker), timesIn(t.Marker)
	if len(read) != 1 || read[0].Marker != t.Marker {
		return nil, fmt.Sprintf("the time marker %s is not day, chapter, beat, scene, turn, episode, step or version with a whole number", marker)
	}
	if axisOf(t.Axis) != read[0].Axis || t.From != read[0].From || t.To != nil && *t.To != t.From {
		return nil, fmt.Sprintf("for %s the axis is %s, and from and to are %d", marker, read[0].Axis, read[0].From)
	}
	places := slices.DeleteFunc(slices.Collect(quote.matches(t.Marker)), func(s span) bool { return !s.whole() })
	if len(places) != 1 {
		return nil, fmt.Sprintf("the time marker %s must be in the quote once, and is there %s", marker, english.Count(len(places), "time"))
	}
	gap := ""
	if at := places[0]; at.end <= frame.start {
		gap = strings.TrimPrefix(strings.TrimLeft(quote.in.text[at.end:frame.start], " \t*_"), ":") // a label
	} else if at.start >= frame.end {
		gap = quote.in.text[frame.end:at.start]
	}
	if endsClause(gap) {
		return nil, fmt.Sprintf("the time marker %s is in another clause than the claim", marker)
	}
	return read[0], ""
}
