package lsp

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// askAll makes every request at the cursor. A refusal is an answer; a panic fails the test.
func (e *editor) askAll(name, text string) {
	p := e.write(name, text)
	p.NewName = "renamed"
	for method := range strings.FieldsSeq("completion hover definition references prepareRename rename formatting semanticTokens/full codeAction") {
		_ = e.ask("textDocument/"+method, p, new(json.RawMessage))
	}
}

// All of the prefixes take minutes, so without the variable that CI sets, it tries a sample.
func TestEveryPrefixIsAnswered(t *testing.T) {
	all := os.Getenv("CONTINUUM_TEST_EVERY_PREFIX") != ""
	for name, text := range examples(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newEditor(t)
			for end := range text {
				if all || end%53 == 0 {
					e.askAll(name, text[:end]+"‸")
				}
			}
		})
	}
}

func TestRandomCutsAreAnswered(t *testing.T) {
	for name, text := range examples(t) {
		e, random := newEditor(t), rand.New(rand.NewPCG(1, 2))
		for range 25 {
			cut := text
			for range 1 + random.IntN(4) {
				from, other := random.IntN(len(cut)), random.IntN(len(text)-9)
				cut = cut[:from] + text[other:other+random.IntN(9)] + cut[min(from+random.IntN(60), len(cut)-1):]
			}
			if at := random.IntN(len(cut)); utf8.RuneStart(cut[at]) {
				e.askAll(name, cut[:at]+"‸"+cut[at:])
			}
		}
	}
}

func TestDeepNestingIsAnswered(t *testing.T) {
	e := newEditor(t)
	for _, open := range []string{"(", "[", "{", "a[", "all(x, ", "let a = ", "sequence(", "{a: ", "if a {", "not "} {
		for _, start := range []string{"entity E { let b = ", "const c = ", "entity E { a: "} {
			e.askAll("p.pi", start+strings.Repeat(open, 2000)+"‸")
		}
	}
	e.askAll("p.pi", "const a = b\nconst b = [a, a]\nentity E { e: E = a  let x = y.x  let y = x.‸y }\nconstraint C { message: a }")
}

func TestBlocksAroundAnUnfinishedOneComplete(t *testing.T) {
	e := newEditor(t)
	const around = "constraint X { rule: Order must satisfy gift.‸ }\n"
	before, rest, _ := strings.Cut(shop, "constraint Cap")
	rest = "constraint Cap" + rest
	for end := range rest {
		for _, text := range []string{around + rest[:end] + "\n" + before, before + rest[:end] + "\n" + around} {
			if offers := e.offers("p.pi", "domain shop {}\n"+strings.Replace(text, "domain shop { audit_interval: 1 day }", "", 1)); !slices.Equal(offers, []string{"sku", "price"}) {
				t.Fatalf("got %v in\n%s", offers, text)
			}
		}
	}
}
