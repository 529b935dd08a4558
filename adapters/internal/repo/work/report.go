package work

import (
	"cmp"
	"fmt"
	"strings"

	"continuum/adapters/internal/textreport"
	"continuum/lang/english"
)

func addNotices(p *textreport.Page, notices []string) {
	for _, notice := range notices {
		p.Field(0, "notice", notice)
	}
}

func (o *Outcome) String() string {
	var p textreport.Page
	p.Field(0, "work_id", o.WorkID)
	p.Field(0, "initiative_id", o.InitiativeID)
	p.Field(0, "path", o.Path)
	p.Field(0, "status", string(o.Status))
	p.Field(0, "branch", o.Branch)
	p.Field(0, "route", o.Route)
	p.Field(0, "external_parent", o.ExternalParent)
	p.Field(0, "depends_on", o.DependsOn...)
	p.Field(0, "owned_paths", o.OwnedPaths...)
	p.Field(0, "next_action", o.NextAction)
	p.Field(0, "commit_reference", o.CommitReference)
	p.Field(0, "candidate", o.Candidate)
	p.Field(0, "decision", o.Decision)
	p.Field(0, "destination", o.Destination)
	addNotices(&p, o.Notices)
	return p.String()
}

func (l *Learning) String() string {
	var p textreport.Page
	p.Field(0, "work_id", l.WorkID)
	p.Field(0, "path", l.Path)
	p.Field(0, "complete", fmt.Sprint(l.Complete))
	for _, lesson := range l.Pending {
		p.Field(0, "pending", lesson)
	}
	for _, c := range l.Candidates {
		if c.Candidate != unchecked {
			p.Field(0, "candidate", strings.Join([]string{c.Candidate, c.Shape, c.Decision, c.Destination, c.Evidence}, " | "))
		}
	}
	return p.String()
}

func (t *Worktree) String() string {
	var p textreport.Page
	p.Field(0, "Branch", t.Branch)
	p.Field(0, "Base", t.Base)
	if t.Base == "" {
		p.Field(0, "Resume", "existing branch tip")
	}
	p.Field(0, "Worktree", t.Path)
	if t.DryRun {
		words := make([]string, len(t.Command))
		for i, word := range t.Command {
			words[i] = word
			if strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789/._-") != "" {
				words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
			}
		}
		p.Field(0, "Would run", strings.Join(words, " "))
	}
	addNotices(&p, t.Notices)
	return p.String()
}

func (c Checkouts) String() string {
	var p textreport.Page
	for _, one := range c.Worktrees {
		text := fmt.Sprintf("%s  %.7s  %s", one.Path, one.Head, cmp.Or(one.Branch, "(detached)"))
		if one.Missing {
			text += "  (its directory is gone)"
		}
		p.Line(0, "%s", text)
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
	var p textreport.Page
	if b.Found {
		p.Field(0, "title", b.Title)
		p.WriteString(b.Outcome.String())
	} else {
		p.Line(0, "No unfinished WORK record names this branch. A small task needs none; for another: continuum repo work new SLUG")
	}
	for _, section := range b.Sections {
		p.List(section.Title, section.Lines)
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
	p.List("Decisions about its paths", decided)
	p.List("Other records", related)
	p.List("Committed since the record was", b.CommitsSince)
	p.List("Uncommitted", b.Uncommitted)
	p.List("The Doctor finds", b.Problems)
	p.List("If it were closed now", b.BeforeClose)
	p.List("Skills, in project-skills/", skills)
	return p.String()
}
