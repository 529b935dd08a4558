package value

import "strings"

// An Amount is a number in prose: the bytes from Start up to End.
type Amount struct {
	Start, End int
	Value      Value
}

// Amounts finds the unsigned numbers of some prose, written as 7, 47,000 or 7.56.
func Amounts(prose string) (found []Amount) {
	digitsFrom := func(at int) int {
		for at < len(prose) && prose[at]-'0' < 10 {
			at++
		}
		return at
	}
	for start := 0; start < len(prose); start++ {
		end := digitsFrom(start)
		if end == start {
			continue
		}
		for strings.HasPrefix(prose[end:], ",") && digitsFrom(end+1) == end+len(",000") {
			end += len(",000")
		}
		if strings.HasPrefix(prose[end:], ".") && digitsFrom(end+1) > end+1 {
			end = digitsFrom(end + 1)
		}
		digits := strings.TrimLeft(strings.ReplaceAll(prose[start:end], ",", ""), "0")
		if digits == "" || digits[0] == '.' {
			digits = "0" + digits
		}
		if v := ParseNumber(digits); v.Usable() {
			found = append(found, Amount{start, end, v})
		}
		start = end
	}
	return found
}
