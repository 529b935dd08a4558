package symbols

import (
	"iter"
	"slices"

	"continuum/lang/diag"
	"continuum/lang/program"
	"continuum/lang/syntax"
)

func (r *Reader) entity(entity *Symbol) {
	r.Entity = entity
	for r.Maybe(Keyword, "in", "conforms") != "" {
		r.Quoted()
	}
	if r.Maybe(Keyword, "when") != "" {
		r.expression()
	}
	r.Skip("{")
	for !r.Done() && !r.Skip("}") {
		r.Offer(Keyword, "let", "errors have no effect")
		switch head := r.span(r.token(0)); {
		case r.token(0).Kind == syntax.Label:
			r.Declare(entity, Field, head, r.field)
		case r.Maybe(Keyword, "let") != "":
			r.Declare(entity, Field, head, func(named *Symbol) {
				r.Skip("=")
				named.value, r.user = r.Tokens, named
				r.expression()
				r.user = nil
			})
		default:
			r.Next()
		}
	}
}

func (r *Reader) field(field *Symbol) {
	r.Skip(":")
	field.shape = r.fieldType()
	field.keyAt = int(r.last.End)
	for {
		switch option := r.Maybe(Keyword, "key", "from", "commentary"); {
		case option == "from":
			field.keyAt = 0
			r.Quoted()
		case option != "":
		case r.Skip("="):
			r.literal(field.shape)
		default:
			return
		}
	}
}

func (r *Reader) fieldType() (s shape) {
	r.Offer(Keyword, "optional")
	r.Maybe(Keyword, "optional")
	types := []string{"text", "identifier", "number", "integer", "boolean", "timestamp", "scalar", "range", "one_of", "sequence", "map", "one_or_many", "set", "either", "any"}
	r.Offer(Type, types...)
	r.OfferMembers(r.Domain, Entity)
	switch r.Maybe(Type, types...) {
	case "either":
		s.arms = map[string]shape{}
		r.List("(", ")", func() {
			if r.AtName() {
				isList := r.Peek(0) == "sequence"
				arm := r.fieldType()
				switch {
				case isList:
					s.arms["list"] = arm
				case arm.choices != nil && arm.depth == 0:
					s.arms["text"] = arm
				case arm.record != "":
					s.arms["map"] = arm
				}
			}
		})
	case "sequence", "map", "one_or_many", "set":
		r.List("(", ")", func() {
			if r.AtName() {
				s = r.fieldType().many()
			}
		})
	case "one_of":
		r.List("(", ")", func() {
			if r.token(0).Kind == syntax.String {
				s.choices = append(s.choices, r.Peek(0))
			}
			r.literal(shape{})
		})
	case "":
		if r.AtName() && r.Peek(0) != "let" {
			s.home = r.prefixes(r.Domain)
			s.record = r.Peek(0)
			r.Use(s.home, Entity)
		}
	default:
		r.bounds()
	}
	return s
}

func (r *Reader) bounds() { r.List("(", ")", func() { r.literal(shape{}); r.Skip("..") }) }

// literal reads a value of some shape, or the name of a constant.
func (r *Reader) literal(s shape) {
	r.Offer(Text, s.choices...)
	r.Skip("-")
	switch kind := r.token(0).Kind; {
	case r.Peek(0) == "[":
		r.List("[", "]", func() { r.literal(s.element()) })
	case r.Peek(0) == "{" && s.depth == 0:
		r.table(r.recordOf(s), shape{})
	case r.Peek(0) == "{":
		r.table(nil, s.element())
	case kind == syntax.Number || kind == syntax.String:
		r.Next()
	case r.Peek(0) == "true" || r.Peek(0) == "false" || r.Peek(0) == "nil":
		r.Maybe(Choice, "true", "false", "nil")
	default:
		// The keys in a constant are fields once it is the value of a record.
		if constant := r.constant(); s.record != "" {
			r.once(constant, s, func(inner *Reader) { inner.literal(s) })
		}
	}
}

// constant reads a constant whose value is copied in, so that no import brings it.
func (r *Reader) constant() *Symbol {
	defer func(user *Symbol) { r.user = user }(r.user)
	r.user = nil
	return r.Use(r.prefixes(r.Domain), Constant)
}

// A reading is one way in which the value of a constant has been read.
type reading struct {
	constant, user *Symbol
	record         string
	depth          int
}

// once reads the value of a constant, if there is one, unless it has been read so before.
func (r *Reader) once(constant *Symbol, as shape, read func(*Reader)) {
	key := reading{constant, r.user, as.record, as.depth}
	if constant != nil && r.Resolving && r.depth < maxDepth && !r.Index.readings[key] {
		r.Index.readings[key] = true
		read(r.over(constant))
	}
}

// table reads {key: value}. With an entity, the keys are its fields.
func (r *Reader) table(entity *Symbol, values shape) {
	r.List("{", "}", func() {
		r.OfferMembers(entity, Field)
		key := r.Peek(0)
		at, quoted := r.Quoted()
		if quoted {
			key = at.Text()
		} else if r.AtWord() {
			at = r.Next()
		} else {
			return
		}
		value := values
		if field := r.Bind(at, entity.Member(Field, key)); field != nil {
			value = field.shape
		}
		if r.Skip(":") {
			r.scalar(value)
		}
	})
}

// scalar is literal where a boolean may stand too.
func (r *Reader) scalar(s shape) {
	if s.choices == nil {
		r.Offer(Choice, "true", "false")
	}
	r.literal(s)
}

func (r *Reader) duration() {
	r.literal(shape{})
	r.Choose(Choice, units()...)
}

func units() []string {
	return []string{"seconds", "minutes", "hours", "days", "weeks", "second", "minute", "hour", "day", "week"}
}

// Priority reads the value of a priority.
func (r *Reader) Priority() { r.Choose(Choice, "critical", "high", "medium", "low") }

// Action reads one action, or several joined by "+".
func (r *Reader) Action() {
	for more := true; more; more = r.Skip("+") {
		r.Choose(Choice, program.EffectNames()...)
	}
}

func (r *Reader) constraint(constraint *Symbol) {
	r.user, r.Entity = constraint, r.Domain.Member(Entity, r.ahead("rule"))
	defer func() { constraint.subject, r.Domain.subject = r.Entity, r.Entity }()
	r.Items(syntax.Forms("constraint"), func(_ diag.Span, item string) {
		switch item {
		case "priority":
			r.Priority()
		case "rule":
			r.Rule()
		case "on_violation":
			r.Action()
		case "decay_check":
			r.duration()
		case "gate":
			r.Choose(Choice, "allow", "ask", "deny")
		case "applies_when", "ready_when":
			r.expression()
		case "message":
			r.message()
		case "escalation":
			r.Items(examples("at", "at 5 violations within 1 day: freeze"), func(diag.Span, string) { r.step() })
		}
	})
}

func (r *Reader) message() {
	r.once(r.constant(), shape{}, (*Reader).message)
	r.Embedded('{', '}', func(inner *Reader) { inner.brackets++; inner.expression() })
}

func (r *Reader) step() {
	r.literal(shape{})
	for r.Maybe(Keyword, "consecutive", "violations", "violation") != "" {
		continue
	}
	kind, last := Keyword, []string{"violations", "violation"}
	if r.Maybe(Keyword, "within") != "" {
		kind, last = Choice, units()
		r.literal(shape{})
	}
	if r.AtWord() && r.OnLine() {
		r.Offer(kind, last...)
		r.note(Word{At: r.Next(), Kind: kind})
	}
	if r.Skip(":") {
		r.Action()
	}
}

// target reads Entity or Entity.field.
func (r *Reader) target() (entity *Symbol, s shape, isField bool) {
	entity = r.Use(r.prefixes(r.Domain), Entity)
	isField = r.Skip(".")
	if isField {
		s = r.shapeOf(r.Use(entity, Field))
	}
	return entity, s, isField
}

// Rule reads any form of rule.
func (r *Reader) Rule() {
	r.Offer(Keyword, "if")
	conditional := r.Maybe(Keyword, "if") != ""
	entity, subject, isField := r.target()
	r.Entity = entity
	if conditional {
		r.condition(subject)
		return
	}
	if !r.Phrase("must") {
		return
	}
	verbs := []string{"satisfy", "follow", "keep"}
	if isField {
		verbs = []string{"remain", "equal", "match"}
	}
	switch r.Choose(Keyword, verbs...) {
	case "remain":
		r.remain(subject)
	case "equal":
		r.operand(subject)
	case "match":
		r.Phrase("mapped_values")
	case "satisfy":
		r.expression()
	case "follow":
		r.follows(r.Use(r.Domain, Registry))
	case "keep":
		registry := r.Use(r.Domain, Registry)
		r.follows(registry)
		if r.Skip(".") {
			r.Use(registry, Goal)
		}
		r.Phrase("reachable")
	}
}

// follows ties the entity's fields to those of a registry's state, which it must also have.
func (r *Reader) follows(registry *Symbol) {
	for _, field := range r.Domain.Member(Entity, r.shapeOf(registry).record).Members(Field) {
		field.Tie(r.Entity.Member(Field, field.Name))
	}
}

// Comparison takes a comparing operator, and reports whether one came next.
func (r *Reader) Comparison() bool { return r.Skip("<", "<=", ">", ">=", "==", "!=") }

func (r *Reader) remain(subject shape) {
	switch {
	case r.Comparison():
		r.operand(subject)
	case r.Maybe(Keyword, "below") != "":
		r.literal(shape{})
		if r.Maybe(Keyword, "within") != "" {
			r.duration()
		}
	case r.Phrase("within", "range"):
		r.bounds()
	}
}

func (r *Reader) condition(subject shape) {
	if r.Comparison() {
		r.operand(subject)
	} else if word := r.Choose(Keyword, "is", "contradicts"); word == "is" {
		r.Choose(Choice, "true", "false")
	} else if word != "" && r.Phrase("prior_response") {
		r.List("(", ")", func() { r.Phrase("same_topic") })
	}
	for _, phrase := range [][]string{{"then", "require"}, {"before"}} {
		if r.Phrase(phrase...) && r.AtName() {
			r.note(Word{At: r.Next(), Kind: Choice})
		}
	}
}

// operand reads the right side of a rule: a literal, a constant or a field.
func (r *Reader) operand(subject shape) {
	r.OfferMembers(r.Entity, Field)
	switch {
	case r.Peek(1) == "." && r.Domain.Member(Domain, r.Peek(0)) == nil:
		r.target()
	case r.Entity.Member(Field, r.Peek(0)) != nil:
		r.Use(r.Entity, Field)
	default:
		r.scalar(subject)
	}
}

func (r *Reader) valueMap(*Symbol) {
	var values shape
	r.Items(syntax.Forms("map"), func(_ diag.Span, item string) {
		switch item {
		case "target":
			_, values, _ = r.target()
		case "maps_to":
			r.scalar(values)
		case "match_mode":
			r.Choose(Choice, "substring", "exact", "semantic")
		case "triggers":
			r.List("[", "]", func() {
				r.Offer(Keyword, "regex")
				if r.Peek(0) == "regex" && r.Peek(1) == ":" {
					r.Phrase("regex")
				}
				r.literal(shape{})
			})
		default:
			r.literal(shape{})
		}
	})
}

func (r *Reader) constraintName() { r.Qualified(r.Domain, Constraint) }

func (r *Reader) enforce() {
	r.Items(syntax.Forms("enforce"), func(_ diag.Span, item string) {
		if item == "entity" {
			r.Domain.shape.record = r.Peek(0) // which a test need not name
			r.Qualified(r.Domain, Entity)
		} else {
			r.List("[", "]", r.constraintName)
		}
	})
}

func (r *Reader) arbiter(*Symbol) {
	var classes shape
	for _, class := range program.ChangeClasses() {
		classes.choices = append(classes.choices, `"`+class+`"`)
	}
	r.Items(syntax.Forms("arbiter"), func(_ diag.Span, item string) {
		if item == "may_rise_to" || item == "may_fall_to" {
			r.constantBounds()
			return
		}
		if item != "acceptance_monitor" {
			r.literal(classes)
			return
		}
		r.Items(examples("threshold", "threshold: 0.9", "window", "window: 30 days"), func(_ diag.Span, item string) {
			if item == "window" {
				r.duration()
			} else {
				r.literal(shape{})
			}
		})
	})
}

// examples pairs each word with the example after it.
func examples(pairs ...string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for pair := range slices.Chunk(pairs, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}
