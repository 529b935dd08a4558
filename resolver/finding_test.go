package resolver_test

import (
	"strings"
	"testing"

	"continuum/lang"
	"continuum/resolver"
)

const podEntities = `const registries = ["ghcr.io/"]
fn trusted(image: text) = any(registries, image startsWith #)
entity E {
	main: sequence(Container) from "spec.containers"
	init: sequence(Container) from "spec.initContainers" = []
	labels: map(text) from "metadata.labels" = {}
	replicas: integer from "spec.replicas" = 1
	host_pid: boolean from "spec.hostPID" = false
	on: either(text, sequence(text), map(any))
	actions: one_or_many(text) from "Action"
	owner: optional text from "metadata.owner"
	let containers = concat(main, init)
	let triggers = on.text != nil ? [on.text] : (on.list ?? keys(on.map))
	let old = filter(containers, .image endsWith ":latest")
}
entity Container {
	image: text
	ports: sequence(integer) = []
	non_root: boolean from "securityContext.runAsNonRoot" = false
	size: integer
	let tag = last(split(image, ":"))
}`

const pod = `{"metadata": {"labels": {"a.b/c": "x"}}, "on": {"push": null}, "Action": "*", "spec": {"hostPID": true,
	"containers": [{"image": "ghcr.io/a:1", "ports": [80, 22], "size": "big"}],
	"initContainers": [{"image": "shop:latest", "securityContext": {"runAsNonRoot": true}}]}}`

// findingsOf returns each finding as "path | text", on a line of its own.
func findingsOf(r *resolver.Resolution) string {
	var lines []string
	for _, finding := range r.Findings(0) {
		lines = append(lines, finding.Path.String()+" | "+finding.Text)
	}
	return strings.Join(lines, "\n")
}

func TestAFindingNamesTheDocumentsOwnPath(t *testing.T) {
	const latest = `spec.initContainers[0].image | spec.initContainers[0].image = "shop:latest"`
	for expression, want := range map[string]string{
		`none(containers, .image endsWith ":latest")`: latest + ` ends with ":latest"`,
		`len(old) == 0`: latest + ` ends with ":latest"`,
		`none(map(containers, .image), # contains "latest")`:             latest + ` contains "latest"`,
		`all(containers, .tag != "latest")`:                              latest + `: tag = "latest" equals "latest"`,
		`"SHOP:LATEST" not in map(containers, upper(.image))`:            latest + ` gives "SHOP:LATEST"`,
		`all(containers, trusted(.image))`:                               latest + `: image startsWith # is false for every element of registries (with image = "shop:latest")`,
		`all(filter(containers, len(.ports) > 0), all(.ports, # != 22))`: `spec.containers[0].ports[1] | spec.containers[0].ports[1] is 22`,
		`all(containers, .image == "x" or .non_root)`: `spec.containers[0].securityContext.runAsNonRoot | ` +
			`spec.containers[0].securityContext.runAsNonRoot is absent, so false, and spec.containers[0].image = "ghcr.io/a:1" is not "x"`,
		`replicas >= 2 and not host_pid`: "spec.replicas | spec.replicas (absent, so 1) is not >= 2\nspec.hostPID | spec.hostPID is true",
		`owner != nil`:                   `metadata.owner | metadata.owner is absent`,
		`"push" not in triggers`:         `on.push | on.push is present`,
		`"*" not in actions`:             `Action | Action is "*"`,
		`"team" in labels`:               `metadata.labels | metadata.labels = {"a.b/c": "x"} does not have "team"`,
		`all(values(labels), # == "y")`:  `metadata.labels["a.b/c"] | metadata.labels["a.b/c"] = "x" is not "y"`,
		`all(containers, .size > 0)`:     `spec.containers[0].size | spec.containers[0].size is "big", which is not a whole number of at most 64 bits`,
		`1 > 2`:                          ` | 1 > 2 is false`,
	} {
		resolutions, err := ruleOn(t, podEntities, expression).Resolve([]byte(pod), resolver.Options{Entity: "E"})
		if err != nil {
			t.Fatal(err)
		}
		if got := findingsOf(&resolutions[0]); got != want {
			t.Errorf("%s\n got %s\nwant %s", expression, got, want)
		}
	}
}

func TestAFixedFormHasAFindingAndAPlainMessage(t *testing.T) {
	for rule, want := range map[string]string{
		"E.n must remain <= 2":                          "= 3 is not <= 2",
		"E.n must remain below 2":                       "= 3 is not < 2",
		"E.n must remain within range(0 .. 2)":          "= 3 is not within 0 .. 2",
		"E.n must equal E.m":                            "= 3 is not m = 4",
		"E.twice must equal 1":                          "= 3: twice = 6 is not 1",
		"if E.n > 1 then require review before release": "= 3 is > 1, so review is required before release",
	} {
		compiled, err := lang.Compile("p.pi", []byte(`entity E { n: integer from "a.n"  m: integer  name: text  let twice = 2 * n }
			constraint R { message: "{name} has {n}."  rule: `+rule+" }"), lang.Options{})
		if err != nil {
			t.Fatal(err)
		}
		r := resolve(t, resolver.New(compiled), `{"a": {"n": 3}, "m": 4, "name": "we\nb"}`, "")
		if got := findingsOf(r); got != "entity_state.a.n | entity_state.a.n "+want {
			t.Errorf("%s\n got %s\nwant %s", rule, got, want)
		}
		if got := string(r.AppendMessage(nil, 0)); got != `we\nb has 3.` {
			t.Errorf("got the message %s", got)
		}
	}
}
