package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/rawjson"
)

// A Head names the end of a log. The zero Head is an empty log.
type Head struct {
	Records int64  `json:"records"`
	Hash    string `json:"head"`
}

// A Record is one entry of the log: what happened, and all that it changed.
//
// A record with a Removed cause is a placeholder. It stands for the records From
// to Number, which are gone, and keeps their Previous and Hash, so that the chain
// and every head that was noted elsewhere still hold.
type Record struct {
	Number   int64
	Previous string
	From     int64 // the same as Number, except in a placeholder
	Removed  Cause
	Event    jsontext.Value
	// Document is a large part of the event, which is kept apart so that a later
	// record can name this one in DocumentIn instead of repeating it.
	Document   jsontext.Value
	DocumentIn int64
	Traces     Traces
	// Writes holds each changed key's new JSON value, in the order of the keys.
	Writes []Write
	// More says that it stands only with the record after it.
	More bool
	Hash string

	// Line is the record as it is stored and hashed, without a line break.
	Line []byte
	// NoSync says that its commit need not wait for the disk.
	NoSync bool
	// Vital says that a store in files should keep a second copy of its values at once.
	Vital bool
}

// A Write gives a key a value. The value null removes the key.
type Write struct {
	Key   string
	Value jsontext.Value
}

// A Cause says why records were replaced by a placeholder.
type Cause string

// The causes.
const (
	Pruned Cause = "pruned"
	Erased Cause = "erased"
	Edited Cause = "edited" // the record is still there, without what it said of an erased instance
	Lost   Cause = "lost"   // to damage
)

// Traces says which trace files follow from a record, in a store that has files.
type Traces struct {
	Name    string // of a file that holds Text
	Text    string
	Expired string
}

// Head returns the head of a log that ends with the record.
func (r *Record) Head() Head { return Head{r.Number, r.Hash} }

// ApplyTo copies the record's writes into a map, those that remove a key included.
func (r *Record) ApplyTo(values map[string]jsontext.Value) {
	for _, write := range r.Writes {
		values[write.Key] = write.Value
	}
}

// Written returns the value that the record gave a key, or nil.
func (r *Record) Written(key string) jsontext.Value {
	if at := slices.IndexFunc(r.Writes, func(w Write) bool { return w.Key == key }); at >= 0 {
		return r.Writes[at].Value
	}
	return nil
}

// Removes reports whether the value of a Write removes its key.
func Removes(v jsontext.Value) bool { return string(v) == "null" }

// Ending returns the last bytes of the line of the record with that hash.
func Ending(hash string) string { return `,"hash":"` + hash + `"}` }

const (
	hashLength     = 2 * sha256.Size
	endingLength   = len(`,"hash":""}`) + hashLength
	checksumLength = len(`,"checksum":""`) + hashLength
)

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// appendOpening appends what comes before the event in an ordinary record.
func appendOpening(line []byte, number int64, previous string) []byte {
	line = strconv.AppendInt(append(line, `{"record":`...), number, 10)
	return append(append(append(line, `,"previous":"`...), previous...), `",`...)
}

// encode sets Line and, except in a placeholder, Hash: the SHA-256 of the line up to its Ending.
func (r *Record) encode() error {
	size := 512 + len(r.Event) + len(r.Document) + len(r.Traces.Text)*9/8
	for _, write := range r.Writes {
		size += len(write.Key) + len(write.Value) + len(`"":,`)
	}
	line := appendOpening(make([]byte, 0, size), r.Number, r.Previous)
	if r.Removed != "" {
		line = fmt.Appendf(line, `"from":%d,"removed":"%s",`, r.From, r.Removed)
	}
	line = append(append(line, `"event":`...), r.Event...)
	if r.DocumentIn != 0 {
		line = strconv.AppendInt(append(line, `,"document_in":`...), r.DocumentIn, 10)
	} else if r.Document != nil {
		line = append(append(line, `,"document":`...), r.Document...)
	}
	line, err := r.Traces.appendTo(line)
	if err != nil {
		return err
	}
	line = append(line, `,"writes":{`...)
	for i, write := range r.Writes {
		if i > 0 {
			line = append(line, ',')
		}
		if line, err = jsontext.AppendQuote(line, write.Key); err != nil {
			return err
		}
		line = append(append(line, ':'), write.Value...)
	}
	line = append(line, '}')
	if r.More {
		line = append(line, `,"more":true`...)
	}
	if bytes.IndexByte(line, '\n') >= 0 {
		return errors.New("a record must fit on one line")
	}
	if r.Removed == "" {
		r.Hash = digest(line)
	} else {
		line = append(line, placeholderChecksum(line, r.Hash)...)
	}
	r.Line = append(append(append(line, `,"hash":"`...), r.Hash...), `"}`...)
	return nil
}

// placeholderChecksum guards a placeholder against damage, since its hash is that of a line which is gone.
func placeholderChecksum(body []byte, hash string) string {
	return `,"checksum":"` + digest(append(slices.Clip(body), hash...)) + `"`
}

func (t Traces) appendTo(line []byte) (_ []byte, err error) {
	if t == (Traces{}) {
		return line, nil
	}
	separator := `,"traces":{"`
	for _, member := range [...][2]string{{"name", t.Name}, {"text", t.Text}, {"expired", t.Expired}} {
		if member[1] != "" && err == nil {
			line = append(append(append(line, separator...), member[0]...), `":`...)
			line, err = jsontext.AppendQuote(line, member[1])
			separator = `,"`
		}
	}
	return append(line, '}'), err
}

// Placeholder returns a record that stands for those after one head, up to another.
func Placeholder(after, last Head, cause Cause, event jsontext.Value, writes []Write) (*Record, error) {
	r := &Record{Number: last.Records, Previous: after.Hash, From: after.Records + 1, Removed: cause, Event: event, Writes: writes, Hash: last.Hash}
	return r, r.encode()
}

// IsPlaceholder reports whether a sound line is that of a placeholder.
func IsPlaceholder(line []byte) bool {
	return bytes.HasPrefix(line[max(0, len(line)-endingLength-checksumLength):], []byte(`,"checksum":"`))
}

// ErrHashMismatch is the error of a line that has been changed.
var ErrHashMismatch = errors.New("it does not match its hash")

// checkLine returns the hash of a line, if the line matches it.
func checkLine(line []byte) (hash string, err error) {
	body := len(line) - endingLength
	if body < 0 || !bytes.HasPrefix(line[body:], []byte(`,"hash":"`)) || !bytes.HasSuffix(line, []byte(`"}`)) {
		return "", ErrHashMismatch
	}
	hash = string(line[len(line)-hashLength-len(`"}`):][:hashLength])
	if IsPlaceholder(line) && body >= checksumLength {
		if string(line[body-checksumLength:body]) != placeholderChecksum(line[:body-checksumLength], hash) {
			return "", ErrHashMismatch
		}
	} else if digest(line[:body]) != hash {
		return "", ErrHashMismatch
	}
	return hash, nil
}

// parseLink checks a line's hash, and reads only its place in the chain.
func parseLink(line []byte) (*Record, error) {
	hash, err := checkLine(line)
	if err != nil {
		return nil, err
	}
	r := &Record{Line: line, Hash: hash}
	placeholder := IsPlaceholder(line)
	for name, value := range rawjson.Members(line) {
		switch string(name) {
		case "record":
			r.Number, r.From = rawjson.Int(value), rawjson.Int(value)
		case "previous":
			r.Previous = string(rawjson.Unquote(value))
			if !placeholder {
				return r, nil
			}
		case "from":
			r.From = rawjson.Int(value)
		case "removed":
			r.Removed = Cause(rawjson.Unquote(value))
			if r.Removed != "" && r.From <= r.Number {
				return r, nil
			}
		}
	}
	return nil, errors.New("it is not a record")
}

// ParseRecord reads a line of the log, which it keeps, and checks its hash.
func ParseRecord(line []byte) (*Record, error) {
	r, err := parseLink(line)
	if err != nil {
		return nil, err
	}
	for name, value := range rawjson.Members(line) {
		switch string(name) {
		case "event":
			r.Event = value
		case "document":
			r.Document = value
		case "document_in":
			r.DocumentIn = rawjson.Int(value)
		case "traces":
			r.Traces = parseTraces(value)
		case "writes":
			r.Writes = make([]Write, 0, 4)
			for key, v := range rawjson.Members(value) {
				r.Writes = append(r.Writes, Write{string(key), v})
			}
		case "more":
			r.More = true
		}
	}
	return r, nil
}

func parseTraces(object []byte) (t Traces) {
	for name, value := range rawjson.Members(object) {
		switch text := string(rawjson.Unquote(value)); string(name) {
		case "name":
			t.Name = text
		case "text":
			t.Text = text
		case "expired":
			t.Expired = text
		}
	}
	return t
}

// Next reads the line that must follow the head.
func (h Head) Next(line []byte) (*Record, error) { return h.followedBy(ParseRecord(line)) }

func (h Head) followedBy(record *Record, err error) (*Record, error) {
	if err == nil && (record.From != h.Records+1 || record.Previous != h.Hash) {
		err = errors.New("it does not follow the record before it")
	}
	if err != nil {
		return nil, fmt.Errorf("record %d is damaged: %w", h.Records+1, err)
	}
	return record, nil
}

// resume is Next for a reader that has let go of the lock since it read the
// head, so that a placeholder may by now stand for the records on both sides of it.
func (h Head) resume(line []byte) (*Record, error) {
	record, err := ParseRecord(line)
	if err == nil && record.From <= h.Records && h.Records < record.Number {
		return record, nil
	}
	return h.followedBy(record, err)
}
