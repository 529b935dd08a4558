package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/repo/project"
	"continuum/adapters/internal/repo/work"
	"continuum/adapters/minilm"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/adapters/store/file"
	"continuum/lang/plain"
	"continuum/resolver/trace"
)

const maxOpenStates = 64

// Options is what the person who starts a server decides. These paths
// are trusted, and may lie outside the root.
type Options struct {
	Root   string
	Policy *string // if given, callers can use no other
	Set    map[string]string
	State  *service.Location // if given, every call uses it
	// MayRelease lets callers lift and loosen standing declarations.
	MayRelease bool
	// GitHosts are those that callers may have repositories fetched from, each with its port unless that is 443.
	GitHosts []string
}

// A Workspace serves callers who are not trusted: what they name stays under
// its root, and what is pinned they cannot change. Goroutines may share it.
type Workspace struct {
	memory    *decisions.Memory
	root      *os.Root // named by its resolved path
	policies  *policyCache
	states    *lru.Cache[string, *service.State] // by resolved path
	sources   *lru.Cache[string, *sourceFile]
	surveying chan struct{} // one at a time: each takes both cores, and much memory

	pinnedPolicy *govern.Policy
	pinnedText   string
	pinnedState  *service.State
	mayRelease   bool
	gitHosts     []string
}

// Open compiles the pinned policy, once: editing its file changes nothing.
func Open(options Options) (*Workspace, error) {
	w := &Workspace{policies: newPolicyCache(), mayRelease: options.MayRelease, gitHosts: options.GitHosts, surveying: make(chan struct{}, 1)}
	w.states, _ = lru.New[string, *service.State](maxOpenStates) // the size is positive
	w.sources, _ = lru.New[string, *sourceFile](maxCachedPolicies)
	if err := w.pin(options); err != nil {
		return nil, err
	}
	if options.Root == "" {
		return nil, errors.New("--root is empty; name a directory")
	}
	root, err := file.Resolve(options.Root)
	if err == nil {
		w.root, err = os.OpenRoot(root)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the root: %w", err)
	}
	w.memory = decisions.Open(root, decisions.Options{Source: "mcp", Embedder: minilm.NewEmbedder()})
	return w, nil
}

func (w *Workspace) pin(options Options) (err error) {
	if options.Policy != nil {
		policy, err := service.Load(*options.Policy, service.LoadOptions{Set: options.Set, Citer: w.citer})
		if err != nil {
			return err
		}
		text, err := os.ReadFile(*options.Policy)
		if err != nil {
			return err
		}
		w.pinnedPolicy, w.pinnedText = policy, asTyped(string(text))
	} else if len(options.Set) > 0 {
		return errors.New("--set overrides constants of the --policy, and none is given")
	}
	if options.State != nil {
		if w.pinnedState, err = service.OpenState(*options.State); err == nil {
			w.pinnedState.UseAsGate()
		}
	}
	return err
}

func (w *Workspace) citer() trace.Citer { return w.memory.Citer() }

// Root returns the resolved path of the directory that callers stay under.
func (w *Workspace) Root() string { return w.root.Name() }

// OpenRoot opens a directory under the root.
func (w *Workspace) OpenRoot(name string) (*os.Root, error) { return w.root.OpenRoot(name) }

// Decisions returns the memory at the workspace's root.
func (w *Workspace) Decisions() *decisions.Memory { return w.memory }

// Editor edits the records at the workspace's root, and never those above it.
func (w *Workspace) Editor() work.Editor { return project.OpenEditor(w.root.Name(), time.Now()) }

// Close lets go of the root and the pinned state. A state directory holds nothing
// open between checks, so those in the cache need no closing.
func (w *Workspace) Close() error {
	if w.pinnedState != nil {
		return errors.Join(w.pinnedState.Close(), w.root.Close())
	}
	return w.root.Close()
}

// PinnedPolicy returns the only policy that callers may use, or nil.
func (w *Workspace) PinnedPolicy() *govern.Policy { return w.pinnedPolicy }

// PinsState reports whether every call uses one state.
func (w *Workspace) PinsState() bool { return w.pinnedState != nil }

// State returns the pinned state, or else the one at a caller's path. Calls that
// name one file get one State, and so share a sync. It creates nothing.
func (w *Workspace) State(path string) (*service.State, error) {
	if w.pinnedState != nil {
		return w.pinnedState, nil
	}
	resolved, err := w.ResolveState(path)
	if err != nil {
		return nil, err
	}
	if state, found := w.states.Get(resolved); found {
		return state, nil
	}
	state, err := service.OpenState(service.Location{State: resolved})
	if err != nil {
		return nil, err
	}
	if first, found, _ := w.states.PeekOrAdd(resolved, state); found {
		return first, nil
	}
	return state, nil
}

// ResolveState runs on every call, since a directory may have become a link.
func (w *Workspace) ResolveState(path string) (string, error) {
	const example = `, such as ".continuum/state.json"`
	isJSON := func(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }
	switch {
	case path == "":
		return "", errors.New("state_path is missing; name a .json file under the server's root" + example)
	case strings.Contains(path, "://") || store.IsURL(path):
		return "", errors.New("state_path is a file, never a URL; only the server's own --state can name a database")
	case !isJSON(path) || strings.HasPrefix(path, "~") || plain.Escaped(path) != path:
		return "", fmt.Errorf("state_path %s must name a .json file under the server's root%s", plain.Quoted(path), example)
	}
	full := filepath.Clean(path)
	if !filepath.IsAbs(full) {
		full = filepath.Join(w.root.Name(), full)
	}
	resolved, err := file.Resolve(full)
	switch {
	case err != nil && w.Relative(full) != "":
		return "", fmt.Errorf("state_path %s cannot be used: %w", plain.Quoted(path), err)
	case err != nil || w.Relative(resolved) == "":
		return "", fmt.Errorf("state_path %s leads outside the server's root; name a file under it%s", plain.Quoted(path), example)
	case !isJSON(resolved):
		return "", fmt.Errorf("state_path %s is a link to something that is not a .json file", plain.Quoted(path))
	}
	return resolved, nil
}

// Relative returns a resolved path as seen from the root, or "" if it is not under it.
func (w *Workspace) Relative(path string) string {
	inside, err := filepath.Rel(w.root.Name(), path)
	if err != nil || inside == "." || !filepath.IsLocal(inside) {
		return ""
	}
	return filepath.ToSlash(inside)
}

// Holds reports whether a path of this machine is under the root, or is a link that is.
func (w *Workspace) Holds(path string) (bool, error) {
	resolved, err := file.Resolve(path)
	folder, folderErr := file.Resolve(filepath.Dir(path))
	return w.Relative(resolved) != "" || w.Relative(filepath.Join(folder, filepath.Base(path))) != "", errors.Join(err, folderErr)
}
