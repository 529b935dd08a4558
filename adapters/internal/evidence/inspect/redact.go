package inspect

import (
	"path"
	"strings"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/scrub"
	"continuum/lang/english"
)

// redact fills in the file's lines, which keep their numbers.
func (f *file) redact() {
	if f.lines != nil {
		return
	}
	text := f.text
	var markers []string
	for _, secret := range scrub.Find(text) {
		value := text[secret.Start:secret.End]
		markers = append(markers, value, scrub.MarkerStart+secret.Rule+"]"+strings.Repeat("\n", strings.Count(value, "\n")))
	}
	if markers != nil {
		text = strings.NewReplacer(markers...).Replace(text)
	}
	f.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if isMadeForSecrets(f.path) {
		keepOnlyNames(f.lines, strings.Split(f.text, "\n"))
	}
}

func isMadeForSecrets(name string) bool {
	base := strings.ToLower(path.Base(name))
	extension := path.Ext(base)
	return english.Among(extension, ".env .pem .key .tfstate .tfvars .netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials") ||
		english.Among(base, "id_rsa id_dsa id_ecdsa id_ed25519 credentials credentials.json secrets.json secrets.yaml secrets.yml") ||
		strings.HasPrefix(base, ".env.")
}

var (
	// A setting is a name and what follows it. The padding of base64, as in "c2VjcmV0=", does not make one.
	setting      = evidence.Pattern(`^([\s#]*(?:export\s+)?"?[A-Za-z_][\w.-]*"?\s*(?:=\s*|:\s+|:$))([^=].*)?$`)
	emptySetting = evidence.Pattern(`^[\s#]*(?:export\s+)?[A-Z]+(?:_[A-Z\d]+)+=\s*$`)
	harmless     = evidence.Pattern(`^(?:\d{1,2}|true|false|null|[{}\[\]]*),?$`)
)

// keepOnlyNames redacts all but the names of settings, since in a file that is made for secrets any value or comment may be one.
func keepOnlyNames(lines, original []string) {
	const marker = scrub.MarkerStart + "secret-file]"
	openQuote, blockIndent := "", -1 // of a value that goes on over several lines
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		parts := setting().FindStringSubmatch(line)
		switch {
		case strings.TrimSpace(line) == "":
		case openQuote != "":
			lines[i] = marker
			if strings.Count(original[i], openQuote)%2 == 1 {
				openQuote = ""
			}
		case blockIndent >= 0 && indent > blockIndent:
			lines[i] = marker
		case emptySetting().MatchString(line):
		case parts == nil || parts[2] == "" && strings.Contains(parts[1], "="):
			lines[i] = marker
		default:
			value := strings.TrimSpace(parts[2])
			blockIndent = -1
			if harmless().MatchString(value) {
				continue
			}
			lines[i] = parts[1] + marker
			switch first := value[:1]; {
			case first == "|" || first == ">":
				blockIndent = indent
			case (first == `"` || first == "'") && strings.Count(original[i], first) == 1:
				openQuote = first
			}
		}
	}
}
