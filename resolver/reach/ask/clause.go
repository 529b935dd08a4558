package ask

import (
	"fmt"
	"slices"
	"strings"

	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// A clause reads the tokens from a position into a query. It returns how many it took, which is 0 if they are not its kind.
type clause func(q *Query, said tokens, at int) int

// takeClauses returns the tokens that no clause takes.
func (q *Query) takeClauses(said tokens, clauses ...clause) (rest tokens) {
	for at := 0; at < len(said); {
		taken := 0
		for _, read := range clauses {
			if taken == 0 {
				taken = read(q, said, at)
			}
		}
		if taken == 0 {
			rest, taken = append(rest, said[at]), 1
		}
		at += taken
	}
	return rest
}

const (
	articles     = "a an the any"
	changeVerbs  = "change changes changed set raise raised lower lowered rise rises rose fall falls fell increased decreased reduced go goes went up down"
	linkingVerbs = "to is are was were be becomes become became ="
	longestName  = 8 // tokens
)

// readChange takes "if the operation cost changed from $47,000 to $60,000".
func readChange(q *Query, said tokens, at int) int {
	if at > 0 && !said[at].is("if when suppose assuming") && !said[at-1].is(", and") {
		return 0
	}
	var name tokens
	var old *token
	for end := at; end < min(len(said), at+2*longestName) && !said[end].is(", and"); end++ {
		t := said[end]
		switch {
		case t.isNumber && said.at(end-1).is("from"):
			old = &t
		case t.isNumber:
			constant, found := q.named(name, Constant)
			_, repeated := q.Set[constant.Name]
			if !found || repeated || !said.at(end-1).is(linkingVerbs+" cost costs") || end+1 < len(said) && !said[end+1].is(", and can could would is dollars euros pounds instead") {
				return 0
			}
			if now := q.Policy.Scope.Constants[constant.Name]; !constant.whole && said[at:end].hasPossessive() || old != nil && !value.Equal(old.number, now) {
				return 0
			}
			q.set(constant.Name, t)
			if said.at(end + 1).is("dollars euros pounds instead") {
				end++
			}
			return end + 1 - at
		case !t.possessive && !t.is("what if when suppose assuming we from of "+articles+" "+changeVerbs+" "+linkingVerbs):
			name = append(name, t)
		}
	}
	return 0
}

func (ts tokens) hasPossessive() bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.possessive })
}

func (q *Query) set(constant string, to token) {
	q.Set[constant] = to.numeral()
	q.Applied = append(q.Applied, constant+" = "+to.numeral())
}

// readWithout takes "without work", "without dice or the demo night" and "remove the demo night".
func readWithout(q *Query, said tokens, at int) int {
	if !said[at].is("without remove removing delete drop cut") {
		return 0
	}
	end := at
	for {
		taken := q.leaveOut(said[end+1:])
		if taken == 0 {
			break
		}
		end += 1 + taken
		if !said.at(end).is("or and nor") {
			break
		}
	}
	return end - at
}

// leaveOut takes the longest run of tokens that is a transition's whole name, or else a word for luck.
func (q *Query) leaveOut(said tokens) int {
	for n := min(len(said), longestName); n > 0; n-- {
		name := said[:n].without("using doing taking ever needing relying on rolling " + articles)
		if move, found := q.named(name, Transition); found && move.whole {
			q.Without, q.Applied = append(q.Without, move.Name), append(q.Applied, "without "+move.Name)
			q.Registry = move.Registry.Name
			return n
		}
		if len(name) == 1 && name.has("dice luck chance randomness rng") {
			q.NoLuck, q.Applied = true, append(q.Applied, "whatever chance does")
			return n
		}
	}
	return 0
}

// readDeadline takes "by day 3", "before day 3" and "within 3 days".
func readDeadline(q *Query, said tokens, at int) int {
	name, number, operator := said.at(at+1), said.at(at+2), "<="
	isSpan := said[at].is("within in")
	switch {
	case isSpan:
		name, number = number, name
	case said[at].is("before"):
		operator = "<"
	case !said[at].is("by through"):
		return 0
	}
	field, found := q.integerField(tokens{name})
	if !found || !number.isNumber {
		return 0
	}
	// A span of time is a value of the counter only if that starts at 0.
	start := field.Registry.Initial[field.Registry.Place(field.Registry.Entity.Field(field.Name))]
	if isSpan && (q.Resumed || !value.Equal(start, value.OfInt(0))) {
		return 0
	}
	q.require(field, operator, number)
	return 3
}

// readBound takes "at least 500 cash" and "fewer than 3 coins".
func readBound(q *Query, said tokens, at int) int {
	operator := map[string]string{"at least": ">=", "at most": "<=", "more than": ">", "less than": "<", "fewer than": "<"}[said[at].word+" "+said.at(at+1).word]
	numberAt := at + 2
	if said[at].is("exactly") {
		operator, numberAt = "==", at+1
	}
	if operator == "" || !said.at(numberAt).isNumber {
		return 0
	}
	for end := min(len(said), numberAt+1+longestName); end > numberAt+1; end-- {
		if field, found := q.integerField(said[numberAt+1 : end]); found && field.whole {
			q.require(field, operator, said[numberAt])
			q.bounded = &field.Subject
			return end - at
		}
	}
	return 0
}

func (q *Query) integerField(name tokens) (match, bool) {
	field, found := q.named(name, Field)
	if !found {
		return field, false
	}
	declared := field.Registry.Entity.Field(field.Name)
	return field, declared != nil && declared.Type.Kind == ir.IntegerType
}

func (q *Query) require(field match, operator string, number token) {
	condition := fmt.Sprintf("%s %s %s", field.Name, operator, number.numeral())
	q.conditions, q.Applied, q.Registry = append(q.conditions, condition), append(q.Applied, condition), field.Registry.Name
}

// withPrices reads the amount in "pay $47,000" as the name of the one price that has that value. Another amount becomes the value
// of the one price that the question names, as in "pay $60,000 for the operation".
func (q *Query) withPrices(said tokens) tokens {
	const priceWords = "cost price fee toll"
	at := slices.IndexFunc(said, func(t token) bool { return t.isNumber })
	if at < 0 || said.at(at-1).stem != stem("pay") {
		return said
	}
	var equal, mentioned []string
	for _, constant := range q.subjects(Constant) {
		name := tokenise(constant.Name)
		thing := name.without(priceWords)
		if _, changed := q.Set[constant.Name]; changed || !name.has(priceWords) {
			continue
		}
		if len(thing.outside(strings.Join(said.words(), " "))) == 0 {
			mentioned = append(mentioned, constant.Name)
		} else if value.Equal(q.Policy.Scope.Constants[constant.Name], said[at].number) {
			equal = append(equal, strings.Join(thing.words(), " "))
		}
	}
	switch {
	case len(mentioned) == 1:
		q.set(mentioned[0], said[at])
		return slices.Concat(said[:at], said[at+1:])
	case len(mentioned) == 0 && len(equal) == 1:
		return slices.Concat(said[:at], tokenise(equal[0]), said[at+1:])
	}
	return said
}

func quotedList(words []string) string {
	for i, word := range words {
		words[i] = `"` + word + `"`
	}
	return english.List(words)
}
