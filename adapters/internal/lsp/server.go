package lsp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"continuum/lang"
)

type server struct {
	stream            jsonrpc2.ObjectStream
	started, shutDown bool
	editor            capabilities
	busy              sync.WaitGroup
	turns             chan struct{} // bounds how many compiles run at once

	lock     sync.Mutex
	folders  []string
	open     map[string]*document // by path
	checks   map[string]*check    // the latest of each open document, by path
	included func() map[string]bool
}

// A message is a request, a notification or a response.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *jsonrpc2.Error `json:"error,omitempty"`
}

type pipes struct {
	io.Reader
	io.Writer
}

func (pipes) Close() error { return nil }

// Serve answers one editor until it leaves, and reports whether it asked for a shutdown first.
func Serve(in io.Reader, out io.Writer) (orderly bool, err error) {
	s := &server{
		stream: jsonrpc2.NewBufferedStream(pipes{in, out}, codec{}),
		open:   map[string]*document{}, checks: map[string]*check{}, turns: make(chan struct{}, 2),
	}
	defer s.busy.Wait()
	for {
		var request message
		var malformed *jsonrpc2.Error
		switch err := s.stream.ReadObject(&request); {
		case errors.As(err, &malformed):
			if request.ID == nil {
				request.ID = json.RawMessage("null")
			}
			_ = s.stream.WriteObject(message{Version: "2.0", ID: request.ID, Error: malformed}) // if the editor has gone, the next read says so
			continue
		case errors.Is(err, io.EOF), request.Method == "exit":
			return s.shutDown, nil
		case err != nil:
			return false, fmt.Errorf("the editor's message cannot be read: %w", err)
		case request.Method == "":
			continue
		}
		result, err := s.handle(request)
		if request.ID == nil {
			s.complain(err)
			continue
		}
		response := message{Version: "2.0", ID: request.ID, Result: result}
		if err != nil && !errors.As(err, &response.Error) {
			response.Error = &jsonrpc2.Error{Code: codeRequestFailed, Message: err.Error()}
		}
		if err := s.stream.WriteObject(response); err != nil {
			return false, err
		}
	}
}

func notify[T published | shownMessage](s *server, method string, content T) {
	encoded, _ := json.Marshal(content) // plain data
	// If the editor has gone, the next read says so.
	_ = s.stream.WriteObject(message{Version: "2.0", Method: method, Params: encoded})
}

// complain shows an error that has no request to answer. The protocol's own are dropped, as it asks.
func (s *server) complain(err error) {
	if _, isProtocol := errors.AsType[*jsonrpc2.Error](err); err != nil && !isProtocol {
		notify(s, "window/showMessage", shownMessage{severityError, err.Error()})
	}
}

// survive turns a panic into an error, so that one fault does not end an editor's session.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}

func (s *server) handle(m message) (result json.RawMessage, err error) {
	defer survive(&err)
	var p params
	if m.Params != nil {
		if err := json.Unmarshal(m.Params, &p); err != nil {
			return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
		}
	}
	null := json.RawMessage("null")
	switch {
	case s.shutDown, s.started && m.Method == "initialize":
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: m.Method + " comes too late"}
	case m.Method == "initialize":
		s.start(p)
		return s.editor.offer(), nil
	case !s.started:
		return nil, &jsonrpc2.Error{Code: codeNotInitialised, Message: "initialize must come first"}
	case m.Method == "initialized" && s.editor.Workspace.Watching.Offered:
		return null, s.stream.WriteObject(message{Version: "2.0", ID: json.RawMessage(`"watch"`), Method: "client/registerCapability", Params: json.RawMessage(watchPolicies)})
	case m.Method == "shutdown":
		s.shutDown = true
		return null, nil
	case m.Method == "workspace/didChangeWatchedFiles", strings.HasPrefix(m.Method, "textDocument/did"):
		s.synchronise(m.Method, p)
		return null, nil
	}
	answer := answerer(m.Method)
	if answer == nil {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "there is no method " + m.Method}
	}
	// Only this goroutine changes what is open, so it reads without the lock.
	d := s.open[s.pathOf(p.TextDocument.URI)]
	if d == nil || len(d.Text) > lang.MaxSourceBytes && m.Method != "textDocument/codeAction" {
		return null, nil
	}
	return answer(request{s, newView(s.open), d, p})
}

// A request is about one open document.
type request struct {
	server *server
	*view
	d *document
	params
}

func answerer(method string) func(request) (json.RawMessage, error) {
	switch method {
	case "textDocument/completion":
		return encoded(request.complete)
	case "textDocument/hover":
		return encoded(request.hover)
	case "textDocument/definition":
		return encoded(request.definition)
	case "textDocument/references":
		return encoded(request.references)
	case "textDocument/prepareRename":
		return encoded(request.prepareRename)
	case "textDocument/rename":
		return encoded(request.rename)
	case "textDocument/formatting":
		return encoded(request.format)
	case "textDocument/codeAction":
		return encoded(request.quickFixes)
	case "textDocument/semanticTokens/full":
		return encoded(request.highlight)
	}
	return nil
}

func encoded[T any](answer func(request) (T, error)) func(request) (json.RawMessage, error) {
	return func(r request) (json.RawMessage, error) {
		result, err := answer(r)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}

func (s *server) start(p params) {
	s.started, s.editor = true, p.Capabilities
	for _, folder := range p.WorkspaceFolders {
		s.folders = append(s.folders, pathOf(folder.URI))
	}
	if s.folders == nil && p.RootURI != "" {
		s.folders = []string{pathOf(p.RootURI)}
	}
}

// pathOf finds an open document, whose path may have gained an extension.
func (s *server) pathOf(uri string) string {
	name := pathOf(uri)
	if d := s.open[name+".rift"]; d != nil && d.uri == uri {
		return d.Path
	}
	return name
}

// foldersFor returns where the policies that include a file are looked for.
func (s *server) foldersFor(d *document) []string {
	within := func(folder string) bool { return strings.HasPrefix(d.Path, strings.TrimSuffix(folder, "/")+"/") }
	if slices.ContainsFunc(s.folders, within) || within(unsaved) {
		return s.folders
	}
	return []string{path.Dir(d.Path)}
}

func (s *server) synchronise(method string, p params) {
	s.lock.Lock()
	defer s.lock.Unlock()
	uri, name := p.TextDocument.URI, s.pathOf(p.TextDocument.URI)
	d := s.open[name]
	switch method {
	case "textDocument/didOpen":
		if p.TextDocument.LanguageID == "rift" && path.Ext(name) == "" {
			name += ".rift"
		}
		d = newDocument(uri, name, p.TextDocument.Text)
	case "textDocument/didChange":
		if d == nil || len(p.ContentChanges) == 0 {
			return
		}
		for _, change := range p.ContentChanges {
			if change.Range == nil {
				d = newDocument(uri, name, change.Text)
			} else {
				d = d.replaced(*change.Range, change.Text)
			}
		}
	case "textDocument/didClose":
		delete(s.open, name)
		delete(s.checks, name)
		notify(s, "textDocument/publishDiagnostics", published{URI: uri, Diagnostics: []diagnostic{}})
		d = nil
	default: // something was saved
		s.included, name, d = nil, "", nil
	}
	if d != nil {
		d.version, s.open[name] = p.TextDocument.Version, d
		s.recheck(d)
	}
	for other, last := range s.checks {
		if other != name && (name == "" || last.opened == nil || last.opened[name]) {
			s.recheck(s.open[other])
		}
	}
}
