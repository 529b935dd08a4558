package ask

import (
	"slices"
	"strings"

	"continuum/lang/english"
	"continuum/lang/program"
)

// A Scope is what words are read against.
type Scope struct {
	Policy   *program.Program
	Registry string   // if it is empty, any
	Resumed  bool     // play starts from a snapshot
	Hints    []string // names that settle a tie
}

// A Query is a question of which every word was understood.
type Query struct {
	Scope
	Subject Subject
	Avoid   bool // it asks for a play that never meets the goal
	NoLuck  bool // the way must work on every outcome of chance
	Set     map[string]string
	Without []string
	// Applied says in the policy's terms what each clause was taken to mean.
	Applied []string

	conditions []string // that must hold together with the goal
	bounded    *Subject // a field that the question sets a bound on
}

// An Unclear says why words have no answer.
type Unclear struct {
	Message   string
	Ambiguous bool     // they could mean several things
	Choices   []string // what could be asked about
	Unread    []string // the words that were not understood
}

const maxChoices = 50

func withChoices(message string, ambiguous bool, subjects []Subject) *Unclear {
	u := &Unclear{Ambiguous: ambiguous}
	for _, s := range subjects[:min(len(subjects), maxChoices)] {
		u.Choices = append(u.Choices, s.String())
	}
	u.Message = message + strings.Join(u.Choices, ", ") + "."
	return u
}

// The words that change no answer. Those that ask what is so, such as "is", are harmless only beside one that asks what may be.
const (
	possibility = "can could possible able way how reachable achievable obtainable attainable"
	actuality   = "is are does do would"
	filler      = ", a an the of to for be and it its there this that player players i we you he she they his her their my our one someone anyone " +
		"ever still then please in with game story prototype current goal ending get gets reach reached achieve achieved obtain earn have has see happen"
	aboutField = "what which much many value values range take takes high low highest lowest most least maximum minimum max min field " + actuality
	aboutNeeds = "what must before needs needed need required requires prerequisites dependencies transition " + actuality
	avoiding   = "avoid avoided avoidable prevent prevented preventable dodge evade"
)

// Read understands a question about a subject of one of some kinds.
func Read(scope Scope, question string, kinds ...Kind) (*Query, *Unclear) {
	said := tokenise(question)
	// A name may hold the words of a clause, as EscapeWithoutMap does.
	literal := &Query{Scope: scope}
	if literal.readSubject(said, question, kinds) == nil {
		return literal, nil
	}
	q := &Query{Scope: scope, Set: map[string]string{}}
	rest := q.withPrices(q.takeClauses(said, readChange, readWithout, readDeadline, readBound))
	if q.bounded != nil && rest.has(possibility) && len(q.unread(rest, *q.bounded)) == 0 {
		q.Subject = Subject{Goal, "", q.bounded.Registry}
		return q, nil
	}
	if unclear := q.readSubject(rest, question, kinds); unclear != nil {
		return nil, unclear
	}
	if (q.Avoid || q.Subject.Kind != Goal) && (q.NoLuck || q.conditions != nil) {
		return nil, &Unclear{Message: "A deadline, a bound or luck can be applied only to reaching a goal, so there is no answer for: " + english.List(q.Applied) + "."}
	}
	return q, nil
}

func (q *Query) readSubject(said tokens, question string, kinds []Kind) *Unclear {
	all := q.subjects(kinds...)
	best := fitting(said, question, all)
	if hinted := slices.DeleteFunc(slices.Clone(best), func(m match) bool { return !slices.Contains(q.Hints, m.Name) }); len(hinted) == 1 {
		best = hinted
	}
	var subjects []Subject
	for _, m := range best {
		subjects = append(subjects, m.Subject)
	}
	switch {
	case len(best) == 0:
		return withChoices("Nothing in the policy has a name like these words, so there is no answer. It has: ", false, all)
	case len(best) > 1:
		return withChoices("Several things fit. Ask again about one of them: ", true, subjects)
	}
	q.Subject = subjects[0]
	unread := q.unread(said, q.Subject)
	if slices.Contains(kinds, Transition) {
		unread = unread.without(aboutNeeds)
	} else if q.Subject.Kind == Goal && len(unread) == 1 && q.avoids(unread[0]) && said.has(possibility+" avoidable preventable") {
		q.Avoid, unread = true, nil
	}
	if len(unread) > 0 {
		u := withChoices("There is no answer, because "+quotedList(unread.words())+" could change it and was not understood. The other words name: ", false, subjects)
		u.Unread = unread.words()
		return u
	}
	if !best[0].whole && q.Subject.Kind != Field {
		return withChoices("The words are only part of a name, and the rest could change the answer. Ask again by its whole name: ", true, subjects)
	}
	return nil
}

// avoids takes "survive" only of an ending: to survive a storm is not to avoid it.
func (q *Query) avoids(verb token) bool {
	return verb.is(avoiding) || verb.is("escape survive") && q.Subject.Registry.Goal(q.Subject.Name).Ending
}

// unread returns the tokens that might matter, and are no part of the subject's name.
func (q *Query) unread(said tokens, s Subject) tokens {
	unread := said.outside(s.Name + " " + s.Registry.Name + " " + s.Registry.Entity.Name).without(filler).without(possibility)
	if said.has(possibility + " avoidable preventable") {
		unread = unread.without(actuality)
	}
	if s.Kind == Field && q.bounded == nil {
		unread = unread.without(aboutField)
	}
	return unread
}

// ReadChange understands "the cost changes to $60,000" and "remove the gig", and several of them joined by "and".
func ReadChange(scope Scope, change string) (*Query, *Unclear) {
	q := &Query{Scope: scope, Set: map[string]string{}}
	rest := q.takeClauses(tokenise(change), readChange, readWithout)
	rest = rest.without(", and what if we i else would will need needs to change happen happens break breaks then please")
	if len(rest) > 0 || q.NoLuck || q.Applied == nil {
		return nil, &Unclear{
			Message:   `In words, give one change: "NAME changes to NUMBER", or "remove NAME". For anything else use set and without.`,
			Ambiguous: true, Unread: rest.words(),
		}
	}
	return q, nil
}
