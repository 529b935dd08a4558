package repo

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/record"
	"continuum/lang/diag"
)

type noteFacts struct {
	File  string `json:"file"`
	Lines struct {
		Problem         int `json:"problem,omitzero"`
		UnclosedFence   int `json:"unclosed_fence,omitzero"`
		Conflict        int `json:"conflict,omitzero"`
		Placeholders    int `json:"placeholders,omitzero"`
		ReviewAfterDays int `json:"review_after_days,omitzero"`
		LastVerified    int `json:"age_days,omitzero"`
	} `json:"lines"`
	Problem         string          `json:"problem"`
	Bytes           int             `json:"bytes"`
	UnclosedFront   bool            `json:"unclosed_front_matter"`
	UnclosedFence   bool            `json:"unclosed_fence"`
	Conflict        bool            `json:"conflict"`
	UTF16           bool            `json:"utf16"`
	Misspelt        []spellingFacts `json:"misspelt_fields"`
	Placeholders    []string        `json:"placeholders"`
	Links           []string        `json:"links"`
	UnresolvedLinks []linkFacts     `json:"unresolved_links"`
	reviewFacts     `json:",inline"`
}

type linkFacts struct {
	Target     string   `json:"target"`
	Line       int      `json:"line"`
	Wiki       bool     `json:"wiki"`
	Candidates []string `json:"candidates"`
}

type spellingFacts struct {
	Name  string `json:"name"`
	Meant string `json:"meant"`
	Line  int    `json:"line"`
}

// misspelt finds near misses of the fields that a note may lack, which no other rule would notice.
func misspelt(note *record.Note) (facts []spellingFacts) {
	for _, meant := range [...]string{"depends_on", "initiative_id", "external_parent", "review_after_days"} {
		for _, field := range note.Fields {
			alike := len(field.Name) >= len(meant)-4 && field.Name != meant && strings.EqualFold(field.Name[:3], meant[:3])
			if alike && diag.Nearest(meant, slices.Values([]string{field.Name})) != "" {
				facts = append(facts, spellingFacts{field.Name, meant, field.Line})
			}
		}
	}
	return facts
}

// reviewFacts says how long ago something was verified, and how long that holds.
type reviewFacts struct {
	ReviewAfterDays string `json:"review_after_days"` // as written
	Interval        *int   `json:"interval_days"`     // nil unless that is a whole number
	Age             *int   `json:"age_days"`          // nil without a date
}

func (o *observation) review(lastVerified, afterDays string) reviewFacts {
	facts := reviewFacts{ReviewAfterDays: afterDays}
	if afterDays != "" {
		if days, err := strconv.Atoi(afterDays); err == nil {
			facts.Interval = &days
		}
	}
	// An editor may add the time of day.
	if end := len(time.DateOnly); len(lastVerified) == end || len(lastVerified) > end && (lastVerified[end] == 'T' || lastVerified[end] == ' ') {
		if day, err := time.Parse(time.DateOnly, lastVerified[:end]); err == nil {
			facts.Age = new(int((o.today.Unix() - day.Unix()) / (24 * 60 * 60)))
		}
	}
	return facts
}

// describe fills facts, whose lists it uses again.
func (o *observation) describe(facts *noteFacts, file string, note *record.Note, err error) {
	*facts = noteFacts{File: file, Links: facts.Links[:0]}
	if err != nil {
		facts.Problem = causeOf(err)
		if unreadable, ok := errors.AsType[*markdown.UnreadableError](err); ok {
			facts.Lines.Problem = unreadable.Line
		}
		return
	}
	facts.Bytes, facts.UnclosedFront = len(note.Text), note.UnclosedFront
	facts.UnclosedFence, facts.Lines.UnclosedFence = note.UnclosedFence > 0, note.UnclosedFence
	facts.Conflict, facts.Lines.Conflict = note.Conflict > 0, note.Conflict
	facts.UTF16, facts.Misspelt = note.FromUTF16, misspelt(note)
	facts.Placeholders, facts.Lines.Placeholders = note.Placeholders()
	verified, _ := note.Field("last_verified_at")
	interval, _ := note.Field("review_after_days")
	facts.reviewFacts = o.review(verified.Value, interval.Value)
	facts.Lines.LastVerified, facts.Lines.ReviewAfterDays = verified.Line, interval.Line
	for _, link := range note.Links() {
		switch matches := o.targets.resolve(file, link); {
		case len(matches) == 1:
			facts.Links = append(facts.Links, matches[0])
		default:
			facts.UnresolvedLinks = append(facts.UnresolvedLinks, linkFacts{link.Target, link.Line, link.Wiki, matches[:min(len(matches), maxListed)]})
		}
	}
}

// maxListed is how many others a fact names, where all might name each other.
const maxListed = 10

// targets is what links may lead to. Its keys are composed, since macOS keeps
// a name's accents apart from their letters and an editor does not.
type targets struct {
	root   Root
	byName map[string][]string // the files under the notes' directory, a note without .md
	files  map[string]bool
}

func newTargets(root Root, entries []entry) targets {
	t := targets{root, make(map[string][]string, len(entries)), make(map[string]bool, len(entries))}
	files := make([]string, len(entries))
	for i, e := range entries {
		key := norm.NFC.String(e.file)
		t.files[key], files[i] = true, e.file
		if !strings.HasPrefix(key, record.NotesDir+"/") {
			continue
		}
		name := strings.TrimSuffix(path.Base(key), ".md")
		if others := t.byName[name]; others == nil {
			t.byName[name] = files[i : i+1 : i+1]
		} else {
			t.byName[name] = append(others, e.file)
		}
	}
	return t
}

// resolve returns the files that a link might mean.
func (t targets) resolve(from string, link markdown.Link) []string {
	target := norm.NFC.String(link.Target)
	if !link.Wiki {
		file := path.Join(path.Dir(from), target)
		if target[0] == '/' {
			file = path.Join(".", target)
		}
		// What lies outside the root is not looked at.
		if t.files[file] || strings.HasPrefix(file+"/", "../") || t.root.kindOf(file) != absent || t.root.kindOf(norm.NFD.String(file)) != absent {
			return []string{file}
		}
		return nil
	}
	places := []string{record.NotesDir}
	if !strings.Contains(target, "/") {
		if matches := t.byName[target]; matches != nil {
			return matches
		}
		places = nil
	}
	if !strings.HasPrefix(from, record.NotesDir+"/") {
		places = slices.Concat(places, []string{".", path.Dir(from)})
	}
	for _, dir := range places {
		for _, file := range [...]string{path.Join(dir, target+".md"), path.Join(dir, target)} {
			if t.files[file] {
				return []string{file}
			}
		}
	}
	return nil
}

type headingFacts struct {
	Text  string `json:"text"`
	Title string `json:"title"` // as it should be written
	Line  int    `json:"line"`
}

// sectionFacts names a note's sections. One whose heading stands for a usual title has that title.
type sectionFacts struct {
	Sections []string       `json:"sections"`
	Miscased []headingFacts `json:"miscased_headings"`
}

func sectionsOf(note *record.Note, usual []string) (facts sectionFacts) {
	facts.Sections = make([]string, len(note.Sections))
	inexact := make([]bool, len(usual))
	for i, section := range note.Sections {
		facts.Sections[i] = section.Title
		if slices.Contains(usual, section.Title) {
			continue
		}
		if known := slices.IndexFunc(usual, section.Names); known >= 0 {
			facts.Sections[i], inexact[known] = usual[known], true
		}
	}
	for known, title := range usual {
		if !inexact[known] {
			continue
		}
		if best, _ := note.Section(title); !strings.HasPrefix(best.Title, title) {
			facts.Miscased = append(facts.Miscased, headingFacts{best.Title, title, best.Line})
		}
	}
	return facts
}
