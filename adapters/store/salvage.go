package store

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// A Gap is a run of records that could not be salvaged.
type Gap struct {
	First, Last int64
	// Remains is the damaged text that was found in its place, if any was.
	Remains []byte
	// Recovered says that all which these records changed is known from elsewhere.
	Recovered bool
	// Rewritten holds the keys that a sound record has written since.
	Rewritten func(key string) bool
}

// A Salvage makes a whole chain of the lines of a damaged log.
type Salvage struct {
	Head     Head
	Kept     int64 // records
	Gaps     []Gap
	Damaged  bool     // some text was left out
	SetAside []string // files that the backend has kept a copy of
	// Values are those that follow from the new chain.
	Values map[string]jsontext.Value

	lost         jsontext.Value
	output       func(*Record) error
	remains      []byte
	writtenBy    map[string]int64 // for each key that was written after the copy, or after the first gap
	placeholders PlaceholderDigest

	// A copy of the values as of some record, such as an index, has what damaged records wrote.
	copyHead Head
	copied   map[string]jsontext.Value
}

// NewSalvage returns a salvage that passes the new chain to output, with the
// event lost in each placeholder. copied, which may be nil, holds the values as of copyHead.
func NewSalvage(lost jsontext.Value, copyHead Head, copied map[string]jsontext.Value, output func(*Record) error) *Salvage {
	return &Salvage{lost: lost, copyHead: copyHead, copied: copied, output: output, Values: map[string]jsontext.Value{}, writtenBy: map[string]int64{}}
}

// Add takes the next line, whatever it holds.
func (s *Salvage) Add(line []byte) error {
	line = bytes.TrimPrefix(bytes.TrimSuffix(line, []byte("\r")), []byte("\ufeff"))
	if len(line) == 0 {
		return nil
	}
	if record, err := ParseRecord(line); err == nil {
		return s.addRecord(record)
	}
	s.Damaged = true
	// A damaged line break joins a sound record to its neighbour.
	opening := []byte(`{"record":`)
	first, last := bytes.Index(line, []byte(`,"hash":"`))+endingLength, bytes.LastIndex(line, opening)
	if record, err := ParseRecord(line[:min(first, len(line))]); err == nil {
		if err := s.addRecord(record); err != nil {
			return err
		}
		return s.Add(line[min(first+1, len(line)):])
	}
	if record, err := ParseRecord(line[max(last, 0):]); err == nil {
		s.remains = append(s.remains, line[:last]...)
		return s.addRecord(record)
	}
	s.remains = append(append(s.remains, line...), '\n')
	return nil
}

func (s *Salvage) addRecord(record *Record) error {
	if record.From <= s.Head.Records { // a second copy, or one that is out of order
		s.Damaged = true
		return nil
	}
	if record.From == s.Head.Records+1 && record.Previous != s.Head.Hash {
		s.Damaged, s.remains = true, append(append(s.remains, record.Line...), '\n')
		return nil
	}
	if err := s.Reach(Head{record.From - 1, record.Previous}); err != nil {
		return err
	}
	if record.Removed == "" {
		s.Kept++
	}
	s.remains = nil
	return s.emit(record)
}

// Reach fills with a placeholder any gap up to a head that the log is known to have had.
func (s *Salvage) Reach(head Head) error {
	if head.Records <= s.Head.Records || head.Hash == s.Head.Hash || len(head.Hash) != hashLength {
		return nil
	}
	placeholder, err := Placeholder(s.Head, head, Lost, s.lost, nil)
	if err != nil {
		return err
	}
	s.Gaps = append(s.Gaps, Gap{First: s.Head.Records + 1, Last: head.Records, Remains: s.remains, Rewritten: func(key string) bool { return s.writtenBy[key] > head.Records }})
	s.remains = nil
	return s.emit(placeholder)
}

func (s *Salvage) emit(record *Record) error {
	if record.Number == s.copyHead.Records && record.Hash != s.copyHead.Hash {
		s.copied, s.copyHead = nil, Head{} // it is of another log
	}
	s.Head = record.Head()
	s.placeholders.Add(record)
	for _, write := range record.Writes {
		if Removes(write.Value) {
			delete(s.Values, write.Key)
		} else {
			s.Values[write.Key] = write.Value.Clone()
		}
		if s.Gaps != nil || s.copied != nil && record.Number > s.copyHead.Records {
			s.writtenBy[write.Key] = record.Number
		}
	}
	return s.output(record)
}

// End follows the last line. recorded is the head that the state last noted, or zero if that is not known.
func (s *Salvage) End(recorded Head) error {
	last := recorded
	if s.copyHead.Records > last.Records {
		last = s.copyHead
	}
	if recorded.Records == 0 && last.Records <= s.Head.Records && len(s.remains) > 0 {
		last = Head{s.Head.Records + int64(max(1, bytes.Count(s.remains, []byte("\n")))), digest(s.remains)}
	}
	err := s.Reach(last)
	for i := range s.Gaps {
		s.Gaps[i].Recovered = s.copied != nil && s.Gaps[i].Last <= s.copyHead.Records
	}
	return err
}

// Stage stages the values that only the copy still has, and the note that vouches
// for the placeholders. The next record must be that of the repair.
func (s *Salvage) Stage(tx *Tx, what string) {
	done := s.placeholders.Result()
	removals := tx.Removals()
	if s.Gaps == nil && (removals.Open || removals.Digest == done.Digest) {
		return
	}
	restore := func(key string) {
		v := s.copied[key]
		switch {
		case s.copied == nil || s.writtenBy[key] > s.copyHead.Records || bytes.Equal(v, s.Values[key]):
		case v == nil:
			tx.Delete(key)
		default:
			tx.stage(key, v)
		}
	}
	for key := range s.copied {
		restore(key)
	}
	for key := range s.Values {
		restore(key)
	}
	for _, gap := range s.Gaps {
		done.Lost = done.Lost || !gap.Recovered
	}
	tx.FinishRemoval(tx.BeginRemoval("repair", what), done)
}
