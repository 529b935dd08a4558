package postgres_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"continuum/adapters/store"
	"continuum/adapters/store/postgres"
)

func TestNearMissesAreNotPaths(t *testing.T) {
	for name, want := range map[string]bool{
		"postgres://h/d": true, "postgresql://h": true, " Postgres://h/d\n": true, "postgres:/h/d": true,
		"postgresql+psycopg://h/d": true, "jdbc:postgresql://h/d": true,
		"": false, "state.json": false, "postgres/state.json": false, "./postgres://h": false, `C:\postgres\state.json`: false,
	} {
		if got := store.IsURL(name); got != want {
			t.Errorf("%q: got %v, want %v", name, got, want)
		}
	}
}

func TestNoPasswordIsShown(t *testing.T) {
	const hidden = "postgres://..."
	for _, test := range []struct{ url, shown, refusal string }{
		{"postgres://u:§@h:1/d?sslmode=disable", "postgres://u@h:1/d", ""},
		{" POSTGRESQL://u:" + "§#:§" + "@[::1]:1,g/d\r\n", "postgresql://u@[::1]:1,g/d", ""},
		{"postgres:///d?password=§&host=h&sslpassword=§" + "&pass%77ord=§", "postgres:///d?host=h", ""},
		{"postgres://u:" + "§@§" + "@h/d", hidden, "%40"},
		{"postgres://u:12/§@h/d", hidden, "%2F"},
		{"postgres://h/d?password=" + "§@§", hidden, "%40"},
		{"postgres://u:§/d", hidden, "port"},
		{"postgres://h/d&password=§", hidden, "follow a ?"},
		{"postgres://u:" + "§%zz" + "@h/d", "postgres://u@h/d", "%25"},
		{"postgres://h/d?password=" + "§&§", "postgres://h/d", "%26"},
		{"postgres://u:§@h/d?sslmode=maybe", "postgres://u@h/d", "sslmode"},
		{"host=h password=§", hidden, "must start with"},
	} {
		test.url = strings.ReplaceAll(test.url, "§", "SECRET")
		b, err := postgres.New(test.url, "name")
		if got := postgres.Display(test.url); got != test.shown {
			t.Errorf("%s: got %s, want %s", test.url, got, test.shown)
		}
		if said := fmt.Sprint(b, err); strings.Contains(said, "SECRET") || (err == nil) != (test.refusal == "") || !strings.Contains(said, test.refusal) {
			t.Errorf("%s: got %s, want no password and the refusal %q", test.url, said, test.refusal)
		}
	}
}

func TestAWrongPasswordIsNotShown(t *testing.T) {
	p := newSystem(t)
	p.url.User = url.UserPassword(p.system, "SECRET")
	err := look(p.open(t))
	wantError(t, err, "cannot connect")
	if strings.Contains(err.Error(), "SECRET") {
		t.Error(err)
	}
}

func TestSystemNames(t *testing.T) {
	for name, sound := range map[string]bool{
		"support-bot_2.eu": true, strings.Repeat("a", 128): true,
		"": false, "a b": false, "a\n": false, "a\x00b": false, "a'b": false, "café": false, strings.Repeat("a", 129): false,
	} {
		if _, err := postgres.New("postgres://h/d", name); (err == nil) != sound {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func FuzzNoPasswordIsShown(f *testing.F) {
	f.Add("a", "b")
	f.Add("1/", "?x=")
	f.Fuzz(func(t *testing.T, before, after string) {
		const mark = "SECRET"
		address := fmt.Sprintf("postgres://u:%s@h/d", before+mark+after)
		if shown := postgres.Display(address); strings.Contains(shown, mark) {
			t.Fatalf("%s is shown as %s", address, shown)
		}
	})
}
