package resolver

// MaxCheckSteps is the work that all the rules together may do on one document. Those that are left are suspended.
const MaxCheckSteps = 300_000_000

const (
	overCheckBudget = "not evaluated: the rules before it used up the limit of 300,000,000 steps for one document"
	checkCancelled  = "not evaluated: the check was cancelled"

	// stepsBetweenLooks is how much work is done between two looks at Options.Done.
	stepsBetweenLooks = 100_000
)

// A budget bounds the work on one document. The frame's fuel is a small part of it, so that a cheap rule pays one comparison.
type budget struct {
	left int
	done <-chan struct{}
}

func (r *Resolver) startBudget() {
	r.frame.Fuel = stepsBetweenLooks
	r.budget.left = MaxCheckSteps - stepsBetweenLooks
}

// refuel is called when the frame's fuel is below zero. It reports whether the next rule may be evaluated.
func (r *Resolver) refuel() bool {
	needed := stepsBetweenLooks - r.frame.Fuel
	if needed > r.budget.left || r.cancelled() {
		return false
	}
	r.budget.left -= needed
	r.frame.Fuel += needed
	return true
}

func (r *Resolver) cancelled() bool {
	select {
	case <-r.budget.done:
		return true
	default:
		return false
	}
}
