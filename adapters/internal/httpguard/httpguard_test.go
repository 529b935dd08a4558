package httpguard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	for host, want := range map[string]bool{
		"127.0.0.1": true, "[::1]:80": true, "LOCALHOST:1": true, "": false, "0.0.0.0": false, "[::]:1": false, "localhost.example": false, "127.0.0.1.example": false,
	} {
		if got := IsLoopback(host); got != want {
			t.Errorf("%q: got %t, want %t", host, got, want)
		}
	}
	if _, err := (Guard{Tokens: []Token{NewToken(" \n")}}).Listen(":0"); err == nil || !strings.Contains(err.Error(), TokenVariable) {
		t.Errorf("got %v, want a refusal that names the token", err)
	}
}

func TestAPasswordIsATokenOnlyForBrowsers(t *testing.T) {
	for _, c := range []struct {
		browsers bool
		password string
		want     int
	}{{true, "sesame", 404}, {true, "sesam", 401}, {true, "", 401}, {false, "sesame", 401}} {
		request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.SetBasicAuth("anyone", c.password)
		Guard{Tokens: []Token{{}, NewToken("sesame")}, Browsers: c.browsers}.Wrap(http.NotFoundHandler()).ServeHTTP(response, request)
		if response.Code != c.want {
			t.Errorf("%+v: got %d", c, response.Code)
		}
	}
}
