package web

import (
	"html"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/workspace"
	"continuum/resolver/reach"
)

const twoRegistries = `entity Counter { n: integer(0 .. 3) = 0  lit: boolean = false }
registry Even {
    entity: Counter  coverage: complete
    transition Jump { requires: n < 2  effect: n += 2 }
    transition Light { effect: lit = true }
    ending Three: n == 3
    goal Both: lit and n == 1
}
registry Any {
    entity: Counter  coverage: complete
    transition Step { requires: n < 3  effect: n += 1 }
    goal One: n == 1
    goal Two: n == 2
}
`

func (s *site) play(words string, fields ...string) string {
	s.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	return s.expect(200, words, "/playground", form.Encode(), "Content-Type", formType)
}

func TestTheAPIPagesExamplesWorkAsRendered(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	s := busySite(t)
	var answers string
	examples := regexp.MustCompile(`(?s)<pre class="code example"[^>]*>(.*?)</pre>`).FindAllStringSubmatch(s.expect(200, "", "/api", ""), -1)
	for _, example := range examples {
		command := exec.Command("sh", "-c", html.UnescapeString(example[1]))
		command.Env = append(os.Environ(), "no_proxy=*", "NO_PROXY=*")
		answer, err := command.CombinedOutput()
		var refusal struct {
			Errors []string `json:"errors"`
		}
		if err != nil || json.Unmarshal(answer, &refusal) != nil || refusal.Errors != nil {
			t.Errorf("%s: %v\n%s", command.Args[2], err, answer)
		}
		answers += string(answer)
	}
	for _, want := range []string{`"passed":false,"verdict":"failed"`, `"passed":true`, `"verdict":"reachable"`, `"name":"shop/eu"`} {
		if !strings.Contains(answers, want) {
			t.Errorf("none of the %d examples answers %s", len(examples), want)
		}
	}
}

func TestThePlaygroundRunsThePolicysTests(t *testing.T) {
	s := emptySite(t).start()
	s.play("1 test passed", "source", firstPolicy)
	s.play(`data-line="18"`, "source", strings.Replace(firstPolicy, "<= 200", "<= 300", 1))
	dear := strings.Replace(s.read("policies/ferry/policy.pi"), "ticket_price = 8", "ticket_price = 21", 1)
	s.expect(200, "failed</span>", "/playground?policy=policies/ferry/policy.pi", url.Values{"source": {dear}}.Encode(), "Content-Type", formType)
}

func TestThePlaygroundTakesABareDocumentAsJSONOrYAML(t *testing.T) {
	s := emptySite(t).start()
	for _, document := range []string{`{"amount": 250}`, "amount: 250", "{amount: 250}", "---\r\n# a note\r\namount: 250\r\n", "\ufeff{ \"amount\": 250}"} {
		s.play("A refund of 250 needs a person", "source", firstPolicy, "document", document)
	}
}

func TestADeclarationThatDoesNotStandGivesNoPass(t *testing.T) {
	s := emptySite(t).start()
	const said = "ask me before spending more than 80"
	fields := []string{"source", string(must(os.ReadFile("../authoring/starter/kinds/rift/rift.rift"))), "entity", "Purchase", "document", `{"amount": 500}`, "declarations", said}
	page := s.play("which does not stand", fields...)
	if strings.Contains(page, "</i>Passed") || strings.Contains(page, "</i>Understood") {
		t.Errorf("it passes:\n%s", page)
	}
	if strings.Contains(page, "Could not be matched by meaning") {
		t.Skip("confirming a guess needs the model")
	}
	s.play(`name="confirmed" value="`+said, fields...)
	s.play("</i>Failed", append(fields, "confirmed", said)...)
}

func TestThePlaygroundExploresEveryRegistryAndKeepsItsGoal(t *testing.T) {
	s := emptySite(t).start()
	page := s.play("The ending Three", "source", twoRegistries, "goal", "", "viewing", "Any.Two")
	if !strings.Contains(page, "The goal Two") {
		t.Errorf("the second registry is missing, or has lost its goal:\n%s", page)
	}
	s.write("two.pi", twoRegistries)
	s.expect(200, "registry=Any", "/registry?policy=two.pi", "")
	s.expect(422, `href="/policies">Go back`, "/registry?policy=two.pi&registry=None", "")
}

func TestTheGraphCallsReachedOnlyWhatTheSearchReached(t *testing.T) {
	s := emptySite(t).start()
	got := map[string]reach.Standing{}
	for _, node := range must(s.server.board.Survey(t.Context(), workspace.Source{Text: twoRegistries}, "Even")).Nodes {
		got[node.Name] = node.Standing
	}
	if got["n == 3"] != reach.StandingBlocked || got["n == 1"] == reach.StandingEstablished || got["lit"] != reach.StandingEstablished || got["Jump"] != reach.StandingEstablished {
		t.Errorf("got %v", got)
	}
}

func TestAnAnalysisCountsAsABrowserDoes(t *testing.T) {
	s := emptySite(t).start()
	source := "\ufeff// é 😀\nentity E { n: number }\nconstraint C { rule: E must satisfy m > 1  on_violation: flag }"
	var found analysis
	check(json.Unmarshal([]byte(s.expect(200, "", "/playground/analysis", url.Values{"source": {source}}.Encode(), "Content-Type", formType)), &found))
	units := utf16.Encode([]rune(source))
	text := func(e extent) string { return string(utf16.Decode(units[e.Start:e.End])) }
	if len(found.Words) < 2 || len(found.Problems) != 1 {
		t.Fatalf("got %+v", found)
	}
	if got := []string{text(found.Words[0].extent), text(found.Words[1].extent), text(found.Problems[0].extent)}; !slices.Equal(got, []string{"// é 😀", "entity", "m"}) {
		t.Errorf("got %q", got)
	}
}

func TestASearchThatWasCutShortProvesNothing(t *testing.T) {
	s := emptySite(t).start()
	overflowing := strings.Replace(twoRegistries, "requires: n < 2  ", "", 1)
	s.play("Not proved, since the search was cut short. In the states that it saw, n peaks at 2", "source", overflowing, "goal", "")
	if page := s.play("n peaks at 2", "source", twoRegistries, "goal", ""); strings.Contains(page, "Not proved") {
		t.Errorf("a whole search is doubted:\n%s", page)
	}
}
