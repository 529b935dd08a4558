package scrub

import (
	"sort"
	"strings"
)

// A cut says that from some place in a text without colour codes, the original is further on by some bytes.
type cut struct{ at, removed int }

// escapes are the ways to write the byte that starts a colour code.
var escapes = [...]string{"\x1b", `\u001b`, `\u001B`, `\x1b`, `\x1B`, `\033`, `\e`, "^["}

// withoutColour returns a text without the codes that a terminal acts on. With no cuts it has none.
func withoutColour(s string) (plain string, cuts []cut) {
	var out []byte
	copied := 0
	for at := next(s, 0, "["); at >= 0; at = next(s, at+1, "[") {
		end := skip(upTo(s, at+longestName), at+1, func(c byte) bool { return isDigit(c) || c == ';' })
		if c := byteAt(s, end); c != 'm' && c != 'K' {
			continue
		}
		for _, escape := range escapes {
			if strings.HasSuffix(s[copied:at], escape) {
				out = append(out, s[copied:at-len(escape)]...)
				copied, at = end+1, end
				cuts = append(cuts, cut{len(out), copied - len(out)})
				break
			}
		}
	}
	if cuts == nil {
		return s, nil
	}
	return string(append(out, s[copied:]...)), cuts
}

// restore moves findings from a text without colour codes to their places in the original.
func restore(found []Finding, cuts []cut) []Finding {
	original := func(i int) int {
		if n := sort.Search(len(cuts), func(n int) bool { return cuts[n].at > i }); n > 0 {
			return i + cuts[n-1].removed
		}
		return i
	}
	for i := range found {
		found[i].Start, found[i].End = original(found[i].Start), original(found[i].End-1)+1
	}
	return found
}
