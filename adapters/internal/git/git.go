// Package git is the one place that runs the git program. No call prompts,
// pages or outlasts its time limit, and a read runs no program that the
// repository's own configuration names.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"continuum/lang/plain"
)

// The limits of a [Command] that sets none.
const (
	DefaultTimeout   = time.Minute
	DefaultMaxOutput = 256 << 20
)

// ErrTooMuchOutput says that git was stopped at [Command.MaxOutput].
var ErrTooMuchOutput = errors.New("too much output")

// A Command is one run of git.
type Command struct {
	Dir       string
	Args      []string // the subcommand first; put "--end-of-options" or "--" before a user's words
	Stdin     io.Reader
	Timeout   time.Duration
	MaxOutput int // bytes

	// Changes is for a change that the user asked for, such as "worktree add".
	// Hooks and filters then run, as they would for the user's own git.
	Changes bool
}

// An ExitError says that git ran, and refused.
type ExitError struct {
	Subcommand string
	Status     int
	Message    string // git's own words, on one line
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("git %s: %s", e.Subcommand, cmp.Or(e.Message, fmt.Sprint("exit code ", e.Status)))
}

// Exited reports whether err is git ending with that status.
func Exited(err error, status int) bool {
	exit, ok := errors.AsType[*ExitError](err)
	return ok && exit.Status == status
}

// Read runs a subcommand that changes nothing, and returns what it printed.
func Read(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return Command{Dir: dir, Args: args}.Run(ctx)
}

// Line is Read, without the final line break.
func Line(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := Read(ctx, dir, args...)
	return strings.TrimRight(string(output), "\r\n"), err
}

// Fields cuts the output of a subcommand that was given -z.
func Fields(output []byte) []string {
	if len(output) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00")
}

// Run returns what git printed, also with an [ExitError].
func (c Command) Run(ctx context.Context) ([]byte, error) {
	if len(c.Args) == 0 || strings.HasPrefix(c.Args[0], "-") {
		return nil, errors.New("git: the first argument must be a subcommand")
	}
	if c.Changes {
		return c.run(ctx, nil)
	}
	guards, err := readGuards(ctx, c.Dir, c.Args[0])
	if err != nil {
		return nil, err
	}
	c.Args = slices.Concat(c.Args[:1], guardFlags(c.Args[0]), c.Args[1:])
	return c.run(ctx, guards)
}

func (c Command) run(ctx context.Context, guards []string) ([]byte, error) {
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s: %w", timeout, context.DeadlineExceeded))
	defer cancel()

	stdout := &bounded{most: cmp.Or(c.MaxOutput, DefaultMaxOutput)}
	stdout.full = func() { stop(fmt.Errorf("%w: over %d bytes", ErrTooMuchOutput, stdout.most)) }
	stderr := &bounded{most: 4 << 10, full: func() {}}
	process := exec.CommandContext(ctx, "git", append([]string{"--no-pager"}, c.Args...)...)
	process.Dir, process.Stdin, process.Stdout, process.Stderr = c.Dir, c.Stdin, stdout, stderr
	process.Env = slices.Concat(slices.DeleteFunc(os.Environ(), redirectsGit), []string{"GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=:", "LC_ALL=C"}, guards)
	process.WaitDelay = time.Second // a child of git may keep the pipes open

	err := process.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case stdout.over, err != nil && ctx.Err() != nil:
		return nil, fmt.Errorf("git %s: %w", c.Args[0], context.Cause(ctx))
	case exited:
		message := strings.Join(strings.Fields(strings.TrimPrefix(stderr.kept.String(), "fatal: ")), " ")
		return stdout.kept.Bytes(), &ExitError{c.Args[0], exit.ExitCode(), plain.Escaped(message)}
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("the git program is needed, and is not on PATH: %w", exec.ErrNotFound)
	case err != nil:
		return nil, fmt.Errorf("git %s: %w", c.Args[0], err)
	}
	return stdout.kept.Bytes(), nil
}

// redirectsGit picks the variables that git sets for its hooks. Inherited,
// they would point every call at the hook's repository instead of at Dir.
func redirectsGit(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS":
		return true
	}
	return false
}

// bounded keeps the first bytes written to it, and calls full past them.
type bounded struct {
	kept bytes.Buffer
	most int
	over bool
	full func()
}

func (b *bounded) Write(data []byte) (int, error) {
	room := b.most - b.kept.Len()
	b.kept.Write(data[:min(room, len(data))])
	if len(data) > room {
		b.over = true
		b.full()
	}
	return len(data), nil
}
