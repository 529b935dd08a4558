// Package tests holds what crosses packages. Most of it drives the built binary.
package tests

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// binary is the program under test.
var binary string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "continuum")
	if err == nil {
		build := exec.Command("go", "build", "-o", folder+string(filepath.Separator), "../cmd/continuum")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	binary = filepath.Join(folder, "continuum")
	_ = os.Setenv("XDG_STATE_HOME", filepath.Join(folder, "state")) // for the markers that gates leave
	status := m.Run()
	_ = os.RemoveAll(folder)
	os.Exit(status)
}

// shared returns a path in the directory of outside material, or skips the test.
func shared(t *testing.T, path string) string {
	t.Helper()
	full, _ := filepath.Abs(filepath.Join("../../shared", path))
	if _, err := os.Stat(full); err != nil {
		t.Skipf("needs ../shared/%s", path)
	}
	return full
}

// exitStatus returns the status of a command that ran, or -1.
func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// continuum runs the program, checks its exit code, and returns its output.
func continuum(t *testing.T, want int, args ...string) string {
	t.Helper()
	command := exec.Command(binary, args...)
	output, err := command.Output()
	if got := exitStatus(err); got != want {
		var stderr []byte
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			stderr = exit.Stderr
		}
		t.Fatalf("continuum %v: exit status %d, want %d\n%s%s", args, got, want, output, stderr)
	}
	return string(output)
}

// In a script, $EXAMPLES is the examples directory, $MODEL is the embedding model if [model], and "status N COMMAND..." runs
// a command that must exit with N.
func TestScripts(t *testing.T) {
	examples, _ := filepath.Abs("../examples")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(filepath.ListSeparator)+env.Getenv("PATH"))
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, ".state"))
			env.Setenv("EXAMPLES", examples)
			env.Setenv("MODEL", modelFolder())
			return nil
		},
		Condition: func(name string) (bool, error) { return name == "model" && modelFolder() != "", nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := strconv.Itoa(exitStatus(ts.Exec(args[1], args[2:]...))); got != args[0] {
					ts.Fatalf("exit status %s, want %s", got, args[0])
				}
			},
			"replace": replaceCommand,
		},
	})
}

// replaceCommand is "replace FROM TO OLD NEW": it copies a file with one change.
// OLD and NEW take Go's escapes.
func replaceCommand(ts *testscript.TestScript, _ bool, args []string) {
	unquote := func(text string) string {
		plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
		ts.Check(err)
		return plain
	}
	before, after, found := strings.Cut(ts.ReadFile(args[0]), unquote(args[2]))
	if !found {
		ts.Fatalf("%s does not contain %s", args[0], args[2])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(before+unquote(args[3])+after), 0o600))
}
