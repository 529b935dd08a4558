package render

import (
	"strings"

	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver/reach"
)

// Search writes how far the search went, and what it learned on the way.
func Search(r *reach.Report) string {
	p := new(page)
	extent := "only as far as the question needed"
	if r.Exhausted && r.Cuts != nil {
		extent = "all that come before a cut"
	} else if r.Exhausted {
		extent = "all that can be reached"
	} else if r.Stopped != "" {
		extent = "until " + r.Stopped
	}
	p.line(0, "Searched %s: %s and %s, %s.", r.Registry, reach.Counted(r.States, "state"), reach.Counted(r.Edges, "edge"), extent)
	if r.Exhausted && r.Stopped != "" {
		p.line(1, "Lost states were not worked out: %s.", r.Stopped)
	}
	for _, cut := range r.Cuts[:min(len(r.Cuts), mostCauses)] {
		p.line(1, "Cut in %s: %s.", reach.Counted(cut.Count, "state"), cut.Message)
	}
	if more := len(r.Cuts) - mostCauses; more > 0 {
		p.line(1, "… and %s.", reach.Counted(more, "more cut"))
	}
	if r.Cuts != nil {
		p.line(1, "Nothing is known of what lies past a cut. Guard the effect, or clamp it with min and max.")
	}
	if (r.Explored || r.Stopped != "") && (r.Exhausted || !isLarge(r)) {
		p.ranges(r)
	}
	for _, note := range r.Notes {
		p.line(1, "%s", note)
	}
	return p.String()
}

// ranges leaves out the booleans that take both values.
func (p *page) ranges(r *reach.Report) {
	var parts []string
	for _, entry := range r.Ranges {
		if reach.Show(entry.Value[0])+reach.Show(entry.Value[1]) != "falsetrue" {
			parts = append(parts, Values(r, entry.Name.Text))
		}
	}
	for _, entry := range r.Choices {
		parts = append(parts, Values(r, entry.Name.Text))
	}
	label := "Values"
	if !r.Exhausted || r.Cuts != nil {
		label = "Values, as far as the search went"
	}
	if most := 2 * mostNamed; isLarge(r) && len(parts) > most {
		parts = append(parts[:most], reach.Counted(len(parts)-most, "more field"))
	}
	if parts != nil {
		p.line(1, "%s: %s.", label, strings.Join(parts, "; "))
	}
}

// Values says which values a field was seen to have.
func Values(r *reach.Report, field string) string {
	if ends, ordered := r.Ranges.ByName()[field]; ordered {
		switch lo, hi := reach.Show(ends[0]), reach.Show(ends[1]); {
		case lo == hi:
			return field + " is always " + lo
		case hi == "true":
			return field + " is false or true"
		default:
			return field + " is " + lo + " to " + hi
		}
	}
	var quoted []string
	for _, choice := range r.Choices.ByName()[field] {
		quoted = append(quoted, plain.Quoted(choice))
	}
	if isLarge(r) && len(quoted) > 2*mostNamed {
		return field + " has " + reach.Counted(len(quoted), "value")
	}
	return field + " is " + english.Choices(quoted)
}
