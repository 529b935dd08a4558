package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"continuum/lang/plain"
)

// DefaultMaxDownload is the limit of a [Remote] that sets none.
const DefaultMaxDownload = 256 << 20

var errMoved = errors.New("has moved, and no redirect is followed; give its present URL, or clone it and name the directory")

// A Remote is a public repository. It is read with none of the user's credentials,
// and from its own host alone: no redirect is followed.
type Remote struct {
	URL         *url.URL
	MaxDownload int64 // bytes
}

// ParseRemote takes an https URL, an http one on loopback, or GitHub's owner/name.
// It connects to nothing.
func ParseRemote(text string) (*Remote, error) {
	if !strings.Contains(text, ":") {
		text = "https://github.com/" + strings.TrimPrefix(text, "github.com/")
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "https" && (address.Scheme != "http" || !onLoopback(address.Hostname())) {
		return nil, errors.New("a repository is a directory, an https URL, or owner/name on GitHub")
	}
	if address.User != nil {
		return nil, errors.New("the URL has a user name or a password, and only public repositories are fetched; clone it, and name the directory")
	}
	path := strings.Trim(address.Path, "/")
	if !fs.ValidPath(path) || strings.ContainsFunc(address.Host+path, unusualInURL) || address.RawQuery != "" {
		return nil, fmt.Errorf("%s is not the plain URL of a repository", plain.Quoted(text))
	}
	host := strings.ToLower(address.Host)
	if address.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	if host == "github.com" && strings.Count(path, "/") != 1 {
		return nil, fmt.Errorf("%s is no directory, and on GitHub a repository is owner/name; give a branch or a subdirectory apart from it", plain.Quoted(path))
	}
	return &Remote{URL: &url.URL{Scheme: address.Scheme, Host: host, Path: "/" + path}}, nil
}

func unusualInURL(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~+/:[]", r)
}

func onLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// Name is the same however the repository's URL was written.
func (r *Remote) Name() string {
	return strings.TrimSuffix(strings.TrimPrefix(r.URL.String(), "https://github.com/"), ".git")
}

// Pin fetches one commit into a temporary directory, which Commit.Close removes. If
// the server allows, a file is fetched only when it is read.
func (r *Remote) Pin(ctx context.Context, ref string) (commit *Commit, err error) {
	if err := checkRef(ref); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "continuum-git-")
	if err != nil {
		return nil, err
	}
	fetchCommit := []string{"--depth=1", "origin", ref + ":refs/pinned"}
	if _, err = (Command{Dir: dir, Args: []string{"init", "--quiet", "--bare", "--template="}}).run(ctx, r.environment(dir)); err == nil {
		err = r.fetch(ctx, dir, "", fetchCommit...)
	}
	if errors.Is(err, errMoved) && !strings.HasSuffix(r.URL.Path, ".git") { // as GitLab wants it
		suffixed := *r.URL
		suffixed.Path += ".git"
		r = &Remote{&suffixed, r.MaxDownload}
		err = r.fetch(ctx, dir, "", fetchCommit...)
	}
	if err == nil {
		commit, err = Pin(ctx, dir, "refs/pinned")
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	commit.remote = r
	return commit, nil
}

func (r *Remote) environment(dir string) []string {
	settings := [][2]string{
		{"remote.origin.url", r.URL.String()}, {"credential.helper", ""}, {"http.extraHeader", ""}, {"http.followRedirects", "false"},
		{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "30"}, {"core.hooksPath", os.DevNull}, {"protocol.version", "2"},
		{"fetch.negotiationAlgorithm", "noop"}, {"fetch.unpackLimit", "1"},
	}
	if onLoopback(r.URL.Hostname()) {
		settings = append(settings, [2]string{"remote.origin.proxy", ""}) // a proxy's loopback is another machine
	}
	// A home of its own has no .netrc.
	environment := []string{"HOME=" + dir, "NETRC=" + os.DevNull, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ASKPASS=", "GIT_DIR=" + dir, "GIT_ALLOW_PROTOCOL=" + r.URL.Scheme}
	for i, setting := range settings {
		environment = append(environment, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return append(environment, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
}

// fetch watches the directory grow, since git has no limit of its own on a download.
func (r *Remote) fetch(ctx context.Context, dir, stdin string, args ...string) error {
	most := cmp.Or(r.MaxDownload, DefaultMaxDownload)
	tooLarge := fmt.Errorf("the download is over the limit of %d MiB; clone it, and name the directory", most>>20)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for ticks := time.Tick(100 * time.Millisecond); bytesUnder(dir) <= most; {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
		stop(tooLarge)
	}()
	args = append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--filter=blob:none"}, args...)
	_, err := Command{Dir: dir, Args: args, Stdin: strings.NewReader(stdin)}.run(ctx, r.environment(dir))
	if err == nil && bytesUnder(dir) > most {
		err = tooLarge
	}
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "could not read Username"):
		return fmt.Errorf("%s is private, or does not exist", r.URL)
	case strings.Contains(err.Error(), "returned error: 30"):
		return fmt.Errorf("%s %w", r.URL, errMoved)
	}
	return fmt.Errorf("cannot fetch %s: %w", r.URL, err)
}

func bytesUnder(dir string) (total int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error { // files come and go meanwhile
		if info != nil {
			total += info.Size()
		}
		return nil
	})
	return total
}
