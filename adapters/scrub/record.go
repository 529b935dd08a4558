package scrub

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A Record scrubs the parts of something that is stored or shown as a whole. It
// remembers each secret that it finds, and replaces it wherever else it occurs,
// since a copy may have lost the name or the command that gave it away.
// The zero value is ready to use, by one goroutine.
type Record struct {
	Rules *Rules // may be nil
	known *known // nil until there is a secret
}

// mostPasses is outlasted only by a text that was built for the purpose.
const mostPasses = 8

// JSON scrubs documents in place, as the function JSON does one. A document with no secret keeps its slice.
func (r *Record) JSON(documents ...*[]byte) {
	for _, document := range documents {
		*document = r.rewrite(r.withoutSpans(*document), false)
	}
	for _, document := range documents {
		for pass := 0; r.known != nil && pass < mostPasses; pass++ {
			spread := r.rewrite(*document, true)
			if bytes.Equal(spread, *document) {
				break
			}
			*document = r.rewrite(spread, false)
		}
	}
}

// Text returns a text without its own secrets, and without those that the record has found so far.
func (r *Record) Text(s string) string { return r.field(fieldName{}, s) }

func (r *Record) field(name fieldName, s string) string {
	for range mostPasses {
		s = r.redact(name, s)
		spread := r.known.replace(s, false)
		if spread == s {
			return s
		}
		s = spread
	}
	return MarkerStart + crowded + "]"
}

// redact searches again after replacing, as a marker gives its neighbours new boundaries.
func (r *Record) redact(name fieldName, s string) string {
	for range mostPasses {
		found := find(name, s)
		if r.Rules != nil {
			found = merge(append(found, r.Rules.matches(s)...))
		}
		if found == nil {
			return s
		}
		r.learn(s, found)
		s = replace(s, found)
	}
	return MarkerStart + crowded + "]"
}

func (r *Record) kindOfAlias(key string) kind {
	if r.Rules == nil || len(r.Rules.Names) == 0 {
		return ordinary
	}
	return kindOf(r.Rules.Names[strings.ToLower(key)])
}

// withoutSpans replaces the values that are secret for where they are.
func (r *Record) withoutSpans(document []byte) []byte {
	rules := r.Rules
	if rules == nil || len(rules.Fields) == 0 {
		if !bytes.Contains(document, []byte(`"Secret`)) && !bytes.Contains(document, []byte(`"kubernetes_secret`)) {
			return document
		}
		rules = new(Rules)
	}
	spans, _ := rules.spans(view(document))
	if spans == nil {
		return document
	}
	out, copied := make([]byte, 0, len(document)), 0
	for _, span := range spans {
		r.learnValue(span.Rule, document[span.Start:span.End])
		out = append(append(out, document[copied:span.Start]...), `"`+MarkerStart+span.Rule+`]"`...)
		copied = span.End
	}
	return append(out, document[copied:]...)
}

// learnValue remembers the texts and the long numbers in a value, but not its keys.
func (r *Record) learnValue(rule string, value []byte) {
	d := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := d.ReadToken()
		if err != nil {
			return
		}
		parent, length := d.StackIndex(d.StackDepth())
		if text := token.String(); token.Kind() == '"' && (parent != '{' || length%2 == 0) || token.Kind() == '0' && len(text) >= shortestSecret {
			r.learn(text, []Finding{{rule, 0, len(text)}})
		}
	}
}

// learn remembers the secrets that were found in a text, in each form that a reader of the text may give them.
func (r *Record) learn(s string, found []Finding) {
	for _, f := range found {
		if f.Rule == crowded {
			continue
		}
		if r.known == nil {
			r.known = &known{rules: map[string]string{}}
		}
		secret := strings.Clone(s[f.Start:f.End])
		r.known.add(f.Rule, secret)
		if strings.ContainsAny(secret, `\"'`) {
			r.known.add(f.Rule, withoutQuoting(secret))
			quoted, _ := jsontext.AppendQuote(nil, secret) // bytes that are not UTF-8 become U+FFFD
			r.known.add(f.Rule, string(quoted[1:len(quoted)-1]))
		}
		if end := strings.IndexAny(secret, ";&|<>)"); end > 0 && !isQuote(byteAt(s, f.Start-1)) && f.Start > 0 {
			r.known.add(f.Rule, secret[:end]) // a shell ends the word there
		}
		if decoded, err := url.PathUnescape(secret); err == nil {
			r.known.add(f.Rule, decoded)
		}
		if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && utf8.Valid(decoded) && (f.Rule == kubernetesSecret || f.Rule == "authorization") {
			_, password, _ := strings.Cut(string(decoded), ":")
			r.known.add(f.Rule, strings.TrimSpace(string(decoded)))
			if f.Rule == "authorization" {
				r.known.add(f.Rule, password)
			}
		}
		if f.Rule == cardNumber || f.Rule == socialSecurityNumber {
			r.known.add(f.Rule, strings.ReplaceAll(strings.ReplaceAll(secret, " ", ""), "-", ""))
		}
	}
}

// withoutQuoting returns a word as a shell passes it on.
func withoutQuoting(word string) string {
	var out strings.Builder
	for i := 0; i < len(word); i++ {
		if word[i] == '\\' && i+1 < len(word) {
			i++
		} else if isQuote(word[i]) {
			continue
		}
		out.WriteByte(word[i])
	}
	return out.String()
}

// known is the secrets of a record.
type known struct {
	rules  map[string]string // by secret
	sorted []string          // if it is as long as rules
	starts [256]bool
}

func (k *known) add(rule, secret string) {
	// A stock password is also an ordinary word, and to replace it elsewhere would only show which it is.
	stock := among(secret, " password secret admin root user test guest postgres mysql redis mongo rabbitmq minio example default changeme true false null none ")
	if _, has := k.rules[secret]; !has && len(secret) >= shortestPassword && !stock && !IsRedacted(secret) {
		k.rules[secret], k.starts[secret[0]] = rule, true
	}
}

// replace returns a text without the known secrets. A nil k knows none.
func (k *known) replace(s string, isKey bool) string {
	if k == nil {
		return s
	}
	if len(k.sorted) != len(k.rules) {
		k.sorted = k.sorted[:0]
		for secret := range k.rules {
			k.sorted = append(k.sorted, secret)
		}
		slices.Sort(k.sorted)
	}
	var found []Finding
	budget := 64 * (len(s) + judged)
	for i := 0; i+shortestPassword <= len(s); i++ {
		if s[i] == '[' && strings.HasPrefix(s[i:], MarkerStart) {
			i = endOfMarker(s, i) - 1
			continue
		}
		if !k.starts[s[i]] {
			continue
		}
		secret, length := k.longestAt(s[i:], &budget)
		if budget < 0 {
			return MarkerStart + crowded + "]"
		}
		if length > 0 && standsAt(s, i, secret, isKey) {
			found = append(found, Finding{k.rules[secret], i, i + length})
			i += length - 1
		}
	}
	if found == nil {
		return s
	}
	return replace(s, found)
}

// standsAt is false where a short secret is only part of a word, or a plain word is only the name of a field.
func standsAt(s string, i int, secret string, isKey bool) bool {
	if isKey && len(secret) < 12 && isNameLike(secret) {
		return false
	}
	afterFlag := byteAt(s, i-2) == '-' || byteAt(s, i-2) == '\\'
	return len(secret) >= shortestSecret || (!isAlnum(byteAt(s, i-1)) || afterFlag) && !isAlnum(byteAt(s, i+len(secret)))
}

// longestAt returns the longest secret that a text starts with, and how much of
// it is there: all of it, unless the text was cut short. It takes the bytes that it compares from the budget.
func (k *known) longestAt(s string, budget *int) (secret string, length int) {
	for rest := s; len(rest) >= shortestPassword && *budget >= 0; {
		at, isWhole := slices.BinarySearch(k.sorted, rest)
		if isWhole {
			return rest, len(rest)
		}
		shorter := 0
		for i := max(0, at-1); i <= at && i < len(k.sorted); i++ {
			n := 0
			for n < len(rest) && n < len(k.sorted[i]) && rest[n] == k.sorted[i][n] {
				n++
			}
			*budget -= n
			if n == len(k.sorted[i]) || n >= shortestSecret && (strings.HasPrefix(s[n:], "…") || strings.HasPrefix(s[n:], "...")) {
				return k.sorted[i], n
			}
			if i < at {
				shorter = n
			}
		}
		rest = rest[:shorter]
	}
	return "", 0
}
