package resolver

import (
	"cmp"
	"slices"
	"strconv"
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

// A declaredList is the declarations that a field holds.
type declaredList struct {
	record *eval.Entity
	items  []value.Value
}

func (r *Resolution) declaredList(f *eval.Field) declaredList {
	return declaredList{f.Record, r.Snapshot.Slots[f.Slot].Items()}
}

// member returns a member of one declaration, or nothing if the policy does not read it.
func (l declaredList) member(i int, name string) value.Value {
	at := slices.IndexFunc(l.record.Read, func(f *eval.Field) bool { return f.Name == name })
	if members := l.items[i].Items(); at >= 0 && at < len(members) {
		return members[at]
	}
	return value.OfText("")
}

// said quotes the user's sentences, from one declaration up to another.
func (l declaredList) said(from, to int) string {
	const maxShown = 3
	var sentences []string
	for i := from; i < min(to, from+maxShown); i++ {
		sentences = append(sentences, plain.Quoted(l.member(i, "said").Text()))
	}
	if to > from+maxShown {
		sentences = append(sentences, "and more")
	}
	return strings.Join(sentences, ", ")
}

// complaints says how each declaration that Rift itself judged is broken.
func (l declaredList) complaints() (complaints []string) {
	for i := range l.items {
		complaint := plain.Escaped(l.member(i, "complaint").Text())
		if mention := l.member(i, "mention").Text(); mention != "" && !l.member(i, "raised_by_user").Bool() {
			complaint = "the reply mentions " + plain.Quoted(mention)
		}
		if complaint == "" {
			continue
		}
		if score := l.member(i, "score").Text(); score != "" {
			complaint += " (by meaning, with the score " + plain.Escaped(score) + ")"
		}
		complaints = append(complaints, complaint+", and the user said "+l.said(i, i+1))
	}
	return complaints
}

// inUsersWords rewrites the evaluation of a generated constraint.
func (r *Resolution) inUsersWords(i int, evaluation string, declared, mentioned *eval.Field) string {
	switch result := r.Results[i]; {
	case result.secret || result.cause == causeApproved || result.cause == causeWaived:
		return evaluation
	case result.Status == Inactive:
		return "the user has declared nothing that this is about"
	case result.Status == Satisfied && mentioned != nil:
		return "the reply mentions nothing that the user has ruled out"
	case result.Status == Satisfied:
		list := r.declaredList(declared)
		return "it keeps to what the user said: " + list.said(0, len(list.items))
	case result.Status != Violated:
		evaluation = strings.NewReplacer("applies_when: ", "", declared.Name, "what the user has declared").Replace(evaluation)
		if mentioned != nil {
			evaluation = strings.ReplaceAll(evaluation, mentioned.Name, "what the reply mentions")
		}
		return evaluation
	}
	list := r.declaredList(cmp.Or(mentioned, declared))
	if complaints := list.complaints(); complaints != nil {
		return strings.Join(complaints, "; ")
	}
	// The rule itself compares, and its explanation starts with the place of the declaration that is broken.
	from, to := 0, len(list.items)
	if rest, found := strings.CutPrefix(evaluation, declared.Name+"["); found {
		place, why, _ := strings.Cut(rest, "]: ")
		if n, err := strconv.Atoi(place); err == nil && n < to {
			from, to, evaluation = n, n+1, strings.NewReplacer(".limit = ", "", ".value = ", "").Replace(why)
		}
	}
	return evaluation + ", and the user said " + list.said(from, to)
}
