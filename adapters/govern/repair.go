package govern

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/resolver"
)

// LostEvent returns the event of a placeholder for records that damage has taken.
func LostEvent(now time.Time) jsontext.Value {
	now = now.UTC().Truncate(time.Millisecond)
	return removedEvent(now, now)
}

// RecordRepair stages what a salvage has found, and appends the record of the repair.
// An instance that a lost record may have frozen is frozen.
func RecordRepair(tx *store.Tx, salvage *store.Salvage, by Signature) ([]string, error) {
	lines := []string{fmt.Sprintf("Kept %s.", english.Count(int(salvage.Kept), "sound record"))}
	var gaps []string
	recovered := true
	for _, gap := range salvage.Gaps {
		recovered = recovered && gap.Recovered
		if gap.First == gap.Last {
			gaps = append(gaps, fmt.Sprint(gap.First))
		} else {
			gaps = append(gaps, fmt.Sprintf("%d to %d", gap.First, gap.Last))
		}
	}
	listed := plain.Abridged(strings.Join(gaps, ", "))
	switch {
	case gaps == nil:
		lines[0] += " None was lost."
	case recovered:
		lines = append(lines, "Marked a gap for the lost records: "+listed+". All that they changed was still in the index, so counts, windows and freezes are as they were.")
	default:
		lines = append(lines, "Marked a gap for the lost records: "+listed+". Counts and windows may lack what those added.")
	}
	note := "The log was repaired " + by.words(tx.Now())
	if gaps != nil {
		note += ", with a gap for the lost records: " + listed
	}
	salvage.Stage(tx, note+".")
	for _, gap := range salvage.Gaps {
		if !gap.Recovered {
			lines = append(lines, doubtInstances(tx, gap)...)
		}
	}
	if _, bound := store.Get[*binding](tx, bindingKey); !bound {
		lines = append(lines, "The record of the policy was lost, so the next check binds its own.")
	}
	if len(salvage.SetAside) > 0 {
		lines = append(lines, "Set aside: "+plain.Abridged(strings.Join(salvage.SetAside, ", "))+".")
	}
	return lines, recordAct(tx, &Event{Kind: Repaired, Signature: by.Scrubbed()}, lines)
}

// doubtInstances reads what is left of lost records. A check names each of its instances twice,
// in its outcome and in the value that it wrote, and tells of a freeze in both.
func doubtInstances(tx *store.Tx, gap store.Gap) (lines []string) {
	const text = `"(?:[^"\\]|\\.)*"`
	identities := regexp.MustCompile(`"id":"[0-9a-f]{32}","entity":` + text + `,"key":` + text)
	freezes := regexp.MustCompile(`"freeze":\{|"final_action":"[^"]*freeze`)
	constraints := regexp.MustCompile(`"freeze":\{[^}]*?"constraint":"([\w.]+)"`)
	places := identities.FindAllIndex(gap.Remains, -1)
	for i, place := range places {
		var id Identity
		if json.Unmarshal(fmt.Appendf(nil, "{%s}", gap.Remains[place[0]:place[1]]), &id) != nil || gap.Rewritten(instancePrefix+id.ID) {
			continue
		}
		// An ID that was itself damaged appears only once, and is not that of its key.
		if digest(id.Entity, id.Key) != id.ID && (!strings.Contains(id.Key, "#"+id.ID[:8]) || bytes.Count(gap.Remains, []byte(id.ID)) < 2) {
			continue
		}
		about := gap.Remains[place[1]:]
		if i+1 < len(places) {
			about = gap.Remains[place[1]:places[i+1][0]]
		}
		l, _ := store.Get[ledger](tx, ledgerKey)
		in, err := loadInstance(tx, id, &l)
		tx.Fail(err)
		if err != nil {
			return nil
		}
		doubtWindows(tx, id.ID, later(in.Seen, l.Clock))
		if in.Freeze != nil || !freezes.Match(about) {
			continue
		}
		in.Freeze = &resolver.Freeze{Since: tx.Now(), Constraint: "a lost record", Record: gap.Last}
		if named := constraints.FindSubmatch(gap.Remains[place[1]:]); named != nil {
			in.Freeze.Constraint = string(named[1])
		}
		in.save(tx)
		store.Put(tx, ledgerKey, l)
		lines = append(lines, fmt.Sprintf("%v is frozen, as what is left of a lost record says.", in.Identity))
	}
	return lines
}

// doubtWindows suspends an instance's functions over time, as for a snapshot that could not be measured.
func doubtWindows(tx *store.Tx, id string, until time.Time) {
	p := loadPast(tx, id, until, 0)
	for _, t := range p.tracks {
		t.Unsound, t.Unreadable = later(t.Unsound, until), later(t.Unreadable, until)
	}
	if len(p.tracks) > 0 {
		store.Put(tx, p.key, p.tracks)
	}
}
