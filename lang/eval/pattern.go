package eval

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/expr-lang/expr/ast"

	"continuum/lang/plain"
	"continuum/lang/value"
)

// Limits of a regular expression: as written, and with its repeats unrolled.
const (
	MaxRegexBytes = 8 << 10
	maxRegexSize  = 4 * MaxRegexBytes

	maxPolicyRegexSize = 1_000_000
)

// A Regex is a regular expression that has been checked.
type Regex struct {
	*regexp.Regexp
	size int
}

type regexKey struct {
	pattern    string
	ignoreCase bool
}

// Regex compiles an RE2 pattern of the policy. With an error it may give a fix.
func (s *Scope) Regex(pattern string, ignoreCase bool) (re *Regex, fix string, err error) {
	key := regexKey{pattern, ignoreCase}
	if known := s.regexes[key]; known != nil {
		return known, "", nil
	}
	if s.regexSize > maxPolicyRegexSize {
		return nil, "", fmt.Errorf("the policy's regexes are over the limit of %d parts in all", maxPolicyRegexSize)
	}
	if re, fix, err = compileRegex(pattern, ignoreCase); err == nil {
		s.regexSize += re.size
		s.regexes[key] = re
	}
	return re, fix, err
}

func compileRegex(pattern string, ignoreCase bool) (re *Regex, fix string, err error) {
	if len(pattern) > MaxRegexBytes {
		return nil, "", fmt.Errorf("this regex is over the limit of %d bytes", MaxRegexBytes)
	}
	if strings.Contains(pattern, "\b") {
		return nil, `for a word boundary write \\b`, errors.New(`in a string, \b is a backspace`)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		if strings.HasPrefix(bad.Expr, "(?") {
			fix = "regexes are RE2, which cannot look ahead or behind"
		}
		return nil, fix, fmt.Errorf("bad regex: %s: %s", bad.Code, plain.Shorten(bad.Expr))
	}
	size := unrolledSize(tree)
	if size > maxRegexSize {
		return nil, "use smaller counts", fmt.Errorf("with its repeats written out, this regex is over the limit of %d parts", maxRegexSize)
	}
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	compiled, err := regexp.Compile(pattern)
	return &Regex{compiled, size}, "", err
}

func unrolledSize(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += unrolledSize(sub)
	}
	return size * max(1, tree.Min, tree.Max)
}

// Steps bounds the work of searching text.
func (re *Regex) Steps(text string) int { return len(text) * (re.size + 16) / 64 }

func (l *lowering) textTest(s *ast.BinaryNode, left, right *node) *node {
	if s.Operator == "contains" && left.typ.Elem != nil {
		l.errorf(s, "contains searches text, and %s is %s", left.text(), left.typ).WithFix("write " + right.text() + " in " + left.text())
		return nil
	}
	left, right = l.require(left, texts, s.Operator), l.require(right, texts, s.Operator)
	if left == nil || right == nil {
		return nil
	}
	n := &node{op: s.Operator, source: s, args: []*node{left, right}}
	a, b := left.eval, right.eval
	switch s.Operator {
	case "matches":
		return l.matches(n)
	case "contains":
		n.test = func(f *Frame) bool {
			text, part := a(f).Text(), b(f).Text()
			return f.spend(n, len(text)/bytesReadPerStep) && strings.Contains(text, part)
		}
	default:
		has := strings.HasSuffix
		if s.Operator == "startsWith" {
			has = strings.HasPrefix
		}
		if part := right.value.Text(); right.constant {
			n.test = func(f *Frame) bool { return has(a(f).Text(), part) }
			break
		}
		n.test = func(f *Frame) bool {
			text, part := a(f).Text(), b(f).Text()
			return f.spend(n, len(part)/bytesReadPerStep) && has(text, part)
		}
	}
	return l.fold(n)
}

func (l *lowering) matches(n *node) *node {
	subject, pattern := n.args[0], n.args[1]
	var fixed *Regex
	if pattern.constant {
		re, fix, err := l.scope.Regex(pattern.value.Text(), false)
		if err != nil {
			l.errorf(pattern.source, "%v", err).WithFix(fix)
			return nil
		}
		fixed = re
	}
	n.test = func(f *Frame) bool {
		text, re := subject.eval(f).Text(), fixed
		if re == nil {
			var err error
			if re, _, err = compileRegex(pattern.eval(f).Text(), false); err != nil {
				return f.fail(pattern, "is not a usable regex").Bool()
			}
			f.spend(n, 10*(stepsPerLongOp+re.size+len(re.String())))
		}
		return f.spend(n, re.Steps(text)) && re.MatchString(text)
	}
	return l.fold(n)
}

func (c call) glob() *node {
	args := c.operands(texts, texts)
	if args == nil {
		return nil
	}
	if pattern := args[1]; pattern.constant && !doublestar.ValidatePattern(pattern.value.Text()) {
		c.errorf(pattern.source, "bad glob pattern").WithFix("close each [ and {")
		return nil
	}
	return c.apply(booleanType, args, func(f *Frame, n *node, v arguments) value.Value {
		name, pattern := v[0].Text(), v[1].Text()
		if len(pattern) > MaxRegexBytes {
			return f.fail(n, "has a pattern over the limit of 8 KiB")
		}
		if !f.spend(n, globSteps(name, pattern)) {
			return value.Value{}
		}
		if !doublestar.ValidatePattern(pattern) {
			return f.fail(n, "has a bad pattern")
		}
		// Left as it is, "./keys/**" would match no cleaned path, and so forbid nothing.
		return value.OfBool(doublestar.MatchUnvalidated(path.Clean(pattern), path.Clean(name)))
	})
}

// globSteps allows for each combination of {a,b} choices being tried in turn.
func globSteps(name, pattern string) int {
	steps := 1 + (len(name)+len(pattern))*(len(pattern)+bytesMadePerStep)/bytesReadPerStep
	for group := range strings.SplitSeq(pattern, "{") {
		steps = min(steps, MaxSteps+1) * (1 + strings.Count(group, ","))
	}
	return steps
}
