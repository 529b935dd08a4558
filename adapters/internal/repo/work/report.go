package work

import (
	"cmp"
	"fmt"
	"strings"

	"continuum/lang/english"
	"continuum/lang/plain"
)

// A page is text in which nothing that a record holds can start a line of its own.
type page struct{ strings.Builder }

func (p *page) line(text string) {
	p.WriteString(plain.Escaped(strings.ReplaceAll(text, "\t", "    ")) + "\n")
}

// field leaves out what is empty.
func (p *page) field(key string, values ...string) {
	if value := strings.Join(values, ", "); value != "" {
		p.line(key + ": " + value)
	}
}

func (p *page) list(heading string, items []string) {
	if len(items) > 0 {
		p.line("")
		p.line(heading)
	}
	for _, item := range items {
		p.line("  " + item)
	}
}

func (p *page) notices(notices []string) {
	for _, notice := range notices {
		p.field("notice", notice)
	}
}

func (o *Outcome) String() string {
	var p page
	p.field("work_id", o.WorkID)
	p.field("initiative_id", o.InitiativeID)
	p.field("path", o.Path)
	p.field("status", string(o.Status))
	p.field("branch", o.Branch)
	p.field("route", o.Route)
	p.field("external_parent", o.ExternalParent)
	p.field("depends_on", o.DependsOn...)
	p.field("owned_paths", o.OwnedPaths...)
	p.field("next_action", o.NextAction)
	p.field("commit_reference", o.CommitReference)
	p.field("candidate", o.Candidate)
	p.field("decision", o.Decision)
	p.field("destination", o.Destination)
	p.notices(o.Notices)
	return p.String()
}

func (l *Learning) String() string {
	var p page
	p.field("work_id", l.WorkID)
	p.field("path", l.Path)
	p.field("complete", fmt.Sprint(l.Complete))
	for _, lesson := range l.Pending {
		p.field("pending", lesson)
	}
	for _, c := range l.Candidates {
		if c.Candidate != unchecked {
			p.field("candidate", strings.Join([]string{c.Candidate, c.Shape, c.Decision, c.Destination, c.Evidence}, " | "))
		}
	}
	return p.String()
}

func (t *Worktree) String() string {
	var p page
	p.field("Branch", t.Branch)
	p.field("Base", t.Base)
	if t.Base == "" {
		p.field("Resume", "existing branch tip")
	}
	p.field("Worktree", t.Path)
	if t.DryRun {
		words := make([]string, len(t.Command))
		for i, word := range t.Command {
			words[i] = word
			if strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789/._-") != "" {
				words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
			}
		}
		p.field("Would run", strings.Join(words, " "))
	}
	p.notices(t.Notices)
	return p.String()
}

func (c Checkouts) String() string {
	var p page
	for _, one := range c.Worktrees {
		text := fmt.Sprintf("%s  %.7s  %s", one.Path, one.Head, cmp.Or(one.Branch, "(detached)"))
		if one.Missing {
			text += "  (its folder is gone)"
		}
		p.line(text)
	}
	return p.String()
}

func (s Summary) String() string {
	text := fmt.Sprintf("%s is %s", s.ID, s.Status)
	if s.Branch != "" {
		text += ", on " + s.Branch
	}
	text += "; next: " + s.NextAction
	if len(s.OpenGates) > 0 {
		text += "; open gates: " + english.List(s.OpenGates)
	}
	return text
}

func (b *Briefing) String() string {
	var p page
	if b.Found {
		p.field("title", b.Title)
		p.WriteString(b.Outcome.String())
	} else {
		p.line("No unfinished WORK record names this branch. A small task needs none; for another: continuum repo work new SLUG")
	}
	for _, section := range b.Sections {
		p.list(section.Title, section.Lines)
	}
	var related, decided, skills []string
	for _, other := range b.Related {
		related = append(related, other.Relation+": "+other.String())
	}
	for _, decision := range b.Decisions {
		decided = append(decided, decision.Line(200, 700))
	}
	for _, skill := range b.Skills {
		skills = append(skills, fmt.Sprintf("%s (%s): %s", skill.Name, skill.Status, skill.Trigger))
	}
	p.list("Decisions about its paths", decided)
	p.list("Other records", related)
	p.list("Committed since the record was", b.CommitsSince)
	p.list("Uncommitted", b.Uncommitted)
	p.list("The Doctor finds", b.Problems)
	p.list("If it were closed now", b.BeforeClose)
	p.list("Skills, in project-skills/", skills)
	return p.String()
}
