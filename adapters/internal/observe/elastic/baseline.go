package elastic

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"continuum/adapters/internal/files"
	"continuum/lang/plain"
)

const baselineVersion = 1

// A Baseline is the mappings that are known to be good. One from v0.2 has no
// Version and no Indices, so it can tell only that something has changed.
type Baseline struct {
	Version    int                 `json:"version"`
	Index      string              `json:"index"`
	Hash       string              `json:"mapping_hash"`
	RecordedAt string              `json:"recorded_at"`
	Indices    map[string]recorded `json:"indices"`
}

type recorded struct {
	Aliases  []string       `json:"aliases"`
	Mappings jsontext.Value `json:"mappings"`
}

// ReadBaseline returns an fs.ErrNotExist if there is none.
func ReadBaseline(path string) (*Baseline, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; record the baseline with continuum observe elastic --url URL --index INDEX --baseline %[1]s --bootstrap", path, fs.ErrNotExist)
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, err
	}
	b := new(Baseline)
	err = json.Unmarshal(text, b)
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + bytes.Count(text[:min(int(bad.ByteOffset), len(text))], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: the baseline is not plain JSON: %w; restore it from version control", path, line, bad.Err)
	}
	switch {
	case b.Version > baselineVersion:
		return nil, fmt.Errorf("%s is a baseline of version %d, and this release reads %d; upgrade Continuum", path, b.Version, baselineVersion)
	case err != nil || b.Index == "" || len(b.Hash) != 32 || (b.Version > 0) != (len(b.Indices) > 0):
		return nil, fmt.Errorf("%s is not a baseline, or is damaged; restore it from version control, or name another file", path)
	}
	return b, nil
}

func (t Target) baseline() (*Baseline, error) {
	b, err := ReadBaseline(t.Baseline)
	if err == nil && b.Index != t.Index {
		return nil, fmt.Errorf("%s is the baseline of %s, not of %s; give each its own file", t.Baseline, plain.Quoted(b.Index), plain.Quoted(t.Index))
	}
	return b, err
}

// Names returns the indices that it holds, in order.
func (b *Baseline) Names() []string { return slices.Sorted(maps.Keys(b.Indices)) }

// Bootstrap records the mappings as they are. It replaces only a baseline of the same index.
func (t Target) Bootstrap(ctx context.Context) (*Baseline, error) {
	_, err := t.baseline()
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return nil, err
	}
	c, err := t.connect()
	if err != nil {
		return nil, err
	}
	b := &Baseline{Version: baselineVersion, Index: t.Index, RecordedAt: time.Now().UTC().Format(time.RFC3339), Indices: map[string]recorded{}}
	if b.Hash, err = t.hash(ctx, c); err != nil {
		return nil, err
	}
	indices, err := t.indices(ctx, c)
	if err != nil {
		return nil, err
	}
	if len(indices) == 0 {
		return nil, fmt.Errorf("%s matches no index, so there is nothing to record", plain.Quoted(t.Index))
	}
	for name, in := range indices {
		b.Indices[name] = recorded{in.aliases(), in.Mappings}
	}
	text, err := json.Marshal(b, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return nil, err
	}
	text = append(text, '\n')
	if isNew {
		return b, errors.Join(os.MkdirAll(filepath.Dir(t.Baseline), 0o777), files.WriteNew(t.Baseline, text, 0o666))
	}
	path, err := filepath.EvalSymlinks(t.Baseline)
	if err != nil {
		return nil, err
	}
	return b, files.WriteAtomic(path, text)
}
