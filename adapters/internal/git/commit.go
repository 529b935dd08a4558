package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"continuum/lang/plain"
)

// maxListing is the limit of the list of a commit's files: about half a million of them.
const maxListing = 64 << 20

// A Commit is the files of one commit. Nothing is checked out to read them.
type Commit struct {
	ID     string
	dir    string
	remote *Remote // if it was fetched, with its files left for later
}

// An Entry is one path of a commit.
type Entry struct {
	Path, Object string
	Mode         string // 100644, 100755, LinkMode or SubmoduleMode
}

// The modes of entries that are not files.
const (
	LinkMode      = "120000"
	SubmoduleMode = "160000"
)

// checkRef keeps out what git would take for an option, a refspec or a search.
func checkRef(ref string) error {
	if ref == "" || len(ref) > 255 || strings.ContainsAny(ref[:1], "-+^") || strings.ContainsAny(ref, ` :*?[\`) || plain.Escaped(ref) != ref {
		return fmt.Errorf("%s is not the name of a branch, a tag or a commit", plain.Quoted(ref))
	}
	return nil
}

// Pin returns the commit that a ref names in the repository at dir.
func Pin(ctx context.Context, dir, ref string) (*Commit, error) {
	if err := checkRef(ref); err != nil {
		return nil, err
	}
	id, err := Line(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if Exited(err, 1) {
		return nil, fmt.Errorf("the repository has no commit at %s", plain.Quoted(ref))
	}
	return &Commit{ID: id, dir: dir}, err
}

// read sees the commit as it was made: a replace ref would put other files under its id.
func (c *Commit) read(ctx context.Context, command Command) ([]byte, error) {
	guards, err := readGuards(ctx, c.dir, command.Args[0])
	if err != nil {
		return nil, err
	}
	command.Dir = c.dir
	return command.run(ctx, append(guards, "GIT_NO_REPLACE_OBJECTS=1"))
}

// Entries lists every path.
func (c *Commit) Entries(ctx context.Context) ([]Entry, error) {
	output, err := c.read(ctx, Command{Args: []string{"ls-tree", "-r", "-z", "--full-tree", c.ID}, MaxOutput: maxListing})
	if errors.Is(err, ErrTooMuchOutput) {
		return nil, fmt.Errorf("the list of the commit's files is over the limit of %d MiB", maxListing>>20)
	}
	var entries []Entry
	for _, line := range Fields(output) {
		about, path, _ := strings.Cut(line, "\t")
		mode, _, _ := strings.Cut(about, " ")
		entries = append(entries, Entry{path, about[strings.LastIndexByte(about, ' ')+1:], mode})
	}
	return entries, err
}

// Contents returns, by path, those of some files that have at most so many bytes.
func (c *Commit) Contents(ctx context.Context, files []Entry, most int) (map[string][]byte, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var all, small strings.Builder
	for _, file := range files {
		all.WriteString(file.Object + "\n")
	}
	if c.remote != nil {
		if err := c.remote.fetch(ctx, c.dir, all.String(), "--stdin", "origin"); err != nil {
			return nil, err
		}
	}
	output, err := c.read(ctx, Command{Args: []string{"cat-file", "--batch-check=%(objectsize)"}, Stdin: strings.NewReader(all.String())})
	if err != nil {
		return nil, err
	}
	sizes := strings.Split(string(output), "\n")
	var kept []string
	for i, file := range files {
		size, err := strconv.Atoi(sizes[min(i, len(sizes)-1)])
		if err != nil {
			return nil, fmt.Errorf("the repository lacks the contents of %s", plain.Quoted(file.Path))
		}
		if size <= most {
			kept = append(kept, file.Path)
			small.WriteString(file.Object + "\n")
		}
	}
	if output, err = c.read(ctx, Command{Args: []string{"cat-file", "--batch=%(objectsize)"}, Stdin: strings.NewReader(small.String())}); err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	for _, path := range kept {
		header, rest, _ := bytes.Cut(output, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("the repository lacks the contents of %s", plain.Quoted(path))
		}
		contents[path], output = rest[:size], rest[size+1:]
	}
	return contents, nil
}

// Close removes what was fetched.
func (c *Commit) Close() error {
	if c.remote == nil {
		return nil
	}
	return os.RemoveAll(c.dir)
}
