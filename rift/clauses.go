package rift

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file cuts a message into sentences, clauses and tokens. It uses closed
// classes of English words and the program's own wordings, and no model.

const (
	abbreviations = " mr mrs ms dr prof st jr sr vs etc e.g i.e inc ltd co "
	// connectives start a clause wherever they stand.
	connectives    = " because cause cos coz cuz but although whereas "
	personal       = " i you we he she they it im ive youre u "
	clauseStarters = personal + " let lets please pls do dont never stop also just "
	determiners    = " a an the my our your his her their this that these those some any all no "
	prepositions   = " to at in on for with without during around before after from by about over under near into "
)

// A token is a word as it was typed, or one punctuation mark at the edge of a word.
// So "src/a.go" and "don't" are each one token.
type token struct {
	text       string
	start, end int
}

func (t token) isWord() bool {
	return strings.ContainsFunc(t.text, func(r rune) bool { return !unicode.IsPunct(r) })
}

// tokensOf takes tidy text.
func tokensOf(text string) (tokens []token) {
	start := 0
	for field := range strings.SplitSeq(text, " ") {
		opened := strings.TrimLeft(field, `"'(`)
		body := strings.TrimRight(opened, `"),;:.!?`)
		if len(opened) < len(field) || !strings.HasSuffix(body, "s'") {
			body = strings.TrimRight(body, `'"),;:.!?`)
		}
		if strings.HasPrefix(opened[len(body):], ".") && isAbbreviation(body) {
			body = opened[:len(body)+1]
		}
		from := len(field) - len(opened)
		for at := 0; at < len(field); {
			size := 1
			if at == from && body != "" {
				size = len(body)
			}
			tokens = append(tokens, token{field[at : at+size], start + at, start + at + size})
			at += size
		}
		start += len(field) + 1
	}
	return tokens
}

func isAbbreviation(word string) bool {
	return among(abbreviations, fold(word)) || len(word) == 1 && word != "I" && unicode.IsUpper(rune(word[0]))
}

// sentencesOf cuts at line breaks, and after closing punctuation that is not in quotes.
func sentencesOf(text string) (sentences []string) {
	add := func(part string) {
		if identity(part) != "" {
			sentences = append(sentences, strings.TrimSpace(part))
		}
	}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\n\r\u2028\u2029", r) }) {
		line = strings.Join(strings.Fields(strings.Map(straighten, line)), " ")
		line = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(line, "- "), "* "), "• ")
		start, quoted := 0, false
		for i, r := range line {
			quoted = quoted != (r == '"')
			end := i + utf8.RuneLen(r)
			closes := strings.ContainsRune(".!?;…", r) && strings.HasPrefix(line[end:], " ") || strings.ContainsRune("。！？", r)
			if !closes || quoted {
				continue
			}
			// In "Call me J. I'm allergic…" the initial does end a sentence.
			if r != '.' || !isAbbreviation(line[strings.LastIndexByte(line[:i], ' ')+1:i]) || among(clauseStarters, firstWord(line[end:])) {
				add(line[start:end])
				start = end
			}
		}
		add(line[start:])
	}
	return sentences
}

func firstWord(text string) string {
	const enough = 40
	if words := plainWords(text[:min(len(text), enough)]); len(words) > 0 {
		return words[0]
	}
	return ""
}

// clausesOf cuts a sentence where another statement seems to start. A list is
// not cut, nor is a sentence that opens with a condition.
func (p *Program) clausesOf(text string) (clauses []string) {
	if among(suppositions+"when whenever once had ", firstWord(text)) {
		return []string{text}
	}
	tokens, start, quoted := tokensOf(text), 0, false
	for i := 0; i < len(tokens); i++ {
		quoted = quoted != (tokens[i].text == `"`)
		next := i
		for next < len(tokens) && (among(" , : - – — and so then also plus since as though "+connectives, tokens[next].text)) {
			next++
		}
		if next == i || next == len(tokens) || quoted || tokens[i].start == start {
			continue
		}
		if joint := text[tokens[i].start:tokens[next].start]; p.startsClause(joint, text[tokens[next].start:]) {
			clauses, start = append(clauses, strings.TrimSpace(text[start:tokens[i].start])), tokens[next].start
		}
		i = next - 1
	}
	return append(clauses, text[start:])
}

// startsClause reports whether the text after a joint, such as ", and ", is a clause of its own.
func (p *Program) startsClause(joint, after string) bool {
	head, _, _ := strings.Cut(after, ", ")
	words := plainWords(head)
	said := tidy(head).text
	switch {
	case len(words) < 2 || len(words) <= 3 && among(auxiliaries, words[0]) && among(subjects, words[len(words)-1]):
		return false // a tag, as in "I shelved Veritas, didn't I"
	case slices.ContainsFunc(p.candidates(fold(said)), func(ph *phrase) bool {
		_, fits := ph.fit(said, fold(said), false)
		return fits && (ph.literals == nil || ph.literals[0] != "")
	}):
		return true
	case among(personal, words[0]) || anyAmong(connectives, plainWords(joint)):
		return true
	case anyAmong(" since as though ", plainWords(joint)):
		return false
	case among(clauseStarters+interrogatives, words[0]) || p.openers()[words[0]]:
		return len(words) > 2 || !among(negators, words[0])
	case strings.Contains(joint, "and ") && hasObject(head):
		return true
	case strings.Contains(joint, "so ") || strings.ContainsAny(joint, ":-–—"):
		return len(words) > 2
	}
	return !strings.Contains(joint, "and") && anyAmong(auxiliaries+personal, words) && !strings.Contains(head, " and ")
}

// hasObject reports whether a text starts as "pick Orchard back up" or "drop the rest" does.
func hasObject(text string) bool {
	tokens := tokensOf(text)
	if len(tokens) < 3 || tokens[0].text != fold(tokens[0].text) || among(determiners+prepositions+"other ", tokens[0].text) {
		return false
	}
	return tokens[1].text != fold(tokens[1].text) || among(" the my our ", tokens[1].text)
}

// openersOf returns the words that wordings start with, but for those that a name may start with.
func openersOf(meanings []*meaning) map[string]bool {
	openers := map[string]bool{"no": true}
	for _, m := range meanings {
		for _, w := range m.wordings {
			if word := firstWord(w.key); !strings.HasPrefix(w.key, "[") && !among(determiners+prepositions, word) {
				openers[word] = true
			}
		}
	}
	return openers
}

// capitalisesAll is true of "Call Me A Taxi", whose capitals do not show what is a name.
func capitalisesAll(text, name string) bool {
	words := strings.Fields(text)
	startsSmall := func(word string) bool { return unicode.IsLower([]rune(word)[0]) }
	return len(words) >= len(strings.Fields(name))+2 && !slices.ContainsFunc(words, startsSmall)
}

// captureDoubt says why what a capture took may be more than a name, or no name at all. It is "" for a plain name.
func (p *Program) captureDoubt(name string, opensSentence bool) string {
	const (
		maxWords = 6
		adverbs  = " back later soon now today tonight tomorrow yesterday sometime sometimes anytime asap again first next right when whenever once" +
			" please here there up out off immediately urgently every tmrw tonite whatever "
		weekdays    = " monday tuesday wednesday thursday friday saturday sunday "
		clauseWords = connectives + auxiliaries + " i you we he she they it im me so since when whenever while until till til which who where then lol jk haha "
	)
	words := plainWords(name)
	if len(sentencesOf(name)) > 1 || len(words) > 2 && len(p.clausesOf(name)) > 1 {
		return "it runs on into another sentence or clause"
	}
	// Only a word in lower case is taken for grammar: "Will" and "Back to Basics" are names.
	var grammar []string
	for _, t := range tokensOf(name) {
		isCapitalised := t.text != fold(t.text) && t.text != strings.ToUpper(t.text) && !strings.HasPrefix(t.text, "I'")
		isCode := strings.ContainsAny(t.text, "/._-") || len(t.text) <= 3 && t.text != "I" && t.text != fold(t.text) && len(words) <= 2
		grammar = append(grammar, either(isCapitalised || isCode, "", firstWord(t.text)))
	}
	switch {
	case len(words) > 0 && among(weekdays, words[0]) && (len(words) == 1 || among(" morning afternoon evening night ", words[1])):
		return "it is a time"
	case len(grammar) == 0 || isTitle(name, opensSentence) && !strings.Contains(name, "I'") && grammar[0] == "":
		return ""
	case among(" a an some any this that these those "+prepositions+adverbs, grammar[0]):
		return "it does not start as a name does"
	case anyAmong(clauseWords, grammar):
		return "it holds a clause"
	case anyAmong(prepositions+" today tonight tomorrow yesterday later last next this ", grammar[1:]) || strings.ContainsAny(name, "(—") || strings.Contains(name, " - "):
		return "it may go on past the name"
	case len(words) > maxWords && !strings.ContainsAny(name, ",/"):
		return "it is long for a name"
	}
	return ""
}
