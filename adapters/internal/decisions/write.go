package decisions

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/git"
	"continuum/lang/plain"
)

// A Draft is a decision to be logged.
type Draft struct {
	Question    string   `json:"question"`
	Answer      string   `json:"answer"`
	Tags        []string `json:"tags"`
	Files       []string `json:"files"`
	Constraints []string `json:"constraints"`
	Priority    string   `json:"priority"` // medium if empty
	Links
	Force bool `json:"force"` // log it even if it repeats another
}

// Links are relationships to be added, on both sides.
type Links struct {
	Supersedes []string `json:"supersedes"`
	RelatedTo  []string `json:"related_to"`
	Causes     []string `json:"causes"`
	CausedBy   []string `json:"caused_by"`
}

// A Receipt says what became of a Draft.
type Receipt struct {
	Report                   // OK unless it was blocked
	Outcome     string       `json:"outcome"`
	ID          string       `json:"id,omitempty"`
	Similar     []Likeness   `json:"similar"`
	Method      string       `json:"similarityMethod"` // semantic or keyword
	Thresholds  Thresholds   `json:"thresholds"`
	Suggestions []Suggestion `json:"suggested_relationships"`
}

// Log records a decision, unless it repeats an active one.
func (m *Memory) Log(draft Draft) (*Receipt, error) {
	draft, err := Scrubbed(draft)
	if err != nil {
		return nil, err
	}
	d := &Decision{ID: newID(), Status: Active}
	edit := Edit{
		Question: &draft.Question, Answer: &draft.Answer, Priority: new(cmp.Or(draft.Priority, "medium")),
		Tags: &draft.Tags, Files: &draft.Files, Constraints: &draft.Constraints, Links: draft.Links,
	}
	if err := edit.apply(m.root, d); err != nil {
		return nil, err
	}
	author, commit := m.gitFacts()
	d.Metadata = metadata{Source: m.Source, CommitHash: commit}
	p := m.probe(d.text())
	if err := m.embedAhead(p); err != nil {
		return nil, err
	}
	var receipt *Receipt
	err = m.write(func(w *writer) error {
		d.Timestamp = w.creationTime()
		d.Provenance = provenance(author, m.Source, w.now)
		superseded, err := w.link(d, draft.Links)
		if err != nil {
			return err
		}
		if receipt, err = m.judge(w.view, d, p, superseded, draft.Force); err != nil || receipt.Outcome == Blocked {
			w.lines = nil
			return err
		}
		if p.vector != nil {
			saveSlots(w.root, appendSlot(nil, keyOf(p.text), p.vector))
		}
		return w.revise(d, Revision{}, "created")
	})
	return receipt, err
}

// embedAhead does before the lock is taken what may take long.
func (m *Memory) embedAhead(p probe) error {
	v, err := m.view(everything)
	if err != nil {
		return err
	}
	defer v.close()
	if p.vector != nil && len(v.newest) > 0 {
		_, _, err = m.vectorsOf(v)
	}
	return err
}

// creationTime keeps decisions that are logged in one millisecond in their order.
func (w *writer) creationTime() string {
	now := milliseconds(w.now)
	if len(w.newest) > 0 {
		if latest := w.details[w.newest[0]].Created; latest >= now && latest < now+1000 {
			return timeText(time.UnixMilli(latest + 1))
		}
	}
	return w.now
}

func (m *Memory) judge(v *view, d *Decision, p probe, superseded []rowNumber, force bool) (*Receipt, error) {
	r := &Receipt{Report: v.report(), Outcome: Logged, Method: "semantic", Thresholds: thresholds(v.predicts(d.Tags))}
	if p.vector == nil {
		r.Method = Keyword
	}
	near, err := m.nearness(v, p)
	if err != nil {
		return nil, err
	}
	if r.Similar, err = v.likenesses(near, r.Thresholds.Warn, superseded); err != nil {
		return nil, err
	}
	if len(r.Similar) > 0 {
		r.Outcome = r.Thresholds.outcome(r.Similar[0].Score)
	}
	if r.Outcome == Blocked && force {
		r.Outcome = Warned
	}
	r.OK = r.Outcome != Blocked
	if r.OK {
		r.ID = d.ID
		r.Suggestions, err = v.suggest(m.root, d, near)
	}
	return r, err
}

func newID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// gitFacts returns who is working, and on which commit. Either may be unknown. No email is recorded.
func (m *Memory) gitFacts() (author, commit string) {
	if _, err := git.Find(m.root); err == nil {
		author, _ = git.Line(context.Background(), m.root, "config", "user.name")
		commit, _ = git.Line(context.Background(), m.root, "rev-parse", "--verify", "--quiet", "HEAD")
	}
	return author, commit
}

func provenance(author, source, now string) jsontext.Value {
	var p struct {
		Author struct {
			Name string `json:"name,omitempty"`
		} `json:"author,omitempty"`
		Source    string `json:"source,omitempty"`
		Timestamp string `json:"timestamp"`
	}
	p.Author.Name, p.Source, p.Timestamp = author, source, now
	text, _ := json.Marshal(p, jsontext.AllowInvalidUTF8(true)) // so it cannot fail
	return text
}

// after returns what a decision's next revision follows: its number, and the ties that will have been seen.
func (w *writer) after(winner rowNumber) Revision {
	return Revision{Rev: w.details[winner].Rev, Settled: max(uint32(len(w.rivals(winner))), w.details[winner].Settled)}
}

// inheritLinks adds those of a hidden edit. The other side of each still stands, so none is for choosing.
func (d *Decision) inheritLinks(hidden *Decision) {
	own, theirs := &d.Relationships, &hidden.Relationships
	replacements := len(own.SupersededBy)
	for list, ids := range map[*[]string][]string{
		&own.Supersedes: theirs.Supersedes, &own.SupersededBy: theirs.SupersededBy, &own.RelatedTo: theirs.RelatedTo, &own.Causes: theirs.Causes, &own.CausedBy: theirs.CausedBy,
	} {
		for _, id := range ids {
			include(list, id)
		}
	}
	if len(own.SupersededBy) > replacements && hidden.Status == Superseded {
		d.Status = Superseded
	}
}

func (w *writer) next(last Revision) (Revision, error) {
	if last.Rev == math.MaxInt64 {
		return last, errors.New("the decision has the highest revision that there can be; correct its rev by hand")
	}
	return Revision{Rev: last.Rev + 1, Written: w.now, Settled: last.Settled, Format: lineFormat}, nil
}

func (w *writer) revise(d *Decision, last Revision, action string) (err error) {
	if d.Revision, err = w.next(last); err != nil {
		return err
	}
	d.Metadata.Status, d.History = d.Status, append(d.History, fmt.Appendf(nil, `{"timestamp":%q,"action":%q}`, w.now, action))
	if over := len(d.History) - MaxItems; over > 0 { // earlier lines have them
		d.History = slices.Delete(d.History, 1, 1+over)
	}
	return add(w, d)
}

// link adds relationships to a decision, gathers a revision of each other side, and returns those superseded.
func (w *writer) link(d *Decision, links Links) (superseded []rowNumber, err error) {
	type side func(*Relationships) *[]string
	related := func(r *Relationships) *[]string { return &r.RelatedTo }
	causes, causedBy := func(r *Relationships) *[]string { return &r.Causes }, func(r *Relationships) *[]string { return &r.CausedBy }
	var changed []rowNumber
	others := map[rowNumber]*Decision{}
	for _, kind := range []struct {
		ids         []string
		own, theirs side
		supersedes  bool
	}{
		{links.Supersedes, func(r *Relationships) *[]string { return &r.Supersedes }, func(r *Relationships) *[]string { return &r.SupersededBy }, true},
		{links.RelatedTo, related, related, false}, {links.Causes, causes, causedBy, false}, {links.CausedBy, causedBy, causes, false},
	} {
		for _, id := range kind.ids {
			row, err := w.findLive(id)
			if err == nil && others[row] == nil {
				others[row], err = w.read(row)
			}
			other := others[row]
			switch {
			case err != nil:
				return nil, err
			case other.ID == d.ID:
				return nil, errors.New("a decision cannot be linked to itself")
			case kind.supersedes && d.Status != Active:
				return nil, fmt.Errorf("only an active decision can supersede another, and this one is %s", plain.Escaped(d.Status))
			}
			include(kind.own(&d.Relationships), other.ID)
			if include(kind.theirs(&other.Relationships), d.ID) || kind.supersedes && other.Status != Superseded {
				include(&changed, row)
			}
			if kind.supersedes {
				other.Status, superseded = Superseded, append(superseded, row)
			}
		}
	}
	for _, row := range changed {
		// Nobody has looked at this decision's hidden edits, so they stay unsettled.
		action := "linked"
		if slices.Contains(superseded, row) {
			action = Superseded
		}
		if err := w.revise(others[row], others[row].Revision, action); err != nil {
			return nil, err
		}
	}
	return superseded, nil
}

// include reports whether an item had to be added.
func include[T comparable](list *[]T, item T) bool {
	if slices.Contains(*list, item) {
		return false
	}
	*list = append(*list, item)
	return true
}

// An Edit changes the parts of a decision that it gives. A list replaces the old one; links are added.
type Edit struct {
	ID          string    `json:"id"`
	Question    *string   `json:"question"`
	Answer      *string   `json:"answer"`
	Tags        *[]string `json:"tags"`
	Files       *[]string `json:"files"`
	Constraints *[]string `json:"constraints"`
	Status      *string   `json:"status"`
	Priority    *string   `json:"priority"`
	Links
	Restore bool `json:"restore"` // bring it back if it is deleted
}

// A Change says which revision a decision is now at.
type Change struct {
	Report
	ID      string `json:"id"`
	Outcome string `json:"outcome"` // updated, restored, deleted or unchanged
	Rev     int64  `json:"rev"`
}

// Update appends a revision, unless it would say nothing new and settle no tie.
func (m *Memory) Update(edit Edit) (*Change, error) {
	edit, err := Scrubbed(edit)
	if err != nil {
		return nil, err
	}
	return m.change(edit.ID, func(w *writer, row rowNumber, c *Change) error {
		c.Outcome = "updated"
		if !w.live(row) {
			c.Outcome = "restored"
			if !edit.Restore {
				_, err := w.findLive(edit.ID)
				return err
			}
		}
		d, err := w.lastLive(row)
		if err != nil {
			return err
		}
		before, _ := json.Marshal(d) // it was JSON a moment ago
		hidden, err := w.hiddenEdits(row)
		if err != nil {
			return err
		}
		for _, rival := range hidden {
			d.inheritLinks(rival)
		}
		if err := edit.apply(m.root, d); err != nil {
			return err
		}
		if _, err := w.link(d, edit.Links); err != nil {
			return err
		}
		if after, _ := json.Marshal(d); slices.Equal(before, after) && w.live(row) && w.after(row).Settled == d.Settled && len(w.lines) == 0 {
			c.Outcome = unchanged
			return nil
		}
		return w.revise(d, w.after(row), c.Outcome)
	})
}

const unchanged = "unchanged"

// Delete appends a tombstone. The decision's words stay in the journal.
func (m *Memory) Delete(id string) (*Change, error) {
	return m.change(id, func(w *writer, row rowNumber, c *Change) error {
		c.Outcome = "deleted"
		if !w.live(row) && w.after(row).Settled == w.details[row].Settled {
			c.Outcome = unchanged
			return nil
		}
		revision, err := w.next(w.after(row))
		revision.Deleted = true
		return errors.Join(err, add(w, tombstone{c.ID, revision}))
	})
}

// change runs an edit of one decision under the lock, and reports on the journal as that leaves it.
func (m *Memory) change(id string, edit func(*writer, rowNumber, *Change) error) (*Change, error) {
	var settled []uint32 // lines
	c := new(Change)
	look := func() error {
		v, err := m.view(everything)
		if err != nil {
			return err
		}
		defer v.close()
		row, err := v.find(cmp.Or(c.ID, id))
		if err == nil {
			c.Report, c.ID, c.Rev = v.report(), v.id(row), v.details[row].Rev
		}
		return err
	}
	if err := look(); err != nil { // so that a wrong id, or a wrong directory, leaves no file
		return nil, err
	}
	err := m.write(func(w *writer) error {
		row, err := w.find(c.ID)
		if err != nil {
			return err
		}
		for _, rival := range w.rivals(row) {
			settled = append(settled, w.details[rival].Line)
		}
		return edit(w, row, c)
	})
	if err != nil {
		return nil, err
	}
	err = look()
	// Whoever edits may not have known of them, and nothing will mention them again.
	for _, line := range settled[:min(mostNotices, len(settled))] {
		c.notice("%s: this sets aside the edit on line %d, which a merge had hidden", JournalPath, line)
	}
	return c, err
}
