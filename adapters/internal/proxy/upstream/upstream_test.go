package upstream_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/proxy/upstream"
)

// A link is a connection, and what has come out of it.
type link struct {
	upstream.Conn
	t        *testing.T
	messages chan string
	ended    chan error
}

func connect(t *testing.T, log io.Writer, servers ...upstream.Server) *link {
	l := &link{t: t, messages: make(chan string, 100), ended: make(chan error, 1)}
	var err error
	l.Conn, err = upstream.Connect(servers, log, upstream.Handler{Message: func(line []byte) { l.messages <- string(line) }, Ended: func(err error) { l.ended <- err }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Stop)
	return l
}

// ask sends a message, and expects one back for each of the texts, which it must hold.
func (l *link) ask(line string, wanted ...string) {
	l.t.Helper()
	_ = l.Send([]byte(line + "\n"))
	for _, want := range wanted {
		if got := <-l.messages; !strings.Contains(got, want) {
			l.t.Fatalf("%s: got %s, want %s", line, got, want)
		}
	}
}

func shell(t *testing.T, name, script string) upstream.Server {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	return upstream.Server{Name: name, Command: "sh", Args: []string{"-c", script}}
}

func TestAServerThatCanNoLongerAnswerEndsTheConnection(t *testing.T) {
	// The child lasts until the connection's input is closed.
	for script, want := range map[string]string{"exec >&-; read never": "closed its output", "exec 3<&0; cat <&3 & exit 3": "exit status 3"} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			if err := <-connect(t, io.Discard, shell(t, "", script)).ended; !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAServersCredentialIsTakenOutOfItsOutputAndItsLog(t *testing.T) {
	t.Setenv("SHOP_PASS"+"WORD", "q7Lm2Xv9Tb4Zc8Rn")
	server := shell(t, "", `echo "in with $WORD" >&2; echo "{\"said\":\"$WORD\"}"`)
	server.Env = map[string]string{"WORD": "${SHOP_PASSWORD}"}
	if err := server.Prepare(); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	l := connect(t, &log, server)
	l.ask("", `{"said":"[REDACTED:credential]"}`)
	l.Stop()
	if got := log.String(); got != "in with [REDACTED:credential]\n" {
		t.Errorf("got %q", got)
	}
}

func TestAHubKeepsItsServersApartAndOutlivesOne(t *testing.T) {
	// The first makes a request, and echoes its answer. The second answers for the first, and ends.
	l := connect(t, io.Discard,
		shell(t, "a", `read call; echo '{"id":1,"method":"roots/list"}'; read answer; echo "{\"id\":1,\"result\":[$call,$answer]}"; read more`),
		shell(t, "b", `read call; echo '{"id":1,"result":"forged"}'`))
	l.ask(`{"id":1,"method":"tools/call","params":{"name":"a__x__y"}}`, `{"id":"a:1","method":"roots/list"}`)
	l.ask(`{"id":2,"method":"tools/call","params":{"name":"b__x"}}`, "b: the server has ended")
	l.ask(`{"id":3,"method":"tools/call","params":{"name":"x"}}`, "SERVER__NAME")
	l.ask(`{"id":"a:1","result":{}}`, `{"name":"x__y"}},{"id":1,"result":{}}]`)
}

func TestARemoteServerIsFollowedThroughABrokenStreamAndALostSession(t *testing.T) {
	var session atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch message := mcpwire.Parse(body); {
		case message.Method == "initialize":
			w.Header().Set("Mcp-Session-Id", strconv.FormatInt(session.Add(1), 10))
			fmt.Fprint(w, "{\"id\":0,\n\"result\":{}}")
		case r.Header.Get("Mcp-Session-Id") != strconv.FormatInt(session.Load(), 10):
			http.NotFound(w, r)
		case message.Method == "moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case r.Header.Get("Last-Event-ID") == "first":
			w.Header().Set("Content-Type", mcpwire.EventStream)
			fmt.Fprint(w, "data: {\"id\":1,\r\ndata: \"result\":\"resumed\"}\r\n\r\n")
		default:
			w.Header().Set("Content-Type", mcpwire.EventStream)
			if message.Method == "resumable" {
				fmt.Fprint(w, "id: first\nretry: 1\ndata:\n\n")
			}
		}
	}))
	defer server.Close()
	l := connect(t, io.Discard, upstream.Server{URL: server.URL})
	l.ask(`{"id":0,"method":"initialize"}`, `{"id":0, "result":{}}`)
	l.ask(`{"id":1,"method":"resumable"}`, "resumed")
	l.ask(`{"id":1,"method":"broken"}`, `"data":{"continuum":"unanswered"}`)
	l.ask(`{"id":1,"method":"moved"}`, "307")
	session.Add(1)
	l.ask(`{"id":1,"method":"resumable"}`, "list_changed", "resumed")
}

func TestAConfigurationIsReadOrRefusedWithItsCause(t *testing.T) {
	t.Setenv("GIVEN", "yes")
	for servers, want := range map[string]string{
		`"a": {"command": "x", "args": ["${GIVEN}", "${env:GIVEN}", "${UNSET_HERE:-no}"], "autoApprove": []}, // a comment` + "\r\n": "[yes yes no]",
		`"a": {"url": "http://127.0.0.1/", "headers": {"K": "${UNSET_HERE}"}}`:                                                       `"UNSET_HERE" is not set`,
		`"a": {"url": "http://127.0.0.1/", "headers": {"K": "a\nb"}}`:                                                                "does not allow",
		`"a": {"url": "http://127.0.0.1/", "type": "sse"}`:                                                                           "Streamable HTTP",
		`"a": {"comand": "x"}`:                         `either "command" or "url"`,
		`"a": {"command": "x", "args": "y"}`:           "/mcpServers/a/args",
		`"a__b": {"command": "x"}`:                     "part of tools' names",
		`"a": {"command": "x"}, "a": {"command": "y"}`: "repeated",
		`"a": {"command": "x", "disabled": true}`:      "no server",
	} {
		path := filepath.Join(t.TempDir(), "servers.json")
		if err := os.WriteFile(path, []byte("\ufeff{\"mcpServers\": {"+servers+"}}"), 0o600); err != nil {
			t.Fatal(err)
		}
		if read, err := upstream.ReadConfig(path); !strings.Contains(fmt.Sprint(read, err), want) {
			t.Errorf("%s: got %v, %v, want %s", servers, read, err, want)
		}
	}
}
