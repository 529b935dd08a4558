package syntax_test

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"continuum/lang/diag"
	"continuum/lang/syntax"
)

// expressionsOf parses a file of entities and constraints, and returns their expressions and a count of all that it holds.
func expressionsOf(file *diag.File) (all []syntax.Expression, parts int, ok bool) {
	var diags diag.List
	for _, block := range syntax.Parse(file, &diags).Blocks {
		var found []*syntax.Expression
		parts++
		if block.Entity != nil {
			found = append(found, block.Entity.When)
			for _, member := range block.Entity.Members {
				parts++
				if member.Let != nil {
					found = append(found, &member.Let.Value)
				}
			}
		} else if block.Constraint != nil {
			for _, item := range block.Constraint.Items {
				found = append(found, item.AppliesWhen)
				if item.Rule != nil && item.Rule.Must != nil {
					found = append(found, item.Rule.Must.Satisfy)
				}
			}
		}
		for _, e := range found {
			if e != nil {
				all = append(all, *e)
			}
		}
	}
	return all, parts, diags.Errors() == 0
}

func TestReflowsAgreesWithParsingAgain(t *testing.T) {
	source, err := os.ReadFile("../../examples/kubernetes/policy.pi")
	if err != nil {
		t.Fatal(err)
	}
	var words, gaps []string
	text, end := regexp.MustCompile(`(?m)//.*$`).ReplaceAllString(string(source), ""), 0
	for token := range syntax.Tokens(text) {
		words, gaps, end = append(words, token.In(text)), append(gaps, text[end:token.Start]), int(token.End)
	}
	original := &diag.File{Text: text}
	expressions, parts, _ := expressionsOf(original)
	random, verdicts := rand.New(rand.NewPCG(1, 1)), map[bool]int{}
	for range 400 {
		var reflowed strings.Builder
		for i, word := range words {
			gap := gaps[i]
			if random.IntN(70) == 0 {
				gap = map[bool]string{true: " ", false: "\n"}[strings.Contains(gap, "\n")]
			}
			reflowed.WriteString(gap + word)
		}
		other := &diag.File{Text: reflowed.String()}
		moved, same := syntax.Reflows(original, other, expressions)
		if again, n, ok := expressionsOf(other); same && (!ok || n != parts || !slices.Equal(again, moved)) {
			t.Fatalf("this is taken to be the same, and is not:\n%s", other.Text)
		}
		verdicts[same]++
	}
	if verdicts[true] < 40 || verdicts[false] < 40 {
		t.Errorf("too few of one kind were tried: %v", verdicts)
	}
}
