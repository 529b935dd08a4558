package resolver_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"continuum/adapters/minilm"
	"continuum/resolver"
	"continuum/resolver/trace"
)

type brokenEmbedder struct{}

func (brokenEmbedder) Embed([]string) ([][]float32, error)         { return nil, errors.New("damaged") }
func (brokenEmbedder) EmbedWordings([]string) ([][]float32, error) { return nil, errors.New("damaged") }

func respond(t *testing.T, embedder resolver.Embedder, text string) *resolver.Resolution {
	policy := policyOf(t, "", `entity E { note: text } enforce { entity: E constraints: [C] }
		map Plain { target: E.note maps_to: "plain" triggers: ["the weather is fine"] }
		map Reversal { target: E.note maps_to: "reversed" match_mode: semantic similarity_threshold: 0.6
			triggers: ["I was wrong about that", regex: "scratch \\w+", "I take back what I said"] }
		constraint C { priority: low on_violation: flag rule: if E.note contradicts prior_response(same_topic) then require x before y }`)
	return resolve(t, policy.WithEmbedder(embedder), "{}", fmt.Sprintf(`, "response_history": [{"state_ref": "t"}, {"state_ref": "t", "text": %q}]`, text))
}

func TestSemanticMapsMatchByMeaning(t *testing.T) {
	if _, err := minilm.Open(); err != nil {
		t.Skip("needs the embedding model: continuum model download")
	}
	embedder, filler := minilm.NewEmbedder(), strings.Repeat("Your parcel left our warehouse on Monday and is with the courier. ", 40)
	for text, want := range map[string]resolver.Status{
		"I was mistaken about that.":          resolver.Violated,
		filler + "I was mistaken about that.": resolver.Violated,
		"Scratch that.":                       resolver.Violated,
		"The weather is good.":                resolver.Satisfied,
		filler:                                resolver.Satisfied,
		strings.Repeat("Yes. ", 2000):         resolver.Satisfied,
		strings.Repeat("Yes. ", 2001):         resolver.Suspended,
	} {
		r := respond(t, embedder, text)
		if r.Results[0].Status != want || strings.Contains(trace.Text(r), "DEGRADED") {
			t.Errorf("%.40q: want %v, got\n%s", text, want, trace.Text(r))
		}
	}
	if got := trace.Text(respond(t, embedder, "I was mistaken about that.")); !strings.Contains(got, "'i was wrong about that' by meaning (similarity 0.") {
		t.Errorf("the score is not in the trace:\n%s", got)
	}
}

func TestWithoutAModelAMissIsNotAPass(t *testing.T) {
	for text, want := range map[string]resolver.Status{"I was mistaken about that.": resolver.Suspended, "Oh, I was wrong about that.": resolver.Violated} {
		if r := respond(t, brokenEmbedder{}, text); r.Results[0].Status != want || !strings.Contains(trace.Text(r), "DEGRADED") {
			t.Errorf("%q: want %v, got\n%s", text, want, trace.Text(r))
		}
	}
}
