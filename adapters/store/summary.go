package store

import (
	"encoding/binary"
	"errors"
)

// A summary is what a reader has worked out from the log, stored so that the next
// need not read it all. It is a cache: it is no part of the chain, and one that is
// missing, damaged or outdated by a removal is not returned.

// SummaryHeaderLength is the length of what comes before a stored summary's content.
const SummaryHeaderLength = 8 + 8 + 32 + 8

// A SummaryInfo says what a summary is of.
type SummaryInfo struct {
	Head Head
	// Removal is Removals.Begun as it was before the log was read.
	Removal int64
	// Due is the record at which the summary is worth bringing up to date.
	Due int64
}

func (tx *Tx) readSummary(limit int) (SummaryInfo, []byte) {
	stored, err := tx.session.Summary(limit)
	if err != nil || len(stored) < SummaryHeaderLength {
		return SummaryInfo{}, nil
	}
	info := SummaryInfo{Removal: int64(binary.BigEndian.Uint64(stored)), Due: int64(binary.BigEndian.Uint64(stored[8:])), Head: parseHead(stored[16:])}
	if removals := tx.Removals(); removals.Open || removals.Begun != info.Removal || info.Head.Records > tx.Head().Records {
		return SummaryInfo{}, nil
	}
	return info, stored[SummaryHeaderLength:]
}

// SummaryInfo describes the stored summary without reading it. It is zero if there is none.
func (tx *Tx) SummaryInfo() SummaryInfo {
	info, _ := tx.readSummary(SummaryHeaderLength)
	return info
}

// Summary returns the stored summary. If there is none, the info is that of an empty one.
func (s *Store) Summary() (info SummaryInfo, content []byte, err error) {
	var removal int64
	err = s.View(func(tx *Tx) error {
		const most = 1 << 30
		removal = tx.Removals().Begun
		info, content = tx.readSummary(most)
		if content != nil && !tx.hasHead(info.Head) {
			content = nil
		}
		return nil
	})
	if err != nil || content == nil {
		return SummaryInfo{Removal: removal}, nil, err
	}
	content, damage := decompressor().DecodeAll(content, nil)
	if damage != nil {
		return SummaryInfo{Removal: removal}, nil, nil //nolint:nilerr // it is made again
	}
	return info, content, nil
}

// SaveSummary stores a summary, unless records have been removed since it was begun.
func (s *Store) SaveSummary(info SummaryInfo, content []byte) error {
	stored := binary.BigEndian.AppendUint64(nil, uint64(info.Removal))
	stored = appendHead(binary.BigEndian.AppendUint64(stored, uint64(info.Due)), info.Head)
	stored = compressor().EncodeAll(content, stored)
	return s.maintain(func(tx *Tx) error {
		if removals := tx.Removals(); removals.Open || removals.Begun != info.Removal {
			return errors.New("records are being removed")
		}
		return tx.session.SaveSummary(stored)
	})
}
