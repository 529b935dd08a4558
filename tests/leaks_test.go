package tests

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"continuum/tests/gittest"
)

// runAsUser runs the program in a directory that is also its home, and returns all that it printed.
func runAsUser(t *testing.T, dir, stdin string, args ...string) (output string, code int) {
	t.Helper()
	command := exec.Command(binary, args...)
	command.Dir, command.Stdin = dir, strings.NewReader(stdin)
	command.Env = append(command.Environ(), "HOME="+dir, "XDG_STATE_HOME=", "CLAUDE_PROJECT_DIR="+dir)
	printed, err := command.CombinedOutput()
	return string(printed), exitStatus(err)
}

func hookEvent(t *testing.T, moment, id, command string) string {
	t.Helper()
	event, err := json.Marshal(map[string]any{
		"hook_event_name": moment, "session_id": "s", "tool_use_id": id, "tool_name": "Bash",
		"tool_input": map[string]string{"command": command}, "tool_response": map[string]string{"stdout": ""},
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(event)
}

// Each secret is given away in one place, and copied to others where nothing marks it.
func TestAPlantedSecretIsInNoFile(t *testing.T) {
	const policy = `
private { fields: ["customer"]  patterns: ["EMP-[0-9]{6}"] }
entity Step { flags: sequence(text) = []  operands: sequence(text) = [] }
entity Words when kind == "shell" { kind: text  steps: sequence(Step) = [] }
constraint FewWords { rule: Words must satisfy all(steps, len(.flags) + len(.operands) < 99) }
`
	const tickets = `private { fields: ["customer"]  patterns: ["EMP-[0-9]{6}"] }
entity Ticket { id: text key  note: text }
constraint Short { rule: Ticket must satisfy note == "" on_violation: escalate  message: "It says {note}." }
`
	dir, r := gittest.New(t), rand.New(rand.NewPCG(16, 1))
	runAsUser(t, dir, "", "init", "agent")
	gittest.Write(t, dir, "agent.pi", gittest.Files(t, dir)["agent.pi"]+policy)
	gittest.Write(t, dir, "tickets.pi", tickets)
	gittest.Commit(t, dir, "Start")
	var secrets []string
	var printed strings.Builder
	plant := func(form string) string {
		const letters = "bcdfghjkmnpqrstvwxzBCDFGHJKMNPQRSTVWXZ"
		secret := fmt.Sprint(string(letters[r.IntN(len(letters))]), r.IntN(10))
		for range 8 + r.IntN(12) {
			secret += string(letters[r.IntN(len(letters))])
		}
		if strings.HasPrefix(form, "echo ") {
			secret = fmt.Sprint("EMP-", 100000+r.IntN(900000))
		}
		secrets = append(secrets, secret)
		// The forms are written with ~ inside their telling words, so that this file holds no secret.
		return strings.NewReplacer("§", secret, "~", "").Replace(form)
	}
	copies := []string{"./run-tests.sh §", "touch §.txt", "git push origin §", `sh -c "echo x§y"`, "rm -rf /srv/§"}
	for i, form := range []string{
		"my~sql -uroot -p§ shop", "redis~-cli -a § ping", "export API_TO~KEN=§; ./deploy.sh $API_TOKEN", "P=§; my~sql -p$P", "curl -u me:§ https://shop.example",
		`psql -c "ALTER USER app PASS~WORD '§'"`, "aws configure set aws_secret_access_k~ey §", "git clone https:/~/me:§@shop.example/a.git", "echo §",
	} {
		command := plant(form + " && " + copies[r.IntN(len(copies))])
		for _, moment := range []string{"PreToolUse", "PostToolUse"} {
			output, _ := runAsUser(t, dir, hookEvent(t, moment, fmt.Sprint(i), command), "hook", "claude", "agent.pi")
			printed.WriteString(output)
		}
	}
	var documents string
	for _, form := range []string{
		`"pass~word": "§"`, `"customer": {"name": "§"}`, `"kind": "Sec~ret", "stringData": {"a": "§"}`, `"argv": ["sshpass", "-p", "§"]`, `"log": "\u001b[1mapi_k~ey\u001b[0m=§"`,
	} {
		documents += plant(`{"trigger_type": "event", "entity": "Ticket", "request_id": "r-§", "entity_state": {"id": "§", "note": "see §", "§": ["§"], `+form+"}}") + "\n"
	}
	output, code := runAsUser(t, dir, documents, "check", "tickets.pi", "--state", "tickets/state.json")
	if code != 1 {
		t.Fatalf("the tickets should fail, and the exit code is %d:\n%s", code, output)
	}
	printed.WriteString(output)
	for _, state := range []string{"tickets/state.json", ".continuum/state.json"} {
		log, _ := runAsUser(t, dir, "", "audit", "show", "--state", state, "--format", "json")
		status, _ := runAsUser(t, dir, "", "status", "--state", state)
		if strings.Count(log, `"kind":"check"`) < 5 {
			t.Fatalf("%s has not recorded every check:\n%s", state, log)
		}
		printed.WriteString(log + status)
	}
	places := map[string][]byte{"what was printed": []byte(printed.String())}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			places[path], err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range places {
		content = bytes.ReplaceAll(content, []byte(`","-`), nil) // as one-letter flags would spell it
		for _, secret := range secrets {
			if at := bytes.Index(content, []byte(secret)); at >= 0 {
				t.Errorf("%s is in %s: %q", secret, name, content[max(0, at-80):at])
			}
		}
	}
}

// wantNowhere fails if a state's files, or its log as it is shown, hold any of some texts.
func (d *supportDesk) wantNowhere(texts ...string) {
	d.t.Helper()
	places := gittest.Files(d.t, filepath.Dir(d.state))
	places["the log"] = d.person(0, "audit", "show", "--format", "json")
	delete(places, filepath.Base(d.book)) // the server's own
	for name, content := range places {
		for _, text := range texts {
			if at := strings.Index(content, text); at >= 0 {
				d.t.Errorf("%s is in %s: %q", text, name, content[max(0, at-80):at])
			}
		}
	}
}

func TestTheProxyStoresNoPlantedSecret(t *testing.T) {
	d, secrets := newSupportDesk(t), []string{}
	planted := func() []string {
		secret := fmt.Sprintf("Zq%dxKr2mPl", len(secrets))
		secrets = append(secrets, secret)
		return []string{`"pass` + `word": "` + secret + `"`, `"note": "see ` + secret + `"`, `"command": "touch ` + secret + `"`}
	}
	d.startAt("2026-05-01T09:00:00Z")
	d.expect(refundOf("A", "5", planted()...), "paid")
	d.expect(refundOf("A", "250", planted()...), "waits for a person")
	d.expect(mcpCall("look_up", planted()...), "shipped")
	d.expect(mcpCall("refund", planted()...), "customer is the key")
	run, hook := d.onSchedule()
	run(3)
	d.wantNowhere(secrets...)
	if alert := hook.alerts()[0].Text; strings.Contains(alert, secrets[1]) {
		t.Errorf("the alert has a secret: %s", alert)
	}
}

func TestEraseReachesCallsThatNoEntityTook(t *testing.T) {
	d := newSupportDesk(t)
	d.startAt("2026-05-01T09:00:00Z")
	d.expect(refundOf("c-7731", "250"), "waits for a person")
	for _, customer := range []string{"c-7731", "c-9902", "c-5510"} {
		d.expect(mcpCall("look_up", `"customer": "`+customer+`"`), "shipped")
	}
	d.expect(refundOf("B", "5", `"for": "c-5510"`), "paid")
	erase := func(key string) string {
		return d.person(0, "audit", "erase", "--key", key, "--by", "lead", "--reason", "asked")
	}
	erase("c-7731")
	if log := d.person(0, "audit", "show", "--format", "json"); !strings.Contains(log, "c-9902") {
		t.Errorf("another customer's call has gone:\n%s", log)
	}
	erase("c-9902")
	d.wantNowhere("c-7731", "c-9902")
	if said := erase("c-5510"); !strings.Contains(said, "still in 1 check of other instances") {
		t.Errorf("what stays is not reported: %s", said)
	}
	d.person(0, "audit", "verify")
}
