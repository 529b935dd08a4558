package scrub

import (
	"strings"
	"testing"
)

func TestThePrivatePartsOfAWebKeyAreRedacted(t *testing.T) {
	private, public := random(1, base62, 43), random(2, base62, 43)
	key := `{"d": "` + private + `", "x": "` + public + `", "kty": "EC"}`
	for name, got := range map[string]string{
		"JSON": string(JSON([]byte(key))), "text": Text("key = " + key), "YAML": Text("kty: EC\nx: " + public + "\nd: " + private + "\n"),
	} {
		if strings.Contains(got, private) || !strings.Contains(got, public) {
			t.Errorf("%s: got %s", name, got)
		}
	}
	if other := `{"d": "` + private + `"}`; string(JSON([]byte(other))) != other {
		t.Error("a member d of something else was redacted")
	}
}

func TestAPasswordOnItsOwnLineOrAfterNotEqualIsRedacted(t *testing.T) {
	secret, name := "Xk4"+random(3, base62, 9), "pass"+"word"
	for _, form := range []string{"<NAME>\n  SECRET\r\n</NAME>", `if (NAME !== "SECRET") {`, `NAME != 'SECRET'`} {
		if got := Text(strings.NewReplacer("NAME", name, "SECRET", secret).Replace(form)); strings.Contains(got, secret) {
			t.Errorf("got %s", got)
		}
	}
}
