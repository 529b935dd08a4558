package program

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"

	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// Source returns the text of a transition's own guard, limit and effects.
func (t *Transition) Source() string {
	texts := []string{t.IR.Requires.Text, t.IR.Limit.At.Text(), t.IR.Forced.At.Text()}
	for _, effect := range append(slices.Clone(t.IR.Outcomes), ir.Entry[[]ir.Assignment]{Value: t.IR.Effect}) {
		for _, step := range effect.Value {
			texts = append(texts, step.Value.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Words yields the tokens of an expression, and of the named expressions that it uses.
func (r *Registry) Words(expression string) iter.Seq[string] {
	return func(yield func(string) bool) {
		followed := map[string]bool{}
		for texts := []string{expression}; len(texts) > 0; texts = texts[1:] {
			for token := range syntax.Tokens(texts[0]) {
				word := token.In(texts[0])
				if let, named := r.lets[word]; named && !followed[word] {
					followed[word], texts = true, append(texts, let.Text)
				}
				if !yield(word) {
					return
				}
			}
		}
	}
}

// A figure is a quantity in a quote.
type figure struct {
	value.Amount
	written  string
	readings []value.Value // "$7.56" may be kept in dollars or in cents
}

func (f figure) states(v value.Value) bool {
	return slices.ContainsFunc(f.readings, func(reading value.Value) bool {
		return value.Equal(reading, v) || value.Equal(value.Neg(reading), v)
	})
}

// figuresIn leaves out the numbers that name something: "Day 8", "3rd", "CAST-27".
func figuresIn(quote string) (figures []figure) {
	const labels = " day week year chapter act scene level stage episode step turn round floor version page "
	for _, amount := range value.Amounts(quote) {
		before, after := strings.ToLower(quote[max(0, amount.Start-16):amount.Start]), strings.ToLower(quote[amount.End:min(len(quote), amount.End+16)])
		previous := strings.TrimSuffix(strings.TrimRight(before, "-_"), " ")
		previous = previous[len(strings.TrimRightFunc(previous, unicode.IsLetter)):]
		next := strings.TrimPrefix(after, " ")
		next = next[:len(next)-len(strings.TrimLeftFunc(next, unicode.IsLetter))]
		if previous != "" && (!strings.HasSuffix(before, " ") || strings.Contains(labels, " "+previous+" ")) || slices.Contains([]string{"st", "nd", "rd", "th"}, next) {
			continue
		}
		f := figure{amount, quote[amount.Start:amount.End], []value.Value{amount.Value}}
		switch {
		case strings.EqualFold(f.written, "one"): // as often a pronoun
			continue
		case f.Money:
			f.readings = append(f.readings, value.Mul(f.Value, value.OfInt(100)))
		case strings.HasPrefix(after, "%") || next == "percent":
			f.readings = append(f.readings, value.Div(f.Value, value.OfInt(100)))
		}
		figures = append(figures, f)
	}
	return figures
}

func (c *checker) warnOfQuotes() {
	for _, entry := range c.policy.Registries {
		r := c.registries[entry.Name.Text]
		for i, t := range r.Transitions {
			if t.IR.Sources != nil && (i == 0 || r.IR.Transitions[i].Name.At != r.IR.Transitions[i-1].Name.At) {
				c.warnOfQuote(r, t, r.IR.Transitions[i].Name)
			}
		}
	}
}

// numbersOf returns the numbers that an expression uses, and the names of those that are constants.
func (c *checker) numbersOf(r *Registry, expression string) (numbers []value.Value, constants []string) {
	for word := range r.Words(expression) {
		if v := c.scope.Constants[word]; v.Kind() == value.Number && !slices.Contains(constants, word) {
			numbers, constants = append(numbers, v), append(constants, word)
		} else if word[0]-'0' < 10 {
			numbers = append(numbers, syntax.ParseNumber(word))
		}
	}
	return numbers, constants
}

// warnOfQuote looks for a figure that the transition has no use for, in a quote that names
// a constant and does not state it, or beside a constant that no quote states.
func (c *checker) warnOfQuote(r *Registry, t *Transition, name ir.Name) {
	numbers, constants := c.numbersOf(r, t.Source())
	if len(constants) == 0 {
		return
	}
	shared, _ := c.numbersOf(r, r.IR.Requires.Text)
	numbers = append(numbers, shared...)
	statedIn := func(figures []figure) func(string) bool {
		return func(constant string) bool {
			return slices.ContainsFunc(figures, func(f figure) bool { return f.states(c.scope.Constants[constant]) })
		}
	}
	figures, unquoted := make([][]figure, len(t.IR.Sources)), slices.Clone(constants)
	for i, source := range t.IR.Sources {
		figures[i] = figuresIn(source.Quote)
		unquoted = slices.DeleteFunc(unquoted, statedIn(figures[i]))
	}
	for i, source := range t.IR.Sources {
		unused := slices.DeleteFunc(slices.Clone(figures[i]), func(f figure) bool { return slices.ContainsFunc(numbers, f.states) })
		// In "his 84 users pay $7.56", the 84 is only colour.
		stale, noneUsed := slices.IndexFunc(unused, func(f figure) bool { return f.Money }), len(unused) == len(figures[i])
		suspects := unquoted
		named := slices.IndexFunc(suspects, namedIn(source.Quote))
		if named < 0 && stale >= 0 && noneUsed { // another quote may state it, and this one still differ
			if other := slices.IndexFunc(constants, namedIn(source.Quote)); other >= 0 {
				suspects, named = constants, other
			}
		}
		if stale < 0 {
			stale = slices.IndexFunc(unused, func(f figure) bool { return named >= 0 || noneUsed && !f.Spelled })
		}
		if stale >= 0 && len(suspects) > 0 {
			constant := suspects[max(named, 0)]
			c.diags.Warnf("stale-quote", cmp.Or(source.At, name.At), "this quote says %s, and %s uses %s = %s", unused[stale].written, t.Name, constant, show(c.scope.Constants[constant])).
				WithFix("change the constant, or the source and its quote")
			return
		}
	}
}

// namedIn tells whether a quote has a word of a constant's name.
func namedIn(quote string) func(constant string) bool {
	words := english.Words(quote)
	return func(constant string) bool {
		return slices.ContainsFunc(english.Words(constant), func(part string) bool {
			return len(part) > 3 && (slices.Contains(words, part) || slices.Contains(words, part+"s"))
		})
	}
}
