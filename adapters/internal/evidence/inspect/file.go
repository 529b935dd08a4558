package inspect

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/internal/git"
	"continuum/adapters/scrub"
	"continuum/lang"
	"continuum/lang/english"
)

func depth(name string) int { return strings.Count(name, "/") }

// termsOf leaves out words so short that they are part of most paths.
func termsOf(question string) []string {
	return slices.DeleteFunc(evidence.Terms(question), func(term string) bool { return len(term) < 3 })
}

func countIn(text string, words []string) (n int) {
	for _, word := range words {
		if strings.Contains(text, word) {
			n++
		}
	}
	return n
}

func pathScore(name string, terms []string) int {
	const common = " .md .mdx .txt .rst .adoc .json .yaml .yml .toml .csv .go .pi .rift .rego .py .js .jsx .ts .tsx .rs .java .kt .cs .c .h .cpp .rb .php .lua .gd .sh .ink .yarn .twee "
	name = strings.ToLower(name)
	score := 20 * countIn(name, terms)
	if countIn(path.Base(name), []string{"readme", "agents", "contributing"}) > 0 {
		score += 5
	}
	if countIn(name, []string{"canon", "spec", "decision", "requirement", "contract", "policy", "test", "event", "ledger", "manifest"}) > 0 {
		score += 4
	}
	if english.Among(path.Ext(name), common) {
		score++
	}
	return score
}

// barredByKind says why an entry is not even read, or returns "".
func barredByKind(entry git.Entry) string {
	base := strings.ToLower(path.Base(entry.Path))
	switch extension := path.Ext(base); {
	case entry.Mode == git.LinkMode:
		return "symlink"
	case entry.Mode == git.SubmoduleMode:
		return "submodule"
	case english.Among(extension, " .env .pem .key .p12 .pfx .jks .keystore .tfstate .tfvars .netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials "),
		english.Among(base, " id_rsa id_dsa id_ecdsa id_ed25519 credentials credentials.json secrets.json secrets.yaml secrets.yml "), strings.HasPrefix(base, ".env."):
		return "secret_bearing"
	case english.Among(extension, " .png .jpg .jpeg .gif .webp .ico .pdf .zip .gz .jar .mp3 .mp4 .ogg .wav .ttf .otf .woff .woff2 .exe .dll .so .wasm "):
		return "binary"
	}
	return ""
}

// barredByText says why none of a file is quoted, or returns "".
func barredByText(text string) string {
	switch {
	case len(scrub.Find(text)) > 0:
		return "secret_bearing"
	case evidence.AddressesModel(text):
		return "instruction_bearing"
	}
	return ""
}

// A file is one that was searched for a question's terms.
type file struct {
	path, text  string
	unfit       string // why it has no text
	lines       []string
	best, terms int // its line with the most terms, from 0, and how many that has
	score       int
}

// read finds the best line. A tie goes to terms that the file's name lacks: in
// story.md, "Grandma" tells more than "story".
func (f *file) read(content []byte, terms []string) {
	text, isText := lang.AsText(content)
	f.unfit = "binary"
	if !isText {
		return
	}
	f.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	f.unfit, f.best = "empty", slices.IndexFunc(f.lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if f.best < 0 {
		return
	}
	f.text, f.unfit = text, ""
	lower, name, mostTelling := strings.ToLower(text), strings.ToLower(f.path), 0
	terms = slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return !strings.Contains(lower, term) })
	telling := slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return strings.Contains(name, term) })
	for i, line := range strings.Split(lower, "\n") {
		if n, told := countIn(line, terms), countIn(line, telling); n > f.terms || n == f.terms && told > mostTelling {
			f.best, f.terms, mostTelling = i, n, told
		}
	}
}

// A passage is some lines, counted from 1.
type passage struct {
	text        string
	first, last int
}

const (
	linesAround  = 3
	leastExcerpt = 256
)

// passage is the best line, and as many of its neighbours as fit.
func (f *file) passage(terms []string, room int) passage {
	for reach := linesAround; reach >= 0; reach-- {
		from, to := max(0, f.best-reach), min(len(f.lines), f.best+reach+1)
		if text := strings.Join(f.lines[from:to], "\n"); len(text) <= room {
			return passage{text, from + 1, to}
		}
	}
	return passage{partOf(f.lines[f.best], terms, room), f.best + 1, f.best + 1}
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
