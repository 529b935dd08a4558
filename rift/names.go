package rift

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A capture takes all that was said in its place: "my ex again", "Veritas and
// Atlas". Taken whole, those would guard nothing. So what is guarded is read
// broadly, and what lifts or excuses narrowly.

const (
	possessives, joiners = " my our ", " of the "
	// asides may follow a name, and are no part of it. Longer ones come first.
	asides = "until further notice|for the time being|from here on|going forward|for a while|from now on|for now|for good|right now|thank you|any more|at all|to me|anymore|please|thanks|again|ever|okay|ok|now|too|either|instead|already|though|pls" +
		"|Please|PLEASE|Thanks|by the way|as well|and so on|btw|fyi|etc|plz|thx|whatsoever|unfortunately|sadly|actually|really|honestly|seriously|obviously|apparently"
	// separators part the items of a list. Longer ones come first.
	separators = "as well as|such as|and/or|and|or|nor|plus|like|including|especially|particularly|&|+"
	// itemOpeners may come before an item, and are no part of it.
	itemOpeners = " both either all any some also even mostly mainly "
)

// bare returns the value of a capture without the asides that end it.
func (d *Declaration) bare(capture string) string {
	name := d.values[capture]
	if !strings.Contains(name, " ") || d.quoted(capture) {
		return name
	}
	return withoutAsides(name)
}

func withoutAsides(name string) string {
	for whole := ""; whole != name; {
		whole = name
		if rest := strings.TrimRightFunc(name, isDecoration); strings.ContainsFunc(rest, unicode.IsLetter) {
			name = rest
		}
		for aside := range strings.SplitSeq(either(isShouted(name), strings.ToUpper(asides), asides), "|") {
			if rest, cut := strings.CutSuffix(name, " "+aside); cut && !namesNothing(plainWords(rest)) {
				name = strings.TrimRight(rest, " ,;.!")
			}
		}
	}
	return name
}

// isDecoration is true of emoji, their modifiers and the spaces between them.
func isDecoration(r rune) bool {
	const firstEmoji = '☀'
	return r == ' ' || r >= firstEmoji && unicode.In(r, unicode.So, unicode.Sk, unicode.Variation_Selector)
}

func isShouted(text string) bool { return text == strings.ToUpper(text) }

func (d *Declaration) quoted(capture string) bool {
	name, said := d.values[capture], tidy(d.Said).text
	return strings.Contains(said, `"`+name+`"`) || strings.Contains(said, "'"+name+"'")
}

// subjects returns the names of each thing that a capture is about. The first is
// the capture as a whole; then come the items of a list, and an agent's hints.
func (d *Declaration) subjects(capture string) [][]string {
	var whole []string
	var parts [][]string
	if !d.quoted(capture) {
		for _, item := range items(d.bare(capture)) {
			parts = append(parts, append(forms(item), properNames(item, capture)...))
			for _, alternative := range d.alternatives(item) {
				parts = append(parts, forms(alternative))
			}
		}
	}
	if len(parts) < 2 {
		whole, parts = append(forms(d.values[capture]), slices.Concat(parts...)...), nil
	}
	if capture == d.phrase.subject {
		for _, alias := range d.Aliases {
			whole = append(whole, forms(alias)...)
		}
		for _, hint := range d.Hints {
			parts = append(parts, forms(hint))
		}
	}
	return append([][]string{whole}, parts...)
}

// alternatives returns the parts of "milk/eggs", unless the declaration is about paths.
func (d *Declaration) alternatives(item string) []string {
	aboutPaths := func(i *intent) bool { return i.requires != nil && strings.HasSuffix(i.requires.op, "under") }
	isCode := func(r rune) bool { return !unicode.IsLetter(r) && r != '/' && r != ' ' }
	if !strings.Contains(item, "/") || isShouted(item) || strings.ContainsFunc(item, isCode) || slices.ContainsFunc(d.phrase.intents, aboutPaths) {
		return nil
	}
	return slices.DeleteFunc(items(strings.ReplaceAll(item, "/", ", ")), func(part string) bool { return len(part) < 2 })
}

// watched returns the words that would mention a capture.
func (d *Declaration) watched(capture string) []string {
	names := forms(d.values[capture])
	for _, name := range slices.Concat(d.subjects(capture)...) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// binds reports whether a capture is about the instance with an identity.
func (d *Declaration) binds(capture, id string) bool {
	id = strings.TrimPrefix(id, "the ")
	return slices.ContainsFunc(d.watched(capture), func(name string) bool {
		own := strings.TrimPrefix(identity(name), "the ")
		return own == id || own == id+" "+spoken(capture) || own == spoken(capture)+" "+id
	})
}

// mentioned returns how a response names a capture, or "", and whether the prompt
// excuses that. To raise one item of a list excuses no other.
func (d *Declaration) mentioned(capture string, response, prompt *passage) (mention string, raised bool) {
	subjects := d.subjects(capture)
	for _, names := range subjects {
		found := response.mention(names)
		if found == "" {
			continue
		}
		if prompt.mention(names) == "" && prompt.mention(subjects[0]) == "" {
			return found, false
		}
		mention = found
	}
	return mention, true
}

// forms returns a name as a reply would put it: "my ex" is "your ex" or "the ex".
func forms(name string) []string {
	switch first, rest, _ := strings.Cut(name, " "); {
	case rest != "" && among(possessives, fold(first)):
		return []string{"my " + rest, "your " + rest, "our " + rest, "the " + rest}
	case rest != "" && among(" his her their ", first):
		return []string{name, "the " + rest}
	case rest != "" && (among(" the a an THE ", first) || first == "The" && rest == fold(rest)):
		return []string{rest}
	}
	return []string{name}
}

// items cuts a list at its commas, "and" and "or". Of a part that is a clause,
// as in "peanuts, I think", only the proper names are kept.
func items(list string) (found []string) {
	for separator := range strings.SplitSeq(separators+"|"+strings.ToUpper(separators), "|") {
		list = strings.ReplaceAll(list, " "+separator+" ", ", ")
	}
	parts := splitAtCommas(strings.ReplaceAll(list, "; ", ", "))
	if len(parts) == 1 {
		return []string{withoutOpeners(parts[0])}
	}
	for _, part := range parts {
		part, _ = unquoted(withoutAsides(withoutOpeners(strings.TrimSpace(part))))
		words := plainWords(part)
		if namesNothing(words) || among(" i you we they that ", words[0]) {
			found = append(found, properNames(part, "")...)
			continue
		}
		found = append(found, part)
	}
	return found
}

// splitAtCommas cuts "milk,eggs", but not "1,000".
func splitAtCommas(list string) (parts []string) {
	isDigit := func(at int) bool { return at >= 0 && at < len(list) && list[at] >= '0' && list[at] <= '9' }
	start := 0
	for at, r := range list {
		if r == ',' && (!isDigit(at-1) || !isDigit(at+1)) {
			parts, start = append(parts, list[start:at]), at+1
		}
	}
	return append(parts, list[start:])
}

func withoutOpeners(item string) string {
	for {
		first, rest, _ := strings.Cut(item, " ")
		if rest == "" || !among(itemOpeners, either(isShouted(item), fold(first), first)) {
			return item
		}
		item = strings.TrimPrefix(rest, "of ")
	}
}

// properNames returns the capitalised parts of a text, less a kind before them:
// as a project, "Project Veritas" is Veritas.
func properNames(text, kind string) (names []string) {
	var run []string
	for word := range strings.SplitSeq(text+" ,", " ") {
		bare := strings.TrimRight(word, ",;.")
		first, _ := utf8.DecodeRuneInString(bare)
		joins := unicode.IsUpper(first) && !among(subjects+"i'm i've i'll i'd ", fold(bare)) || run != nil && (unicode.IsDigit(first) || among(joiners, bare))
		if joins {
			run = append(run, bare)
		}
		if joins && bare == word || run == nil {
			continue
		}
		for among(joiners, run[len(run)-1]) {
			run = run[:len(run)-1]
		}
		if len(run) > 1 && fold(run[0]) == kind && len(run[1]) > 2 && unicode.IsUpper([]rune(run[1])[0]) {
			run = run[1:]
		}
		names, run = append(names, strings.Join(run, " ")), nil
	}
	return names
}

func withoutDeterminer(name string) string {
	if first, rest, _ := strings.Cut(name, " "); rest != "" && among(" a an the your "+possessives, fold(first)) {
		return rest
	}
	return name
}
