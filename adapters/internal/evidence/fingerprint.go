package evidence

import (
	"encoding/hex"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Fingerprint is FNV-1a over UTF-8. It catches accidents, and proves nothing.
func Fingerprint(text string) string { return "fnv64:" + digest([]byte(text)) }

// ID names something by its content.
func ID(kind string, parts ...string) string {
	return kind + "-" + digest([]byte(strings.Join(parts, "\x00")))
}

func digest(data []byte) string {
	hash := fnv.New64a()
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil))
}

// fingerprintOf hashes a struct's JSON, whose fields are in a fixed order.
func fingerprintOf[T any](record T) string {
	data, _ := json.Marshal(record, jsontext.AllowInvalidUTF8(true)) // our own types always encode
	return "fnv64:" + digest(data)
}

// Optional is text that is written as null when it is empty.
type Optional string

// MarshalJSONTo implements json.MarshalerTo.
func (o Optional) MarshalJSONTo(to *jsontext.Encoder) error {
	if o == "" {
		return to.WriteToken(jsontext.Null)
	}
	return to.WriteToken(jsontext.String(string(o)))
}

// Set returns the words of some lists, sorted, each once.
func Set(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

func each[T any](items []T, word func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	return words
}

// groupBy keeps the order in which each key first comes.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	places := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := places[k]; !seen {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}
