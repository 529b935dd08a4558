package toolgate

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/resolver"
)

// Options is what the person who sets a gate up decides.
type Options struct {
	Policy string
	Set    map[string]string
	State  service.Location // by default, beside the policy
	Root   string           // the project whose decisions are cited
	Shadow bool             // record each ruling, and stop nothing
	Now    time.Time        // zero for the clock
	// Background, unless it is nil, runs service.State.Propose in a way that outlasts this process.
	Background func()
	// Trial says that the policy is only being tried, so no cache or marker is left for the state.
	Trial bool
	// KeepWorking has the gate go on under the state's policy if its own is missing or does not compile.
	KeepWorking bool
}

// A Gate rules on tool calls. Goroutines may share it, once Load has succeeded.
type Gate struct {
	LoadPolicy func() (*govern.Policy, error)
	State      *service.State
	Precedents *decisions.Precedents
	// Files are the policy's and the state's, which the agent must leave alone.
	Files      []string
	Shadow     bool
	Now        time.Time
	Background func() // see Options

	at       service.Location
	loaded   *govern.Policy // from its file, while policy is the one in force
	followed time.Time
	mutex    sync.Mutex
	policy   *govern.Policy
	takers   string
	ended    []service.Ended // not yet recorded
	timer    *time.Timer
}

// Open loads a gate's policy. It does not touch the state, which the caller must close.
func Open(options Options) (*Gate, error) {
	at, files := service.GateState(options.Policy, options.State)
	state, err := service.OpenState(at)
	if err != nil {
		return nil, err
	}
	state.UseAsGate()
	g := &Gate{State: state, Precedents: decisions.Behind(options.Policy, options.Root), Shadow: options.Shadow, Now: options.Now, Background: options.Background, at: at}
	protect := func(path string) {
		if filepath.Ext(path) == ".pi" && !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	cacheBeside := at.State
	if options.Trial {
		cacheBeside = ""
		state.UseForTrial()
	}
	g.LoadPolicy = func() (*govern.Policy, error) {
		return service.Load(options.Policy, service.LoadOptions{Set: options.Set, OnRead: protect, CacheBeside: cacheBeside, BoundIn: state, KeepWorking: options.KeepWorking, Citer: g.Precedents.Citer})
	}
	if err := g.Load(); err != nil {
		return nil, errors.Join(err, state.Close())
	}
	g.Files = slices.Clip(files)
	return g, nil
}

// Load reads the policy. After an error the one before stays.
func (g *Gate) Load() error {
	policy, err := g.LoadPolicy()
	if err != nil {
		return err
	}
	takers, err := callTakers(policy.Program())
	if err != nil {
		return err
	}
	g.loaded = policy
	if g.policy == nil {
		g.policy, g.takers = policy, takers
	}
	return nil
}

// Policy returns the policy that the gate judges by.
func (g *Gate) Policy() *govern.Policy {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.policy
}

// A Request is one call, and what its protocol can do. See [govern.Call] for the fields.
type Request struct {
	Call *toolcall.Call
	// Describe, unless it is nil, gives the call again for another policy, which may want other facts.
	Describe func() *toolcall.Call
	ID       string
	Unique   bool
	CanAsk   bool
	Watched  bool
	DryRun   bool

	Commentary []string
}

// Judge rules on a call, after recording the endings that wait. If its policy is not the state's, the gate
// reads its own again, and goes on under whichever is then in force.
func (g *Gate) Judge(request Request) (decision *govern.Decision, err error) {
	var notices []string
	for range 3 { // other processes may change the policy meanwhile
		var more []string
		decision, more, err = g.judgeOrFollow(request)
		notices = append(notices, more...)
		if decision != nil {
			decision.Notices, decision.PolicyNotices = slices.Concat(notices, decision.Notices), notices
		}
		if decision != nil || err != nil {
			return decision, err
		}
		if request.Describe != nil {
			request.Call = request.Describe()
		}
	}
	return nil, govern.ErrOtherPolicy
}

// judgeOrFollow returns neither a decision nor an error if the gate has had to look for the policy in force.
func (g *Gate) judgeOrFollow(request Request) (decision *govern.Decision, notices []string, err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.policy.StandsIn() || time.Since(g.followed) < rereadAfter {
		if decision, err = g.judge(request); !errors.Is(err, govern.ErrOtherPolicy) {
			return decision, nil, err
		}
	}
	notices, err = g.follow(request.DryRun)
	return nil, notices, err
}

func (g *Gate) judge(request Request) (*govern.Decision, error) {
	text, err := document(g.policy.Program(), request)
	if err != nil {
		return nil, err
	}
	failed := func(r *resolver.Resolution) bool { return r.Verdict == resolver.Failed }
	decision, err := g.State.Gate(g.policy, govern.Call{
		Request: govern.Request{JSON: text, Entity: g.takers, Untrusted: true, Pinned: true, Proposes: true, Now: g.Now, DryRun: request.DryRun, Watch: failed},
		ID:      request.ID, Unique: request.Unique, CanAsk: request.CanAsk, Watched: request.Watched, Shadow: g.Shadow,
		Commentary: request.Commentary, Result: endingShown(request.Call), RecordUntaken: request.Watched,
	}, g.ended...)
	if err == nil {
		g.ended = nil
	}
	return decision, err
}

// MayResume reports whether a call that was let through, and has paused, may go on without being judged again.
func (g *Gate) MayResume(id string) (may bool) {
	return g.State.Store().View(func(tx *store.Tx) error {
		may = govern.MayResume(tx, id)
		return nil
	}) == nil && may
}

// SettleSoon has an ending recorded with the next call, or in a moment if none comes.
// The moment is short, since a call through another process may depend on the ending.
func (g *Gate) SettleSoon(id string, ending govern.Ending) {
	const moment = 5 * time.Millisecond
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.ended = append(g.ended, service.Ended{ID: id, Ending: ending})
	if g.timer == nil {
		g.timer = time.AfterFunc(moment, func() { _ = g.Flush() }) // the next call tries again, and reports
	} else {
		g.timer.Reset(moment)
	}
}

// Flush records the endings that wait. After an error they still do.
func (g *Gate) Flush() error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if len(g.ended) == 0 {
		return nil
	}
	// One that a power cut loses leaves its call pending, as a kill a moment earlier would.
	_, err := g.State.Store().UpdateWithoutSync(func(tx *store.Tx) error { return service.SettleAll(tx, g.ended) })
	if err == nil {
		g.ended = nil
	}
	return err
}
