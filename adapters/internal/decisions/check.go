package decisions

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// The limits of a decision. Lengths count code points.
const (
	MaxQuestion = 2000
	MaxAnswer   = 5000
	MaxItems    = 100 // in each list
	maxTag      = 100
	maxPath     = 1000
	maxID       = 200
	maxName     = 401 // of a constraint, with its domain

	maxLineBytes = 1 << 20
)

// Scrubbed returns a request or an answer with the secrets in all its texts replaced.
func Scrubbed[T any](value T) (T, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return value, errors.New("an argument is not valid UTF-8")
	}
	if scrubbed := scrub.JSON(text); !bytes.Equal(scrubbed, text) {
		value = *new(T) // so that what it points to is left alone
		err = json.Unmarshal(scrubbed, &value)
	}
	return value, err
}

func checkText(name, text string, limit int) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("the %s is empty", name)
	}
	if n := utf8.RuneCountInString(text); n > limit {
		return fmt.Errorf("the %s has %d characters, over the limit of %d", name, n, limit)
	}
	return nil
}

func checkChoice(name, given string, allowed []string) error {
	if !slices.Contains(allowed, given) {
		return fmt.Errorf("%s is %s, and not %s", name, english.Choices(allowed), plain.Quoted(given))
	}
	return nil
}

func checkCount(name string, items []string) error {
	if len(items) > MaxItems {
		return fmt.Errorf("there are %d %s, over the limit of %d", len(items), name, MaxItems)
	}
	return nil
}

var constraintName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z_]\w{0,199}\.)?[A-Za-z_]\w{0,199}$`) })

// apply checks each part of an edit that is given, and puts it in a decision. Links are left to the writer.
func (e *Edit) apply(root string, d *Decision) error {
	var flaws []error
	setText := func(into, given *string, check func(string) error) {
		if given != nil {
			*into = strings.TrimSpace(strings.ReplaceAll(*given, "\r\n", "\n"))
			flaws = append(flaws, check(*into))
		}
	}
	setText(&d.Question, e.Question, func(text string) error { return checkText("question", text, MaxQuestion) })
	setText(&d.Answer, e.Answer, func(text string) error { return checkText("answer", text, MaxAnswer) })
	setText(&d.Status, e.Status, func(text string) error { return checkChoice("status", text, Statuses()) })
	setText(&d.Priority, e.Priority, func(text string) error { return checkChoice("priority", text, Priorities()) })
	if e.Tags != nil {
		d.Tags = tagSet(*e.Tags)
		flaws = append(flaws, checkCount("tags", d.Tags))
		for _, tag := range d.Tags {
			flaws = append(flaws, checkText("tag", tag, maxTag))
		}
	}
	if e.Files != nil {
		d.Files = projectPaths(root, *e.Files)
		flaws = append(flaws, checkCount("files", d.Files))
		for _, file := range setOf(*e.Files) {
			flaws = append(flaws, checkFile(root, file))
		}
	}
	if e.Constraints != nil {
		d.Constraints = setOf(*e.Constraints)
		flaws = append(flaws, checkCount("constraints", d.Constraints))
		for _, name := range d.Constraints {
			if !constraintName().MatchString(name) {
				flaws = append(flaws, fmt.Errorf("%s is not a constraint's name, such as DailyCap or refunds.DailyCap", plain.Quoted(name)))
			}
		}
	}
	flaws = append(flaws, checkCount("links", slices.Concat(e.Supersedes, e.RelatedTo, e.Causes, e.CausedBy)))
	if at := slices.IndexFunc(flaws, func(err error) bool { return err != nil }); at >= 0 {
		return flaws[at]
	}
	return nil
}

func checkFile(root, file string) error {
	if err := checkText("file's path", file, maxPath); err != nil {
		return err
	}
	switch {
	case strings.Contains(file, "*"):
		return fmt.Errorf("the file %s is a pattern, which would match nothing; name a file, or a directory for all that is in it", plain.Quoted(file))
	case projectPath(root, file) == "":
		return fmt.Errorf("%s is not a file or directory inside the project", plain.Quoted(file))
	}
	return nil
}
