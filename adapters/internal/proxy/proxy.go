package proxy

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/govern"
	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/lang/plain"
)

// A Proxy puts a gate in front of another MCP server. It judges each tools/call,
// takes the secrets out of results, and passes all else on as it came.
type Proxy struct {
	Gate    *toolgate.Gate
	Place   toolcall.Place
	Session string
	// CountErrors says that a call which ends in an error may still have had an effect.
	CountErrors bool
	Log         io.Writer // for a person
	// Precedents, unless it is nil, adds up to Decisions of them to the result of a call that touches their files.
	Precedents *decisions.Precedents
	Decisions  int

	client    *mcpwire.LineWriter
	prefix    string   // of this process's call ids
	gateFiles []string // with their links resolved, which takes dozens of system calls

	mutex    sync.Mutex
	calls    int
	inFlight map[string]*flight // by request id
	paused   []*flight          // calls that the server wants more input for, oldest first
	redacted map[string]bool    // files that the agent has seen with markers in them
	ignored  map[string]bool    // tools that no entity has taken
}

// A flight is a request that the server has not yet answered.
type flight struct {
	method mcp.MCPMethod
	// Of a tools/call:
	id        string
	call      *toolcall.Call
	recorded  bool // some entity took it
	awaited   bool
	cancelled bool
	brought   []decisions.Summary
}

// Relay carries messages until the server's output ends. When the client's input
// ends, it closes toServer.
func (p *Proxy) Relay(fromClient io.Reader, toClient io.Writer, fromServer io.Reader, toServer io.WriteCloser) error {
	p.client, p.prefix = mcpwire.NewLineWriter(toClient), rand.Text()
	p.inFlight, p.redacted, p.ignored = map[string]*flight{}, map[string]bool{}, map[string]bool{}
	p.gateFiles, p.Place.GateFiles = p.Place.MCP("", "", "", nil).GateFiles, nil
	go func() {
		defer toServer.Close()
		_ = mcpwire.EachLine(fromClient, func(line []byte) error { return p.forward(line, toServer) }) // the server's end tells
	}()
	err := mcpwire.EachLine(fromServer, func(line []byte) error { return p.client.Write(p.returned(line)) })
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, f := range slices.AppendSeq(p.paused, maps.Values(p.inFlight)) {
		if f.recorded {
			p.Gate.SettleSoon(f.id, govern.Unsure)
		}
	}
	return errors.Join(err, p.Gate.Flush())
}

// members is a JSON object, with its values as they were written.
type members map[string]jsontext.Value

func membersOf(text []byte) (m members, err error) {
	err = json.Unmarshal(text, &m, jsontext.AllowInvalidUTF8(true))
	return m, err
}

func (m members) text(key string) string {
	text, _ := jsontext.AppendUnquote(nil, m[key]) // what is not text is ""
	return string(text)
}

// exactly refuses a key that a lenient server would take for one of these.
func (m members) exactly(keys ...string) error {
	for given := range m {
		for _, key := range keys {
			if given != key && strings.EqualFold(given, key) {
				return fmt.Errorf("the key %s must be written %q", plain.Quoted(given), key)
			}
		}
	}
	return nil
}

// requestKey is the same however an id is spelled.
func requestKey(id jsontext.Value) string {
	key := id.Clone()
	_ = key.Canonicalize() // if it cannot be, it stands as it is
	return string(key)
}

// forward sends a client's message on, or answers it. What cannot be read in
// just one way is never sent, since the server might read a call in it.
func (p *Proxy) forward(line []byte, server io.Writer) error {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	var message members
	err := mcpwire.ErrTooLarge
	if len(line) <= mcpwire.MaxMessageBytes {
		if message, err = membersOf(line); err != nil {
			err = mcpwire.FlawOf(err)
			if jsontext.Value(line).Kind() == '[' {
				err = errors.New("the proxy takes no batches; send each message by itself")
			}
		} else {
			err = message.exactly("id", "method", "params")
		}
	}
	if err != nil {
		return p.client.Write(mcpwire.Parse(line).Refuse(mcp.INVALID_REQUEST, err).Line)
	}
	if refusal := p.admit(message, line); refusal != nil {
		return p.client.Write(refusal)
	}
	// Some servers end a line at a carriage return, which in JSON is only space.
	if bytes.IndexByte(line, '\r') >= 0 || !bytes.HasSuffix(line, []byte("\n")) {
		line = append(bytes.ReplaceAll(bytes.TrimRight(line, "\r\n"), []byte("\r"), []byte(" ")), '\n')
	}
	_, err = server.Write(line)
	return err
}

// admit returns nil for a message that may go to the server, and else the answer to it.
func (p *Proxy) admit(message members, line []byte) (refusal []byte) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	f, r := &flight{method: mcp.MCPMethod(strings.ToLower(strings.TrimSpace(message.text("method"))))}, &mcpwire.Message{ID: message["id"]}
	key, isCall := requestKey(r.ID), f.method == mcp.MethodToolsCall
	switch {
	case message["method"] != nil && message["method"].Kind() != '"':
		return r.Refuse(mcp.INVALID_REQUEST, errors.New("a method is text")).Line
	case isCall && !r.HasID():
		return r.Refuse(mcp.INVALID_REQUEST, errors.New("a tools/call needs an id")).Line
	case f.method == mcp.MethodNotificationCancelled:
		// A cancelled call may still be answered, and then its ending matters.
		params, _ := membersOf(message["params"])
		if key := requestKey(params["requestId"]); p.inFlight[key] != nil && p.inFlight[key].id != "" {
			p.inFlight[key].cancelled = true
		} else {
			delete(p.inFlight, key)
		}
		return nil
	case f.method == "" || !r.HasID():
		return nil
	case p.inFlight[key] != nil:
		return r.Refuse(mcp.INVALID_REQUEST, errors.New("a request with this id is still in progress")).Line
	}
	if isCall {
		if reason := p.judge(f, message["params"]); reason != "" {
			return mcpwire.Parse(line).Reply(mcp.NewToolResultError("Continuum refused this call, and it was not made.\n" + reason)).Line
		}
	}
	p.inFlight[key] = f
	return nil
}

// judge returns why a call is refused, or "".
func (p *Proxy) judge(f *flight, parameters jsontext.Value) (reason string) {
	params, err := membersOf(parameters)
	if err != nil || params.text("name") == "" {
		return "A tools/call needs params, with the name of a tool."
	}
	tool := params.text("name")
	if err := params.exactly("name", "arguments"); err != nil {
		return err.Error()
	}
	call := p.Place.MCP(p.Session, "", tool, params["arguments"])
	call.GateFiles = p.gateFiles
	if at := slices.IndexFunc(call.Writes, func(path string) bool { return p.redacted[path] }); at >= 0 && bytes.Contains(params["arguments"], []byte(scrub.MarkerStart)) {
		return fmt.Sprintf("It would put a redaction marker in %s, in place of a secret that you were not shown. Edit only the lines that have none.", plain.Quoted(call.Writes[at]))
	}
	f.call = call
	if (params["requestState"] != nil || params["inputResponses"] != nil) && p.resume(f) {
		return ""
	}
	p.calls++
	f.id = p.prefix + strconv.Itoa(p.calls)
	if p.Precedents != nil {
		f.brought = toolgate.DecisionsAbout(p.Precedents, call, p.Decisions)
	}
	decision, err := p.Gate.Judge(toolgate.Request{Call: call, ID: f.id, Watched: true})
	if err != nil {
		reason = "It could not be judged: " + strings.Join(service.Explain(err), "\n")
	} else {
		reason, f.recorded, f.awaited = decision.Reason, decision.Record != 0, decision.Awaited
		p.tell(tool, decision)
	}
	if reason != "" && p.Gate.Shadow {
		fmt.Fprintf(p.Log, "continuum: would refuse %s: %s\n", plain.Quoted(scrub.Text(tool)), reason)
		return ""
	}
	return reason
}

// resume makes f the paused call that it repeats, with the input that the server
// asked for. It reports false if f must be judged as a new one.
func (p *Proxy) resume(f *flight) bool {
	at := slices.IndexFunc(p.paused, func(earlier *flight) bool {
		return earlier.call.Tool == f.call.Tool && canonical(earlier.call.Input) == canonical(f.call.Input)
	})
	if at < 0 {
		return false
	}
	earlier := p.paused[at]
	p.paused = slices.Delete(p.paused, at, at+1)
	if !p.Gate.MayResume(earlier.id) {
		p.Gate.SettleSoon(earlier.id, govern.Unsure)
		return false
	}
	*f = *earlier
	return true
}

// canonical ignores spacing and the order of keys, and keeps numbers as they are written.
func canonical(arguments jsontext.Value) string {
	sorted := arguments.Clone()
	_ = sorted.Format(jsontext.ReorderRawObjects(true)) // if it cannot be, it stands as it is
	return string(sorted)
}

func (p *Proxy) tell(tool string, decision *govern.Decision) {
	const mostIgnored = 1000
	for _, notice := range decision.Notices {
		fmt.Fprintln(p.Log, "continuum:", plain.Escaped(notice))
	}
	if decision.Review != 0 {
		fmt.Fprintf(p.Log, "continuum: a call to %s waits for a person: continuum review approve %d --state %s --by NAME --reason TEXT\n",
			plain.Quoted(scrub.Text(tool)), decision.Review, plain.Escaped(p.Gate.State.Name))
	}
	if len(decision.Results) == 0 && !p.ignored[tool] && len(p.ignored) < mostIgnored {
		p.ignored[tool] = true
		fmt.Fprintf(p.Log, "continuum: no entity of the policy takes this call to %s, so it goes through\n", plain.Quoted(scrub.Text(tool)))
	}
}
