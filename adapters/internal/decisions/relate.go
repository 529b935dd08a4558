package decisions

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"continuum/adapters/internal/search"

	"github.com/go-json-experiment/json"
)

// A Suggestion is a link that a decision may have to another. It changes nothing.
type Suggestion struct {
	// Type reads "this decision TYPE that one": supersedes, superseded_by, causes, caused_by or related_to.
	Type     string   `json:"type"`
	ID       string   `json:"id"`
	Question string   `json:"question"`
	Score    float64  `json:"score"`
	Signals  []Signal `json:"signals"`

	nearness float64 // breaks ties
}

// A Signal is one part of a score. The weights of those that apply add up to one.
type Signal struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Weight float64 `json:"weight"`
}

// A pair holds the signals between a newer decision and an older. One that is absent does not apply.
type pair struct {
	supersedingCue, causalCue, mention, temporal, sharedWords float64
	semantic, tag, file, entity                               *float64
}

type weighted struct {
	name   string
	value  *float64
	weight float64
}

func blend(parts ...weighted) (s Suggestion) {
	parts = slices.DeleteFunc(parts, func(part weighted) bool { return part.value == nil })
	total := 0.0
	for _, part := range parts {
		total += part.weight
	}
	for _, part := range parts {
		s.Score += *part.value * part.weight / total
		s.Signals = append(s.Signals, Signal{part.name, rounded(*part.value), rounded(part.weight / total)})
	}
	s.Score = rounded(s.Score)
	return s
}

// The detectors, each of which says whether its score is enough.

func (p *pair) supersedes() (Suggestion, bool) {
	s := blend(weighted{"keyword", &p.supersedingCue, 0.40}, weighted{"semantic", p.semantic, 0.30}, weighted{"tag", p.tag, 0.20}, weighted{"temporal", &p.temporal, 0.10})
	return s, s.Score >= 0.70
}

// causes needs more than a cue, which alone would link a decision to everything recent.
func (p *pair) causes() (Suggestion, bool) {
	s := blend(weighted{"keyword", &p.causalCue, 0.50}, weighted{"mention", &p.mention, 0.20}, weighted{"semantic", p.semantic, 0.20}, weighted{"temporal", &p.temporal, 0.10})
	return s, s.Score >= 0.70 && (p.mention > 0 || p.semantic != nil && *p.semantic >= 0.5)
}

func (p *pair) related() (Suggestion, bool) {
	s := blend(weighted{"semantic", p.semantic, 0.30}, weighted{"file", p.file, 0.25}, weighted{"entity", p.entity, 0.20}, weighted{"tag", p.tag, 0.15}, weighted{"keyword", &p.sharedWords, 0.10})
	return s, s.Score >= 0.50
}

// A profile is what the signals need of one decision.
type profile struct {
	id, text              string
	created               int64
	words                 set[term]
	tags, files, entities set[string]
}

func profileOf(root string, d *Decision) *profile {
	var listed map[string][]string
	_ = json.Unmarshal(d.Entities, &listed) // it is optional, and another program's
	entities := namesIn(d.text())
	for _, names := range listed {
		entities = append(entities, names...)
	}
	return &profile{
		id: d.ID, text: strings.Join(strings.Fields(strings.ToLower(d.text())), " "), created: d.created(), words: collect(slices.Values(search.Keywords(d.text()))),
		tags: collect(slices.Values(d.Tags)), files: collect(slices.Values(projectPaths(root, d.Files))), entities: collect(slices.Values(tagSet(entities))),
	}
}

var nameShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\pL.*\w[_/]\w|\w\w\.[a-z]|[a-z][A-Z]`) })

// namesIn finds paths, identifiers and names such as PostgreSQL, and whatever is in backticks.
func namesIn(text string) (names []string) {
	for word := range strings.FieldsSeq(text) {
		name := strings.Trim(word, "`.,;:?!\"'()[]")
		if len(name) > 2 && (word[0] == '`' || strings.ContainsAny(name[1:], "_/.ABCDEFGHIJKLMNOPQRSTUVWXYZ") && nameShape().MatchString(name)) {
			names = append(names, name)
		}
	}
	return names
}

// holds is 1 if a text has one of some phrases as whole words, and otherwise 0.
func holds(text string, phrases ...string) float64 {
	inWord := func(i int) bool { return i >= 0 && i < len(text) && (text[i]-'a' < 26 || text[i]-'0' < 10) }
	for _, phrase := range phrases {
		for from := 0; ; from++ {
			at := strings.Index(text[from:], phrase)
			from += at
			if at < 0 {
				break
			}
			if end := from + len(phrase); !inWord(from-1) && !inWord(end) && (!strings.HasPrefix(text[end:], "-") || len(phrase) == shortID) {
				return 1
			}
		}
	}
	return 0
}

// mentions ignores an id so short that it would be a word of any text.
func (p *profile) mentions(id string) float64 {
	if len(id) < 3 {
		return 0
	}
	return holds(p.text, strings.ToLower(ShortID(id)))
}

func pairOf(newer, older *profile) *pair {
	const halfLife = 30 * 24 * 60 * 60 * 1000 // milliseconds
	overlap := func(a, b set[string]) *float64 {
		if len(a) == 0 || len(b) == 0 {
			return nil
		}
		return new(jaccard(a, b))
	}
	return &pair{
		supersedingCue: holds(newer.text, "replaces", "supersedes", "instead of", "no longer", "switch from", "migrate from"),
		causalCue:      holds(newer.text, "because of", "due to", "as a result of", "caused by"),
		mention:        newer.mentions(older.id), temporal: math.Exp2(-float64(newer.created-older.created) / halfLife), sharedWords: jaccard(newer.words, older.words),
		tag: overlap(newer.tags, older.tags), file: overlap(newer.files, older.files), entity: overlap(newer.entities, older.entities),
	}
}

// suggest returns the best links for a decision, which need not be in the journal yet.
func (v *view) suggest(root string, d *Decision, near nearness) (all []Suggestion, err error) {
	const most, shown = 5, 200
	own, r := profileOf(root, d), &d.Relationships
	linked := slices.Concat(r.Supersedes, r.SupersededBy, r.RelatedTo, r.Causes, r.CausedBy, []string{d.ID})
	for _, row := range v.candidates(own, near) {
		if slices.Contains(linked, v.id(row)) {
			continue
		}
		other, err := v.read(row)
		if err != nil {
			return nil, err
		}
		newer, older, superseding, causal := own, profileOf(root, other), "supersedes", "caused_by"
		if older.created > newer.created {
			newer, older, superseding, causal = older, newer, "superseded_by", "causes"
		}
		p := pairOf(newer, older)
		if near.semantic {
			p.semantic = &near.scores[row]
		}
		// A cue says that something is replaced, and not what: the two must have something in common.
		common := p.sharedWords > 0 || p.mention > 0 || near.semantic && near.scores[row] >= 0.5
		for label, detect := range map[string]func() (Suggestion, bool){superseding: p.supersedes, causal: p.causes, "related_to": p.related} {
			if s, enough := detect(); enough && (common || label != superseding) {
				s.Type, s.ID, s.Question, s.nearness = label, other.ID, abridged(other.Question, shown), near.scores[row]
				all = append(all, s)
			}
		}
	}
	slices.SortFunc(all, func(a, b Suggestion) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.nearness, a.nearness), strings.Compare(a.ID, b.ID), strings.Compare(a.Type, b.Type))
	})
	return all[:min(most, len(all))], nil
}

// candidates bounds the decisions that are read: the nearest, the nearest of
// those that share a file or may mention this one, and those that it mentions.
func (v *view) candidates(own *profile, near nearness) []rowNumber {
	const each = 50
	rows, bonded := collect(slices.Values(highest(v.index, near.scores, each))), make([]float64, len(v.places))
	var bonds []entry
	for word := range search.Terms(ShortID(own.id)) {
		if entries := v.words.of(word); bonds == nil || len(entries) < len(bonds) {
			bonds = slices.Clip(entries)
		}
	}
	for file := range own.files {
		bonds = append(bonds, v.links.of(termOf(aFile, file))...)
	}
	for _, e := range bonds {
		if v.live(e.row()) {
			bonded[e.row()] = 1 + near.scores[e.row()]
		}
	}
	for _, row := range v.newest {
		if own.mentions(v.id(row)) > 0 {
			bonded[row] = 3
		}
	}
	maps.Copy(rows, collect(slices.Values(highest(v.index, bonded, each))))
	return slices.Sorted(maps.Keys(rows))
}
