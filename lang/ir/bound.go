package ir

// A ConstantBound says how far an arbiter lets a constant move without a review.
type ConstantBound struct {
	Constant Name    `json:"constant"`
	Rises    bool    `json:"rises"` // or else it falls
	Limit    Literal `json:"limit"`
	// Rules are the constraints in a fixed form that were written with the constant, and now hold only its value.
	Rules []string `json:"rules,omitempty"`
}

// Item returns the item of an arbiter that gives the bound.
func (b ConstantBound) Item() string {
	if b.Rises {
		return "may_rise_to"
	}
	return "may_fall_to"
}

// Literals returns the places in which a rule of a fixed form holds a value.
func (r *Rule) Literals() [4]*Literal { return [...]*Literal{&r.Value, &r.Lo, &r.Hi, &r.Below} }
