package upstream

import (
	"bytes"
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/webclient"
)

const (
	// acceptTimeout is how long a server has to accept a message that it need not answer, or the handshake.
	acceptTimeout = 30 * time.Second
	// resumeWait is the pause before a stream is opened again, unless the server names one.
	resumeWait = time.Second
)

// A remote is a server on Streamable HTTP. mcp-go's client is not used, since it
// links that library's server, whose start-up every command would pay for.
type remote struct {
	Handler
	address *url.URL
	headers map[string]string
	client  *http.Client
	ctx     context.Context
	cancel  context.CancelFunc
	posts   sync.WaitGroup
	stop    sync.Once

	renewing sync.Mutex
	running  sync.Map // by id, the context.CancelFunc of each request

	mutex            sync.Mutex
	session, version string
	handshake        [][]byte             // to repeat if the server forgets the session
	mirrored         map[string]*mcp.Tool // those with arguments that go in headers too
}

func connectRemote(server Server, handler Handler) (Conn, error) {
	address, err := webclient.ParseURL(server.URL)
	if err != nil {
		return nil, err
	}
	r := &remote{Handler: handler, address: address, headers: server.Headers, mirrored: map[string]*mcp.Tool{}}
	r.client = &http.Client{
		Transport: http.DefaultTransport.(*http.Transport).Clone(),
		// A redirect would take the headers elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r, nil
}

// Send waits for what later messages depend on: the handshake, and notifications.
func (r *remote) Send(line []byte) error {
	line = bytes.Clone(line)
	message := mcpwire.Parse(line)
	switch {
	case r.ctx.Err() != nil:
		return mcpwire.ErrEnded
	case message.Method == mcp.MethodInitialize:
		r.keepHandshake(line)
		ctx, cancel := context.WithTimeout(r.ctx, acceptTimeout)
		defer cancel()
		r.request(ctx, message, line)
	case message.Method != "" && message.HasID():
		r.start(message, line)
	default:
		r.notify(message, line)
	}
	return nil
}

func (r *remote) keepHandshake(line []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	const steps = 2
	if len(r.handshake) < steps {
		r.handshake = append(r.handshake, line)
	}
}

func (r *remote) start(message *mcpwire.Message, line []byte) {
	ctx, cancel := context.WithCancel(r.ctx)
	key := mcpwire.IDKey(message.ID)
	if message.IsModern() {
		r.running.Store(key, cancel)
	}
	run := func() {
		defer cancel()
		defer r.running.Delete(key)
		r.request(ctx, message, line)
	}
	if message.Method == mcp.MethodSubscriptionsListen { // it never ends by itself
		go run()
	} else {
		r.posts.Go(run)
	}
}

func (r *remote) notify(message *mcpwire.Message, line []byte) {
	// From revision 2026-07-28, closing a request's stream is what cancels it.
	if cancel, found := r.running.Load(mcpwire.IDKey(message.Params.Cancelled)); found && message.Method == mcp.MethodNotificationCancelled {
		cancel.(context.CancelFunc)()
		return
	}
	ctx, cancel := context.WithTimeout(r.ctx, acceptTimeout)
	defer cancel()
	if response, err := r.post(ctx, message, line); err == nil { // nobody waits for an answer to it
		_ = response.Body.Close()
	}
	if message.Method == mcp.MethodNotificationInitialized {
		r.keepHandshake(line)
		go r.listen()
	}
}

// request always gives the handler an answer.
func (r *remote) request(ctx context.Context, message *mcpwire.Message, line []byte) {
	response, err := r.post(ctx, message, line)
	if err == nil && response.StatusCode == http.StatusNotFound && response.Request.Header.Get(mcp.HeaderSessionID) != "" {
		_ = response.Body.Close() // the server has forgotten the session, and has carried nothing out
		if err = r.renew(ctx, response.Request.Header.Get(mcp.HeaderSessionID)); err == nil {
			response, err = r.post(ctx, message, line) //nolint:bodyclose // await closes it
		}
	}
	if err == nil {
		err = r.await(ctx, message, response, r.Message)
	}
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err // the rest quotes the address, which may hold a secret
	}
	if err != nil {
		r.Message(LostAnswer(message.ID, fmt.Errorf("%s: %w", r.address.Host, err)))
	}
}

// renew repeats the handshake, unless another request already has.
func (r *remote) renew(ctx context.Context, forgotten string) error {
	r.renewing.Lock()
	defer r.renewing.Unlock()
	r.mutex.Lock()
	handshake, current := r.handshake, r.session
	r.mutex.Unlock()
	if current != forgotten {
		return nil
	}
	for _, line := range handshake {
		message := mcpwire.Parse(line)
		if !message.HasID() {
			r.notify(message, line)
			continue
		}
		response, err := r.post(ctx, message, line)
		if err == nil {
			err = r.await(ctx, message, response, func([]byte) {}) // the client has had its answer
		}
		if err != nil {
			return err
		}
	}
	// The server may have been replaced, so its tools are checked again.
	r.Message(mcpwire.NotificationLine(mcp.MethodNotificationToolsListChanged, nil))
	return nil
}

func (r *remote) newRequest(ctx context.Context, method string, body []byte) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, method, r.address.String(), bytes.NewReader(body)) // the address has been parsed
	request.Header.Set("User-Agent", "continuum")
	for name, value := range r.headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Accept", "application/json, "+mcpwire.EventStream)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.session != "" {
		request.Header.Set(mcp.HeaderSessionID, r.session)
	}
	if r.version != "" {
		request.Header.Set(mcp.HeaderProtocolVersion, r.version)
	}
	return request
}

func (r *remote) post(ctx context.Context, message *mcpwire.Message, line []byte) (*http.Response, error) {
	request := r.newRequest(ctx, http.MethodPost, line)
	request.Header.Set("Content-Type", "application/json")
	if message.Method == mcp.MethodInitialize {
		request.Header.Del(mcp.HeaderSessionID)
	}
	if message.IsModern() {
		request.Header.Set(mcp.HeaderProtocolVersion, message.Params.Meta.ProtocolVersion)
		whole, _ := mcpwire.ReadObject(line)
		params := stdjson.RawMessage(whole["params"])
		r.mutex.Lock()
		tool := r.mirrored[message.Params.Name]
		r.mutex.Unlock()
		for name, value := range mcp.StandardHeaders(message.Params.Meta.ProtocolVersion, message.Method, params) {
			request.Header.Set(name, value)
		}
		if tool != nil && message.IsCall() {
			for name, value := range mcp.GenerateParamHeaders(tool, params) {
				request.Header.Set(name, value)
			}
		}
	}
	return r.client.Do(request)
}

// await delivers the messages of a response, up to the answer to a request.
func (r *remote) await(ctx context.Context, request *mcpwire.Message, response *http.Response, deliver func([]byte)) error {
	answered, session := false, response.Header.Get(mcp.HeaderSessionID)
	visit := func(data []byte) bool {
		message, _ := mcpwire.ReadObject(data)
		answered = message["method"] == nil && mcpwire.IDKey(message["id"]) == mcpwire.IDKey(request.ID)
		if answered {
			r.learn(request.Method, message, session)
		}
		deliver(mcpwire.OneLine(data))
		return !answered
	}
	if !isEventStream(response) {
		answer, err := readAnswer(response, request.ID)
		if err == nil {
			visit(answer)
		}
		return err
	}
	resumption := mcpwire.Resumption{Wait: resumeWait}
	for {
		before := resumption.LastID
		err := resumption.ReadEvents(response.Body, visit)
		_ = response.Body.Close()
		if answered {
			return nil
		}
		if resumption.LastID == before || errors.Is(err, mcpwire.ErrTooLarge) {
			return cmp.Or(err, errors.New("the stream ended before its answer"))
		}
		if response, err = r.reopen(ctx, resumption); err != nil {
			return err
		}
	}
}

func isEventStream(response *http.Response) bool {
	contentType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return response.StatusCode == http.StatusOK && contentType == mcpwire.EventStream
}

// readAnswer reads a response that is not a stream.
func readAnswer(response *http.Response, id jsontext.Value) ([]byte, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, mcpwire.MaxMessageBytes+1))
	message, _ := mcpwire.ReadObject(body)
	status := fmt.Sprintf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch {
	case err != nil:
		return nil, err
	case len(body) > mcpwire.MaxMessageBytes:
		return nil, mcpwire.ErrTooLarge
	case message["method"] == nil && mcpwire.IDKey(message["id"]) == mcpwire.IDKey(id):
		return body, nil
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return nil, errors.New(status + "; check the headers that the proxy is given for it")
	case response.StatusCode/100 == 3:
		return nil, errors.New(status + "; give the address that it leads to")
	case response.StatusCode/100 == 4 && message.Object("error") != nil: // refused before its id was read
		message["id"] = id
		return message.Line(), nil
	}
	return nil, errors.New(status + ", with no JSON-RPC answer")
}

// learn keeps what later requests need from an answer.
func (r *remote) learn(method mcp.MCPMethod, answer mcpwire.Object, session string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if method == mcp.MethodInitialize {
		r.session, r.version = session, answer.Object("result").Text("protocolVersion")
	}
	if method != mcp.MethodToolsList {
		return
	}
	for _, definition := range answer.Object("result").List("tools") {
		tool, _ := mcpwire.ReadObject(definition)
		r.mirrored[tool.Text("name")] = mcpwire.MirroredTool(tool)
	}
}

var errNoStream = errors.New("the server does not open its stream again")

// reopen opens a stream after its pause, from its last event if it had one.
func (r *remote) reopen(ctx context.Context, from mcpwire.Resumption) (*http.Response, error) {
	if within(min(from.Wait, acceptTimeout), ctx.Done()) {
		return nil, ctx.Err()
	}
	request := r.newRequest(ctx, http.MethodGet, nil)
	if from.LastID != "" {
		request.Header.Set(mcp.HeaderLastEventID, from.LastID)
	}
	response, err := r.client.Do(request)
	if err == nil && !isEventStream(response) {
		_ = response.Body.Close()
		return nil, errNoStream
	}
	return response, err
}

// listen carries the messages that belong to no request, if the server has a stream for them.
func (r *remote) listen() {
	var from mcpwire.Resumption
	for r.ctx.Err() == nil {
		response, err := r.reopen(r.ctx, from)
		from.Wait = max(from.Wait, resumeWait)
		if errors.Is(err, errNoStream) {
			return
		} else if err != nil {
			continue
		}
		_ = from.ReadEvents(response.Body, func(data []byte) bool { // however it ends, it is opened again
			r.Message(mcpwire.OneLine(data))
			return true
		})
		_ = response.Body.Close()
	}
}

func (r *remote) CloseInput() {
	go func() {
		r.posts.Wait()
		r.Stop()
	}()
}

func (r *remote) Stop() {
	r.stop.Do(func() {
		r.cancel()
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		if request := r.newRequest(ctx, http.MethodDelete, nil); request.Header.Get(mcp.HeaderSessionID) != "" {
			if response, err := r.client.Do(request); err == nil { // a session that is not deleted expires
				_ = response.Body.Close()
			}
		}
		r.client.CloseIdleConnections()
		go r.Ended(nil)
	})
}
