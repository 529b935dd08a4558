package alert

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf16"

	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
)

func TestOnlyAPostThatSucceedsIsADelivery(t *testing.T) {
	var strayed, limited atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/to-a-login":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/to-another-host":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "/limited-for-long":
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		case "/limited-once":
			w.Header().Set("Retry-After", "1")
			if !limited.Swap(true) {
				w.WriteHeader(http.StatusTooManyRequests)
			}
		}
	}))
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for path, arrives := range map[string]bool{"/plain": true, "/limited-once": true, "/limited-for-long": false, "/to-a-login": false, "/to-another-host": false} {
		address, _ := url.Parse(server.URL + path)
		if err := Send(ctx, config.Channel{URL: address}, new(runs.Alert)); (err == nil) != arrives || err != nil && strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if strayed.Load() {
		t.Error("a redirect took the alert to another host")
	}
}

func TestSlackTextKeepsWithinABlockAndSplitsNoEscape(t *testing.T) {
	for piece, ending := range map[string]string{"<": "&lt;…", "😀": "😀…"} {
		if got := forSlackText(strings.Repeat(piece, 4000)); len(utf16.Encode([]rune(got))) > 3000 || !strings.HasSuffix(got, ending) {
			t.Errorf("%s: got %d bytes, ending in %s", piece, len(got), got[len(got)-10:])
		}
	}
}

func TestPlainTextMentionsNobodyIfSlackReadsIt(t *testing.T) {
	const values = "<!channel> <@U1> <#C1> <https://a.test|bank>"
	a := runs.Alert{Text: values + " 1 < 2, 3 <= 4 & <b>", New: []runs.Problem{{Detail: values}}}
	got := forWebhook(a)
	if want := "&lt;!channel> &lt;@U1> &lt;#C1> &lt;https://a.test|bank> 1 < 2, 3 <= 4 & <b>"; got.Text != want || got.New[0].Detail != values {
		t.Errorf("got %+v, want the text %s", got, want)
	}
}
