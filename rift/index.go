package rift

import (
	"strings"

	"continuum/lang/diag"
	"continuum/lang/symbols"
	pi "continuum/lang/syntax"
	"continuum/rift/syntax"
)

// An indexer reads half-typed Rift. Captures and values belong to the whole
// program, since patterns that are written apart must agree on them.
type indexer struct {
	*symbols.Reader
	defaults *symbols.Symbol // the constraints that no "generates" names
}

// Index finds what each word of a program stands for, and what may be written at
// a cursor, which is an offset or symbols.NoCursor. It takes any text.
func Index(file *diag.File, cursor int) *symbols.Index {
	x, declared, defaults := symbols.New(file, cursor), new(symbols.Symbol), new(symbols.Symbol)
	blocks := splitBlocks(file.Text, x.Lex(diag.Span{File: file, End: len(file.Text)}))
	for _, resolving := range []bool{false, true} {
		for _, block := range blocks {
			indexer{&symbols.Reader{Index: x, File: file, Tokens: block, Domain: declared, Resolving: resolving}, defaults}.block()
		}
		for _, entity := range declared.Members(symbols.Entity) {
			entity.Provide(symbols.Field, "name")
			// A capture with an entity's name says which instance is meant.
			entity.Tie(declared.Member(symbols.Capture, snakeCase(entity.Name)))
		}
	}
	x.Respell = func(word symbols.Word, name string) string {
		switch {
		case word.Kind != symbols.Entity && word.Kind != symbols.Capture:
			return name
		case word.At.Text()[0] <= 'Z':
			return pascalCase(name)
		}
		return snakeCase(name)
	}
	return x.Finish()
}

// splitBlocks cuts before each line that starts a block, and after each finished one.
func splitBlocks(text string, tokens []pi.Token) (blocks [][]pi.Token) {
	start, depth := 0, 0
	for i, token := range tokens {
		word := token.In(text)
		if i > start && token.Kind == pi.Ident {
			last, isKeyword := tokens[i-1].In(text), false
			for keyword := range syntax.Forms("") {
				isKeyword = isKeyword || keyword == word
			}
			outside := depth <= 0 && (last == "}" || token.NewLine || isKeyword && last != ">" && last != "→")
			if last != ":" && outside || isKeyword && token.NewLine && last != "Script" {
				blocks, start, depth = append(blocks, tokens[start:i]), i, 0
			}
		}
		switch word {
		case "{":
			depth++
		case "}":
			depth--
		}
	}
	return append(blocks, tokens[start:])
}

func asWritten(name string) string { return name }

func (r indexer) block() {
	switch head, word := r.Head(syntax.Forms("")); word {
	case "map":
		r.pattern()
		for r.Skip("-", ">", "→") {
			continue
		}
		r.target()
		if r.Skip(":") {
			r.value()
		}
	case "intent":
		r.Declare(r.Domain, symbols.Intent, head, r.intent)
	case "constraint":
		r.Declare(r.Domain, symbols.Constraint, head, r.constraint)
	case "matching":
		r.Items(syntax.Forms(word), func(diag.Span, string) {})
	case "test":
		if entities := r.Domain.Members(symbols.Entity); len(entities) > 0 {
			r.Entity = entities[0]
		}
		r.Test(r.guard)
	}
}

func (r indexer) pattern() {
	r.Embedded('[', ']', func(inner *symbols.Reader) {
		mention(inner, inner.Domain, symbols.Capture)
		if inner.Skip(":") {
			inner.Choose(symbols.Type, "number")
		}
	})
}

func mention(r *symbols.Reader, owner *symbols.Symbol, kind symbols.Kind) {
	r.OfferMembers(owner, kind)
	r.Mention(owner, kind, asWritten)
}

func (r indexer) entity() *symbols.Symbol {
	if r.AtHole() {
		for _, entity := range r.Domain.Members(symbols.Entity) {
			if entity.At.File != nil && entity.At != r.Index.Hole {
				r.Offer(symbols.Entity, entity.At.Text())
			}
		}
	}
	if !r.AtName() {
		return nil
	}
	return r.Mention(r.Domain, symbols.Entity, pascalCase)
}

func (r indexer) target() {
	if entity := r.entity(); r.Skip(".") && r.OnLine() {
		mention(r.Reader, entity, symbols.Field)
	}
}

func (r indexer) value() {
	if !r.capture() && r.AtName() {
		mention(r.Reader, r.Domain, symbols.Choice)
	}
}

// capture reads [name], and reports whether it came next.
func (r indexer) capture() bool {
	found := r.Peek(0) == "["
	r.List("[", "]", func() {
		if r.OnLine() {
			r.Use(r.Domain, symbols.Capture)
		}
	})
	return found
}

func (r indexer) intent(intent *symbols.Symbol) {
	named := false
	r.Items(syntax.Forms("intent"), func(head diag.Span, item string) {
		switch item {
		case "when", "until":
			if item == "when" && r.Phrase("user") || r.Maybe(symbols.Keyword, "user") != "" {
				r.Phrase("declares")
				r.pattern()
			} else if r.AtName() {
				r.Next()
			}
		case "treat":
			if !r.capture() {
				r.entity()
			}
			if r.Phrase("as") {
				r.value()
			}
		case "requires":
			r.target()
			for r.Skip("[", "]", "not") {
				continue
			}
			if r.Maybe(symbols.Keyword, "contains", "under") != "" || r.Comparison() {
				r.value()
			}
		case "forbids":
			reply := r.Domain.Provide(symbols.Entity, replyEntity)
			reply.Provide(symbols.Field, "response")
			reply.Provide(symbols.Field, "prompt")
			r.Phrase("mentioning")
			r.capture()
			if r.Peek(0) == "by" {
				r.Phrase("by", "meaning")
			}
		case "enforce":
			r.pattern()
		case "examples", "counter_examples":
			r.List("[", "]", r.pattern)
		case "releases":
			r.Use(r.Domain, symbols.Intent)
			if r.Maybe(symbols.Keyword, "for") != "" {
				r.capture()
			}
		case "priority":
			r.Choose(symbols.Choice, "critical", "high", "medium")
		case "generates":
			named = r.Phrase("Pi", "Script", "constraint")
			if named {
				r.Declare(r.Domain, symbols.Constraint, head, func(*symbols.Symbol) {})
			}
		}
	})
	if !named {
		r.defaults.Provide(symbols.Constraint, intent.Name+"Guard")
	}
}

func (r indexer) constraint(*symbols.Symbol) {
	r.Items(syntax.Forms("constraint"), func(_ diag.Span, item string) {
		switch item {
		case "priority":
			r.Priority()
		case "on_violation":
			r.Action()
		case "rule":
			if rule, ok := r.Quoted(); ok {
				r.Inside(rule).Rule()
			}
		}
	})
}

// guard reads the name of a constraint, which may be another name with an ending.
func (r indexer) guard() {
	if !r.AtName() {
		return
	}
	r.OfferMembers(r.Domain, symbols.Constraint)
	r.OfferMembers(r.defaults, symbols.Constraint)
	at := r.Next()
	for _, ending := range []string{"", "Mention", "Guard", "GuardMention"} {
		name, ends := strings.CutSuffix(at.Text(), ending)
		kind := symbols.Constraint
		if strings.HasPrefix(ending, "Guard") {
			kind = symbols.Intent
		}
		if ends && r.Bind(diag.Span{File: at.File, Start: at.Start, End: at.End - len(ending)}, r.Domain.Member(kind, name)) != nil {
			return
		}
	}
}
