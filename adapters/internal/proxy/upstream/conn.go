package upstream

import (
	"bytes"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/internal/mcpwire"
)

// A Conn is a connection to a server. Goroutines may share it.
type Conn interface {
	// Send keeps nothing of the line.
	Send(line []byte) error
	// CloseInput says that nothing more will be sent. Answers may still come.
	CloseInput()
	// Stop ends the connection, and returns once its processes have gone.
	Stop()
}

// A Handler receives what a server sends.
type Handler struct {
	// Message may be called by several goroutines, and must not keep the line.
	Message func(line []byte)
	// Ended is called once, with nil if the server ended well.
	Ended func(error)
}

// Connect starts or reaches the servers. What they write to stderr goes to log, without its secrets.
func Connect(servers []Server, log io.Writer, handler Handler) (Conn, error) {
	if len(servers) > 1 {
		return connectHub(servers, log, handler)
	}
	server, receive := servers[0], handler.Message
	if len(server.secrets) > 0 {
		handler.Message = func(line []byte) { receive(server.withoutSecrets(line)) }
	}
	if server.URL != "" {
		return connectRemote(server, handler)
	}
	return startProcess(server, log, handler)
}

// separator stands between a server's name and that of its tool or prompt.
const separator = "__"

// Route returns the server that a client's name for a tool or a prompt leads to,
// and that server's own name for it. The server is nil if there is none.
func Route(servers []Server, name string) (server *Server, own string) {
	if len(servers) == 1 {
		return &servers[0], name
	}
	for i := range servers {
		if own, found := strings.CutPrefix(name, servers[i].Name+separator); found {
			return &servers[i], own
		}
	}
	return nil, name
}

// lostMark tells the errors that are made here from a server's own.
const lostMark = `{"continuum":"unanswered"}`

// LostAnswer is the error for a request whose answer will never come.
func LostAnswer(id jsontext.Value, cause error) []byte {
	answer, _ := mcpwire.ReadObject(mcpwire.ErrorLine(id, mcp.INTERNAL_ERROR, cause))
	answer.Set(jsontext.Value(lostMark), "error", "data")
	return answer.Line()
}

// IsLost reports whether an answer is a LostAnswer. The server may have carried out the request.
func IsLost(answer mcpwire.Object) bool {
	return bytes.Equal(answer.At("error", "data"), []byte(lostMark))
}
