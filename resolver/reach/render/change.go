package render

import (
	"fmt"
	"strings"

	"continuum/lang/english"
	"continuum/resolver/reach"
)

// Change writes what a change disturbs, if there is one.
func Change(c *reach.Change) string {
	if c == nil {
		return ""
	}
	p := new(page)
	var parts []string
	if c.Constants != nil {
		parts = append(parts, Changes(c.Constants, ", "))
	}
	if c.Without != nil {
		parts = append(parts, "without "+english.List(c.Without))
	}
	if parts == nil {
		return "The change sets constants to the values that they already have.\n"
	}
	p.line(0, "The change: %s.", strings.Join(parts, "; "))
	for _, goal := range c.Goals {
		if goal.Changed {
			p.line(1, "%s was %s, and is now %s.", goal.Name, outline(goal.Before), outline(goal.After))
		} else {
			p.line(1, "%s is still %s.", goal.Name, outline(goal.After))
		}
	}
	if c.Fields != nil {
		p.line(1, "Fields with other bounds or another start: %s.", english.List(c.Fields))
	}
	if c.Transitions != nil {
		p.line(1, "Transitions:")
	}
	for _, touch := range c.Transitions {
		role := map[reach.Role]string{reach.Removed: "is left out", reach.Changed: "uses", reach.Supplies: "works towards", reach.Follows: "waits for"}[touch.Role]
		p.line(1, "- %s %s %s", Title(reach.Step{Transition: touch.Name, Proposed: touch.Proposed}), role, touch.Through)
	}
	if c.Quotes != nil {
		p.line(1, "Quotes:")
	}
	for _, quote := range c.Quotes {
		stale := ""
		if quote.Stale {
			stale = ", which states the old value"
		}
		p.line(1, "- %s (%s)%s", cite(quote.Source), quote.Transition, stale)
	}
	if c.Tests != nil {
		p.line(1, "Tests: %s", strings.Join(c.Tests, ", "))
	}
	if c.Assets != nil {
		p.line(1, "Assets: %s", strings.Join(c.Assets, ", "))
	}
	return p.String()
}

func outline(o reach.Outline) string {
	text := string(o.Verdict)
	if o.Steps != nil {
		text += fmt.Sprintf(" in %s", reach.Counted(*o.Steps, "step"))
	}
	if o.NeedsLuck != nil && *o.NeedsLuck {
		text += " with luck"
	}
	return text
}
