package detect

import (
	"iter"
	"net/netip"
	"strings"
	"sync"

	"continuum/lang/english"

	"golang.org/x/net/publicsuffix"
)

// bareAddresses yields the addresses that have no scheme, such as x.example/run.
// Few clients link one, and any agent that reads it can follow it.
func bareAddresses(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		done := 0
		for at := range places(text, ".") {
			if at < done || at+1 == len(text) || text[at+1] <= ' ' {
				continue
			}
			start := done + strings.LastIndexAny(text[done:at], wordEnds) + 1
			done = at + len(prefixOf(text[at:], func(c byte) bool { return strings.IndexByte(wordEnds, c) < 0 }))
			for _, address := range addressesIn(text[start:done]) {
				if !yield(address) {
					return
				}
			}
		}
	}
}

const wordEnds = " \t\r\n<>()[]{}\"'`,;*|"

// addressesIn looks before the word's first slash, since what follows is a path.
func addressesIn(word string) (addresses []string) {
	word = strings.TrimRight(word, trailing)
	if _, rest, found := strings.Cut(word, "://"); found {
		word = rest
	}
	head := prefixOf(word, isNoSlash)
	path := word[len(head):]
	// Scripts that are written without spaces start above this, and are no part of a name.
	const spacedScripts = 0x800
	names := strings.FieldsFunc(head, func(r rune) bool { return r != '.' && r != '-' && (!isWord(r) || r >= spacedScripts) })
	for i, name := range names {
		rest := ""
		if port := names[len(names)-1]; i == len(names)-2 && prefixOf(port, isDigit) == port && strings.HasSuffix(head, name+":"+port) && path != "" {
			rest = ":" + port + path
		} else if i == len(names)-1 && strings.HasSuffix(head, name) {
			rest = path
		}
		if at := strings.LastIndex(name, ".."); at >= 0 {
			name = name[at:]
		}
		name = strings.Trim(name, ".-_")
		if isAddress(name, rest != "") {
			addresses = append(addresses, name+rest)
		}
	}
	return addresses
}

// isAddress distinguishes a host from the name of a file or a field. Most top-level domains are also words, so an uncommon one counts
// only if a path follows.
func isAddress(name string, hasPath bool) bool {
	const usual = " com net org io ai dev co xyz biz gov edu uk eu de fr ru cn gg ly tv onion example "
	dot := strings.LastIndexByte(name, '.')
	switch ending := name[dot+1:]; {
	case dot < 0 || !isHost(name) || ending == "NET":
		return false
	case english.Among(strings.ToLower(ending), usual):
		return true
	case !hasPath || english.Among(strings.ToLower(ending), " md py "):
		return false
	case prefixOf(ending, isDigit) == ending:
		_, err := netip.ParseAddr(name)
		return err == nil
	default:
		_, listed := publicsuffix.PublicSuffix("a." + strings.ToLower(ending))
		return listed
	}
}

// bareLinks judges the addresses of a text that are not part of the links already found.
func (a Allowlist) bareLinks(text, source string, found []Link) (links []Link) {
	seen := map[string]bool{}
	for _, link := range found {
		_, rest := cutScheme(link.URL)
		seen[rest[strings.LastIndexByte(prefixOf(rest, isNoSlash), '@')+1:]], seen[link.Host] = true, true
		if !link.Allowed { // what only poses as its host
			seen[prefixOf(rest, isHostByte)] = true
		}
	}
	given := sync.OnceValue(func() map[string]bool {
		given := map[string]bool{}
		for address := range bareAddresses(asSeen(source)) {
			given[address], given[hostOf("//"+address)] = true, true
		}
		return given
	})
	for address := range bareAddresses(asSeen(text)) {
		link := Link{address, hostOf("//" + address), Bare, true}
		if strings.EqualFold(address, link.Host) {
			address = link.Host
		}
		if seen[address] {
			continue
		}
		seen[address] = true
		switch {
		case given()[address]:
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

func isNoSlash(c byte) bool { return c != '/' }
