// Package elastic reports the facts of Elasticsearch and OpenSearch indices:
// health, shards, aliases, and how each mapping differs from a baseline. Whether
// they are acceptable is for a policy to say.
package elastic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/plain"
)

// A Target is some indices of one cluster.
type Target struct {
	URL       *url.URL
	Index     string // indices, aliases, data streams and patterns, with commas between
	Baseline  string // a path
	Variables string // the prefix of those that hold credentials; empty for ES
}

// facts is the entity_state of one index.
type facts struct {
	Name       string `json:"index_name"`
	Exists     bool   `json:"exists"`
	Open       bool   `json:"open"`
	InBaseline bool   `json:"in_baseline"`
	NoneLeft   bool   `json:"none_left"` // the target matches no index at all

	Serverless    bool   `json:"serverless,omitzero"` // the cluster manages shards itself, and says nothing of them
	Health        string `json:"health,omitempty"`
	ReplicaHealth string `json:"replica_health"` // as v0.2 put it
	ShardsSynced  bool   `json:"shards_synced"`
	*Shards       `json:",inline"`

	Aliases        []string `json:"aliases"`
	AliasesAdded   []string `json:"aliases_added"`
	AliasesRemoved []string `json:"aliases_removed"`
	Drift          `json:",inline"`
}

// Shards counts those of one index.
type Shards struct {
	Primaries    int `json:"number_of_shards"`
	Replicas     int `json:"number_of_replicas"`
	Active       int `json:"active_shards"`
	Unassigned   int `json:"unassigned_shards"`
	Initialising int `json:"initializing_shards"`
	Relocating   int `json:"relocating_shards"`
}

type index struct {
	Aliases    object         `json:"aliases"`
	Mappings   jsontext.Value `json:"mappings"`
	DataStream string         `json:"data_stream"`
}

func (in index) aliases() []string { return slices.Sorted(maps.Keys(in.Aliases)) }

const openAndClosed = "expand_wildcards=open,closed"

func (t Target) indices(ctx context.Context, c *client) (map[string]index, error) {
	indices, err := get[map[string]index](ctx, c, openAndClosed+"&ignore_unavailable=true", t.Index)
	for name, in := range indices {
		if err == nil && in.Mappings.Kind() != '{' {
			err = fmt.Errorf("%s gave no mapping for %s", t.URL.Host, plain.Quoted(name))
		}
	}
	return indices, err
}

func (t Target) hash(ctx context.Context, c *client) (string, error) {
	reply, err := get[jsontext.Value](ctx, c, "", t.Index, "_mapping")
	if err != nil {
		return "", err
	}
	return mappingHash(reply)
}

// Observe returns a snapshot of each index that the target matches or the baseline holds.
func (t Target) Observe(ctx context.Context) ([][]byte, error) {
	baseline, err := t.baseline()
	if err != nil {
		return nil, err
	}
	c, err := t.connect()
	if err != nil {
		return nil, err
	}
	indices, err := t.indices(ctx, c)
	if err != nil {
		return nil, err
	}
	present, absent := t.split(indices)
	all, err := readHealth(ctx, c, present, indices)
	if err == nil && baseline.Version == 0 {
		err = t.compareHash(ctx, c, baseline, all)
	} else if err == nil {
		err = t.compare(baseline, indices, all)
	}
	if err != nil {
		return nil, err
	}
	absent = append(absent, baseline.Names()...)
	if len(indices)+len(absent) == 0 {
		absent = []string{t.Index}
	}
	for _, name := range absent {
		if all[name] == nil {
			all[name] = &facts{Name: name, InBaseline: true, NoneLeft: len(indices) == 0, Health: "red", ReplicaHealth: "degraded", Shards: new(Shards), Drift: Drift{Words: "the index is gone"}}
		}
	}
	return snapshots(all)
}

func snapshots(all map[string]*facts) (documents [][]byte, err error) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		state, err := json.Marshal(all[name])
		if err != nil {
			return nil, err
		}
		documents = append(documents, fmt.Appendf(nil, `{"trigger_type":"event","entity":"ElasticsearchIndex","entity_state":%s}`, state))
	}
	return documents, nil
}

// split separates out the plain names that match no index, since the health API would wait for them to appear.
func (t Target) split(indices map[string]index) (present string, absent []string) {
	known := map[string]bool{"_all": true}
	for name, in := range indices {
		known[name], known[in.DataStream] = true, true
		for alias := range in.Aliases {
			known[alias] = true
		}
	}
	var kept []string
	for part := range strings.SplitSeq(t.Index, ",") {
		// A single name that matched other indices is an alias for them, such as a data stream's.
		if known[part] || strings.ContainsAny(part, "*<") || strings.HasPrefix(part, "-") || part == t.Index && len(indices) > 0 {
			kept = append(kept, part)
		} else if part != "" {
			absent = append(absent, part)
		}
	}
	return strings.Join(kept, ","), absent
}

func readHealth(ctx context.Context, c *client, expression string, indices map[string]index) (map[string]*facts, error) {
	all := map[string]*facts{}
	if len(indices) == 0 {
		return all, nil
	}
	health, err := get[struct {
		Indices map[string]struct {
			Status string `json:"status"`
			Shards `json:",inline"`
		} `json:"indices"`
	}](ctx, c, openAndClosed+"&level=indices&timeout=5s", "_cluster", "health", expression)
	serverless := errors.Is(err, errNotOffered)
	if err != nil && !serverless {
		return nil, err
	}
	// A closed index serves nothing, and its health is still green.
	rows, err := get[[]struct {
		Index  string `json:"index"`
		Status string `json:"status"`
		Health string `json:"health"`
	}](ctx, c, openAndClosed+"&format=json&h=index,status,health", "_cat", "indices", expression)
	if err != nil {
		return nil, err
	}
	statuses, colours := map[string]string{}, map[string]string{}
	for _, row := range rows {
		statuses[row.Index], colours[row.Index] = row.Status, row.Health
	}
	for name, in := range indices {
		h := health.Indices[name]
		if h.Status == "" && !serverless || statuses[name] == "" {
			return nil, fmt.Errorf("%s gave no health for %s", c.request.URL.Host, plain.Quoted(name))
		}
		f := &facts{Name: name, Exists: true, Open: statuses[name] == "open", Health: strings.ToLower(h.Status), ReplicaHealth: "degraded", Shards: &h.Shards, Aliases: in.aliases()}
		f.ShardsSynced = h.Active > 0 && h.Unassigned+h.Initialising+h.Relocating == 0
		if serverless {
			f.Serverless, f.Shards, f.Health = true, nil, strings.ToLower(colours[name])
			f.ShardsSynced = f.Health == "green"
		}
		if f.Health == "green" {
			f.ReplicaHealth = "healthy"
		}
		all[name] = f
	}
	return all, nil
}

func (t Target) compareHash(ctx context.Context, c *client, baseline *Baseline, all map[string]*facts) error {
	hash, err := t.hash(ctx, c)
	if err != nil && !errors.Is(err, errNoIndex) {
		return err
	}
	for _, f := range all {
		f.InBaseline, f.Intact = true, strings.EqualFold(hash, baseline.Hash)
		if !f.Intact {
			f.Words = "the mapping's hash has changed; the baseline holds only a hash, so it cannot name the fields"
		}
	}
	return nil
}

// compare finds an index's drift. An index that the baseline lacks, such as tomorrow's logs, is intact if it equals any mapping in the
// baseline. Otherwise its drift is from the baseline's last index by name.
func (t Target) compare(baseline *Baseline, indices map[string]index, all map[string]*facts) error {
	known, texts := map[string]schema{}, map[string]bool{}
	var last schema
	for _, name := range baseline.Names() {
		var err error
		if last, err = readSchema(baseline.Indices[name].Mappings); err != nil {
			return fmt.Errorf("%s has no sound mapping for %s; restore it from version control", t.Baseline, plain.Quoted(name))
		}
		known[name], texts[last.text] = last, true
	}
	for name, f := range all {
		now, err := readSchema(indices[name].Mappings)
		if err != nil {
			return fmt.Errorf("the mapping of %s cannot be read: %w", plain.Quoted(name), err)
		}
		var old schema
		old, f.InBaseline = known[name]
		switch {
		case f.InBaseline:
			was := baseline.Indices[name].Aliases
			f.AliasesAdded, f.AliasesRemoved = without(f.Aliases, was), without(was, f.Aliases)
		case texts[now.text]:
			old = now
		default:
			old = last
		}
		f.Drift = now.since(old)
	}
	return nil
}

func without(names, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return found
	})
}
