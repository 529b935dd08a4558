package toolcall

import (
	"slices"
	"strings"

	"continuum/lang/english"

	"github.com/go-json-experiment/json/jsontext"
)

// Tool describes a call to a tool of Claude Code, Cursor, Codex or Gemini CLI,
// whose names do not clash. One that is not known is read as an MCP tool is.
func (p Place) Tool(session, tool string, input jsontext.Value) *Call {
	if name, isMCP := strings.CutPrefix(tool, "MCP:"); isMCP || strings.HasPrefix(tool, "mcp_") {
		var server string
		if rest, found := strings.CutPrefix(name, "mcp__"); found {
			server, name, _ = strings.Cut(rest, "__")
		}
		call := p.MCP(session, server, name, input)
		call.Tool = tool
		return call
	}
	o, given := p.observe(session, tool, input), argumentsOf(input)
	files := given.texts("file_path", "path", "notebook_path", "absolute_path", "target_file", "target_notebook", "dir_path", "paths")
	script, hasScript := given.script()
	o.Kind = KindOf(tool)
	switch {
	case tool == "PowerShell":
		o.unclear("it is PowerShell, which is not read")
	case o.Kind == Shell && !hasScript:
		o.unclear("it has no command")
	case o.Kind == Shell:
		o.runs(script, given)
	case english.Among(tool, "apply_patch ApplyPatch"):
		patch := firstOf(append(given.texts("command", "input", "patch"), arguments{"": input}.texts("")...))
		if !patched(patch, o.noteGiven) {
			o.changeAll(writing, files)
		}
	case english.Among(tool, "Delete delete_file"):
		o.changeAll(deleting, files)
	case o.Kind == Write:
		o.changeAll(writing, files)
	case o.Kind == Read:
		// A search may be narrowed to files by name.
		for _, file := range slices.Concat(files, given.texts("glob", "include", "include_pattern")) {
			o.noteGiven(reading, file)
		}
		if english.Among(tool, "Grep grep_search search_file_content") && !english.Among(firstOf(given.texts("output_mode")), "files_with_matches count") {
			s := sweep{only: given.texts("glob", "include", "include_pattern"), skipsIgnored: true, shows: finding(given.texts("pattern"), extended, tool != "Grep" || given["-i"].Kind() == 't')}
			o.readTree(o.made.resolve(join(o.folder, firstOf(files))), s)
		}
	case o.Kind == Fetch:
		o.Network = true
	case !english.Among(tool, "Task Agent TodoWrite write_todos ExitPlanMode AskUserQuestion Skill update_plan"):
		o.guess(tool, given)
	}
	return o.done()
}

// KindOf returns the kind of one of the clients' own tools.
func KindOf(tool string) Kind {
	switch {
	case english.Among(tool, "Bash Shell PowerShell run_shell_command shell shell_command exec_command local_shell run_terminal_cmd"):
		return Shell
	case english.Among(tool, "Write Edit MultiEdit NotebookEdit StrReplace EditNotebook Delete ApplyPatch apply_patch write_file replace edit_file delete_file"):
		return Write
	case english.Among(tool, "Read ReadFile NotebookRead Grep Glob LS view_image read_file read_many_files grep_search search_file_content glob list_directory"):
		return Read
	case english.Among(tool, "WebFetch WebSearch web_fetch web_search google_web_search"):
		return Fetch
	}
	return Other
}

func (o *observer) changeAll(what access, files []string) {
	if len(files) == 0 {
		o.unclear("it does not say which file it changes")
	}
	for _, file := range files {
		o.noteGiven(what, file)
	}
}

// script returns the command among a tool's arguments, which is text or a list of words.
func (a arguments) script() (script string, found bool) {
	for _, key := range []string{"command", "cmd"} {
		if words := a.texts(key); a[key].Kind() == '[' {
			return strings.Join(mapped(words, singleQuoted), " "), true
		} else if a[key].Kind() == '"' {
			return firstOf(words), true
		}
	}
	return "", false
}

// runs describes a tool that hands a script to a shell.
func (o *observer) runs(script string, given arguments) {
	if folder := firstOf(given.texts("working_directory", "workdir", "cwd", "dir_path", "directory")); folder != "" {
		o.folder = o.made.resolve(join(o.folder, folder))
	}
	o.shell(script, given["run_in_background"].Kind() == 't' || given["is_background"].Kind() == 't')
}
