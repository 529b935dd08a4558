package lsp

import (
	"regexp"
	"strings"
	"testing"

	"continuum/lang/symbols"
)

func TestRenameReachesEveryUse(t *testing.T) {
	e := newEditor(t)
	for _, c := range []struct{ old, name, typed string }{
		{"cap", "most", ""}, {"Order", "Sale", ""}, {"Cap", "Limit", ""}, {"Rich", "Done", ""}, {"dear", "costly", ""},
		{"stage", "phase", ""}, {"total", "amount", "amount: number"}, {"price", "cost", "cost: number"}, {"coins", "gold", "gold: integer(0 .. 9)"},
	} {
		want := regexp.MustCompile(`\b`+c.old+`\b`).ReplaceAllString(shop, c.name)
		want = strings.NewReplacer("{{amount}}", "{{total}}", "status.phase", "status.stage", "a costly", "a dear").Replace(want)
		if c.typed != "" {
			want = strings.Replace(want, c.typed, c.typed+` from "`+c.old+`"`, 1)
		}
		at := regexp.MustCompile(`\b` + c.old + `\b`).FindStringIndex(shop)[0]
		if got, err := e.rename("p.pi", shop[:at]+"‸"+shop[at:], c.name); err != nil || got["p.pi"] != want {
			t.Errorf("%s: %v\n%s", c.old, err, got["p.pi"])
		}
	}
}

func TestRenameInRift(t *testing.T) {
	e := newEditor(t)
	for at, c := range map[string][]string{
		"project]": {"print_job", "project", "print_job", "Project", "PrintJob"},
		"Project.": {"PrintJob", "project", "print_job", "Project", "PrintJob"},
		"Shelve {": {"Park", "Shelve", "Park"},
		"state:":   {"stage", "state", "stage"},
	} {
		if got, err := e.rename("p.rift", cursorIn(shelf, at), c[0]); err != nil || got["p.rift"] != strings.NewReplacer(c[1:]...).Replace(shelf) {
			t.Errorf("%s: %v\n%s", at, err, got["p.rift"])
		}
	}
	if len(e.shown) != 3 {
		t.Errorf("each rename that snapshots must follow says so: %v", e.shown)
	}
}

func TestRenameCrossesIncludesBothWays(t *testing.T) {
	const name = "lib/safe ty.pi"
	for _, from := range []string{name, "desk.pi"} {
		for old, renamed := range map[string]string{"replies": "answers", "most": "cap", "ReplyCap": "Cap", "Ticket": "Case", "spare": "extra"} {
			e := newEditor(t, name, library, "desk.pi", desk, "other.pi", desk)
			got, err := e.rename(from, cursorIn(e.texts[from], old), renamed)
			e.must(err)
			for file, text := range got {
				// No imported rule reads the spare field, so each domain's is its own.
				untouched := old == "spare" && file != from
				text = strings.ReplaceAll(text, `from "`+old, "")
				if strings.Contains(text, old) != untouched {
					t.Errorf("%s from %s:\n%s", old, from, text)
				}
			}
		}
	}
}

func TestRenameRefuses(t *testing.T) {
	e := newEditor(t)
	for _, c := range [][3]string{
		{"total:", "stage", "already declared"}, {"total:", "cap", "already declared"}, {"cap =", "sku", "already declared"},
		{"total:", "Total", "snake_case"}, {"Order {", "my order", "PascalCase"}, {"total:", "", "snake_case"}, {"total:", "in", "has a meaning"},
		{"total:", "l", "change its meaning"}, {"l = #", "total", "change its meaning"}, {"priority", "rank", "only a name"},
	} {
		if _, err := e.rename("p.pi", cursorIn(shop, c[0]), c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

// A use that the index missed would be an error after the rename, which is then refused.
func TestEveryNameInTheExamplesCanBeRenamed(t *testing.T) {
	for name, text := range examples(t) {
		e := newEditor(t, "founder/story.md", story(t))
		e.write(name, text)
		if len(e.diagnostics(name)) > 0 {
			t.Errorf("%s: %v", name, e.diagnostics(name))
		}
		d := newDocument("", name, text)
		for _, word := range newView(map[string]*document{}).index(d, symbols.NoCursor).Words[d.File] {
			if word.Renamable() != nil || word.At != word.Symbol.At {
				continue
			}
			if _, err := e.rename(name, text[:word.At.Start]+"‸"+text[word.At.Start:], word.At.Text()+"x"); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestRenameFollowsUsesAndFunctions(t *testing.T) {
	const org = "const most = 5\nfn small(size: integer) = size < most\nentity Pod { replicas: integer from \"n\" }\nconstraint Few { rule: Pod must satisfy small(replicas) }\n"
	const team = "use \"org.pi\" as base {\n    set most = 3\n    waive Few when replicas == 7 because \"x\"\n}\n" +
		"constraint Own { rule: base.Pod must satisfy base.small(replicas + base.most) }\n"
	for old, name := range map[string]string{"most": "cap", "small": "tiny", "size": "amount", "Pod": "Job", "Few": "Low", "replicas": "copies"} {
		e := newEditor(t, "org.pi", org, "team.pi", team)
		got, err := e.rename("org.pi", cursorIn(org, old), name)
		e.must(err)
		if got["org.pi"] != strings.ReplaceAll(org, old, name) || old != "size" && got["team.pi"] != strings.ReplaceAll(team, old, name) {
			t.Errorf("%s:\n%s\n%s", old, got["org.pi"], got["team.pi"])
		}
	}
}

func TestRenameFollowsLoopsAndGoalsThatNameGoals(t *testing.T) {
	const game = `const tools = ["rope", "lamp"]
entity Hero { bag: set(one_of(tools)) }
registry Keep {
    entity: Hero  coverage: complete
    transition Take for item in tools { requires: item not in bag  effect: bag += item }
    goal Packed: len(bag) == 2
    ending Gone: Packed
    always Light: not Packed or "rope" in bag
    dead_end Stuck: not Packed
}
constraint Winnable { rule: Hero must keep Keep reachable }
test "sound" { expect Keep.Light satisfied  expect Keep.soft_locks none }
`
	for old, name := range map[string]string{"tools": "gear", "item": "thing", "Packed": "Ready", "Light": "Fair", "Keep": "Fort", "Stuck": "Lost"} {
		got, err := newEditor(t).rename("p.pi", cursorIn(game, old), name)
		if err != nil || got["p.pi"] != strings.ReplaceAll(game, old, name) {
			t.Errorf("%s: %v\n%s", old, err, got["p.pi"])
		}
	}
}
