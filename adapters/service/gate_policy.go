package service

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/natefinch/atomic"

	"continuum/adapters/scrub"
	"continuum/adapters/store/postgres"
	"continuum/lang"
	"continuum/lang/ir"
	"continuum/lang/program"
)

const (
	compiledSuffix  = ".compiled"
	compiledVersion = 1
)

// A compiledFile spares a process that judges one call from parsing its policy,
// which is half of its work.
type compiledFile struct {
	Version int               `json:"version"`
	Made    string            `json:"made"`    // a digest of what it was made from, and of the rest
	Sources map[string]string `json:"sources"` // the SHA-256 of each file that was read
	IR      jsontext.Value    `json:"ir"`
}

// A GatePolicy is a policy that was compiled for one call.
type GatePolicy struct {
	*program.Program
	Included []string // its other Pi Script files

	path string        // of the compiled file
	made string        // see madeBy
	keep *compiledFile // nil if there is nothing new to keep
}

// CompileGatePolicy is CompilePolicy, but takes what was kept beside the state if no source has changed.
func CompileGatePolicy(path string, set map[string]string, at Location) (*GatePolicy, error) {
	p := &GatePolicy{path: at.State + compiledSuffix, made: madeBy(path, set)}
	mayKeep := p.made != "" && filepath.Ext(path) == ".pi" && !postgres.IsURL(at.State)
	var kept compiledFile
	if text, err := os.ReadFile(p.path); mayKeep && err == nil && json.Unmarshal(text, &kept) == nil && kept.Made == kept.seal(p.made) && kept.current(path) {
		p.Program, _ = lang.Compile("compiled.json", kept.IR, lang.Options{}) // if it is damaged, it is made again
	}
	if p.Program == nil {
		read, err := hashingFiles{}, error(nil)
		if p.Program, err = compileWith(path, lang.Options{Files: read, Set: set}); err != nil {
			return nil, err
		}
		kept = compiledFile{Version: compiledVersion, Sources: map[string]string{}}
		for file, sum := range read {
			kept.Sources[file] = fmt.Sprintf("%x", sum.Sum(nil))
		}
		if mayKeep {
			p.keep = &kept
		}
	}
	p.Included = slices.DeleteFunc(slices.Sorted(maps.Keys(kept.Sources)), func(file string) bool {
		return file == filepath.FromSlash(path) || filepath.Ext(file) != ".pi"
	})
	return p, nil
}

// Keep saves the policy for the next call, once its state exists. Without that, the next is only slower.
func (p *GatePolicy) Keep() {
	if p.keep == nil {
		return
	}
	encoded, err := ir.Encode(p.IR)
	if err != nil || scrub.Text(string(encoded)) != string(encoded) { // a state's folder holds no secret
		return
	}
	p.keep.IR = encoded
	if p.keep.IR.Compact() != nil { // as it will be read back
		return
	}
	p.keep.Made = p.keep.seal(p.made)
	if text, err := json.Marshal(p.keep, json.Deterministic(true)); err == nil {
		_ = atomic.WriteFile(p.path, bytes.NewReader(text))
	}
}

// madeBy is all but the sources that decides what a policy compiles to, or "" if the build is not known.
func madeBy(path string, set map[string]string) string {
	build, _ := os.Executable()
	info, err := os.Stat(build)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%q %d %d %q %q", build, info.Size(), info.ModTime().UnixNano(), path, set)
}

// seal covers the IR too: a changed one may still compile, and a new state would be bound to it.
func (c *compiledFile) seal(made string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q %s", made, c.Sources, []byte(c.IR))))
}

func (c *compiledFile) current(path string) bool {
	for file, sum := range c.Sources {
		if text, err := os.ReadFile(file); err != nil || fmt.Sprintf("%x", sha256.Sum256(text)) != sum {
			return false
		}
	}
	return c.Version == compiledVersion && c.Sources[filepath.FromSlash(path)] != ""
}

// hashingFiles is hostFiles, with a digest of the very bytes that were compiled.
type hashingFiles map[string]hash.Hash

type hashingFile struct {
	fs.File
	tee io.Reader
}

func (f hashingFile) Read(p []byte) (int, error) { return f.tee.Read(p) }

func (h hashingFiles) Open(name string) (fs.File, error) {
	file, err := hostFiles{}.Open(name)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	h[filepath.FromSlash(name)] = sum
	return hashingFile{file, io.TeeReader(file, sum)}, nil
}
