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
	// follows has, by position, the operands that come straight after a flag which is not known
	// to take a value. Each may be that flag's value.
	follows map[int]string
}

type flag struct{ name, value string }

// parse sorts arguments. valued lists the flags that take a value; "-i?" takes one only if it is attached.
// With "-*" in the list, a word with one dash is one flag, as in "terraform -chdir=x".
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
	oneDash, bare := english.Among("-*", valued), ""
	for len(args) > 0 {
		arg, previous := next(), bare
		bare = ""
		name, value, attached := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			o.dashes, o.operands, args = len(o.operands), append(o.operands, args...), nil
		case len(arg) < 2 || arg[0] != '-':
			if previous != "" {
				if o.follows == nil {
					o.follows = map[int]string{}
				}
				o.follows[len(o.operands)] = previous
			}
			o.operands = append(o.operands, arg)
			if leading {
				o.operands, args = append(o.operands, args...), nil
			}
		case arg[1] == '-' || len(name) > 2 && (oneDash || english.Among(name, valued)):
			if !attached && (english.Among(name, valued) || takesSecret(name) && !strings.HasPrefix(firstOf(args), "-")) {
				value = next()
			} else if !attached && !english.Among(name, "--quiet --yes --force --verbose --debug") && !strings.HasPrefix(name, "--no-") {
				bare = name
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
				} else if rest == "" {
					bare = f.name
				}
				o.flags = append(o.flags, f)
			}
		}
	}
	return o
}

// takesSecret reports whether a flag is followed by a secret in any program, so that the secret is never an operand.
func takesSecret(flag string) bool {
	return english.Among(flag, "--password --passwd --token --api-key --access-token --auth-token --client-secret --secret-key")
}

// shifted returns the options without their first n operands.
func (o options) shifted(n int) options {
	return options{flags: o.flags, operands: after(n, o.operands), dashes: -1}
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
