package toolcall

import (
	"slices"
	"strings"

	"continuum/lang/english"
)

// options are the arguments of a program, as getopt would sort them.
type options struct {
	flags    []flag
	operands []string
	dashes   int // how many operands came before "--"; -1 if there was none
}

type flag struct{ name, value string }

// parse sorts arguments. valued lists the flags that take a value; "-i?" takes one only if it is attached.
func parse(args []string, valued string) options { return parseUntil(args, valued, false) }

// parseLeading is parse for a program whose options end at its first operand.
func parseLeading(args []string, valued string) options { return parseUntil(args, valued, true) }

func parseUntil(args []string, valued string, leading bool) options {
	o := options{dashes: -1}
	next := func() (arg string) {
		if len(args) > 0 {
			arg, args = args[0], args[1:]
		}
		return arg
	}
	for len(args) > 0 {
		arg := next()
		name, value, attached := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			o.dashes, o.operands, args = len(o.operands), append(o.operands, args...), nil
		case len(arg) < 2 || arg[0] != '-':
			o.operands = append(o.operands, arg)
			if leading {
				o.operands, args = append(o.operands, args...), nil
			}
		case arg[1] == '-' || len(name) > 2 && english.Among(name, valued):
			if !attached && english.Among(name, valued) {
				value = next()
			}
			o.flags = append(o.flags, flag{name, value})
		default:
			for rest := arg[1:]; rest != ""; {
				f := flag{name: "-" + rest[:1]}
				rest = rest[1:]
				if english.Among(f.name, valued) && rest == "" {
					f.value = next()
				} else if english.Among(f.name, valued) || english.Among(f.name+"?", valued) {
					f.value, rest = rest, ""
				}
				o.flags = append(o.flags, f)
			}
		}
	}
	return o
}

func (o options) has(names string) bool {
	return slices.ContainsFunc(o.flags, func(f flag) bool { return english.Among(f.name, names) })
}

func (o options) values(names string) (values []string) {
	for _, f := range o.flags {
		if english.Among(f.name, names) && f.value != "" {
			values = append(values, f.value)
		}
	}
	return values
}

// value returns the last value of a flag, or "".
func (o options) value(names string) string { return lastOf(o.values(names)) }

func firstOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

func lastOf(words []string) string { return firstOf(words[max(0, len(words)-1):]) }

// after returns the words after the first n.
func after(n int, words []string) []string { return words[min(n, len(words)):] }

func anyAmong(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return english.Among(word, list) })
}

func orElse(words []string, otherwise ...string) []string {
	if len(words) == 0 {
		return otherwise
	}
	return words
}
