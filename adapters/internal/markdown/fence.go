package markdown

import "strings"

// OpeningFence returns the run of ` or ~ with which a line opens a code block, also in a list or a quotation.
func OpeningFence(line string) string {
	line = strings.TrimLeft(line, "> -*+0123456789.)")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	rest := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(rest, "`") {
		return ""
	}
	return line[:len(line)-len(rest)]
}

// ClosesFence reports whether a line ends the code block that a fence opened.
func ClosesFence(line, fence string) bool {
	for line != "" && (line[0] == '>' || line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	return strings.HasPrefix(line, fence) && strings.TrimSpace(strings.TrimLeft(line, fence[:1])) == ""
}
