package syntax

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/diag"
	"continuum/lang/plain"
	pi "continuum/lang/syntax"
)

var blockForms = pi.Outline{
	{"map", `map "I shelved [project]" -> project.state: dormant`},
	{"intent", `intent Name { when user declares: "I shelved [project]"  treat: [project] as dormant }`},
	{"constraint", `constraint Name { priority: high  rule: "Project.state must match mapped_values"  on_violation: flag }`},
	{"matching", "matching { threshold: 0.55  margin: 0.02 }"},
	{"test", `test "what it shows" { declare "I shelved Veritas"  given { … }  expect Name violated }`},
}

func itemForms(block string) pi.Outline {
	switch block {
	case "intent":
		return pi.Outline{
			{"when", `when user declares: "I shelved [project]"`},
			{"treat", "treat: [project] as dormant"},
			{"requires", "requires: purchase.amount <= [limit]"},
			{"forbids", "forbids: mentioning [project]"},
			{"until", `until: user declares "let's revisit [project]", or until: some_condition`},
			{"enforce", `enforce: "do not bring up [project]"`},
			{"examples", `examples: ["I put [project] on ice"]`},
			{"counter_examples", `counter_examples: ["I shelved the books"]`},
			{"releases", "releases: OtherIntent for [project]"},
			{"priority", "@priority: high"},
			{"generates", "generates: Pi Script constraint ShelvedGuard"},
		}
	case "constraint":
		return pi.Outline{
			{"priority", "priority: high"},
			{"rule", `rule: "Project.state must match mapped_values"`},
			{"on_violation", "on_violation: flag + escalate"},
		}
	case "matching":
		return pi.Outline{{"threshold", "threshold: 0.55"}, {"margin", "margin: 0.02"}}
	}
	return nil
}

// Form shows how an item of a block is written.
func Form(block, item string) string { return itemForms(block).Example(item) }

// explain reports the syntax error at words[bad], which may be past the last.
func explain(file *File, words []lexer.Token, bad int, diags *diag.List) {
	keyword, last := words[0].Value, words[len(words)-1]
	items := itemForms(keyword)
	where, example := "this "+keyword, blockForms.Example(keyword)
	// The parser goes back to the start of an item that fails at its second word.
	if bad+1 < len(words) && items.Example(words[bad].Value) != "" && words[bad].Pos.Line != words[bad-1].Pos.Line {
		if _, complete := parseBlock(append(slices.Clip(words[:bad]), lexer.Token{Type: pi.Punct, Value: "}", Pos: words[bad].Pos})); complete < 0 {
			diags.Errorf(file.Span(words[bad]), "this %s item is not well formed", words[bad].Value).WithFix("write it as " + items.Example(words[bad].Value))
			return
		}
	}
	for _, earlier := range words[:bad] {
		if item := items.Example(earlier.Value); item != "" {
			where, example = earlier.Value, item
		}
	}
	stray := slices.IndexFunc(words, func(w lexer.Token) bool {
		return w.Type == pi.Invalid || w.Type == pi.Quoted || w.Value == ";" || w.Value == "#"
	})
	switch {
	case stray >= 0 && (stray <= bad || words[stray].Pos.Line == words[bad].Pos.Line):
		pi.ExplainStray(words[stray].Value, file.Span(words[stray]), diags)
	case example == "":
		diags.Errorf(file.Span(words[0]), "expected a block, found %s", plain.Quoted(keyword)).
			WithFix(blockForms.Suggest(keyword, "a Rift block starts with ", diags))
	case bad == len(words) && slices.ContainsFunc(words, func(w lexer.Token) bool { return w.Value == "{" }) && last.Value != "}":
		diags.Errorf(file.Span(last), "this %s block is not closed", keyword).WithFix(`add "}"`)
	case bad == len(words):
		diags.Errorf(file.Span(last), "something is missing after %s in %s", plain.Quoted(last.Value), where).WithFix("write it as " + example)
	case items != nil && bad > 1 && bad+1 < len(words) && words[bad].Type == pi.Ident && words[bad+1].Value == ":" &&
		!slices.Contains([]string{"when", "user"}, words[bad-1].Value) && items.Example(words[bad].Value) == "":
		diags.Errorf(file.Span(words[bad]), "%s is not an item of this %s block", plain.Quoted(words[bad].Value), keyword).
			WithFix(items.Suggest(words[bad].Value, "it takes ", diags))
	default:
		diags.Errorf(file.Span(words[bad]), "unexpected %s in %s", plain.Quoted(words[bad].Value), where).WithFix("write it as " + example)
	}
}
