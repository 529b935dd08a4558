package proxy_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/govern"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/proxy"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/service"
	"continuum/lang/program"
)

const twoPayments = `domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
entity Pay when tool == "pay" { tool: text }
constraint Two { priority: high on_violation: flag rule: Pay must satisfy count_over(true) <= 2 }
enforce { entity: Pay constraints: [Two] }`

// compiling compiles a policy, after replacing each old text with its new one.
func compiling(policy string, edits ...string) func() (*govern.Policy, error) {
	return func() (*govern.Policy, error) {
		return service.Load("p.pi", service.LoadOptions{Source: []byte(strings.NewReplacer(edits...).Replace(policy))})
	}
}

// A wire lets a test be both the client and the server of a proxy.
type wire struct {
	testing.TB
	client, server           io.Writer
	clientHears, serverHears *bufio.Reader
}

func newWire(t testing.TB, adjust func(*proxy.Proxy)) *wire {
	state, _ := service.OpenState(service.Location{State: filepath.Join(t.TempDir(), "state.json")})
	p := &proxy.Proxy{Gate: &toolgate.Gate{LoadPolicy: compiling(twoPayments), State: state}, Log: io.Discard}
	if adjust != nil {
		adjust(p)
	}
	if err := p.Gate.Load(); err != nil {
		t.Fatal(err)
	}
	fromClient, client := io.Pipe()
	clientHears, toClient := io.Pipe()
	fromServer, server := io.Pipe()
	serverHears, toServer := io.Pipe()
	done := make(chan error)
	go func() { done <- p.Relay(fromClient, toClient, fromServer, toServer) }()
	t.Cleanup(func() {
		_, _ = client.Close(), server.Close()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return &wire{t, client, server, bufio.NewReader(clientHears), bufio.NewReader(serverHears)}
}

func carry(from io.Writer, to *bufio.Reader, line string) string {
	go fmt.Fprintln(from, line)
	heard, _ := to.ReadString('\n')
	return strings.TrimSuffix(heard, "\n")
}

func (w *wire) passes(line string) {
	w.Helper()
	if got := carry(w.client, w.serverHears, line); got != line {
		w.Fatalf("the server got %s, want %s", got, line)
	}
}

func (w *wire) answers(line string) {
	w.Helper()
	if got := carry(w.server, w.clientHears, line); got != line {
		w.Fatalf("the client got %s, want %s", got, line)
	}
}

func (w *wire) refuses(line, why string) {
	w.Helper()
	if got := carry(w.client, w.clientHears, line); !strings.Contains(got, why) {
		w.Fatalf("%.200s: got %.300s, want %q", line, got, why)
	}
}

func pay(id int, more string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"pay"%s}}`, id, more)
}

func TestAllButCallsPassesUnchanged(t *testing.T) {
	w := newWire(t, nil)
	w.passes(`{ "jsonrpc":"2.0", "id":9007199254740993, "method":"tools/list", "params":[1.10], "extra":"\ud83d" }`)
	w.answers(`{"id":9007199254740993, "result":{"tools":[{"inputSchema":{"pass` + `word":"q7Lm2Xv9Tb4Zc8Rn"}}]}}`)
	w.answers(`{"jsonrpc":"2.0","id":1,"method":"roots/list"}`)
	w.passes(`{"jsonrpc":"2.0","id":1,"result":{"roots":[]}}`)
	w.passes(`{"jsonrpc":"2.0","method":"notifications/cancelled"}`)
}

func TestNoCallReachesTheServerUnjudged(t *testing.T) {
	w := newWire(t, nil)
	w.passes(pay(1, ""))
	for line, why := range map[string]string{
		"[" + pay(2, "") + "]": "batches",
		`{"id":2,"method":"ping","method":"tools/call","params":{"name":"pay"}}`: "repeated",
		`{"id":2,"Method":"tools/call","params":{"name":"pay"}}`:                 "must be written",
		`{"id":2,"method":"tools/call","params":{"name":"ls","Name":"pay"}}`:     "must be written",
		`{"method":"tools/call","params":{"name":"pay"}}`:                        "needs an id",
		`{"id":2,"method":"tools/call","params":["pay"]}`:                        "needs params",
		`{"id":1.0,"method":"ping"}`:                                             "still in progress",
		pay(2, "") + pay(3, ""):                                                  "not valid JSON",
		pay(2, `,"x":"`+strings.Repeat("x", mcpwire.MaxMessageBytes)+`"`):        "32 MiB",
	} {
		w.refuses(line, why)
	}
	if got := carry(w.client, w.serverHears, "{\"x\":\r"+pay(2, "")+"\r}\r"); strings.Contains(got, "\r") {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAnErrorTakesACallOutOfTheCount(t *testing.T) {
	for answer, counts := range map[string]bool{
		`"result":{"content":[]}`:           true,
		`"result":{"task":{"taskId":"1"}}`:  true,
		`"result":null`:                     true,
		`"result":{"isError":true}`:         false,
		`"error":{"code":1,"message":"no"}`: false,
	} {
		for _, countErrors := range []bool{false, true} {
			w := newWire(t, func(p *proxy.Proxy) { p.CountErrors = countErrors })
			w.passes(pay(1, ""))
			w.passes(pay(2, ""))
			w.answers(`{"id":1,` + answer + `}`)
			if counts || countErrors {
				w.refuses(pay(3, ""), "Two")
			} else {
				w.passes(pay(3, ""))
			}
		}
	}
}

func TestACallThatNeedsMoreInputCountsOnce(t *testing.T) {
	w := newWire(t, nil)
	w.passes(pay(1, ""))
	w.passes(pay(2, ""))
	w.answers(`{"id":2,"result":{"resultType":"input_required","requestState":"s"}}`)
	w.refuses(pay(3, `,"requestState":"s","arguments":{"other":1}`), "Two")
	w.passes(pay(4, `,"requestState":"s"`))
	w.refuses(pay(5, `,"requestState":"s"`), "Two")
}

func TestCallsThatAreAlikePauseApart(t *testing.T) {
	w := newWire(t, nil)
	for id := range 2 {
		w.passes(pay(id, `,"arguments":{"a":1,"b":2}`))
		w.answers(fmt.Sprintf(`{"id":%d,"result":{"resultType":"input_required","requestState":"s"}}`, id))
	}
	w.passes(pay(3, `,"requestState":"s","arguments":{"a":1,"b":2}`))
	w.passes(pay(4, `,"requestState":"s","arguments":{"b":2, "a":1}`))
	w.refuses(pay(5, `,"requestState":"s","arguments":{"a":1,"b":2}`), "Two")
}

func TestAPausedCallDoesNotOutliveAFreeze(t *testing.T) {
	w := newWire(t, func(p *proxy.Proxy) { p.Gate.LoadPolicy = compiling(twoPayments, "flag", "freeze") })
	w.passes(pay(1, ""))
	w.passes(pay(2, ""))
	w.answers(`{"id":2,"result":{"resultType":"input_required","requestState":"s"}}`)
	w.refuses(pay(3, ""), "frozen")
	w.refuses(pay(4, `,"requestState":"s"`), "frozen")
}

func TestACancelledCallMayHaveHadItsEffect(t *testing.T) {
	w := newWire(t, nil)
	w.passes(pay(1, ""))
	w.passes(pay(2, ""))
	w.passes(`{"method":"notifications/cancelled","params":{"requestId":2}}`)
	w.answers(`{"id":2,"error":{"code":0,"message":"Request cancelled"}}`)
	w.refuses(pay(3, ""), "Two")
}

func TestAnEntityWithNoWhenTakesEveryCall(t *testing.T) {
	const every = `
entity Any { tool: text }
constraint Three { priority: high on_violation: flag rule: Any must satisfy count_over(true) <= 3 }
enforce { entity: Any constraints: [Three] }`
	for _, edits := range [][]string{nil, {` when tool == "pay"`, "", "<= 2", "<= 9"}} {
		w := newWire(t, func(p *proxy.Proxy) { p.Gate.LoadPolicy = compiling(twoPayments+every, edits...) })
		w.passes(pay(1, ""))
		w.passes(`{"id":2,"method":"tools/call","params":{"name":"ls"}}`)
		w.passes(`{"id":3,"method":"tools/call","params":{"name":"ls"}}`)
		w.refuses(pay(4, ""), "Three")
	}
}

func TestAPolicyThatNoCallCouldMeetIsRefused(t *testing.T) {
	const entity = ` when tool == "pay" { tool: text }`
	for edit, want := range map[string]string{
		` when amount > 0 { amount: number }`:                     `"input.amount"`,
		` when amount > 0 { amount: number from "Input.amount" }`: "<nil>",
		` when false { amount: number }`:                          "<nil>",
		` { amount: text key }`:                                   `"input.amount"`,
	} {
		if err := (&toolgate.Gate{LoadPolicy: compiling(twoPayments, entity, edit)}).Load(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", edit, err, want)
		}
	}
}

func TestTheCompilerKnowsTheKeysOfACall(t *testing.T) {
	document, _ := toolcall.Place{}.MCP("s", "server", "tool", nil).JSON()
	var keys map[string]jsontext.Value
	if err := json.Unmarshal(document, &keys); err != nil {
		t.Fatal(err)
	}
	if got, want := slices.Sorted(strings.FieldsSeq(program.CallKeys)), slices.Sorted(maps.Keys(keys)); !slices.Equal(got, want) {
		t.Errorf("program.CallKeys has %v, and the document %v", got, want)
	}
}

func TestAProxyFollowsItsStateToANewPolicy(t *testing.T) {
	var state *service.State
	file := compiling(twoPayments, "<= 2", "<= 3")
	read := func() (*govern.Policy, error) { return file() }
	first := newWire(t, func(p *proxy.Proxy) { p.Gate.LoadPolicy, state = read, p.Gate.State })
	first.passes(pay(1, ""))
	file = compiling(twoPayments)
	second := newWire(t, func(p *proxy.Proxy) { p.Gate.LoadPolicy, p.Gate.State = read, state })
	second.passes(pay(1, ""))
	first.answers(`{"id":1,"error":{"code":1,"message":"no"}}`)
	first.passes(pay(2, ""))
	first.refuses(pay(3, ""), "Two")
}

func TestSecretsAreTakenOutOfWhatTheServerSays(t *testing.T) {
	token := "gh" + "p_" + strings.Repeat("k3Jq9ZxT7mWb", 3)
	w := newWire(t, nil)
	w.passes(pay(1, ""))
	w.passes(`{"id":2,"method":"resources/read"}`)
	for _, line := range []string{
		`{"id":1,"result":{"content":[{"text":"%s"}],"structuredContent":{"t":"%[1]s"}}}`,
		`{"id":2,"error":{"message":"%s"}}`,
		`{"id":99,"result":{"text":"%s"}}`,
		`{"method":"notifications/message","params":{"data":"%s"}}`,
		`not JSON: %s`,
	} {
		if got := carry(w.server, w.clientHears, fmt.Sprintf(line, token)); strings.Contains(got, token) || !strings.Contains(got, "REDACTED") {
			t.Errorf("got %s", got)
		}
	}
}

func TestAShadowProxyRefusesNothing(t *testing.T) {
	var log strings.Builder
	w := newWire(t, func(p *proxy.Proxy) { p.Gate.Shadow, p.Log = true, &log })
	for id := range 3 {
		w.passes(pay(id, ""))
	}
	if got := log.String(); !strings.Contains(got, `continuum: would refuse "pay": Two`) {
		t.Errorf("got %q", got)
	}
}
