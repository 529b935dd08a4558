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
	"continuum/lang/english"
)

// A command that ends with "&& echo " and this word shows its success in its
// output, for a client that does not pass on the exit code.
const successMark = "continuum:ok"

// A response is what the clients say of a call that has run.
type response struct {
	ExitCode      *int `json:"exitCode"`
	OtherExitCode *int `json:"exit_code"`
	ReturnCode    *int `json:"returnCode"`
	PythonCode    *int `json:"returncode"`
	SnakeCode     *int `json:"return_code"`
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

	// Of Copilot CLI.
	Text       string `json:"text_result_for_llm"`
	ResultType string `json:"result_type"`

	// Of an MCP server.
	Blocks     jsontext.Value `json:"content"`
	Structured *response      `json:"structuredContent"`
}

func (r *response) exitCode() *int {
	if r == nil {
		return nil
	}
	return cmp.Or(r.ExitCode, r.OtherExitCode, r.ReturnCode, r.PythonCode, r.SnakeCode, r.Metadata.ExitCode, r.Structured.exitCode())
}

// ending says how the call ended. A command that failed has still run, and may
// have done anything that it was going to: it is never taken out of the history.
// runsScript says that it runs commands, though it may not be the client's own shell.
func (e *event) ending(runsScript bool) govern.Ending {
	var r response
	var input struct {
		Command jsontext.Value `json:"command"`
	}
	_ = json.Unmarshal(e.Input, &input, lenient()) // other tools have none
	understood := e.Response.Kind() != '{' || json.Unmarshal(e.Response, &r, lenient()) == nil
	kind := toolcall.KindOf(e.Tool)
	erred := e.moment == failed || r.IsError || r.OtherIsError || r.Success != nil && !*r.Success || r.Error.Kind() == '{' || textOf(r.Error) != "" ||
		r.ResultType != "" && r.ResultType != "success"
	switch {
	case e.moment == refused || e.FailureType == "permission_denied":
		return govern.Failed
	case !understood || e.Interrupted || r.Interrupted || e.FailureType == "timeout":
		return govern.Unsure
	case erred && kind != toolcall.Shell && kind != toolcall.Fetch && input.Command == nil && !runsScript:
		return govern.Failed
	case erred || kind == toolcall.Shell && !e.exitedWithZero(r, textOf(input.Command)):
		return govern.Unsure
	case kind != toolcall.Shell && runsScript && !e.reportsZero(r, textOf(input.Command)):
		return govern.Unsure
	}
	return govern.Succeeded
}

// exitedWithZero takes the status from wherever the event has one, and else looks for the mark.
func (e *event) exitedWithZero(r response, command string) bool {
	output := cmp.Or(textOf(e.Response), textOf(r.Output), textOf(r.Content), r.Text)
	switch status := cmp.Or(r.exitCode(), e.ExitCode, statusAbove(output)); {
	case r.Background != "":
		return false
	case e.client == Copilot && codeIn(lastLine(output)) != nil:
		return *codeIn(lastLine(output)) == 0 && strings.HasPrefix(lastLine(output), "<")
	case status != nil:
		return *status == 0
	case e.client == VSCode && strings.HasPrefix(lastLine(output), "Command exited with code"):
		return lastLine(output) == "Command exited with code 0"
	case e.client == Claude && english.Among(e.Tool, "Bash PowerShell"):
		return r.Interpretation == "" || r.Interpretation == "success"
	case e.client == Gemini:
		return geminiSucceeded(output)
	}
	return showsMark(command, output)
}

func showsMark(command, output string) bool {
	return strings.HasSuffix(strings.TrimSpace(command), "echo "+successMark) && strings.HasSuffix(strings.TrimSpace(output), successMark)
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// codeIn returns the exit code that a line such as "<exited with exit code 1>" or "exit_code: 0" states.
func codeIn(line string) *int {
	line = strings.ToLower(strings.TrimRight(line, ">]). \r"))
	label := strings.TrimRight(line, "-0123456789")
	code, err := strconv.Atoi(line[len(label):])
	words := english.NameWords(label)
	if err != nil || len(words) < 2 || !english.Among(words[len(words)-2]+"-"+words[len(words)-1], "exit-code exit-status with-code return-code") {
		return nil
	}
	return &code
}

// reportsZero reports whether a tool that is not the client's shell gives an exit code of 0, and no other.
func (e *event) reportsZero(r response, command string) bool {
	if code := cmp.Or(r.exitCode(), e.ExitCode); code != nil {
		return *code == 0
	}
	var blocks []struct {
		Text string `json:"text"`
	}
	for _, list := range []jsontext.Value{e.Response, r.Blocks, r.Content} {
		if list.Kind() == '[' {
			_ = json.Unmarshal(list, &blocks, lenient()) // other blocks have no exit code
		}
	}
	texts := []string{textOf(e.Response), textOf(r.Output), textOf(r.Content), r.Text}
	for _, block := range blocks {
		texts = append(texts, block.Text)
	}
	zero := false
	for _, text := range texts {
		var inner response
		_ = json.Unmarshal([]byte(text), &inner, lenient()) // plain text has no keys
		first, _, _ := strings.Cut(text, "\n")
		for _, code := range []*int{inner.exitCode(), codeIn(first), codeIn(lastLine(text))} {
			if code != nil && *code != 0 {
				return false
			}
			zero = zero || code != nil
		}
		zero = zero || showsMark(command, text)
	}
	return zero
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
