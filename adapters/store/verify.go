package store

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Verified describes a log that has been found sound.
type Verified struct {
	Head `json:",inline"`
	// Removed counts the records that placeholders stand for, and Removals are the latest acts behind them.
	Removed  map[Cause]int64 `json:"removed,omitempty"`
	Removals []Removal       `json:"removals,omitempty"`
}

// Verify checks the whole chain, that the stored values are those that follow
// from it, and that a recorded removal vouches for every placeholder. If anchor is
// not empty, a record must have that hash: a head that was kept elsewhere shows a
// log that has been rewritten or rolled back.
func (s *Store) Verify(anchor string) (verified Verified, err error) {
	// The log is read without the lock, so a removal may change it on the way.
	const attempts = 3
	for range attempts {
		before, _ := s.Removals()
		verified, err = s.verify(anchor)
		if err == nil {
			break
		}
		if after, _ := s.Removals(); !before.Open && after.Begun == before.Begun {
			break
		}
	}
	return verified, err
}

// Removals is Tx.Removals in a transaction of its own.
func (s *Store) Removals() (removals Removals, err error) {
	err = s.View(func(tx *Tx) error {
		removals = tx.Removals()
		return nil
	})
	return removals, err
}

type verifier struct {
	Verified
	anchor       string
	anchored     bool
	values       map[string][sha256.Size]byte
	placeholders PlaceholderDigest
}

func (s *Store) verify(anchor string) (Verified, error) {
	v := &verifier{anchor: anchor, anchored: anchor == "", values: map[string][sha256.Size]byte{}}
	v.Removed = map[Cause]int64{}
	err := s.Pages(0, func(page []*Record) error {
		for _, record := range page {
			v.add(record)
		}
		return nil
	})
	if err == nil {
		err = s.View(v.finish)
	}
	return v.Verified, err
}

func (v *verifier) add(record *Record) bool {
	v.Head, v.anchored = record.Head(), v.anchored || record.Hash == v.anchor || record.Previous == v.anchor
	if record.Removed != "" {
		v.Removed[record.Removed] += record.Number - record.From + 1
		v.placeholders.Add(record)
	}
	for _, write := range record.Writes {
		if Removes(write.Value) {
			delete(v.values, write.Key)
		} else {
			v.values[write.Key] = sha256.Sum256(write.Value)
		}
	}
	return true
}

func (v *verifier) finish(tx *Tx) error {
	tx.Records(v.Records+1, v.add) // those that came meanwhile
	removals := tx.Removals()
	v.Removals = removals.Latest
	switch {
	case tx.err != nil:
		return tx.err
	case !v.anchored && len(v.Removed) > 0:
		return errors.New("no record has the head that was given: it was among those that have been removed, or the log has been replaced or cut short")
	case !v.anchored:
		return errors.New("no record has the head that was given: the log has been replaced, or cut short")
	case !removals.Open && v.placeholders.Result().Digest != removals.Digest:
		return errors.New("records have been taken out or changed, and no recorded prune, erase or repair accounts for that")
	}
	err := tx.session.Scan("", func(key string, stored jsontext.Value) error {
		if v.values[key] != sha256.Sum256(stored) {
			return fmt.Errorf("the stored value %q is not the one that the log gives", key)
		}
		delete(v.values, key)
		return nil
	})
	for key := range v.values {
		if err == nil {
			return fmt.Errorf("the log gives a value %q that is not stored", key)
		}
	}
	return err
}
