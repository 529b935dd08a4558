package postgres_test

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"continuum/adapters/store/postgres"
)

// behindTLS returns a place that is reached only by TLS, and the file of its certificate, which names 127.0.0.1.
func behindTLS(t *testing.T, p place) (secured place, certificate string) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	certificate = filepath.Join(t.TempDir(), "root.crt")
	must(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", p.url.Host)
		if err != nil {
			return
		}
		defer server.Close()
		const requestForTLS = 8
		_, _ = io.CopyN(io.Discard, client, requestForTLS)
		_, _ = io.WriteString(client, "S")
		inside := tls.Server(client, &tls.Config{Certificates: issuer.TLS.Certificates})
		go func() { _, _ = io.Copy(inside, server) }()
		_, _ = io.Copy(server, inside)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	secured = p
	secured.url.Host = listener.Addr().String()
	return secured, certificate
}

func TestTLSIsVerifiedAsTheURLSays(t *testing.T) {
	p, certificate := behindTLS(t, newSystem(t))
	trusted := "sslmode=verify-full&sslrootcert=" + url.QueryEscape(certificate)
	for i, options := range []string{"", "sslmode=require", trusted, trusted + "&gssencmode=disable&keepalives=1&keepalives_idle=30&sslcompression=0"} {
		p.url.RawQuery = options
		wantCount(t, count(t, p.open(t), 1), i+1)
	}
	p.url.RawQuery = "sslmode=verify-full"
	wantError(t, look(p.open(t)), "certificate")
	p.url.RawQuery, p.url.Host = trusted, strings.Replace(p.url.Host, "127.0.0.1", "localhost", 1)
	wantError(t, look(p.open(t)), "not localhost")
}

func TestSafetyThatTheDriverLacksIsRefused(t *testing.T) {
	for _, option := range []string{"sslcrl=revoked.pem", "gssencmode=require", "ssl_min_protocol_version=TLSv1.3"} {
		_, err := postgres.New("postgres://h/d?"+option, "name")
		wantError(t, err, "is not supported")
	}
}
