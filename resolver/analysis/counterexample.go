package analysis

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver"
	"continuum/resolver/analysis/internal/solve"
)

// A draft is a snapshot that is being made. Its earlier states give only what differs.
type draft struct {
	state   object
	more    object // the rest of the envelope
	history []earlier
}

type earlier struct {
	age   time.Duration
	state object
}

// An example is a document that the resolver has judged under both policies,
// and found to fare better under the new one.
type example struct {
	draft
	text          jsontext.Value
	before, after string
	plain         bool // it was a violation, and passes
}

func (x *example) into(c Change) Change {
	c.Counterexample, c.Before, c.After = x.text, x.before, x.after
	return c
}

// A counterexampleSearch looks for an example: from the solver's model, and then by trying
// values near those that the rules mention.
type counterexampleSearch struct {
	*comparison
	*encoder
	was, is *program.Constraint
	guess   object // the last model, though it was no example
}

func (c *comparison) newCounterexampleSearch(e *encoder, was, is *program.Constraint) *counterexampleSearch {
	return &counterexampleSearch{comparison: c, encoder: e, was: was, is: is}
}

func (cs *counterexampleSearch) sides() [2]*side { return [2]*side{cs.comparison.old, cs.next} }

// futile is true of Rift programs, whose rules read fields that no snapshot can set.
func (cs *counterexampleSearch) futile() bool {
	_, before := cs.sides()[0].Scope.Constants[riftProgram]
	_, after := cs.next.Scope.Constants[riftProgram]
	return before || after || cs.budget < 0
}

func (cs *counterexampleSearch) document(d draft) jsontext.Value {
	envelope := object{"trigger_type": value.OfText("event"), "entity": value.OfText(cs.encoder.entity), "entity_state": d.state.value()}
	maps.Copy(envelope, d.more)
	if d.history != nil {
		entries := make([]value.Value, len(d.history))
		for i, entry := range d.history {
			state := maps.Clone(d.state)
			maps.Copy(state, entry.state)
			entries[i] = object{"timestamp": timeText(value.OfTime(time.Unix(exampleTime, 0).Add(-entry.age))), "entity_state": state.value()}.value()
		}
		envelope["history"] = value.OfList(entries)
	}
	// Without a time of its own, a check of it would depend on the clock.
	envelope["timestamp"] = timeText(value.OfInt(exampleTime))
	return ir.AppendJSON(nil, envelope.value())
}

// resolve returns the entity's resolution of a document, or nil. It is good until the side's next one.
func (cs *counterexampleSearch) resolve(s *side, text jsontext.Value) *resolver.Resolution {
	cs.budget -= 100 + 4*(len(text)+len(s.enforced)+len(s.fields))
	resolutions, _ := s.resolver().Resolve(text, resolver.Options{}) // bad input is no example
	for i := range resolutions {
		if resolutions[i].Snapshot.Entity.Name == cs.encoder.entity {
			return &resolutions[i]
		}
	}
	return nil
}

// The grades of a result, from the best.
const (
	passed = iota
	suspended
	violated
)

func grade(r *resolver.Resolution, i int) int {
	switch {
	case i >= 0 && r.Results[i].Status == resolver.Violated:
		return violated
	case i >= 0 && r.Results[i].Status == resolver.Suspended:
		return suspended
	}
	return passed
}

func judgement(r *resolver.Resolution, i int) string {
	if i < 0 {
		return "not checked"
	}
	return r.Results[i].Status.String() + ": " + r.Evaluation(i)
}

// judge returns the constraint's place in each resolution, or -1.
func (cs *counterexampleSearch) judge(text jsontext.Value) (before, after *resolver.Resolution, i, j int) {
	before, after, i, j = cs.resolve(cs.sides()[0], text), cs.resolve(cs.next, text), -1, -1
	if before != nil && after != nil {
		i, j = slices.Index(before.Snapshot.Entity.Constraints, cs.was), slices.Index(after.Snapshot.Entity.Constraints, cs.is)
	}
	return before, after, i, j
}

func (cs *counterexampleSearch) confirm(d draft) *example {
	if cs.futile() {
		return nil
	}
	text := cs.document(d)
	before, after, i, j := cs.judge(text)
	was, is := grade(before, i), grade(after, j)
	if is >= was {
		return nil
	}
	// No model is loaded here, so a miss by meaning says nothing of what check would find.
	if _, degraded := before.Match(i); degraded && was == suspended {
		return nil
	}
	if is == suspended {
		if _, degraded := after.Match(j); degraded || slices.ContainsFunc(cs.read, func(r *reading) bool { return cs.flawed(before, r.field) }) {
			return nil
		}
	}
	return &example{d, text, judgement(before, i), judgement(after, j), was == violated && is == passed}
}

func (cs *counterexampleSearch) flawed(r *resolver.Resolution, field *eval.Field) bool {
	slot := slices.IndexFunc(r.Snapshot.Entity.Read, func(read *eval.Field) bool { return read.Name == field.Name })
	return slot >= 0 && r.Snapshot.Slots[slot].Flawed()
}

func (cs *counterexampleSearch) worse(model *solve.Model) bool {
	before, after, i, j := cs.judge(cs.document(cs.drafted(model)))
	return grade(after, j) > grade(before, i)
}

func (cs *counterexampleSearch) fromModel(model *solve.Model) *example {
	d := cs.drafted(model)
	if cs.guess == nil {
		cs.guess = d.state
	}
	return cs.confirm(d)
}

func (cs *counterexampleSearch) drafted(model *solve.Model) draft {
	d := draft{state: object{}, more: object{}}
	for _, r := range cs.read {
		v, typ := plainValue(r.field.Type), r.field.Type
		switch n, chosen := model.Value(r.given.number); {
		case model.Holds(r.absent):
			v = value.Value{}
		case model.Holds(r.wrong):
			v = value.OfList([]value.Value{value.OfList(nil)})
		case typ.Kind == ir.BooleanType:
			v = value.OfBool(model.Holds(r.given.truth))
		case !chosen:
		case typ.Kind == ir.TimestampType:
			v = timeText(value.OfRat(n))
		case typ.Numeric():
			v = value.OfRat(n)
		case n.Sign() > 0 && n.Num().IsInt64() && n.Num().Int64() <= int64(len(cs.texts)):
			v = value.OfText(cs.texts[n.Num().Int64()-1])
		default:
			v = value.OfText("other" + n.RatString())
		}
		d.state.set(r.field.Path, v)
	}
	for _, requirement := range cs.hints.requirements {
		if model.Holds(cs.Bool("completed " + requirement)) {
			d.more["completed"] = listOf(append(d.more["completed"].Items(), value.OfText(requirement))...)
		}
	}
	if cs.hints.windows != nil && !model.Holds(cs.Bool(noHistory)) {
		d.history = []earlier{}
	}
	return d
}

func listOf(items ...value.Value) value.Value { return value.OfList(items) }

// plainValue returns the dullest value of a type.
func plainValue(typ *ir.Type) value.Value {
	switch {
	case typ.Arms != nil:
		return plainValue(typ.Arms[0])
	case typ.Bounded():
		return typ.Lo.Value
	case typ.Choices != nil:
		return value.OfText(typ.Choices[0])
	case typ.Numeric():
		return value.OfInt(0)
	case typ.Textual():
		return value.OfText("example")
	case typ.Kind == ir.BooleanType:
		return value.OfBool(false)
	case typ.Kind == ir.TimestampType:
		return timeText(value.OfInt(exampleTime))
	case typ.Kind == ir.SequenceType:
		return value.OfList(nil)
	}
	return value.OfMap(nil)
}

func newDrawer(h *hints) *drawer { return &drawer{Rand: rand.New(rand.NewPCG(1, 2)), hints: h} }

func (cs *counterexampleSearch) draw(d *drawer, guess object) object {
	state, all := object{}, guess == nil || d.IntN(2) == 0
	maps.Copy(state, guess)
	d.left = 2000
	for _, r := range cs.read {
		if all || d.IntN(3) == 0 {
			state.set(r.field.Path, d.field(r.field))
		}
	}
	return state
}

const mostTries = 4000

// search tries sound snapshots, and then others. It prefers a plain example to what it is given.
func (cs *counterexampleSearch) search(found *example) *example {
	d := newDrawer(&cs.hints)
	gone := cs.hints.triggers
	if cs.was.Maps != nil && cs.is != nil && cs.is.Maps != nil {
		gone = slices.Concat(missing(cs.was.Maps.Triggers, cs.is.Maps.Triggers, func(t program.Trigger) string { return t.Text }), gone)
	}
	for try := 0; try < mostTries && !cs.futile() && (found == nil || !found.plain && try < mostTries/4); try++ {
		d.odd = 20 * (2 * try / mostTries)
		next := draft{state: cs.draw(d, cs.guess), more: object{}}
		if cs.hints.requirements != nil && d.IntN(2) == 0 {
			next.more["completed"] = listOf(value.OfText(pick(d, cs.hints.requirements, cs.hints.requirements[0])))
		}
		if len(gone) > 0 {
			next.more["response_history"] = responses(d, gone[try/2%len(gone)], try%2 == 1)
		}
		if cs.hints.windows != nil {
			next.history = cs.history(d, next.state)
		}
		if x := cs.confirm(next); x != nil && (found == nil || x.plain) {
			found = x
		}
	}
	return found
}

func responses(d *drawer, trigger program.Trigger, padded bool) value.Value {
	text := trigger.Text
	if trigger.Regex != nil {
		text = d.matching(text)
	}
	if padded {
		text = "- " + text + " -"
	}
	entry := func(text string) value.Value {
		return object{"text": value.OfText(text), "state_ref": value.OfText("topic")}.value()
	}
	return listOf(entry("An earlier answer."), entry(text))
}

func (cs *counterexampleSearch) history(d *drawer, state object) []earlier {
	count := int64(d.IntN(3))
	if n, _ := pick(d, d.numbers, value.OfInt(0)).Int(); n > 0 && n <= 200 && d.IntN(4) == 0 {
		count = n
	}
	entries, age := make([]earlier, count), time.Second
	for i := range entries {
		if i > 1 {
			entries[i] = entries[1]
			continue
		}
		if window := pick(d, d.windows, time.Hour, 21*time.Hour, 23*time.Hour); window > time.Second {
			age = pick(d, nil, time.Second, window-time.Second, window)
		}
		entries[i] = earlier{age, cs.draw(d, state)}
	}
	slices.SortStableFunc(entries, func(a, b earlier) int { return int(b.age/time.Second - a.age/time.Second) })
	return entries
}

// bare looks for a document that fails, and that the entity's new "when" lets go.
func (cs *counterexampleSearch) bare() *example {
	var found *example
	shows := func(document value.Value) bool {
		text := ir.AppendJSON(nil, document)
		before, after := cs.resolve(cs.sides()[0], text), cs.resolve(cs.next, text)
		if before == nil || before.Verdict != resolver.Failed || after != nil && after.Verdict == resolver.Failed {
			return false
		}
		i := before.Deciding()
		found = &example{draft: draft{state: objectOf(document)}, text: text, before: before.Constraint(i).Name + " is " + judgement(before, i), after: "not taken by " + cs.encoder.entity}
		if after != nil {
			found.after = after.Verdict.String()
		}
		return true
	}
	d := newDrawer(&cs.hints)
	for try := 0; try < mostTries && !cs.futile() && found == nil; try++ {
		shows(cs.draw(d, nil).value())
	}
	for shortened := found != nil; shortened && !cs.futile(); {
		shortened = !lessen(found.state.value(), func(less value.Value) bool { return !cs.futile() && !shows(less) })
	}
	return found
}
