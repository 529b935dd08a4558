package proxy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/govern"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/plain"
)

// A call that needs a person has opened a review. Asking the client's user is
// one more way to decide it, so the log keeps the answer, and the call is then
// judged again: other rules, and a freeze since, still hold.

const (
	// maxQuestion is the most bytes that a user is shown. Nobody is asked to approve what they cannot read whole.
	maxQuestion = 16 << 10
	// approvalKey names the question among a result's inputRequests, and starts its requestState.
	approvalKey = "continuum-approval"
	// The form has a box to tick, since some clients accept an empty form unasked.
	approvalForm = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve","default":false}},"required":["approve"]}`
)

// clientInfo is what a client says about itself.
type clientInfo struct {
	name   string
	canAsk bool // its user, with a form
}

func clientOf(info, capabilities mcpwire.Object) clientInfo {
	modes := capabilities.Object("elicitation")
	return clientInfo{info.Text("name"), modes != nil && (modes["form"] != nil || modes["url"] == nil)}
}

func (s *session) clientFor(r *request) clientInfo {
	if meta := r.params.Object("_meta"); r.isModern() {
		return clientOf(meta.Object(mcp.MetaKeyClientInfo), meta.Object(mcp.MetaKeyClientCapabilities))
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.client
}

func callQuestion(call *toolcall.Call, decision *govern.Decision) string {
	arguments := jsontext.Value(scrub.JSON(call.Input)).Clone()
	_ = arguments.Compact() // it has been read
	lines := []string{fmt.Sprintf("Allow this call to %s, once?", quotedName(pinName(call.Server, call.Tool))), string(arguments)}
	for _, finding := range decision.Findings() {
		if finding.Gate == govern.Ask {
			lines = append(lines, finding.Constraint+": "+cmp.Or(finding.Message, finding.Evaluation))
		}
	}
	return questionOf(lines)
}

// questionOf returns "" for a question that is too long to ask.
func questionOf(lines []string) string {
	for i := range lines {
		lines[i] = plain.Escaped(lines[i])
	}
	if text := strings.Join(lines, "\n"); len(text) <= maxQuestion {
		return text
	}
	return ""
}

// A question has been put in a result, as revision 2026-07-28 does it. The client answers by repeating its call.
type question struct {
	state string
	*refusal
}

// ask puts a call to the client's user, and goes on with it once they answer.
func (s *session) ask(r *request, refused *refusal) {
	form := mcpwire.Object{"message": mcpwire.Encode(refused.question), "requestedSchema": jsontext.Value(approvalForm)}
	if r.isModern() {
		s.askInResult(r, refused, form)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), govern.AskHolds)
	waiting := &flight{id: r.id(), method: r.method, stopAsking: cancel}
	if s.register(waiting) != nil {
		cancel()
		s.refuse(r, refused)
		return
	}
	r.line = bytes.Clone(r.line)
	s.working.Go(func() {
		defer cancel()
		answer, _ := s.askClient.Request(ctx, mcp.MethodElicitationCreate, form) // with none, the review still waits
		refused = s.decide(r, refused, answer)
		s.mutex.Lock()
		abandoned := waiting.cancelled || s.flights == nil
		delete(s.flights, mcpwire.IDKey(r.id()))
		s.mutex.Unlock()
		switch {
		case abandoned:
		case refused != nil:
			s.refuse(r, refused)
		default:
			s.call(r, nil)
		}
	})
}

func (s *session) askInResult(r *request, refused *refusal, form mcpwire.Object) {
	asked := question{approvalKey + ":" + rand.Text(), refused}
	s.mutex.Lock()
	s.questions = keep(s.questions, asked)
	s.mutex.Unlock()
	form["mode"] = mcpwire.Encode("form")
	result := mcpwire.Object{"resultType": mcpwire.Encode(mcp.ResultTypeInputRequired), "requestState": mcpwire.Encode(asked.state)}
	result.Set(mcpwire.Object{"method": mcpwire.Encode(mcp.MethodElicitationCreate), "params": form.JSON()}.JSON(), "inputRequests", approvalKey)
	s.toClient(mcpwire.ResultLine(r.id(), result))
}

// takeAnswer takes the user's answer out of a call that repeats one with a question.
// The approval is of the first call, so it lets no other through.
func (s *session) takeAnswer(r *request) *refusal {
	state := r.params.Text("requestState")
	if !strings.HasPrefix(state, approvalKey+":") {
		return nil
	}
	answer := r.params.Object("inputResponses").Object(approvalKey)
	delete(r.params, "requestState")
	delete(r.params, "inputResponses")
	r.message["params"] = r.params.JSON()
	r.line = r.message.Line()

	s.mutex.Lock()
	at := slices.IndexFunc(s.questions, func(q question) bool { return q.state == state })
	if at < 0 { // it is judged as a new call
		s.mutex.Unlock()
		return nil
	}
	asked := s.questions[at]
	s.questions = slices.Delete(s.questions, at, at+1)
	s.mutex.Unlock()
	return s.decide(r, asked.refusal, answer)
}

// decide records the user's answer. It returns nil if they have approved.
func (s *session) decide(r *request, refused *refusal, answer mcpwire.Object) *refusal {
	action := answer.Text("action")
	if action != "accept" && action != "decline" {
		return refused
	}
	approved := action == "accept" && answer.At("content", "approve").Kind() == 't'
	by := govern.Signature{By: "the user of " + cmp.Or(plain.Shorten(s.clientFor(r).name), "an MCP client"), Reason: "asked through the client"}
	if err := s.Gate.Decide(refused.review, approved, by); err != nil {
		// Someone else may have decided it meanwhile. The state says what holds when the call is judged again.
		s.say("the user's answer is not recorded: %s", service.Explain(err)[0])
	}
	if approved {
		return nil
	}
	return &refusal{reason: "It needs a person's approval, and the user has declined. Do not try it again."}
}
