package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/syntax"
)

// CheckFloor returns an error if the arbiter of a used policy does not allow
// what has been set in it. It is for lang.Options.
func CheckFloor(original, adjusted *program.Program) error {
	report := Compare(original, adjusted)
	forbidsRelaxing := listing(original.IR.Arbiter, string(Relaxation)).ruling == Refused
	for _, change := range report.Changes {
		switch summary := plain.Escaped(change.Summary()); {
		case change.Ruling == Refused:
			return fmt.Errorf("that is a %s, which its arbiter %s calls never_acceptable", summary, report.Arbiter)
		case change.outside != "":
			return fmt.Errorf("its arbiter %s sets a limit, and %s", report.Arbiter, change.outside)
		case change.Effect == Undecided && forbidsRelaxing:
			// Nobody reviews a use, so what may be a relaxation must count as one.
			return fmt.Errorf("it could not be shown to loosen nothing, and its arbiter %s calls %s never_acceptable: %s", report.Arbiter, Relaxation, summary)
		}
	}
	return nil
}

// waivers reports a waiver that may excuse more as the removal of its constraint.
func (p *pair) waivers() {
	for _, is := range p.to.Waivers {
		causes := p.causes(is.When)
		if causes != nil || !slices.ContainsFunc(p.from.Waivers, func(was ir.Waiver) bool { return covers(was, is) }) {
			p.note(ConstraintRemoval, Loosens, append([]string{"now waived: " + waiverText(is)}, p.explain(causes)...)...)
		} else if !slices.ContainsFunc(p.from.Waivers, func(was ir.Waiver) bool { return was.Because.Text == is.Because.Text }) {
			p.note(OtherChange, Harmless, "a waiver has another reason: "+waiverText(is))
		}
	}
	for _, was := range p.from.Waivers {
		if !slices.ContainsFunc(p.to.Waivers, func(is ir.Waiver) bool { return covers(is, was) }) {
			p.note(Tightening, Harmless, "no longer waived: "+waiverText(was))
		}
	}
}

// covers reports whether a waiver, as it is written, excuses all that another does.
func covers(wide, narrow ir.Waiver) bool {
	const never = "9999-99-99" // dates are ordered as their text is
	sameCondition := sameExpression(wide.When, narrow.When) && wide.Depth == narrow.Depth
	return (sameCondition || !wide.When.Given()) && cmp.Or(wide.Until.Text, never) >= cmp.Or(narrow.Until.Text, never)
}

func waiverText(w ir.Waiver) string {
	text := "for every snapshot"
	if w.When.Given() {
		text = "when " + syntax.Compact(w.When.Text)
	}
	if w.Until.Given() {
		text += " until " + w.Until.Text
	}
	return plain.Abridged(text + " because " + plain.Quoted(w.Because.Text))
}

// functionText writes a fn without its name, or "" if there is none.
func functionText(f *ir.Function) string {
	if f == nil {
		return ""
	}
	return f.Signature() + " = " + syntax.Compact(f.Body.Text)
}

func typeText(typ *ir.Type) string {
	if typ == nil {
		return ""
	}
	return typ.String()
}
