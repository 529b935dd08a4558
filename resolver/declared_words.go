package resolver

import (
	"slices"
	"strings"

	"continuum/lang/eval"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/value"
)

// This file explains a constraint that Rift generated in the user's words, without the fields that carry them.

// declaredFields returns the fields by which a generated constraint learns what stands and, for
// one about replies, what is mentioned. Both are nil for a constraint that a person wrote.
func (r *Resolution) declaredFields(c *program.Constraint) (declared, mentioned *eval.Field) {
	if c.AppliesWhen == nil || c.Holds == nil || !r.resolver.policy.program.FromRift() {
		return nil, nil
	}
	for _, f := range c.AppliesWhen.Fields() {
		guard, isDeclared := strings.CutPrefix(f.Name, program.DeclaredPrefix)
		if !isDeclared {
			continue
		}
		fields := r.Snapshot.Entity.Fields
		if i := slices.IndexFunc(fields, func(other *eval.Field) bool { return other.Name == program.MentionedPrefix+guard }); i >= 0 {
			return f, fields[i]
		}
		return f, nil
	}
	return nil, nil
}

// Redraft turns the escalation of each stopped draft into a flag. Nothing else may escalate.
func (r *Resolution) Redraft() {
	r.redrafts, r.Effects = true, r.Effects&^program.Escalate|program.Flag
}

// StopsDraft reports whether Results[i] is a reply's mention of what the user has ruled out.
func (r *Resolution) StopsDraft(i int) bool {
	_, mentioned := r.declaredFields(r.Constraint(i))
	return mentioned != nil && r.Results[i].Status == Violated
}

// The places of the members of a declaration's record, as Rift lays them out.
const (
	saidSlot = 0
	// detailSlot holds a limit, a text, a mention or a complaint.
	detailSlot = 3
	// excusedSlot says that the user raised the mention, or that there is no complaint.
	excusedSlot = 4
	scoreSlot   = 5
)

// inUsersWords rewrites the evaluation of a generated constraint.
func (r *Resolution) inUsersWords(i int, evaluation string, declared, mentioned *eval.Field) string {
	result, records := r.Results[i], r.Snapshot.Slots[declared.Slot]
	switch {
	case result.secret || result.cause == causeApproved || result.cause == causeWaived:
		return evaluation
	case result.Status == Inactive:
		return "the user has declared nothing that this is about"
	case result.Status == Satisfied && mentioned != nil:
		return "the reply mentions nothing that the user has ruled out"
	case result.Status == Satisfied:
		return "it keeps to what the user said: " + saidIn(records.Items())
	case result.Status == Violated && mentioned != nil:
		records = r.Snapshot.Slots[mentioned.Slot]
	case result.Status != Violated:
		evaluation = strings.NewReplacer("applies_when: ", "", declared.Name, "what the user has declared").Replace(evaluation)
		if mentioned != nil {
			evaluation = strings.ReplaceAll(evaluation, mentioned.Name, "what the reply mentions")
		}
		return evaluation
	}
	var complaints []string
	for _, record := range records.Items() {
		members := record.Items()
		if len(members) <= excusedSlot || members[excusedSlot].Bool() {
			continue
		}
		complaint := plain.Escaped(members[detailSlot].Text())
		if mentioned != nil {
			complaint = "the reply mentions " + plain.Quoted(members[detailSlot].Text())
		}
		if len(members) > scoreSlot && members[scoreSlot].Text() != "" {
			complaint += " (by meaning, with the score " + plain.Escaped(members[scoreSlot].Text()) + ")"
		}
		complaints = append(complaints, complaint+", and the user said "+saidIn([]value.Value{record}))
	}
	if complaints != nil {
		return strings.Join(complaints, "; ")
	}
	// The rule itself compares, and its explanation starts with the place of the declaration that is broken.
	broken := records.Items()
	if rest, found := strings.CutPrefix(evaluation, declared.Name+"["); found {
		place, why, _ := strings.Cut(rest, "]: ")
		if n, ok := value.ParseNumber(place).Int(); ok && int(n) < len(broken) {
			broken, evaluation = broken[n:n+1], strings.NewReplacer(".limit = ", "", ".value = ", "").Replace(why)
		}
	}
	return evaluation + ", and the user said " + saidIn(broken)
}

func saidIn(records []value.Value) string {
	const maxShown = 3
	var sentences []string
	for _, record := range records[:min(len(records), maxShown)] {
		if members := record.Items(); len(members) > saidSlot {
			sentences = append(sentences, plain.Quoted(members[saidSlot].Text()))
		}
	}
	if len(records) > maxShown {
		sentences = append(sentences, "and more")
	}
	return strings.Join(sentences, ", ")
}
