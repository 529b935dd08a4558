package repo

import (
	"bytes"
	"context"
	"crypto/sha1" // it is how Git names a file's content
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"
	"strings"

	"continuum/adapters/git"
	"continuum/adapters/repo/record"
)

// past is the id of each record's content in the last commit, by file.
type past map[string]string

func (r Root) lastCommit(ctx context.Context) (past, error) {
	output, err := git.Read(ctx, r.Path, "ls-tree", "-z", "HEAD", "--", record.WorkDir+"/")
	if err != nil {
		if head, headErr := r.commitOf(ctx, "HEAD"); head == "" && headErr == nil {
			return nil, nil // nothing is committed yet
		}
		return nil, err
	}
	ids := past{}
	for _, field := range git.Fields(output) {
		about, file, _ := strings.Cut(field, "\t")
		if strings.HasPrefix(about, "100") { // a regular file
			ids[file] = about[strings.LastIndexByte(about, ' ')+1:]
		}
	}
	return ids, nil
}

// commitOf returns the id of the commit that a name stands for, or "" if there is none.
func (r Root) commitOf(ctx context.Context, name string) (string, error) {
	id, err := git.Line(ctx, r.Path, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	if git.Exited(err, 1) {
		return "", nil
	}
	return id, err
}

// findPrevious gives each WORK its previous state. Git is asked only for those
// that have changed. One that cannot be read had no state.
func (o *observation) findPrevious(ctx context.Context, records []*Record) error {
	var changed []*Record
	var ids bytes.Buffer
	for _, r := range records {
		switch id := o.past[r.File]; {
		case r.IsInitiative || id == "":
		case isContent(id, r.Text):
			r.previous = r.Note
		default:
			changed = append(changed, r)
			ids.WriteString(id + "\n")
		}
	}
	if changed == nil {
		return nil
	}
	output, err := git.Command{Dir: o.root.Path, Args: []string{"cat-file", "--batch"}, Stdin: &ids}.Run(ctx)
	if err != nil {
		return err
	}
	for _, r := range changed {
		header, rest, _ := bytes.Cut(output, []byte("\n"))
		size, err := strconv.Atoi(string(header[bytes.LastIndexByte(header, ' ')+1:]))
		if err != nil || size >= len(rest) {
			return fmt.Errorf("cannot read %s as it was last committed: git says %q", r.File, header)
		}
		r.previous, _ = record.Parse(string(rest[:size]))
		output = rest[size+1:]
	}
	return nil
}

func isContent(id, text string) bool {
	digest := sha1.New()
	if len(id) == 2*sha256.Size {
		digest = sha256.New()
	}
	_, _ = io.WriteString(digest, "blob "+strconv.Itoa(len(text))+"\x00") // a hash cannot fail
	_, _ = io.WriteString(digest, text)
	return hex.EncodeToString(digest.Sum(nil)) == id
}
