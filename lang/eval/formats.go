package eval

import (
	"math/big"
	"net/netip"
	"strings"

	"golang.org/x/mod/semver"

	"continuum/lang/ir"
	"continuum/lang/value"
)

// This file has the functions that read text in a well-known format.

// maxFormatted is the length of the longest quantity, version or address.
const maxFormatted = 255

var versionType = &ir.Type{Kind: ir.VersionType}

// parser lowers quantity and version, which fail on text that they cannot read.
func (c call) parser() *node {
	want, typ, read, example := numerals, numberType, parseQuantity, `"500m", "2" or "1.5Gi"`
	if c.name == "version" {
		want, typ, read, example = texts, versionType, parseVersion, `"1.10.0" or "v2.0.0-rc.1"`
	}
	args := c.operands(want)
	if args == nil {
		return nil
	}
	if fixed := args[0]; fixed.constant && fixed.typ.Textual() && !read(fixed.value.Text()).Usable() {
		c.errorf(fixed.source, "%s is not a %s", fixed.text(), c.name).WithFix("write it as " + example)
		return nil
	}
	return c.apply(typ, args, func(f *Frame, n *node, v arguments) value.Value {
		if v[0].Kind() == value.Number {
			return v[0]
		}
		result := read(v[0].Text())
		if !result.Usable() {
			return f.fail(n, "is given text that is not a "+n.op)
		}
		f.spend(n, stepsPerLongOp)
		return result
	})
}

// parseQuantity reads a Kubernetes quantity. As there, what is finer than a
// billionth is rounded away from zero.
func parseQuantity(text string) value.Value {
	unsigned := strings.TrimLeft(text, "+-")
	suffix := strings.TrimLeft(unsigned, "0123456789.")
	whole, fraction, _ := strings.Cut(unsigned[:len(unsigned)-len(suffix)], ".")
	if len(text) > maxFormatted || len(text)-len(unsigned) > 1 || whole+fraction == "" || strings.Contains(fraction, ".") {
		return value.Value{}
	}
	amount, _ := new(big.Rat).SetString("0" + whole + "." + fraction + "0")
	v := value.OfRat(amount)
	unit := quantityUnit(suffix)
	if !v.Usable() || !unit.Usable() {
		return value.Value{}
	}
	billion := value.OfInt(1e9)
	v = value.Mul(value.Mul(v, unit), billion)
	if !v.Usable() {
		return v
	}
	v = value.Div(value.Ceil(v), billion)
	if text[0] == '-' {
		return value.Neg(v)
	}
	return v
}

// quantityUnit returns what a suffix multiplies by, or an unusable value.
func quantityUnit(suffix string) value.Value {
	const decimal, binary = "num kMGTPE", "KMGTPE"
	switch {
	case suffix == "":
		return value.OfInt(1)
	case len(suffix) == 1 && suffix != " " && strings.Contains(decimal, suffix):
		return value.Pow(value.OfInt(1000), value.OfInt(int64(strings.Index(decimal, suffix)-len("num"))))
	case len(suffix) == 2 && suffix[1] == 'i' && strings.Contains(binary, suffix[:1]):
		return value.OfInt(1 << (10 * (1 + strings.Index(binary, suffix[:1]))))
	case suffix[0] == 'e' || suffix[0] == 'E':
		return value.ParseNumber("1" + suffix)
	}
	return value.Value{}
}

// The marks in the key of a version, in the order of precedence.
const (
	endOfWord = iota
	numericIdentifier
	wordIdentifier
	release
)

// parseVersion returns a semantic version as a key: text whose order is that of
// the versions, so that comparing and sorting need nothing of their own. A "v"
// may come first, and the minor and patch numbers may be left out.
func parseVersion(text string) value.Value {
	canonical := semver.Canonical("v" + strings.TrimPrefix(text, "v"))
	if canonical == "" || len(text) > maxFormatted {
		return value.Value{}
	}
	numbers, prerelease, early := strings.Cut(canonical[1:], "-")
	var key []byte
	for identifier := range strings.SplitSeq(strings.TrimSuffix(numbers+"."+prerelease, "."), ".") {
		if strings.Trim(identifier, "0123456789") == "" {
			key = append(append(key, numericIdentifier, byte(len(identifier))), identifier...)
		} else {
			key = append(append(append(key, wordIdentifier), identifier...), endOfWord)
		}
	}
	if !early {
		key = append(key, release)
	}
	return value.OfText(string(key))
}

// appendVersion writes the version that a key stands for.
func appendVersion(dst []byte, key string) []byte {
	for i := 0; key != "" && key[0] != release; i++ {
		var identifier string
		if key[0] == numericIdentifier {
			end := 2 + int(key[1])
			identifier, key = key[2:end], key[end:]
		} else {
			identifier, key, _ = strings.Cut(key[1:], string(rune(endOfWord)))
		}
		switch i {
		case 0:
		case 3:
			dst = append(dst, '-')
		default:
			dst = append(dst, '.')
		}
		dst = append(dst, identifier...)
	}
	return dst
}

// parseNetwork reads a network, or an address as the network that holds only it.
// An IPv4 address that is written as IPv6 is the IPv4 one.
func parseNetwork(text string) (netip.Prefix, bool) {
	network, err := netip.ParsePrefix(text)
	if !strings.Contains(text, "/") {
		var address netip.Addr
		address, err = netip.ParseAddr(text)
		network = netip.PrefixFrom(address, address.BitLen())
	}
	const mappedBits = 96
	if network.Addr().Is4In6() && network.Bits() >= mappedBits {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-mappedBits)
	}
	return network, err == nil
}

func (c call) inCIDR() *node {
	args := c.operands(texts, texts)
	if args == nil {
		return nil
	}
	for _, arg := range args {
		if _, ok := parseNetwork(arg.value.Text()); arg.constant && !ok {
			c.errorf(arg.source, "%s is not an address or a network", arg.text()).WithFix(`write it as "10.1.2.3" or "10.0.0.0/8"`)
			return nil
		}
	}
	return c.apply(booleanType, args, func(f *Frame, n *node, v arguments) value.Value {
		if !f.spend(n, stepsPerParse+weight(v[0])+weight(v[1])) {
			return value.Value{}
		}
		inner, innerOK := parseNetwork(v[0].Text())
		outer, outerOK := parseNetwork(v[1].Text())
		if !innerOK || !outerOK {
			return f.fail(n, "is given text that is not an address or a network")
		}
		return value.OfBool(inner.Bits() >= outer.Bits() && outer.Contains(inner.Addr()))
	})
}

// capture lowers a lookup of the first group of a regex.
func (c call) capture() *node {
	args := c.operands(texts, texts)
	if args == nil {
		return nil
	}
	pattern := args[1]
	if !pattern.constant {
		c.errorIn(pattern, "capture needs a regex that is fixed text, and %s is not", pattern.text())
		return nil
	}
	re, fix, err := c.scope.Regex(pattern.value.Text(), false)
	if err != nil {
		c.errorf(pattern.source, "%v", err).WithFix(fix)
		return nil
	}
	if re.NumSubexp() == 0 {
		c.errorf(pattern.source, "this regex has no group to capture").WithFix("put round brackets around the part that you want")
		return nil
	}
	n := c.apply(optional(textType), args, func(f *Frame, n *node, v arguments) value.Value {
		text := v[0].Text()
		if !f.spend(n, re.Steps(text)*(1+re.NumSubexp())) {
			return value.Value{}
		}
		at := re.FindStringSubmatchIndex(text)
		if at == nil || at[2] < 0 {
			return notFound()
		}
		return value.OfText(text[at[2]:at[3]])
	})
	n.lookup = true
	return n
}
