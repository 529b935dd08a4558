// Package httpguard is what every HTTP entry point does before it reads a
// request: it keeps to loopback or asks for a token, and turns away pages of
// other sites.
package httpguard

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

// TokenVariable names the environment variable that holds the callers' token.
const TokenVariable = "CONTINUUM_TOKEN"

// CallTimeout is how long one request may take.
const CallTimeout = 2 * time.Minute

const (
	headerTimeout = 10 * time.Second
	readTimeout   = 30 * time.Second
)

// A Token is kept as its hash, so it cannot be logged. The zero Token is none,
// and nothing matches it.
type Token struct{ digest [sha256.Size]byte }

// NewToken ignores the spaces and line breaks around a token.
func NewToken(text string) Token {
	text = strings.TrimSpace(text)
	if text == "" {
		return Token{}
	}
	return Token{sha256.Sum256([]byte(text))}
}

// CallersToken returns the token in TokenVariable.
func CallersToken() Token { return NewToken(os.Getenv(TokenVariable)) }

// IsSet reports whether there is a token.
func (t Token) IsSet() bool { return t != Token{} }

// Matches takes the same time however much of the token is right.
func (t Token) Matches(given string) bool {
	other := NewToken(given)
	return t.IsSet() && subtle.ConstantTimeCompare(other.digest[:], t.digest[:]) == 1
}

// Bearer returns the bearer token of a request, or "".
func Bearer(r *http.Request) string {
	if scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return given
	}
	return ""
}

// IsLoopback takes HOST or HOST:PORT. It looks no name up: an attacker's name
// can lead to loopback too.
func IsLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	parsed, err := netip.ParseAddr(host)
	return err == nil && parsed.IsLoopback() || strings.EqualFold(host, "localhost")
}

// A Guard says who may call. The zero Guard serves this machine alone.
type Guard struct {
	// Tokens, if any is set, are those of which every request must bear one.
	Tokens []Token
	// Browsers lets a token be the password of basic authentication.
	Browsers bool
}

func (g Guard) needsToken() bool { return slices.ContainsFunc(g.Tokens, Token.IsSet) }

// Listen opens an address. Without a token it must be on loopback.
func (g Guard) Listen(address string) (net.Listener, error) {
	switch _, _, err := net.SplitHostPort(address); {
	case err != nil:
		return nil, errors.New("--listen takes HOST:PORT, such as 127.0.0.1:8765")
	case !g.needsToken() && !IsLoopback(address):
		return nil, fmt.Errorf("other machines could reach %s; listen on 127.0.0.1, or set a token in %s", address, TokenVariable)
	}
	return net.Listen("tcp", address)
}

// Wrap refuses a request before its body is read.
func (g Guard) Wrap(next http.Handler) http.Handler {
	origins, needsToken := http.NewCrossOriginProtection(), g.needsToken()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !needsToken && !IsLoopback(r.Host):
			// A page that rebinds its own name to this address still sends that name.
			http.Error(w, "without a token, the Host must be localhost or a loopback address", http.StatusForbidden)
		case origins.Check(r) != nil:
			http.Error(w, "pages of another origin may not call this server", http.StatusForbidden)
		case needsToken && !g.bearsToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			advice := "send the server's token: Authorization: Bearer TOKEN"
			if g.Browsers {
				w.Header().Add("WWW-Authenticate", `Basic realm="Continuum", charset="UTF-8"`)
				advice += "; in a browser, give it as the password, with any name"
			}
			http.Error(w, advice, http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (g Guard) bearsToken(r *http.Request) bool {
	given := Bearer(r)
	if g.Browsers && given == "" {
		_, given, _ = r.BasicAuth()
	}
	return slices.ContainsFunc(g.Tokens, func(t Token) bool { return t.Matches(given) })
}

// Serve answers what the guard lets through until ctx ends, and then finishes
// the calls in progress.
func (g Guard) Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           g.Wrap(handler),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: CallTimeout, IdleTimeout: CallTimeout,
		MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	return server.Shutdown(grace)
}
