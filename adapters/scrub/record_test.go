package scrub

import (
	"bytes"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
)

// In each case § stands for the secret.
func TestASecretThatIsFoundOnceIsGoneEverywhere(t *testing.T) {
	for _, secret := range []string{"x7q" + "2", "hunter" + "2", random(5, base62, 24)} {
		for _, document := range []string{
			`{"commands":[["mysql","-p§"]],"steps":[{"args":["-p§"]}]}`,
			`{"argv":["redis-cli","-a","§","ping"],"note":"used §"}`,
			`{"first":"§","command":"PGPASS` + `WORD=§;psql"}`,
			`{"command":"mysql -` + `p\\§","words":["§"]}`,
			`{"data":{"a":"§"},"kind":"Sec` + `ret","annotation":"{\"a\":\"§\"}"}`,
		} {
			if got := JSON([]byte(strings.ReplaceAll(document, "§", secret))); bytes.Contains(got, []byte(secret)) {
				t.Errorf("%s is left in %s", secret, got)
			}
		}
	}
}

func TestWhatOnlyResemblesAKnownSecretIsKept(t *testing.T) {
	got := string(JSON([]byte(`{"pass` + `word":"kind","kind":"kindly","db_pass` + `word":"postgres","image":"postgres"}`)))
	if want := `{"password":"[REDACTED:password]","kind":"kindly","db_password":"[REDACTED:password]","image":"postgres"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRulesRedactFieldsAndPatterns(t *testing.T) {
	record := Record{Rules: &Rules{Fields: [][]string{{"home_address"}, {"customer", "name"}}, Patterns: []*regexp.Regexp{regexp.MustCompile(`E[0-9A-Z]{4}`)}}}
	one, two := []byte(`{"name":"shop","customer":[{"name":"Ann Lee"}],"homeAddress":{"zip":1},"by":"E1234"}`), []byte(`["for Ann Lee"]`)
	want := `{"name":"shop","customer":[{"name":"§"}],"homeAddress":"§","by":"§"}["for §"]`
	for range 2 { // the second time changes nothing
		record.JSON(&two, &one)
		if got := strings.ReplaceAll(string(one)+string(two), "[REDACTED:private]", "§"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAStreamWaitsForTheLinesThatGiveASecretAway(t *testing.T) {
	const secret = "sword" + "fish"
	for _, text := range []string{
		"apiVersion: v1\ndata:\n  db: §\nkind: Secret\n", "{\n  \"data\": {\n    \"db\": \"§\"\n  },\n  \"kind\": \"Secret\"\n}\n",
		"machine a.example\nlogin app\npassword §\n", "password: |\n  §\n  §\n",
	} {
		var out strings.Builder
		if err := CopyText(&out, iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(text, "§", secret)))); err != nil || strings.Contains(out.String(), secret) {
			t.Errorf("got %q, %v", out.String(), err)
		}
	}
}
