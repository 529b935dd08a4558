package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/store/file"
	"continuum/adapters/store/postgres"
	"continuum/lang/plain"
)

const maxOpenStates = 64

// WorkspaceOptions is what the person who starts a server decides. These paths
// are trusted, and may lie outside the root.
type WorkspaceOptions struct {
	Root   string
	Policy *string // if given, callers can use no other
	Set    map[string]string
	State  *Location // if given, every call uses it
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
	states    *lru.Cache[string, *State] // by resolved path
	sources   *lru.Cache[string, *sourceFile]
	surveying chan struct{} // one at a time: each takes both cores, and much memory

	pinnedPolicy *govern.Policy
	pinnedText   string
	pinnedState  *State
	mayRelease   bool
	gitHosts     []string
}

// OpenWorkspace compiles the pinned policy, once: editing its file changes nothing.
func OpenWorkspace(options WorkspaceOptions) (*Workspace, error) {
	w := &Workspace{policies: newPolicyCache(), mayRelease: options.MayRelease, gitHosts: options.GitHosts, surveying: make(chan struct{}, 1)}
	w.states, _ = lru.New[string, *State](maxOpenStates) // the size is positive
	w.sources, _ = lru.New[string, *sourceFile](maxCachedPolicies)
	if err := w.pin(options); err != nil {
		return nil, err
	}
	if options.Root == "" {
		return nil, errors.New("--root is empty; name a folder")
	}
	root, err := file.Resolve(options.Root)
	if err == nil {
		w.root, err = os.OpenRoot(root)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the root: %w", err)
	}
	w.memory = openMemory(root, decisions.Options{Source: "mcp"})
	if w.pinnedPolicy != nil {
		w.pinnedPolicy.Citer = w.memory.Citer
	}
	return w, nil
}

func (w *Workspace) pin(options WorkspaceOptions) (err error) {
	if options.Policy != nil {
		compiled, err := CompilePolicy(*options.Policy, options.Set)
		if err != nil {
			return err
		}
		text, err := os.ReadFile(*options.Policy)
		if err != nil {
			return err
		}
		w.pinnedPolicy, w.pinnedText = govern.NewPolicy(compiled), asTyped(string(text))
	} else if len(options.Set) > 0 {
		return errors.New("--set overrides constants of the --policy, and none is given")
	}
	if options.State != nil {
		w.pinnedState, err = OpenState(*options.State)
	}
	return err
}

// Close lets go of the root and the pinned state. A state folder holds nothing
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
func (w *Workspace) State(path string) (*State, error) {
	if w.pinnedState != nil {
		return w.pinnedState, nil
	}
	resolved, err := w.resolveState(path)
	if err != nil {
		return nil, err
	}
	if state, found := w.states.Get(resolved); found {
		return state, nil
	}
	state, err := OpenState(Location{State: resolved})
	if err != nil {
		return nil, err
	}
	if first, found, _ := w.states.PeekOrAdd(resolved, state); found {
		return first, nil
	}
	return state, nil
}

// resolveState runs on every call, since a folder may have become a link.
func (w *Workspace) resolveState(path string) (string, error) {
	const example = `, such as ".continuum/state.json"`
	isJSON := func(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }
	switch {
	case path == "":
		return "", errors.New("state_path is missing; name a .json file under the server's root" + example)
	case strings.Contains(path, "://") || postgres.IsURL(path):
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
	case err != nil && w.relative(full) != "":
		return "", fmt.Errorf("state_path %s cannot be used: %w", plain.Quoted(path), err)
	case err != nil || w.relative(resolved) == "":
		return "", fmt.Errorf("state_path %s leads outside the server's root; name a file under it%s", plain.Quoted(path), example)
	case !isJSON(resolved):
		return "", fmt.Errorf("state_path %s is a link to something that is not a .json file", plain.Quoted(path))
	}
	return resolved, nil
}

// relative returns a resolved path as seen from the root, or "" if it is not under it.
func (w *Workspace) relative(path string) string {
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
	return w.relative(resolved) != "" || w.relative(filepath.Join(folder, filepath.Base(path))) != "", errors.Join(err, folderErr)
}
