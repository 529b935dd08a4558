package rift

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// cutEnd takes "until Friday" or "for two weeks" off the end or the start of a
// sentence, and returns when that is, seen from now.
func cutEnd(text string, now time.Time) (rest string, end time.Time, found bool) {
	folded := fold(text)
	if head, _, cut := strings.Cut(folded, ", "); cut {
		if end, ok := readEnd(head, now); ok {
			return text[len(head)+len(", "):], end, true
		}
	}
	for _, opener := range [...]string{" until ", " till ", " til ", " through ", " for "} {
		if at := strings.LastIndex(folded, opener); at > 0 {
			if end, ok := readEnd(withoutAsides(folded[at+1:]), now); ok {
				return strings.TrimRight(text[:at], " ,"), end, true
			}
		}
	}
	return text, time.Time{}, false
}

// readEnd reads a phrase in lower case. A day that is named is included, to its end.
func readEnd(phrase string, now time.Time) (end time.Time, ok bool) {
	words := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(phrase, ",", "")), func(word string) bool { return among(" the of this ", word) })
	if len(words) < 2 || !among(" until till til through for ", words[0]) {
		return end, false
	}
	afterDays := func(n int) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()+n+1, 0, 0, 0, 0, now.Location())
	}
	when := strings.Join(words[1:], " ")
	if words[0] == "for" && when != "today" && words[1] != "rest" {
		return readDuration(words[1:], now)
	}
	toSunday := (7 - int(now.Weekday())) % 7
	switch strings.TrimPrefix(strings.TrimPrefix(when, "end "), "rest ") {
	case "today", "tonight", "midnight", "day":
		return afterDays(0), true
	case "tomorrow":
		return afterDays(1), true
	case "week", "weekend", "next week":
		return afterDays(toSunday + 7*strings.Count(when, "end next")), true
	case "month", "next month":
		return time.Date(now.Year(), now.Month()+time.Month(1+strings.Count(when, "end next")), 1, 0, 0, 0, 0, now.Location()), true
	case "year", "next year":
		return time.Date(now.Year()+1+strings.Count(when, "end next"), 1, 1, 0, 0, 0, 0, now.Location()), true
	}
	for ahead := 1; ahead <= 7; ahead++ {
		day := fold(((now.Weekday() + time.Weekday(ahead)) % 7).String())
		if when == day || when == day[:3] {
			return afterDays(ahead), true
		}
		if when == "next "+day { // of its two readings, the later
			if ahead <= toSunday {
				ahead += 7
			}
			return afterDays(ahead), true
		}
	}
	return readDate(words[1:], now)
}

func readDuration(words []string, now time.Time) (end time.Time, ok bool) {
	if words[0] == "next" && len(words) > 2 {
		words = words[1:]
	}
	count := strings.Join(words[:len(words)-1], " ")
	number, _ := readNumber(either(among(" a an ", count), "1", count))
	n, err := strconv.Atoi(number)
	if err != nil || n <= 0 || n > 1000 {
		return end, false
	}
	switch strings.TrimSuffix(words[len(words)-1], "s") {
	case "minute":
		return now.Add(time.Duration(n) * time.Minute), true
	case "hour":
		return now.Add(time.Duration(n) * time.Hour), true
	case "day":
		return now.AddDate(0, 0, n), true
	case "week":
		return now.AddDate(0, 0, 7*n), true
	case "month":
		return now.AddDate(0, n, 0), true
	}
	return end, false
}

// readDate reads a date or a time of day. With a part left out, it is the next such.
func readDate(words []string, now time.Time) (end time.Time, ok bool) {
	for i, word := range words {
		if digits := strings.TrimRight(word, "stndrh"); digits != "" && strings.Trim(digits, "0123456789") == "" {
			words[i] = digits
		}
	}
	when := strings.Replace(strings.Join(words, " "), "noon", "12pm", 1)
	for _, layout := range [...]string{"3pm", "3 pm", "3:04pm", "3:04 pm", "15:04"} {
		if t, err := time.Parse(layout, when); err == nil {
			end = time.Date(now.Year(), now.Month(), now.Day(), t.Hour(), t.Minute(), 0, 0, now.Location())
			if !end.After(now) {
				end = end.AddDate(0, 0, 1)
			}
			return end, true
		}
	}
	for _, layout := range [...]string{"2006-01-02", "January 2", "2 January", "Jan 2", "2 Jan", "January 2 2006", "2 January 2006", "Jan 2 2006", "2 Jan 2006"} {
		t, err := time.Parse(layout, when)
		if err != nil {
			continue
		}
		if t.Year() != 0 {
			return time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, now.Location()), true
		}
		end = time.Date(now.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, now.Location())
		if !end.After(now) {
			end = end.AddDate(1, 0, 0)
		}
		return end, true
	}
	return end, false
}

// Expire ends the declarations whose time has come, and reports whether there were any.
// What each had replaced or lifted stands again, unless something later has taken its place.
func (p *Program) Expire(memory *Memory, now time.Time) (changed bool) {
	for {
		at := slices.IndexFunc(memory.Standing, func(d *Declaration) bool { return !d.Expires.IsZero() && !now.Before(d.Expires) })
		if at < 0 {
			return changed
		}
		expired := memory.Standing[at]
		memory.Standing, changed = slices.Delete(memory.Standing, at, at+1), true
		for _, earlier := range expired.Interrupts {
			p.resume(memory, earlier)
		}
	}
}

func (p *Program) resume(memory *Memory, d *Declaration) {
	// A part of it may have stood all along.
	memory.Standing = slices.DeleteFunc(memory.Standing, func(other *Declaration) bool { return other.ID == d.ID })
	p.understand(d)
	for _, other := range memory.Standing {
		p.understand(other)
		for _, taken := range other.claims {
			if i := slices.IndexFunc(d.claims, func(c claim) bool { return c.place == taken.place }); i >= 0 {
				d.Ended, d.claims = append(d.Ended, d.claims[i].name()), slices.Delete(d.claims, i, i+1)
			}
		}
	}
	if len(d.claims) > 0 || d.phrase == nil {
		at, _ := slices.BinarySearchFunc(memory.Standing, d.ID, func(other *Declaration, id int64) int { return int(other.ID - id) })
		memory.Standing = slices.Insert(memory.Standing, at, d)
	}
}

// interrupt keeps a copy of each declaration that d is about to end, if d is only for a time.
func (d *Declaration) interrupt(endings []ending) {
	d.Interrupts = nil
	for i, e := range endings {
		if !d.Expires.IsZero() && (i == 0 || endings[i-1].Declaration != e.Declaration) {
			kept := *e.Declaration
			kept.Ended, kept.understood = slices.Clone(kept.Ended), false
			d.Interrupts = append(d.Interrupts, &kept)
		}
	}
}

// capturesTime reports whether a wording's samples show that the program reads such phrases itself.
func (m *meaning) capturesTime() bool {
	return slices.ContainsFunc(m.wordings, func(w wording) bool {
		samples := map[string]string{}
		for _, c := range w.captures {
			samples[c.name] = c.sample
		}
		_, _, found := cutEnd(fill(w.tidy.text, samples, spoken), time.Time{})
		return found && slices.ContainsFunc(w.captures, func(c capture) bool { return c.sample != "" })
	})
}
