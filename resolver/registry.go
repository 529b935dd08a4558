package resolver

import (
	"errors"
	"slices"
	"sync"

	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/resolver/reach"
)

// searches is what the rules about registries share. Each part is built on first use.
type searches struct {
	models  map[*program.Registry]func() *reach.Model
	keepers map[kept]func() *reach.Keeper
}

// A kept is a goal of a registry, or with no goal any of its endings.
type kept struct {
	registry *program.Registry
	goal     *program.Goal
}

func newSearches(compiled *program.Program) searches {
	if compiled.Registries == nil {
		return searches{}
	}
	s := searches{map[*program.Registry]func() *reach.Model{}, map[kept]func() *reach.Keeper{}}
	for _, registry := range compiled.Registries {
		model := sync.OnceValue(func() *reach.Model { return reach.New(compiled, registry) })
		s.models[registry] = model
		for _, goal := range append(slices.Clone(registry.Goals), nil) {
			s.keepers[kept{registry, goal}] = sync.OnceValue(func() *reach.Keeper { return model().Keeper(goal) })
		}
	}
	return s
}

// A Play is what a state remembers of how an instance has used a registry's limits.
type Play struct {
	reach.Use
	// Vouched is set from when a person takes the counts as exact until the next snapshot.
	Vouched bool `json:"vouched,omitzero"`
}

// Vouch takes the moves that were seen as all that there were, and reports whether that was in doubt.
func (p *Play) Vouch() (changed bool) {
	if p.Exact {
		return false
	}
	p.Exact, p.Vouched = true, true
	return true
}

// NeedsPrevious reports whether an entity's rules about registries need Prior.Previous.
func NeedsPrevious(entity *program.Entity) bool {
	return slices.ContainsFunc(entity.Constraints, func(c *program.Constraint) bool {
		return c.Kind == ir.TransitionRule || c.Registry != nil && c.Registry.HasLimits()
	})
}

// A finding about a registry is its truth, and its reason when that is asked for.
type registryFinding struct {
	truth eval.Truth
	why   func(dst []byte) []byte
}

func findingOf(ruling reach.Ruling) registryFinding {
	return registryFinding{ruling.Truth, func(dst []byte) []byte { return append(dst, ruling.Why()...) }}
}

func (f registryFinding) status() Status {
	switch f.truth {
	case eval.True:
		return Satisfied
	case eval.False:
		return Violated
	}
	return Suspended
}

func (r *Resolution) aboutRegistry(c *program.Constraint) registryFinding {
	here, unread := r.position(c.Registry, &r.Snapshot.State)
	if here == nil {
		return unread
	}
	if c.Kind == ir.TransitionRule {
		finding, _ := r.follow(c.Registry, here)
		return finding
	}
	keeper := r.resolver.policy.keepers[kept{c.Registry, c.Goal}]()
	if r.prior != nil && c.Registry.HasLimits() {
		here = keeper.WithUse(here, r.use(c.Registry))
	}
	return findingOf(keeper.Judge(here))
}

// position reads the snapshot, or an earlier state, or else says why it cannot.
func (r *Resolution) position(registry *program.Registry, state *eval.State) (*reach.Position, registryFinding) {
	f, fired, lead := r.frame(), r.Snapshot.Fired, ""
	if state != &r.Snapshot.State {
		lead = "in the previous snapshot, "
	}
	if r.prior != nil || lead != "" {
		fired = nil
	}
	f.State = *state
	defer r.frame()
	position, err := r.resolver.policy.models[registry]().Read(registry.Reading(r.Snapshot.Entity), f, fired)
	return position, registryFinding{why: func(dst []byte) []byte {
		unreadable, isField := errors.AsType[reach.Unreadable](err)
		if !isField {
			return say(dst, lead, err.Error())
		}
		f.State = *state
		return r.appendObstacle(say(dst, lead), unreadable.Expr, f)
	}}
}

// follow also returns the use of limits after the change, if it has a previous position.
func (r *Resolution) follow(registry *program.Registry, here *reach.Position) (registryFinding, *reach.Use) {
	model, s := r.resolver.policy.models[registry](), r.Snapshot
	var previous *eval.State
	switch {
	case r.prior != nil:
		previous = r.prior.Previous
	case !s.HasHistory:
		return registryFinding{why: func(dst []byte) []byte {
			return say(dst, `the rule needs the previous snapshot: give "history", which is [] for the first, or persist the state`)
		}}, nil
	case len(s.History) > 0:
		previous = &s.History[len(s.History)-1]
	}
	before := model.Start()
	if previous != nil {
		var unread registryFinding
		before, unread = r.position(registry, previous)
		if before == nil {
			return unread, nil
		}
		if r.prior != nil {
			before = model.WithUse(before, r.prior.Plays[registry.Name].Use)
		}
	}
	ruling, use := model.Follow(before, here, s.Transition)
	return findingOf(ruling), &use
}

// use returns the use of a registry's limits, this snapshot included.
func (r *Resolution) use(registry *program.Registry) reach.Use {
	model, before := r.resolver.policy.models[registry](), r.prior.Plays[registry.Name]
	unchanged := model.UseAt(model.WithUse(model.Start(), before.Use))
	here, _ := r.position(registry, &r.Snapshot.State)
	if here == nil {
		unchanged.Exact = false
		return unchanged
	}
	finding, after := r.follow(registry, here)
	if after == nil {
		unchanged.Exact = unchanged.Exact && before.Vouched
		return unchanged
	}
	// Where every change must follow the registry, one that does not is a violation, and
	// fired nothing. Elsewhere it may be a save after any number of moves.
	after.Exact = after.Exact && (finding.truth == eval.True || finding.truth == eval.False &&
		slices.ContainsFunc(r.Snapshot.Entity.Constraints, func(c *program.Constraint) bool {
			return c.Kind == ir.TransitionRule && c.Registry == registry && c.AppliesWhen == nil && c.ReadyWhen == nil
		}))
	return *after
}

// Plays returns what a state should remember, by registry, if the snapshot joins its history.
func (r *Resolution) Plays() (plays map[string]Play) {
	for _, c := range r.Snapshot.Entity.Constraints {
		if c.Registry != nil && c.Registry.HasLimits() {
			if plays == nil {
				plays = map[string]Play{}
			}
			plays[c.Registry.Name] = Play{Use: r.use(c.Registry)}
		}
	}
	return plays
}
