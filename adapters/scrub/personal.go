package scrub

import "strings"

// The rules for personal numbers.
const (
	cardNumber           = "card-number"
	socialSecurityNumber = "social-security-number"
)

// personalNumbers finds the numbers of payment cards, and US social security numbers.
func (sc *scan) personalNumbers() {
	s := sc.text
	// The shortest has nine bytes, and of any two of them one is a digit.
	for i := 7; i+1 < len(s); i += 8 {
		if !isDigit(s[i]) && !isDigit(s[i+1]) {
			continue
		}
		start := skipBack(s, i+1, 9, func(c byte) bool { return isDigit(c) || c == ' ' || c == '-' })
		for start <= i+1 {
			if !isDigit(s[start]) {
				start++
				continue
			}
			start = sc.numberAt(start)
		}
		i = max(i, start-1)
	}
}

// numberAt judges the groups of digits that start at a place, and returns where the search goes on.
func (sc *scan) numberAt(start int) int {
	s := sc.text
	first := skip(s, start, isDigit)
	if n := first - start; n < 3 || n > 19 || n > 4 && n != 9 && n < 13 || isJoined(s, start-1, -1) {
		return first
	}
	separator := byteAt(s, first)
	for _, shape := range [...]string{"####", "#### #### #### #### ###", "#### #### #### ####", "#### ###### #####", "#### ###### ####", "### ## ####"} {
		end := first
		if shape != "####" {
			end = start + len(shape)
			if separator != ' ' && separator != '-' || !hasShape(s[start:], shape, separator) {
				continue
			}
		}
		// Among further groups of its own size, it is part of a table or a longer number.
		inRow := end > first && (isGroup(s, end+1, end) || isGroup(s, start-5, start-1))
		if end-start < 9 || isJoined(s, end, 1) || inRow && topicOf(sc.nameAt(start)) != aboutCards {
			continue
		}
		if rule := personalRule(s[start:end], topicOf(sc.nameAt(start))); rule != "" {
			sc.add(rule, start, end)
			return end
		}
	}
	return first
}

// isGroup reports whether exactly four digits start at a place, beside a space.
func isGroup(s string, start, space int) bool {
	return start >= 0 && start < len(s) && byteAt(s, space) == ' ' && !isDigit(byteAt(s, start-1)) && skip(upTo(s, start+5), start, isDigit) == start+4
}

// isJoined reports whether the byte at i ties a number to more of a name, a path or a decimal.
func isJoined(s string, i, direction int) bool {
	c, beyond := byteAt(s, i), byteAt(s, i+direction)
	if direction < 0 && beyond == '\\' {
		return false // an escaped line break
	}
	return isAlnum(c) || c == '_' || c == '-' && (isDigit(beyond) || direction < 0 && beyond != '-' || isAlnum(beyond)) || c == '.' && isDigit(beyond) || c == '+' && direction < 0
}

func hasShape(s, shape string, separator byte) bool {
	for i := range len(shape) {
		if c := byteAt(s, i); shape[i] == '#' && !isDigit(c) || shape[i] == ' ' && c != separator {
			return false
		}
	}
	return true
}

// A topic is what the words before a number say that it is.
type topic uint8

const (
	aboutAnything topic = iota
	aboutIdentifiers
	aboutCards
	aboutSocialSecurity
)

// topicOf reads the last few words before a number. The nearest that says anything decides.
func topicOf(words string) topic {
	found := aboutAnything
	for distance := range 4 {
		var word string
		words, word = lastWord(words)
		switch {
		case among(word, " card cards pan cc ccn cardnumber creditcard visa mastercard amex credit debit "):
			return aboutCards
		case among(word, " ssn ssns social tin itin taxpayer "):
			return aboutSocialSecurity
		case distance < 2 && among(word, " id ids uid guid order invoice tracking trace span ticket serial sku part ref reference txn transaction imei "+
			"isbn ean seq sequence offset size bytes inode time timestamp nonce seed hash checksum version build phone tel fax "):
			found = aboutIdentifiers
		case found != aboutAnything:
			return found
		}
	}
	return found
}

// personalRule returns the rule that redacts some digits, perhaps in groups, or "".
func personalRule(number string, about topic) string {
	var buffer [19]byte
	digits := buffer[:0]
	for i := range len(number) {
		if isDigit(number[i]) && len(digits) < len(buffer) {
			digits = append(digits, number[i])
		}
	}
	switch {
	case about == aboutIdentifiers && (len(digits) == 9 || !strings.Contains(number, " ")):
	case len(digits) == 9:
		area := string(digits[:3])
		issued := area != "000" && area != "666" && area < "900" && string(digits[3:5]) != "00" && string(digits[5:]) != "0000"
		if about == aboutSocialSecurity || issued && strings.Contains(number, "-") {
			return socialSecurityNumber
		}
	case len(digits) >= 13 && passesLuhn(digits) && (about == aboutCards && digits[0] > '1' || isIssued(digits)):
		return cardNumber
	}
	return ""
}

// isIssued reports whether a large network issues cards with this start and length.
func isIssued(digits []byte) bool {
	within := func(low, high string) bool {
		return string(digits[:len(low)]) >= low && string(digits[:len(low)]) <= high
	}
	switch len(digits) {
	case 14:
		return within("300", "305") || within("36", "36") || within("38", "38")
	case 15:
		return within("34", "34") || within("37", "37")
	case 16:
		return within("4", "4") || within("51", "55") || within("2221", "2720") || within("6011", "6011") || within("644", "659") || within("3528", "3589") || within("62", "62")
	}
	return false
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		n := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			n = n*2%10 + n/5
		}
		sum += n
	}
	return sum%10 == 0
}
