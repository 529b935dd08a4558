package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/adapters/store/file"
	"continuum/adapters/store/postgres"
	"continuum/lang/english"
	"continuum/lang/program"
)

const systemExample = "- {name: search, policy: search.pi, observe: {file: health.json}}"

func (r *reader) file(root *yaml.Node) {
	root = cmp.Or(root, &yaml.Node{Kind: yaml.MappingNode, Line: 1})
	top := r.mapping(root, "the file", "systems:", "version", "systems", "notify", "dashboard")
	if version := r.text(top["version"], "version"); version != "" && version != "1" {
		r.refuse(top["version"], "this release reads version 1 only; upgrade Continuum, or write version: 1")
	}
	names, states := map[string]int{}, map[service.Location]int{}
	for _, n := range r.list(top["systems"], "systems", systemExample, MaxSystems) {
		system := r.system(n)
		// Some file systems ignore case, and the name is a directory's.
		name, state := strings.ToLower(system.Name), system.State
		if state.System == "" {
			state.State, _ = file.Resolve(state.State) // if it cannot be, opening it says why
		}
		switch {
		case name == "":
		case names[name] > 0:
			r.refuse(n, "the system on line %d has this name too; give each its own", names[name])
		case states[state] > 0 && system.DefaultState && system.Observe == nil && system.Policy != "":
			r.refuse(n, "the system on line %d has this state too, which is that of a gate beside the policy; add observe, or name the state", states[state])
		case states[state] > 0 && state.State != "" && system.State.State != "":
			r.refuse(n, "the system on line %d has this state too; give each its own", states[state])
		}
		names[name], states[state], r.Systems = n.Line, n.Line, append(r.Systems, system)
	}
	if r.Systems == nil && r.problems == nil {
		r.refuse(cmp.Or(top["systems"], root), "no system is listed; under systems:, write %s", systemExample)
	}
	if r.statesOnly {
		return
	}
	r.Dashboard = "http://" + DefaultDashboard
	if address := r.url(top["dashboard"], "dashboard"); address != nil {
		if address.User != nil || address.RawQuery != "" {
			r.refuse(top["dashboard"], "every alert shows this address, so it must hold no login and no query")
		}
		r.Dashboard = strings.TrimSuffix(address.String(), "/")
	}
	for _, n := range r.list(top["notify"], "notify", `- webhook: "${ALERT_URL}"`, MaxChannels) {
		channel := r.channel(n)
		if channel.URL != nil && slices.ContainsFunc(r.Notify, func(c Channel) bool {
			return c.URL != nil && c.Slack == channel.Slack && c.URL.String() == channel.URL.String()
		}) {
			r.refuse(n, "this address is already listed; keep one")
		}
		r.Notify = append(r.Notify, channel)
	}
}

func (r *reader) system(n *yaml.Node) System {
	before := len(r.problems)
	m := r.mapping(n, "a system", systemExample, "name", "policy", "observe", "state", "system", "entity", "set", "timeout", "stale_after", "alert_on",
		"failures_to_alert", "runs_to_recover", "remind_every")
	r.require(n, m, before, "a system", "name: search", "policy: search.pi")
	s := System{
		Name: r.name(m["name"], "name"), Policy: r.path(m["policy"], "policy"), Entity: r.text(m["entity"], "entity"),
		Set: r.texts(m["set"], "set", "{LIMIT: 500}"), Observe: r.observer(m["observe"]),
		Timeout:         cmp.Or(r.duration(m["timeout"], "timeout"), DefaultTimeout),
		StaleAfter:      r.durationOrNever(m["stale_after"], "stale_after"),
		RemindEvery:     cmp.Or(r.durationOrNever(m["remind_every"], "remind_every"), DefaultRemindEvery),
		FailuresToAlert: cmp.Or(r.count(m["failures_to_alert"], "failures_to_alert"), DefaultFailuresToAlert),
		RunsToRecover:   cmp.Or(r.count(m["runs_to_recover"], "runs_to_recover"), DefaultRunsToRecover),
		AlertOn:         program.ParseEffect(r.choice(m["alert_on"], "alert_on", program.EffectNames()...)),
	}
	for _, key := range []string{"entity", "timeout", "stale_after", "alert_on", "failures_to_alert", "runs_to_recover"} {
		if m[key] != nil && m["observe"] == nil && len(r.problems) == before {
			r.refuse(m[key], "%s is for a system with observe; add that, or remove this", key)
		}
	}
	s.State, s.DefaultState = r.state(m, s.Name), m["state"] == nil
	if s.DefaultState && s.Observe == nil && s.Policy != "" {
		s.State, _ = service.GateState(s.Policy, service.Location{})
	}
	return s
}

// require refuses a mapping that lacks the key of an example, unless a misspelling may be the cause.
func (r *reader) require(n *yaml.Node, m members, problemsBefore int, what string, examples ...string) {
	if len(r.problems) > problemsBefore || m == nil {
		return
	}
	for _, example := range examples {
		if key, _, _ := strings.Cut(example, ":"); m[key] == nil {
			r.refuse(n, "%s needs its %s; add %s", what, key, example)
		}
	}
}

func (r *reader) name(n *yaml.Node, what string) string {
	const longest = 128
	name := r.text(n, what)
	if name != "" && (len(name) > longest || name[0] == '.' || strings.Trim(name, alphanumerics+"._-") != "") {
		r.refuse(n, "a %s is up to %d letters, digits, '.', '_' and '-', with no '.' first, as in search-eu", what, longest)
		return ""
	}
	return name
}

func (r *reader) state(m members, name string) service.Location {
	n, system := m["state"], r.name(m["system"], "system")
	place := r.text(n, "state")
	switch {
	case n == nil:
		place = filepath.Join(".continuum", name, "state.json")
	case store.IsURL(place):
		at := service.Location{State: place, System: cmp.Or(system, name)}
		if _, err := postgres.New(place, cmp.Or(at.System, "unnamed")); err != nil {
			r.refuse(n, "%v", err)
		}
		return at
	case strings.Contains(place, "://"):
		r.refuse(n, "state is the path of a state.json, or a postgres:// URL, and this is another kind of URL")
	case strings.HasSuffix(place, "/"):
		r.refuse(n, "state names a file, not a directory; add state.json")
	}
	if system != "" && place != "" {
		r.refuse(m["system"], "system names a state within a database, and this state is a file; remove it")
	}
	return service.Location{State: r.beside(n, place)}
}

// oneOf returns the one key, out of several alternatives, that a mapping has.
func (r *reader) oneOf(n *yaml.Node, what, example string, keys []string, others ...string) (members, string) {
	before := len(r.problems)
	m := r.mapping(n, what, example, slices.Concat(keys, others)...)
	given := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return m[key] == nil })
	if len(given) == 1 {
		return m, given[0]
	}
	if len(r.problems) == before {
		r.refuse(n, "%s takes exactly one of %s, as in %s", what, english.Choices(keys), example)
	}
	return m, ""
}

func (r *reader) observer(n *yaml.Node) *Observer {
	if n == nil {
		return nil
	}
	m, kind := r.oneOf(n, "observe", "{file: health.json}", []string{"file", "command", "http", "elastic", "repo"}, "input", "headers")
	o, value := &Observer{Kind: ObserverKind(kind)}, m[kind]
	if r.statesOnly || kind == "" {
		return o
	}
	switch o.Kind {
	case File, Repo:
		o.Path = r.path(value, kind)
	case Command:
		o.Path, o.Command = filepath.Dir(r.Path), r.command(value)
	case HTTP:
		o.URL, o.Headers = r.url(value, kind), r.headers(m["headers"])
	case Elastic:
		before := len(r.problems)
		elastic := r.mapping(value, kind, `{url: "${ES_URL}", index: products}`, "url", "index", "baseline", "env_prefix")
		r.require(value, elastic, before, kind, `url: "${ES_URL}"`, "index: products")
		o.URL, o.Index = r.url(elastic["url"], "url"), r.text(elastic["index"], "index")
		o.Variables = r.text(elastic["env_prefix"], "env_prefix")
		o.Baseline = cmp.Or(r.path(elastic["baseline"], "baseline"), r.beside(value, "baseline.json"))
	}
	if m["headers"] != nil && o.Kind != HTTP {
		r.refuse(m["headers"], "headers is for http; remove it")
	}
	o.Input = input.Format(r.choice(m["input"], "input", "json", "jsonl", "yaml"))
	if o.Input != "" && (o.Kind == Elastic || o.Kind == Repo) {
		r.refuse(m["input"], "input is for file, command and http; remove it")
	}
	return o
}

func (r *reader) command(n *yaml.Node) (words []string) {
	const example, mostWords = `[./probe, --json], or [sh, -c, "probe | jq .health"]`, 10_000
	for i, word := range r.list(n, "command", example, mostWords) {
		if i > 0 && word.Tag == "!!str" && word.Value == "" {
			words = append(words, "")
		} else {
			words = append(words, r.text(word, "a word of the command"))
		}
	}
	if n.Tag == "!!null" || n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
		r.refuse(n, "command is empty; write the program and its arguments, as in %s", example)
	}
	return words
}

func (r *reader) channel(n *yaml.Node) Channel {
	m, kind := r.oneOf(n, "an entry of notify", `- webhook: "${ALERT_URL}"`, []string{"webhook", "slack", "alertmanager"}, "headers")
	c := Channel{Slack: kind == "slack", URL: r.url(m[kind], kind), Headers: r.headers(m["headers"])}
	const alertsPath = "/api/v2/alerts"
	c.Alertmanager = kind == "alertmanager"
	if c.Alertmanager && c.URL != nil && !strings.HasSuffix(c.URL.Path, alertsPath) {
		c.URL = c.URL.JoinPath(alertsPath)
	}
	// Slack would take the plain form too, and format the values in it.
	c.Slack = c.Slack || c.URL != nil && strings.EqualFold(c.URL.Hostname(), "hooks.slack.com")
	return c
}
