package tests

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const paymentsVariable = "CONTINUUM_TEST_PAYMENTS"

// With paymentsVariable set, the test program is a payment server, which lists what it pays in that file.
func init() {
	book := os.Getenv(paymentsVariable)
	if book == "" {
		return
	}
	payments := server.NewMCPServer("payments", "1")
	payments.AddTool(mcp.NewTool("look_up"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("shipped"), nil
	})
	payments.AddTool(mcp.NewTool("refund"), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		file, err := os.OpenFile(book, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil || r.GetBool("bank_is_down", false) {
			return mcp.NewToolResultError("the bank is down"), nil
		}
		defer file.Close()
		fmt.Fprintf(file, "%s %v\n", r.GetString("customer", ""), r.GetFloat("amount", 0))
		return mcp.NewToolResultText("paid"), nil
	})
	_ = server.ServeStdio(payments)
	os.Exit(0)
}

// A supportDesk is an agent, behind the proxy, and the state that its people look at.
type supportDesk struct {
	*mcpPipe
	policy, state, book string
}

func (d *supportDesk) startAt(now string) {
	command := exec.Command(binary, "proxy", d.policy, "--state", d.state, "--now", now, "--", os.Args[0])
	command.Env = append(os.Environ(), paymentsVariable+"="+d.book)
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	mcpRun(d.t, command, in.Close)
	d.in, d.out = in, bufio.NewReader(out)
	d.ask(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"agent","version":"1"}}}`)
}

func refundOf(customer, amount string, more ...string) string {
	return mcpCall("refund", append(more, `"customer": "`+customer+`"`, `"amount": `+amount)...)
}

func (d *supportDesk) expect(call, want string) string {
	d.t.Helper()
	reply := d.ask(call)
	if !strings.Contains(reply.line, want) || reply.Result.IsError == (want == "paid" || want == "shipped") {
		d.t.Fatalf("%s: got %s, want %q", call, reply.line, want)
	}
	return reply.line
}

func (d *supportDesk) person(want int, args ...string) string {
	d.t.Helper()
	return continuum(d.t, want, append(args, "--state", d.state)...)
}

// onSchedule returns a run of the schedule that follows the desk's state, and the webhook that it tells.
func (d *supportDesk) onSchedule() (run func(status int), hook *endpoint) {
	hook = newEndpoint(d.t, "")
	config := mcpWrite(d.t, d.t.TempDir(), "continuum.yaml",
		fmt.Sprintf("systems: [{name: refunds, policy: %q, state: %q}]\nnotify: [webhook: %q]", d.policy, d.state, hook.URL))
	return func(status int) { d.t.Helper(); continuum(d.t, status, "run", config) }, hook
}

func newSupportDesk(t *testing.T) *supportDesk {
	folder := t.TempDir()
	policy, _ := filepath.Abs("../examples/refund-proxy/policy.pi")
	return &supportDesk{&mcpPipe{t: t}, policy, filepath.Join(folder, "state.json"), filepath.Join(folder, "paid")}
}

func TestASupportAgentRefundsThroughTheProxy(t *testing.T) {
	d := newSupportDesk(t)
	for month := 1; month <= 4; month++ {
		d.startAt(fmt.Sprintf("2026-%02d-01", month))
		d.expect(refundOf("E", "501"), "DailyCap")
	}
	d.startAt("2026-05-01T09:00:00Z")
	for _, amount := range []string{"150.02", "160.05", "189.93"} {
		d.expect(refundOf("A", amount), "paid")
	}
	d.expect(refundOf("A", "0.01"), "DailyCap: A customer may get 500 a day")
	d.expect(mcpCall("look_up", `"order": 7`), "shipped")

	large := refundOf("B", "250", `"approved": true`)
	review := regexp.MustCompile(`review (\d+)`).FindStringSubmatch(d.expect(large, "waits for a person"))[1]
	d.person(0, "review", "approve", review, "--by", "lead", "--reason", "the parcel was lost")
	d.expect(large, "paid")
	d.expect(large, "waits for a person")

	d.expect(refundOf("C", "200"), "paid")
	d.send(refundOf("C", "200"))
	d.send(strings.Replace(refundOf("C", "200"), `"id": 7`, `"id": 8`, 1))
	if first, second := d.receive(), d.receive(); first.Result.IsError == second.Result.IsError {
		t.Fatalf("want one of two paid:\n%s%s", first.line, second.line)
	}
	d.expect(mcpCall("refund", `"amount": 5`), "customer is the key")
	d.expect(refundOf("C", "-5"), "PositiveAmount")
	d.expect(refundOf("C", "1", `"Amount": 900`), "could not be checked")

	d.expect(refundOf("D", "200", `"bank_is_down": true`), "the bank is down")
	adviser := startMCP(t, t.TempDir(), "--policy", d.policy, "--state", d.state)
	for range 3 {
		if !adviser.check(`"dry_run": true`, `"state": {"tool": "refund", "input": {"customer": "D", "amount": 200}}`).Passed {
			t.Fatal("200 would not pass")
		}
	}
	for _, amount := range []string{"200", "200", "100"} {
		d.expect(refundOf("D", amount), "paid")
	}

	run, hook := d.onSchedule()
	run(3)
	d.expect(refundOf("A", "1"), "DailyCap")
	run(3)
	d.expect(refundOf("A", "2"), `Refund \"A\" is frozen`)
	run(1)
	d.expect(refundOf("E", "10"), "paid")
	run(1)
	// The first is of B's request.
	if a := hook.alerts(); hook.heard() != "alert waiting, alert frozen" || len(a[1].New) != 1 || !strings.Contains(a[1].Text, `Refund "A": frozen since 2026-05-01T09:00:00Z`) {
		t.Errorf("got %+v", a)
	}

	d.startAt("2026-05-02T08:00:00Z")
	frozen := d.person(1, "status", "--frozen")
	if !strings.HasPrefix(frozen, `FROZEN  Refund "A", since 2026-05-01T09:00:00Z, by DailyCap`) || strings.Count(frozen, "  record ") != 3 || strings.Contains(frozen, `"B"`) {
		t.Errorf("got\n%s", frozen)
	}
	d.person(0, "review", "clear", "--key", "A", "--by", "on-call", "--reason", "a duplicate ticket")
	if log := d.person(0, "audit", "show", "--key", "A"); !strings.Contains(log, `by "on-call", because "a duplicate ticket"`) {
		t.Errorf("got\n%s", log)
	}
	if waiting := d.person(3, "review", "list"); !strings.Contains(waiting, `WAITING Refund "B"`) {
		t.Errorf("got\n%s", waiting)
	}
	d.expect(refundOf("A", "50"), "paid")
	d.expect(refundOf("A", "451"), "DailyCap")
	d.expect(refundOf("A", "50"), "paid")
	run(3)
	if hook.heard() != "alert waiting, alert frozen, improved waiting" {
		t.Errorf("got %+v", hook.alerts())
	}

	paid, _ := os.ReadFile(d.book)
	if want := "A 150.02\nA 160.05\nA 189.93\nB 250\nC 200\nC 200\nD 200\nD 200\nD 100\nE 10\nA 50\nA 50\n"; string(paid) != want {
		t.Errorf("paid\n%swant\n%s", paid, want)
	}
	d.person(0, "audit", "verify")
	d.person(0, "audit", "replay", d.policy)
}

func TestAStateThatTheFirstCallDidNotMakeIsStillKeptOutOfGit(t *testing.T) {
	d := newSupportDesk(t)
	d.state = filepath.Join(t.TempDir(), ".continuum", "state.json")
	d.startAt("2026-05-01")
	d.expect(mcpCall("look_up"), "shipped")
	d.expect(refundOf("A", "20"), "paid")
	if _, err := os.Stat(filepath.Join(filepath.Dir(d.state), ".gitignore")); err != nil {
		t.Errorf("git would take the log: %v", err)
	}
}

func TestFiftyCallsThroughFiveProxiesKeepToTheLimit(t *testing.T) {
	first := newSupportDesk(t)
	var desks []*supportDesk
	for range 5 {
		d := &supportDesk{&mcpPipe{t: t}, first.policy, first.state, first.book}
		d.startAt("2026-05-01")
		desks = append(desks, d)
	}
	for i := range 50 {
		desks[i%5].send(strings.Replace(refundOf("A", "20"), `"id": 7`, fmt.Sprintf(`"id": %d`, i+1), 1))
	}
	for i := range 50 {
		desks[i%5].receive()
	}
	if paid, _ := os.ReadFile(first.book); string(paid) != strings.Repeat("A 20\n", 25) {
		t.Errorf("paid\n%s", paid)
	}
}
