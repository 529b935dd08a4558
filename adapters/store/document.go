package store

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// LargeDocument is the size from which a repeated document is stored once.
// The repeats of a smaller one cost next to nothing once they are compressed.
const LargeDocument = 2048

// The recent large documents are listed in a fixed number of slots, so that the list stays small.
const (
	documentPrefix = "document/"
	documentSlots  = 1 << 14
)

type documentSlot struct {
	Checksum uint32 `json:"crc"`
	Record   int64  `json:"record"`
}

// Attach gives the next record a document, which is stored only if no recent record has the same.
func (tx *Tx) Attach(document jsontext.Value) {
	tx.document, tx.documentIn = document, 0
	checksum := crc32.ChecksumIEEE(document)
	key := documentPrefix + strconv.Itoa(int(checksum%documentSlots))
	slot, found := Get[documentSlot](tx, key)
	// What came before a removal may be about to go.
	if found && slot.Checksum == checksum && slot.Record > tx.Removals().Begun {
		if earlier, err := tx.record(slot.Record); err == nil && earlier.DocumentIn == 0 && bytes.Equal(earlier.Document, document) {
			tx.documentIn = slot.Record
			return
		}
	}
	Put(tx, key, documentSlot{checksum, tx.Head().Records + 1})
}

// A documentCache spares a reader of the log from fetching a document for each of its repeats.
type documentCache struct {
	documents map[int64]jsontext.Value
	size      int
}

// fill gives a record the document that it names. One that was removed stays nil.
func (c *documentCache) fill(record *Record, fetch func(number int64) (*Record, error)) error {
	const maxBytes = 32 << 20
	if record.DocumentIn == 0 || record.Document != nil {
		return nil
	}
	document, known := c.documents[record.DocumentIn]
	if !known {
		source, err := fetch(record.DocumentIn)
		if err != nil {
			return fmt.Errorf("the document of record %d: %w", record.Number, err)
		}
		if c.documents == nil || c.size > maxBytes {
			*c = documentCache{documents: map[int64]jsontext.Value{}}
		}
		document = source.Document.Clone()
		c.documents[record.DocumentIn], c.size = document, c.size+len(document)+LargeDocument
	}
	record.Document = document
	return nil
}
