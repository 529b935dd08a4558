package reach

import "continuum/lang/ir"

// A Verdict says whether something can be reached.
type Verdict string

// The verdicts.
const (
	Reachable   Verdict = "reachable"   // by established transitions
	Conditional Verdict = "conditional" // only with proposed ones
	Unreachable Verdict = "unreachable" // proved, even with proposed ones
	Unknown     Verdict = "unknown"
)

// A Report answers a Question. Its counts are of the established transitions.
type Report struct {
	Registry    string `json:"registry"`
	Coverage    string `json:"coverage"`
	Transitions int    `json:"transitions"` // that the registry has
	States      int    `json:"states"`
	Edges       int    `json:"edges"`
	Depth       int    `json:"depth"`     // the greatest distance that was expanded
	Deadlocks   int    `json:"deadlocks"` // states with no edge, endings among them
	Exhausted   bool   `json:"exhausted"`
	// Stopped says why a search ended before its question was answered.
	Stopped string `json:"stopped,omitempty"`
	Cuts    []Cut  `json:"cuts"`
	// Ranges has the least and greatest value seen of each integer and boolean.
	Ranges ir.Table[[2]ir.Literal] `json:"ranges"`
	// Choices has the values seen of each one_of, among its first 64.
	Choices ir.Table[[]string] `json:"choices"`
	// DeadTransitions are proved never to fire, but see DeadBeforeCut. DeadKnown says that there are no others,
	// apart from AcceptedDead, which the policy marks as dead. NotDead are so marked, and fire.
	DeadTransitions []string    `json:"dead_transitions"`
	DeadKnown       bool        `json:"dead_transitions_complete"`
	DeadCauses      []DeadCause `json:"dead_causes,omitempty"`
	AcceptedDead    []string    `json:"accepted_dead,omitempty"`
	NotDead         []string    `json:"not_dead,omitempty"`
	Fired           []string    `json:"-"` // the transitions that were seen to

	Goals []*Answer `json:"goals"`
	// Break is the answer about a constraint: Reachable means that it can be broken.
	Break *Answer `json:"break,omitempty"`
	// Invariants has an answer of the same kind for each "always".
	Invariants []*Answer `json:"invariants,omitempty"`
	// SoftLocks is where every ending is lost. Only an exploration has it.
	SoftLocks *SoftLocks `json:"soft_locks,omitempty"`
	Change    *Change    `json:"change,omitempty"`
	Explored  bool       `json:"explored"`
	Notes     []string   `json:"notes,omitempty"`

	values box // every value that each variable can have; nil unless the search proved it
}

// An Answer is about one goal, or one constraint to break.
type Answer struct {
	Name      string  `json:"name"`
	Condition string  `json:"condition"`
	Ending    bool    `json:"ending"`
	Verdict   Verdict `json:"verdict"`
	// Reason says what proves Conditional or Unreachable, or why it is Unknown.
	Reason  string `json:"reason,omitempty"`
	Steps   *int   `json:"steps"`
	Witness []Step `json:"witness"` // at most MaxStepsKept of them
	// Shortest is false if there may be a way with fewer steps, and nil if there is no way.
	Shortest *bool `json:"shortest"`
	// NeedsLuck is false if the player can be sure of a reachable goal, and nil if that is undecided.
	NeedsLuck *bool     `json:"needs_luck"`
	Chance    bool      `json:"-"`        // some transition has outcomes
	Proposed  []string  `json:"proposed"` // the proposed transitions of the witness
	Blockers  []Blocker `json:"blockers"`
	Loss      `json:",inline"`
}

// A Loss describes the states from which there is proved to be no way to a goal.
type Loss struct {
	LostStates     *int   `json:"lost_states"` // nil unless all states were explored
	ShortestToLost *int   `json:"shortest_to_lost"`
	LosingPath     []Step `json:"losing_path,omitempty"`
	LosingMove     string `json:"losing_move,omitempty"` // the last of that path
	// AlwaysLostBy lists the moves that never leave a way to the goal, where there was one.
	AlwaysLostBy []string `json:"always_lost_by,omitempty"`
}

// A LockVerdict says whether play can come to a soft lock.
type LockVerdict string

// The verdicts on soft locks.
const (
	LockFound    LockVerdict = "found"
	NoLocks      LockVerdict = "none" // proved, apart from the dead ends that the policy accepts
	LocksUnknown LockVerdict = "unknown"
)

// SoftLocks describes the states in which every ending is lost.
type SoftLocks struct {
	Verdict LockVerdict `json:"verdict"`
	Reason  string      `json:"reason,omitempty"`
	Steps   *int        `json:"steps"` // of the losing path, which is a shortest one if ShortestToLost is set
	// OnlyPastCuts says that the verdict is unknown, though every state before a cut was seen and is sound.
	OnlyPastCuts bool `json:"-"`
	Loss         `json:",inline"`
}

// A DeadCause is one reason that transitions never fire.
type DeadCause struct {
	Cause       string   `json:"cause"`
	Transitions []string `json:"transitions"`
	Following   []string `json:"following,omitempty"` // those that are dead because these are
}

// A Step is one move of a path.
type Step struct {
	Transition string                  `json:"transition"`
	Label      string                  `json:"label,omitempty"`
	Outcome    string                  `json:"outcome,omitempty"`
	Forced     bool                    `json:"forced,omitzero"`
	Proposed   bool                    `json:"proposed,omitzero"`
	Changes    ir.Table[[2]ir.Literal] `json:"changes"` // before and after
	Sources    []ir.Source             `json:"sources,omitempty"`
}

// Move names the transition, and its outcome if it has one.
func (s Step) Move() string { return moveName(s.Transition, s.Outcome) }

func moveName(transition, outcome string) string {
	if outcome == "" {
		return transition
	}
	return transition + " (" + outcome + ")"
}

// A Cut is a kind of edge that the search could not take.
type Cut struct {
	Transition string `json:"transition,omitempty"`
	Goal       string `json:"goal,omitempty"` // in place of Transition
	Field      string `json:"field,omitempty"`
	Count      int    `json:"count"`
	Message    string `json:"message"`
}

// A BlockerKind is the shape of a Blocker.
type BlockerKind string

// The kinds of blocker.
const (
	MissingProducer BlockerKind = "missing_producer" // nothing established brings it about
	ResourceCeiling BlockerKind = "resource_ceiling" // a number never gets high enough
	ResourceFloor   BlockerKind = "resource_floor"   // or low enough
	NeverHolds      BlockerKind = "never_holds"      // for none of those reasons
	Conflict        BlockerKind = "conflict"         // conditions hold, but never together
)

// A Blocker is one reason that established transitions do not reach a goal.
type Blocker struct {
	Kind      BlockerKind `json:"kind"`
	Field     string      `json:"field,omitempty"`
	Condition string      `json:"condition"`
	NeededBy  string      `json:"needed_by"` // the goal, or a transition on the way to it
	Needed    *int64      `json:"needed,omitempty"`
	Best      *int64      `json:"best,omitempty"`
	// Proposed lists the proposed transitions that would help.
	Proposed []string `json:"proposed,omitempty"`
	// Proved is false if it is only what an unfinished search saw.
	Proved  bool       `json:"proved"`
	Message string     `json:"message"`
	Sources []Citation `json:"sources,omitempty"`

	remoteness int // 1 if play never comes to where it is needed
}

// A Citation is a source of a transition.
type Citation struct {
	Transition string `json:"transition"`
	ir.Source  `json:",inline"`
}

// A Phase is what a search is busy with.
type Phase uint8

// The phases.
const (
	Searching Phase = iota
	Settling        // working out what lies ahead of each state
	Reasoning       // about a space that is too large to list
)

// Progress is how far a search has come.
type Progress struct {
	Phase  Phase
	States int // found so far, or still to settle
	Depth  int
}
