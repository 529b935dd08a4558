package toolcall

// On Windows most clients hand their commands to PowerShell, and no event says so. What
// the two shells share is read as Bash. What only PowerShell would write is opaque.

import (
	"path"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"continuum/lang/english"
)

// inPowerShell reports whether a command is PowerShell's own, and may do more than read.
func inPowerShell(argv []string) bool {
	name := programName(argv[0])
	verb, noun, _ := strings.Cut(name, "-")
	written := path.Base(argv[0])
	capitals := noun != "" && len(written) == len(name) && unicode.IsUpper(rune(written[0])) && unicode.IsUpper(rune(written[len(verb)+1]))
	switch {
	case capitals || english.Among(noun, "item itemproperty content file webrequest restmethod expression command process location object archive"):
		looks := english.Among(verb, "get select where sort measure format test resolve") || english.Among(name, "write-host write-output out-string out-null")
		return !looks || strings.ContainsAny(strings.Join(argv, ""), "{,") // a block may run anything, and a list is no name
	case english.Among(name, "rm rmdir cp mv cat tee mkdir curl wget"):
		return slices.ContainsFunc(argv, func(word string) bool {
			return english.Among(strings.ToLower(word), "-recurse -force -path -literalpath -destination -filepath -uri -infile -outfile")
		})
	}
	return english.Among(name, "del erase rd ri copy cpi xcopy robocopy move mi ren rni md ni sc ac clc iwr irm iex saps sl chdir")
}

// hasWindowsPath reports whether unquoted text has a backslash that Bash would drop for no reason.
func hasWindowsPath(text string) bool {
	for at := 1; at < len(text); at++ {
		if text[at] != '\\' {
			continue
		}
		next := rune(text[min(at+1, len(text)-1)])
		if text[at-1] == '.' && strings.Trim(text[:at], ".") == "" || unicode.IsLetter(next) || unicode.IsDigit(next) || runtime.GOOS == "windows" && next == '.' {
			return true
		}
		at++
	}
	return false
}
