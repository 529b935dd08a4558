package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"continuum/lang/program"
)

func TestSampleIsRead(t *testing.T) {
	t.Setenv("ES_URL", "https://es.example.com:9200\n")
	t.Setenv("TOKEN", "long-enough")
	t.Setenv("ALERT_URL", "https://example.com/alerts")
	c, err := Load("testdata")
	if err != nil {
		t.Fatal(err)
	}
	search, shop, probe, refunds := c.Systems[0], c.Systems[1], c.Systems[2], c.Systems[3]
	for rule, holds := range map[string]bool{
		"paths are beside the file":    search.Policy == filepath.FromSlash("testdata/policies/search.pi") && search.Observe.Baseline == filepath.FromSlash("testdata/baseline.json"),
		"the state has a default":      search.State.State == filepath.FromSlash("testdata/.continuum/search/state.json"),
		"variables are replaced":       search.Observe.URL.Host == "es.example.com:9200" && shop.Observe.Headers["Authorization"] == "Bearer long-enough",
		"a merge fills the gaps":       shop.Name == "shop" && shop.Policy == search.Policy && shop.Observe.Kind == HTTP,
		"times take both forms":        shop.StaleAfter == 15*time.Minute && shop.Timeout == 5*time.Second && search.Timeout == DefaultTimeout && probe.StaleAfter == Never,
		"$${ stands for itself":        slices.Equal(probe.Observe.Command, []string{"sh", "-c", "echo ${HOME}", ""}),
		"a database goes by the name":  probe.State.System == "probe" && probe.Set["LIMIT"] == "5",
		"an observer is optional":      refunds.Observe == nil && shop.AlertOn == program.Flag,
		"Slack is known by its host":   !c.Notify[0].Slack && c.Notify[1].Slack,
		"a variable's value is hidden": c.Conceal("no long-enough") == "no ${TOKEN}",
	} {
		if !holds {
			t.Errorf("not so: %s", rule)
		}
	}
}

func TestListingNeedsNoSecrets(t *testing.T) {
	for _, name := range []string{"ES_URL", "TOKEN", "ALERT_URL"} {
		t.Setenv(name, "")
	}
	if systems, err := LoadSystems("testdata"); err != nil || len(systems) != 4 || systems[0].Observe.Kind != Elastic {
		t.Errorf("got %v, %v", systems, err)
	}
	if _, err := LoadSystems(t.TempDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with no file, got %v", err)
	}
}

func TestMistakesHaveTheirLineAndFix(t *testing.T) {
	const start = "systems:\n  - name: a\n    policy: a.pi\n"
	const secret = "hunter" + "2"
	t.Setenv("UNSET", "")
	for text, want := range map[string]string{
		"":                        ":1: no system is listed",
		"system:\n  - name: a\n":  `:1:1: the file has no setting "system"; did you mean systems?`,
		"version: 2\n" + start:    ":1:10: this release reads version 1",
		"systems:\n  name: a\n":   ":2:3: systems is a list, as in - {name",
		"systems:\n  - name: a\n": ":2:5: a system needs its policy; add policy: search.pi",
		"systems:\n  - {name: ../a, policy: a}\n":  ":2:12: a name is up to 128 letters",
		"systems:\n\t- name: a\n":                  "spaces, not tabs",
		start + "    polcy: b\n":                   ":4:5: a system has no setting \"polcy\"; did you mean policy?",
		start + "    policy: b\n":                  `:4:5: "policy" is already given on line 3`,
		start + "    state:\n":                     ":4:11: state is empty",
		start + "    state: ~/s.json\n":            ":4:12: ~ is not expanded here; write ${HOME}",
		start + "    state: mysql://db/x\n":        ":4:12: state is the path",
		start + "    system: b\n":                  ":4:13: system names a state within a database",
		start + "    observe:\n":                   ":4:13: observe takes keys and values",
		start + "    observe: {file: a, repo: .}":  ":4:14: observe takes exactly one of",
		start + "    observe: {command: a --b}":    ":4:24: command is a list, as in",
		start + "    observe: {command: []}":       ":4:24: command is empty",
		start + "    observe: {http: a.test/x}":    ":4:21: http: the address must start with https://",
		start + "    observe: {http: ${UNSET}}":    `put "${NAME}" in quotes`,
		start + "    observe: {http: $URL}":        ":4:21: write a variable as ${NAME}, with its braces",
		start + `    observe: {http: "${UNSET}"}`:  ":4:21: the variable UNSET is not set",
		start + `    observe: {http: "${A:-b}"}`:   ":4:21: write a variable as ${NAME}",
		start + "    observe: {elastic: {url: x}}": ":4:24: elastic needs its index; add index: products",
		start + "    timeout: 30\n":                ":4:14: timeout is a length of time above zero, with its unit",
		start + "    stale_after: 1 hour\n":        ":4:18: stale_after is for a system with observe",
		start + "    alert_on: flg\n":              `:4:15: alert_on cannot be "flg"; did you mean flag?`,
		start + "  - {name: A, policy: b}\n":       ":4:5: the system on line 2 has this name too",

		start + "  - {name: b, policy: b, state: x/../.continuum/state.json}\n":   ":4:5: the system on line 2 has this state too; give",
		start + "  - {name: b, policy: b}\n":                                      ":4:5: the system on line 2 has this state too, which is that of a gate",
		start + "\tstate: s.json\n":                                               ":4: bad YAML: found a tab",
		start + "---\nnotify: []\n":                                               `:5:1: a second document starts here, and the file holds one; remove the "---"`,
		start + "    state: postgres://u:" + secret + "/x@db/x\n":                 ":4:12: the PostgreSQL URL cannot be used",
		start + "notify:\n  - https://a.test/" + secret + "\n":                    ":5:5: an entry of notify takes keys and values",
		start + "notify:\n  - webhook: https://u:" + secret + "/x@a.test\n":       ":5:14: webhook: the address cannot be read",
		start + "notify:\n  - webhook: http://a.test\n  - webhook: http://a.test": ":6:5: this address is already listed",
	} {
		path := filepath.Join(t.TempDir(), FileName)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	sample, err := os.ReadFile("testdata/" + FileName)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(sample))
	f.Add("systems: [&a {<<: *a, name: a, policy: p, observe: {command: [x], <<: [*a]}}]\nnotify: [slack: 'http://a.test']")
	for _, name := range []string{"ES_URL", "TOKEN", "ALERT_URL"} {
		f.Setenv(name, "https://a.test/"+name)
	}
	path := filepath.Join(f.TempDir(), FileName)
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := Load(path)
		if err != nil {
			return
		}
		for _, s := range c.Systems {
			o := s.Observe
			if s.Name == "" || s.Policy == "" || s.State.State == "" || s.Timeout <= 0 || o != nil && o.URL == nil && o.Path == "" || o != nil && o.Kind == Command && o.Command[0] == "" {
				t.Errorf("it took %+v, with %+v", s, o)
			}
		}
		if len(c.Systems) == 0 || slices.ContainsFunc(c.Notify, func(c Channel) bool { return c.URL == nil }) {
			t.Errorf("it took %+v", c)
		}
	})
}
