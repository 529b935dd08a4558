package eval

import (
	"iter"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// A Scope is what the expressions of one domain can name.
type Scope struct {
	Entities map[string]*Entity
	// Constants holds an unusable Value for one whose error is already reported.
	Constants map[string]value.Value
	// ConstantTypes holds the types that constants state.
	ConstantTypes map[string]*ir.Type
	// Incomplete says that an import has failed, and might have brought any name.
	Incomplete bool
	Diags      *diag.List

	locals    int   // variables bound so far; each has a place of its own in a Frame
	folding   Frame // evaluates constant expressions, on one budget
	regexSize int
	regexes   map[regexKey]*Regex
	functions map[string]*function
	inlined   int     // nodes that calls of functions have unfolded to
	entered   *string // the namespace given to Enter, if any
}

// NewScope returns a scope with nothing in it.
func NewScope(diags *diag.List) *Scope {
	return &Scope{
		Entities: map[string]*Entity{}, Constants: map[string]value.Value{}, ConstantTypes: map[string]*ir.Type{}, Diags: diags,
		regexes: map[regexKey]*Regex{}, functions: map[string]*function{},
	}
}

// Enter makes expressions find constants and functions in a namespace, until
// leave is called. Otherwise they look in the namespace of their entity.
func (s *Scope) Enter(namespace string) (leave func()) {
	outer := s.entered
	s.entered = &namespace
	return func() { s.entered = outer }
}

// An Entity is the layout of a snapshot or of a record.
type Entity struct {
	Name   string
	Fields []*Field
	// Read lists, by slot, the fields that something reads. No other is decoded.
	Read []*Field
	// Label is the field that names an instance in a trace, if there is one.
	Label *Field
	// Joined says that every or others reads the entity's documents.
	Joined bool
	// KnownKeys lists paths, beyond those of Fields, that are no misspelling of a field's.
	KnownKeys [][]string

	fields map[string]*Field
	lets   map[string]*let
}

// A Field is one declared field.
type Field struct {
	Name string
	Type *ir.Type // nil if its error is already reported
	// Path leads to the value in a document, by exact keys. See IsWhole and Position.
	Path    []string
	From    bool // the path is given by "from"
	Default value.Value
	Record  *Entity // of the field, or of its innermost elements
	Slot    int     // meaningful once the field is in its entity's Read

	// Set is the field that this one says whether it holds Member. See Members.
	Set    *Field
	Member string

	members []*Field
	read    bool
	named   *Expr // what a named expression that stands in for a field computes
}

// A let is a named expression, lowered on first use.
type let struct {
	source   ir.Name
	lowering bool
	lowered  bool
	expr     *Expr // nil if it has an error
	field    *Field
}

// NewEntity returns an entity with no fields.
func NewEntity(name string) *Entity {
	return &Entity{Name: name, fields: map[string]*Field{}, lets: map[string]*let{}}
}

// AddField declares a field.
func (e *Entity) AddField(field *Field) {
	e.Fields = append(e.Fields, field)
	e.fields[field.Name] = field
}

// AddLet declares a named expression.
func (e *Entity) AddLet(name string, source ir.Name) { e.lets[name] = &let{source: source} }

// Field returns the field with that name, or nil.
func (e *Entity) Field(name string) *Field { return e.fields[name] }

// Has reports whether name is a field or a named expression.
func (e *Entity) Has(name string) bool { return e.fields[name] != nil || e.lets[name] != nil }

// Names yields the names of the fields and the named expressions.
func (e *Entity) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range e.fields {
			if !yield(name) {
				return
			}
		}
		for name := range e.lets {
			if !yield(name) {
				return
			}
		}
	}
}

// Use gives a field a slot, so that it is decoded.
func (e *Entity) Use(field *Field) {
	if !field.read {
		field.read, field.Slot = true, len(e.Read)
		e.Read = append(e.Read, field)
	}
}

// NewFrame returns a frame for everything that the scope has lowered.
func (s *Scope) NewFrame() *Frame { return &Frame{locals: make([]value.Value, s.locals)} }

// Written returns the type and the record by which a value is read, as a document
// or a test writes it: the arm of an either(..), or the one element of a one_or_many(..).
// The type is nil if no arm takes the value.
func Written(v value.Value, typ *ir.Type, record *Entity) (*ir.Type, *Entity) {
	if typ.TakesOne() && v.Kind() != value.List {
		typ = typ.Elem
	}
	if typ.Arms == nil {
		return typ, record
	}
	if arm := typ.Arm(v.Kind()); arm >= 0 {
		return record.Read[arm].Type, record.Read[arm].Record
	}
	return nil, nil
}
