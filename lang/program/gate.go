package program

// A Ruling is what a gate does with a call.
type Ruling string

// The rulings.
const (
	Allow Ruling = "allow"
	Ask   Ruling = "ask"
	Deny  Ruling = "deny"
)

// Firmness ranks a ruling. One that nobody set is a denial.
func (r Ruling) Firmness() int {
	switch r {
	case Allow:
		return 0
	case Ask:
		return 1
	}
	return 2
}

// Ruling returns what a gate does on a violation whose action has these effects.
func (c *Constraint) Ruling(effects Effects) Ruling {
	switch {
	case c.Gate != "":
		return Ruling(c.Gate)
	case effects == Warn:
		return Allow
	}
	return Deny
}
