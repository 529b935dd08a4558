package scrub

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Entropy is the rule for text that only looks random. It is reported and never
// redacted, since a checksum in base64 looks the same.
const Entropy = "entropy"

// The confidences of a sighting.
const (
	High   = "high"
	Medium = "medium"
)

// A path takes as long to find as it is, so only the first sightings of a document get one.
const mostPaths, deepestPath = 2000, 16

// A Sighting is the place of a secret, or of what may be one. It holds no part of the value.
type Sighting struct {
	Path   string // in a JSON document, such as tags[1]
	Offset int    // in bytes; in JSON, of its string
	Rule   string
}

// Confidence is High for what is redacted, and Medium for what is not.
func (s Sighting) Confidence() string {
	if s.Rule == Entropy {
		return Medium
	}
	return High
}

// IsRedacted reports whether a text holds a marker.
func IsRedacted(s string) bool { return strings.Contains(s, MarkerStart) }

// Survey returns, in order, what JSON would redact in a document and what else
// looks random. What is not one JSON value is read as text.
func Survey(document []byte) (sightings []Sighting) {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	if !jsontext.Value(document).IsValid(lenient...) {
		return surveyText(view(document))
	}
	// Scrubbing keeps a document's shape, so the two can be read in step.
	raw, clean := jsontext.NewDecoder(bytes.NewBuffer(document), lenient...), jsontext.NewDecoder(bytes.NewBuffer(JSON(document)), lenient...)
	for {
		offset := int(raw.InputOffset())
		before, err := raw.ReadToken()
		after, cleanErr := clean.ReadToken()
		if err != nil || cleanErr != nil {
			return sightings
		}
		if after.Kind() != '"' {
			continue
		}
		kept := after.String()
		rules := newMarkers(before.String(), kept)
		for range randomRuns(kept) {
			rules = append(rules, Entropy)
		}
		path := ""
		if len(rules) > 0 && len(sightings) < mostPaths {
			path = pathOf(clean)
		}
		for _, rule := range rules {
			sightings = append(sightings, Sighting{path, skip(view(document), offset, func(c byte) bool { return c != '"' && !isDigit(c) }), rule})
		}
	}
}

func surveyText(s string) (sightings []Sighting) {
	found := Find(s)
	for _, f := range found {
		sightings = append(sightings, Sighting{Offset: f.Start, Rule: f.Rule})
	}
	for _, run := range randomRuns(s) {
		for len(found) > 0 && found[0].End <= run.Start {
			found = found[1:]
		}
		if len(found) == 0 || found[0].Start >= run.End {
			sightings = append(sightings, Sighting{Offset: run.Start, Rule: Entropy})
		}
	}
	slices.SortFunc(sightings, func(a, b Sighting) int { return cmp.Compare(a.Offset, b.Offset) })
	return sightings
}

// newMarkers returns the rules of the markers that scrubbing added to a text.
func newMarkers(before, after string) (rules []string) {
	if before == after {
		return nil
	}
	markers := func(s string) (names []string) {
		for _, rest := range strings.Split(s, MarkerStart)[1:] {
			names = append(names, rest[:skip(rest, 0, isNameByte)])
		}
		return names
	}
	had := map[string]int{}
	for _, rule := range markers(before) {
		had[rule]++
	}
	return slices.DeleteFunc(markers(after), func(rule string) bool { had[rule]--; return had[rule] >= 0 })
}

// pathOf names the token last read. A key that looks random is not repeated.
func pathOf(d *jsontext.Decoder) string {
	path, depth := "", 0
	for name := range d.StackPointer().Tokens() {
		depth++
		if depth > deepestPath {
			path += "…"
			break
		}
		switch kind, length := d.StackIndex(depth); {
		case kind == '[':
			path += "[" + strconv.FormatInt(length-1, 10) + "]"
		case len(name) > longestName || randomRuns(name) != nil:
			path += ".…"
		default:
			path += "." + name
		}
	}
	return strings.TrimPrefix(path, ".")
}

// randomRuns finds runs of 32 to 512 token characters with 4.5 bits of entropy
// in each. Hexadecimal cannot have more than 4, so hashes and UUIDs are left alone.
func randomRuns(s string) (runs []Finding) {
	const shortest, longest, leastBits = 32, 512, 4.5
	for start := 0; start+shortest <= len(s); {
		end := skip(s, start, func(c byte) bool { return isBase64(c) || c == '=' || c == '_' || c == '-' })
		if n := end - start; n >= shortest && n <= longest && entropy(s[start:end]) >= leastBits {
			runs = append(runs, Finding{Entropy, start, end})
		}
		start = end + 1
	}
	return runs
}

// entropy is Shannon's, in bits for each byte.
func entropy(s string) (bits float64) {
	var counts [256]int32
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(s))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
