package proxy_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

var token = "gh" + "p_" + strings.Repeat("k3Jq9ZxT7mWb", 3)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestSecretsAreTakenOutOfEverythingThatTheServerSends(t *testing.T) {
	w := newWire(t, nil)
	w.passes(pay(1, ""))
	for id, method := range []string{"resources/read", "tools/list", "completion/complete", "initialize"} {
		w.passes(fmt.Sprintf(`{"id":%d,"method":%q}`, id+2, method))
	}
	for _, line := range []string{
		`{"id":1,"result":{"content":[{"text":"%s"}],"structuredContent":{"t":"%[1]s"}}}`,
		`{"id":2,"error":{"message":"%s"}}`,
		`{"id":3,"result":{"tools":[{"name":"a","description":"%s"}]}}`,
		`{"id":4,"result":{"completion":{"values":["%s"]}}}`,
		`[{"id":5,"result":{"instructions":"%s"}}]`,
		`{"method":"notifications/progress","params":{"message":"%s"}}`,
		`{"method":"not/yet/invented","params":{"data":"%s"}}`,
		`{"id":1,"method":"sampling/createMessage","params":{"messages":[{"content":{"text":"%s"}}]}}`,
		`not JSON: %s`,
	} {
		if got := w.returns(fmt.Sprintf(line, token)); strings.Contains(got, token) || !strings.Contains(got, "REDACTED") {
			t.Errorf("got %s", got)
		}
	}
}

func TestSecretsAreTakenOutOfBase64(t *testing.T) {
	w := newWire(t, nil)
	const message = `{"method":"m","params":{"blob":%q}}`
	file, clean := encoded("key: "+token+"\n"), encoded("key: [REDACTED:github-pat]\n")
	for given, want := range map[string]string{
		file:                         clean,
		file[:30] + "\n" + file[30:]: clean,
		"see data:text/plain;base64," + file + " now":                                 "see data:text/plain;base64," + clean + " now",
		encoded("\x89PNG\x00 " + token):                                               encoded("\x89PNG\x00 [REDACTED:github-pat]"),
		encoded("\xff\xfe" + strings.Join(strings.Split(token, ""), "\x00") + "\x00"): encoded("[REDACTED:github-pat]"),
	} {
		w.expect(w.returns(fmt.Sprintf(message, given)), fmt.Sprintf("%q", want))
	}
	w.answers(fmt.Sprintf(message, encoded("\x89PNG\x00\xff nothing to hide in here")))
}

func TestWhatAClientMustHandBackIsNotRedacted(t *testing.T) {
	w := newWire(t, nil)
	w.passes(`{"id":1,"method":"resources/list"}`)
	w.expect(w.returns(`{"id":1,"result":{"nextCursor":"`+token+`"}}`), token)
	w.expect(w.returns(`{"method":"notifications/progress","params":{"progressToken":"q7Lm2Xv9Tb4Zc8Rn"}}`), "q7Lm2Xv9Tb4Zc8Rn")
}

func TestAMarkerNeverReachesAToolThatWrites(t *testing.T) {
	w := wireFor(t, twoPayments, `{"name":"search","annotations":{"readOnlyHint":true}}`)
	for _, arguments := range []string{
		`{"path":"never/read.py","content":"password = \"[REDACTED:password]\""}`,
		`{"rows":[{"value":"\u005bREDACTED:password]"}]}`,
		`{"content":"` + encoded("a = [REDACTED:password]") + `"}`,
	} {
		w.refuses(call(1, "store", arguments), "redaction marker")
	}
	w.passes(call(2, "search", `{"for":"[REDACTED:password]"}`))
	w.expect(w.forwards(`{"id":7,"result":{"content":{"text":"a = [REDACTED:password]"}}}`), `"error"`)
}
