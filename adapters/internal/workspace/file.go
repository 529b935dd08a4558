package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"continuum/adapters/internal/files"
	"continuum/adapters/service"
	"continuum/lang"
	"continuum/lang/plain"
	"continuum/rift"
)

// Reading a policy costs more than judging by it, so a file that looks the same
// is taken to be. That is not done while an edit could fall in the same tick of
// its clock, and never for long, since a copy can keep both size and time.
const (
	settled    = 2 * time.Second
	trustedFor = 100 * time.Millisecond
)

type sourceFile struct {
	Source
	fullPath string
	info     fs.FileInfo
	readAt   time.Time
}

func (f *sourceFile) isCurrent() bool {
	now, err := os.Stat(f.fullPath)
	return err == nil && time.Since(f.readAt) < trustedFor && os.SameFile(now, f.info) && now.Size() == f.info.Size() && now.ModTime().Equal(f.info.ModTime())
}

// SourceAt reads a policy under the root.
func (w *Workspace) SourceAt(file string) (Source, error) {
	clean := path.Clean(file)
	if !IsPolicyName(clean) || !fs.ValidPath(clean) {
		return Source{}, fmt.Errorf("the policy %s must be a .pi or .rift file, named from the server's root and under it", plain.Quoted(file))
	}
	if known, found := w.sources.Peek(clean); found && known.isCurrent() {
		return known.Source, nil
	}
	readAt := time.Now()
	content, info, err := files.ReadRegular(w.root, clean, lang.MaxSourceBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Source{}, fmt.Errorf("%w policy %s under the server's root", ErrNotFound, plain.Quoted(file))
	} else if err != nil {
		return Source{}, service.UnreadablePolicy(plain.Quoted(file), err)
	}
	decoded, err := lang.Decode(clean, content)
	if err != nil {
		return Source{}, err
	}
	// Text that is empty would stand for the pinned policy.
	source := Source{Text: cmp.Or(decoded.Text, "\n"), path: clean}
	if rift.IsProgram(clean) {
		source.Type = "rift"
	}
	if readAt.Sub(info.ModTime()) > settled && len(source.Text) <= 1<<20 {
		w.sources.Add(clean, &sourceFile{source, filepath.Join(w.root.Name(), clean), info, readAt})
	}
	return source, nil
}

// Edited returns the source with other text, in whichever language that is. Its includes stay where they were.
func (s Source) Edited(text string) Source {
	s.Text, s.Type = text, "pi"
	if rift.Recognise(text) {
		s.Type = "rift"
	}
	return s
}

// ErrNotFound is in the error of asking for a policy, system, instance or record that is not there.
var ErrNotFound = errors.New("there is no")
