package value

import (
	"slices"
	"strings"
	"unicode"
)

// An Amount is a number in prose: the bytes from Start up to End.
type Amount struct {
	Start, End     int
	Value          Value
	Money, Spelled bool // it follows a currency sign; it is a word
}

// CurrencySigns are those that make an Amount money.
const CurrencySigns = "$€£¥"

// Amounts finds the unsigned numbers of some prose, written as 7, 47,000, 7.56,
// 47k, 1.5 million, $2M, or a word from zero to twelve.
func Amounts(prose string) (found []Amount) {
	spelled := strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
	for at := 0; at < len(prose); {
		a := Amount{Start: at, Money: strings.TrimRight(prose[max(0, at-len("€")):at], CurrencySigns) != prose[max(0, at-len("€")):at]}
		if word := wordAt(prose, at); word == "" {
			a.End, a.Value = numeralAt(prose, at)
		} else {
			a.End = at + len(word)
			if slices.Contains(spelled, strings.ToLower(word)) {
				a.Value, a.Spelled = OfInt(int64(slices.Index(spelled, strings.ToLower(word)))), true
			}
		}
		if a.Value.Usable() {
			a.scale(prose)
			if a.Value.Usable() {
				found = append(found, a)
			}
		}
		at = max(a.End, at+1)
	}
	return found
}

func wordAt(prose string, at int) string {
	return prose[at : len(prose)-len(strings.TrimLeftFunc(prose[at:], unicode.IsLetter))]
}

// numeralAt gives a value that is not usable if there is no digit there.
func numeralAt(prose string, start int) (end int, v Value) {
	digitsFrom := func(at int) int {
		for at < len(prose) && prose[at]-'0' < 10 {
			at++
		}
		return at
	}
	end = digitsFrom(start)
	if end == start {
		return end, v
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
	return end, ParseNumber(digits)
}

// scale takes in a word such as "million". Without a currency sign, "m" may be metres.
func (a *Amount) scale(prose string) {
	at := len(prose) - len(strings.TrimPrefix(strings.TrimPrefix(prose[a.End:], " "), "\u00a0"))
	word, factor := wordAt(prose, at), int64(0)
	switch lower := strings.ToLower(word); {
	case lower == "thousand", lower == "k" && at == a.End:
		factor = 1e3
	case lower == "million", lower == "m" && a.Money:
		factor = 1e6
	case lower == "billion", lower == "bn":
		factor = 1e9
	default:
		return
	}
	a.End, a.Value = at+len(word), Mul(a.Value, OfInt(factor))
}
