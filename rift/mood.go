package rift

import (
	"slices"
	"strings"
	"unicode"

	"continuum/lang/english"
)

// The guard is a list of English words, and no parser. A sentence is held to
// narrow tests and a wording to broad ones, so that a doubt about a wording
// lets its like through.

// A mood is the ways in which a sentence does not simply state something.
type mood uint8

const (
	negating mood = 1 << iota
	asking
	supposing
)

func (m mood) objection() string {
	switch {
	case m&supposing != 0:
		return "it supposes what the pattern states"
	case m&asking != 0:
		return "it asks about what the pattern states"
	}
	return "it negates what the pattern states"
}

// Each list has a space on both sides of each entry, in which "_" joins words.
const (
	negators = " not no never nothing nobody none neither nor nowhere cannot noone hardly scarcely false_that untrue_that deny_that" +
		" dont doesnt didnt havent hasnt hadnt isnt arent wasnt werent wont wouldnt shouldnt couldnt cant aint "
	halts = " stop avoid quit cease refrain "
	// restrainers say no without a negator.
	restrainers = " without nope nah false wrong incorrect negative under below less limit cap max maximum most" +
		" stopped stopping protect zero gave_up given_up giving_up out away hold lock freeze pause block exclude alone before ask check only off quiet secret private enough drop skip omit leave ban forbid forbidden "
	auxiliaries    = " am is are was were do does did have has had should shall can could would will may might must "
	interrogatives = " what whats why how hows when where wheres who whos whom whose which "
	subjects       = " i you we he she it they there my your our the this that anyone anybody someone somebody "
	// suppositions open a sentence, and hedges may come anywhere.
	suppositions = " if suppose supposing imagine assuming assume pretend unless hypothetically maybe perhaps possibly "
	hedges       = " what_if i_might we_might i_may we_may i_almost i_nearly i_wish i_doubt i_would_have i_could_have i_should_have" +
		" i_wonder wonder_if wonder_whether wondering_if wondering_whether not_sure thinking_of thinking_about m_considering am_considering just_kidding or_did_i "
	comparatives = " more over above under below than past beyond exceed exceeding "
	disclaimers  = " not_asking not_saying not_telling did_not_say did_not_tell did_not_ask never_said never_told never_asked "
	fillers      = " a an to of on be been me really ever yet s m d ve ll re "
	openers      = " so well ok okay and but hey hi hmm um uh oh now then wait actually "
	pronouns     = " it that this them those these him her something everything anything one he she they what someone somebody anyone anybody everyone everybody "
)

func among(list, word string) bool { return word != "" && strings.Contains(list, " "+word+" ") }

// plainWords returns the words of a text, with "n't" as "not".
func plainWords(text string) []string {
	var words []string
	for _, w := range tokenise(text) {
		if last := len(words) - 1; w.text == "t" && last >= 0 && strings.HasSuffix(words[last], "n") && text[w.start-1] == '\'' {
			if stem := strings.TrimSuffix(words[last], "n"); stem == "wo" {
				words[last] = "will"
			} else if stem != "ca" {
				words[last] = stem
			}
			w.text = "not"
		}
		words = append(words, w.text)
	}
	return words
}

func anyAmong(list string, words []string) bool {
	for i := range words {
		for n := 1; n <= 3 && i+n <= len(words); n++ {
			if among(list, strings.Join(words[i:i+n], "_")) {
				return true
			}
		}
	}
	return false
}

// moodOf judges what someone said.
func moodOf(s sentence) (m mood) {
	words := plainWords(s.text)
	for len(words) > 1 && among(openers, words[0]) {
		words = words[1:]
	}
	if anyAmong(negators, words) {
		m |= negating
	}
	padded := append(slices.Clip(words), "", "", "")
	first, second := padded[0], either(padded[1] == "not", padded[2], padded[1])
	if among(suppositions, first) || anyAmong(hedges, words) {
		m |= supposing
	}
	// "Could you…" asks for something, and "do not…" or "do it" orders it.
	requests := among(" can could would will ", first) && among(" you we ", second)
	orders := among(" do have ", first) && !among(" i you we they ", second)
	inverted := among(auxiliaries, first) && among(subjects, second) && !orders
	if !requests && (s.marked || strings.Contains(s.text, "? ") || inverted || among(interrogatives, first)) {
		m |= asking
	}
	return m
}

// moods returns every mood that the pattern may be in.
func (p *pattern) moods() mood {
	masked := sentence{p.masked(), p.tidy.marked}
	m, words := moodOf(masked), plainWords(masked.text)
	if len(words) > 0 && (p.tidy.marked || among(auxiliaries, words[0]) && !slices.Equal(words[:min(2, len(words))], []string{"do", "not"}) ||
		anyAmong(interrogatives+"tell_me show_me know find_out check can_you could_you would_you will_you ", words)) {
		m |= asking | supposing
	}
	if anyAmong(suppositions, words) {
		m |= supposing
	}
	if anyAmong(halts, words) {
		m |= negating
	}
	return m
}

// polarity returns the stems of the words that come just after a negator, and of the rest.
func polarity(words []string) (denied, stated []string) {
	const reach = 3
	left := 0
	for _, w := range words {
		switch {
		case among(negators+halts, w):
			left = reach
		case among(subjects+auxiliaries+fillers, w):
		case left > 0:
			denied, left = append(denied, english.Stem(w)), left-1
		default:
			stated = append(stated, english.Stem(w))
		}
	}
	return denied, stated
}

// objection says how a sentence fails to state what its nearest wording does, or "".
func (w wording) objection(said sentence) string {
	const maxConsulted = 100
	var allowed mood
	var ruledOut []string // what the meaning says no to
	wordings := w.phrase.meaning.wordings
	for _, other := range append([]wording{w}, wordings[:min(len(wordings), maxConsulted)]...) {
		allowed |= other.moods()
		denied, _ := polarity(plainWords(other.masked()))
		ruledOut = append(ruledOut, denied[:min(len(denied), 1)]...)
	}
	// A request may give its grounds, as in "I can't pay, so what is my limit".
	request := allowed&asking != 0
	if request {
		allowed |= negating
	}
	own, words := moodOf(said), plainWords(said.text)
	denied, stated := polarity(words)
	_, wordingStates := polarity(plainWords(w.masked()))
	// "Don't go over 50" sets a limit, as "keep it under 50" does.
	hasNumber := slices.ContainsFunc(w.captures, func(c capture) bool { return c.number })
	setsLimit := hasNumber && anyAmong(comparatives, words)
	// "No more of that" rules out, as "that is banned" does, and "no need to avoid it" lifts.
	cues, direction := cuesOf(said), w.phrase.meaning.direction()
	agrees := direction > 0 && cues.forbids || direction < 0 && cues.permits
	if !cues.denies && (setsLimit || agrees) {
		allowed |= negating
	}
	switch {
	case len(w.captures) > 0 && anyAmong(disclaimers, words):
		return negating.objection()
	case direction < 0 && cues.forbids && !slices.ContainsFunc(wordings, func(other wording) bool { return cuesOf(sentence{text: other.masked()}).forbids }):
		return "it rules out what the pattern allows"
	case !cues.denies && own&^allowed == 0 && (setsLimit || direction < 0 && agrees):
	case own&^allowed != 0:
		return (own &^ allowed).objection()
	case own&negating != 0 && denied != nil && slices.Contains(wordingStates, denied[0]) && !slices.Contains(ruledOut, denied[0]):
		return negating.objection()
	case !request && !hasNumber && direction >= 0 && !anyAmong(negators+halts+restrainers, words) && slices.ContainsFunc(stated, func(stem string) bool { return slices.Contains(ruledOut, stem) }):
		return "it affirms what the pattern denies" // "mention Veritas" is very like "don't mention Veritas"
	}
	return ""
}

// stances is what a program's patterns state and deny, and their moods.
type stances struct {
	moods          mood
	stated, denied map[string]bool
}

func stancesOf(phrases []*phrase) *stances {
	s := &stances{stated: map[string]bool{}, denied: map[string]bool{}}
	for _, p := range phrases {
		s.moods |= p.moods()
		denied, stated := polarity(plainWords(p.masked()))
		for _, stem := range denied {
			s.denied[stem] = true
		}
		for _, stem := range stated {
			s.stated[stem] = true
		}
	}
	return s
}

// withholds reports whether a sentence is surely no declaration: it asks or
// supposes as no pattern does, or says no to a word that patterns only state.
func (s *stances) withholds(said sentence) bool {
	own := moodOf(said)
	denied, _ := polarity(plainWords(said.text))
	return own&^s.moods&^negating != 0 || own&negating != 0 && denied != nil && s.stated[denied[0]] && !s.denied[denied[0]]
}

// mayInstruct reports whether a sentence may give an order though it asks, supposes
// or negates: it has a second clause, or opens as "when it costs more ask me" does.
func mayInstruct(said sentence) bool {
	words := plainWords(said.text)
	return slices.ContainsFunc([]string{", ", ". ", "; ", ": ", "? ", "! ", " - ", "—", " but ", " so "}, func(joint string) bool { return strings.Contains(said.text, joint) }) ||
		len(words) > 0 && !said.marked && among(" if unless when where maybe perhaps ", words[0])
}

func namesNothing(words []string) bool {
	return len(words) == 0 || len(words) == 1 && among(pronouns, words[0])
}

// nameObjection says why a capture is not a name, or "". What is left of a
// sentence once a pattern's words are taken out holds any doubt that it adds.
func nameObjection(said string, opensSentence bool) string {
	words := plainWords(said)
	switch {
	case namesNothing(words):
		return "it names nothing"
	case len(words) > 1 && isTitle(said, opensSentence):
		return ""
	case anyAmong(negators+"except ", words):
		return negating.objection()
	case anyAmong(suppositions+hedges+"whether probably ", words):
		return supposing.objection()
	case strings.Contains(said, "?") || strings.HasSuffix(fold(said), ", right") || opensSentence && moodOf(sentence{text: said})&asking != 0:
		return asking.objection()
	}
	return ""
}

// isTitle reports whether text is capitalised as a name is, like "No Man's Sky".
func isTitle(text string, opensSentence bool) bool {
	return !opensSentence && text != strings.ToUpper(text) && !strings.ContainsAny(text, ".,;?!") &&
		!slices.ContainsFunc(strings.Fields(text), func(w string) bool { return unicode.IsLower([]rune(w)[0]) && !among(" of the a and ", w) })
}
