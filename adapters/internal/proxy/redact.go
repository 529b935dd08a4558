package proxy

import (
	"bytes"
	"encoding/base64"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/scrub"
)

// handles lists where a message has a value that its peer must hand back. Such
// values look like secrets, and are of no use once they have been changed.
func handles() [][]string {
	return [][]string{
		{"id"}, {"params", "requestId"}, {"params", "progressToken"}, {"params", "taskId"}, {"params", "elicitationId"},
		{"params", "_meta", "progressToken"}, {"params", "_meta", mcp.MetaKeySubscriptionID}, {"params", "_meta", mcp.RelatedTaskMetaKey, "taskId"},
		{"result", "requestState"}, {"result", "nextCursor"}, {"result", "taskId"}, {"result", "task", "taskId"},
		{"result", "_meta", mcp.RelatedTaskMetaKey, "taskId"},
	}
}

// redacted returns a server's message without its secrets: the same line, if it has none.
func redacted(line []byte) []byte {
	scrubbed := rewriteStrings(scrub.JSON(line), func(text string) string { return rewriteBase64(text, redactedFile) })
	if bytes.Equal(scrubbed, line) {
		return line
	}
	before, _ := mcpwire.ReadObject(line)
	clean, _ := mcpwire.ReadObject(scrubbed)
	if clean == nil {
		return mcpwire.OneLine(scrubbed)
	}
	for _, path := range handles() {
		if handle := before.At(path...); handle.Kind() == '"' && !bytes.Equal(handle, clean.At(path...)) {
			clean.Set(handle, path...)
		}
	}
	return clean.Line()
}

// redactedFile is scrub.Text for bytes that may be UTF-16. If those hold a secret, they become UTF-8.
func redactedFile(content []byte) []byte {
	var text bytes.Buffer
	isUTF16 := bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff"))
	if isUTF16 && scrub.CopyText(&text, bytes.NewReader(content)) == nil && strings.Contains(text.String(), scrub.MarkerStart) {
		return text.Bytes()
	}
	return []byte(scrub.Text(string(content)))
}

// hasMarker reports whether some text in a JSON value has a redaction marker, even in base64.
func hasMarker(value jsontext.Value) (found bool) {
	rewriteStrings(value, func(text string) string {
		found = found || strings.Contains(text, scrub.MarkerStart)
		return rewriteBase64(text, func(content []byte) []byte {
			found = found || bytes.Contains(content, []byte(scrub.MarkerStart))
			return content
		})
	})
	return found
}

// shortestText is the length of the shortest text that can hold a marker, or a secret in base64.
const shortestText = len(scrub.MarkerStart) + 1

// rewriteStrings applies rewrite to the keys and texts of some JSON. If that changes none, it returns the same slice.
func rewriteStrings(document []byte, rewrite func(text string) string) []byte {
	var out, unquoted []byte
	decoder, copied := jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), 0
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				break
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			break
		}
		if len(quoted) < shortestText+len(`""`) {
			continue
		}
		unquoted, _ = jsontext.AppendUnquote(unquoted[:0], quoted) // invalid UTF-8 is replaced
		text := string(unquoted)
		if changed := rewrite(text); changed != text {
			end := int(decoder.InputOffset())
			out, copied = append(append(out, document[copied:end-len(quoted)]...), mcpwire.Encode(changed)...), end
		}
	}
	if out == nil {
		return document
	}
	return append(out, document[copied:]...)
}

// rewriteBase64 applies rewrite to what a text decodes to, or else to what each long word in it does, as in a data: URL.
func rewriteBase64(text string, rewrite func(content []byte) []byte) string {
	const shortest = 16
	recode := func(encoded string) (string, bool) {
		content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
		if err != nil {
			return encoded, false
		}
		if changed := rewrite(content); !bytes.Equal(changed, content) {
			return base64.StdEncoding.EncodeToString(changed), true
		}
		return encoded, true
	}
	if len(text) < shortest {
		return text
	}
	if strings.IndexByte(text, ' ') < 0 { // it may be broken into lines
		if whole, isBase64 := recode(text); isBase64 && (whole != text || !strings.Contains(text, "\n")) {
			return whole
		}
	}
	var out strings.Builder
	copied := 0
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isBase64(text[end]); {
			end++
		}
		if end-start < shortest {
			continue
		}
		if word, _ := recode(text[start:end]); word != text[start:end] {
			out.WriteString(text[copied:start] + word)
			copied = len(text) - len(strings.TrimLeft(text[end:], "="))
		}
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}
