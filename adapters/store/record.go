package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Head names the end of a log. The zero Head is an empty log.
type Head struct {
	Records int64  `json:"records"`
	Hash    string `json:"head"`
}

// A Record is one entry of the log: what happened, and all that it changed.
type Record struct {
	Number   int64          `json:"record"`
	Previous string         `json:"previous"`
	Event    jsontext.Value `json:"event"`
	Traces   Traces         `json:"traces,omitzero"`
	// Writes holds each changed key's new JSON value, or null if it is gone.
	Writes map[string]jsontext.Value `json:"writes"`
	// More says that it stands only with the record after it.
	More bool   `json:"more,omitzero"`
	Hash string `json:"hash"`

	// Line is the record as it is stored and hashed, without a line break.
	Line []byte `json:"-"`
	// Unhurried says that its commit need not wait for the disk.
	Unhurried bool `json:"-"`
}

// Traces says which trace files follow from a record, in a store that has files.
type Traces struct {
	Name    string `json:"name,omitempty"` // of a file that holds Text
	Text    string `json:"text,omitempty"`
	Expired string `json:"expired,omitempty"`
}

// Head returns the head of a log that ends with the record.
func (r *Record) Head() Head { return Head{r.Number, r.Hash} }

// Removes reports whether a value of Writes removes its key.
func Removes(v jsontext.Value) bool { return string(v) == "null" }

// Ending returns the last bytes of the line of the record with that hash.
func Ending(hash string) string { return `,"hash":"` + hash + `"}` }

const endingLength = len(`,"hash":""}`) + 2*sha256.Size

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// seal sets Line and Hash. The hash is the SHA-256 of the line up to its Ending.
func (r *Record) seal() error {
	line := strconv.AppendInt(append(make([]byte, 0, len(r.Event)+1024), `{"record":`...), r.Number, 10)
	line = append(append(append(append(line, `,"previous":"`...), r.Previous...), `","event":`...), r.Event...)
	if r.Traces != (Traces{}) {
		traces, err := json.Marshal(r.Traces)
		if err != nil {
			return err
		}
		line = append(append(line, `,"traces":`...), traces...)
	}
	line = append(line, `,"writes":{`...)
	for i, key := range slices.Sorted(maps.Keys(r.Writes)) {
		if i > 0 {
			line = append(line, ',')
		}
		var err error
		if line, err = jsontext.AppendQuote(line, key); err != nil {
			return err
		}
		line = append(append(line, ':'), r.Writes[key]...)
	}
	line = append(line, '}')
	if r.More {
		line = append(line, `,"more":true`...)
	}
	if bytes.IndexByte(line, '\n') >= 0 {
		return errors.New("a record must fit on one line")
	}
	r.Hash = digest(line)
	r.Line = append(line, Ending(r.Hash)...)
	return nil
}

// ParseRecord reads a line of the log, which it keeps, and checks its hash.
func ParseRecord(line []byte) (*Record, error) {
	body := len(line) - endingLength
	if body < 0 || string(line[body:]) != Ending(digest(line[:body])) {
		return nil, errors.New("it does not match its hash")
	}
	record := &Record{Line: line}
	// Names were checked when the record was made, and the hash shows that they stand.
	return record, json.Unmarshal(line, record, jsontext.AllowDuplicateNames(true))
}

// Next reads the line that must follow the head.
func (h Head) Next(line []byte) (*Record, error) {
	record, err := ParseRecord(line)
	if err == nil && (record.Number != h.Records+1 || record.Previous != h.Hash) {
		err = errors.New("it does not follow the record before it")
	}
	if err != nil {
		return nil, fmt.Errorf("record %d is damaged: %w", h.Records+1, err)
	}
	return record, nil
}
