package eval

import "continuum/lang/value"

// Texts returns the fixed texts in an expression, with those of the constants and lists that it uses.
func (e *Expr) Texts() (texts []string) {
	seen := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if n == nil || seen[n] {
			return
		}
		seen[n] = true
		if n.constant {
			texts = appendTexts(texts, n.value)
		}
		for _, argument := range n.args {
			visit(argument)
		}
	}
	visit(e.root)
	return texts
}

func appendTexts(texts []string, v value.Value) []string {
	switch v.Kind() {
	case value.Text:
		return append(texts, v.Text())
	case value.List:
		for _, item := range v.Items() {
			texts = appendTexts(texts, item)
		}
	case value.Map:
		for _, entry := range v.Entries() {
			texts = appendTexts(texts, entry.Key)
		}
	default:
	}
	return texts
}
