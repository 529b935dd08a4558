package service

import (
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

	"continuum/adapters/internal/files"
	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang"
	"continuum/lang/ir"
	"continuum/lang/packs"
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

// compileCached takes the policy that was kept beside the state, if none of its sources has changed.
func compileCached(path string, options LoadOptions) (*program.Program, map[string]string, error) {
	state, made := options.CacheBeside, madeBy(path, options.Set)
	options.CacheBeside = ""
	if made == "" || filepath.Ext(path) != ".pi" && !packs.Is(path) || store.IsURL(state) {
		return compileSources(path, options)
	}
	compiled, sources := readCached(state+compiledSuffix, made, path)
	if compiled == nil {
		compiled, sources, err := compileSources(path, options)
		// A path with no state may be mistyped, and nothing is written there.
		if _, missing := os.Stat(state); err == nil && missing == nil {
			writeCached(state+compiledSuffix, made, compiled, sources)
		}
		return compiled, sources, err
	}
	if options.OnRead != nil {
		for _, file := range slices.Sorted(maps.Keys(sources)) {
			options.OnRead(file)
		}
	}
	return compiled, sources, nil
}

// readCached returns nil if the cache is missing, stale or corrupt.
func readCached(cache, made, path string) (compiled *program.Program, sources map[string]string) {
	var kept compiledFile
	text, err := os.ReadFile(cache)
	if err != nil || json.Unmarshal(text, &kept) != nil || kept.Made != kept.seal(made) || !kept.current(path) {
		return nil, nil
	}
	compiled, _ = lang.Compile("compiled.json", kept.IR, lang.Options{})
	return compiled, kept.Sources
}

// writeCached ignores errors: without the cache, the next process is only slower.
func writeCached(cache, made string, compiled *program.Program, sources map[string]string) {
	encoded, err := ir.Encode(compiled.IR)
	if err != nil || scrub.Text(string(encoded)) != string(encoded) { // a state's directory holds no secret
		return
	}
	kept := compiledFile{Version: compiledVersion, Sources: sources, IR: encoded}
	if kept.IR.Compact() != nil { // as it will be read back
		return
	}
	kept.Made = kept.seal(made)
	if text, err := json.Marshal(kept, json.Deterministic(true)); err == nil {
		_ = files.WriteAtomic(cache, text)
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
	return c.Version == compiledVersion && (packs.Is(path) || c.Sources[filepath.FromSlash(path)] != "")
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

func (h hashingFiles) digests() map[string]string {
	digests := map[string]string{}
	for file, sum := range h {
		digests[file] = fmt.Sprintf("%x", sum.Sum(nil))
	}
	return digests
}
