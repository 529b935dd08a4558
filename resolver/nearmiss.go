package resolver

import (
	"slices"
	"strings"
	"unicode"

	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/program"
	"continuum/lang/value"
	"continuum/resolver/snapshot"
)

// A NearMiss is an entity that would take a document if one value were spelt as its "when" spells it.
type NearMiss struct {
	Entity      *program.Entity
	Field       *eval.Field
	Got, Wanted string
}

// nearTexts knows the texts of a policy's "when" conditions.
type nearTexts struct {
	wanted []string
	near   map[string][]string // of each value that has been seen
}

// maxRemembered bounds nearTexts.near, for a field whose values never repeat.
const maxRemembered = 1 << 12

func newNearTexts(policy *program.Program) *nearTexts {
	t := &nearTexts{near: map[string][]string{}}
	for _, entity := range policy.Entities {
		if entity.When != nil {
			t.wanted = append(t.wanted, entity.When.Texts()...)
		}
	}
	slices.Sort(t.wanted)
	t.wanted = slices.Compact(t.wanted)
	return t
}

// of returns the texts that got may be a slip for. One that the policy knows is no slip.
func (t *nearTexts) of(got string) []string {
	near, seen := t.near[got]
	if seen || len(got) > snapshot.MaxKeyBytes {
		return near
	}
	if _, known := slices.BinarySearch(t.wanted, got); !known {
		near = slices.DeleteFunc(slices.Clone(t.wanted), func(wanted string) bool { return !isSlipFor(got, wanted) })
	}
	if len(t.near) < maxRemembered {
		t.near[strings.Clone(got)] = near
	}
	return near
}

// NearMiss looks among the snapshots of one document, from Decode, for an entity
// that does not take it and nearly does.
func (r *Resolver) NearMiss(snapshots []snapshot.Snapshot) (NearMiss, bool) {
	if r.nearTexts == nil {
		r.nearTexts = newNearTexts(r.policy.program)
	}
	for i := range snapshots {
		s := &snapshots[i]
		if !s.Offered {
			continue
		}
		for _, field := range s.Entity.When.Fields() {
			got := s.Slots[field.Slot]
			if got.Kind() != value.Text {
				continue
			}
			for _, wanted := range r.nearTexts.of(got.Text()) {
				if s.Entity.When.Test(r.enter(s)) != eval.False {
					break
				}
				s.Slots[field.Slot] = value.OfText(wanted)
				taken := s.Entity.When.Test(r.enter(s))
				s.Slots[field.Slot] = got
				if taken != eval.False {
					return NearMiss{s.Entity, field, strings.Clone(got.Text()), wanted}, true
				}
			}
		}
	}
	return NearMiss{}, false
}

// isSlipFor reports whether got differs from wanted only in letter case, "_", "-"
// and spaces, by a plural, or by one slip in one word. In a short word only a swap
// of two letters is a slip, since "Role" and "Rule" may both be meant.
func isSlipFor(got, wanted string) bool {
	const longWord = 6
	got, wanted = strings.ToLower(got), strings.ToLower(wanted)
	squeezed := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '_' || r == '-' || unicode.IsSpace(r) }), "")
	}
	if len(wanted) > 2 && got == wanted+"s" || wanted != "" && squeezed(got) == squeezed(wanted) {
		return true
	}
	if english.Distance(got, wanted, 1) != 1 {
		return false
	}
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	withoutLetters := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsLetter), "") }
	gotWords, wantedWords := strings.FieldsFunc(got, notLetter), strings.FieldsFunc(wanted, notLetter)
	if withoutLetters(got) != withoutLetters(wanted) || len(gotWords) != len(wantedWords) {
		return false
	}
	for i, word := range wantedWords {
		if word != gotWords[i] {
			swapped := len(word) > 2 && slices.Equal(slices.Sorted(slices.Values([]rune(word))), slices.Sorted(slices.Values([]rune(gotWords[i]))))
			return swapped || len(word) >= longWord
		}
	}
	return false
}
