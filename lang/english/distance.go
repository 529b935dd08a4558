package english

import "unicode/utf8"

// Distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b. It stops counting
// at limit+1. The limit must be small: the time is linear in the length, and exponential in the limit.
func Distance(a, b string, limit int) int {
	for edits := range limit + 1 {
		if withinEdits(a, b, edits) {
			return edits
		}
	}
	return limit + 1
}

func withinEdits(a, b string, edits int) bool {
	firstA, restA := cutRune(a)
	firstB, restB := cutRune(b)
	for firstA == firstB && firstA != "" {
		a, b = restA, restB
		firstA, restA = cutRune(a)
		firstB, restB = cutRune(b)
	}
	if a == "" || b == "" {
		return utf8.RuneCountInString(a+b) <= edits
	}
	if edits == 0 {
		return false
	}
	secondA, afterA := cutRune(restA)
	secondB, afterB := cutRune(restB)
	swapped := firstA == secondB && secondA == firstB
	return swapped && withinEdits(afterA, afterB, edits-1) ||
		withinEdits(restA, restB, edits-1) || withinEdits(restA, b, edits-1) || withinEdits(a, restB, edits-1)
}

func cutRune(text string) (first, rest string) {
	_, size := utf8.DecodeRuneInString(text)
	return text[:size], text[size:]
}
