package hook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A Replayed says what a policy would have made of the calls in some transcripts.
type Replayed struct {
	Transcripts int           `json:"transcripts"`
	Calls       int           `json:"calls"`
	Asked       int           `json:"asked"`
	Refused     int           `json:"refused"`
	Rules       []*RuleReport `json:"rules"`
	Warnings    []string      `json:"warnings,omitempty"`
}

// A RuleReport lists the calls that one rule would have stopped.
type RuleReport struct {
	Rule   string        `json:"rule"`
	Ruling govern.Ruling `json:"ruling"`
	Calls  []StoppedCall `json:"calls"`
}

// A StoppedCall is where a call is in a transcript, and what it was.
type StoppedCall struct {
	File string `json:"file"`
	Line int    `json:"line"`
	What string `json:"what"`
}

// Replay judges the calls in the clients' transcripts, each file in a scratch state of its own.
// Every call is history, as it was. Facts about files are those of today.
func (h Hook) Replay(files []string) (*Replayed, error) {
	report := &Replayed{Rules: []*RuleReport{}}
	for _, file := range files {
		if err := h.replayFile(file, report); err != nil {
			return nil, fmt.Errorf("%s: %w", plain.Escaped(file), err)
		}
	}
	slices.SortStableFunc(report.Rules, func(a, b *RuleReport) int { return len(b.Calls) - len(a.Calls) })
	return report, nil
}

func (h Hook) replayFile(file string, report *Replayed) error {
	opened, err := os.Open(file)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer opened.Close()
	t, err := readTranscript(opened)
	if err != nil {
		return err
	}
	report.Transcripts++
	if t.unreadable > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf("%s of %s could not be read.", english.Count(t.unreadable, "line"), file))
	}
	if len(t.calls) == 0 {
		return nil
	}
	scratch, err := os.MkdirTemp("", "continuum-replay")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	_, gateFiles := service.GateState(h.Policy, h.State)
	h.State, h.Shadow, h.trying, h.revision = service.Location{State: filepath.Join(scratch, "state.json")}, true, true, "0"
	root, _ := toolcall.RepositoryOf(cmp.Or(t.calls[0].Folder, ".")) // Gemini CLI does not record where it ran
	gate, err := h.open(root)
	if err != nil {
		return err
	}
	defer gate.State.Close()
	gate.Files = append(gateFiles, gate.Files...)
	for i, past := range t.calls {
		past.Session, gate.Now = cmp.Or(t.session, "replay"), past.at
		call, decision, err := h.replayCall(gate, root, strconv.Itoa(i), past)
		if err != nil {
			report.Warnings = append(report.Warnings, fmt.Sprintf("The call at %s:%d could not be judged, and would have been refused: %v.", file, past.line, scrub.Text(err.Error())))
			decision = &govern.Decision{Ruling: govern.Deny, Answer: new(govern.Answer)}
		}
		report.add(decision, StoppedCall{file, past.line, scrub.Text(call.Subject())})
	}
	return gate.Flush()
}

// replayCall judges one call, and settles it. Nothing shows what the files held then, so each edit counts as new content.
func (h *Hook) replayCall(gate *toolgate.Gate, root, id string, past *pastCall) (*toolcall.Call, *govern.Decision, error) {
	call := h.describe(&past.event, toolcall.Place{Root: root, Wants: func(string) bool { return false }})
	lastEdit, lastTest := -1, -1
	for i, step := range call.Steps {
		if step.Role == toolcall.Test {
			lastTest = i
		} else if step.Changes {
			lastEdit = i
		}
	}
	if lastEdit >= 0 && lastEdit < lastTest {
		h.revision = "before " + id
	}
	call = h.describe(&past.event, gate.Place(root))
	if lastEdit > lastTest || len(call.Steps) == 0 && slices.ContainsFunc(slices.Concat(call.Writes, call.Deletes), filepath.IsLocal) {
		h.revision = "after " + id
	}
	decision, err := gate.Judge(toolgate.Request{Call: call, ID: id, CanAsk: true})
	if err != nil {
		return call, nil, err
	}
	ending := past.ending(len(call.Steps) > 0)
	gate.SettleSoon(id, ending)
	return call, decision, errors.Join(h.notes().Begin(id, call, decision.Awaited, gate.Policy().NewScrubber()), h.notes().End(id, ending == govern.Succeeded))
}

func (r *Replayed) add(decision *govern.Decision, call StoppedCall) {
	r.Calls++
	switch decision.Ruling {
	case govern.Allow:
		return
	case govern.Ask:
		r.Asked++
	default:
		r.Refused++
	}
	for _, finding := range decision.Findings() {
		if finding.Gate == govern.Allow {
			continue
		}
		at := slices.IndexFunc(r.Rules, func(rule *RuleReport) bool { return rule.Rule == finding.Constraint })
		if at < 0 {
			at, r.Rules = len(r.Rules), append(r.Rules, &RuleReport{Rule: finding.Constraint, Ruling: finding.Gate})
		}
		r.Rules[at].Calls = append(r.Rules[at].Calls, call)
	}
}

// Text lists the rules, each with at most some of its calls.
func (r *Replayed) Text(examples int) string {
	var out strings.Builder
	for _, rule := range r.Rules {
		verb := "refused"
		if rule.Ruling == govern.Ask {
			verb = "asked about"
		}
		fmt.Fprintf(&out, "%s would have %s %s\n", plain.Escaped(rule.Rule), verb, english.Count(len(rule.Calls), "call"))
		for _, call := range rule.Calls[:min(max(examples, 0), len(rule.Calls))] {
			fmt.Fprintf(&out, "    %s:%d  %s\n", plain.Escaped(filepath.Base(call.File)), call.Line, plain.Escaped(plain.Abridged(call.What)))
		}
	}
	for _, warning := range r.Warnings {
		fmt.Fprintln(&out, "Warning:", plain.Escaped(warning))
	}
	fmt.Fprintf(&out, "%s in %s: %d would have been asked about, and %d refused.\n", english.Count(r.Calls, "call"), english.Count(r.Transcripts, "transcript"), r.Asked, r.Refused)
	return out.String()
}
