package tests

import (
	"crypto/rand"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

// A search is a site that governs indices of a real server. In what it is given, @ stands for a name of its own.
type search struct {
	*site
	url, name string
}

func newSearch(t *testing.T) *search {
	s := &search{url: os.Getenv("CONTINUUM_TEST_OPENSEARCH"), name: strings.ToLower(rand.Text())[:8]}
	if s.url == "" {
		t.Skip("CONTINUUM_TEST_OPENSEARCH is not set; source .ci/opensearch to start a server")
	}
	s.site = newSite(t, "5 minutes", "")
	s.do(0, "init elastic")
	return s
}

func (s *search) named(text string) string { return strings.ReplaceAll(text, "@", s.name) }

func (s *search) call(method, path, body string) {
	s.Helper()
	request, _ := http.NewRequest(method, s.url+s.named(path), strings.NewReader(s.named(body)))
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer reply.Body.Close()
	if text, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusOK {
		s.Fatalf("%s %s: %s", method, path, text)
	}
}

func (s *search) create(index, more string) {
	s.Helper()
	s.call("PUT", "/"+index, `{"settings":{"number_of_replicas":0}`+more+`}`)
}

// govern records a baseline, and writes the configuration.
func (s *search) govern(index, more string) {
	s.do(0, s.named("observe elastic --bootstrap --url "+s.url+" --index "+index), "Commit that file")
	s.write("continuum.yaml", s.named(`{notify: [webhook: "${HOOK}"], systems: [{name: shop, policy: elastic.pi, observe: {elastic: {url: "`+s.url+`", index: "`+index+`"}}`+more+`}]}`))
}

const productFields = `,"mappings":{"properties":{"sku":{"type":"keyword"},"price":{"type":"scaled_float","scaling_factor":100},"größe":{"type":"text"}}}`

func TestElasticDriftNamesItsFieldsAndFreezes(t *testing.T) {
	s := newSearch(t)
	s.do(2, s.named("observe elastic --url "+s.url+" --index @"), "--bootstrap")
	s.do(2, s.named("observe elastic --bootstrap --url "+s.url+" --index @"), "no such index")
	s.create("@", productFields)
	s.govern("@", "")
	s.do(0, "run", "passing")
	s.call("DELETE", "/@", "")
	s.create("@", `,"mappings":{"properties":{"sku":{"type":"long"},"größe":{"type":"text"},"maker":{"properties":{"id":{"type":"long"}}}}}`)
	s.do(0, "observe elastic --url "+s.url, `"fields_added":["maker","maker.id"],"fields_removed":["price"],"fields_retyped":["sku"]`)
	s.do(1, "run", "frozen", "removed price; retyped sku (keyword to long); added maker, maker.id")
	s.call("POST", "/@/_close", "")
	s.do(1, "run", "closed or gone")
	s.call("POST", "/@/_open", "")
	s.govern("@", ", runs_to_recover: 1")
	s.do(0, "review clear --all --by oncall --reason planned"+shopState)
	s.do(0, "run")
	s.wantHeard("alert frozen, alert frozen, recovered passing")
}

func TestTheShippedPolicyFailsOnARedIndex(t *testing.T) {
	s := newSearch(t)
	s.create("@", "")
	s.govern("@", "")
	s.call("PUT", "/@/_settings", `{"number_of_replicas":1}`)
	s.do(1, "run", "warning", "yellow. Shards with no node: 1")
	s.do(0, "run --fail-on flag")
	s.wantHeard("")
	s.call("DELETE", "/@", "")
	s.do(1, "run", "closed or gone")
	s.call("PUT", "/@?wait_for_active_shards=0", `{"settings":{"index.routing.allocation.require._name":"no-such-node"}}`)
	s.until("a red index", func() bool { return strings.Contains(s.do(0, "observe elastic --url "+s.url), `"health":"red"`) })
	s.do(1, "run --fail-on escalate", "PrimariesAssigned", "red")
	s.wantHeard("alert violated, alert violated")
}

func TestElasticPatternsAliasesAndLists(t *testing.T) {
	s := newSearch(t)
	s.create("@-1", productFields+`,"aliases":{"live@":{}}`)
	s.create("other@", "")
	s.govern("@-*,other@", "")
	s.create("@-2", productFields)
	s.do(0, "run", "3 documents")
	s.call("POST", "/_aliases", `{"actions":[{"remove":{"index":"@-1","alias":"live@"}},{"add":{"index":"@-2","alias":"live@"}}]}`)
	s.do(1, "run", s.named(`lost the aliases ["live@"]`))
	s.call("POST", "/@-2/_close", "")
	s.call("DELETE", "/other@", "")
	s.do(1, "run", s.named(`"@-2": IndexIsThere`), s.named(`"other@": IndexIsThere`))
	s.call("POST", "/@-2/_open", "")

	if err := os.Remove(s.path("baseline.json")); err != nil {
		t.Fatal(err)
	}
	s.govern("live@", ", set: {rolling: true}, state: rolling/state.json")
	s.create("@-3", productFields+`,"aliases":{"live@":{}}`)
	s.call("DELETE", "/@-2", "")
	s.do(0, "run", "2 documents")
	s.call("DELETE", "/@-3", "")
	s.do(1, "run", "closed or gone")
}

func TestElasticDataStreams(t *testing.T) {
	s := newSearch(t)
	s.call("PUT", "/_index_template/@", `{"index_patterns":["@"],"data_stream":{},"template":{"settings":{"number_of_replicas":0}}}`)
	s.call("PUT", "/_data_stream/@", "")
	s.govern("@", "")
	s.call("POST", "/@/_rollover", "")
	s.do(0, "run", "2 documents")
}

func TestABaselineOfV02KeepsItsMeaning(t *testing.T) {
	sample, policy := shared(t, "samples/elastic/baseline.json"), shared(t, "samples/elastic/ir.json")
	s := newSearch(t)
	s.create("governed-index", "")
	t.Cleanup(func() { s.call("DELETE", "/governed-index", "") })
	observe := "observe elastic --url " + s.url + " --baseline "
	s.write("seen.json", s.do(0, observe+sample, `"schema_intact":false`, "cannot name the fields"))
	s.do(1, "check "+policy+" seen.json", "freeze + escalate")

	s.write("old.json", `{"index": "governed-index", "mapping_hash": "d27518ce0e5186dd5dde9ef55922a2d0"}`)
	s.write("seen.json", s.do(0, observe+"old.json"))
	s.do(0, "check "+policy+" seen.json")
	s.do(0, observe+"old.json --bootstrap", "d27518ce0e5186dd5dde9ef55922a2d0")
}
