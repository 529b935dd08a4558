package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

// A hub makes several servers look like one. It sends a request to the server
// that it is for, or asks them all and joins their answers.
type hub struct {
	Handler
	servers []Server
	members []*member
	log     io.Writer
	joining sync.WaitGroup

	mutex     sync.Mutex
	routed    map[string]route   // by id, the client's requests that one server is answering
	tasks     map[string]*member // by task id
	resources map[string]*member // by URI, or URI template
	streams   map[string]bool    // by id, the subscriptions that no server has acknowledged yet
	closing   bool
}

// A member is one of a hub's servers.
type member struct {
	Conn
	name string
	own  *mcpwire.Requester

	// These are guarded by the hub's mutex.
	ended    error
	unlisted error // why its tools could not be listed
}

type route struct {
	id jsontext.Value
	to *member
}

func connectHub(servers []Server, log io.Writer, handler Handler) (Conn, error) {
	h := &hub{Handler: handler, servers: servers, log: log,
		routed: map[string]route{}, tasks: map[string]*member{}, resources: map[string]*member{}, streams: map[string]bool{}}
	for _, server := range servers {
		m := &member{name: server.Name}
		m.own = mcpwire.NewRequester(func(line []byte) error { return m.Send(line) })
		h.members = append(h.members, m)
	}
	for i, m := range h.members {
		conn, err := Connect(servers[i:i+1], log, Handler{func(line []byte) { h.receive(m, line) }, func(err error) { h.lose(m, err) }})
		if err != nil {
			h.Stop()
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
		m.Conn = conn
	}
	return h, nil
}

func (h *hub) Send(line []byte) error {
	message, err := mcpwire.ReadObject(line)
	if err != nil {
		return err
	}
	switch method := mcp.MCPMethod(message.Text("method")); {
	case method == "":
		// See receive for the form of the id.
		name, id, _ := strings.Cut(message.Text("id"), ":")
		if m := h.named(name); m != nil && jsontext.Value(id).IsValid() {
			message["id"] = jsontext.Value(id)
			_ = m.Send(message.Line()) // a server that has gone needs no answer
		}
	case message["id"] == nil:
		h.notify(method, message)
	case method == mcp.MethodToolsCall || method == mcp.MethodPromptsGet:
		h.sendByName(message, "params", "name")
	case method == mcp.MethodCompletionComplete && message.At("params", "ref", "name") != nil:
		h.sendByName(message, "params", "ref", "name")
	case method == mcp.MethodSubscriptionsListen:
		h.mutex.Lock()
		h.streams[mcpwire.IDKey(message["id"])] = true
		h.mutex.Unlock()
		h.broadcast(line)
	case message.At("params", "taskId") != nil:
		h.mutex.Lock()
		owner := h.tasks[message.Object("params").Text("taskId")]
		h.mutex.Unlock()
		h.sendTo(owner, message)
	case method == mcp.MethodInitialize: // what follows it must wait
		h.join(method, message)
	default:
		h.joining.Go(func() { h.join(method, message) })
	}
	return nil
}

func (h *hub) named(name string) *member {
	if at := slices.IndexFunc(h.members, func(m *member) bool { return m.name == name }); at >= 0 {
		return h.members[at]
	}
	return nil
}

func (h *hub) broadcast(line []byte) {
	for _, m := range h.members {
		_ = m.Send(line) // its end is reported by itself
	}
}

// notify tells only the server that has a request of its cancellation.
func (h *hub) notify(method mcp.MCPMethod, message mcpwire.Object) {
	key := mcpwire.IDKey(message.At("params", "requestId"))
	h.mutex.Lock()
	cancelled, isRouted := h.routed[key]
	h.mutex.Unlock()
	if method == mcp.MethodNotificationCancelled && isRouted {
		_ = cancelled.to.Send(message.Line())
	} else {
		h.broadcast(message.Line())
	}
}

func (h *hub) sendByName(message mcpwire.Object, path ...string) {
	name, _ := jsontext.AppendUnquote(nil, message.At(path...)) // what is not text leads nowhere
	server, own := Route(h.servers, string(name))
	if server == nil {
		err := fmt.Errorf("there is no %s; a name here is SERVER%sNAME", plain.Quoted(string(name)), separator)
		h.Message(mcpwire.ErrorLine(message["id"], mcp.INVALID_PARAMS, err))
		return
	}
	message.Set(mcpwire.Encode(own), path...)
	h.sendTo(h.named(server.Name), message)
}

func (h *hub) sendTo(m *member, message mcpwire.Object) {
	id := message["id"]
	if m == nil {
		h.Message(mcpwire.ErrorLine(id, mcp.INVALID_PARAMS, errors.New("none of the servers has this task or resource")))
		return
	}
	h.mutex.Lock()
	err := m.ended
	if message.Text("method") == string(mcp.MethodToolsCall) {
		err = cmp.Or(err, m.unlisted) // nothing has checked this tool's definition
	}
	if err == nil {
		h.routed[mcpwire.IDKey(id)] = route{id, m}
	}
	h.mutex.Unlock()
	if err != nil {
		h.Message(mcpwire.ErrorLine(id, mcp.INTERNAL_ERROR, fmt.Errorf("%s: %w", m.name, err)))
	} else if err := m.Send(message.Line()); err != nil && h.claim(m, id, "") {
		h.Message(LostAnswer(id, fmt.Errorf("%s: %w", m.name, err)))
	}
}

// claim reports whether a request is this server's to answer. If the answer starts a task, that is the server's too.
func (h *hub) claim(m *member, id jsontext.Value, task string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	key := mcpwire.IDKey(id)
	if h.routed[key].to != m {
		return false
	}
	delete(h.routed, key)
	if task != "" {
		h.tasks[task] = m
	}
	return true
}

func (h *hub) receive(m *member, line []byte) {
	message, err := mcpwire.ReadObject(line)
	if err != nil || len(line) > mcpwire.MaxMessageBytes {
		if flawed := mcpwire.Parse(line); flawed.Method == "" && h.claim(m, flawed.ID, "") {
			h.Message(LostAnswer(flawed.ID, fmt.Errorf("%s: its answer cannot be read: %w", m.name, cmp.Or(flawed.Flaw, err))))
		} else {
			fmt.Fprintf(h.log, "continuum: %s sent a line that is not a message: %s\n", m.name, plain.Quoted(scrub.Text(string(line))))
		}
		return
	}
	// Two servers may use one id, so the client sees it behind the server's name.
	named := func(id jsontext.Value) jsontext.Value { return mcpwire.Encode(m.name + ":" + string(id)) }
	switch method := mcp.MCPMethod(message.Text("method")); {
	case m.own.Receive(message):
	case method == "":
		if h.claim(m, message["id"], TaskStarted(message.Object("result"))) {
			h.Message(line)
		}
	case message["id"] != nil:
		message["id"] = named(message["id"])
		h.Message(message.Line())
	case method == mcp.MethodNotificationCancelled:
		message.Set(named(message.At("params", "requestId")), "params", "requestId")
		h.Message(message.Line())
	case method != mcp.MethodNotificationSubscriptionsAcknowledged || h.acknowledge(message):
		h.Message(line)
	}
}

// TaskStarted returns the id of the task that a result starts or describes, or "".
func TaskStarted(result mcpwire.Object) string {
	return cmp.Or(result.Object("task").Text("taskId"), result.Text("taskId"))
}

// acknowledge reports whether this is a subscription's first acknowledgement.
func (h *hub) acknowledge(message mcpwire.Object) bool {
	key := mcpwire.IDKey(message.At("params", "_meta", mcp.MetaKeySubscriptionID))
	h.mutex.Lock()
	defer h.mutex.Unlock()
	isFirst := h.streams[key]
	delete(h.streams, key)
	return isFirst
}

// lose answers for a server that has ended. The others go on.
func (h *hub) lose(m *member, cause error) {
	m.own.End()
	h.mutex.Lock()
	m.ended = cmp.Or(cause, errors.New("the server has ended"))
	var lost []jsontext.Value
	for key, r := range h.routed {
		if r.to == m {
			lost = append(lost, r.id)
			delete(h.routed, key)
		}
	}
	isLast, closing := !slices.ContainsFunc(h.members, func(m *member) bool { return m.ended == nil }), h.closing
	h.mutex.Unlock()
	failure := fmt.Errorf("%s: %w", m.name, m.ended)
	for _, id := range lost {
		h.Message(LostAnswer(id, failure))
	}
	if !closing {
		fmt.Fprintln(h.log, "continuum:", failure)
	}
	if isLast && closing {
		h.Ended(nil)
	} else if isLast {
		h.Ended(errors.New("every server has ended"))
	}
}

func (h *hub) close() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.closing = true
}

func (h *hub) CloseInput() {
	h.close()
	go func() {
		h.joining.Wait()
		for _, m := range h.members {
			m.CloseInput()
		}
	}()
}

func (h *hub) Stop() {
	h.close()
	var stopping sync.WaitGroup
	for _, m := range h.members {
		if m.Conn != nil {
			stopping.Go(m.Stop)
		}
	}
	stopping.Wait()
}
