package hook

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/internal/observe/toolcall"
)

// A command that ends with "&& echo " and this word shows its success in its
// output, for a client that does not pass on the exit status.
const successMark = "continuum:ok"

// A response is what the clients say of a call that has run.
type response struct {
	ExitCode      *int `json:"exitCode"`
	OtherExitCode *int `json:"exit_code"`
	ReturnCode    *int `json:"returnCode"`
	Metadata      struct {
		ExitCode *int `json:"exit_code"`
	} `json:"metadata"`
	Success      *bool          `json:"success"`
	OtherIsError bool           `json:"is_error"`
	Output       jsontext.Value `json:"output"`
	Error        jsontext.Value `json:"error"`
	IsError      bool           `json:"isError"`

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
	erred := e.moment == failed || r.IsError || r.OtherIsError || r.Success != nil && !*r.Success || r.Error.Kind() == '{' || textOf(r.Error) != ""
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

// exitedWithZero takes the status from wherever the event has one, and else looks for the mark.
func (e *event) exitedWithZero(r response, command string) bool {
	output := cmp.Or(textOf(e.Response), textOf(r.Output), textOf(r.Content))
	switch status := cmp.Or(r.ExitCode, r.OtherExitCode, r.ReturnCode, r.Metadata.ExitCode, e.ExitCode, statusAbove(output)); {
	case r.Background != "":
		return false
	case status != nil:
		return *status == 0
	case e.client == Claude:
		return r.Interpretation == "" || r.Interpretation == "success"
	case e.client == Gemini:
		return geminiSucceeded(output)
	}
	return strings.HasSuffix(strings.TrimSpace(command), "echo "+successMark) && strings.HasSuffix(strings.TrimSpace(output), successMark)
}

// statusAbove reads the header that some clients put above the output. A 0 with no "Output:" below it may be the command's own words.
func statusAbove(output string) *int {
	inHeader := strings.HasPrefix(output, "Chunk ID:") || strings.HasPrefix(output, "Wall time:")
	for line := range strings.Lines(output) {
		for _, label := range []string{"Exit code", "Process exited with code"} {
			if rest, found := strings.CutPrefix(line, label); found {
				if status, err := strconv.Atoi(strings.Trim(rest, ": \r\n")); err == nil && (status != 0 || strings.Contains(output, "utput:")) {
					return &status
				}
			}
		}
		if !inHeader || strings.Contains(strings.ToLower(line), "output:") {
			break
		}
	}
	return nil
}

// geminiSucceeded reads the report that Gemini writes for its model, which has the status
// and the signal after the output, and only if there is one. Notes may follow them.
func geminiSucceeded(report string) bool {
	report = strings.TrimSpace(report)
	if strings.HasPrefix(report, "<untrusted_context") {
		_, report, _ = strings.Cut(report, "\n")
	}
	for _, line := range slices.Backward(strings.Split(report, "\n")) {
		if label, value, _ := strings.Cut(strings.TrimSpace(line), ": "); label == "Exit Code" {
			return value == "0"
		} else if label == "Signal" && value != "(none)" {
			return false
		}
	}
	return strings.HasPrefix(report, "Output: ")
}
