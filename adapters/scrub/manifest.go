package scrub

import "strings"

const kubernetesSecret = "kubernetes-secret"

// manifests finds the values of a Kubernetes Secret that is written out in a text.
func (sc *scan) manifests() {
	if !strings.Contains(sc.text, "Secret") {
		return
	}
	s := sc.text
	holdsJSON := strings.Contains(s, `"kind"`)
	for at := next(s, 0, "{"); at >= 0 && holdsJSON; {
		spans, read := new(Rules).spans(s[at:])
		for _, span := range spans {
			sc.add(span.Rule, at+span.Start+1, at+span.End-1)
		}
		at = next(s, min(len(s), at+max(1, read)), "{")
	}
	if strings.Contains(sc.text, "kind:") {
		sc.yamlSecrets()
	}
}

// A mapping is an object of YAML whose lines are being read.
type mapping struct {
	indent   int
	isSecret bool
	inData   bool      // its latest key is data or stringData
	values   []Finding // under those keys
}

// yamlSecrets decides at the end of each mapping, since kubectl prints the data before the kind.
func (sc *scan) yamlSecrets() {
	s := sc.text
	var open []mapping
	closeTo := func(indent int) {
		for ; len(open) > 0 && open[len(open)-1].indent >= indent; open = open[:len(open)-1] {
			if last := open[len(open)-1]; last.isSecret {
				sc.found = append(sc.found, last.values...)
			}
		}
	}
	for at := 0; at < len(s); at = skip(s, at, func(c byte) bool { return c != '\n' }) + 1 {
		line := strings.TrimRight(s[at:skip(s, at, func(c byte) bool { return c != '\n' })], " \r")
		indent := skip(line, 0, func(c byte) bool { return c == ' ' || c == '-' })
		key, rest, isEntry := strings.Cut(line[indent:], ":")
		switch {
		case strings.HasPrefix(line, "---"):
			closeTo(0)
			continue
		case !isEntry || strings.HasPrefix(key, "#"):
			continue
		case strings.Contains(line[:indent], "-"):
			closeTo(indent)
		default:
			closeTo(indent + 1)
		}
		text := strings.TrimSpace(rest)
		start, end := at+len(line)-len(text), at+len(line)
		if last := len(open) - 1; last >= 0 && open[last].inData && open[last].indent < indent {
			if block := endOfBlock(s, min(len(s), skip(s, end, func(c byte) bool { return c != '\n' })+1), indent+1); strings.TrimSpace(s[end:block]) != "" {
				if strings.Trim(text, "|>+-") == "" {
					start = skip(s, end, func(c byte) bool { return c <= ' ' })
				}
				end, at = block, block
			}
			open[last].values = appendData(open[last].values, s, start, end)
			continue
		}
		if len(open) == 0 || open[len(open)-1].indent < indent {
			open = append(open, mapping{indent: indent})
		}
		m := &open[len(open)-1]
		m.inData = key == "data" || key == "stringData"
		kind, _, _ := strings.Cut(text, " #")
		m.isSecret = m.isSecret || key == "kind" && strings.Trim(kind, `"' `) == "Secret"
		if m.inData && len(text) > 2 && text[0] == '{' && text[1] != '{' {
			m.values = appendData(m.values, s, start+1, end-1)
		}
	}
	closeTo(0)
}

func appendData(values []Finding, s string, start, end int) []Finding {
	if end-start >= 2 && isQuote(s[start]) && s[end-1] == s[start] {
		start, end = start+1, end-1
	}
	if text := s[start:end]; text == "" || isMarker(text) || strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "${") {
		return values
	}
	return append(values, Finding{kubernetesSecret, start, end})
}

// isMarker reports whether a text is one marker, and nothing else.
func isMarker(text string) bool {
	return strings.HasPrefix(text, MarkerStart) && strings.IndexByte(text, ']') == len(text)-1
}

// openManifest returns the start of the Kubernetes objects that some lines may end within, or their end.
func openManifest(lines string) int {
	const longestManifest = 2 << 20 // twice what Kubernetes allows a Secret
	start := len(lines)
	for end := len(lines); end > 0; {
		at := strings.LastIndexByte(lines[:end-1], '\n') + 1
		line := strings.TrimRight(lines[at:end], "\r\n")
		key, rest, isEntry := strings.Cut(line, ":")
		key, rest = strings.Trim(key, ` -"`), strings.Trim(rest, ` ",{`)
		switch {
		case len(lines)-at > longestManifest:
			return len(lines)
		case key == "{" && (start == end || end == len(lines)):
			return at
		case key == "apiVersion" && rest == "v1" && line[0] == '-':
			return at // an item of a list, as kubectl prints it
		case key == "apiVersion" && rest == "v1", key == "kind" && rest == "Secret", isEntry && rest == "" && (key == "data" || key == "stringData"):
			start = at
		case strings.HasPrefix(line, "---"), line != "" && line[0] != ' ' && line[0] != '#' && (!isEntry || !all(key, isLetter)):
			if key == "{" && start < len(lines) {
				return at
			}
			return start
		}
		end = at
	}
	return start
}
