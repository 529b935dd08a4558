package evidence

import (
	"cmp"
	"fmt"
	"strings"

	"continuum/adapters/internal/textreport"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// Text is the reply in words.
func (r *Reply) Text() string {
	page := new(textreport.Page)
	page.Line(0, "Question: %s", r.Question)
	if s := r.Source; s.Scope != nil {
		page.Line(0, "Excerpts of %s at %s, scope %s", s.Repository, s.Commit, s.Scope.ID)
	}
	for _, referent := range r.Referents {
		r.writeReferent(page, referent)
	}
	page.Section("The sources assert")
	for _, claim := range r.Claims {
		page.Line(1, "%s", claim.cited())
	}
	page.Section("Relations")
	for _, relation := range r.Relations {
		verb := map[string]string{"precondition": "is needed for", "consequence": "leads to", "temporal_before": "comes before"}[relation.Relation]
		page.Line(1, "%s %s %s", plain.Quoted(relation.from.Quote), verb, plain.Quoted(relation.to.Quote))
	}
	writeConflicts(page, "The sources disagree", r.Conflicts)
	writeConflicts(page, "These cannot be compared, so a person must say whether they agree", r.Undecided)
	page.Section("Names that are alike, and stay apart unless a review joins them")
	for _, link := range r.IdentityLinks.Links {
		page.Line(1, "%s and %s: %s (%d), %s", link.from.title(), link.to.title(), link.Relation, link.Score, link.ID)
	}
	page.Section("Rejected")
	for _, rejection := range r.Rejected {
		key := map[string]string{"claim": "claims", "entity": "entityMentions", "relation": "relations"}[rejection.Type]
		page.Line(1, "%s[%d]: %s: %s", key, rejection.Index, rejection.Code, rejection.Message)
	}
	r.Reviewed.write(page)
	r.Snapshot.Comparison.write(page)
	outcome := english.Count(len(r.Conflicts), "disagreement")
	if len(r.Undecided) > 0 {
		outcome += fmt.Sprintf(", and %d undecided", len(r.Undecided))
	}
	return page.Close(append(r.Diagnostics, fmt.Sprintf("Accepted %s, %s and %s; rejected %d; %s. None of it is canon.",
		english.Count(len(r.Claims), "claim"), english.Count(len(r.Entities), "mention"), english.Count(len(r.Relations), "relation"),
		len(r.Rejected), outcome))...)
}

func writeConflicts(page *textreport.Page, heading string, conflicts []*Conflict) {
	page.Section(heading)
	for _, conflict := range conflicts {
		first := conflict.claims[0]
		page.Line(1, "%s: %s %s %s", conflict.Status, first.Subject, first.Predicate, cmp.Or(english.Choices(conflict.Values), first.Object))
		for _, claim := range conflict.claims {
			page.Line(2, "%s", claim.cited())
		}
	}
}

// lines is the locator as a reader wants it.
func (p Place) lines() string {
	lines, _, _ := strings.Cut(cmp.Or(p.SourceLocator, p.Locator), ";chars=")
	if at := strings.LastIndex(lines, "#L"); at >= 0 {
		if first, last, _ := strings.Cut(lines[at+1:], "-"); first == last {
			return lines[:at+1] + first
		}
	}
	return lines
}

func (c *Claim) cited() string {
	notes := strings.Join(strings.Fields(c.Kind+" "+c.Authority+" "+strings.TrimPrefix(c.Polarity, positive)), ", ")
	return fmt.Sprintf("%s %s (%s)", c.lines(), plain.Quoted(c.Quote), notes)
}

func (e *Entity) title() string {
	if e.Resolution == resolved {
		return fmt.Sprintf("%s [%s]", e.Name, e.ExplicitIDs[0])
	}
	return fmt.Sprintf("%s [at %s]", e.Name, e.mentions[0].lines())
}

func (r *Reply) writeReferent(page *textreport.Page, referent Referent) {
	page.Section(plain.Quoted(referent.Name) + " has one referent")
	if referent.Status == ambiguous {
		page.Section(fmt.Sprintf("%s is ambiguous: it has %d referents, which stay apart", plain.Quoted(referent.Name), len(referent.EntityIDs)))
	}
	for _, e := range r.EntityPackage.Entities {
		for _, m := range e.mentions {
			if nameOf(m) == normalise(referent.Name) {
				page.Line(1, "%s: %s %s", cmp.Or(string(m.ExplicitID), "no identifier"), m.lines(), plain.Quoted(m.Quote))
			}
		}
	}
	if referent.Meant != "" {
		page.Line(1, "For %s it is %s:", referent.Time.Marker, r.EntityPackage.entity(string(referent.Meant)).title())
		for _, claim := range referent.claims {
			page.Line(2, "%s", claim.cited())
		}
	}
}

func (r *ReviewReceipt) write(page *textreport.Page) {
	if r.Status == notSubmitted {
		return
	}
	page.Section("The review, which nobody has authenticated, is " + strings.ReplaceAll(r.Status, "_", " "))
	page.Line(1, "%s made, %d refused", english.Count(r.QA.Decisions, "decision"), r.QA.Invalid)
	for _, group := range r.Ledger.Groups {
		page.Line(1, "%s is also written %s", group.Name, english.List(group.Forms))
	}
	if r.Domain.Activated {
		page.Line(1, "the domain profile is active, with %s and %s", english.Count(len(r.Domain.Parameters), "parameter"), english.Count(len(r.Domain.Validators), "validator"))
	}
	for _, invalid := range r.Invalid {
		page.Line(1, "%s %s: %s: %s", invalid.Area, invalid.ReferenceID, invalid.Code, invalid.Message)
	}
}

func (c *Comparison) write(page *textreport.Page) {
	page.Section("Since the previous snapshot")
	for i, names := range [][]string{c.New, c.Changed, c.Removed, c.Unchanged} {
		if c.Previous != "" && names != nil {
			page.Line(1, "%s: %s", [...]string{"new", "changed", "removed", "unchanged"}[i], english.List(names))
		}
	}
}
