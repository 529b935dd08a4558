package hook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/toolcall"
)

// A command that ends with "&& echo " and this word shows its success in its
// output, for a client that does not pass on the exit status.
const successMark = "continuum:ok"

// A response is what the clients say of a call that has run.
type response struct {
	ExitCode      *int           `json:"exitCode"`
	OtherExitCode *int           `json:"exit_code"`
	Output        jsontext.Value `json:"output"`
	Error         jsontext.Value `json:"error"`
	IsError       bool           `json:"isError"`

	// Of Claude Code.
	Interrupted    bool   `json:"interrupted"`
	Background     string `json:"backgroundTaskId"`
	Interpretation string `json:"returnCodeInterpretation"` // of a status other than 0

	Content jsontext.Value `json:"llmContent"` // of Gemini
}

// ending says how the call ended. A command that failed has still run, and may
// have done anything that it was going to: it is never taken out of the history.
func (e *event) ending() govern.Ending {
	var r response
	var input struct {
		Command jsontext.Value `json:"command"`
	}
	_ = json.Unmarshal(e.Input, &input, lenient()) // other tools have none
	understood := e.Response.Kind() != '{' || json.Unmarshal(e.Response, &r, lenient()) == nil
	kind := toolcall.KindOf(e.Tool)
	erred := e.moment == failed || r.IsError || r.Error.Kind() == '{' || textOf(r.Error) != ""
	switch {
	case e.moment == refused || e.FailureType == "permission_denied":
		return govern.Failed
	case !understood || e.Interrupted || r.Interrupted || e.FailureType == "timeout":
		return govern.Unsure
	case erred && kind != toolcall.Shell && kind != toolcall.Fetch && input.Command == nil:
		return govern.Failed
	case erred || kind == toolcall.Shell && !e.exitedWithZero(r, textOf(input.Command)):
		return govern.Unsure
	}
	return govern.Succeeded
}

func (e *event) exitedWithZero(r response, command string) bool {
	output := cmp.Or(textOf(e.Response), textOf(r.Output), textOf(r.Content))
	switch status := cmp.Or(r.ExitCode, r.OtherExitCode); {
	case r.Background != "":
		return false
	case status != nil:
		return *status == 0
	case e.client == Claude:
		return r.Interpretation == "" || r.Interpretation == "success"
	case e.client == Gemini:
		return geminiSucceeded(output)
	case strings.HasSuffix(strings.TrimSpace(command), "echo "+successMark):
		return strings.HasSuffix(strings.TrimSpace(output), successMark)
	}
	// Some versions of Codex put a header above the output.
	header, _, found := strings.Cut(output, "\nOutput:")
	lines := strings.Split(header, "\n")
	return found && (lines[0] == "Exit code: 0" || strings.HasPrefix(header, "Chunk ID:") && slices.Contains(lines, "Process exited with code 0"))
}

// geminiSucceeded reads the report that Gemini writes for its model, which
// ends with the status and the signal only if there is one.
func geminiSucceeded(report string) bool {
	report = strings.TrimSpace(report)
	if strings.HasPrefix(report, "<untrusted_context") {
		_, report, _ = strings.Cut(strings.TrimSuffix(report, "\n</untrusted_context>"), "\n")
	}
	for _, line := range slices.Backward(strings.Split(report, "\n")) {
		switch label, value, _ := strings.Cut(line, ": "); label {
		case "Process Group PGID", "Background PIDs":
		case "Signal":
			if value != "(none)" {
				return false
			}
		case "Exit Code":
			return value == "0"
		default:
			return strings.HasPrefix(report, "Output: ")
		}
	}
	return false
}
