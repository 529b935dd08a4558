package service

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/plain"
	"continuum/rift"
)

// A Conversation is one user's declarations to one program. It is for one goroutine.
type Conversation struct {
	program *rift.Program
	session *rift.Session
	policy  *govern.Policy // nil if there is no state
	state   *State
	// Restricted says that an agent speaks, and may lift nothing.
	Restricted bool
	// Correction is what the caller says that the next sentences mean.
	Correction rift.Correction
	// OmitKnown leaves the known names out of results. Listing them takes longer the more there are.
	OmitKnown bool

	started bool                 // the state is known to have records
	kept    *govern.Declarations // as last read
}

// OpenConversation reads a program on this machine. With no state, what is
// declared lasts as long as the conversation.
func OpenConversation(path string, state *State) (*Conversation, error) {
	if state == nil && rift.IsProgram(path) {
		// Maps alone need no policy, which takes longer to compile than they do to match.
		if program, err := ReadProgram(path); err != nil {
			return nil, err
		} else if !program.Enforces() {
			return &Conversation{program: program, session: rift.NewSession(program, govern.Embedder())}, nil
		}
	}
	policy, err := Load(path, LoadOptions{})
	if err != nil {
		return nil, err
	}
	return NewConversation(policy, state)
}

// NewConversation starts a conversation with a policy that came from Rift. The state may be nil.
func NewConversation(policy *govern.Policy, state *State) (*Conversation, error) {
	program, err := policy.NeedRift()
	if err != nil {
		return nil, err
	}
	return &Conversation{program: program, session: rift.NewSession(program, govern.Embedder()), policy: policy, state: state}, nil
}

// Know tells the conversation of names.
func (c *Conversation) Know(names ...string) {
	for _, name := range names {
		c.session.Know(name)
	}
}

// A Resolved is what became of one sentence.
type Resolved struct {
	*rift.Match `json:",inline"`
	// Recorded says that a state has changed. Change is what was done, there or in memory.
	Recorded bool         `json:"recorded"`
	Change   *rift.Change `json:"change,omitzero"`
	Known    []string     `json:"known"`
	Notices  []string     `json:"notices,omitempty"`
	// Results has each declaration of the message. The other fields are those of the first.
	Results []*Resolved `json:"results,omitempty"`

	stored bool
}

// Declare matches a message, and makes each of its declarations stand that is exact and in no doubt, or confirmed.
func (c *Conversation) Declare(text string, confirmed bool) (*Resolved, error) {
	c.session.Now = time.Now()
	if c.state != nil {
		kept, err := c.declarations()
		if err != nil {
			return nil, err
		}
		c.session.Memory = kept.Memory
	} else {
		c.program.Expire(c.session.Memory, c.session.Now)
	}
	// The model runs before the lock is taken.
	correction := c.Correction
	correction.Verbatim = correction.Verbatim || c.Restricted
	found, err := c.session.MatchAs(text, correction)
	if err != nil {
		return nil, err
	}
	var results []*Resolved
	var notices []string
	for _, match := range found.All() {
		r := &Resolved{Match: match, stored: c.state != nil}
		if r.Matched && !r.stored {
			r.Change = c.program.Apply(c.session.Memory, match, confirmed)
		} else if r.Matched {
			if r.Change, r.Notices, err = c.amend(govern.Amendment{Match: match, Confirmed: confirmed}); err != nil {
				return nil, err
			}
			r.Recorded = r.Change.Outcome == rift.Recorded
		}
		if !c.OmitKnown {
			r.Known = c.session.Known()
		}
		results, notices = append(results, r), append(notices, r.Notices...)
	}
	first := *results[0]
	first.Notices = notices
	if first.Matched {
		first.Results = results
	}
	return &first, nil
}

func (c *Conversation) declarations() (kept *govern.Declarations, err error) {
	_, err = c.state.Transact(true, func(tx *store.Tx) (err error) {
		kept, err = c.policy.Refresh(tx, c.kept)
		return err
	})
	c.started, c.kept = err == nil && !kept.New, kept
	return kept, err
}

// amend tries a first change before it makes it, so that a refusal makes no new state.
func (c *Conversation) amend(a govern.Amendment) (change *rift.Change, notices []string, err error) {
	a.Restricted, a.Kept = c.Restricted, c.kept
	var isNew bool
	for _, dryRun := range [...]bool{true, false} {
		if dryRun && c.started {
			continue
		}
		warning, err := c.state.Transact(dryRun, func(tx *store.Tx) (err error) {
			isNew = tx.Head().Records == 0
			change, err = c.policy.Amend(tx, a)
			return err
		})
		if err != nil || change.Outcome != rift.Recorded && change.Outcome != govern.Waiting {
			return change, nil, err
		}
		if warning != nil {
			notices = append(notices, "warning: "+warning.Error())
		}
	}
	if isNew {
		notices = append(notices, "started a new state, bound to this program")
	}
	return change, notices, nil
}

// DeclareNamed is Declare, and then gives what the sentence is about other names,
// in the state. Text may instead pick a declaration that stands: see rift.Program.Find.
func (c *Conversation) DeclareNamed(text string, confirmed bool, aliases []string) (r *Resolved, err error) {
	if len(aliases) == 0 {
		return c.Declare(text, confirmed)
	}
	kept, err := c.declarations()
	if err != nil {
		return nil, err
	}
	if d, err := c.program.Find(kept.Memory, text); err == nil {
		r = &Resolved{Match: c.program.MatchOf(d), Change: &rift.Change{Outcome: rift.Unchanged, Stands: &c.program.List(kept.Memory)[slices.Index(kept.Standing, d)]}, stored: true}
	} else if r, err = c.Declare(text, confirmed); err != nil || r.Change == nil || r.Change.Stands == nil {
		return r, err
	}
	if len(r.Results) > 1 {
		r.Notices = append(r.Notices, "the aliases are given to the first declaration of the message")
	}
	for _, alias := range aliases {
		change, notices, err := c.amend(govern.Amendment{Which: strconv.FormatInt(r.Change.Stands.ID, 10), Alias: alias})
		if err != nil {
			return nil, err
		}
		r.Notices = append(r.Notices, notices...)
		if change.Outcome == rift.Refused {
			r.Change.Outcome, r.Change.Reason = change.Outcome, change.Reason
			break
		}
		r.Change.Stands, r.Change.Reason = change.Stands, change.Reason
		if r.Recorded || change.Outcome == rift.Recorded {
			r.Recorded, r.Change.Outcome, r.Change.Reason = true, rift.Recorded, ""
		}
	}
	if r.Results != nil {
		r.Results[0].Recorded = r.Recorded
	}
	return r, nil
}

// Withdraw takes back a standing declaration, or declines an agent's waiting request.
func (c *Conversation) Withdraw(which string) (*rift.Change, error) {
	kept, err := c.declarations()
	if err != nil {
		return nil, err
	}
	if slices.Contains(kept.Waiting, which) {
		_, err := c.state.Transact(false, func(tx *store.Tx) error { return c.policy.Dismiss(tx, which) })
		return &rift.Change{Outcome: rift.Unchanged, Reason: "the agent's request is declined, and what it would lift stands"}, err
	}
	change, _, err := c.amend(govern.Amendment{Which: which, Withdraw: true})
	return change, err
}

// Standing is what a user has declared, in their own words.
type Standing struct {
	Declarations []rift.Listing `json:"declarations"`
	Waiting      []string       `json:"waiting,omitempty"` // asked for by an agent
	NoState      bool           `json:"no_state,omitzero"` // so the user is new, or the path is wrong
}

// List returns what stands in the state.
func (c *Conversation) List() (*Standing, error) {
	kept, err := c.declarations()
	if err != nil {
		return nil, err
	}
	return &Standing{c.program.List(kept.Memory), kept.Waiting, kept.New}, nil
}

func (s *Standing) String() string {
	var out strings.Builder
	if len(s.Declarations) == 0 {
		out.WriteString("Nothing stands declared.\n")
	}
	if s.NoState {
		out.WriteString("There is no state here yet.\n")
	}
	for _, l := range s.Declarations {
		out.WriteString(l.String())
	}
	for _, said := range s.Waiting {
		out.WriteString("An agent asks to declare " + strconv.Quote(said) + ". To agree, declare it; to decline, withdraw it.\n")
	}
	return out.String()
}

// ExitCodeOfChange returns the exit code that a change stands for.
func ExitCodeOfChange(change *rift.Change) ExitCode {
	switch change.Outcome {
	case rift.Recorded, rift.Unchanged:
		return Holds
	case rift.Refused:
		return Violation
	}
	return Undecided
}

// Status returns the exit code of a message: that of its first declaration that does not stand.
// With no state to change, a proposal is an answer.
func (r *Resolved) Status() ExitCode {
	for _, result := range r.Results {
		if status := result.Status(); status != Holds {
			return status
		}
	}
	switch {
	case r.Degraded:
		return Undecided
	case !r.Matched:
		return Violation
	case !r.stored && r.Change.Outcome == rift.Proposed:
		return Holds
	}
	return ExitCodeOfChange(r.Change)
}

// String is the RIFT MATCH TRACE, and what followed.
func (r *Resolved) String() string {
	const maxKnownShown = 20
	text := r.Trace()
	switch {
	case r.stored && r.Change == nil:
		text += "Not recorded.\n"
	case r.stored || r.Change != nil && r.Change.Outcome == rift.Refused:
		text += r.Change.String()
	case len(r.Known) > 0:
		var names []string
		for _, name := range r.Known[max(0, len(r.Known)-maxKnownShown):] {
			names = append(names, plain.Quoted(name))
		}
		if more := len(r.Known) - len(names); more > 0 {
			names = append(names, fmt.Sprintf("and %d more", more))
		}
		text += "RIFT SESSION\n└── Known values : " + strings.Join(names, ", ") + "\n"
	}
	for _, later := range r.Results[min(1, len(r.Results)):] {
		text += "\n" + later.String()
	}
	return scrub.Text(text)
}

// Calibrate finds the matching block for a file of labelled lines.
func (c *Conversation) Calibrate(sources input.Sources) (*rift.Calibration, error) {
	reader := input.NewReader(sources)
	defer reader.Close()
	var lines []rift.Labelled
	for batch := new(input.Batch); reader.Next(batch); {
		for document, problem := range batch.Documents() {
			if problem != nil {
				return nil, problem
			}
			line, err := c.labelled(document.JSON)
			if err != nil {
				return nil, document.Locate(err)
			}
			lines = append(lines, line)
		}
	}
	c.session.Now = time.Now()
	return c.session.Calibrate(lines)
}

func (c *Conversation) labelled(document []byte) (line rift.Labelled, err error) {
	const form = `a line is {"text": "a sentence", "value": "what it means"}, with null for no meaning`
	var members rift.State
	if err := json.Unmarshal(document, &members); err != nil {
		if _, isJSON := errors.AsType[*json.SemanticError](err); isJSON {
			return line, errors.New(form)
		}
		return line, fmt.Errorf("this is not JSON (%w); %s", errors.Unwrap(err), form)
	}
	label := members["value"]
	if members["text"].Kind() != '"' || json.Unmarshal(members["text"], &line.Text) != nil || label == nil || label.Kind() == '{' || label.Kind() == '[' {
		return line, errors.New(form)
	}
	if json.Unmarshal(label, &line.Value) != nil {
		line.Value = new(string(label)) // a number or a boolean, as a map may give
	}
	var captures rift.State
	if members["captures"] != nil && json.Unmarshal(members["captures"], &captures) != nil {
		return line, errors.New(`captures is an object, such as {"project": "Veritas"}`)
	}
	if captures != nil {
		line.Captures = map[string]string{}
	}
	for name, raw := range captures {
		text := string(raw) // a number stays as it is written
		_ = json.Unmarshal(raw, &text)
		line.Captures[name] = cmp.Or(text, string(raw))
	}
	if line.Value != nil {
		err = c.program.CheckLabel(*line.Value)
	}
	return line, err
}
