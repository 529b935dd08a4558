package board

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/scrub"
	"continuum/lang/plain"
	"continuum/resolver/trace"
)

// Limits of what is read from a directory that v0.2 wrote.
const (
	maxOldTraceBytes = 1 << 20
	// OldTracesByRule is how many of the latest files are read to count each rule's violations.
	OldTracesByRule = 500
)

// oldTraces is the trace files that v0.2 left, which no log holds. The Record
// of a mark is an index of names.
type oldTraces struct {
	listed time.Time // the directory's time, when it was listed
	names  []string
	marks  logindex.Marks
	broken map[string]logindex.Marks
	domain string
}

// timeOfOldTrace reads a name such as 2026-05-17_221511.txt. The time is zero if the name has none.
func timeOfOldTrace(name string) (at time.Time, isOld bool) {
	const layout, ourNumber = "2006-01-02_150405", "_000000000"
	stem, isText := strings.CutSuffix(name, ".txt")
	at, err := time.Parse(layout, stem[:min(len(stem), len(layout))])
	if rest := stem[min(len(stem), len(layout)):]; err == nil && len(rest) >= len(ourNumber) && rest[0] == '_' {
		return at, isText && strings.Trim(rest[1:len(ourNumber)], "0123456789") != ""
	}
	return at, isText && !strings.HasPrefix(name, ".") && plain.Escaped(name) == name
}

func (o *oldTraces) read(path string) error {
	folder, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	info, err := folder.Stat("traces")
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		*o = oldTraces{}
		return nil
	}
	if err != nil || info.ModTime().Equal(o.listed) {
		return err
	}
	entries, err := fs.ReadDir(folder.FS(), "traces")
	if err != nil {
		return err
	}
	*o = (oldTraces{broken: map[string]logindex.Marks{}})
	if time.Since(info.ModTime()) > time.Second {
		o.listed = info.ModTime() // so no file is still being written
	}
	for _, entry := range entries {
		at, isOld := timeOfOldTrace(entry.Name())
		if !isOld || !entry.Type().IsRegular() {
			continue
		}
		if at.IsZero() {
			if info, err := entry.Info(); err == nil {
				at = info.ModTime()
			}
		}
		o.marks, o.names = append(o.marks, logindex.Mark{At: at.Unix(), Record: int64(len(o.names))}), append(o.names, entry.Name())
	}
	slices.SortStableFunc(o.marks, func(a, b logindex.Mark) int { return cmp.Compare(a.At, b.At) })
	for _, mark := range o.marks[max(0, len(o.marks)-OldTracesByRule):] {
		old, err := readOldTrace(folder, o.names[mark.Record])
		if err != nil {
			continue // its row says why
		}
		for _, finding := range old.Findings {
			if finding.Status == "violated" {
				o.broken[finding.Constraint] = append(o.broken[finding.Constraint], mark)
			}
		}
		for _, tree := range old.Trees {
			o.domain = trace.Labelled(tree.Header, "Domain")
		}
	}
	return nil
}

// readOldTrace redacts the file's secrets, as v0.2 did not.
func readOldTrace(folder *os.Root, name string) (*EventDetail, error) {
	at, isOld := timeOfOldTrace(name)
	missing := fmt.Errorf("%w trace %s", workspace.ErrNotFound, plain.Quoted(name))
	if !isOld || strings.ContainsAny(name, `/\`) {
		return nil, missing
	}
	file, err := folder.OpenFile("traces/"+name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missing
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, missing
	}
	if info.Size() > maxOldTraceBytes {
		return nil, fmt.Errorf("the trace %s is over the limit of 1 MiB", plain.Quoted(name))
	}
	content, err := io.ReadAll(io.LimitReader(asUTF8(file), maxOldTraceBytes))
	if err != nil {
		return nil, err
	}
	h := &EventDetail{Event: Event{ID: name, Kind: govern.Checked, Time: cmp.Or(at, info.ModTime()).UTC(), Verdict: "undecided"}, Text: scrub.Text(string(content))}
	h.Trees = trace.Read(h.Text)
	if h.Trees == nil {
		h.What = "This file is not a RESOLUTION TRACE."
		return h, nil
	}
	tree := h.Trees[0]
	h.Verdict, h.Action = tree.Verdict(), trace.Labelled(tree.Resolution, "Action")
	entity, identity, _ := strings.Cut(trace.Labelled(tree.Header, "Entity"), " [")
	_, key, _ := strings.Cut(strings.TrimSuffix(identity, "]"), ": ")
	h.Instances = []govern.Identity{{Entity: entity, Key: key}}
	for _, b := range tree.Constraints {
		if b.Status == "violated" || b.Status == "suspended" {
			h.Findings = append(h.Findings, govern.Finding{
				Constraint: b.Name, Status: b.Status, Action: trace.Labelled(b.Lines, "Action"), Evaluation: trace.Labelled(b.Lines, "Evaluation"),
			})
		}
	}
	return h, nil
}

func asUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}
