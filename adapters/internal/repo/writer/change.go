package writer

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/markdown"
	"continuum/lang/plain"
)

// New contents, and copies of the old, are first synced in a staging directory.
// It is in the worktree so that a rename can reach every file, and outside the
// notes so that what a kill leaves is never taken for one. Then a journal is
// written, and the files are renamed into place. Whoever finds a journal with
// some of its files in place, but not all, puts those back.
const (
	staging        = ".continuum-staging"
	journalPath    = staging + "/journal"
	journalVersion = 1
)

// A Change gives one file new content.
type Change struct {
	Path       string
	Old, New   []byte // Old is what [Read] returned
	Executable bool   // if the file is new
}

type journal struct {
	Version int      `json:"version"`
	Files   []entry  `json:"files"`
	Folders []string `json:"folders"` // that the change makes, outermost first
}

type entry struct {
	Path    string `json:"path"`
	Existed bool   `json:"existed"`
	SHA256  string `json:"sha256"` // of the new content
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func staged(index int, side string) string { return fmt.Sprintf("%s/%d.%s", staging, index, side) }

func (w *Writer) full(path string) string { return filepath.Join(w.root, path) }

// Write makes all the changes or none. A file keeps its mode, and a new one gets
// the usual mode. It refuses to replace what is no longer Old.
func (w *Writer) Write(changes ...Change) error {
	if len(changes) == 0 {
		return nil
	}
	err := w.stage(changes)
	if err == nil {
		err = w.place(changes)
	}
	if err == nil {
		return os.RemoveAll(w.full(staging))
	}
	if _, stuck := w.recover(); stuck != nil {
		return errors.Join(err, stuck)
	}
	return fmt.Errorf("nothing was changed: %w", err)
}

func (w *Writer) stage(changes []Change) error {
	if err := os.Mkdir(w.full(staging), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(w.full(staging+"/.gitignore"), []byte("*\n"), 0o666); err != nil {
		return err
	}
	log, several := journal{Version: journalVersion}, len(changes) > 1
	for i, change := range changes {
		switch {
		case !Manages(change.Path):
			return fmt.Errorf("%s is no part of a repository's memory", plain.Quoted(change.Path))
		case len(change.New) > markdown.MaxBytes:
			return tooLarge(change.Path)
		}
		like, _ := os.Lstat(w.full(change.Path)) // nil for a new file
		if err := w.create(staged(i, "new"), change.New, change.Executable, like); err != nil {
			return err
		}
		if several && change.Old != nil {
			if err := w.create(staged(i, "old"), change.Old, false, like); err != nil {
				return err
			}
		}
		log.Files = append(log.Files, entry{change.Path, change.Old != nil, digest(change.New)})
		for folder := path.Dir(change.Path); folder != "."; folder = path.Dir(folder) {
			if _, err := os.Lstat(w.full(folder)); errors.Is(err, fs.ErrNotExist) {
				log.Folders = append(log.Folders, folder)
			}
		}
	}
	if !several {
		return nil // one rename needs no journal
	}
	slices.Sort(log.Folders)
	log.Folders = slices.Compact(log.Folders)
	text, err := json.Marshal(log)
	if err == nil {
		err = files.WriteAtomic(w.full(journalPath), text)
	}
	w.syncFolders(staging, ".")
	return err
}

func (w *Writer) create(path string, content []byte, executable bool, like fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if executable {
		mode = 0o777
	}
	file, err := os.OpenFile(w.full(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if like != nil {
		err = file.Chmod(like.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(content)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

func (w *Writer) place(changes []Change) error {
	var folders []string
	for i, change := range changes {
		now, err := Read(w.root, change.Path)
		if err != nil {
			return err
		}
		if !bytes.Equal(now, change.Old) || (now == nil) != (change.Old == nil) {
			return fmt.Errorf("another program has just changed %s; try again", change.Path)
		}
		folders = append(folders, path.Dir(change.Path))
		if err := os.MkdirAll(w.full(path.Dir(change.Path)), 0o777); err != nil {
			return err
		}
		if err := files.Replace(w.full(staged(i, "new")), w.full(change.Path)); err != nil {
			return err
		}
	}
	w.syncFolders(folders...)
	return nil
}

// syncFolders makes renames last through a power cut, where the system can.
func (w *Writer) syncFolders(folders ...string) {
	slices.Sort(folders)
	for _, name := range slices.Compact(folders) {
		if folder, err := os.Open(w.full(name)); err == nil {
			_, _ = folder.Sync(), folder.Close()
		}
	}
}

// recover clears the staging directory, after undoing a change that is half made.
func (w *Writer) recover() (undone []string, err error) {
	text, err := Read(w.root, journalPath)
	if err == nil && text != nil {
		undone, err = w.undo(text)
	}
	if err != nil {
		return nil, fmt.Errorf("a change that was cut short cannot be undone; %s holds the old files: %w", w.full(staging), err)
	}
	return undone, os.RemoveAll(w.full(staging))
}

func (w *Writer) undo(text []byte) (undone []string, err error) {
	var log journal
	if err := json.Unmarshal(text, &log); err != nil {
		return nil, err
	}
	if log.Version != journalVersion {
		return nil, fmt.Errorf("its journal has version %d, and this release reads %d; upgrade Continuum", log.Version, journalVersion)
	}
	// Files are placed in order, so the last one's going is the moment of commitment.
	if _, err := os.Lstat(w.full(staged(len(log.Files)-1, "new"))); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var folders []string
	for i, file := range log.Files {
		if !Manages(file.Path) {
			return nil, fmt.Errorf("its journal names %s", plain.Quoted(file.Path))
		}
		if now, _ := Read(w.root, file.Path); now == nil || digest(now) != file.SHA256 {
			continue // it was never placed, is already back, or has been edited since
		}
		if file.Existed {
			err = files.Replace(w.full(staged(i, "old")), w.full(file.Path))
		} else {
			err = os.Remove(w.full(file.Path))
		}
		if err != nil {
			return nil, err
		}
		undone, folders = append(undone, file.Path), append(folders, path.Dir(file.Path))
	}
	for _, folder := range slices.Backward(log.Folders) {
		if _, err := Read(w.root, folder+"/-"); err == nil && Manages(folder+"/-") {
			_ = os.Remove(w.full(folder)) // it stays unless it is empty
		}
	}
	w.syncFolders(folders...)
	return undone, nil
}
