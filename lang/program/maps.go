package program

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/value"
)

// AppendFolded appends text in the one letter case that triggers are kept in.
func AppendFolded(dst []byte, text string) []byte {
	for _, r := range text {
		dst = utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r)))
	}
	return dst
}

func (c *checker) valueMaps() {
	for _, target := range c.policy.Maps {
		var field *eval.Field
		// An imported rule reports its own missing field.
		if entity, name, _ := ir.SplitField(target.Name.Text); c.entities[entity] != nil && c.entities[entity].Has(name) ||
			slices.ContainsFunc(target.Value, func(m ir.Map) bool { return m.ImportedAt.File == nil }) {
			_, field = c.field(target.Name)
		}
		labels := map[*Maps][]value.Entry{}
		for _, m := range target.Value {
			key := [2]string{target.Name.Text, m.ImportedFrom}
			if c.maps[key] == nil {
				c.maps[key] = new(Maps)
			}
			group := c.maps[key]
			c.imported(m.ImportedAt, func() {
				if member := c.valueMap(group, m, target.Name, field); member.Usable() {
					labels[group] = append(labels[group], value.Entry{Key: member, Value: value.OfText(m.Label.Text)})
				}
			})
		}
		for group, members := range labels {
			group.setMembers(members)
		}
	}
}

// setMembers keeps each value once, with the first label that it was given.
func (m *Maps) setMembers(labelled []value.Entry) {
	slices.SortStableFunc(labelled, func(a, b value.Entry) int { return value.Order(a.Key, b.Key) })
	for _, entry := range labelled {
		last := len(m.Members) - 1
		if last < 0 || !value.Equal(m.Members[last], entry.Key) {
			m.Members, m.Labels = append(m.Members, entry.Key), append(m.Labels, entry.Value.Text())
		} else if m.Labels[last] == "" {
			m.Labels[last] = entry.Value.Text()
		}
	}
}

// valueMap adds a map's triggers to its group, and returns its value.
func (c *checker) valueMap(group *Maps, m ir.Map, target ir.Name, field *eval.Field) value.Value {
	name := target
	if m.Name.Given() {
		name = m.Name
		c.pascalCase(name, "a map")
	}
	if m.Label.Given() && strings.TrimSpace(m.Label.Text) == "" {
		c.diags.Errorf(m.Label.At, "a label cannot be empty").WithFix("write one, or remove the item")
	}
	c.matchMode(m, name)
	group.Semantic = group.Semantic || m.MatchMode.Text == "semantic"
	if len(m.Triggers) == 0 {
		c.missing(name, "map", `triggers: ["words that stand for it"]`)
	}
	for _, trigger := range m.Triggers {
		checked := c.trigger(trigger, m.MatchMode.Text == "exact")
		if checked.Regex == nil && m.SimilarityThreshold.Value.Kind() == value.Number {
			checked.Threshold = m.SimilarityThreshold.Value.Float()
		}
		group.Triggers = append(group.Triggers, checked)
	}
	if !m.MapsTo.Given() {
		c.missing(name, "map", `maps_to: "value"`)
	}
	if field == nil {
		return value.Value{}
	}
	typ := field.Type
	if typ.Kind == ir.SequenceType {
		typ = typ.Elem
	}
	return c.operand(m.MapsTo, field, typ)
}

func (c *checker) matchMode(m ir.Map, name ir.Name) {
	if m.MatchMode.Given() && !c.oneOf(m.MatchMode, "a match mode", []string{"substring", "exact", "semantic"}) {
		return
	}
	threshold := m.SimilarityThreshold
	switch v, semantic := threshold.Value, m.MatchMode.Text == "semantic"; {
	case semantic && !threshold.Given():
		c.missing(name, "the semantic map", "similarity_threshold: 0.8")
	case !v.Usable():
	case !semantic:
		c.diags.Errorf(threshold.At, "only a semantic map has a similarity_threshold").WithFix("remove it, or write match_mode: semantic")
	case v.Kind() != value.Number || value.Compare(v, value.OfInt(0)) <= 0 || value.Compare(v, value.OfInt(1)) > 0:
		c.diags.Errorf(threshold.At, "a similarity_threshold is above 0 and at most 1")
	}
}

func (c *checker) trigger(source ir.Name, exact bool) Trigger {
	pattern, isRegex := strings.CutPrefix(source.Text, ir.RegexPrefix)
	if strings.TrimSpace(pattern) == "" {
		c.diags.Errorf(c.place(source.At), "a trigger cannot be empty: it would match anything").WithFix("write one, or remove it")
	}
	if !isRegex {
		return Trigger{Text: string(AppendFolded(nil, pattern)), Exact: exact}
	}
	regex, fix, err := c.scope.Regex(pattern, true)
	if err != nil {
		c.diags.Errorf(source.At, "%v", err).WithFix(fix)
	}
	return Trigger{Text: pattern, Regex: regex}
}

// mapsFor returns the maps that a rule uses: those that came with it, so that
// a local map cannot widen an imported rule. v0.2 IR marks no map as imported.
func (c *checker) mapsFor(target, importedFrom string) *Maps {
	if group := c.maps[[2]string{target, importedFrom}]; group != nil {
		return group
	}
	return c.maps[[2]string{target, ""}]
}
