package govern

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/rift"
)

const (
	declaredPrefix = "declared/"
	standingPrefix = declaredPrefix + "standing/"
	wordingPrefix  = declaredPrefix + "wording/"
	declaringKey   = declaredPrefix + "ledger"
)

// MaxWaiting is how many requests to lift a declaration are kept; the oldest gives way.
const MaxWaiting = 10

// Waiting is the outcome of a change that only a person may make.
const Waiting rift.Outcome = "waiting"

// ErrNotRift is the error of declaring to a policy that has no patterns.
var ErrNotRift = errors.New("declarations are matched against a Rift program, and this policy is plain Pi Script; give a .rift file")

// Declarations is what a state's user has declared.
type Declarations struct {
	*rift.Memory
	// Waiting holds sentences by which an agent asked to lift something.
	Waiting []string
	// New says that nothing has ever been recorded in the state.
	New bool

	// head is that of the log when this was last the same as the state.
	head           store.Head
	stored         []storedDeclaration
	storedWordings int
	storedLedger   declaring
}

type storedDeclaration struct {
	*rift.Declaration
	revision
}

type declaring struct {
	LastID  int64    `json:"last_id"`
	Waiting []string `json:"waiting,omitempty"`
}

type keptWording struct {
	Order        int `json:"order"`
	rift.Wording `json:",inline"`
}

func loadMemory(tx *store.Tx) *Declarations {
	d := &Declarations{Memory: new(rift.Memory), New: tx.Head().Records == 0, head: tx.Head()}
	var wordings []keptWording
	store.Scan(tx, declaredPrefix, func(key string, raw jsontext.Value) {
		switch {
		case key == declaringKey:
			var l declaring
			tx.Fail(json.Unmarshal(raw, &l))
			d.LastID, d.Waiting = l.LastID, l.Waiting
		case strings.HasPrefix(key, wordingPrefix):
			wordings = append(wordings, keptWording{})
			tx.Fail(json.Unmarshal(raw, &wordings[len(wordings)-1]))
		default:
			d.Standing = append(d.Standing, new(rift.Declaration))
			tx.Fail(json.Unmarshal(raw, d.Standing[len(d.Standing)-1]))
		}
	})
	slices.SortFunc(d.Standing, func(a, b *rift.Declaration) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(wordings, func(a, b keptWording) int { return a.Order - b.Order })
	for _, w := range wordings {
		d.Wordings = append(d.Wordings, w.Wording)
	}
	d.markStored()
	return d
}

// A revision changes whenever a standing declaration does.
type revision struct{ aliases, hints, ended int }

func revisionOf(d *rift.Declaration) revision {
	return revision{len(d.Aliases), len(d.Hints), len(d.Ended)}
}

// save stages only what differs, so that a record is as large as its change.
func (d *Declarations) save(tx *store.Tx) {
	key := func(standing *rift.Declaration) string { return standingPrefix + strconv.FormatInt(standing.ID, 10) }
	var changed []*rift.Declaration
	// Both lists are in order of ID.
	stored := d.stored
	for _, standing := range d.Standing {
		for len(stored) > 0 && stored[0].ID < standing.ID {
			tx.Delete(key(stored[0].Declaration))
			stored = stored[1:]
		}
		if len(stored) == 0 || stored[0] != (storedDeclaration{standing, revisionOf(standing)}) {
			changed = append(changed, standing)
		}
		if len(stored) > 0 && stored[0].ID == standing.ID {
			stored = stored[1:]
		}
	}
	for _, gone := range stored {
		tx.Delete(key(gone.Declaration))
	}
	for _, standing := range changed {
		store.Put(tx, key(standing), standing)
	}
	for i := d.storedWordings; i < len(d.Wordings); i++ {
		store.Put(tx, wordingPrefix+strconv.Itoa(i), keptWording{i, d.Wordings[i]})
	}
	if d.LastID != d.storedLedger.LastID || !slices.Equal(d.Waiting, d.storedLedger.Waiting) {
		store.Put(tx, declaringKey, declaring{d.LastID, d.Waiting})
	}
	d.markStored()
}

func (d *Declarations) markStored() {
	d.stored, d.storedWordings, d.storedLedger = d.stored[:0], len(d.Wordings), declaring{d.LastID, slices.Clone(d.Waiting)}
	for _, standing := range d.Standing {
		d.stored = append(d.stored, storedDeclaration{standing, revisionOf(standing)})
	}
}

// Embedder returns the embedder that all policies share.
func Embedder() rift.Embedder { return embedder() }

// NeedRift returns the program that the policy was generated from.
func (p *Policy) NeedRift() (*rift.Program, error) {
	program, err := p.rift()
	if program == nil && err == nil {
		err = ErrNotRift
	}
	return program, err
}

// Declarations reads what stands in a state, which must be new or bound to this policy.
func (p *Policy) Declarations(tx *store.Tx) (*Declarations, error) { return p.Refresh(tx, nil) }

// Refresh is Declarations, given an earlier result, which it uses again if the state has not changed since.
func (p *Policy) Refresh(tx *store.Tx, kept *Declarations) (*Declarations, error) {
	program, err := p.NeedRift()
	if err != nil {
		return nil, err
	}
	bound, err := loadBinding(tx)
	if bound != nil && bound.Policy != p.meaning().hash && bound.Accepted != p.meaning().hash {
		return nil, ErrOtherPolicy
	}
	if kept == nil || kept.New || kept.head != tx.Head() {
		kept = loadMemory(tx)
	}
	program.Expire(kept.Memory, tx.Now())
	return kept, cmp.Or(err, tx.Err())
}

// An Amendment is one change to what stands, as the log keeps it. Alias and
// Withdraw are about the declaration that Which finds: see rift.Program.Find.
type Amendment struct {
	Declare  *rift.Declaration `json:"declare,omitzero"`
	Which    string            `json:"which,omitempty"`
	Alias    string            `json:"alias,omitempty"`
	Withdraw bool              `json:"withdraw,omitzero"`

	// Match stands in for Declare. Confirmed lets a semantic one stand.
	Match     *rift.Match `json:"-"`
	Confirmed bool        `json:"-"`
	// Kept, if it is not nil, is an earlier result of Declarations, which is kept up to date.
	Kept *Declarations `json:"-"`
	// Restricted says that the one who asks is the one being governed.
	Restricted bool `json:"by_agent,omitzero"`
}

func (a *Amendment) apply(program *rift.Program, memory *rift.Memory) *rift.Change {
	switch {
	case a.Match != nil:
		a.Declare = a.Match.Declaration()
		return program.Apply(memory, a.Match, a.Confirmed)
	case a.Declare != nil:
		return program.Declare(memory, a.Declare)
	}
	// Its number would stand for another declaration in a replay.
	which := a.Which
	if d, err := program.Find(memory, which); err == nil {
		a.Which = d.Said
	}
	if a.Withdraw {
		return program.Withdraw(memory, which)
	}
	if a.Restricted {
		return program.Hint(memory, which, a.Alias)
	}
	return program.Alias(memory, which, a.Alias)
}

// Amend changes what stands, and records it. Any other outcome than
// rift.Recorded leaves what stands as it was.
func (p *Policy) Amend(tx *store.Tx, a Amendment) (*rift.Change, error) {
	kept, err := p.Refresh(tx, a.Kept)
	if err != nil {
		return nil, err
	}
	program, _ := p.rift()
	said := a.Alias
	if a.Match != nil {
		said = strings.TrimSpace(a.Match.Text)
	}
	wordings := kept.Wordings
	change := a.apply(program, kept.Memory)
	if change.Outcome != rift.Recorded {
		return change, nil
	}
	event, words := &Event{Kind: Declared, Amendment: &a}, said
	if a.Declare != nil {
		words += "\n" + strings.Join(slices.Collect(maps.Values(a.Declare.Captures)), "\n")
	}
	kept.head = store.Head{} // it has changed, and may yet not be stored
	switch {
	case len(scrub.Find(words)) > 0:
		// Redacted, it would stand and guard nothing.
		return &rift.Change{Outcome: rift.Refused, Reason: "it holds a secret, which a state never keeps"}, nil
	case a.Restricted && change.Loosens:
		change = &rift.Change{Outcome: Waiting, Loosens: true, Reason: "it would lift or loosen " + plain.Quoted(change.Lifted[0].Said) +
			", which waits for a person, who runs continuum declare with these words and this state"}
		kept = loadMemory(tx)
		if slices.Contains(kept.Waiting, said) {
			return change, nil
		}
		if len(kept.Waiting) >= MaxWaiting {
			change.Notice = fmt.Sprintf("only the latest %d requests wait, so %s no longer does", MaxWaiting, plain.Quoted(kept.Waiting[0]))
		}
		kept.Waiting = keepLast(append(kept.Waiting, said), MaxWaiting)
		event = &Event{Kind: Requested, What: "an agent asked to declare " + plain.Quoted(said) + ", which waits for a person"}
	case a.Restricted:
		// A wording that an agent taught could later lift something in the user's name.
		kept.Wordings, change.Learned, change.Notice = wordings, "", ""
		fallthrough
	default:
		kept.Waiting = slices.DeleteFunc(kept.Waiting, func(asked string) bool { return strings.EqualFold(asked, said) })
		event.What = a.describe(change)
	}
	if _, _, err := p.bind(tx); err != nil {
		return nil, err
	}
	kept.save(tx)
	record(tx, event, store.Traces{})
	kept.head = tx.Head()
	return change, tx.Err()
}

// Dismiss drops an agent's waiting request.
func (p *Policy) Dismiss(tx *store.Tx, said string) error {
	kept, err := p.Declarations(tx)
	if err != nil || !slices.Contains(kept.Waiting, said) {
		return err
	}
	kept.Waiting = slices.DeleteFunc(kept.Waiting, func(asked string) bool { return asked == said })
	kept.save(tx)
	record(tx, &Event{Kind: Requested, What: "declined the request to declare " + plain.Quoted(said)}, store.Traces{})
	return tx.Err()
}

func (a *Amendment) describe(change *rift.Change) string {
	switch {
	case a.Withdraw:
		return "withdrew " + plain.Quoted(a.Which)
	case a.Declare == nil:
		return "gave the subject of " + plain.Quoted(a.Which) + " the name " + plain.Quoted(a.Alias)
	}
	what := plain.Quoted(a.Declare.Said)
	if a.Match != nil && a.Match.Tier != rift.Exact {
		what += ", confirmed to mean " + plain.Quoted(a.Declare.Pattern)
	}
	for _, lifted := range change.Lifted {
		what += "; lifts " + plain.Quoted(lifted.Said)
	}
	return what
}

// replayAmendment stages what a recorded amendment would have done under this policy.
func (p *Policy) replayAmendment(scratch *store.Tx, e Entry) {
	if program, _ := p.rift(); program != nil && e.Amendment != nil {
		kept := loadMemory(scratch)
		program.Expire(kept.Memory, e.Time)
		e.Amendment.apply(program, kept.Memory)
		kept.save(scratch)
	}
}

// orphans names the standing declarations that this policy would not enforce.
func (p *Policy) orphans(tx *store.Tx) (notes []string) {
	memory := loadMemory(tx).Memory
	program, _ := p.rift()
	if program == nil && len(memory.Standing) > 0 {
		return []string{fmt.Sprintf("it is not a Rift program, so it does not enforce the %s", english.Count(len(memory.Standing), "standing declaration"))}
	}
	for _, l := range program.List(memory) {
		if l.Meaningless {
			notes = append(notes, "it has no pattern for "+plain.Quoted(l.Said)+", which is no longer enforced")
		}
	}
	return notes
}
