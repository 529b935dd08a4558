package translate

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/schema"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// A section is one domain while it is translated.
type section struct {
	*unit
	file   *syntax.File
	header *syntax.Domain // nil if it has a syntax error
	blocks []*syntax.Block

	policy   *ir.Policy
	program  *program.Program
	excused  program.Excused
	state    progress
	sound    bool // it has no error
	imported bool // another domain imports from it
	short    bool // it has no domain block
	inTests  bool // where null is a value

	declared     map[[2]string]diag.Span // by kind and name
	constants    map[string]*constant
	constraints  map[string]*ir.Constraint
	targets      map[string]int   // places in policy.Maps
	enforced     map[string]int   // places in policy.Enforce
	lets         map[string][]let // by name
	importedLets []let
	brought      map[[2]string]bool
	reliances    []*reliance
	functions    map[string]*ir.Function
	uses         []*syntax.Use
	schemas      ir.Table[ir.Name] // by entity
	usedInterval *ir.Duration      // the shortest audit_interval of the policies that it uses
}

type progress uint8

const (
	waiting progress = iota
	underWay
	finished
)

// A unit is everything that is compiled together.
type unit struct {
	diags     *diag.List
	overrides *Overrides
	files     Files
	sections  map[string]*section
	primary   *section
	included  bool // the primary domain is a library of some other policy
	unnamed   bool // some domain's header could not be read
	depth     int  // of imports or constants being resolved
}

// Files reads what a policy names. Each method reports its own errors.
type Files interface {
	// Cite returns the line of a quote in a file, or 0 if there is no quote or it is not there.
	Cite(file, quote ir.Name) int
	// Data returns the value in a file, or an unusable one.
	Data(file ir.Name) value.Value
	// Schema returns the JSON Schema at a reference, and whether it could be read.
	Schema(reference ir.Name) (schema.Schema, bool)
	// TestFile returns a file that a test gives.
	TestFile(file ir.Name) *program.TestFile
	// Use returns the IR of another policy, for the caller to change, or nil.
	Use(file ir.Name, set []Setting) *ir.Policy
}

// A Role says what a file is compiled as.
type Role uint8

// The roles.
const (
	Whole    Role = iota
	Included      // as a library of some other policy
	Used          // by another policy, which has no need of its tests
)

// Program translates and checks every domain, and returns the last one of the
// last file. The result is usable only if no error was reported.
func Program(files []*syntax.File, overrides *Overrides, others Files, role Role, diags *diag.List) *program.Program {
	u := &unit{included: role == Included, diags: diags, files: others, overrides: overrides, sections: map[string]*section{}}
	var all []*section
	for _, file := range files {
		all = append(all, u.split(file)...)
	}
	if len(all) == 0 || all[len(all)-1].file != files[len(files)-1] {
		return nil
	}
	u.primary = all[len(all)-1]
	for _, s := range all {
		s.translate()
	}
	if diags.Errors() == 0 {
		u.checkIncludes(files)
	}
	for _, s := range all {
		if s.sound && role != Used && u.primary.program != nil {
			u.primary.program.Tests = append(u.primary.program.Tests, s.tests()...)
		}
	}
	return u.primary.program
}

func (u *unit) split(file *syntax.File) []*section {
	var sections []*section
	var early []*syntax.Block
	var uses []*syntax.Use
	for i, block := range file.Blocks {
		switch {
		case startsDomain(block):
			sections = append(sections, u.newSection(file, block.Domain))
		case block.Include != nil && len(sections) > 0:
			u.diags.Errorf(file.Span(*block.Include), "an include must come before the first domain").WithFix("move it to the top of the file")
		case block.Include != nil:
		case block.Use != nil:
			if slices.ContainsFunc(file.Blocks[:i], declares) {
				u.diags.Errorf(file.Span(block.Use.Path), "a use must come before the policy's own blocks").WithFix("move it to the top of the file")
			}
			uses = append(uses, block.Use)
		case len(sections) == 0:
			early = append(early, block)
		default:
			last := sections[len(sections)-1]
			last.blocks = append(last.blocks, block)
		}
	}
	if len(early)+len(sections)+len(uses) == 0 {
		u.diags.Errorf(diag.Span{File: file.Source}, "this file has no domain and no rules").
			WithFix("start with: entity Ticket { refund: number }  constraint RefundCap { rule: Ticket must satisfy refund <= 500 }")
		return nil
	}
	if len(sections) == 0 {
		sections, early = []*section{u.newShortSection(file, early)}, nil
	}
	sections[len(sections)-1].uses = uses
	if i := slices.IndexFunc(early, func(block *syntax.Block) bool { return block.Broken == nil }); i >= 0 && early[i].Test != nil {
		u.diags.Errorf(file.Span(early[i].Test.Name), "this test comes before any domain").WithFix("put it below the rules that it tests, in their file")
	} else if i >= 0 {
		u.diags.Errorf(file.Span(headOf(early[i])), "this block comes before any domain").WithFix("move the domain block above it")
	}
	sections[0].blocks = append(early, sections[0].blocks...)
	return sections
}

func declares(block *syntax.Block) bool {
	return block.Include == nil && block.Use == nil && block.Broken == nil
}

func headOf(block *syntax.Block) lexer.Token {
	switch {
	case block.Function != nil:
		return block.Function.Name
	case block.Const != nil:
		return block.Const.Name
	case block.Entity != nil:
		return block.Entity.Name
	case block.Constraint != nil:
		return block.Constraint.Name
	case block.Map != nil:
		return block.Map.Name
	case block.Enforce != nil:
		return block.Enforce.Keyword
	case block.Private != nil:
		return block.Private.Keyword
	case block.Registry != nil:
		return block.Registry.Name
	}
	return block.Arbiter.Name
}

func (u *unit) emptySection(file *syntax.File) *section {
	return &section{
		unit: u, file: file, policy: &ir.Policy{Version: ir.Version}, excused: program.Excused{},
		declared: map[[2]string]diag.Span{}, constants: map[string]*constant{}, constraints: map[string]*ir.Constraint{},
		targets: map[string]int{}, enforced: map[string]int{}, brought: map[[2]string]bool{}, lets: map[string][]let{},
		functions: map[string]*ir.Function{},
	}
}

func (u *unit) newSection(file *syntax.File, header *syntax.Domain) *section {
	s := u.emptySection(file)
	s.header = header
	if header == nil {
		u.unnamed = true
		s.excused.Add("domain", "")
		return s
	}
	s.policy.Domain = s.name(header.Name)
	if first, taken := u.sections[header.Name.Value]; taken {
		u.twice(s.policy.Domain, "domain", first.policy.Domain.At)
	} else {
		u.sections[header.Name.Value] = s
	}
	return s
}

func (s *section) translate() {
	if s.state != waiting {
		return
	}
	s.state = underWay
	before := s.diags.Errors()
	if s.file.EndsOpen {
		s.excused.Add("arbiter", "")
	}
	for _, block := range s.blocks {
		switch {
		case block.Const != nil && s.declare("constant", s.name(block.Const.Name)):
			s.constants[block.Const.Name.Value] = &constant{source: block.Const}
		case block.Broken != nil && block.Broken.Keyword != "test":
			s.excused.Add(block.Broken.Keyword, block.Broken.Name)
			if block.Broken.Keyword == "const" {
				s.constants[block.Broken.Name] = &constant{state: finished}
				s.policy.Constants.Add(ir.Name{Text: block.Broken.Name}, ir.Literal{})
			}
		}
	}
	for _, block := range s.blocks {
		if block.Function != nil {
			s.function(block.Function)
		}
	}
	usable := !s.excused[[2]string{"use", ""}]
	for _, use := range s.uses {
		usable = s.use(use) && usable
	}
	if !usable { // whatever names the used policy would be a second error
		s.state = finished
		return
	}
	if s.header != nil {
		s.domain(s.header)
	}
	// Entities first: a rule may name a field without its entity.
	for _, block := range s.blocks {
		if block.Entity != nil {
			s.entity(block.Entity)
		}
	}
	s.placeLets()
	for _, block := range s.blocks {
		s.block(block)
	}
	if s.short {
		s.fillIn()
	}
	if s.diags.Errors() == before {
		s.checkAgreement()
	}
	s.traceBounds()
	s.program = program.Check(s.policy, program.Context{Library: s != s.primary, Included: s.included, FromSource: true, Excused: s.excused}, s.diags)
	if s.diags.Errors() == before {
		s.conform()
	}
	s.state, s.sound = finished, s.diags.Errors() == before && len(s.excused) == 0
}

func (s *section) block(block *syntax.Block) {
	switch {
	case block.Const != nil:
		s.constantBlock(block.Const)
	case block.Constraint != nil:
		s.constraint(block.Constraint)
	case block.Map != nil:
		s.valueMap(block.Map)
	case block.Enforce != nil:
		s.enforce(block.Enforce)
	case block.Private != nil:
		s.private(block.Private)
	case block.Arbiter != nil:
		s.arbiter(block.Arbiter)
	case block.Registry != nil:
		s.registry(block.Registry)
	}
}

func (s *section) name(token lexer.Token) ir.Name {
	return ir.Name{Text: token.Value, At: s.file.Span(token)}
}

func (s *section) ref(ref *syntax.Ref) ir.Name {
	name := s.name(ref.Owner)
	if ref.Member != nil {
		name = ir.Name{Text: name.Text + "." + ref.Member.Value, At: name.At.Through(s.file.Span(*ref.Member))}
	}
	return name
}

func (s *section) expression(e *syntax.Expression) ir.Name {
	at := diag.Span{File: s.file.Source, Start: e.Start, End: e.End}
	return ir.Name{Text: syntax.Compact(at.Text()), At: at}
}

// declare claims a name, and reports whether it was free.
func (s *section) declare(kind string, name ir.Name) bool {
	first, taken := s.declared[[2]string{kind, name.Text}]
	if taken {
		s.twice(name, kind, first)
	} else {
		s.declared[[2]string{kind, name.Text}] = name.At
	}
	return !taken
}

func (u *unit) twice(name ir.Name, kind string, first diag.Span) {
	u.diags.Errorf(name.At, "the %s named %s is already declared, at %s:%d", kind, name.Text, first.File.Path, first.Position().Line).
		WithFix("rename or remove one of them")
}

// items refuses an item that its block already has.
type items struct {
	*section
	seen []diag.Span
}

func (i *items) first(pos lexer.Position) bool {
	at := i.file.WordAt(pos)
	for _, earlier := range i.seen {
		if earlier.Text() == at.Text() {
			i.diags.Errorf(at, "%s is given twice; it is also on line %d", at.Text(), earlier.Position().Line).WithFix("keep one")
			return false
		}
	}
	i.seen = append(i.seen, at)
	return true
}

func (s *section) domain(block *syntax.Domain) {
	once := items{section: s}
	var interval *syntax.Duration
	for _, item := range block.Items {
		switch {
		case !once.first(item.Pos):
		case item.AuditInterval != nil:
			interval = item.AuditInterval
		case item.Tiebreaker != nil:
			s.policy.Tiebreaker = s.name(*item.Tiebreaker)
		default:
			for i := range item.Imports {
				s.importConstraint(&item.Imports[i])
			}
		}
	}
	s.policy.AuditInterval = s.duration(interval) // after the imports, whose constants it may use
}

func (s *section) duration(d *syntax.Duration) *ir.Duration {
	if d == nil {
		return nil
	}
	return &ir.Duration{Value: s.literal(&d.Amount), Unit: s.name(d.Unit)}
}

// text translates a literal that must be text.
func (s *section) text(source *syntax.Literal) ir.Name {
	literal := s.literal(source)
	return s.textOf(literal.Value, literal.At)
}

func (s *section) textOf(v value.Value, at diag.Span) ir.Name {
	if v.Kind() == value.Text {
		return ir.Name{Text: v.Text(), At: at}
	}
	if v.Usable() {
		s.diags.Errorf(at, "expected text").WithFix("put it in double quotes")
	}
	return ir.Name{Text: "?", At: at} // not empty, which would be a second error
}

// texts translates a list of text, or text by itself.
func (s *section) texts(source *syntax.Literal) []ir.Name {
	var names []ir.Name
	if source.List != nil {
		for i := range source.List.Items {
			names = append(names, s.text(&source.List.Items[i]))
		}
		return names
	}
	literal := s.literal(source)
	if literal.Value.Kind() != value.List {
		return []ir.Name{s.textOf(literal.Value, literal.At)}
	}
	for _, item := range literal.Value.Items() {
		names = append(names, s.textOf(item, literal.At))
	}
	return names
}
