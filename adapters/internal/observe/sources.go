package observe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"continuum/adapters/internal/check"
	"continuum/adapters/internal/input"
	"continuum/adapters/internal/input/formats"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/webclient"
)

// Limits of one observation.
const (
	MaxBytes     = webclient.MaxReply
	MaxDocuments = 25_000 // since they are judged under one lock
)

// read reads and routes documents as the check command does. If source is not empty, it replaces the file name of each.
func (o Observer) read(from input.Sources, source string, made time.Time) (*runs.Observation, error) {
	from.Convert = formats.Read
	reading := &check.Check{Policy: o.Policy, Entity: o.Entity, Sources: from}
	seen, count, size := new(runs.Observation), 0, 0
	err := reading.Route(func(routed check.Routed, problem *input.Problem) error {
		count++
		if problem != nil {
			problem.File = cmp.Or(source, problem.File)
			if check.IsNearMiss(problem) {
				seen.NearMisses = append(seen.NearMisses, problem)
			} else {
				seen.Problems = append(seen.Problems, problem)
			}
		}
		if routed.Entities != nil {
			size += len(routed.JSON)
			seen.Documents = append(seen.Documents, runs.Document{
				JSON: bytes.Clone(routed.JSON), Entities: routed.Entities, File: cmp.Or(source, routed.File), Line: routed.Line, Made: made,
			})
		}
		if size > MaxBytes || count > MaxDocuments {
			return fmt.Errorf("it gave more than the limit of %d documents or %d MiB", MaxDocuments, MaxBytes>>20)
		}
		return nil
	})
	return seen, err
}

// file reads a file or a directory. Each document is as old as its file.
func (o Observer) file() (*runs.Observation, error) {
	// Reading a pipe could wait for ever.
	if info, err := os.Stat(o.Source.Path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is neither a file nor a directory", o.Source.Path)
	}
	path := o.Source.Path
	if path == "-" {
		path = "./-"
	}
	seen, err := o.read(input.Sources{Paths: []string{path}, Format: o.Source.Input, Except: o.PolicyPath}, "", time.Time{})
	if err != nil {
		return nil, err
	}
	for i, document := range seen.Documents {
		if i > 0 && document.File == seen.Documents[i-1].File {
			seen.Documents[i].Made = seen.Documents[i-1].Made
			continue
		}
		info, err := os.Stat(document.File)
		if err != nil {
			return nil, err
		}
		seen.Documents[i].Made = info.ModTime()
	}
	return seen, nil
}

func (o Observer) fetch(ctx context.Context) (*runs.Observation, error) {
	reply, err := webclient.Request{URL: o.Source.URL, Headers: o.Source.Headers}.Do(ctx)
	if err == nil {
		err = reply.Refusal()
	}
	if err != nil {
		return nil, err
	}
	format := o.Source.Input
	if format == "" && strings.Contains(reply.Header.Get("Content-Type"), "yaml") {
		format = input.YAML
	}
	return o.read(input.Sources{Stdin: bytes.NewReader(reply.Body), Format: format}, o.Source.URL.Host, lastModified(reply.Header))
}

// lastModified returns zero if the reply has no such header. It corrects for a server whose clock is ahead. A clock that is behind is
// not corrected, since that looks the same as an old copy from a cache.
func lastModified(header http.Header) time.Time {
	made, err := http.ParseTime(header.Get("Last-Modified"))
	if sent, _ := http.ParseTime(header.Get("Date")); err == nil && sent.After(time.Now()) {
		return made.Add(-time.Until(sent))
	}
	return made
}

func (o Observer) command(ctx context.Context) (*runs.Observation, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	name := filepath.Base(o.Source.Command[0])
	output := &capped{full: func() { stop(fmt.Errorf("it printed more than the limit of %d MiB", MaxBytes>>20)) }}
	complaint := new(tail)
	process := exec.CommandContext(ctx, o.Source.Command[0], o.Source.Command[1:]...)
	process.Dir, process.Stdout, process.Stderr, process.WaitDelay = o.Source.Path, output, complaint, time.Second
	stopWithChildren(process)
	err := process.Run()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if errors.Is(err, exec.ErrWaitDelay) {
		_ = process.Cancel() // they may have gone by now
		err = errors.New("it ended, and left a process that still holds its output")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w%s", name, err, complaint.lastLine())
	}
	return o.read(input.Sources{Stdin: bytes.NewReader(output.text), Format: o.Source.Input}, name, time.Now())
}

type capped struct {
	text []byte
	full func()
}

func (c *capped) Write(more []byte) (int, error) {
	if len(c.text)+len(more) > MaxBytes {
		c.full()
	} else {
		c.text = append(c.text, more...)
	}
	return len(more), nil
}

// A tail keeps the end of what is written to it.
type tail struct {
	text []byte
	cut  bool
}

func (t *tail) Write(more []byte) (int, error) {
	const kept = 16 << 10
	t.text = append(t.text, more...)
	if len(t.text) > 2*kept {
		t.text, t.cut = bytes.Clone(t.text[len(t.text)-kept:]), true
	}
	return len(more), nil
}

// lastLine leaves out a line whose start is lost, since half a secret cannot be recognised.
func (t *tail) lastLine() string {
	text := bytes.TrimSpace(t.text)
	start := bytes.LastIndexByte(text, '\n') + 1
	if len(text) == 0 || start == 0 && t.cut {
		return ""
	}
	return ": " + string(text[start:])
}
