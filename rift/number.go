package rift

import (
	"math/big"
	"slices"
	"strings"
	"unicode"
)

const (
	currencies = " dollar dollars usd buck bucks euro euros eur pound pounds gbp quid yen jpy rupee rupees inr franc francs chf cad aud "
	// fractions make the number before them a different amount, which is not read.
	fractions = " cent cents pence p m lakh crore half quarter third thirds "

	smallNumbers = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
	tens         = "twenty thirty forty fifty sixty seventy eighty ninety"
)

// A quantity is a number as someone wrote it.
type quantity struct {
	number string // as JSON
	money  bool
	// unsure is true of "1.200", which is 1200 in some countries and 1.2 in others.
	unsure bool
}

// readNumber returns a quantity's number.
func readNumber(said string) (number string, ok bool) {
	q, ok := readQuantity(said)
	return q.number, ok
}

// readQuantity reads "50", "$1,200.50", "1.200,50 €", "2k", "fifty dollars" or "twice".
// It refuses "1,20", which could be a slip for several numbers.
func readQuantity(said string) (q quantity, ok bool) {
	const maxBytes = 200
	if len(said) > maxBytes {
		return q, false
	}
	text := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Sc, r) {
			q.money = true
			return -1
		}
		return r
	}, fold(said))
	words := strings.Fields(text)
	if len(words) > 1 && among(currencies, words[len(words)-1]) {
		words, q.money = words[:len(words)-1], true
	} else if len(words) > 1 && among(currencies, words[0]) && len(words[0]) == len("usd") {
		words, q.money = words[1:], true
	}
	if len(words) == 0 {
		return q, false
	}
	var amount *big.Rat
	if strings.ContainsAny(words[0], "0123456789") {
		amount = q.readDigits(words)
	} else if n, spelt := readSpelt(strings.Fields(strings.ReplaceAll(strings.Join(words, " "), "-", " "))); spelt {
		amount = big.NewRat(n, 1)
	}
	if amount == nil {
		return q, false
	}
	decimals, _ := amount.FloatPrec()
	q.number = amount.FloatString(decimals)
	return q, true
}

func scaleOf(word string) int64 {
	switch word {
	case "dozen":
		return 12
	case "hundred":
		return 100
	case "k", "thousand", "grand":
		return 1e3
	case "million":
		return 1e6
	case "bn", "billion":
		return 1e9
	case "trillion":
		return 1e12
	}
	return 0
}

// readDigits reads digits, and then any scales. It returns nil for anything else.
func (q *quantity) readDigits(words []string) *big.Rat {
	digits := strings.TrimRightFunc(words[0], unicode.IsLetter)
	suffix, rest := words[0][len(digits):], words[1:]
	for suffix == "" && len(rest) > 0 && rest[0][0] >= '0' && rest[0][0] <= '9' { // "1 200"
		digits, rest = digits+","+rest[0], rest[1:]
	}
	switch {
	case suffix == "m" && q.money:
		rest = append([]string{"million"}, rest...)
	case among(currencies, suffix):
		q.money = true
	case suffix != "":
		rest = append([]string{suffix}, rest...)
	}
	digits, negative := strings.CutPrefix(digits, "-")
	whole, fraction, ok := splitDecimal(digits, ".", ",")
	grouped, decimals, isContinental := splitDecimal(digits, ",", ".")
	if isContinental && strings.Contains(digits, ".") {
		q.unsure = ok
		if !ok || q.money && len(rest) == 0 {
			whole, fraction, ok = grouped, decimals, true
		}
	}
	if !ok {
		return nil
	}
	amount, _ := new(big.Rat).SetString(either(negative, "-0", "0") + whole + "." + fraction + "0")
	for _, word := range rest {
		if scaleOf(word) == 0 {
			return nil
		}
		amount.Mul(amount, big.NewRat(scaleOf(word), 1))
	}
	return amount
}

// splitDecimal returns the digits before and after the decimal point, given how that and thousands are marked.
func splitDecimal(digits, point, separator string) (whole, fraction string, ok bool) {
	whole, fraction, pointed := strings.Cut(digits, point)
	groups := strings.Split(whole, separator)
	for i, group := range groups {
		if len(groups) > 1 && (i > 0 && len(group) != 3 || i == 0 && (group == "" || len(group) > 3 || group[0] == '0')) {
			return "", "", false
		}
	}
	whole = strings.Join(groups, "")
	return whole, fraction, whole+fraction != "" && (!pointed || fraction != "") && strings.Trim(whole+fraction, "0123456789") == ""
}

// readSpelt reads a whole number in words. It refuses "two fifty", which may be 250 or 2.50.
func readSpelt(words []string) (n int64, ok bool) {
	if i := slices.Index([]string{"once", "twice", "thrice"}, strings.Join(words, " ")); i >= 0 {
		return int64(i + 1), true
	}
	var group int64
	room, lastScale := int64(100), int64(1e15) // the next word must be less than room
	for i, word := range words {
		value := int64(-1)
		if among(" "+smallNumbers+" ", word) {
			value = int64(slices.Index(strings.Fields(smallNumbers), word))
		} else if among(" "+tens+" ", word) {
			value = int64(slices.Index(strings.Fields(tens), word)+2) * 10
		}
		followed, scale := i+1 < len(words), scaleOf(word)
		switch {
		case word == "a" && i == 0 && followed && scaleOf(words[1]) > 0:
			group = 1
		case word == "and" && i > 0 && followed && scaleOf(words[i-1]) >= 100:
		case value >= 0 && value < room:
			group, room = group+value, 0
			if value >= 20 {
				room = 10
			}
		case scale > 0 && scale <= 100 && group > 0 && group < 100:
			group, room = group*scale, 100
		case scale > 100 && scale < lastScale && group > 0:
			n, group, room, lastScale = n+group*scale, 0, 100, scale
		default:
			return 0, false
		}
	}
	return n + group, len(words) > 0
}

// numbersIn finds the numbers of a text, in order, each with its scale and currency.
func numbersIn(text string) (found []slot) {
	const maxWords = 9
	tokens := tokensOf(text)
	for i := 0; i < len(tokens); i++ {
		if !mayStartNumber(tokens[i].text) {
			continue
		}
		for last := min(len(tokens), i+maxWords) - 1; last >= i; last-- {
			q, ok := readQuantity(text[tokens[i].start:tokens[last].end])
			if !ok {
				continue
			}
			next := ""
			if last+1 < len(tokens) {
				next = fold(tokens[last+1].text)
			}
			if among(" "+smallNumbers+" "+tens+" ", next) {
				last++ // "two fifty" is neither of its numbers
			} else if !among(fractions, next) && scaleOf(next) == 0 {
				found = append(found, slot{start: tokens[i].start, end: tokens[last].end, value: q.number, number: true, money: q.money})
			}
			i = last
			break
		}
	}
	return found
}

func mayStartNumber(word string) bool {
	first, _, _ := strings.Cut(fold(word), "-")
	return among(" a once twice thrice "+smallNumbers+" "+tens+currencies, first) ||
		strings.ContainsFunc(word, func(r rune) bool { return unicode.IsDigit(r) || unicode.Is(unicode.Sc, r) })
}
