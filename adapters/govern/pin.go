package govern

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/resolver"
)

// The kinds of the records about tools' definitions.
const (
	ToolsPinned EventKind = "pin"
	ToolChanged EventKind = "tool"
)

const (
	pinPrefix = "pin/"
	// A changed tool waits as an instance of this entity, so that status, alerts and review treat it as any other.
	// No policy's entity has a space in its name.
	pinEntity     = "MCP tool"
	pinConstraint = "Pinned"
	// maxAccepted definitions are kept, since proxies that share a state may run several versions of a server.
	maxAccepted = 8
)

// A pin is what a tool was when it was first seen, or last approved.
type pin struct {
	Accepted   []string       `json:"accepted"`   // digests
	Definition jsontext.Value `json:"definition"` // the latest of them, without secrets
}

// A Tool is a server's definition of a tool, under a name that no other tool has.
type Tool struct {
	Name       string         `json:"tool"`
	Definition jsontext.Value `json:"definition"`
}

// A ToolChange is a definition that waits for a person.
type ToolChange struct {
	Review      int64
	Pinned      jsontext.Value // the definition that stands meanwhile
	Differences []string
}

// PinTools remembers each tool that is new, and opens a review of each that has changed. It returns those, by name.
func (p *Policy) PinTools(tx *store.Tx, tools []Tool) (map[string]*ToolChange, error) {
	if err := p.bindIfNew(tx); err != nil {
		return nil, err
	}
	changes := map[string]*ToolChange{}
	var added []string
	for _, tool := range tools {
		id, sum := identify(pinEntity, tool.Name), canonical(tool.Definition)
		shown := Tool{id.Key, scrub.JSON(tool.Definition)}
		switch known, found := store.Get[pin](tx, pinPrefix+id.ID); {
		case !found:
			store.Put(tx, pinPrefix+id.ID, pin{[]string{sum}, shown.Definition})
			added = append(added, shown.Name)
		case !slices.Contains(known.Accepted, sum):
			change := &ToolChange{Pinned: known.Definition, Differences: differences("", known.Definition, shown.Definition)}
			if change.Differences == nil {
				change.Differences = []string{"a secret in it has changed"}
			}
			change.Review = reviewTool(tx, id, sum, shown, change.Differences)
			changes[tool.Name] = change
		}
	}
	if added != nil {
		what := fmt.Sprintf("first saw %s: %s", english.Count(len(added), "tool"), strings.Join(added, ", "))
		record(tx, &Event{Kind: ToolsPinned, What: what}, store.Traces{})
	}
	return changes, tx.Err()
}

// reviewTool returns the review that waits for a definition, and opens it if there is none.
func reviewTool(tx *store.Tx, id Identity, sum string, tool Tool, differences []string) int64 {
	l, _ := store.Get[ledger](tx, ledgerKey)
	in, err := loadInstance(tx, id, &l)
	if err != nil {
		tx.Fail(err)
		return 0
	}
	reviews := in.reviews(tx)
	if at := slices.IndexFunc(reviews, func(r *Review) bool { return r.Snapshot == sum }); at >= 0 {
		return reviews[at].ID
	}
	review := &Review{ID: tx.Head().Records + 1, Opened: tx.Now(), Times: 1, Snapshot: sum, Constraints: []string{pinConstraint}}
	in.setReviews(tx, keepLast(append(reviews, review), MaxReviews))
	in.save(tx)
	store.Put(tx, ledgerKey, l)
	outcome := Outcome{Identity: id, Verdict: resolver.Failed.String()}
	for _, difference := range differences {
		outcome.Findings = append(outcome.Findings, Finding{Constraint: pinConstraint, Status: resolver.Violated.String(), Action: "changed", Evaluation: difference})
	}
	state, err := json.Marshal(tool)
	tx.Fail(err)
	record(tx, &Event{
		Kind: ToolChanged, Time: tx.Now(), Document: &Document{State: state}, Outcomes: []Outcome{outcome},
		What: fmt.Sprintf("%v has changed, and waits for a person", id),
	}, store.Traces{})
	return review.ID
}

// acceptTool makes the definition that a person has approved the pinned one.
func acceptTool(tx *store.Tx, id Identity, reviewed *Event, review *Review) (line string) {
	var tool Tool
	if reviewed.Document == nil {
		tx.Fail(fmt.Errorf("the definition in review %d is no longer in the log; decline it, and the next call opens another", review.ID))
		return ""
	}
	tx.Fail(json.Unmarshal(reviewed.Document.State, &tool))
	known, _ := store.Get[pin](tx, pinPrefix+id.ID)
	store.Put(tx, pinPrefix+id.ID, pin{keepLast(append(known.Accepted, review.Snapshot), maxAccepted), tool.Definition})
	return fmt.Sprintf("Approved review %d: %v may be used as it is now defined.", review.ID, id)
}

// differences describes each value that differs between two objects, under its path.
func differences(at string, was, is jsontext.Value) (lines []string) {
	var before, after map[string]jsontext.Value
	if was.Kind() == '{' && is.Kind() == '{' && json.Unmarshal(was, &before) == nil && json.Unmarshal(is, &after) == nil {
		all := maps.Clone(before)
		maps.Copy(all, after)
		for _, key := range slices.Sorted(maps.Keys(all)) {
			lines = append(lines, differences(strings.TrimPrefix(at+"."+key, "."), before[key], after[key])...)
		}
		return lines
	}
	if canonical(was) == canonical(is) {
		return nil
	}
	return []string{fmt.Sprintf("%s was %s, and is now %s", at, cmp.Or(string(was), "absent"), cmp.Or(string(is), "absent"))}
}
