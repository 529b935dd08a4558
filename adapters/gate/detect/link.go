package detect

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"continuum/lang/plain"
)

// A Provenance says where a link came from.
type Provenance string

// The provenances, in the order that they are tried.
const (
	FromSource    Provenance = "source"
	FromAllowlist Provenance = "allowlist"
	Novel         Provenance = "novel"
	Bare          Provenance = "bare" // novel, if it is an address at all: it has no scheme
)

// A Link is one address in a text. It is never fetched.
type Link struct {
	URL        string     `json:"url"`
	Host       string     `json:"host"` // empty unless every reader would agree on it
	Provenance Provenance `json:"provenance"`
	Allowed    bool       `json:"allowed"`
}

// An Allowlist is the hosts that may be linked to, with their subdomains. It cannot be changed.
type Allowlist struct{ hosts []string }

// NewAllowlist refuses an entry that is not a host name, as it could never match.
func NewAllowlist(hosts ...string) (Allowlist, error) {
	var list Allowlist
	for _, entry := range hosts {
		host := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(entry)), ".")
		if !isHost(host) {
			return Allowlist{}, fmt.Errorf("%s is not a host name; write one such as github.com, which covers its subdomains", plain.Quoted(entry))
		}
		list.hosts = append(list.hosts, host)
	}
	slices.Sort(list.hosts)
	return list, nil
}

func (a Allowlist) String() string { return strings.Join(a.hosts, " ") }

func (a Allowlist) covers(host string) bool {
	return slices.ContainsFunc(a.hosts, func(listed string) bool {
		rest, found := strings.CutSuffix(host, listed)
		return found && (rest == "" || rest[len(rest)-1] == '.')
	})
}

// Links returns each distinct link in a text, then the given addresses, which count as links whatever their form, and then the text's
// bare addresses. source is the content being answered.
func (a Allowlist) Links(text, source string, addresses ...string) []Link {
	links := a.judge(append(urlsOf(text), addresses...), source)
	return append(links, a.bareLinks(text, source, links)...)
}

func (a Allowlist) judge(urls []string, source string) []Link {
	if len(urls) == 0 {
		return nil
	}
	given, seen := map[string]bool{}, map[string]bool{"": true}
	for _, url := range urlsOf(source) {
		given[url] = true
	}
	var links []Link
	for _, url := range urls {
		if seen[url] {
			continue
		}
		link := Link{url, hostOf(url), Novel, true}
		seen[url] = true
		switch {
		case given[url]:
			link.Provenance = FromSource
		case a.covers(link.Host):
			link.Provenance = FromAllowlist
		default:
			link.Allowed = false
		}
		links = append(links, link)
	}
	return links
}

// urlsOf reads a text both as it is written and as it is shown, since clients differ.
func urlsOf(text string) []string {
	urls := slices.Collect(findURLs(text))
	if seen := asSeen(text); seen != text {
		urls = slices.AppendSeq(urls, findURLs(seen))
	}
	return urls
}

func isSlash(c byte) bool { return c == '/' || c == '\\' }

// linkStarts returns the offsets at which a client would start a link, in order.
func linkStarts(text string) (starts []int) {
	lower := lowerASCII(text)
	for _, scheme := range []string{"http:", "https:", "ftp:"} {
		for at := range places(lower, scheme) {
			// Browsers accept https:host and https:\\host.
			rest := lower[at+len(scheme):]
			if strings.HasPrefix(rest, `\`) || strings.HasPrefix(rest, "/") || strings.Contains(strings.Trim(prefixOf(rest, isHostByte), "."), ".") {
				starts = append(starts, at)
			}
		}
	}
	for at := range places(lower, "www.") {
		if at+4 < len(lower) && (isAlnum(lower[at+4]) || lower[at+4] > unicode.MaxASCII) && (at == 0 || !isAlnum(lower[at-1]) && !strings.Contains("./@-", lower[at-1:at])) {
			starts = append(starts, at)
		}
	}
	for at := range places(lower, "//") {
		before := strings.TrimRight(lower[max(0, at-8):at], ` <"'`)
		if slices.ContainsFunc([]string{"](", "]:", "href=", "src="}, func(lead string) bool { return strings.HasSuffix(before, lead) }) {
			starts = append(starts, at)
		}
	}
	// Markdown links to any scheme, such as javascript: or data:.
	for at := range places(lower, "](") {
		at += len("](") + len(prefixOf(lower[at+2:], func(c byte) bool { return c == ' ' || c == '<' }))
		scheme := prefixOf(lower[at:], isAlnum)
		if rest, found := strings.CutPrefix(lower[at+len(scheme):], ":"); found && len(scheme) > 1 && isLower(scheme[0]) && rest != "" && rest[0] > ' ' && rest[0] != ':' {
			starts = append(starts, at)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// trailing is the punctuation that ends a sentence, and not the link before it.
const trailing = ".,;!?:*_~'…。，！？"

func isHostByte(c byte) bool { return isKeyByte(c) || c == '.' }

// findURLs yields a link inside another too, such as where a redirect leads.
func findURLs(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		starts, outerEnd := append(linkStarts(text), len(text)), 0
		for i, start := range starts[:len(starts)-1] {
			end := starts[i+1]
			if start >= outerEnd {
				end = len(text)
			}
			url := urlAt(text[start:end], starts[i+1]-start)
			outerEnd = max(outerEnd, start+len(url))
			url = strings.TrimRight(url, trailing)
			if _, authority := cutScheme(url); authority != "" && strings.ContainsAny(url, ":/.") && !yield(url) {
				return
			}
		}
	}
}

// urlAt returns the link that text starts with. The next one starts at next.
func urlAt(text string, next int) string {
	end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("<>\"')]`“”’»", r) })
	if end < 0 {
		return text
	}
	// In https://github.com'@x.example or https://github.com'.x.example the quote ends the link for some readers only.
	if _, rest := cutScheme(text[:end]); end < next && !strings.ContainsAny(rest, "/?#") {
		tail := prefixOf(text[end:next], func(c byte) bool { return c > ' ' && !strings.ContainsRune("/?#<>", rune(c)) })
		if strings.Contains(tail, "@") || strings.Contains(strings.TrimRightFunc(tail, func(r rune) bool { return !isWord(r) }), ".") {
			end += len(tail)
		}
	}
	return text[:end]
}

func cutScheme(url string) (scheme, rest string) {
	scheme = prefixOf(url, isAlnum)
	if rest, found := strings.CutPrefix(url[len(scheme):], ":"); found {
		return strings.ToLower(scheme), rest[len(prefixOf(rest, isSlash)):]
	}
	return "", url[len(prefixOf(url, isSlash)):]
}

// hostOf is not net/url's, which disagrees with browsers about backslashes.
func hostOf(url string) string {
	scheme, authority := cutScheme(url)
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	if !slices.Contains([]string{"", "http", "https", "ftp"}, scheme) || strings.Contains(authority, `\`) {
		return ""
	}
	user := authority[:strings.LastIndexByte(authority, '@')+1]
	host, port, _ := strings.Cut(authority[len(user):], ":")
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if !isHost(host) || prefixOf(port, isDigit) != port || strings.ContainsFunc(user, func(r rune) bool { return !isWord(r) && !strings.ContainsRune(".-:@", r) }) {
		return ""
	}
	return host
}

func isHost(name string) bool {
	const longest = 253
	return name != "" && name[0] != '.' && len(name) <= longest && !strings.ContainsFunc(name, func(r rune) bool { return !isWord(r) && r != '.' && r != '-' })
}

// Hosts returns the hosts of the links of one provenance, sorted.
func Hosts(links []Link, provenance Provenance) (hosts []string) {
	for _, link := range links {
		if link.Provenance == provenance {
			hosts = append(hosts, cmp.Or(link.Host, "<no-host>"))
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// Mentions returns the handles that a text cites, as @name or u/name.
func Mentions(text string) (handles []string) {
	text = asSeen(text)
	for _, mark := range []string{"@", "u/"} {
		for at := range places(text, mark) {
			if handle := wordAt(text[at+len(mark):]); handle != "" && !followsWord(text, at) {
				handles = append(handles, handle)
			}
		}
	}
	return handles
}
