package symbols

import (
	"cmp"
	"slices"

	"continuum/lang/eval"
	"continuum/lang/syntax"
)

// expression reads operands and the operators between them. Precedence does not
// matter here: the shape of the whole is that of the last operand that has one.
func (r *Reader) expression() (whole shape) {
	if r.depth > maxDepth {
		return whole
	}
	r.depth++
	defer func(locals int) { r.depth, r.locals = r.depth-1, r.locals[:locals] }(len(r.locals))
	ternaries, ifs := 0, 0
	for {
		switch {
		case r.Skip("-", "+", "!") || r.keyword("not"):
			continue
		case r.keyword("if"):
			ifs++
			continue
		case r.Peek(0) == "let" && r.isLocal() && r.keyword("let"):
			r.local()
			continue
		case r.token(0).Kind == syntax.Label && ternaries == 0 && (r.brackets == 0 || !r.OnLine()):
			return whole // it starts the next item
		}
		left := len(r.Tokens)
		s := r.postfix(r.primary())
		if left == len(r.Tokens) {
			return whole
		}
		for r.Skip("|") && r.AtName() {
			piped := s
			s = r.postfix(r.call(r.Domain, &piped))
		}
		for ifs > 0 && r.Peek(0) == "{" && r.depth <= maxDepth {
			s = r.bracketed("{", "}")
			if r.keyword("else") && r.Peek(0) != "{" {
				break
			}
		}
		if s.record != "" || s.choices != nil || s.arms != nil {
			whole = s
		}
		switch {
		case r.brackets == 0 && !r.OnLine():
			return whole
		case r.last.In(r.File.Text) == "else":
		case r.Skip("?"):
			ternaries++
		case ternaries > 0 && r.Skip(":"):
			ternaries--
		case r.Skip("==", "!="):
			r.Offer(Text, s.choices...)
		case !r.operator():
			return whole
		}
	}
}

func (r *Reader) keyword(word string) bool { return r.Peek(0) == word && r.Maybe(Keyword, word) != "" }

func (r *Reader) operator() bool {
	r.keyword("not")
	return r.Comparison() || r.Skip("+", "-", "*", "/", "%", "^", "**", "..", "??", "&&", "||", "=") ||
		r.Maybe(Keyword, "and", "or", "in", "contains", "startsWith", "endsWith", "matches") != ""
}

// isLocal reports whether the "let" that comes next has a ";", which an entity's next member has not.
func (r *Reader) isLocal() bool {
	if r.Peek(2) != "=" {
		return false
	}
	if r.brackets > 0 || r.OnLine() {
		return true
	}
	for i := 3; i < min(len(r.Tokens), maxDepth) && r.Peek(i) != "let"; i++ {
		if r.Peek(i) == ";" {
			return true
		}
	}
	return false
}

// local reads what follows "let". The name lasts to the end of the expression.
func (r *Reader) local() {
	head, at := r.span(r.last), r.Next()
	r.Skip("=")
	s := &Symbol{Kind: Local, Name: at.Text(), At: at, shape: r.expression()}
	s.Source = head.Through(r.span(r.last))
	r.Skip(";")
	r.locals = append(r.locals, r.Bind(at, s))
}

// bracketed reads expressions in brackets, and returns the shape of the last.
func (r *Reader) bracketed(open, shut string) (s shape) {
	r.brackets++
	r.List(open, shut, func() {
		if open == "{" && r.Peek(1) == ":" { // the key of a map
			r.Next()
		}
		r.Skip(":")
		s = r.expression()
	})
	r.brackets--
	return s
}

func (r *Reader) element() shape {
	if len(r.elements) == 0 {
		return shape{}
	}
	return r.elements[len(r.elements)-1]
}

func (r *Reader) primary() shape {
	switch next, kind := r.Peek(0), r.token(0).Kind; {
	case next == "(":
		return r.bracketed("(", ")")
	case next == "[":
		return r.bracketed("[", "]").many()
	case next == "{" && r.Peek(2) != ":" && r.brackets > 0: // a predicate
		return r.bracketed("{", "}")
	case next == "{" && (r.brackets > 0 || r.Peek(2) == ":" || r.Peek(1) == "}"):
		return r.bracketed("{", "}").many()
	case next == "." && r.token(1).Kind == syntax.Number:
		r.Next()
		r.Next()
	case next == ".":
		return r.element()
	case next == "#":
		r.Next()
		if r.Peek(0) == "index" && r.token(0).Start == r.last.End {
			r.Next()
			return shape{}
		}
		return r.element()
	case kind == syntax.Number || kind == syntax.String || kind == syntax.Quoted:
		r.Next()
	case kind == syntax.Label || r.AtName() && next != "let":
		return r.name()
	}
	return shape{}
}

func (r *Reader) name() shape {
	if r.AtHole() {
		r.offerSymbols(r.locals)
		r.OfferMembers(r.Entity, Field)
		r.OfferMembers(r.Domain, Constant)
		r.OfferMembers(r.Domain, Function)
		r.OfferMembers(r.Domain, Domain)
		r.Offer(Function, eval.Functions()...)
		r.Offer(Choice, "true", "false", "nil")
		r.Offer(Keyword, "not", "if", "let")
	}
	word := r.Peek(0)
	switch {
	case r.Peek(1) == "(" && !r.token(1).NewLine:
		return r.call(r.Domain, nil)
	case r.Peek(1) == "." && r.Domain.Member(Domain, word) != nil && r.Entity.Member(Field, word) == nil:
		used := r.prefixes(r.Domain)
		r.OfferMembers(used, Function)
		if r.Peek(1) == "(" {
			return r.call(used, nil)
		}
		return r.shapeOf(r.Use(used, Constant))
	case word == "true" || word == "false" || word == "nil":
		r.note(Word{At: r.Next(), Kind: Choice})
		return shape{}
	}
	s := r.Entity.Member(Field, word)
	if s == nil {
		s = r.Domain.Member(Constant, word)
	}
	if s == nil && r.goals != nil {
		s = r.goals.Member(Goal, word)
	}
	for _, local := range r.locals {
		if local.Name == word {
			s = local
		}
	}
	return r.shapeOf(r.Bind(r.Next(), s))
}

func (r *Reader) shapeOf(s *Symbol) shape {
	if s == nil || !r.Resolving {
		return shape{}
	}
	if s.Kind == Field && len(s.value) > 0 { // a named expression, met for the first time
		inner := r.over(s)
		s.value, inner.Entity, inner.Domain, inner.quiet = s.value[:0], s.Parent, cmp.Or(s.Parent.Parent, r.Domain), true
		s.shape = inner.expression()
	}
	return s.shape
}

func (r *Reader) postfix(s shape) shape {
	for r.brackets > 0 || r.OnLine() {
		var record *Symbol
		if s.depth == 0 {
			record = r.recordOf(s)
		}
		dotted := r.Skip(".", "?.")
		switch left := len(r.Tokens); {
		case r.Peek(0) == "[" && record != nil && r.token(1).Kind == syntax.String:
			r.Next()
			at, _ := r.Quoted()
			s = r.shapeOf(r.Bind(at, record.Member(Field, at.Text())))
			r.Skip("]")
		case r.Peek(0) == "[":
			if !r.slices() {
				s = s.element()
			}
			r.bracketed("[", "]")
			if left == len(r.Tokens) {
				return s
			}
		case !dotted || !r.AtWord() || r.token(0).Kind == syntax.Label && !r.OnLine():
			return s
		case s.arms != nil && s.depth == 0:
			r.Offer(Choice, "text", "number", "boolean", "list", "map")
			s = s.arms[r.Next().Text()]
		case record != nil:
			r.OfferMembers(record, Field)
			at := r.Next()
			s = r.shapeOf(r.Bind(at, record.Member(Field, at.Text())))
		case r.Peek(1) == "(":
			r.note(Word{At: r.Next(), Kind: Function})
			s = r.bracketed("(", ")")
		default:
			r.Next()
			s = s.element()
		}
	}
	return s
}

// slices reports whether the brackets that come next are [i:j], rather than [i].
func (r *Reader) slices() bool {
	depth := 0
	for i := range min(len(r.Tokens), maxDepth) {
		switch r.Peek(i) {
		case "[", "(", "{":
			depth++
		case "]", ")", "}":
			depth--
		case "?", ":":
			if depth == 1 {
				return r.Peek(i) == ":"
			}
		}
		if depth == 0 {
			break
		}
	}
	return false
}

// call reads a function and its arguments, of which the first may be piped in.
func (r *Reader) call(domain *Symbol, piped *shape) shape {
	r.Offer(Function, eval.Functions()...)
	name := r.Peek(0)
	declared := domain.Member(Function, name)
	if declared != nil {
		r.Bind(r.Next(), declared)
	} else {
		r.note(Word{At: r.Next(), Kind: Function, Help: meaning(Function, name)})
	}
	if name == "every" || name == "others" {
		return r.joined()
	}
	var arguments []shape
	if piped != nil {
		arguments = append(arguments, *piped)
	}
	loops := slices.Contains([]string{"all", "any", "none", "one", "count", "sum", "filter", "map", "sortBy", "find", "findIndex", "findLast", "findLastIndex"}, name)
	r.brackets++
	r.List("(", ")", func() {
		outer := r.elements
		if loops && len(arguments) == 1 {
			r.elements = append(outer, arguments[0].element())
		}
		arguments, r.elements = append(arguments, r.expression()), outer
	})
	r.brackets--
	if declared != nil {
		return declared.shape
	}
	arguments = append(arguments, shape{}, shape{})
	switch name {
	case "filter", "sortBy", "sort", "take", "reverse", "uniq", "concat", "values", "previous":
		return arguments[0]
	case "find", "findLast", "first", "last", "get":
		return arguments[0].element()
	case "map":
		return arguments[1].many()
	case "flatten":
		arguments[0].depth = 1
		return arguments[0]
	}
	return shape{}
}

// recordOf returns the entity of a shape's innermost values, or nil.
func (r *Reader) recordOf(s shape) *Symbol {
	return cmp.Or(s.home.Member(Entity, s.record), r.Domain.Member(Entity, s.record))
}

// joined reads the entity in the brackets of every or others.
func (r *Reader) joined() (s shape) {
	r.List("(", ")", func() {
		if r.AtName() {
			s.home = r.prefixes(r.Domain)
			s.record = r.Peek(0)
			r.Use(s.home, Entity)
		}
	})
	return s.many()
}
