package moltbook

import (
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"

	"continuum/adapters/gate"
	"continuum/adapters/gate/moltbook/moltbooktest"
)

// Connect makes no call, so none of these is contacted.
func TestTheKeyHasOneDestination(t *testing.T) {
	for base, want := range map[string]bool{
		Base: true, Base + "/": true, "http://127.0.0.1:1/api": true,
		"https://moltbook.com/api/v1": false, "http://www.moltbook.com/api/v1": false, "https://www.moltbook.com.x.example/api/v1": false,
		"http://127.0.0.1.x.example": false, "http://127.0.0.1@x.example": false, "moltbook": false,
	} {
		if _, err := Connect(base, gate.Key{}); (err == nil) != want {
			t.Errorf("%s: %v", base, err)
		}
	}
}

func start(t *testing.T) (*moltbooktest.Platform, gate.Transport) {
	platform := moltbooktest.Start()
	t.Cleanup(platform.Close)
	transport, err := Connect(platform.URL, gate.NewKey("k"))
	if err != nil {
		t.Fatal(err)
	}
	return platform, transport
}

func TestConditions(t *testing.T) {
	platform, transport := start(t)
	for _, c := range []struct {
		status int
		body   string
		want   gate.Condition
	}{
		{200, `{"success":true}`, "C1-1"}, {200, `{"success":false}`, "C1-2"}, {410, "", "C1-3"}, {404, "{}", "C1-4"}, {409, "{}", "C1-5"},
		{429, "{}", "C1-6"}, {401, "{}", "C1-7"}, {400, `{"error":"incorrect answer"}`, "C1-8"}, {500, "{}", "C1-9"}, {0, "", "C1-10"},
		{200, "<html>", "C1-10"}, {403, "{}", "C1-R"}, {503, `{"success":true}`, "C1-R"}, {200, `{"success":"true"}`, "C1-R"},
	} {
		platform.Queue(moltbooktest.Verify, moltbooktest.Reply{Status: c.status, Body: c.body})
		if got, _ := transport.Verify(t.Context(), "c", "a"); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestWhereAChallengeIs(t *testing.T) {
	block := func(code string) string {
		return `"verification":{"verification_code":"` + code + `","challenge_text":"t","expires_at":"2026-07-01T00:09:00.5"}`
	}
	for body, want := range map[string]string{
		`{` + block("top") + `,"comment":{` + block("comment") + `},"post":{` + block("post") + `}}`: "post",
		`{` + block("top") + `,"submolt":{` + block("submolt") + `}}`:                                "submolt",
		`{` + block("top") + `,"post":{"verification":null}}`:                                        "top",
		`{"post":{"id":7,"verification":null}}`:                                                      "none",
		`{` + block("") + `}`:                                                                        "doubt",
		`{"verification":"soon"}`:                                                                    "doubt",
		`{"post":{"verification_status":"pending"}}`:                                                 "doubt",
		`[]`: "doubt",
	} {
		w, got := written(gate.Response{Body: []byte(body)}), "none"
		if w.Doubt != "" {
			got = "doubt"
		} else if w.Challenge != nil {
			got = w.Challenge.Code
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestRateLimits(t *testing.T) {
	for want, headers := range map[string]map[string]string{
		`{"limit":30,"remaining":-1,"retry_after_seconds":0,"windows":{"short":{"reset":4}}}`: {
			"x-ratelimit-limit": "30", "X-RateLimit-Remaining": "-1", "x-ratelimit-reset": "1.5", "retry-after": "0", "x-ratelimit-reset-short": "4",
		},
		`{"retry_after_date":"2026-07-01T00:09:00Z"}`: {"retry-after": "Wed, 01 Jul 2026 00:09:00 GMT"},
		`{}`: {"retry-after": "-5"},
	} {
		platform, transport := start(t)
		platform.Queue(moltbooktest.Feed, moltbooktest.Reply{Status: http.StatusTooManyRequests, Headers: headers})
		_, response := transport.Feed(t.Context(), gate.FeedQuery{Submolt: "a&b", Order: "hot"})
		if got, _ := json.Marshal(response.RateLimit); string(got) != want || response.Headers["retry-after"] != headers["retry-after"] {
			t.Errorf("got %s and %v, want %s", got, response.Headers, want)
		}
		if asked := platform.Received(moltbooktest.Feed); len(asked) != 1 || asked[0].Path != "/posts?sort=hot&submolt=a%26b" {
			t.Errorf("it asked %v", asked)
		}
	}
}

func TestWhatTheTransportWillNotCarry(t *testing.T) {
	platform, transport := start(t)
	for _, e := range []gate.Envelope{{ActionID: "dryrun-1", ActionType: gate.Post}, {ActionType: "dm"}, {ActionType: gate.Reply}} {
		e.Payload = gate.Payload{"content": "c"}
		if _, _, err := transport.Write(t.Context(), e); err == nil || platform.Received(moltbooktest.Write) != nil {
			t.Errorf("%+v was carried", e)
		}
	}
}
