package syntax

import (
	"cmp"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/diag"
	"continuum/lang/plain"
)

const typeForms = `a type is text, identifier, number, integer, boolean, timestamp, scalar,
range(0 .. 1), integer(0 .. 9), one_of("a", "b"), sequence(T), map(T), one_or_many(T),
either(A, B), any, an entity, or optional T`

const ruleForms = `a rule is one of
  Entity.field must remain within range(0 .. 1)
  Entity.field must remain below 5 within 1 hour
  Entity.field must remain <= 5
  Entity.field must equal "value"
  Entity.field must match mapped_values
  if Entity.field > 5 then require review before sending
  if Entity.field contradicts prior_response(same_topic) then require notice before reply
  Entity must satisfy field > 5 and other_field
  Entity must follow Registry
  Entity must keep Registry.Goal reachable`

var blockForms = Outline{
	{"domain", "domain my_system { audit_interval: 24 hours }"},
	{"include", `include "other.pi"`},
	{"use", `use "other.pi" as org { set limit = 900  waive Name when name == "x" until "2030-01-31" because "why" }`},
	{"const", "const limit = 500"},
	{"fn", "fn small(n: integer) = n < 5"},
	{"entity", "entity Name { field: text }"},
	{"constraint", "constraint Name { priority: high  rule: …  on_violation: flag }"},
	{"map", `map Name { target: Entity.field  maps_to: "value"  triggers: ["word"] }`},
	{"enforce", "enforce { entity: Name  constraints: [First, Second] }"},
	{"private", `private { fields: ["email"]  patterns: ["EMP-[0-9]{6}"] }`},
	{"arbiter", `arbiter Name { never_acceptable: ["constraint_removal"] }`},
	{"registry", "registry Name { entity: Name  coverage: complete  initial { … }  transition Name { … }  goal Name: … }"},
	{"test", `test "what it shows" { given { field: 1 }  expect Name violated }`},
}

func itemForms(block string) Outline {
	switch block {
	case "domain":
		return Outline{
			{"audit_interval", "audit_interval: 24 hours"},
			{"tiebreaker", "tiebreaker: timestamp_asc"},
			{"imports", "imports: [library.Constraint]"},
		}
	case "use":
		return Outline{
			{"set", "set limit = 900"},
			{"waive", `waive Name when name == "x" until "2030-01-31" because "why it is acceptable"`},
		}
	case "constraint":
		return Outline{
			{"priority", "priority: high"},
			{"rule", ruleForms},
			{"on_violation", "on_violation: flag + escalate"},
			{"decay_check", "decay_check: 1 hour"},
			{"gate", "gate: ask"},
			{"applies_when", "applies_when: amount > 0"},
			{"ready_when", "ready_when: samples >= 10"},
			{"message", `message: "A refund of {refund} needs approval."`},
			{"escalation", "escalation { at 3 violations: escalate  at 5 violations within 1 day: freeze }"},
		}
	case "map":
		return Outline{
			{"target", "target: Entity.field"},
			{"maps_to", `maps_to: "value"`},
			{"triggers", `triggers: ["word", regex: "pattern"]`},
			{"label", `label: "Shown in traces"`},
			{"match_mode", "match_mode: exact"},
			{"similarity_threshold", "similarity_threshold: 0.8"},
		}
	case "enforce":
		return Outline{{"entity", "entity: Name"}, {"constraints", "constraints: [First, Second]"}}
	case "private":
		return Outline{{"fields", `fields: ["email", "customer.address"]`}, {"patterns", `patterns: ["EMP-[0-9]{6}"]`}}
	case "arbiter":
		return Outline{
			{"acceptable_evolution", `acceptable_evolution: ["threshold_tightening"]`},
			{"never_acceptable", `never_acceptable: ["constraint_removal"]`},
			{"requires_human_review", `requires_human_review: ["threshold_relaxation"]`},
			{"may_rise_to", "may_rise_to: { refund_cap: 300 }"},
			{"may_fall_to", "may_fall_to: { least_score: 0.5 }"},
			{"acceptance_monitor", "acceptance_monitor: { threshold: 0.9  window: 30 days }"},
		}
	case "registry":
		return Outline{
			{"entity", "entity: Name"},
			{"coverage", "coverage: complete"},
			{"initial", "initial { day: 1  cash: 700 }"},
			{"requires", "requires: day < 10"},
			{"transition", "transition Work { requires: energy >= 1  effect: energy -= 1, cash += 20 }"},
			{"goal", "goal Rich: cash >= 1000"},
			{"ending", "ending Escape: ticket and map"},
			{"always", "always Solvent: cash >= 0"},
			{"dead_end", "dead_end Jailed: at == \"cell\""},
		}
	case "transition":
		return Outline{
			{"status", "status: proposed"},
			{"requires", "requires: energy >= 2"},
			{"effect", "effect: cash += 150, energy -= 2, paid = true"},
			{"label", `label: "Play a gig"`},
			{"dead", "dead: true"},
			{"limit", "limit: 3"},
			{"forced", "forced: true"},
			{"source", `source: "story.md" quotes "A gig pays $150"`},
			{"tests", `tests: ["tests/gig.test.ts"]`},
			{"assets", `assets: ["art/gig.png"]`},
			{"outcome", "outcome Win { effect: cash += 20 }"},
		}
	case "test":
		return Outline{
			{"entity", "entity: Name"},
			{"given", `given { refund: 900  note: "late" }, which may go on: with { completed: ["review"] }, or given file "pod.yaml"`},
			{"heartbeat", "heartbeat"},
			{"after", "after 2 hours"},
			{"declare", `declare "I shelved Veritas"`},
			{"expect", "expect Name violated, expect state frozen, expect action flag, or expect Registry.Goal reachable"},
		}
	case "outcome":
		return Outline{{"effect", "effect: cash += 20"}}
	}
	return nil
}

func isKeyword(word string) bool { return blockForms.Example(word) != "" }

func intendedKeyword(word string) string {
	if isKeyword(word) {
		return word
	}
	return diag.Nearest(word, slices.Values(blockForms.words()))
}

// explain reports the syntax error at words[bad] in the language's own terms.
func explain(file *File, words []lexer.Token, bad int, diags *diag.List) {
	if start := innerBlock(words, bad); start > 0 {
		words, bad = words[start:], bad-start
	}
	keyword, word := words[0].Value, words[bad]
	at, items := file.Span(word), itemForms(keyword)
	depth, item := 0, ""
	for i, earlier := range words[:bad] {
		if depth == 1 && (earlier.Type == Label || (isBareItem(earlier.Value) || keyword == "test") && items.Example(earlier.Value) != "") && !namesGoal(words, i) {
			item = earlier.Value
		}
		depth += Bracket(earlier.Value)
	}
	startsLine := bad > 0 && word.Pos.Line != words[bad-1].Pos.Line

	switch {
	case word.Type == Invalid || word.Type == Quoted || word.Value == ";" || word.Value == "#":
		ExplainStray(word.Value, at, diags)
	case !isKeyword(keyword) && items == nil || bad == 0:
		diags.Errorf(file.Span(words[0]), "expected a block, found %s", plain.Quoted(keyword)).
			WithFix(blockForms.Suggest(keyword, "a block starts with ", diags))
	case word.EOF() && unclosed(words) != nil:
		open := *unclosed(words)
		diags.Errorf(file.Span(open), "this %q is not closed", open.Value).WithFix("add its closing bracket")
	case word.EOF() && depth > 0:
		diags.Errorf(at, "this %s block is not closed", keyword).WithFix(`add "}"`)
	case depth == 1 && keyword == "test" && word.Value != "entity" && items.Example(word.Value) != "":
		diags.Errorf(at, "this %s is not well formed", word.Value).WithFix(writeAs(items.Example(word.Value)))
	case depth == 1 && items != nil && items.Example(word.Value) == "" &&
		(word.Type == Label || startsLine && (startsNamedItem(words[bad:]) || (keyword == "test" || keyword == "use" && item == "") && word.Type == Ident)):
		diags.Errorf(at, "%s is not an item of this %s block", plain.Quoted(word.Value), keyword).
			WithFix(items.Suggest(word.Value, "it takes ", diags))
	case depth == 1 && word.Type == Ident && !isBareItem(word.Value) && items.Example(word.Value) != "":
		diags.Errorf(at, `expected ":" after %s`, word.Value).WithFix(writeAs(items.Example(word.Value)))
	case keyword == "use" && item == "waive" && (word.Value == "}" || items.Example(word.Value) != ""):
		diags.Errorf(file.Span(words[bad-1]), "this waiver is not complete").WithFix(writeAs(items.Example(item)))
	case keyword == "registry" && isBareItem(word.Value) && items.Example(word.Value) != "":
		diags.Errorf(at, "this %s is not complete", word.Value).WithFix(writeAs(items.Example(word.Value)))
	case depth == 1 && word.Type == Ident && keyword == "entity" && startsLine && !IsOperatorWord(word.Value):
		diags.Errorf(at, `expected ":" after %s`, word.Value).WithFix("a field is written as name: type")
	case depth == 1 && startsLine && (word.Value != "let" && IsOperatorWord(word.Value) || word.Type == Punct && Bracket(word.Value) == 0):
		diags.Errorf(at, "a line cannot start with %s", plain.Quoted(word.Value)).
			WithFix("an expression ends with its line: put the operator at the end of the line before, or wrap it all in ( )")
	default:
		where, fix := "in this "+keyword+" block", writeAs(cmp.Or(blockForms.Example(keyword), itemForms("registry").Example("transition")))
		if example := items.Example(item); example != "" && depth > 0 {
			where, fix = "in "+item, writeAs(example)
		} else if keyword == "entity" && depth > 0 {
			fix = "a field is written as name: type, and\n" + typeForms
		}
		// What is missing belongs on the line that stopped short.
		if word.EOF() || startsLine && (word.Type == Label || word.Value == "}") {
			last := words[bad-1]
			diags.Errorf(file.Span(last), "something is missing after %s %s", plain.Quoted(last.Value), where).WithFix(fix)
			return
		}
		diags.Errorf(at, "unexpected %s %s", plain.Quoted(word.Value), where).WithFix(fix)
	}
}

// innerBlock returns where the transition or outcome around words[bad] starts, or 0.
func innerBlock(words []lexer.Token, bad int) int {
	depth := 0
	for i := bad - 1; i > 2 && words[0].Value == "registry"; i-- {
		depth += opens(words[i].Value, "}", "{")
		if depth < 0 && itemForms(words[i-2].Value) != nil {
			return i - 2
		}
		if start := loopHeader(words, i); depth < 0 && start > 0 {
			return start
		}
		depth = max(depth, 0)
	}
	return 0
}

// loopHeader returns where "transition Name for" starts, if it comes before words[i] on its line, or 0.
func loopHeader(words []lexer.Token, i int) int {
	for j := i - 3; words[i].Value == "{" && j > 2 && words[j].Pos.Line == words[i].Pos.Line; j-- {
		if words[j].Value == "transition" && words[j+2].Value == "for" {
			return j
		}
	}
	return 0
}

func namesGoal(words []lexer.Token, i int) bool {
	return i > 0 && slices.Contains([]string{"goal", "ending", "always", "dead_end"}, words[i-1].Value)
}

// startsNamedItem reports whether words look like "transition Name {" or "goal Name:".
func startsNamedItem(words []lexer.Token) bool {
	return len(words) > 2 && words[0].Type == Ident && !IsOperatorWord(words[0].Value) && (words[2].Value == "{" || words[1].Type == Label)
}

// unclosed returns the first "(" or "[" that something else closes, or nil.
func unclosed(words []lexer.Token) *lexer.Token {
	var open []*lexer.Token
	for i, word := range words {
		switch last := len(open) - 1; {
		case Bracket(word.Value) > 0:
			open = append(open, &words[i])
		case last < 0 || Bracket(word.Value) == 0 && !word.EOF():
		case open[last].Value != "{" && open[last].Value+word.Value != "()" && open[last].Value+word.Value != "[]":
			return open[last]
		default:
			open = open[:last]
		}
	}
	return nil
}

func writeAs(example string) string {
	if example == ruleForms {
		return example
	}
	return "write it as " + example
}

// ExplainStray reports a token that can be no part of a block.
func ExplainStray(token string, at diag.Span, diags *diag.List) {
	switch {
	case strings.HasPrefix(token, "/*"):
		diags.Errorf(at, "this comment is not closed").WithFix(`end it with "*/"`)
	case token[0] == '"':
		diags.Errorf(at, "this string is not closed").WithFix(`end it with " on the same line`)
	case token[0] == '`':
		diags.Errorf(at, "unexpected backtick").WithFix("remove a Markdown code fence; strings take double quotes")
	case token[0] == '\'' || strings.ContainsAny(token, "“”‘’„"):
		diags.Errorf(at, "strings take straight double quotes").WithFix(`write "text"`)
	case token == "#":
		diags.Errorf(at, `unexpected "#"`).WithFix(`a comment starts with "//"`)
	case token == ";":
		diags.Errorf(at, `unexpected ";"`).WithFix("remove it: items need nothing between them")
	default:
		diags.Errorf(at, "unexpected character %s", plain.Quoted(token)).WithFix("remove it, or put it in a string")
	}
}
