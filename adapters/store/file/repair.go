package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"continuum/adapters/store"
)

// A Repair is what Repair did.
type Repair struct {
	Head store.Head `json:"kept"`
	// Lost is how many later records are known to have been there.
	Lost     int64    `json:"lost_records"`
	SetAside []string `json:"set_aside"`
}

// Repair makes the state whole again from the sound start of its log. It keeps
// what it replaces, and refuses to make an empty state.
func (b *Backend) Repair() (repair Repair, err error) {
	b.write, b.tail, b.seen = true, tail{}, position{}
	b.index.close()
	defer b.End()
	if b.folder, err = os.OpenRoot(b.folderPath()); err != nil {
		return repair, err
	}
	if !b.hasLog() {
		return repair, fmt.Errorf("%s.log is missing or empty, so there is nothing to repair from; restore the folder from a backup", b.path)
	}
	if err := b.wait(); err != nil {
		return repair, err
	}
	if b.log, err = b.openFile(b.logName(), 0); err != nil {
		return repair, err
	}
	sound, size, lines, err := b.soundStart()
	if err != nil {
		return repair, err
	}
	suffix := time.Now().UTC().Format(".damaged-20060102-150405.000")
	setAside := func(name string, content io.Reader) error {
		repair.SetAside = append(repair.SetAside, name+suffix)
		copied, err := b.openFile(name+suffix, os.O_CREATE|os.O_EXCL)
		if err != nil {
			return err
		}
		_, err = io.Copy(copied, content)
		return errors.Join(err, copied.Sync(), copied.Close())
	}
	content, err := b.readState()
	if err == nil {
		recorded, _, damage := b.parseState(content)
		if errors.Is(damage, errLaterFormat) {
			return repair, damage
		}
		lines = max(lines, recorded.Records)
		if recorded != sound {
			err = setAside(b.name, io.NewSectionReader(b.state, 0, int64(len(content))))
		}
		_ = b.state.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return repair, err
	}
	if size > sound.Bytes {
		if err := setAside(b.logName(), io.NewSectionReader(b.log, sound.Bytes, size-sound.Bytes)); err != nil {
			return repair, err
		}
	}
	if err := b.folder.Remove(b.indexName()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return repair, err
	}
	repair.Head, repair.Lost = sound.Head, lines-sound.Records
	if err := errors.Join(b.log.Truncate(sound.Bytes), b.log.Sync()); err != nil {
		return repair, err
	}
	return repair, b.replace(b.name, sound.text(), privateFile)
}

// soundStart returns how far the chain holds, and the log's size and lines.
func (b *Backend) soundStart() (sound position, size, lines int64, err error) {
	info, err := b.log.Stat()
	if err != nil {
		return sound, 0, 0, err
	}
	err = b.lines(0, info.Size(), func(line []byte) error {
		lines++
		if lines == sound.Records+1 {
			if record, broken := sound.Next(line); broken == nil {
				sound = position{record.Head(), sound.Bytes + int64(len(line)) + 1}
			}
		}
		return nil
	})
	if err == nil && sound.Records == 0 {
		err = fmt.Errorf("%s.log has no sound record to repair from; restore the folder from a backup", b.path)
	}
	return sound, info.Size(), lines, err
}
