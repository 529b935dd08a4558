package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"continuum/lang/plain"
)

// RemoteURL returns where a remote of the repository at dir is now.
func RemoteURL(ctx context.Context, dir, name string) (string, error) {
	url, err := Line(ctx, dir, "remote", "get-url", "--", name)
	if err == nil && !strings.Contains(url, ":") && !filepath.IsAbs(url) {
		url = filepath.Join(dir, url)
	}
	return url, err
}

// A Branch is the files at the tip of a remote's branch, as an fs.FS. It is
// fetched with the user's credentials into a repository of its own, so that no
// ref, object or setting of a local clone has any say.
type Branch struct {
	Commit string
	run    func(args ...string) ([]byte, error)
	dir    string
}

// FetchBranch asks the remote at a URL. The caller must close the result.
func FetchBranch(ctx context.Context, url, name string) (*Branch, error) {
	if err := checkRef(name); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "continuum-git-")
	if err != nil {
		return nil, err
	}
	b := &Branch{dir: dir, run: func(args ...string) ([]byte, error) {
		return Command{Dir: dir, Args: args}.run(ctx, []string{"GIT_DIR=" + dir, "GIT_NO_REPLACE_OBJECTS=1"})
	}}
	if err := b.fetch(url, name); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *Branch) fetch(url, name string) error {
	for _, args := range [][]string{{"init", "--quiet", "--bare", "--template="}, {"config", "core.hooksPath", os.DevNull}, {"remote", "add", "--", "origin", url}} {
		if _, err := b.run(args...); err != nil {
			return err
		}
	}
	if actual, err := b.run("remote", "get-url", "origin"); err != nil || strings.TrimSpace(string(actual)) != url {
		return errors.Join(err, fmt.Errorf("the settings of Git now send %s somewhere else", plain.Quoted(url)))
	}
	if _, err := b.run("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--depth=1", "--filter=blob:none", "origin", "refs/heads/"+name+":refs/fetched"); err != nil {
		return err
	}
	commit, err := b.run("rev-parse", "refs/fetched")
	b.Commit = strings.TrimSpace(string(commit))
	return err
}

// Open implements fs.FS.
func (b *Branch) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	content, err := b.run("cat-file", "blob", b.Commit+":"+name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return blob{bytes.NewReader(content)}, nil
}

// Close removes what was fetched.
func (b *Branch) Close() error { return os.RemoveAll(b.dir) }

type blob struct{ io.Reader }

func (blob) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (blob) Close() error               { return nil }
