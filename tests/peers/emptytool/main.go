// Emptytool is an mcp-go server whose check_governance judges nothing: the least
// that a tool on mcp-go's server can cost.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	address := flag.String("listen", "", "serve HTTP at this address")
	path := flag.String("append", "", "on each call, append 512 bytes to this file and sync it")
	bare := flag.Bool("bare", false, "answer each line without parsing it, so that a large one costs next to nothing")
	flag.Parse()
	if *bare {
		answerEachLine()
		return
	}
	if err := serve(*address, *path); err != nil {
		log.Fatal(err)
	}
}

func answerEachLine() {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(make([]byte, 1<<20), 0); lines.Scan(); {
		start, _, _ := bytes.Cut(lines.Bytes(), []byte(`"method"`))
		fmt.Printf(`%s"result":{"content":[{"type":"text","text":"ok"}]}}`+"\n", start)
	}
}

func serve(address, path string) (err error) {
	var file *os.File
	if path != "" {
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return err
		}
	}
	s := server.NewMCPServer("empty", "1")
	s.AddTool(mcp.NewTool("check_governance"), func(context.Context, mcp.CallToolRequest) (_ *mcp.CallToolResult, err error) {
		if file != nil {
			_, err = file.Write(make([]byte, 512))
			err = errors.Join(err, file.Sync())
		}
		return mcp.NewToolResultText("ok"), err
	})
	if address == "" {
		return server.ServeStdio(s)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "http://%s/mcp\n", listener.Addr())
	return http.Serve(listener, server.NewStreamableHTTPServer(s, server.WithStateLess(true)))
}
