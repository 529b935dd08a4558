package work

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"continuum/adapters/internal/repo/record"
	"continuum/lang/english"
	"continuum/lang/plain"
)

const (
	maxSlug  = 100 // so that a file and a branch can be named after it
	maxItems = 1000
)

func checkCount(what string, items []string) error {
	if len(items) > maxItems {
		return fmt.Errorf("%d %s are over the limit of %d", len(items), what, maxItems)
	}
	return nil
}

// slugged keeps a text's letters and digits, in lower case and without accents, with hyphens between the words.
func slugged(text string) (string, error) {
	letters := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	words := strings.FieldsFunc(letters, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' })
	switch slug := strings.Trim(strings.Join(words, "-"), "-"); {
	case slug == "":
		return "", fmt.Errorf("the slug %s needs a letter from a to z, or a digit; a title may be in any script", plain.Quoted(text))
	case len(slug) > maxSlug:
		return "", fmt.Errorf("the slug %s is over the limit of %d characters", plain.Quoted(text), maxSlug)
	default:
		return slug, nil
	}
}

// NewID returns an id that starts with [record.WorkPrefix] or [record.InitiativePrefix].
func NewID(prefix, slug string, now time.Time) (string, error) {
	slug, err := slugged(slug)
	return prefix + now.Format("20060102150405") + "-" + slug, err
}

func checkID(prefix, id string) error {
	if !record.ValidID(prefix, id) || len(slugOf(id)) > maxSlug {
		return fmt.Errorf("%s is not an id, which looks like %s20300131090000-short-name", plain.Quoted(id), prefix)
	}
	return nil
}

func titleOf(slug string) string {
	words := strings.FieldsFunc(slug, func(r rune) bool { return r == '-' || r == '_' || unicode.IsSpace(r) })
	for i, word := range words {
		letters := []rune(word)
		letters[0] = unicode.ToTitle(letters[0])
		words[i] = string(letters)
	}
	return strings.Join(words, " ")
}

// repositoryPaths tidies paths or globs, each of which must stay inside the repository.
func repositoryPaths(given []string) ([]string, error) {
	if err := checkCount("paths", given); err != nil {
		return nil, err
	}
	var paths []string
	for _, typed := range given {
		text := strings.ReplaceAll(strings.TrimSpace(typed), `\`, "/")
		hasDrive := len(text) > 1 && text[1] == ':'
		if text == "" || text[0] == '/' || strings.HasPrefix(text, "~/") || !utf8.ValidString(text) || hasDrive || slices.Contains(strings.Split(text, "/"), "..") || strings.ContainsFunc(text, unicode.IsControl) {
			return nil, fmt.Errorf("%s is not a path from the top of the repository, such as src/alerts", plain.Quoted(typed))
		}
		text = path.Clean(text)
		if !slices.Contains(paths, text) {
			paths = append(paths, text)
		}
	}
	return paths, nil
}

func oneOf(what, value string, allowed []string) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("the %s is %s, not %s", what, english.Choices(allowed), plain.Quoted(value))
	}
	return nil
}

// sameWords compares what a user typed with what a record holds.
func sameWords(a, b string) bool {
	fold := func(text string) string { return norm.NFC.String(strings.Join(strings.Fields(text), " ")) }
	return strings.EqualFold(fold(a), fold(b))
}
