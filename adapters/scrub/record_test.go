package scrub

import (
	"bytes"
	"math/rand/v2"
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

func TestNoSecretOfALongListIsCutOffFromItsKind(t *testing.T) {
	const secret = "sword" + "fish"
	for _, list := range [][2]string{
		{"apiVersion: v1\nitems:\n", "- apiVersion: v1\n  data:\n    db: §\n  kind: Secret\n"},
		{"{\n  \"apiVersion\": \"v1\",\n  \"items\": [\n", "    {\n      \"apiVersion\": \"v1\",\n      \"data\": {\n        \"db\": \"§\"\n      },\n      \"kind\": \"Secret\"\n    },\n"},
	} {
		var out strings.Builder
		text := list[0] + strings.Repeat(strings.ReplaceAll(list[1], "§", secret), 50_000)
		if err := CopyText(&out, strings.NewReader(text)); err != nil || strings.Contains(out.String(), secret) {
			t.Errorf("%d are left, %v", strings.Count(out.String(), secret), err)
		}
	}
}

// Texts are made of the pieces that the searches look for, in any order and cut anywhere.
func TestAnyMixOfTellingPiecesIsScrubbedOnceAndForAll(t *testing.T) {
	pieces := strings.Split("pass~word|PASS~WORD|api_k~ey|to~ken|sec~ret|IDENTIFIED| BY |set|.|(|)|'|\"|\\|,| |  |\n|\r\n|:|: |=|-|--| -p|my~sql|x7Kq29|abcd|login |machine |"+
		"\x1b[0m|\x1b[|\\e[1m|<|>|</name>|<value>|</|name=|kind: Sec~ret|data:|\"kind\"|{|}|[|]|\"Sec~ret\"|\"data\"|---|:5432:|:*:|4111|1111|123-45-|6789|SSN|card|"+
		"N|--body |>-|…|[REDACTED:|é|create user |+|#", "|")
	pieces = append(pieces, "|", ": |\n ")
	r := rand.New(rand.NewPCG(7, 7))
	for range 30_000 {
		var made strings.Builder
		for range 1 + r.IntN(14) {
			made.WriteString(strings.ReplaceAll(pieces[r.IntN(len(pieces))], "~", ""))
		}
		text, end := made.String(), 0
		for _, found := range Find(text) {
			if found.Start < end || found.End <= found.Start || found.End > len(text) {
				t.Fatalf("%v is out of place in %q", found, text)
			}
			end = found.End
		}
		if once := Text(text); Text(once) != once {
			t.Fatalf("%q changes again", once)
		}
		JSON([]byte(text))
		settled(text)
	}
}
