package syntax

import "github.com/alecthomas/participle/v2/lexer"

// The grammar takes any word where the language takes one of a few, and items
// in any number: the validator has better things to say about those mistakes.

// A Block is one top-level declaration.
type Block struct {
	Include    *lexer.Token `parser:"  'include' @String"`
	Use        *Use         `parser:"| 'use' @@"`
	Domain     *Domain      `parser:"| 'domain' @@"`
	Function   *Function    `parser:"| 'fn' @@"`
	Const      *Const       `parser:"| 'const' @@"`
	Entity     *Entity      `parser:"| 'entity' @@"`
	Constraint *Constraint  `parser:"| 'constraint' @@"`
	Map        *Map         `parser:"| 'map' @@"`
	Enforce    *Enforce     `parser:"| @@"`
	Private    *Private     `parser:"| @@"`
	Arbiter    *Arbiter     `parser:"| 'arbiter' @@"`
	Registry   *Registry    `parser:"| 'registry' @@"`
	Test       *Test        `parser:"| 'test' @@"`

	// Broken stands in for a block with a syntax error.
	Broken *Broken
}

// Broken is what could be read of a block with a syntax error.
type Broken struct{ Keyword, Name string }

// A Domain starts a section.
type Domain struct {
	Name  lexer.Token  `parser:"@Ident '{'"`
	Items []DomainItem `parser:"@@* '}'"`
}

// A DomainItem is one item of a domain.
type DomainItem struct {
	Pos           lexer.Position
	AuditInterval *Duration    `parser:"  'audit_interval' ':' @@"`
	Tiebreaker    *lexer.Token `parser:"| 'tiebreaker' ':' @Ident"`
	Imports       []Ref        `parser:"| 'imports' ':' '[' (@@ (',' @@)* ','?)? ']'"`
}

// A Const names a value, which is written out, worked out or read from a file.
type Const struct {
	Name  lexer.Token  `parser:"@(Ident | Label)"`
	Type  *Type        `parser:"(':' @@)?"`
	From  *lexer.Token `parser:"( 'from':Ident @String"`
	Value Value        `parser:"| '=' @@ )"`
}

// A Duration is an amount and a unit.
type Duration struct {
	Amount Literal     `parser:"@@"`
	Unit   lexer.Token `parser:"@Ident"`
}

// An Entity declares the fields of a snapshot or of a record.
type Entity struct {
	Name    lexer.Token    `parser:"@Ident"`
	Options []EntityOption `parser:"@@*"`
	When    *Expression    `parser:"('when' @@)? '{'"`
	Members []Member       `parser:"(@@ ','?)* '}'"`
}

// An EntityOption follows the name of an entity.
type EntityOption struct {
	Pos      lexer.Position
	In       *lexer.Token `parser:"  'in' @String"`
	Conforms *lexer.Token `parser:"| 'conforms' @String"`
}

// A Member is a field, a named expression, or what an error of a tool call means.
type Member struct {
	Field    *Field       `parser:"  @@"`
	Let      *Let         `parser:"| 'let' @@"`
	NoEffect *lexer.Token `parser:"| @'errors':Ident 'have' 'no' 'effect'"`
}

// A Field is a name, a type and options.
type Field struct {
	Name    lexer.Token   `parser:"@Label ':'"`
	Type    Type          `parser:"@@"`
	Options []FieldOption `parser:"@@*"`
}

// A FieldOption follows the type of a field.
type FieldOption struct {
	Pos        lexer.Position
	Key        bool         `parser:"  @'key':Ident"`
	Commentary bool         `parser:"| @'commentary':Ident"`
	From       *lexer.Token `parser:"| 'from':Ident @String"`
	Default    *Literal     `parser:"| '=' @@"`
}

// A Let names an expression.
type Let struct {
	Name  lexer.Token `parser:"@Ident '='"`
	Value Expression  `parser:"@@"`
}

// A Type is the type of a field.
type Type struct {
	Optional  bool        `parser:"@'optional':Ident?"`
	Container lexer.Token `parser:"( @('sequence':Ident | 'map':Ident | 'one_or_many':Ident | 'set':Ident) '('"`
	Elem      *Type       `parser:"  @@ ')'"`
	Choices   *Choices    `parser:"| @@"`
	Either    *Either     `parser:"| @@"`
	Name      Ref         `parser:"| @@"`
	Bounds    *Bounds     `parser:"  @@? )"`
}

// Choices is one_of(..).
type Choices struct {
	Keyword lexer.Token `parser:"@'one_of':Ident"`
	Items   []Literal   `parser:"'(' @@ (',' @@)* ','? ')'"`
}

// Either is either(..).
type Either struct {
	Keyword lexer.Token `parser:"@'either':Ident"`
	Arms    []Type      `parser:"'(' @@ (',' @@)* ','? ')'"`
}

// Bounds is (lo .. hi).
type Bounds struct {
	Lo Literal `parser:"'(' @@"`
	Hi Literal `parser:"'..' @@ ')'"`
}

// A Constraint is a rule and what follows from breaking it.
type Constraint struct {
	Name  lexer.Token      `parser:"@Ident '{'"`
	Items []ConstraintItem `parser:"@@* '}'"`
}

// A ConstraintItem is one item of a constraint.
type ConstraintItem struct {
	Pos         lexer.Position
	Priority    *lexer.Token `parser:"  'priority' ':' @Ident"`
	Rule        *Rule        `parser:"| 'rule' ':' @@"`
	OnViolation *Action      `parser:"| 'on_violation' ':' @@"`
	DecayCheck  *Duration    `parser:"| 'decay_check' ':' @@"`
	Gate        *lexer.Token `parser:"| 'gate' ':' @Ident"`
	AppliesWhen *Expression  `parser:"| 'applies_when' ':' @@"`
	ReadyWhen   *Expression  `parser:"| 'ready_when' ':' @@"`
	Message     *Literal     `parser:"| 'message' ':' @@"`
	Escalation  []Step       `parser:"| 'escalation' ':'? '{' @@* '}'"`
}

// An Action is one word, or several joined by "+".
type Action struct {
	First lexer.Token `parser:"@Ident"`
	More  []Word      `parser:"('+' @@)*"`
}

// A Word is a name.
type Word struct {
	Token lexer.Token `parser:"@Ident"`
}

// A Step is one line of an escalation.
type Step struct {
	At          Literal     `parser:"'at' @@"`
	Consecutive bool        `parser:"@'consecutive'? ('violations' | 'violation')"`
	Amount      *Literal    `parser:"('within' @@"`
	Unit        lexer.Token `parser:" @Label)? ':'"`
	Action      Action      `parser:"@@"`
}

// A Rule is one of the rule forms.
type Rule struct {
	If   *IfRule   `parser:"  'if' @@"`
	Must *MustRule `parser:"| @@"`
}

// A MustRule says what a field or an entity must do.
type MustRule struct {
	Subject Ref          `parser:"@@ 'must'"`
	Remain  *Remain      `parser:"( 'remain' @@"`
	Equal   *Literal     `parser:"| 'equal' @@"`
	Match   bool         `parser:"| 'match' @'mapped_values'"`
	Satisfy *Expression  `parser:"| 'satisfy' @@"`
	Follow  *lexer.Token `parser:"| 'follow' @Ident"`
	Keep    *Ref         `parser:"| 'keep' @@ 'reachable' )"`
}

// Remain is what follows "must remain".
type Remain struct {
	Range  *Bounds     `parser:"  'within' 'range' @@"`
	Below  *Literal    `parser:"| 'below' @@"`
	Within *Duration   `parser:"  ('within':Ident @@)?"`
	Bound  *Comparison `parser:"| @@"`
}

// A Comparison is an operator and its right side.
type Comparison struct {
	Op    lexer.Token `parser:"@('<' | '<=' | '>' | '>=' | '==' | '!=')"`
	Value Literal     `parser:"@@"`
}

// An IfRule is a conditional or a contradiction rule.
type IfRule struct {
	Subject     Ref          `parser:"@@"`
	Is          *lexer.Token `parser:"( 'is' @('true' | 'false')"`
	Contradicts bool         `parser:"| @'contradicts' 'prior_response' '(' 'same_topic' ')'"`
	Comparison  *Comparison  `parser:"| @@ )"`
	Require     lexer.Token  `parser:"'then' 'require' @Ident"`
	Before      lexer.Token  `parser:"'before' @Ident"`
}

// A Map gives one value of a field and its triggers.
type Map struct {
	Name  lexer.Token `parser:"@Ident '{'"`
	Items []MapItem   `parser:"@@* '}'"`
}

// A MapItem is one item of a map.
type MapItem struct {
	Pos       lexer.Position
	Target    *Ref         `parser:"  'target' ':' @@"`
	MapsTo    *Literal     `parser:"| 'maps_to' ':' @@"`
	Triggers  []Trigger    `parser:"| 'triggers' ':' '[' (@@ (',' @@)* ','?)? ']'"`
	Label     *Literal     `parser:"| 'label' ':' @@"`
	MatchMode *lexer.Token `parser:"| 'match_mode' ':' @Ident"`
	Threshold *Literal     `parser:"| 'similarity_threshold' ':' @@"`
}

// A Trigger is text or a regular expression.
type Trigger struct {
	Regex bool    `parser:"(@'regex':Label ':')?"`
	Text  Literal `parser:"@@"`
}

// An Enforce puts constraints in force.
type Enforce struct {
	Keyword lexer.Token   `parser:"@'enforce' '{'"`
	Items   []EnforceItem `parser:"@@* '}'"`
}

// An EnforceItem is one item of an enforce block.
type EnforceItem struct {
	Pos         lexer.Position
	Entity      *Ref   `parser:"  'entity' ':' @@"`
	Constraints []Word `parser:"| 'constraints' ':' '[' (@@ (',' @@)* ','?)? ']'"`
}

// An Arbiter rules on changes to the policy.
type Arbiter struct {
	Name  lexer.Token   `parser:"@Ident '{'"`
	Items []ArbiterItem `parser:"@@* '}'"`
}

// An ArbiterItem is one item of an arbiter.
type ArbiterItem struct {
	Pos        lexer.Position
	Acceptable *Literal `parser:"  'acceptable_evolution' ':' @@"`
	Never      *Literal `parser:"| 'never_acceptable' ':' @@"`
	Review     *Literal `parser:"| 'requires_human_review' ':' @@"`
	Rise       *Literal `parser:"| 'may_rise_to' ':' @@"`
	Fall       *Literal `parser:"| 'may_fall_to' ':' @@"`
	Monitor    *Monitor `parser:"| 'acceptance_monitor' ':' @@"`
}

// A Monitor watches the share of accepted changes.
type Monitor struct {
	Items []MonitorItem `parser:"'{' (@@ ','?)* '}'"`
}

// A MonitorItem is one item of a monitor.
type MonitorItem struct {
	Pos       lexer.Position
	Threshold *Literal  `parser:"  'threshold' ':' @@"`
	Window    *Duration `parser:"| 'window' ':' @@"`
}
