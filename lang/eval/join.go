package eval

import (
	"slices"
	"sync"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// The functions that read the other documents of a run.
const (
	opEvery  = "every"
	opOthers = "others"
)

const noRun = "needs the other documents of a run, and only a check of files has them"

// A Run holds the documents that every and others give. Once they are all added,
// goroutines may share it.
type Run struct {
	members map[*Entity]*members
	table   originTable
	shared  sync.Map // of *sharedResult, by the node or the index that it is of
}

// members are the documents of one entity.
type members struct {
	list      []value.Value
	positions map[int]int // in list, by document
	doubt     string      // why some may be missing
	// twice is list, and then list again, so that all but one of them are a slice of it.
	twice func() []value.Value
}

// NewRun returns a run with no documents.
func (s *Scope) NewRun() *Run {
	r := &Run{members: map[*Entity]*members{}, table: originTable{ofRun: true}}
	for _, entity := range s.Entities {
		if entity.Joined {
			m := &members{positions: map[int]int{}}
			m.twice = sync.OnceValue(func() []value.Value { return slices.Concat(m.list, m.list) })
			r.members[entity] = m
		}
	}
	return r
}

// Add copies the slots of a document, whose number is above zero. place is its file
// and line, escaped, and root leads to the entity's fields in it.
func (r *Run) Add(entity *Entity, slots []value.Value, document int, place string, root Path) {
	m, at := r.members[entity], &origin{steps: root, other: place, typ: &ir.Type{Kind: ir.RecordType, Word: entity.Name}}
	if m.position(document) >= 0 {
		return
	}
	m.positions[document] = len(m.list)
	m.list = append(m.list, r.table.mark(value.OfRecord(r.table.record(slots, entity, at)), at))
}

// Doubt notes why an entity may have more documents than were added, so that no join over it passes.
func (r *Run) Doubt(entity *Entity, reason string) {
	if m := r.members[entity]; m.doubt == "" {
		m.doubt = "may be incomplete: " + reason
	}
}

// Len returns how many documents an entity has.
func (r *Run) Len(entity *Entity) int { return len(r.members[entity].list) }

// position returns where a document is in the list, or -1.
func (m *members) position(document int) int {
	if at, found := m.positions[document]; found {
		return at
	}
	return -1
}

// join lowers every(Entity) and others(Entity).
func (c call) join() *node {
	entity := c.joinedEntity()
	if entity == nil {
		return nil
	}
	entity.Joined = true
	n := &node{op: c.name, source: c.at, record: entity, typ: sequenceOf(&ir.Type{Kind: ir.RecordType, Word: entity.Name})}
	n.eval = func(f *Frame) value.Value {
		if f.Run == nil {
			return f.fail(n, noRun)
		}
		m := f.Run.members[entity]
		if own := m.position(f.Document); own >= 0 && n.op == opOthers {
			return value.OfList(m.twice()[own+1 : own+len(m.list)])
		}
		return value.OfList(m.list)
	}
	c.joins, c.outside = append(c.joins, n), true
	return n.complete()
}

func (c call) joinedEntity() *Entity {
	if len(c.inputs) == 1 {
		if name := dottedName(c.inputs[0]); name != "" {
			entity := c.scope.Entities[c.namespace+name]
			if entity == nil && !c.scope.Incomplete {
				c.errorf(c.inputs[0], "there is no entity named %s", name).WithFix(c.scope.Diags.DidYouMean(name, ownNames(c.scope.Entities, c.namespace)))
			}
			return entity
		}
	}
	c.errorf(c.at, "%s takes the name of an entity", c.name).WithFix("to test each element of a sequence, write all(…)")
	return nil
}

// dottedName returns a or a.b if that is what a node is, or "".
func dottedName(source ast.Node) string {
	switch s := source.(type) {
	case *ast.IdentifierNode:
		return s.Value
	case *ast.MemberNode:
		if member, fixed := s.Property.(*ast.StringNode); fixed && dottedName(s.Node) != "" {
			return dottedName(s.Node) + "." + member.Value
		}
	}
	return ""
}

// joined returns the entity whose documents a node is, or nil.
func (n *node) joined() *Entity {
	n = n.inner()
	if n.op == opEvery || n.op == opOthers {
		return n.record
	}
	return nil
}

// Joins reports whether the expression reads other documents.
func (e *Expr) Joins() bool { return e.joins != nil }

func (u *uses) leavesOneOut() bool {
	return slices.ContainsFunc(u.joins, func(n *node) bool { return n.op == opOthers })
}

// doubtOfRun finds a join that has no run, or only part of one.
func (e *Expr) doubtOfRun(f *Frame) fault {
	for _, n := range e.joins {
		if f.Run == nil {
			return fault{at: n, reason: noRun}
		}
		if doubt := f.Run.members[n.record].doubt; doubt != "" {
			return fault{at: n, reason: doubt}
		}
	}
	return fault{}
}

// A sharedResult is worked out once for a run, by the first document that needs it.
type sharedResult struct {
	once  sync.Once
	value value.Value
	table *table
	fault fault
}

// share does work once for the run. It has a budget of its own, so that no
// verdict depends on which document came first.
func (f *Frame) share(key sharedKey, work func(*sharedResult)) *sharedResult {
	stored, found := f.Run.shared.Load(key)
	if !found {
		stored, _ = f.Run.shared.LoadOrStore(key, new(sharedResult))
	}
	result, _ := stored.(*sharedResult)
	result.once.Do(func() {
		steps, fuel, cause, finder := f.steps, f.Fuel, f.fault, f.finder
		f.steps, f.fault, f.finder = -maxCredit, fault{}, nil
		work(result)
		result.fault, result.fault.loop = f.fault, nil
		f.steps, f.Fuel, f.fault, f.finder = steps, fuel, cause, finder
	})
	return result
}

// A sharedKey names the value of a node, or its index.
type sharedKey struct {
	node    *node
	isIndex bool
}
