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

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/record"
)

// past is the id of each record's content in the last commit, by file.
type past map[string]string

func (r Root) recordsAt(ctx context.Context, commit string) (past, error) {
	output, err := git.Read(ctx, r.Path, "ls-tree", "-z", commit, "--", record.WorkDir+"/")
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
	var ids []string
	for _, r := range records {
		switch id := o.past[r.File]; {
		case r.IsInitiative || id == "":
		case isContent(id, r.Text):
			r.previous = r.Note
		default:
			changed, ids = append(changed, r), append(ids, id)
		}
	}
	notes, err := o.root.committedNotes(ctx, ids)
	for i, note := range notes {
		changed[i].previous = note
	}
	return err
}

// committedNotes reads notes by the ids of their content. One that is no text is nil.
func (r Root) committedNotes(ctx context.Context, ids []string) ([]*record.Note, error) {
	if ids == nil {
		return nil, nil
	}
	output, err := git.Command{Dir: r.Path, Args: []string{"cat-file", "--batch"}, Stdin: strings.NewReader(strings.Join(ids, "\n") + "\n")}.Run(ctx)
	if err != nil {
		return nil, err
	}
	notes := make([]*record.Note, len(ids))
	for i := range notes {
		header, rest, _ := bytes.Cut(output, []byte("\n"))
		size, err := strconv.Atoi(string(header[bytes.LastIndexByte(header, ' ')+1:]))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("cannot read a record as it was committed: git says %q", header)
		}
		notes[i], _ = record.Decode(string(rest[:size]))
		output = rest[size+1:]
	}
	return notes, nil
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
