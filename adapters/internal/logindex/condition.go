package logindex

// A Condition is how a system stands, or what is wrong with a part of it.
type Condition string

// The conditions that an instance can be in.
const (
	Passing   Condition = "passing"
	Unchecked Condition = "unchecked" // it has had no check at all, or none since a person dealt with it
	Warning   Condition = "warning"   // a violation that is too mild for an alert
	InReview  Condition = "waiting"   // for a review
	Undecided Condition = "undecided" // a rule is suspended, or nothing was checked
	Violated  Condition = "violated"
	Frozen    Condition = "frozen"
)

// InstanceConditions lists those of an instance, the most pressing first. All
// but the first two are of its last check.
func InstanceConditions() []Condition {
	return []Condition{Frozen, InReview, Violated, Undecided, Warning, Unchecked, Passing}
}
