package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/store"
	"continuum/resolver/snapshot"
)

// Version is the format of the directory. Format 1 is format 2 without sealed
// segments, placeholders and shared documents, so upgrading only changes the number.
const Version = 2

var errLaterFormat = errors.New("it is from a later release; upgrade continuum")

// A position is a head, and the length that the log had up to it before any was sealed.
type position struct {
	store.Head `json:",inline"`
	Bytes      int64 `json:"bytes"`
}

// text gives state.json. It always has one length, below a disk sector's, so it
// is rewritten in place, whole or not at all, at a fraction of a rename's cost.
func (p position) text(version int) []byte {
	return p.padded(strconv.AppendInt([]byte(`{"continuum_state": `), int64(version), 10))
}

const (
	headerLength = 192
	headerStart  = `{"sealed": true`
)

// header gives the first line of a log that follows sealed records.
func (p position) header() []byte { return p.padded([]byte(headerStart)) }

func (p position) padded(start []byte) []byte {
	text := append(make([]byte, 0, headerLength), start...)
	text = strconv.AppendInt(append(text, `, "records": `...), p.Records, 10)
	text = strconv.AppendInt(append(text, `, "bytes": `...), p.Bytes, 10)
	text = append(append(append(text, `, "head": "`...), p.Hash...), `"}`...)
	for len(text) < headerLength-1 {
		text = append(text, ' ')
	}
	return append(text, '\n')
}

// upgrade marks a state of format 1 as one of this format. That must be on the disk
// before anything that an older release would misread, or would "repair".
func (b *Backend) upgrade() error {
	if b.version == Version {
		return nil
	}
	if _, err := b.state.WriteAt(b.recorded.text(Version), 0); err != nil {
		return b.named(err, b.name)
	}
	b.version = Version
	return b.state.Sync()
}

func (b *Backend) openToRead(name string) (*os.File, error) {
	return b.folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// openFile does not wait on a named pipe that has taken a file's place.
func (b *Backend) openFile(name string, more int) (*os.File, error) {
	mode := os.O_RDONLY
	if b.write {
		mode = os.O_RDWR | more
	}
	return b.folder.OpenFile(name, mode|syscall.O_NONBLOCK, privateFile)
}

func (b *Backend) readState() ([]byte, error) {
	if b.state != nil {
		_ = b.state.Close()
	}
	var err error
	if b.state, err = b.openFile(b.name, 0); err != nil {
		if info, statErr := b.folder.Stat(b.name); statErr == nil && info.IsDir() {
			return nil, b.notAFile()
		}
		return nil, b.named(err, b.name)
	}
	info, err := b.state.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, b.notAFile()
	case info.Size() > snapshot.MaxBytes:
		return nil, b.notAState()
	}
	content := make([]byte, info.Size())
	_, err = io.ReadFull(b.state, content)
	return content, err
}

// named gives an error from the directory the file's whole path.
func (b *Backend) named(err error, name string) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", filepath.Join(b.folderPath(), name), cause.Err)
	}
	return err
}

func (b *Backend) notAFile() error {
	return fmt.Errorf("%s is not a file; name the state's own file, such as %s", b.path, filepath.Join(b.path, "state.json"))
}

func (b *Backend) notAState() error {
	if b.hasLog() {
		return b.damaged("%s is empty, cut short or edited", b.path)
	}
	return fmt.Errorf("%s is not a state, or is a damaged one, and was left alone; restore it from a backup, or name another path", b.path)
}

func (b *Backend) hasLog() bool {
	info, err := b.folder.Stat(b.logName())
	return err == nil && info.Size() > 0
}

// parseState returns the position that content records, or that it is from v0.2.
func (b *Backend) parseState(content []byte) (recorded position, v02 bool, err error) {
	b.version = Version
	if bytes.Equal(content, b.end.text(Version)) {
		return b.end, false, nil
	}
	var state struct {
		Version  int `json:"continuum_state"`
		position `json:",inline"`
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	err = json.Unmarshal(content, &state, json.RejectUnknownMembers(true))
	if err != nil { // a later format has members of its own, and is not damage to be repaired
		var later struct {
			Version int `json:"continuum_state"`
		}
		_ = json.Unmarshal(content, &later)
		state.Version = later.Version
	}
	switch {
	case state.Version > Version:
		return recorded, false, fmt.Errorf("%s has format %d: %w", b.path, state.Version, errLaterFormat)
	case err == nil && state.Version >= 1 && state.Records >= 0 && (state.Records == 0) == (state.Bytes == 0):
		b.version = state.Version
		return state.position, false, nil
	case isV02(content):
		return recorded, true, nil
	}
	return recorded, false, b.notAState()
}

// isV02 recognises what v0.2 persisted: a snapshot, its counts, or both.
func isV02(content []byte) bool {
	var members map[string]jsontext.Value
	if json.Unmarshal(content, &members) != nil {
		return false
	}
	if counts := members["violation_counts"]; counts != nil {
		var parsed map[string]float64
		if json.Unmarshal(counts, &parsed) != nil ||
			slices.ContainsFunc(slices.Collect(maps.Values(parsed)), func(n float64) bool { return n < 0 || n > 1<<53 || n != float64(int64(n)) }) {
			return false
		}
	}
	if members["entity_state"].Kind() == '{' && members["entity"].Kind() == '"' && members["trigger_type"] != nil {
		return true
	}
	for key := range members {
		if !slices.Contains([]string{"violation_counts", "trigger_type", "entity", "entity_state", "response_history"}, key) {
			return false
		}
	}
	return members["violation_counts"] != nil
}

// open reads state.json, making it or taking it over if need be, and opens the log.
func (b *Backend) open() error {
	content, err := b.readState()
	missing, v02 := errors.Is(err, fs.ErrNotExist), false
	b.recorded, b.inherited = (position{}), nil
	if err == nil {
		b.recorded, v02, err = b.parseState(content)
	}
	switch {
	case err != nil && !missing:
		return err
	case missing && (b.hasLog() || b.exists(b.indexName()) || b.exists(b.sealedName())):
		return b.damaged("%s is missing, though the files that belong to it are not", b.path)
	case v02 && b.hasLog():
		return b.damaged("%s has been overwritten with a snapshot or an older state", b.path)
	case missing && !b.write, (missing || v02) && b.seen.Records > 0:
		return b.noState()
	case (missing || v02) && b.write:
		if err := b.start(content); err != nil {
			return err
		}
	case v02:
		b.inherited = content
	case b.write && len(content) != headerLength:
		// An editor has laid it out again, so it cannot be rewritten in place.
		if err := b.rewrite(b.recorded); err != nil {
			return err
		}
	}
	if b.recorded.Records == 0 && b.inherited == nil {
		if b.inherited, err = b.folder.ReadFile(b.name + ".v0.2"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	b.inherited = bytes.TrimPrefix(b.inherited, []byte("\ufeff"))
	return b.openLog()
}

func (b *Backend) exists(name string) bool {
	_, err := b.folder.Lstat(name)
	return err == nil
}

// start writes the state.json of an empty log, keeping a copy of one from v0.2.
func (b *Backend) start(v02 []byte) error {
	if v02 != nil {
		if err := b.replace(b.name+".v0.2", v02, privateFile); err != nil {
			return err
		}
	}
	return b.rewrite(position{})
}

// rewrite replaces state.json, keeping its mode, and opens it again.
func (b *Backend) rewrite(p position) error {
	mode := fs.FileMode(privateFile)
	if b.state != nil {
		info, err := b.state.Stat()
		if err != nil {
			return err
		}
		mode = info.Mode().Perm()
		_ = b.state.Close() // Windows cannot replace an open file
	}
	if err := b.replace(b.name, p.text(Version), mode); err != nil {
		return err
	}
	b.version = Version
	_, err := b.readState()
	return err
}

// replace writes a whole file durably. The lock makes one temporary name enough,
// so a crash leaves no litter that the next run does not reuse.
func (b *Backend) replace(name string, content []byte, mode fs.FileMode) error {
	return b.replaceFrom(name, mode, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

func (b *Backend) temporaryName() string { return b.name + ".continuum-tmp" }

func (b *Backend) replaceFrom(name string, mode fs.FileMode, write func(*os.File) error) error {
	temporary := b.temporaryName()
	_ = b.folder.Remove(temporary)
	file, err := b.folder.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return b.named(err, temporary)
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = b.folder.Rename(temporary, name)
	}
	if err != nil {
		_ = b.folder.Remove(temporary)
		return err
	}
	return syncFolder(filepath.Join(b.folderPath(), filepath.Dir(name)))
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot, and NTFS journals names
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
