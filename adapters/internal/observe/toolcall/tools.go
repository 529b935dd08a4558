package toolcall

import (
	"path/filepath"
	"slices"
	"strings"

	"continuum/lang/english"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Tool describes a call to a tool of one of the clients, whose names do not
// clash. One that is not known is read as an MCP tool is.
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
	files := given.files()
	if english.Among(tool, "read_file write_file replace read_many_files") {
		files = o.asGeminiTakes(tool, files)
	}
	script, hasScript := given.script()
	patch := firstOf(append(given.texts("command", "input", "patch"), arguments{"": input}.texts("")...))
	o.Kind = KindOf(tool)
	switch {
	case english.Among(tool, "PowerShell powershell"):
		o.unclear("it is PowerShell, which is not read")
	case o.Kind == Shell && !hasScript:
		o.unclear("it has no command")
	case o.Kind == Shell:
		o.runs(script, given)
	case english.Among(tool, "Delete delete_file deleteFile"):
		o.changeAll(deleting, files)
	case o.Kind == Write: // Copilot calls a patch "Edit"
		if !patched(patch, o.noteGiven) || len(files) > 0 {
			o.changeAll(writing, files)
		}
	case o.Kind == Read:
		o.looks(tool, given, files)
	case o.Kind == Fetch:
		o.Network = true
	case tool == "ExitWorktree":
		if given.isOn("discard_changes") {
			o.cause("git", Destroys, "the worktree, with its uncommitted work and its commits")
		}
	case english.Among(tool, "Projects Artifact RemoteTrigger"):
		// Their other paths are not on this machine.
		o.Network = true
		for _, file := range given.texts("local_path", "file_path") {
			o.noteGiven(reading, file)
		}
	case english.Among(tool, "write_bash write_stdin send_to_terminal"):
		o.shell(strings.Join(given.texts("input", "chars", "command"), "\n"), true)
	case !english.Among(tool, "Task Agent TodoWrite write_todos ExitPlanMode AskUserQuestion Skill update_plan manage_todo_list runSubagent"):
		o.guess(tool, given)
	}
	return o.done()
}

// KindOf returns the kind of one of the clients' own tools.
func KindOf(tool string) Kind {
	switch {
	case english.Among(tool, `Bash Shell PowerShell run_shell_command shell shell_command exec_command local_shell run_terminal_cmd
		bash powershell run_in_terminal runInTerminal runTerminalCommand`):
		return Shell
	case english.Among(tool, `Write Edit MultiEdit NotebookEdit StrReplace EditNotebook Delete ApplyPatch apply_patch write_file replace edit_file delete_file
		create edit create_file createFile create_directory deleteFile editFiles insert_edit_into_file replace_string_in_file multi_replace_string_in_file edit_notebook_file`):
		return Write
	case english.Among(tool, `Read ReadFile NotebookRead Grep Glob LS view_image read_file read_many_files grep_search search_file_content glob list_directory
		view grep rg list_dir file_search`):
		return Read
	case english.Among(tool, "WebFetch WebSearch web_fetch web_search google_web_search fetch_webpage open_simple_browser github_repo"):
		return Fetch
	}
	return Other
}

// files returns the paths among the arguments of a client's own tool.
func (a arguments) files() []string {
	files := a.texts("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file", "target_notebook", "dir_path", "dirPath", "paths", "files")
	var edits []arguments
	_ = json.Unmarshal(a["replacements"], &edits, jsontext.AllowInvalidUTF8(true)) // only VS Code has them
	for _, edit := range edits {
		files = append(files, edit.texts("filePath")...)
	}
	return files
}

// asGeminiTakes adds the files that Gemini CLI would use in place of those it was given. It
// drops a leading @, and "replace" looks through the workspace for a relative path that is not there.
func (o *observer) asGeminiTakes(tool string, files []string) []string {
	for _, file := range files {
		if bare, found := strings.CutPrefix(file, "@"); found {
			files = append(files, bare, strings.TrimLeft(bare, "/"))
		}
	}
	for _, file := range files {
		if tool != "replace" || isRooted(file) || exists(join(o.folder, file)) {
			continue
		}
		search := &program{reader: &reader{observer: o}, state: state{folders: []string{o.root}}}
		found := search.walk([]string{o.root}, func(c *candidate) {
			c.pruned = english.Among(filepath.Base(c.path), othersFolders)
			c.selected = !c.kind.IsDir() && strings.HasSuffix(c.path, filepath.ToSlash(filepath.Clean(file))) && filepath.Base(c.path) == filepath.Base(file)
		})
		if strings.Contains(firstOf(found), anyFile) {
			o.unclear("the file that it means by " + quoted(file) + " cannot be told; give the whole path")
		}
		files = append(files, slices.DeleteFunc(found, hasGap)...)
	}
	return files
}

// looks describes a tool that reads or searches.
func (o *observer) looks(tool string, given arguments, files []string) {
	// A search may be narrowed to files by name.
	patterns := given.texts("glob", "include", "include_pattern", "includePattern")
	for _, file := range slices.Concat(files, patterns) {
		o.noteGiven(reading, file)
	}
	filtering := argumentsOf(given["file_filtering_options"])
	s := sweep{only: patterns, skipsIgnored: !given.isOn("no_ignore", "includeIgnoredFiles") && filtering["respect_git_ignore"].Kind() != 'f'}
	switch {
	case tool == "read_many_files":
		for _, pattern := range slices.Concat(files, patterns) {
			dir, _ := doublestar.SplitPattern(pattern)
			s.only = []string{pattern}
			if isFolder(join(o.folder, pattern)) {
				dir, s.only = pattern, nil
			}
			o.readTree(o.made.resolve(join(o.folder, dir)), s)
		}
	case english.Among(tool, "Grep grep rg grep_search search_file_content") && !english.Among(firstOf(given.texts("output_mode")), "files_with_matches count"):
		written := extended
		if given.isOn("fixed_strings") || given["isRegexp"].Kind() == 'f' {
			written = fixed
		}
		s.shows = finding(given.texts("pattern", "query"), written, tool != "Grep" || given.isOn("-i"))
		o.readTree(o.made.resolve(join(o.folder, firstOf(files))), s)
	}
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
			return strings.Join(slices.Concat(words, mapped(a.texts("args"), singleQuoted)), " "), true
		}
	}
	return "", false
}

// runs describes a tool that hands a script to a shell.
func (o *observer) runs(script string, given arguments) {
	if folder := firstOf(given.texts("working_directory", "workdir", "cwd", "dir_path", "directory")); folder != "" {
		o.folder = o.made.resolve(join(o.folder, folder))
	}
	o.shell(script, o.Tool == "Monitor" || given.isOn("run_in_background", "is_background", "isBackground", "detach") || firstOf(given.texts("mode")) == "async")
}

// Subject returns what a person would know the call by: its command, or its tool and its files or arguments.
func (c *Call) Subject() string {
	if script, found := argumentsOf(c.Input).script(); found && c.Kind == Shell {
		return script
	}
	if files := slices.Concat(c.Writes, c.Deletes, c.Reads); len(files) > 0 {
		return c.Tool + " " + strings.Join(files, " ")
	}
	return c.Tool + " " + string(c.Input)
}
