package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/plain"
)

// Deadline is how long a hook may take, waiting for the state included.
const Deadline = 5 * time.Second

// A Hook answers one event.
type Hook struct {
	Client Client
	Policy string
	Set    map[string]string
	State  service.Location // by default, beside the policy
	Root   string           // by default, the agent's repository
	Now    time.Time        // zero for the clock
	// Shadow records each ruling, and stops nothing.
	Shadow bool
	// SayAllow answers Cursor even with no objection, since with failClosed it takes silence for a failure.
	SayAllow bool
	// Decisions is how many recorded decisions about a call's files the agent is shown.
	Decisions  int
	Deadline   time.Duration // zero for the usual one
	Background func()        // see toolgate.Options

	trying   bool   // it only tries the policy, and leaves the state's directory alone
	revision string // see toolcall.Place
}

// Exit codes, as all the clients read them.
const (
	answered = 0
	warned   = 1 // the user is shown standard error
	blocked  = 2 // the agent is
)

// Run reads an event, answers it, and returns the exit code. If it runs out
// of time its work goes on, so the process should then end.
func (h *Hook) Run(stdin io.Reader, stdout, stderr io.Writer) (status int) {
	var read atomic.Pointer[event]
	reply, err := within(cmp.Or(h.Deadline, Deadline), func() (Reply, error) {
		e, err := readEvent(stdin, h.Client)
		if err != nil {
			return Reply{}, err
		}
		read.Store(e)
		return h.reply(e)
	})
	e := read.Load()
	if err != nil {
		problem := escapedLines(scrub.Text(err.Error()))
		if e != nil && e.moment != before {
			fmt.Fprintln(stderr, "continuum: the outcome of this call was not recorded:", problem)
			return warned
		}
		reply = Reply{Ruling: govern.Deny, Reason: "This call could not be judged, so it is refused. Stop, and tell the user: " + problem}
	}
	if reply.Reason != "" {
		reply.Reason = "Continuum: " + reply.Reason
	}
	if h.Shadow && reply.Ruling != govern.Allow {
		fmt.Fprintf(stderr, "In shadow; the ruling would be %s. %s\n", reply.Ruling, reply.Reason)
		reply = Reply{Ruling: govern.Allow, Context: reply.Context, Warnings: reply.Warnings}
	}
	for _, warning := range reply.Warnings {
		fmt.Fprintln(stderr, "continuum: warning:", warning)
	}
	switch {
	case e != nil:
	case reply.Ruling == govern.Allow:
		e = &event{client: h.Client, moment: before}
	default:
		fmt.Fprintln(stderr, reply.Reason) // whose event it is, is not known
		return blocked
	}
	if text := e.render(reply, h.SayAllow); text != nil {
		if _, err := stdout.Write(text); err != nil && reply.Ruling != govern.Allow {
			fmt.Fprintln(stderr, reply.Reason)
			return blocked
		}
	}
	return answered
}

func escapedLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i := range lines {
		lines[i] = plain.Escaped(lines[i])
	}
	return strings.Join(lines, "\n")
}

// within turns lateness and panics into errors.
func within(limit time.Duration, work func() (Reply, error)) (Reply, error) {
	var reply Reply
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("a fault in Continuum: %v", cause)
			}
			done <- err
		}()
		reply, err = work()
	}()
	select {
	case err := <-done:
		return reply, err
	case <-time.After(limit):
		return Reply{}, fmt.Errorf("there was no answer within the limit of %v; another process may be holding the state's lock", limit)
	}
}

func (h *Hook) reply(e *event) (Reply, error) {
	if e.moment == unrelated {
		return Reply{Ruling: govern.Allow}, nil
	}
	e.preferWorkspaceOf(h.Policy)
	root := h.Root
	if root == "" {
		root = e.root(h.Policy)
	}
	if e.moment == opening {
		return openSession(root), nil
	}
	if e.moment == before {
		return h.judge(e, root)
	}
	return h.settle(e, root)
}

// settle records how a call ended.
func (h *Hook) settle(e *event, root string) (Reply, error) {
	at, _ := service.GateState(h.Policy, h.State)
	state, err := service.OpenState(at)
	if err != nil {
		return Reply{}, err
	}
	defer state.Close()
	id, _ := e.id()
	reminder, runsScript := func() string { return "" }, false
	if e.Tool != "" && (e.takesContext() || toolcall.KindOf(e.Tool) == toolcall.Other) {
		call := h.describe(e, toolcall.Place{Root: root, Wants: func(string) bool { return false }})
		runsScript = len(call.Steps) > 0
		if e.takesContext() {
			reminder = h.remind(decisions.Behind(h.Policy, call.Root), call)
		}
	}
	ending := e.ending(runsScript)
	err = errors.Join(state.Settle(id, ending), h.notes().End(id, ending == govern.Succeeded))
	return Reply{Ruling: govern.Allow, Context: reminder()}, err
}

// notes returns where the hook keeps what it has seen. They are about this machine's files, so they never go in a database.
func (h *Hook) notes() toolcall.Notes {
	at := h.State
	if store.IsURL(at.State) {
		at = service.Location{}
	}
	at, _ = service.GateState(h.Policy, at)
	return toolcall.Notes(at.State + ".notes")
}

// remind looks for decisions while the state is being written. It has a time
// limit of its own, so that it is never why a call is refused.
func (h *Hook) remind(precedents *decisions.Precedents, call *toolcall.Call) (wait func() string) {
	found := make(chan string, 1)
	go func() {
		reply, _ := within(cmp.Or(h.Deadline, Deadline)/2, func() (Reply, error) {
			return Reply{Context: decisions.Reminder(toolgate.DecisionsAbout(precedents, call, h.Decisions))}, nil
		})
		found <- reply.Context
	}()
	return func() string { return <-found }
}

// describe returns the call that an event is about.
func (h *Hook) describe(e *event, place toolcall.Place) *toolcall.Call {
	place.Folder, place.Notes, place.Revision = cmp.Or(e.Folder, e.project()), h.notes(), h.revision
	place.GateFiles = append(place.GateFiles, string(place.Notes))
	if program, err := os.Executable(); err == nil {
		place.GateFiles = append(place.GateFiles, program)
	}
	// The client may have been started below the root.
	place.GateFiles = append(place.GateFiles, Installation{Client: e.client, Folder: cmp.Or(e.project(), place.Root)}.File())
	call := place.Tool(e.Session, e.Tool, e.Input)
	call.Client, call.User = string(e.client), cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), os.Getenv("LOGNAME"), "uid "+strconv.Itoa(os.Getuid()))
	call.Host, _ = os.Hostname() // a record without one is still a record
	return call
}

func (h *Hook) open(root string) (*toolgate.Gate, error) {
	return toolgate.Open(toolgate.Options{Policy: h.Policy, Set: h.Set, State: h.State, Root: root, Shadow: h.Shadow, Now: h.Now, Background: h.Background, Trial: h.trying, KeepWorking: !h.trying})
}

func (h *Hook) judge(e *event, root string) (Reply, error) {
	if e.Tool == "" || e.Session == "" {
		return Reply{}, errors.New("the event does not name its tool and its session")
	}
	gate, err := h.open(root)
	if err != nil {
		return Reply{}, err
	}
	defer gate.State.Close()
	call := h.describe(e, gate.Place(root))
	reminder := func() string { return "" }
	if e.takesContext() {
		reminder = h.remind(gate.Precedents, call)
	}
	id, unique := e.id()
	describeAgain := func() *toolcall.Call {
		call = h.describe(e, gate.Place(root))
		return call
	}
	decision, err := gate.Judge(toolgate.Request{Call: call, Describe: describeAgain, ID: id, Unique: unique, CanAsk: e.client.canAsk(), Commentary: commentaryOf(call)})
	if err != nil {
		return Reply{}, err
	}
	// Without its note a call only counts for less, so a failure to write one refuses nothing.
	_ = h.notes().MarkRun(string(e.client))
	if h.Shadow || decision.Ruling != govern.Deny {
		_ = h.notes().Begin(id, call, decision.Awaited, gate.Policy().NewScrubber())
	}
	reply := Reply{Ruling: decision.Ruling, Reason: decision.Reason, Context: reminder(), Warnings: gate.Policy().WarningMessages()}
	reply.Warnings = append(reply.Warnings, decision.PolicyNotices...)
	if decision.Review != 0 {
		reply.Reason += fmt.Sprintf("\nThe person runs: continuum review approve %d --state %s --by NAME --reason TEXT", decision.Review, plain.Escaped(gate.State.Name))
	} else if reply.Ruling == govern.Deny && (e.client == Codex || e.client == VSCode) && call.Kind == toolcall.Shell {
		reply.Reason += "\n" + e.client.Title() + " hides exit codes from hooks. If a command must first succeed, such as the tests, end it with: && echo " + successMark
	}
	return reply, nil
}
