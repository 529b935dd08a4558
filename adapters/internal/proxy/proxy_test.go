package proxy_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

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

func forgiving(edits ...string) func() (*govern.Policy, error) {
	return compiling(twoPayments, append(edits, "{ tool: text }", "{ tool: text errors have no effect }")...)
}

func pay(id int, more string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"pay"%s}}`, id, more)
}

func TestAllButCallsPassesUnchanged(t *testing.T) {
	w := newWire(t, nil)
	w.passes(`{ "jsonrpc":"2.0", "id":9007199254740993, "method":"tools/list", "params":[1.10], "extra":"\ud83d" }`)
	w.answers(`{"id":9007199254740993, "result":{"tools":[{"name":"login", "inputSchema":{"properties":{"password":{"type":"string"}},"required":["password","username"]}}]}}`)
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
	if got := w.forwards("{\"x\":\r" + pay(2, "") + "\r}\r"); strings.Contains(got, "\r") {
		t.Errorf("got %q", got)
	}
}

func TestAnErrorIsCountedUnlessThePolicySaysItHasNoEffect(t *testing.T) {
	for answer, counts := range map[string]bool{
		`"result":{"content":[]}`:           true,
		`"result":{"task":{"taskId":"1"}}`:  true,
		`"result":null`:                     true,
		`"result":{"isError":true}`:         false,
		`"error":{"code":1,"message":"no"}`: false,
		`"error":{"code":1,"message":"no","data":{"continuum":"unanswered"}}`: true,
	} {
		for _, c := range []struct{ forgiven, countErrors bool }{{false, false}, {true, false}, {true, true}} {
			w := newWire(t, func(p *proxy.Proxy) {
				p.CountErrors = c.countErrors
				if c.forgiven {
					p.Gate.LoadPolicy = forgiving()
				}
			})
			w.passes(pay(1, ""))
			w.passes(pay(2, ""))
			w.answers(`{"id":1,` + answer + `}`)
			if counts || c.countErrors || !c.forgiven {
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
	w := newWire(t, func(p *proxy.Proxy) { p.Gate.LoadPolicy = forgiving() })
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
		` when amount > 0 { amount: number }`: `"input.amount"`,
		` when false { amount: number }`:      "<nil>",
		` { amount: text key }`:               `"input.amount"`,
	} {
		if err := (&toolgate.Gate{LoadPolicy: compiling(twoPayments, entity, edit)}).Load(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", edit, err, want)
		}
	}
}

func TestTheCompilerKnowsTheKeysOfACall(t *testing.T) {
	keys := map[string]bool{}
	for field := range reflect.TypeFor[toolcall.Call]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys[key] = true
		}
	}
	if got, want := slices.Sorted(strings.FieldsSeq(program.CallKeys)), slices.Sorted(maps.Keys(keys)); !slices.Equal(got, want) {
		t.Errorf("program.CallKeys has %v, and the document %v", got, want)
	}
}

func TestAProxyFollowsItsStateToANewPolicy(t *testing.T) {
	var state *service.State
	file := forgiving("<= 2", "<= 3")
	read := func() (*govern.Policy, error) { return file() }
	first := newWire(t, func(p *proxy.Proxy) { p.Gate.LoadPolicy, state = read, p.Gate.State })
	first.passes(pay(1, ""))
	file = forgiving()
	second := newWire(t, func(p *proxy.Proxy) { p.Gate.LoadPolicy, p.Gate.State = read, state })
	second.passes(pay(1, ""))
	first.answers(`{"id":1,"error":{"code":1,"message":"no"}}`)
	first.passes(pay(2, ""))
	first.refuses(pay(3, ""), "Two")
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
