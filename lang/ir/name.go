package ir

import "strings"

// What a policy brings in with "use" has a qualified name, such as org.Pod or
// org.max_replicas. A prefix is in snake_case, and there may be several.

// Namespace returns the prefixes of a name, each with its dot: "org." for
// org.Pod, and "" for a name of the policy's own.
func Namespace(name string) string { return name[:strings.LastIndexByte(name, '.')+1] }

// LocalName returns a name without its prefixes.
func LocalName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// SplitField cuts Entity.field in two. The entity's name may be qualified.
func SplitField(ref string) (entity, field string, hasField bool) {
	entity, field = strings.TrimSuffix(Namespace(ref), "."), LocalName(ref)
	if entity == "" || startsUpper(field) && !startsUpper(LocalName(entity)) {
		return ref, "", false
	}
	return entity, field, true
}

func startsUpper(name string) bool { return name != "" && 'A' <= name[0] && name[0] <= 'Z' }

// IsPrefix reports whether a word can name a used policy.
func IsPrefix(word string) bool {
	return word != "" && 'a' <= word[0] && word[0] <= 'z' && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}

// IsNamespace reports whether what Namespace returned is well formed.
func IsNamespace(namespace string) bool {
	for prefix := range strings.SplitSeq(strings.TrimSuffix(namespace, "."), ".") {
		if !IsPrefix(prefix) {
			return false
		}
	}
	return true
}

// ShortDomain is the domain of a policy that declares none.
const ShortDomain = "policy"
