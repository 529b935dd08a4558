package rift

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"continuum/adapters/minilm"
)

// The programs in testdata/programs and their sentences are model-written and model-labelled.
// The weights of evidence were fitted on ops, home and travel, and never on tutor, shop or garden.

var refit = flag.String("refit", "", "print weights of evidence fitted on these `programs`: paths without .rift, with commas between")

// labelledProgram reads a program, with at most some examples for each intent, and its sentences.
func labelledProgram(t *testing.T, path string, examples int) (*Program, []Labelled) {
	t.Helper()
	source, err := os.ReadFile(path + ".rift")
	if err != nil {
		t.Fatal(err)
	}
	shortened := regexp.MustCompile(`(?s)examples: \[.*?",?\s*\]\n`).ReplaceAllStringFunc(string(source), func(item string) string {
		return "examples: [" + strings.Join(regexp.MustCompile(`"[^"]*"`).FindAllString(item, examples), ", ") + "]\n"
	})
	program, err := Parse(path, []byte(shortened))
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var lines []Labelled
	for line := range strings.Lines(string(text)) {
		lines = append(lines, Labelled{})
		if err := json.Unmarshal([]byte(line), &lines[len(lines)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return program, lines
}

func TestCapturesAreFoundInAProgramThatWasNotTunedOn(t *testing.T) {
	model := minilm.NewEmbedder()
	if _, err := model.Embed([]string{"hello"}); err != nil {
		t.Skip("needs the embedding model: continuum model download")
	}
	if *refit != "" {
		fmt.Printf("%.1f\n", fitWeights(observe(t, model, strings.Split(*refit, ","))))
	}
	program, lines := labelledProgram(t, "testdata/programs/shop", -1)
	var declarations, right, others, refused float64
	for _, line := range lines {
		m := NewSession(program, model).Match(line.Text)
		if line.Value == nil {
			others, refused = others+1, refused+indicator(!m.Matched)
		} else {
			declarations++
			right += indicator(m.Matched && m.phrase.meaning.is(*line.Value) && maps.EqualFunc(line.Captures, m.values(), sameCapture))
		}
	}
	if right/declarations < 0.75 || refused/others < 0.8 {
		t.Errorf("got %v of %v right, and %v of %v refused", right, declarations, refused, others)
	}
}

// An observation is the hypotheses for one sentence, and which are right. If none is, it means nothing.
type observation struct {
	hypotheses []hypothesis
	right      []bool
	none       bool
}

// observe also tries each program with few examples, so that the weights suit small programs.
func observe(t *testing.T, model Embedder, paths []string) (observations []observation) {
	for _, path := range paths {
		for _, examples := range []int{-1, 1} {
			program, lines := labelledProgram(t, path, examples)
			for _, line := range lines {
				o := observation{hypotheses: NewSession(program, model).Match(line.Text).hypotheses, none: line.Value == nil}
				usable := o.none
				for _, h := range o.hypotheses {
					right := !o.none && program.meanings[h.meaning].is(*line.Value) && maps.EqualFunc(line.Captures, h.values(), sameCapture)
					o.right, usable = append(o.right, right), usable || right
				}
				if usable {
					observations = append(observations, o)
				}
			}
		}
	}
	return observations
}

// fitWeights maximises the likelihood by Adam, with a pull towards the present weights.
func fitWeights(observations []observation) evidence {
	const steps, rate, pull = 500, 0.1, 0.05
	start := evidenceWeights()
	weights := start
	var mean, square evidence
	for step := 1.0; step <= steps; step++ {
		var gradient evidence
		for _, o := range observations {
			all, right, odds := 1.0, indicator(o.none), make([]float64, len(o.hypotheses))
			for i := range o.hypotheses {
				odds[i] = math.Exp(o.hypotheses[i].evidence.weighed(&weights))
				all, right = all+odds[i], right+indicator(o.right[i])*odds[i]
			}
			for i := range o.hypotheses {
				for k, v := range &o.hypotheses[i].evidence {
					gradient[k] += v * odds[i] * (1/all - indicator(o.right[i])/right)
				}
			}
		}
		for k, slope := range gradient {
			slope += pull * (weights[k] - start[k])
			mean[k], square[k] = 0.9*mean[k]+0.1*slope, 0.99*square[k]+0.01*slope*slope
			weights[k] -= rate * mean[k] / (math.Sqrt(square[k]/(1-math.Pow(0.99, step))) + 1e-8)
		}
	}
	return weights
}
