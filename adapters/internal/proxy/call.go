package proxy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/govern"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A refusal is why a call does not go ahead.
type refusal struct {
	reason string
	review int64 // that would let it through, or zero
	// question, unless it is empty, may be put to the client's user, whose answer decides the review.
	question string
}

func unjudged(err error) *refusal {
	return &refusal{reason: "It could not be judged: " + strings.Join(service.Explain(err), "\n")}
}

// call sends a tools/call to its server, asks the user about it, or refuses it.
func (s *session) call(r *request, unlisted error) {
	s.mutex.Lock()
	err := s.mayStart(r.id())
	s.mutex.Unlock()
	if err != nil {
		s.toClient(mcpwire.ErrorLine(r.id(), mcp.INVALID_REQUEST, err))
		return
	}
	if refused := s.takeAnswer(r); refused != nil {
		s.refuse(r, refused)
		return
	}
	f, refused := s.admit(r, unlisted)
	switch {
	case refused == nil:
		s.send(f, r.line)
	case refused.question != "" && s.AskClient && s.clientFor(r).canAsk:
		s.ask(r, refused)
	default:
		s.refuse(r, refused)
	}
}

func (s *session) refuse(r *request, refused *refusal) {
	if refused.review != 0 {
		s.sayReview("a call to "+quotedName(r.params.Text("name")), refused.review)
	}
	text := "Continuum refused this call, and it was not made.\n" + refused.reason
	if r.params["task"].Kind() == '{' { // its client can read only a task, or an error
		s.toClient((&mcpwire.Message{ID: r.id()}).Fail(mcp.JSONRPCErrorDetails{Code: mcp.INVALID_REQUEST, Message: text}).Line)
	} else {
		s.toClient(mcpwire.ResultLine(r.id(), errorResult(text, r.isModern())))
	}
}

func (p *Proxy) sayReview(subject string, review int64) {
	p.say("%s waits for a person: continuum review approve %d --state %s --by NAME --reason TEXT", subject, review, plain.Escaped(p.Gate.State.Name))
}

func quotedName(tool string) string { return plain.Quoted(scrub.Text(tool)) }

// errorResult is a tool's result that tells the model what went wrong.
func errorResult(text string, modern bool) mcpwire.Object {
	result := mcpwire.Object{"content": mcpwire.Encode([]jsontext.Value{textContent(text)}), "isError": jsontext.Value("true")}
	if modern {
		result["resultType"] = mcpwire.Encode(mcp.ResultTypeComplete)
	}
	return result
}

func textContent(text string) jsontext.Value {
	return mcpwire.Encode(map[string]string{"type": "text", "text": text})
}

// admit returns the flight of a call that may go ahead, or else why it may not.
func (s *session) admit(r *request, unlisted error) (*flight, *refusal) {
	name, tools := r.params.Text("name"), s.catalogue()
	call, unplaced := s.describe(name, r.params["arguments"])
	f := &flight{id: r.id(), method: r.method, modern: r.isModern(), call: call}
	f.call.Annotations = tools.annotationsOf(name)

	// A shadow gate stops these too, since they are no ruling of the policy's.
	if refused := checkForm(r, f.call.Annotations.ReadOnly); refused != nil {
		return nil, s.record(f, refused)
	}
	refused := s.checkTool(tools, name, unplaced, unlisted)
	if refused != nil && !s.Gate.Shadow {
		return nil, s.record(f, refused)
	}
	if (r.params["requestState"] != nil || r.params["inputResponses"] != nil) && s.resume(f) {
		return f, nil
	}
	refused = cmp.Or(refused, s.judge(f))
	if refused == nil && tools != nil && tools.policy != s.Gate.Policy() {
		// The gate has just moved to a policy whose paths have not been checked.
		refused = s.checkTool(s.catalogue(), name, unplaced, nil)
		if refused != nil && !s.Gate.Shadow {
			s.settle(f, govern.Failed)
		}
	}
	if refused != nil && s.Gate.Shadow {
		s.say("would refuse %s: %s", quotedName(name), refused.reason)
		return f, nil
	}
	return f, refused
}

func checkForm(r *request, readOnly bool) *refusal {
	if r.params.Text("name") == "" {
		return &refusal{reason: "A tools/call needs params, with the name of a tool."}
	}
	// The proxy cannot know where a marker came from or where a tool will put it, so it goes by neither.
	if !readOnly && hasMarker(r.message["params"]) {
		return &refusal{reason: "It holds a redaction marker, which could replace a secret that you were not shown. Leave the marker out, and edit only the lines that have none."}
	}
	if err := exactKeys(r.params, "name", "arguments"); err != nil {
		return &refusal{reason: english.Sentence(err.Error())}
	}
	return nil
}

// record logs a refusal that is no rule's.
func (s *session) record(f *flight, refused *refusal) *refusal {
	if err := s.Gate.RecordRefusal(f.call, refused.reason); err != nil {
		s.say("a refused call is not recorded: %s", service.Explain(err)[0])
	}
	return refused
}

func (s *session) judge(f *flight) *refusal {
	f.callID = s.newCallID()
	if s.Gate.Precedents != nil {
		f.brought = toolgate.DecisionsAbout(s.Gate.Precedents, f.call, s.Decisions)
	}
	decision, err := s.Gate.Judge(toolgate.Request{Call: f.call, ID: f.callID, Watched: true})
	if err != nil {
		return unjudged(err)
	}
	for _, notice := range decision.Notices {
		s.say("%s", plain.Escaped(notice))
	}
	f.pending, f.forgiving = decision.Record != 0, decision.ErrorsHaveNoEffect && !s.CountErrors
	if !f.pending && !s.Gate.JudgesResults() {
		s.sayOnce(fmt.Sprintf("no entity of the policy takes this call to %s, so it goes through", quotedName(f.call.Tool)))
	}
	if decision.Ruling == govern.Allow {
		return nil
	}
	refused := &refusal{reason: decision.Reason, review: decision.Review}
	if decision.Askable && decision.Review != 0 {
		refused.question = callQuestion(f.call, decision)
	}
	return refused
}

// resume makes f the paused call that it repeats, with the input that the server
// asked for. It reports false if f must be judged as a new one.
func (s *session) resume(f *flight) bool {
	arguments := canonical(f.call.Input)
	s.mutex.Lock()
	at := slices.IndexFunc(s.paused, func(earlier *flight) bool {
		return earlier.call.Server == f.call.Server && earlier.call.Tool == f.call.Tool && canonical(earlier.call.Input) == arguments
	})
	if at < 0 {
		s.mutex.Unlock()
		return false
	}
	earlier := s.paused[at]
	s.paused = slices.Delete(s.paused, at, at+1)
	s.mutex.Unlock()
	if !s.Gate.MayResume(earlier.callID) {
		s.settle(earlier, govern.Unsure)
		return false
	}
	f.callID, f.pending, f.forgiving, f.brought = earlier.callID, earlier.pending, earlier.forgiving, earlier.brought
	return true
}

// canonical ignores spacing and the order of keys, and keeps numbers as they are written.
func canonical(value jsontext.Value) string {
	sorted := value.Clone()
	_ = sorted.Format(jsontext.ReorderRawObjects(true)) // if it cannot be, it stands as it is
	return string(sorted)
}

// settle reports how a call has ended. Most endings share the next call's write.
func (s *session) settle(f *flight, ending govern.Ending) {
	if !f.pending {
		return
	}
	s.Gate.SettleSoon(f.callID, ending)
	if ending != govern.Failed {
		return
	}
	// An ending that is lost leaves its call counted, and its approval spent.
	if err := s.Gate.Flush(); err != nil {
		s.say("a call's ending is not yet recorded: %s", service.Explain(err)[0])
	}
}
