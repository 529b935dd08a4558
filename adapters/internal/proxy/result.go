package proxy

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/govern"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/proxy/upstream"
	"continuum/adapters/internal/toolgate"
	"continuum/lang/plain"
)

// withResultJudged returns the answer to a request, or one that says why it is withheld.
func (s *session) withResultJudged(call *toolcall.Call, f *flight, line []byte, answer mcpwire.Object) []byte {
	if !s.Gate.JudgesResults() || upstream.IsLost(answer) {
		return line
	}
	reason := s.judgeResult(call, answer)
	switch {
	case reason == "":
		return line
	case answer["error"] != nil:
		return (&mcpwire.Message{ID: f.id}).Fail(mcp.JSONRPCErrorDetails{Code: mcp.INTERNAL_ERROR, Message: reason}).Line
	}
	return mcpwire.ResultLine(f.id, errorResult(reason, f.modern))
}

// withTaskJudged is withResultJudged for a message whose member, under a key, describes a task.
func (s *session) withTaskJudged(line []byte, message mcpwire.Object, key string, modern bool) []byte {
	if !s.Gate.JudgesResults() {
		return line
	}
	task := message.Object(key)
	if task["taskId"] == nil || task["result"] == nil && task["error"] == nil {
		return line
	}
	reason := s.judgeResult(s.callOfTask(task.Text("taskId")), task)
	switch {
	case reason == "":
		return line
	case task["error"] != nil:
		message.Set(mcpwire.Object{"code": mcpwire.Encode(mcp.INTERNAL_ERROR), "message": mcpwire.Encode(reason)}.JSON(), key, "error")
	}
	if task["result"] != nil {
		message.Set(errorResult(reason, modern).JSON(), key, "result")
	}
	return message.Line()
}

// callOfTask returns the call that started a task, or nil.
func (s *session) callOfTask(id string) *toolcall.Call {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, f := range slices.Backward(s.tasks) {
		if f.task == id {
			return f.call
		}
	}
	return nil
}

// judgeResult returns why the result or the error in an answer is withheld, or "".
func (s *session) judgeResult(call *toolcall.Call, answer mcpwire.Object) (reason string) {
	decision, err := (*govern.Decision)(nil), errors.New("the call that started this task is not known")
	if call != nil {
		ended := *call
		ended.Result = resultOf(answer)
		decision, err = s.Gate.Judge(toolgate.Request{Call: &ended})
	}
	switch {
	case err != nil:
		reason = unjudged(err).reason
	case decision.Ruling == govern.Allow:
		return ""
	default:
		reason = withholdingReason(decision)
		if decision.Review != 0 {
			s.sayReview("a result of "+quotedName(call.Tool), decision.Review)
		}
	}
	if s.Gate.Shadow {
		s.say("would withhold a result: %s", reason)
		return ""
	}
	return "The call was made, and Continuum has withheld its result.\n" + reason
}

// withholdingReason leaves out the rules' evaluations, which would quote what is withheld.
func withholdingReason(decision *govern.Decision) string {
	var lines []string
	for _, finding := range decision.Findings() {
		if finding.Gate != govern.Allow {
			lines = append(lines, plain.Escaped(finding.Constraint+": "+cmp.Or(finding.Message, "this rule is "+finding.Status+".")))
		}
	}
	if decision.Review != 0 {
		lines = append(lines, fmt.Sprintf("This waits for a person as review %d. Once they approve it, the same result of the same call is shown.", decision.Review))
	}
	return cmp.Or(strings.Join(lines, "\n"), "What it belongs to is frozen until a person clears it: stop, and tell the user.")
}

// resultOf describes an answer to a policy.
func resultOf(answer mcpwire.Object) *toolcall.Result {
	result, failure := answer.Object("result"), answer.Object("error")
	var texts []string
	seen := map[string]bool{"": true}
	add := func(text string) {
		if !seen[text] {
			seen[text], texts = true, append(texts, text)
		}
	}
	add(failure.Text("message"))
	eachText(failure["data"], add)
	for _, item := range result.List("content") {
		content, _ := mcpwire.ReadObject(item)
		for _, holder := range []mcpwire.Object{content, content.Object("resource")} {
			for _, key := range []string{"text", "uri", "name", "title", "description"} {
				add(holder.Text(key))
			}
			if file, err := base64.StdEncoding.DecodeString(holder.Text("blob")); err == nil && utf8.Valid(file) {
				add(string(file))
			}
		}
	}
	// A server usually repeats its structured content as text, but it need not.
	structured := result["structuredContent"]
	sorted := canonical(structured)
	if structured != nil && !slices.ContainsFunc(texts, func(text string) bool { return canonical(jsontext.Value(text)) == sorted }) {
		eachText(structured, add)
	}
	return &toolcall.Result{
		IsError: failure != nil || result["isError"].Kind() == 't', Bytes: len(answer["result"]) + len(answer["error"]),
		Text: new(strings.Join(texts, "\n")), Structured: structured,
	}
}

// eachText visits the texts and numbers in a JSON value, and not its keys.
func eachText(value jsontext.Value, visit func(string)) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true))
	for {
		container, length := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return
		}
		if token.Kind() == '"' && (container != '{' || length%2 == 1) || token.Kind() == '0' {
			visit(token.String())
		}
	}
}
