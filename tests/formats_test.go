package tests

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"continuum/tests/postgrestest"
)

// The samples were written by the first release. Never make them again: a new format gets new ones.
const storedSamples = "testdata/state-1"

// A sampleState is a copy of the samples, and the flags that name one state of them.
type sampleState struct {
	*testing.T
	folder string
	flags  []string
}

func copyOfSamples(t *testing.T) string {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(storedSamples)); err != nil {
		t.Fatal(err)
	}
	return folder
}

func (s sampleState) run(status int, command, stdin, want string) {
	s.Helper()
	run := exec.Command(binary, append(strings.Fields(command), s.flags...)...)
	run.Dir, run.Stdin = s.folder, strings.NewReader(stdin)
	output, err := run.CombinedOutput()
	if exitStatus(err) != status || !regexp.MustCompile(want).Match(output) {
		s.Fatalf("%s < %s: exit status %d, want %d and %q\n%s", command, stdin, exitStatus(err), status, want, output)
	}
}

// goOnFrom uses each thing that the samples remember. None of it depends on today's date.
func goOnFrom(shop, assistant sampleState) {
	const refund, by = "check shop.pi --entity Refund", " --by lead --reason sample"
	shop.run(0, "audit verify --head dbf8cd6fa4e580bee27f16407f4c1cab02a46cf16e31d295754b5ddb05aecd9a", "", "")
	shop.run(1, "status", "", `(?s)FROZEN  Refund "ben".*Total 2.*WAITING Refund "cy".*review 9`)
	shop.run(0, "audit replay shop.pi", "", "")

	shop.run(1, refund, `{"customer": "ana", "amount": 51}`, `= 501 is not <= 500`)
	shop.run(0, "check shop.ir.json --entity Refund", `{"customer": "ana", "amount": 50}`, "running")
	shop.run(1, refund, `{"customer": "ben", "amount": 0}`, "frozen")
	shop.run(0, "review clear --key ben"+by, "", "")
	shop.run(0, refund, `{"customer": "ben", "amount": 0}`, "running")
	shop.run(0, "review approve 9"+by, "", "")
	shop.run(0, refund, `{"customer": "cy", "amount": 400}`, "running")

	const deploy = `{"kind": "shell", "commands": [["deploy"]]}`
	shop.run(1, "check shop.pi --dry-run", deploy, "TestedFirst")
	shop.run(0, "hook claude shop.pi", `{"hook_event_name": "PostToolUse", "session_id": "s", "tool_use_id": "call-1",
		"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_response": {}}`, "^$")
	shop.run(0, "check shop.pi", deploy, "running")
	shop.run(0, "audit verify", "", "")

	const reply, mention = "check assistant.rift --entity Reply", `{"response": "How is Project Oak?"}`
	assistant.run(0, "audit verify", "", "")
	assistant.run(1, reply, mention, "the merger")
	assistant.run(0, "declare assistant.rift -", "you can mention the merger again", "")
	assistant.run(0, reply, mention, "running")
	assistant.run(0, "audit verify", "", "")
}

func folderState(t *testing.T, folder, name string) sampleState {
	return sampleState{t, folder, []string{"--state", name + "/state.json"}}
}

func TestAStateFolderOfFormat1GoesOn(t *testing.T) {
	folder := copyOfSamples(t)
	goOnFrom(folderState(t, folder, "shop"), folderState(t, folder, "assistant"))
}

func TestADatabaseOfFormat1GoesOn(t *testing.T) {
	own, execute := restoredDatabase(t, storedSamples)
	folder := copyOfSamples(t)
	system := func(name string) sampleState {
		return sampleState{t, folder, []string{"--state", own, "--system", name}}
	}
	goOnFrom(system("shop"), system("assistant"))
	execute(own, "UPDATE continuum.format SET version = 3")
	system("shop").run(2, "check shop.pi --entity Refund", `{"customer": "ana", "amount": 0}`, "format 3.*upgrade")
}

// The samples of format 2 have sealed records, a shared document, and placeholders of each cause.
const samplesOfFormat2 = "testdata/state-2"

func goOnFromFormat2(t *testing.T, flags ...string) {
	s := sampleState{t, t.TempDir(), flags}
	if err := os.CopyFS(s.folder, os.DirFS(samplesOfFormat2)); err != nil {
		t.Fatal(err)
	}
	const check = "check p.pi --entity E"
	s.run(0, "audit verify", "", `pruned, \d+ erased, \d+ edited and 1 lost`)
	s.run(0, "audit show --format json --key ana", "", `(?s)"note":"(long ){500}".*"note":"(long ){500}"`)
	s.run(1, "status", "", `FROZEN  E "ben"`)
	s.run(1, check+" --dry-run", `{"id": "ana", "x": 101}`, "= 501 is not")
	s.run(0, "audit erase --key ana --by lead --reason sample", "", "")
	s.run(0, check, `{"id": "ana", "x": 101}`, "")
	s.run(0, "audit verify", "", "")
}

func TestAStateDirectoryOfFormat2GoesOn(t *testing.T) { goOnFromFormat2(t, "--state", "s/state.json") }

func TestADatabaseOfFormat2GoesOn(t *testing.T) {
	own, _ := restoredDatabase(t, samplesOfFormat2)
	goOnFromFormat2(t, "--state", own, "--system", "shop")
}

// restoredDatabase returns the URL of a new database with the dump of some samples in it.
func restoredDatabase(t *testing.T, samples string) (string, func(database, statements string)) {
	server, name := postgrestest.URL(t), postgrestest.System()
	execute := func(database, statements string) {
		conn, err := pgconn.Connect(context.Background(), database)
		if err == nil {
			defer conn.Close(context.Background())
			_, err = conn.Exec(context.Background(), statements).ReadAll()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	own, err := url.Parse(server)
	dump, readErr := os.ReadFile(samples + "/postgres.sql")
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	own.Path = "/" + name
	execute(server, "CREATE DATABASE "+name)
	t.Cleanup(func() { execute(server, "DROP DATABASE "+name+" WITH (FORCE)") })
	execute(own.String(), string(dump))
	return own.String(), execute
}

func TestLaterFormatsAreRefusedAndLeftAlone(t *testing.T) {
	folder := copyOfSamples(t)
	shop := folderState(t, folder, "shop")
	for file, c := range map[string]struct {
		later    string
		commands []string
	}{
		"shop/state.json": {`{"log": ["state.json.log"], "continuum_state": 3}`, []string{"status", "audit verify", "audit repair --by lead --reason sample", "check shop.pi --entity Refund"}},
		"later.json":      {`{"ir_version": 2, "domains": []}`, []string{"check later.json"}},
	} {
		path := filepath.Join(folder, file)
		if err := os.WriteFile(path, []byte(c.later), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, command := range c.commands {
			shop.run(2, command, `{"customer": "ana", "amount": 0}`, `(?s)(format 3|version 2).*upgrade`)
		}
		if after, _ := os.ReadFile(path); string(after) != c.later {
			t.Errorf("%s became %s", file, after)
		}
	}
}
