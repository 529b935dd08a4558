package govern

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/resolver"
	"continuum/rift"
)

// A Status is what is frozen or waiting in a state, since when, and why.
type Status struct {
	Domain     string `json:"domain,omitempty"` // empty until a policy is bound
	Policy     string `json:"policy,omitempty"`
	store.Head `json:",inline"`
	Total      int              `json:"instance_count"`
	Frozen     int              `json:"frozen"`
	Waiting    int              `json:"waiting"`                      // reviews
	Monitor    string           `json:"acceptance_monitor,omitempty"` // while it is flagged
	Change     *Wait            `json:"waiting_change,omitzero"`      // of policy
	Trust      *Trust           `json:"trusted_branch,omitzero"`
	Instances  []InstanceStatus `json:"instances"`
	// Requests are the sentences by which an agent asked to lift a declaration.
	Requests []string `json:"waiting_declarations,omitempty"`
}

// An InstanceStatus is the status of one entity and key.
type InstanceStatus struct {
	Identity    `json:",inline"`
	SystemState string           `json:"system_state"`
	Counts      map[string]int64 `json:"violation_counts"`
	// Unassigned marks counts from v0.2 that belong to no key yet.
	Unassigned bool             `json:"unassigned,omitzero"`
	Freeze     *resolver.Freeze `json:"freeze,omitzero"`
	Incidents  []Incident       `json:"incidents,omitempty"` // that led to the freeze
	Reviews    []Incident       `json:"reviews,omitempty"`   // each one's record is its id
}

// An Incident is a check that failed, or an operation that froze an instance.
type Incident struct {
	Record   int64          `json:"id"`
	Time     time.Time      `json:"time"`
	Times    int64          `json:"times,omitzero"` // that a review has been asked for
	Findings []Finding      `json:"findings"`
	State    jsontext.Value `json:"entity_state"`
	What     string         `json:"what,omitempty"`    // of an operation
	Declined int64          `json:"declined,omitzero"` // the record in which a review of the same snapshot was declined
}

// ReadStatus lists the instances that keep is true of, given their system state.
func ReadStatus(tx *store.Tx, keep func(id Identity, systemState string) bool) (*Status, error) {
	bound, err := loadBinding(tx)
	if err != nil {
		return nil, err
	}
	ledger, _ := store.Get[declaring](tx, declaringKey)
	status := &Status{Head: tx.Head(), Requests: ledger.Waiting}
	old := countsOf(tx, tx.Inherited())
	if bound != nil {
		status.Domain, status.Policy = bound.Domain, bound.Policy
		old, _ = store.Get[unassigned](tx, unassignedKey)
		a, _ := store.Get[arbitration](tx, arbitrationKey)
		status.Monitor, status.Change = a.flag(tx.Now()), bound.Waiting
		status.Trust, _ = store.Get[*Trust](tx, trustKey)
	}
	var kept []*instance
	store.Scan(tx, instancePrefix, func(_ string, in *instance) {
		status.Total++
		if in.Freeze != nil {
			status.Frozen++
		}
		status.Waiting += in.Waiting
		if keep(in.Identity, in.systemState()) {
			kept = append(kept, in)
		}
	})
	slices.SortFunc(kept, func(a, b *instance) int { return a.compare(b.Identity) })
	for _, in := range kept {
		status.Instances = append(status.Instances, in.status(tx, bound))
	}
	if len(old.Counts) > 0 {
		left := InstanceStatus{Identity: Identity{Entity: scrub.Text(old.Entity)}, SystemState: resolver.Running, Counts: map[string]int64{}, Unassigned: true}
		for name, count := range old.Counts {
			left.Counts[scrub.Text(name)] = int64(count)
		}
		status.Instances = append(status.Instances, left)
	}
	return status, tx.Err()
}

func (in *instance) status(tx *store.Tx, bound *binding) InstanceStatus {
	status := InstanceStatus{Identity: in.Identity, SystemState: in.systemState(), Counts: map[string]int64{}, Freeze: in.Freeze}
	for counter, t := range in.Tallies {
		if t.Count > 0 {
			status.Counts[bound.constraint(counter)] = t.Count
		}
	}
	incident := func(number, times int64) Incident {
		event := eventAt(tx, number)
		if event == nil || event.Document == nil {
			return Incident{Record: number}
		}
		state := event.Document.State
		if event.Filled {
			state = rift.WithoutFilled(state)
		}
		return Incident{Record: number, Time: event.Time, Times: times, Findings: event.outcome(in.ID).Findings, State: state, What: event.What}
	}
	for _, review := range in.reviews(tx) {
		if review.waiting() {
			held := incident(review.ID, review.Times)
			held.Declined = review.Declined
			status.Reviews = append(status.Reviews, held)
		}
	}
	for i := 0; in.Freeze != nil && i < len(in.Incidents); i++ {
		// An older state lists the latest failures of any rule.
		cause := incident(in.Incidents[i], 0)
		if cause.Findings == nil || slices.ContainsFunc(cause.Findings, func(f Finding) bool { return f.Constraint == in.Freeze.Constraint }) {
			status.Incidents = append(status.Incidents, cause)
		}
	}
	return status
}

// String writes the status for a person. All stored text is escaped.
func (s *Status) String() string {
	var out strings.Builder
	for _, in := range s.Instances {
		in.write(&out)
	}
	for _, said := range s.Requests {
		fmt.Fprintf(&out, "WAITING an agent asks to declare %s\n  To agree, give these words to continuum declare; to decline, add --withdraw.\n\n", shownForReview(strconv.Quote(said)))
	}
	waiting := s.Waiting + len(s.Requests)
	if s.Change != nil {
		s.Change.write(&out)
		waiting++
	}
	fmt.Fprintf(&out, "%s: %d frozen, %s waiting.\n", english.Count(s.Total, "instance"), s.Frozen, english.Count(waiting, "review"))
	if s.Trust != nil {
		out.WriteString(plain.Escaped("It trusts "+s.Trust.String()+".") + "\n")
	}
	if s.Monitor != "" {
		out.WriteString(plain.Escaped(english.Sentence(s.Monitor)) + "\n")
	}
	if s.Domain == "" {
		return out.String() + "No policy is bound to this state yet; the first check binds one.\n"
	}
	if s.Domain != ir.ShortDomain {
		fmt.Fprintf(&out, "Policy %s. ", s.Domain)
	}
	fmt.Fprintf(&out, "The log ends at record %d, with the head %s.\n", s.Records, s.Hash)
	return out.String()
}

func (in *InstanceStatus) write(out *strings.Builder) {
	switch name := plain.Escaped(in.String()); {
	case in.Freeze != nil:
		fmt.Fprintf(out, "FROZEN  %s, since %s, by %s\n", name, in.Freeze.Since.Format(time.RFC3339), in.Freeze.Constraint)
	case in.Unassigned:
		fmt.Fprintf(out, "FROM V0.2  %s, with no key; continuum review assign gives these to one\n", name)
	case in.SystemState == resolver.Escalated:
		fmt.Fprintf(out, "WAITING %s\n", name)
	default:
		fmt.Fprintf(out, "running %s\n", name)
	}
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(in.Counts)) {
		counts = append(counts, fmt.Sprint(plain.Escaped(name), " ", in.Counts[name]))
	}
	if counts != nil {
		fmt.Fprintf(out, "  violations: %s\n", strings.Join(counts, ", "))
	}
	for _, incident := range in.Incidents {
		incident.write(out, "record", shownJSON(incident.State))
	}
	for _, review := range in.Reviews {
		review.write(out, "review", shownForReview(spelled(review.State)))
	}
	if counts != nil || in.SystemState != resolver.Running {
		out.WriteByte('\n')
	}
}

func (i *Incident) write(out *strings.Builder, what, document string) {
	fmt.Fprintf(out, "  %s %d, %s", what, i.Record, i.Time.Format(time.RFC3339))
	if i.Times > 1 {
		fmt.Fprintf(out, ", asked %d times", i.Times)
	}
	if i.Declined != 0 {
		fmt.Fprintf(out, ", declined before in record %d", i.Declined)
	}
	fmt.Fprintf(out, ": %s\n", document)
	writeFindings(out, i.Findings)
}

func writeFindings(out *strings.Builder, findings []Finding) {
	for _, f := range findings {
		consequence := f.Action
		if consequence == "" {
			consequence = f.Status
		}
		fmt.Fprintf(out, "    %s (%s): %s\n", f.Constraint, consequence, plain.Escaped(f.Evaluation))
	}
}

// shownJSON gives the start of a document.
func shownJSON(text jsontext.Value) string { return plain.Escaped(plain.Abridged(spelled(text))) }

// shownForReview gives all of what a person is asked to approve, or says that it does not.
func shownForReview(text string) string {
	const mostShown = 100_000 // characters
	shown := plain.Escaped(fmt.Sprintf("%.*s", mostShown, text))
	if rest := utf8.RuneCountInString(text) - mostShown; rest > 0 {
		shown += fmt.Sprintf("…\n    CUT: it has %s. Before you approve it, read it whole with --format json.", english.Count(rest, "more character"))
	}
	return shown
}

// spelled gives a tool call as its tool and arguments, since the rest of its document would bury them.
func spelled(text jsontext.Value) string {
	var call struct {
		Tool      string         `json:"tool"`
		Input     jsontext.Value `json:"input"`
		GateFiles jsontext.Value `json:"gate_files"`
	}
	tool := ""
	if json.Unmarshal(text, &call) == nil && call.GateFiles != nil && call.Input != nil {
		tool, text = call.Tool+" ", call.Input
	}
	compact := text.Clone()
	_ = compact.Compact() // it comes from the log
	return tool + string(compact)
}

// A Header is what a state says of itself as a whole. Reading it scans nothing.
type Header struct {
	Domain   string   `json:"domain,omitempty"`
	Monitor  string   `json:"acceptance_monitor,omitempty"`
	Requests []string `json:"waiting_declarations,omitempty"`
	Change   *Wait    `json:"waiting_change,omitzero"` // of policy
	// V02 is what v0.2 left, until every count of it belongs to an instance.
	V02 *V02 `json:"v0_2,omitzero"`
}

// V02 is the content of a state.json from v0.2, without its secrets.
type V02 struct {
	unassigned `json:",inline"`
	State      jsontext.Value `json:"entity_state,omitzero"`
}

// ReadHeader reads a state's header.
func ReadHeader(tx *store.Tx) (header Header, err error) {
	bound, err := loadBinding(tx)
	if err != nil {
		return header, err
	}
	if inherited := tx.Inherited(); inherited != nil {
		tx.Fail(json.Unmarshal(scrub.JSON(inherited), &header.V02))
	} else if bound != nil {
		a, _ := store.Get[arbitration](tx, arbitrationKey)
		declared, _ := store.Get[declaring](tx, declaringKey)
		header.Change = bound.Waiting
		header.Domain, header.Monitor, header.Requests = bound.Domain, a.flag(tx.Now()), declared.Waiting
		header.V02, _ = store.Get[*V02](tx, unassignedKey)
	}
	return header, tx.Err()
}

// ReadInstance returns the status of one instance, or nil if the state has none with that ID.
func ReadInstance(tx *store.Tx, id string) (*InstanceStatus, error) {
	bound, err := loadBinding(tx)
	in, found := store.Get[*instance](tx, instancePrefix+id)
	if bound == nil || !found {
		return nil, cmp.Or(err, tx.Err())
	}
	return new(in.status(tx, bound)), tx.Err()
}

// WaitingReview returns an instance's review if a person has yet to decide it, or else nil.
func WaitingReview(tx *store.Tx, instanceID string, id int64) *Review {
	in, found := store.Get[*instance](tx, instancePrefix+instanceID)
	if !found {
		return nil
	}
	for _, review := range in.reviews(tx) {
		if review.ID == id && review.waiting() {
			return review
		}
	}
	return nil
}

// WorstVerdict returns the verdict of a whole check.
func WorstVerdict(outcomes []Outcome) string {
	for _, v := range []resolver.Verdict{resolver.Failed, resolver.Undecided} {
		if slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Verdict == v.String() }) {
			return v.String()
		}
	}
	return resolver.Passed.String()
}
