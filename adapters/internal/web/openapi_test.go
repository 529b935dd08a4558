package web

import (
	"maps"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
)

type schema struct {
	Ref        string             `json:"$ref"`
	Properties map[string]*schema `json:"properties"`
	Items      *schema            `json:"items"`
	Enum       []string           `json:"enum"`
}

type content struct {
	Content map[string]struct {
		Schema *schema `json:"schema"`
	} `json:"content"`
}

func (c content) schema() *schema { return c.Content["application/json"].Schema }

type parameter struct {
	Ref  string `json:"$ref"`
	Name string `json:"name"`
	In   string `json:"in"`
}

type description struct {
	Paths map[string]map[string]struct {
		Parameters []parameter        `json:"parameters"`
		Request    content            `json:"requestBody"`
		Responses  map[string]content `json:"responses"`
	} `json:"paths"`
	Components struct {
		Schemas    map[string]*schema   `json:"schemas"`
		Parameters map[string]parameter `json:"parameters"`
	} `json:"components"`
}

func described() (d description) {
	check(json.Unmarshal(must(os.ReadFile("openapi.json")), &d))
	return d
}

func nameIn(ref string) string { return ref[strings.LastIndex(ref, "/")+1:] }

func sameNames(t *testing.T, what string, inCode, inDescription []string) {
	t.Helper()
	slices.Sort(inCode)
	slices.Sort(inDescription)
	if !slices.Equal(inCode, inDescription) {
		t.Errorf("%s: the code has %v, and openapi.json has %v", what, inCode, inDescription)
	}
}

// compare holds the members of a schema to those of a Go type, at every depth that it describes.
func (d description) compare(t *testing.T, where string, s *schema, typ reflect.Type) {
	if s.Ref != "" {
		where, s = nameIn(s.Ref), d.Components.Schemas[nameIn(s.Ref)]
	}
	for typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	switch {
	case typ == reflect.TypeFor[jsontext.Value]():
	case s.Items != nil:
		d.compare(t, where, s.Items, typ.Elem())
	case s.Properties != nil:
		sameNames(t, where, membersOf(typ), slices.Collect(maps.Keys(s.Properties)))
		for _, field := range reflect.VisibleFields(typ) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); s.Properties[name] != nil {
				d.compare(t, where+"."+name, s.Properties[name], field.Type)
			}
		}
	}
}

func TestTheDescriptionHasEveryOperationParameterAndMember(t *testing.T) {
	d := described()
	var inCode, inDescription []string
	for path, methods := range d.Paths {
		for method := range methods {
			inDescription = append(inDescription, strings.ToUpper(method)+" "+path)
		}
	}
	for _, op := range new(Server).operations() {
		inCode = append(inCode, op.method+" "+op.path)
		own := d.Paths[op.path][strings.ToLower(op.method)]
		names := map[string][]string{}
		for _, p := range own.Parameters {
			if p.Ref != "" {
				p = d.Components.Parameters[nameIn(p.Ref)]
			}
			names[p.In] = append(names[p.In], p.Name)
		}
		sameNames(t, op.path, op.parameters, names["query"])
		var wildcards []string
		for _, match := range regexp.MustCompile(`{(\w+)}`).FindAllStringSubmatch(op.path, -1) {
			wildcards = append(wildcards, match[1])
		}
		sameNames(t, op.path, wildcards, names["path"])
		if op.takes != nil {
			d.compare(t, op.path, own.Request.schema(), op.takes)
		}
		if op.gives != nil {
			d.compare(t, op.path, own.Responses["200"].schema(), op.gives)
		}
	}
	sameNames(t, "operations", inCode, inDescription)
	for name, conditions := range map[string][]runs.Condition{"SystemCondition": board.SystemConditions(), "InstanceCondition": logindex.InstanceConditions()} {
		var words []string
		for _, condition := range conditions {
			words = append(words, string(condition))
		}
		sameNames(t, name, words, d.Components.Schemas[name].Enum)
	}
	for _, condition := range runs.Conditions() {
		if !slices.Contains(board.SystemConditions(), condition) {
			t.Errorf("a run may be %s, and the dashboard does not know it", condition)
		}
	}
}

func TestEveryAnswerFitsItsSchema(t *testing.T) {
	s, d, compiler := busySite(t), described(), jsonschema.NewCompiler()
	check(compiler.AddResource("openapi.json", must(jsonschema.UnmarshalJSON(strings.NewReader(s.expect(200, "", api+"/openapi.json", ""))))))
	fits := func(s *schema, text string) error {
		return must(compiler.Compile("openapi.json" + s.Ref)).Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(text))))
	}
	bodies := map[string]string{
		"check":     `{"policy": "policies/refunds/policy.pi", "entity": "Request", "state": ` + refundOf("c9", 900) + `, "persist": true, "state_path": "new/state.json"}`,
		"try":       `{"policy": "policies/refunds/policy.pi", "entity": "Request", "document": "customer: c1"}`,
		"reach":     `{"policy": "policies/founder/policy.pi"}`,
		"decisions": `{"act": "decline", "review": 8, "by": "me", "reason": "why"}`,
	}
	for _, fill := range []*strings.Replacer{
		strings.NewReplacer("{system}", "shop%2Feu", "{record}", "7", "{instance}", s.instance("c1").ID),
		strings.NewReplacer("{system}", "old", "{record}", "2026-03-01_090000.txt", "{instance}", "none"),
	} {
		for _, op := range s.server.operations() {
			own, body, path := d.Paths[op.path][strings.ToLower(op.method)], bodies[nameIn(op.path)], fill.Replace(op.path)
			status, answer := s.ask(path, body, "Authorization", "Bearer "+reviewerWord)
			want := own.Responses["200"].schema()
			if refused := strings.Contains(path, "/old/") && (body != "" || strings.HasSuffix(path, "none")); refused != (status != http.StatusOK) {
				t.Errorf("%s: got %d %s", path, status, answer)
			} else if refused {
				want = &schema{Ref: "#/components/schemas/Errors"}
			}
			if op.plain != nil {
				continue
			}
			if err := fits(want, answer); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			if body != "" {
				check(fits(own.Request.schema(), body))
			}
		}
	}
}
