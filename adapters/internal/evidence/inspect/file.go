package inspect

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/internal/git"
	"continuum/lang"
	"continuum/lang/english"
)

// barredByKind says why an entry is not even read, or returns "".
func barredByKind(entry git.Entry) string {
	switch extension := strings.ToLower(path.Ext(entry.Path)); {
	case entry.Mode == git.LinkMode:
		return "symlink"
	case entry.Mode == git.SubmoduleMode:
		return "submodule"
	case entry.Mode == hiddenMode:
		return "hidden_directory"
	case english.Among(extension, " .png .jpg .jpeg .gif .webp .ico .pdf .zip .gz .jar .mp3 .mp4 .ogg .wav .ttf .otf .woff .woff2 .exe .dll .so .wasm .p12 .pfx .jks .keystore "):
		return "binary"
	}
	return ""
}

// A file is one that is searched. Its secrets are redacted first, so that no search can confirm a guess at one.
type file struct {
	path  string
	text  string   // as it was read
	lines []string // redacted; nil until redact is called
}

// readFile returns nil and the reason if the content is no text.
func readFile(name string, content []byte) (*file, string) {
	text, isText := lang.AsText(content)
	if !isText && bytes.IndexByte(content, 0) < 0 { // such as Latin-1
		text, isText = strings.ToValidUTF8(strings.ReplaceAll(string(content), "\r\n", "\n"), "\ufffd"), true
	}
	switch {
	case !isText:
		return nil, "binary"
	case strings.TrimSpace(text) == "":
		return nil, "empty"
	}
	return &file{path: name, text: text}, ""
}

const (
	linesAround  = 3
	leastExcerpt = 256
	instruction  = "[OMITTED:instruction]"
)

// excerpt returns a line and as many of its neighbours as fit, and the first one's index. A line that addresses a model is replaced.
func (f *file) excerpt(line int, words []string, room int) (text string, first, last int) {
	for reach := linesAround; ; reach-- {
		first, last = max(0, line-reach), min(len(f.lines)-1, line+reach)
		lines := slices.Clone(f.lines[first : last+1])
		if reach == 0 && len(lines[0]) > room {
			lines[0] = partOf(lines[0], words, room)
		}
		for i := range lines {
			if evidence.AddressesModel(lines[i]) {
				lines[i] = instruction
			}
		}
		text = strings.Join(lines, "\n")
		if reach == 0 || len(text) <= room && !evidence.AddressesModel(text) {
			return text, first, last
		}
	}
}

// partOf cuts a line that is longer than room to the words around a term.
func partOf(line string, terms []string, room int) string {
	at, lower := 0, strings.ToLower(line)
	for _, term := range terms {
		at = max(at, strings.Index(lower, term))
	}
	start := min(max(0, at-room/2), len(line)-room)
	part := line[start : start+room]
	if _, rest, found := strings.Cut(part, " "); found && start > 0 && rest != "" {
		part = rest
	}
	if end := strings.LastIndexByte(part, ' '); end > 0 && start+room < len(line) {
		part = part[:end]
	}
	return strings.TrimFunc(part, func(r rune) bool { return r == utf8.RuneError })
}
