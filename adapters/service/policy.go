package service

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"continuum/adapters/govern"
	"continuum/adapters/internal/compiler"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/store"
	"continuum/lang"
	"continuum/lang/packs"
	"continuum/lang/program"
	"continuum/resolver/trace"
	"continuum/rift"
)

// hostFiles opens any path that the user could: on a command line, an include
// may lead to a parent directory.
type hostFiles struct{}

func (hostFiles) Open(name string) (fs.File, error) { return os.Open(filepath.FromSlash(name)) }

// LoadOptions says how a policy is read. The zero value reads a file on this machine.
type LoadOptions struct {
	Set map[string]string // overrides constants
	// Source, unless it is nil, stands for the file, whose name still says which language it is in.
	Source []byte
	// Files holds the includes, and is by default this machine. With other Files, the policy is not trusted to quote any but prose.
	Files fs.FS
	// Library compiles a file that is there to be included, and so need not be a whole policy.
	Library bool
	// OnRead, unless it is nil, is told of each file that the policy is made from, also if it cannot be read.
	OnRead func(path string)
	// CacheBeside, unless it is empty, is a state file beside which the compiled policy is kept for the next process.
	CacheBeside string
	// BoundIn, unless it is nil, is a state whose copy of the policy is used if a new release cannot compile the same files.
	BoundIn *State
	// KeepWorking has any other error give a [govern.Unusable] too, so that a gate goes on under the policy of BoundIn.
	KeepWorking bool
	// Citer gives the decisions behind violated constraints. By default they are those of the policy's project or the current directory.
	Citer func() trace.Citer
}

// Load is how every entry point gets a policy: compiled, with its warnings, its citations and the embedder.
func Load(path string, options LoadOptions) (*govern.Policy, error) {
	compiled, sources, err := compileSources(path, options)
	var policy *govern.Policy
	switch {
	case err == nil:
		policy = govern.NewPolicy(compiled)
		policy.Sources = digestOfSources(path, sources, options.Set)
	case options.BoundIn != nil:
		_ = options.BoundIn.store.View(func(tx *store.Tx) error { // with no state, the compiler's error stands
			digest := digestOfSources(path, sources, options.Set)
			cause, _, _ := strings.Cut(Explain(err)[0], "\n")
			policy = govern.CompiledFrom(tx, digest, cause)
			if policy == nil && options.KeepWorking {
				policy = govern.Unusable(tx, digest, cause)
			}
			return nil
		})
	}
	if policy == nil {
		return nil, err
	}
	policy.Citer = options.Citer
	if policy.Citer == nil {
		policy.Citer = decisions.Behind(path, ".").Citer
	}
	return policy, nil
}

// digestOfSources returns govern.Policy.Sources. It covers which policy was named, and which file held what, since
// another pack, or two lists that have changed places, is the user's own change. Clones lie in different places, so
// files are named from the policy's directory.
func digestOfSources(path string, sources, set map[string]string) string {
	if sources == nil {
		return ""
	}
	name := filepath.Base(path)
	if packs.Is(path) {
		name = path
	}
	byName := map[string]string{}
	for file, sum := range sources {
		if relative, err := filepath.Rel(filepath.Dir(path), file); err == nil {
			file = relative
		}
		byName[filepath.ToSlash(file)] = sum
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", name, byName, set)))[:32]
}

// CompilePolicy compiles a policy on this machine, with constants overridden by set.
func CompilePolicy(path string, set map[string]string) (*program.Program, error) {
	return Compile(path, LoadOptions{Set: set})
}

// Compile is the first half of Load, for tools that read a policy and judge nothing by it.
func Compile(path string, options LoadOptions) (*program.Program, error) {
	compiled, _, err := compileSources(path, options)
	return compiled, err
}

// compileSources also returns a digest of each file that was read, if the policy is a file on this machine.
func compileSources(path string, options LoadOptions) (compiled *program.Program, sources map[string]string, err error) {
	if options.CacheBeside != "" {
		return compileCached(path, options)
	}
	settings, read := compiler.Options(options.Files, options.Set), hashingFiles{}
	settings.Included, settings.QuotesOnlyProse = options.Library, options.Files != nil
	if settings.Files == nil {
		settings.Files = read
	}
	if options.OnRead != nil {
		settings.Files = reportedFiles{settings.Files, options.OnRead}
	}
	compiled, err = compile(path, options.Source, settings)
	if options.Files == nil && options.Source == nil {
		sources = read.digests()
	}
	return compiled, sources, err
}

func compile(path string, source []byte, options lang.Options) (compiled *program.Program, err error) {
	name := filepath.ToSlash(path)
	switch {
	case rift.IsProgram(path) && source == nil:
		if source, err = readSource(options.Files, path); err != nil {
			return nil, err
		}
		return rift.Compile(name, source, options)
	case rift.IsProgram(path):
		return rift.Compile(name, source, options)
	case source != nil:
		return lang.Compile(name, source, options)
	}
	compiled, err = lang.CompileFile(name, options)
	return compiled, UnreadablePolicy(path, err)
}

// reportedFiles tells a function of each file that is opened.
type reportedFiles struct {
	fs.FS
	report func(path string)
}

func (r reportedFiles) Open(name string) (fs.File, error) {
	r.report(filepath.FromSlash(name))
	return r.FS.Open(name)
}

// readSource stops one byte past the compiler's limit.
func readSource(files fs.FS, path string) ([]byte, error) {
	file, err := files.Open(filepath.ToSlash(path))
	if err != nil {
		return nil, UnreadablePolicy(path, err)
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, lang.MaxSourceBytes+1))
	return source, UnreadablePolicy(path, err)
}

// ReadProgram reads and validates a Rift program on this machine.
func ReadProgram(path string) (*rift.Program, error) {
	source, err := readSource(hostFiles{}, path)
	if err != nil {
		return nil, err
	}
	return rift.Parse(filepath.ToSlash(path), source)
}

// UnreadablePolicy words the error of reading a policy's file. It returns any other error, and nil, as they are.
func UnreadablePolicy(path string, err error) error {
	if errors.Is(err, syscall.EISDIR) {
		return fmt.Errorf("cannot read the policy %s: it is a directory; name a .pi or .rift file", path)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read the policy %s: %w", path, cause.Err)
	}
	return err
}
