package eval

import (
	"slices"
	"strconv"
	"strings"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// A Finding is one value that breaks a rule.
type Finding struct {
	// Path leads to the value, which may be absent. It is empty for the whole document.
	Path Path
	Text string // one line, escaped
}

// MaxFindings is how many values one rule names in one document.
const MaxFindings = 100

// maxClauses is how many of the conditions that broke a rule together one finding gives.
const maxClauses = 3

// A finder walks a condition to the comparisons that decided it.
type finder struct {
	*Frame
	table originTable
}

// A clause is a finding in the making.
type clause struct {
	at   *origin // in the document being judged, or nil
	text string
}

// Findings returns the values that make a condition false. root leads to the
// entity's fields in their document.
func (e *Expr) Findings(f *Frame, entity *Entity, root Path) []Finding {
	x, done := newFinder(f, entity, root)
	defer done()
	return findings(x.why(e.root, false), root, e.Text+" is false")
}

// FormFinding is Findings for a fixed rule form, whose caller words what is wrong with its field.
func (e *Expr) FormFinding(f *Frame, entity *Entity, root Path, field *Field, complaint string) []Finding {
	x, done := newFinder(f, entity, root)
	defer done()
	subject := fieldNode(nil, field)
	if field.named != nil {
		subject = field.named.root
	}
	return findings([]clause{x.about(x.operand(subject, field.Name)+complaint, subject)}, root, "")
}

func newFinder(f *Frame, entity *Entity, root Path) (x *finder, done func()) {
	x, slots := &finder{Frame: f}, f.Slots
	f.Slots, f.finder = x.table.record(slots, entity, &origin{steps: root}), x
	f.steps = -3 * MaxSteps // the parts of a costly expression are evaluated several times
	return x, func() { f.Slots, f.finder = slots, nil }
}

func findings(clauses []clause, root Path, otherwise string) []Finding {
	var list []Finding
	for _, c := range clauses[:min(len(clauses), MaxFindings)] {
		found := Finding{root, c.text}
		if c.at != nil {
			found.Path = c.at.path()
		}
		if !slices.ContainsFunc(list, func(earlier Finding) bool { return earlier.Text == found.Text }) {
			list = append(list, found)
		}
	}
	if list == nil {
		return []Finding{{root, otherwise}}
	}
	return list
}

func (x *finder) is(n *node, want bool) bool {
	x.steps++
	v, ok := x.try(n)
	return ok && v.Bool() == want
}

// why returns the reasons that n, a condition, is holds. Each is enough by itself.
func (x *finder) why(n *node, holds bool) []clause {
	if n.constant || x.steps > MaxSteps {
		return nil
	}
	switch n.op {
	case "not":
		return x.why(n.args[0], !holds)
	case "and", "or":
		return x.logical(n, holds)
	case opPresent, opLet:
		return x.why(n.args[0], holds)
	case opBind:
		x.bindTraced(n)
		return x.why(n.args[1], holds)
	case opInnerLet:
		if record, _ := x.try(n.args[0]); record.Kind() == value.Record {
			defer func(outer []value.Value) { x.Slots = outer }(x.Slots)
			x.Slots = record.Items()
			return x.why(n.args[1], holds)
		}
	case opChoice:
		chosen, branch := x.is(n.args[0], true), n.args[2]
		if chosen {
			branch = n.args[1]
		}
		if reasons := x.why(branch, holds); reasons != nil {
			return reasons
		}
		return x.why(n.args[0], chosen)
	case "all", "any", "none", "one":
		return x.quantifier(n)
	case "in":
		return x.membership(n, holds)
	case "==", "!=", "<", "<=", ">", ">=", "matches", "contains", "startsWith", "endsWith":
		return x.comparison(n, holds)
	}
	return []clause{x.truth(n, holds)}
}

func (x *finder) logical(n *node, holds bool) []clause {
	if (n.op == "and") == holds {
		return together(x.why(n.args[0], holds), x.why(n.args[1], holds))
	}
	var reasons []clause
	for _, arg := range n.args {
		if x.is(arg, holds) {
			reasons = append(reasons, x.why(arg, holds)...)
		}
	}
	return reasons
}

// together joins two conditions that are a reason only as a pair. The one about the
// deeper value leads, since the other is more often a guard or an exemption.
func together(first, second []clause) []clause {
	if first == nil || second == nil {
		return append(first, second...)
	}
	lead, rest := second, first[0]
	if len(first[0].at.path()) > len(second[0].at.path()) {
		lead, rest = first, second[0]
	}
	const conjunction = ", and "
	for i := range lead {
		// A join's other document is always named.
		if strings.Count(lead[i].text+rest.text, conjunction)+2 <= maxClauses || lead[i].at == nil {
			lead[i].text += conjunction + rest.text
		}
	}
	return lead
}

// quantifier gives the elements that decided a loop, or else says that none did.
func (x *finder) quantifier(n *node) []clause {
	if reasons := x.elements(n.loop, n.op != "all"); reasons != nil {
		return reasons
	}
	list, body := n.args[0], n.args[1]
	v, _ := x.try(list)
	name := list.text()
	if at := x.originOf(v); at != nil && at.other == "" {
		name = at.name()
	}
	if len(v.Items()) == 0 && list.joined() == nil {
		return []clause{x.about(name+" is empty", list)}
	}
	inputs := body.inputs(make([]*node, 0, maxItemsShown), n.local)
	words := explainer{Frame: x.Frame}
	if entity := list.joined(); entity != nil && n.op != "all" {
		words.say("there is no ", entity.Name, " for which ", body.text())
	} else {
		words.say(body.text(), " is ", strconv.FormatBool(n.op == "all"), " for every element of ", name)
	}
	words.list(inputs)
	// What was searched for says more than the list that lacks it.
	return []clause{x.about(string(words.out), append(inputs, list)...)}
}

// elements gives the reasons of each element for which a loop's body is decisive.
func (x *finder) elements(l *loop, decisive bool) (reasons []clause) {
	for item := range l.decisive(x.Frame, decisive) {
		own, at := x.why(l.body, decisive), x.originOf(item)
		if own == nil && at != nil {
			own = []clause{{text: at.name() + " is in " + l.list.text()}}
		}
		for _, c := range own {
			switch {
			case at == nil:
			case at.other != "" && !strings.Contains(c.text, at.other):
				c.text += " (see " + at.other + ")"
			case at.other == "" && c.at == nil:
				c.at = at
			}
			reasons = append(reasons, c)
		}
		if len(reasons) >= MaxFindings {
			break
		}
	}
	return reasons
}

func (x *finder) comparison(n *node, holds bool) []clause {
	left, right := n.args[0], n.args[1]
	if counted := left.counted(); counted != nil && value.Equal(right.value, value.OfInt(0)) {
		if reasons := x.elements(counted, true); reasons != nil {
			return reasons
		}
	}
	words := relation(n.op, holds)
	if (n.op == "==" || n.op == "!=") && x.trace(left).Origin() <= 0 && x.trace(right).Origin() > 0 {
		left, right = right, left
	}
	v, _ := x.try(left)
	w, _ := x.try(right)
	at, other := x.exactOrigin(v), x.exactOrigin(w)
	switch {
	case other != nil && other.other != "" && words == "equals":
		return []clause{x.about(x.operand(left, "")+" is also at "+other.name(), left)}
	case n.op == "matches" && right.op == opName && right.constant:
		// The name of a regex says more than its text does.
		return []clause{x.about(x.operand(left, "")+" "+words+" "+right.text(), left)}
	case n.op == "in" && !holds && left.isLiteral() && other != nil:
		return []clause{x.about(x.operand(right, "")+" does not have "+left.text(), right)}
	case at != nil && right.isNil() && at.absent && v.Kind() == value.Nil:
		return []clause{x.about(at.name()+" is absent", left)}
	case at != nil && right.isNil() && v.Kind() != value.Nil:
		return []clause{x.about(at.name()+" is present", left)}
	case at != nil && !at.absent && !at.isKey && words == "equals" && right.isLiteral():
		return []clause{x.about(at.name()+" is "+right.text(), left)}
	}
	return []clause{x.about(x.operand(left, "")+" "+words+" "+x.operand(right, ""), left, right)}
}

// counted returns the loop whose elements a node counts, as count(xs, f) and len(filter(xs, f)) do.
func (n *node) counted() *loop {
	n = n.inner()
	switch {
	case n.op == "count":
		return n.loop
	case n.op == "len" && n.args[0].inner().op == "filter":
		return n.args[0].inner().loop
	}
	return nil
}

// inner returns a node without the names and the checks for nil around it.
func (n *node) inner() *node {
	for n.op == opLet || n.op == opPresent {
		n = n.args[0]
	}
	return n
}

// membership names the element that was found, where that says more than its list does.
func (x *finder) membership(n *node, holds bool) []clause {
	left, right := n.args[0], n.args[1]
	if !holds || right.op == ".." {
		return x.comparison(n, holds)
	}
	sought, _ := x.try(left)
	among, _ := x.try(right)
	found, isKey := among.Lookup(sought.Text())
	if i := slices.IndexFunc(among.Items(), func(item value.Value) bool { return value.Equal(item, sought) }); i >= 0 {
		found = among.Items()[i]
	}
	at := x.originOf(found)
	switch {
	case at == nil:
		return x.comparison(n, holds)
	case at.other != "" || x.trace(left).Origin() > 0:
		return []clause{x.about(x.operand(left, "")+" is also at "+at.name(), left)}
	case x.trace(left).Origin() < 0:
		return []clause{{at, at.name() + " = " + showValue(sought, left.typ) + " is also at " + x.originOf(x.trace(left)).name()}}
	case isKey || at.isKey:
		return []clause{{at, at.name() + " is present"}}
	case x.exactOrigin(found) == nil:
		return []clause{{at, at.described() + " gives " + x.operand(left, "")}}
	case at.absent:
		return []clause{{at, at.name() + " is absent, so " + x.operand(left, "")}}
	}
	return []clause{{at, at.name() + " is " + x.operand(left, "")}}
}

// truth words a condition that has no parts to explain it.
func (x *finder) truth(n *node, holds bool) clause {
	v, _ := x.try(n)
	truth := strconv.FormatBool(holds)
	switch at := x.exactOrigin(v); {
	case at != nil && at.absent:
		return x.about(at.name()+" is absent, so "+truth, n)
	case at != nil:
		return x.about(at.name()+" is "+truth, n)
	}
	return x.about(n.bracketed()+" is "+truth, n)
}

// exactOrigin returns the origin of a value that is as its document has it, or nil.
func (x *finder) exactOrigin(v value.Value) *origin {
	if at := x.originOf(v); at != nil && (v.Kind() == value.Record && at.value.Kind() == value.Record || value.Equal(at.value, v)) {
		return at
	}
	return nil
}

// operand words a node with its value: by the document's path, or else by a name or its source.
func (x *finder) operand(n *node, name string) string {
	v, ok := x.try(n)
	if at := x.exactOrigin(v); at != nil {
		return at.described()
	}
	switch {
	case name != "":
	case n.op == ".." || n.isLiteral() || !ok:
		return n.text()
	case n.text() == "#":
		return showValue(v, n.typ)
	default:
		name = strings.TrimPrefix(n.bracketed(), ".")
	}
	words := explainer{Frame: x.Frame, out: []byte(name)}
	words.equals(v, n.typ)
	return string(words.out)
}

// described words a place with its value.
func (o *origin) described() string {
	switch {
	case o.isKey:
		return o.name() + " (the key)"
	case o.absent && o.value.Kind() == value.Nil:
		return o.name() + " (absent)"
	case o.absent:
		return o.name() + " (absent, so " + showValue(o.value, o.typ) + ")"
	case o.value.Kind() == value.Record && o.typ.Arms == nil || o.value.Kind() == value.Nil:
		return o.name()
	case o.other != "":
		return o.path().String() + " = " + showValue(o.value, o.typ) + " in " + o.other
	}
	return o.name() + " = " + showValue(o.value, o.typ)
}

func showValue(v value.Value, typ *ir.Type) string { return string(AppendValue(nil, v, typ)) }

// about places text at the first of some nodes that comes from the document being
// judged. It starts the text with that place, and ends it with any other document.
func (x *finder) about(text string, nodes ...*node) clause {
	c := clause{text: text}
	for _, n := range nodes {
		switch at := x.originOf(x.trace(n)); {
		case at == nil:
		case at.other != "" && !strings.Contains(c.text, at.other):
			c.text += " (see " + at.other + ")"
		case at.other == "" && c.at == nil:
			c.at = at
		}
	}
	if c.at == nil || strings.HasPrefix(text, c.at.name()+" ") {
		return c
	}
	if c.at.value.Kind() > value.Text || strings.Contains(text, c.at.described()) {
		c.text = c.at.name() + ": " + c.text
	} else {
		c.text = c.at.described() + ": " + c.text
	}
	return c
}
