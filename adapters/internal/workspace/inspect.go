package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/internal/evidence/inspect"
	"continuum/adapters/internal/fileuri"
	"continuum/adapters/internal/git"
	"continuum/adapters/minilm"
	"continuum/adapters/store/file"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// maxInspecting is how many inspections a server runs at once. More wait.
const maxInspecting = 2

// An Inspector opens the repositories that requests name. Its zero value opens
// whatever the user could.
type Inspector struct {
	confined *Workspace // to its root, and its hosts
	slots    chan struct{}
	model    *minilm.Embedder
}

// Inspector returns one for callers who are not trusted.
func (w *Workspace) Inspector() *Inspector {
	return &Inspector{w, make(chan struct{}, maxInspecting), minilm.NewEmbedder()}
}

func (in *Inspector) embedder() *minilm.Embedder { return cmp.Or(in.model, minilm.NewEmbedder()) }

// Inspect finds the passages of a repository or a directory that bear on a question.
func (in *Inspector) Inspect(ctx context.Context, request inspect.Request) (*inspect.Reply, error) {
	if err := evidence.CheckQuestion(request.Question); err != nil {
		return nil, err
	}
	if request.Repository == "" || len(request.Repository) > 4096 || plain.Escaped(request.Repository) != request.Repository {
		return nil, evidence.Refuse(evidence.InvalidArguments, "repository is a directory, an https URL, or owner/name on GitHub")
	}
	if in.slots != nil {
		select {
		case in.slots <- struct{}{}:
			defer func() { <-in.slots }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	pin := in.pinRemote
	if folder, isFile := fileuri.Path(request.Repository); isFile {
		request.Repository = folder
	}
	if in.isFolder(request.Repository) {
		pin = in.pinLocal
	}
	tree, err := pin(ctx, &request)
	if err != nil {
		return nil, in.coded(err)
	}
	reply, err := inspect.Run(ctx, tree, request, in.embedder())
	return reply, in.coded(errors.Join(err, tree.Close()))
}

// coded gives a code to each error that a program will read.
func (in *Inspector) coded(err error) error {
	if _, refused := errors.AsType[*evidence.Refusal](err); err == nil || refused || in.confined == nil {
		return err
	}
	return fmt.Errorf("repository_unavailable: %w", err)
}

// isFolder is false for a URL, and for "owner/name" unless there is such a directory.
func (in *Inspector) isFolder(name string) bool {
	switch {
	case filepath.IsAbs(name) || strings.HasPrefix(name, "."):
		return true
	case strings.Contains(name, ":") || strings.HasPrefix(name, "github.com/"):
		return false
	}
	// If the owner is a directory here, the rest is a mistake in a path, and is not sent anywhere.
	owner, _, _ := strings.Cut(name, "/")
	_, err := os.Lstat(in.onDisk(owner))
	return err == nil || strings.Count(name, "/") != 1
}

func (in *Inspector) onDisk(name string) string {
	if in.confined == nil || filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(in.confined.root.Name(), name)
}

func (in *Inspector) mayRead(resolved string) bool {
	return in.confined == nil || resolved == in.confined.root.Name() || in.confined.Relative(resolved) != ""
}

func (in *Inspector) pinLocal(ctx context.Context, request *inspect.Request) (inspect.Tree, error) {
	name := plain.Quoted(request.Repository)
	folder, err := file.Resolve(in.onDisk(request.Repository))
	if in.confined != nil && (err != nil || !in.mayRead(folder)) {
		return nil, evidence.Refuse("repository_not_allowed", "%s leads outside the server's root", name)
	}
	if info, absent := os.Stat(folder); err != nil || absent != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no directory %s; name a directory, an https URL, or owner/name on GitHub", name)
	}
	store, err := git.StoreOf(ctx, folder)
	if exit, refused := errors.AsType[*git.ExitError](err); refused && strings.HasPrefix(exit.Message, "not a git repository") {
		if request.Ref != "" && request.Ref != "HEAD" {
			return nil, fmt.Errorf("%s is %w, so it has no ref", name, git.ErrNoRepository)
		}
		return openDirectory(folder, false, request)
	} else if err != nil {
		return nil, err
	}
	if in.confined != nil && !store.Within(in.mayRead) {
		return nil, evidence.Refuse("repository_not_allowed", "the history of %s is kept outside the server's root, or reached through a link; "+
			"for a worktree or a subfolder, the operator gives a --root that holds the main repository", name)
	}
	// A subfolder stands for its repository, and for its own scope.
	request.Scope = cmp.Or(request.Scope, store.Prefix)
	request.Repository = path.Clean(filepath.ToSlash(request.Repository))
	if store.Prefix != "" {
		request.Repository = path.Join(request.Repository, strings.Repeat("../", 1+strings.Count(store.Prefix, "/")))
	}
	// A server's callers see only what is committed. A bare repository has no status.
	if in.confined == nil && request.Ref == "" {
		if changes, _ := git.Read(ctx, folder, "status", "--porcelain", "--untracked-files=normal", "--no-renames", "--", "."); len(changes) > 0 {
			return openDirectory(filepath.Join(folder, strings.Repeat("../", len(strings.FieldsFunc(store.Prefix, func(r rune) bool { return r == '/' })))), true, request)
		}
	}
	request.Ref = cmp.Or(request.Ref, "HEAD")
	return git.Pin(ctx, folder, request.Ref)
}

func openDirectory(dir string, isCheckout bool, request *inspect.Request) (inspect.Tree, error) {
	request.Ref = "not committed"
	root, err := os.OpenRoot(dir)
	return &inspect.Directory{Root: root, IsCheckout: isCheckout}, err
}

func (in *Inspector) pinRemote(ctx context.Context, request *inspect.Request) (inspect.Tree, error) {
	remote, err := git.ParseRemote(request.Repository)
	if err != nil {
		return nil, evidence.Refuse(evidence.InvalidArguments, "%v", err)
	}
	if err := in.mayFetch(remote); err != nil {
		return nil, err
	}
	request.Repository, request.Ref = remote.Name(), cmp.Or(request.Ref, "HEAD")
	return remote.Pin(ctx, request.Ref)
}

// mayFetch compares the whole host, with its port.
func (in *Inspector) mayFetch(remote *git.Remote) error {
	if in.confined == nil {
		return nil
	}
	hosts := in.confined.gitHosts
	if slices.ContainsFunc(hosts, func(host string) bool { return strings.EqualFold(host, remote.URL.Host) }) {
		return nil
	}
	return evidence.Refuse("repository_not_allowed", "this server fetches from %s, and not from %s; its operator lists hosts with --git-host",
		cmp.Or(english.List(hosts), "no host"), plain.Quoted(remote.URL.Host))
}
