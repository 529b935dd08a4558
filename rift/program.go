package rift

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"continuum/lang"
	"continuum/lang/diag"
	"continuum/lang/program"
	"continuum/rift/syntax"
)

// Limits of a program, and of what is declared to it.
const (
	MaxPatterns      = 50_000 // maps, triggers and examples together
	MaxIntents       = 2_000
	MaxCaptures      = 8     // in one pattern
	MaxSentenceRunes = 2_000 // of a pattern or a declaration
	MaxCaptureRunes  = 200
	MaxStanding      = 2_000  // declarations; also confirmed wordings, and known values
	MaxAliases       = 100    // of one subject
	MaxDeclarations  = 10_000 // in one snapshot
)

// A Program is a valid Rift program. It is immutable, and goroutines may share it.
type Program struct {
	// Threshold is the least score of a semantic match, and Margin its least
	// lead over the next meaning.
	Threshold, Margin float64
	Warnings          []diag.Diagnostic
	// Embedder finds mentions by meaning. If it is wanted, set it before the program is shared.
	Embedder Embedder

	file        *syntax.File
	phrases     []*phrase // in source order
	byKey       map[string]*phrase
	meanings    []*meaning
	intents     []*intent
	entities    []*entity
	constraints []*constraint
	index       func() *index
	stances     func() *stances
	openers     func() map[string]bool
	// capturesTimes reports whether phrases such as "for two days" are the values of captures.
	capturesTimes func() bool
	hasCaptures   bool

	embedding sync.Mutex
	space     *space  // nil until the semantic tier is first needed
	reader    *reader // nil until a capture is first looked for
}

// A phrase is a pattern, and all that declaring it does.
type phrase struct {
	*pattern
	offset  int // of its first use in the source
	meaning *meaning
	subject string // the capture that names what it is about, or ""
	intents []*intent
	ends    []*intent // whose "until" it is
	// lead stands in for a map that no intent names: another wording of its meaning.
	lead *phrase
}

// A meaning is what several wordings have in common.
type meaning struct {
	field    *field // nil unless it is a map's
	value    string // a map's value, or else the name of an intent
	at       diag.Span
	wordings []wording
	counters []*pattern // sentences that look like it, and do not mean it
	ends     bool       // it is only the "until" of that intent
}

type wording struct {
	*pattern
	phrase *phrase
}

func (m *meaning) target() string {
	if m.field == nil {
		return ""
	}
	return m.field.target
}

type intent struct {
	name     string
	at       diag.Span
	trigger  *phrase
	priority string
	enforce  string
	examples []*pattern

	treats    bool
	requires  *requirement
	forbids   string // a capture
	byMeaning bool   // a reply may not be about it in other words, either
	guards    []*guard

	until      *phrase
	condition  string // listed under "completed", it ends the intent
	releases   *intent
	releaseFor string // a capture; "" for all that stands
	releasedBy *intent
}

type requirement struct {
	field   *field
	op      string
	capture string
	literal string // in place of a capture
	subject string // the capture that names the instance, or ""
}

// several reports whether one declaration leaves room for others: any number
// of words can be ruled out, but there is only one limit.
func (r *requirement) several() bool { return r.op == "!=" || strings.HasPrefix(r.op, "not ") }

// A guard is a generated constraint.
type guard struct {
	kind   guardKind
	name   string
	at     diag.Span
	intent *intent
	entity *entity
}

type guardKind uint8

const (
	stateGuard guardKind = iota
	requirementGuard
	mentionGuard
)

// declared names the field that says what stands, and mentioned the one that
// says what a reply names.
func (g *guard) declared() string  { return declaredPrefix + snakeCase(g.name) }
func (g *guard) mentioned() string { return mentionedPrefix + snakeCase(g.name) }

const (
	declaredPrefix, mentionedPrefix = program.DeclaredPrefix, program.MentionedPrefix
	replyEntity                     = "Reply"
)

type entity struct {
	name   string
	at     diag.Span
	keyed  bool // some pattern names an instance of it
	fields []*field
	guards []*guard
}

type field struct {
	entity *entity
	name   string
	target string // as first written
	at     diag.Span
	typ    string // text, number or boolean
	list   bool   // of text
}

type constraint struct {
	name, priority, rule, action diag.Span
}

// IsProgram reports whether a file's name says that it holds Rift.
func IsProgram(name string) bool { return strings.EqualFold(path.Ext(name), ".rift") }

// Parse reads and validates a program, which is enough to match declarations.
// The source is UTF-8, or UTF-16 with a byte-order mark. Its error is a *diag.Failure.
func Parse(name string, source []byte) (*Program, error) {
	diags, file := new(diag.List), &diag.File{Path: name}
	if len(source) > lang.MaxSourceBytes {
		diags.Errorf(diag.Span{File: file}, "the program is over the limit of %d MiB", lang.MaxSourceBytes>>20)
		return nil, diags.Err()
	}
	source, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), source) // what it cannot decode is replaced
	file.Text = strings.ReplaceAll(strings.ReplaceAll(string(source), "\r\n", "\n"), "\r", "\n")
	if !utf8.ValidString(file.Text) || strings.Contains(file.Text, "\x00") {
		at := strings.IndexFunc(file.Text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
		diags.Errorf(diag.Span{File: file, Start: at, End: at}, "this file is not UTF-8").WithFix("save it as UTF-8, or as UTF-16 with a byte-order mark")
		return nil, diags.Err()
	}
	p := validate(syntax.Parse(file, diags), diags)
	if err := diags.Err(); err != nil {
		return nil, err
	}
	p.Warnings = diags.Sorted(diag.Warning)
	p.index = sync.OnceValue(func() *index { return newIndex(p.phrases) })
	p.stances = sync.OnceValue(func() *stances { return stancesOf(p.phrases) })
	p.openers = sync.OnceValue(func() map[string]bool { return openersOf(p.meanings) })
	p.capturesTimes = sync.OnceValue(func() bool { return slices.ContainsFunc(p.meanings, (*meaning).capturesTime) })
	p.hasCaptures = slices.ContainsFunc(p.phrases, func(ph *phrase) bool { return len(ph.captures) > 0 })
	return p, nil
}

// Enforces reports whether the program has more than maps.
func (p *Program) Enforces() bool { return len(p.intents)+len(p.constraints) > 0 }

// sourceConstant is where a generated policy keeps its program. So the patterns
// are part of the policy's meaning, and its Pi Script or IR can stand in for it.
const sourceConstant = program.RiftConstant

// Fills reports whether a policy has a field or an entity of that name only for
// what stands declared, so that a caller has no need of it.
func Fills(policy *program.Program, name string) bool {
	return (isFilled(name) || strings.HasPrefix(name, recordPrefix)) && policy.FromRift()
}

// Of returns the program that a policy was generated from, or nil if there is none.
func Of(policy *program.Program) (*Program, error) {
	for _, constant := range policy.IR.Constants {
		if constant.Name.Text != sourceConstant {
			continue
		}
		var source []byte
		for _, block := range constant.Value.Value.Items() {
			source = append(append(source, block.Text()...), '\n')
		}
		p, err := Parse(sourceConstant, source)
		if err != nil {
			return nil, fmt.Errorf("the constant %s does not hold a Rift program; compile the .rift file again: %w", sourceConstant, err)
		}
		return p, nil
	}
	return nil, nil
}
