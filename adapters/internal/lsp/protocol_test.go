package lsp

import (
	"fmt"
	"strings"
	"testing"
)

func wantAnswers(t *testing.T, bodies []string, wants ...string) {
	t.Helper()
	var in, out strings.Builder
	for _, body := range bodies {
		fmt.Fprintf(&in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	_, err := Serve(strings.NewReader(in.String()), &out)
	for _, want := range wants {
		if err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("got %v, %s; want %s", err, &out, want)
		}
	}
}

func TestAMalformedMessageIsAnsweredAndTheNextIsRead(t *testing.T) {
	for body, want := range map[string]string{
		`{"id": 1, "method": `:                `"id":null,"error":{"code":-32700`,
		`{oops` + strings.Repeat("x", 20_000): `"id":null,"error":{"code":-32700`,
		``:                                    `"id":null,"error":{"code":-32700`,
		`[]`:                                  `"id":null,"error":{"code":-32600`,
		`{"id": 1, "method": 3}`:              `"id":1,"error":{"code":-32600`,
	} {
		wantAnswers(t, []string{body, `{"id": 2, "method": "initialize"}`}, want, `"id":2,"result"`)
	}
}

func TestAnEditorGetsOnlyWhatItCanTake(t *testing.T) {
	const at = `"params": {"textDocument": {"uri": "untitled:p.pi"}, "position": {"character": 22}}}`
	for capabilities, wants := range map[string][]string{
		capable: {`"renameProvider":{"prepareProvider":true}`, `"codeActionProvider":{`, `"kind":"markdown","value":"` + "```", `"kind":25`, `"kind":"quickfix"`},
		`{}`:    {`"renameProvider":true`, `"codeActionProvider":false`, `"kind":"plaintext","value":"int`, `"label":"integer","kind":12`, `"id":4,"result":[]`},
		`{"textDocument": {"hover": {"contentFormat": ["plaintext", "markdown"]}}}`: {`"kind":"plaintext"`},
	} {
		wantAnswers(t, []string{
			`{"id": 1, "method": "initialize", "params": {"capabilities": ` + capabilities + `}}`,
			`{"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "untitled:p.pi", "text": "entity E { amount: integer  b: boolen } domain d { audit_interval: 1 day }"}}}`,
			`{"id": 2, "method": "textDocument/hover", ` + at, `{"id": 3, "method": "textDocument/completion", ` + at, `{"id": 4, "method": "textDocument/codeAction", ` + at,
		}, wants...)
	}
}
