package analysis

import (
	"slices"

	"continuum/lang/ir"
)

// private reports a change to what is never stored. To store more is a loosening.
func (c *comparison) private() {
	texts := func(names []ir.Name) (list []string) {
		for _, name := range names {
			list = append(list, name.Text)
		}
		return list
	}
	fields := [2][]string{texts(c.old.PrivateKeys()), texts(c.next.PrivateKeys())}
	patterns := [2][]string{texts(c.old.IR.Private.Patterns), texts(c.next.IR.Private.Patterns)}
	drops := func(lists [2][]string) bool {
		return slices.ContainsFunc(lists[0], func(entry string) bool { return !slices.Contains(lists[1], entry) })
	}
	if details := append(listChanges("field", fields[0], fields[1]), listChanges("pattern", patterns[0], patterns[1])...); len(details) > 0 {
		c.add(OtherChange, loosensIf(drops(fields) || drops(patterns)), "what is private", details...)
	}
}
