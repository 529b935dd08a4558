package analysis

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
	"time"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	lexical "continuum/lang/syntax"
	"continuum/lang/value"
)

// exampleTime is when every example takes place: late in a day, so that "today" has room.
const exampleTime = 1736978400 // 2025-01-15T22:00:00Z

// hints is what the rules mention. Their verdicts change near those values.
type hints struct {
	numbers, times []value.Value
	texts          []string
	windows        []time.Duration
	requirements   []string
	triggers       []program.Trigger
}

func (h *hints) note(v value.Value, typ *ir.Type) {
	for _, item := range v.Items() {
		h.note(item, typ)
	}
	for _, entry := range v.Entries() {
		h.note(entry.Key, typ)
		h.note(entry.Value, typ)
	}
	switch {
	case v.Kind() == value.Text:
		h.texts = append(h.texts, v.Text())
	case v.Kind() != value.Number:
	case typ.Kind == ir.TimestampType:
		h.times = append(h.times, v)
	case typ.Kind == ir.DurationType:
		h.times = append(h.times, value.Sub(value.OfInt(exampleTime), v), value.Add(value.OfInt(exampleTime), v))
	default:
		h.numbers = append(h.numbers, v)
	}
}

func (h *hints) noteWords(source string) {
	for token := range lexical.Tokens(source) {
		if token.Kind == lexical.String {
			h.texts = append(h.texts, lexical.Unquote(token.In(source)))
		}
	}
}

// A drawer makes up values for fields.
type drawer struct {
	*rand.Rand
	*hints
	// odd is the chance, in a hundred, of a value that does not fit its declaration.
	odd int
	// left bounds the values of one document, since records may nest widely.
	left int
}

func pick[T any](d *drawer, among []T, others ...T) T {
	if i := d.IntN(len(among) + len(others)); i < len(among) {
		return among[i]
	}
	return others[d.IntN(len(others))]
}

// field returns a value, or an unusable one for a field that is left out.
func (d *drawer) field(field *eval.Field) value.Value {
	if d.IntN(100) < d.odd || (field.Type.Optional || field.Default.Usable()) && d.IntN(4) == 0 {
		return value.Value{}
	}
	return d.value(field.Type, field.Record)
}

func (d *drawer) value(typ *ir.Type, record *eval.Entity) value.Value {
	fitting := d.IntN(100) >= d.odd
	d.left--
	if d.left < 0 {
		return value.Value{}
	}
	if typ.Arms != nil {
		arm := record.Read[d.IntN(len(record.Read))]
		return d.value(arm.Type, arm.Record)
	}
	if typ.TakesOne() && d.IntN(3) == 0 {
		return d.value(typ.Elem, record)
	}
	switch typ.Kind {
	case ir.BooleanType:
		return value.OfBool(d.IntN(2) == 0)
	case ir.IntegerType, ir.NumberType:
		return d.number(typ, fitting)
	case ir.TimestampType:
		return timeText(value.Add(pick(d, d.times, value.OfInt(exampleTime)), value.OfInt(pick(d, nil, int64(0), 1, -1))))
	case ir.SequenceType:
		items := make([]value.Value, pick(d, nil, 0, 1, 1, 1, 2, 3))
		if n, _ := pick(d, d.numbers, value.OfInt(0)).Int(); n > 0 && n < 100 && d.IntN(8) == 0 {
			items = make([]value.Value, n+d.Int64N(2))
		}
		for i := range items {
			items[i] = d.value(typ.Elem, record)
		}
		return value.OfList(items)
	case ir.MapType:
		members := object{}
		for range d.IntN(4) {
			members.set([]string{pick(d, d.texts, "a")}, d.value(typ.Elem, record))
		}
		return members.value()
	case ir.RecordType:
		members := object{}
		for _, field := range record.Read {
			members.set(field.Path, d.field(field))
		}
		return members.value()
	}
	if typ.Choices != nil && fitting {
		return value.OfText(typ.Choices[d.IntN(len(typ.Choices))])
	}
	return value.OfText(d.text())
}

func (d *drawer) number(typ *ir.Type, fitting bool) value.Value {
	v := pick(d, d.numbers, value.OfInt(0), value.OfInt(1), value.OfInt(2))
	if typ.Bounded() && d.IntN(3) == 0 {
		v = pick(d, nil, typ.Lo.Value, typ.Hi.Value)
	}
	v = value.Mul(v, value.ParseNumber(pick(d, nil, "1", "1", "1", "1", "0.5", "2")))
	v = value.Add(v, value.ParseNumber(pick(d, nil, "0", "0", "0", "1", "1", "-1", "0.01", "-0.01")))
	switch {
	case !fitting || !v.Usable():
		return v
	case typ.Bounded() && !typ.Admits(v):
		return pick(d, nil, typ.Lo.Value, typ.Hi.Value)
	case typ.Kind == ir.IntegerType:
		return value.Floor(v)
	}
	return v
}

func (d *drawer) text() string {
	text := pick(d, d.texts, "a", "")
	switch d.IntN(8) {
	case 0:
		return text + "a"
	case 1:
		return "a" + text
	case 2:
		return text + pick(d, d.texts, "a")
	case 3:
		return strings.NewReplacer("**", "a/a", "*", "a", "?", "a").Replace(text)
	case 4:
		return d.matching(text)
	case 5:
		n, _ := pick(d, d.numbers, value.OfInt(0)).Int()
		return strings.Repeat("a", int(max(0, min(n, 10_000))+d.Int64N(2)))
	}
	return text
}

// matching returns text that a regex is likely to match.
func (d *drawer) matching(pattern string) string {
	const longest = 1000
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return pattern
	}
	var out []rune
	var write func(re *syntax.Regexp)
	write = func(re *syntax.Regexp) {
		parts, times := re.Sub, 1
		switch re.Op {
		case syntax.OpLiteral:
			out = append(out, re.Rune...)
		case syntax.OpCharClass:
			if len(re.Rune) > 0 {
				i := 2 * d.IntN(len(re.Rune)/2)
				out = append(out, min(max(re.Rune[i], ' '), re.Rune[i+1]))
			}
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			out = append(out, 'a')
		case syntax.OpAlternate:
			parts = parts[d.IntN(len(parts)):][:1]
		case syntax.OpStar, syntax.OpQuest:
			times = d.IntN(2)
		case syntax.OpRepeat:
			times = re.Min
		}
		for i := 0; i < times*len(parts) && len(out) < longest; i++ {
			write(parts[i%len(parts)])
		}
	}
	write(re)
	return string(out)
}

func timeText(seconds value.Value) value.Value {
	t, _ := seconds.Time()
	return value.OfText(t.Format(time.RFC3339Nano))
}

// An object is a JSON object that is being made.
type object map[string]value.Value

func objectOf(v value.Value) object {
	o := object{}
	for _, entry := range v.Entries() {
		o[entry.Key.Text()] = entry.Value
	}
	return o
}

// set puts a value at a path, or takes away what is there if the value is unusable.
func (o object) set(path []string, v value.Value) {
	if len(path) > 1 {
		inner := objectOf(o[path[0]])
		inner.set(path[1:], v)
		if len(inner) > 0 {
			v = inner.value()
		}
	}
	o[path[0]] = v
	if !v.Usable() {
		delete(o, path[0])
	}
}

func (o object) value() value.Value {
	pairs := make([]value.Value, 0, 2*len(o))
	for key, v := range o {
		pairs = append(pairs, value.OfText(key), v)
	}
	return value.OfMap(pairs)
}
