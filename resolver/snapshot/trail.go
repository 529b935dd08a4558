package snapshot

import "strings"

// Documents from one program repeat their keys, in one order and one layout. So
// the scanner remembers, for each place in a document, the text that it has
// found between the values there. Text that it meets again takes one comparison:
// its syntax, its uses and that its key is no repeat were settled the first time.

// A step is the text from the end of one value of an object, or from its "{", to
// the start of the next value or past the "}". A trail starts at an empty step.
type step struct {
	text           string
	tail, tailMask uint64 // the last eight bytes of text, or all of a shorter one
	next           *step  // the first of those that have followed this one
	sibling        *step
	uses           []*member
	closes         bool

	key    string
	before *step
	inner  *step // the trail of objects that are skipped under key
}

// Bounds on what a scanner remembers.
const (
	maxSteps       = 4096
	maxStepBytes   = 256
	maxTrailLength = 256
	maxBranches    = 8
)

// take reads the step at i, which follows at, and returns the offset after it.
func (s *scanner) take(at *step, wanted *object, i int) (*step, int) {
	data := s.data
	for next := at.next; next != nil; next = next.sibling {
		end := i + len(next.text)
		if end > len(data) || end < 8 || (word(data, end-8)^next.tail)&next.tailMask != 0 {
			continue
		}
		var differences uint64
		for j := 0; j < len(next.text)-8; j += 8 {
			differences |= word(data, i+j) ^ word(next.text, j)
		}
		if differences == 0 && (next.closes || end < len(data) && data[end] > ' ') {
			return next, end
		}
	}
	return s.explore(at, wanted, i)
}

// below returns the trail of the objects that are skipped under a step.
func (at *step) below() *step {
	if at.inner == nil {
		at.inner = new(step)
	}
	return at.inner
}

// explore reads a step that take did not know, for the wanted members if there
// are any. One that cannot be remembered is s.astray, which is good until the
// next call; from there on the object's keys are left for close to check.
func (s *scanner) explore(at *step, wanted *object, start int) (*step, int) {
	i, more := s.advance(start, '}', at.before == nil && at != &s.astray)
	key, uses := keyAt{offset: i}, []*member(nil)
	if more {
		key.text, i = s.key(i)
		if wanted != nil {
			uses = wanted.find(key.text)
		}
	}
	if i < 0 {
		return nil, stop
	}
	if at != &s.astray {
		if s.learning && i >= 8 && s.steps < maxSteps && i-start <= maxStepBytes && at.admits(key.text, more) {
			s.steps++
			at.next = &step{
				text: strings.Clone(s.data[start:i]), sibling: at.next, uses: uses, closes: !more,
				tail: word(s.data, i-8), tailMask: ^uint64(0) << (8 * max(0, 8-(i-start))),
				key: strings.Clone(key.text), before: at,
			}
			return at.next, i
		}
		for ; more && at.before != nil; at = at.before {
			s.keys = append(s.keys, keyAt{text: at.key})
		}
	}
	if more && len(s.keys) >= MaxKeys {
		return nil, s.failf(key.offset, "an object is over the limit of %d keys", MaxKeys)
	}
	if more {
		s.keys = append(Reserve(s.keys, 1, MaxKeys), key)
	}
	s.astray.key, s.astray.uses, s.astray.closes = key.text, uses, !more
	return &s.astray, i
}

// admits reports whether a trail may go on from here, with a key or with its end.
func (at *step) admits(key string, hasKey bool) bool {
	branches, length := 0, 0
	for other := at.next; other != nil; other = other.sibling {
		branches++
	}
	for ; hasKey && branches < maxBranches && at.before != nil; at = at.before {
		length++
		if at.key == key {
			return false
		}
	}
	return branches < maxBranches && length < maxTrailLength
}
