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

	"continuum/adapters/internal/input"
	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/webclient"
)

// Limits of one observation.
const (
	MaxBytes     = webclient.MaxReply
	MaxDocuments = 25_000 // since they are judged under one lock
)

// read keeps every document. source, unless it is empty, is the name that they go by.
func read(from input.Sources, source string, made time.Time) (*runs.Observation, error) {
	reader := input.NewReader(from)
	defer reader.Close()
	seen, size := new(runs.Observation), 0
	for batch := new(input.Batch); reader.Next(batch); {
		for document, problem := range batch.Documents() {
			if problem != nil {
				problem.File = cmp.Or(source, problem.File)
				seen.Problems = append(seen.Problems, problem)
			} else {
				size += len(document.JSON)
				seen.Documents = append(seen.Documents, runs.Document{JSON: bytes.Clone(document.JSON), File: cmp.Or(source, document.File), Line: document.Line, Made: made})
			}
			if size > MaxBytes || len(seen.Documents)+len(seen.Problems) > MaxDocuments {
				return nil, fmt.Errorf("it gave more than the limit of %d documents or %d MiB", MaxDocuments, MaxBytes>>20)
			}
		}
	}
	return seen, nil
}

// file reads a file or a folder. Each document is as old as its file.
func file(spec *config.Observer) (*runs.Observation, error) {
	// Reading a pipe could wait for ever.
	if info, err := os.Stat(spec.Path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is neither a file nor a folder", spec.Path)
	}
	path := spec.Path
	if path == "-" {
		path = "./-"
	}
	seen, err := read(input.Sources{Paths: []string{path}, Format: spec.Input}, "", time.Time{})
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

func fetch(ctx context.Context, spec *config.Observer) (*runs.Observation, error) {
	reply, err := webclient.Request{URL: spec.URL, Headers: spec.Headers}.Do(ctx)
	if err == nil {
		err = reply.Refusal()
	}
	if err != nil {
		return nil, err
	}
	format := spec.Input
	if format == "" && strings.Contains(reply.Header.Get("Content-Type"), "yaml") {
		format = input.YAML
	}
	return read(input.Sources{Stdin: bytes.NewReader(reply.Body), Format: format}, spec.URL.Host, lastModified(reply.Header))
}

// lastModified returns zero if the reply does not say. A server's clock that is
// ahead is allowed for. One that is behind cannot be told from a cache's old copy.
func lastModified(header http.Header) time.Time {
	made, err := http.ParseTime(header.Get("Last-Modified"))
	if sent, _ := http.ParseTime(header.Get("Date")); err == nil && sent.After(time.Now()) {
		return made.Add(-time.Until(sent))
	}
	return made
}

func command(ctx context.Context, spec *config.Observer) (*runs.Observation, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	name := filepath.Base(spec.Command[0])
	output := &capped{full: func() { stop(fmt.Errorf("it printed more than the limit of %d MiB", MaxBytes>>20)) }}
	complaint := new(tail)
	process := exec.CommandContext(ctx, spec.Command[0], spec.Command[1:]...)
	process.Dir, process.Stdout, process.Stderr, process.WaitDelay = spec.Path, output, complaint, time.Second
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
	return read(input.Sources{Stdin: bytes.NewReader(output.text), Format: spec.Input}, name, time.Now())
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
