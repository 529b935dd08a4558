package infer_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/authoring/infer"
	"continuum/lang"
	"continuum/lang/schema"
	"continuum/resolver"
)

func randomValue(random *rand.Rand, depth int) any {
	keys := []string{"name", "Name", "in", "a.b", "x/y", "labels", "0", "é", "items", "hostPID", "", "let", "nil", "a[0]"}
	switch kind := random.IntN(8); {
	case depth == 0 || kind < 2 && depth < 4:
		object := map[string]any{}
		for range random.IntN(4) {
			object[keys[random.IntN(len(keys))]] = randomValue(random, depth+1)
		}
		return object
	case kind == 2 && depth < 4:
		list := []any{}
		for range random.IntN(3) {
			list = append(list, randomValue(random, depth+1))
		}
		return list
	}
	return []any{"text", 1, 1.5, true, nil}[random.IntN(5)]
}

func TestInferredEntitiesCompileAndReadTheirSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var shape infer.Shape
		var samples [][]byte
		for range 1 + random.IntN(3) {
			sample, err := json.Marshal(randomValue(random, 0), json.Deterministic(true))
			if err == nil {
				err = shape.Add(sample)
			}
			if err != nil {
				t.Fatal(err)
			}
			samples = append(samples, sample)
		}
		source := new(infer.Writer).Entity("Sample", "", &shape)
		rule := "true"
		for line := range strings.Lines(strings.Split(source, "}")[0]) {
			// A key that is nearly another is for the author to settle, and leaves an absent field undecided.
			if name, typ, isField := strings.Cut(line, ": "); isField && !strings.HasPrefix(typ, "optional") {
				rule += " and len([" + name + "]) == 1"
			}
		}
		compiled, err := lang.Compile("p.pi", []byte(source+"constraint R { rule: Sample must satisfy "+rule+" }"), lang.Options{})
		if err != nil && rule != "true" {
			t.Fatalf("%s\n%s\n%v", samples, source, err)
		}
		for i := 0; i < len(samples) && err == nil; i++ {
			resolutions, err := resolver.New(compiled).Resolve(samples[i], resolver.Options{Entity: "Sample", File: true})
			if err != nil || resolutions[0].Verdict != resolver.Passed {
				t.Fatalf("%s is not read by\n%s\n%v", samples[i], source, err)
			}
		}
	}
}

func TestFieldsOfASchemaUnderAPath(t *testing.T) {
	described, err := schema.Parse([]byte(`{"type": "object", "required": ["name"], "properties": {
		"name": {"type": "string"}, "tree": {"$ref": "#"}, "port": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
		"tags": {"type": ["string", "array"], "items": {"type": "string"}}, "env": {"additionalProperties": {"type": "number"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(new(infer.Writer).Fields(infer.FromSchema(described), []string{"input"}, "name"), "\n")
	for _, want := range []string{
		`input_name: text from "input.name"`, `env: optional map(number) from "input.env"`,
		`port: optional scalar from "input.port"`, `tags: optional one_or_many(text) from "input.tags"`, `tree: optional any`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in\n%s", want, got)
		}
	}
}
