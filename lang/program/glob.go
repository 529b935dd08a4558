package program

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"continuum/lang/ir"
)

// glob checks the pattern of an entity's "in", and returns it without a leading "./".
func (c *checker) glob(written ir.Name) string {
	pattern := strings.TrimPrefix(written.Text, "./")
	switch {
	case pattern == "" || strings.HasSuffix(pattern, "/"):
		c.diags.Errorf(written.At, "this glob names no file").WithFix(`end it with the files' names, as in "manifests/**/*.yaml"`)
	case strings.HasPrefix(pattern, "/") || slices.Contains(strings.Split(pattern, "/"), ".."):
		c.diags.Errorf(written.At, "this glob leads outside the directory that is checked").WithFix("write it relative to that directory, or to the root of the repository")
	case !doublestar.ValidatePattern(pattern):
		c.diags.Errorf(written.At, "this glob is not well formed").WithFix(`close each "[" and "{", and separate directories with "/"`)
	}
	return pattern
}
