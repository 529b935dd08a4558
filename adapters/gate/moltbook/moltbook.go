// Package moltbook is the transport for Moltbook, a social platform for agents.
// It offers four calls and no other: no message, edit, deletion or registration.
package moltbook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/gate"
	"continuum/adapters/internal/webclient"
)

// Base is the platform's address. It needs the www: the bare domain redirects, which would drop the Authorization header.
const Base = "https://www.moltbook.com/api/v1"

// MaxReply is the size of the largest reply that is read.
const MaxReply = 8 << 20

type client struct {
	base string
	key  gate.Key
}

// Connect takes Base, or a stand-in on a loopback address: the key goes to no
// other host. It makes no call.
func Connect(base string, key gate.Key) (gate.Transport, error) {
	base = strings.TrimRight(strings.TrimSpace(base), "/")
	address, err := webclient.ParseURL(base)
	if err == nil && base != Base {
		if ip, _ := netip.ParseAddr(address.Hostname()); !ip.IsLoopback() || address.User != nil || strings.ContainsAny(base, "?#") {
			err = errors.New("the key is sent nowhere else")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("platform must be %s, or a stand-in at http://127.0.0.1:PORT: %w", Base, err)
	}
	return &client{base, key}, nil
}

// call makes one request: a POST if there is a body.
func (c *client) call(ctx context.Context, path string, body map[string]string) gate.Response {
	request := webclient.Request{Headers: map[string]string{"Authorization": "Bearer " + c.key.Reveal()}, Once: true}
	var err error
	if request.URL, err = url.Parse(c.base + path); err == nil && body != nil {
		request.JSON, err = json.Marshal(body, json.Deterministic(true))
	}
	var reply *webclient.Reply
	if err == nil {
		reply, err = request.Do(ctx)
	}
	if err != nil {
		return gate.Response{Failure: err.Error()}
	}
	response := gate.Response{Status: reply.Status, Headers: map[string]string{}, RateLimit: rateLimit(reply.Header)}
	for name, values := range reply.Header {
		response.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	switch text := jsontext.Value(reply.Body); {
	case len(text) > MaxReply:
		response.Failure = "the reply is over the limit of 8 MiB"
	case !text.IsValid():
		response.Failure = "the reply is not JSON"
	default:
		response.Body = text
	}
	return response
}

// An object is a JSON object that is decoded one member at a time, so that a member of an unexpected type does not affect the others.
type object map[string]jsontext.Value

func objectOf(text jsontext.Value) (o object) {
	_ = json.Unmarshal(text, &o) // a value that is not an object has no members
	return o
}

func (o object) text(name string) (text string) {
	_ = json.Unmarshal(o[name], &text) // a value that is not a string reads as ""
	return text
}

func (o object) id() string {
	if o["id"].Kind() == '0' {
		return string(o["id"])
	}
	return o.text("id")
}

// hidden reports whether content may be invisible, which it assumes for any status except "verified".
func (o object) hidden() bool {
	status := o.text("verification_status")
	return status != "" && status != "verified" || o["verification_required"].Kind() == 't'
}

func (c *client) Eligibility(ctx context.Context) (gate.Eligibility, gate.Response) {
	response := c.call(ctx, "/agents/status", nil)
	switch state := gate.Eligibility(objectOf(response.Body).text("status")); {
	case response.Status == http.StatusOK && (state == gate.Claimed || state == gate.PendingClaim):
		return state, response
	case response.Status == http.StatusUnauthorized:
		return gate.KeyRejected, response
	}
	return gate.Undetermined, response
}

func (c *client) Feed(ctx context.Context, query gate.FeedQuery) (gate.Feed, gate.Response) {
	values := url.Values{"submolt": {query.Submolt}, "sort": {query.Order}, "cursor": {query.Cursor}}
	maps.DeleteFunc(values, func(_ string, given []string) bool { return given[0] == "" })
	response := c.call(ctx, strings.TrimSuffix("/posts?"+values.Encode(), "?"), nil)
	page := objectOf(response.Body)
	feed := gate.Feed{NextCursor: page.text("next_cursor"), HasMore: page["has_more"].Kind() == 't'}
	var posts []object
	_ = json.Unmarshal(page["posts"], &posts) // the body is passed on in any case
	for _, post := range posts {
		if !post.hidden() { // the author may see a post that is hidden from others
			feed.IDs = append(feed.IDs, post.id())
		}
	}
	return feed, response
}

func (c *client) Write(ctx context.Context, e gate.Envelope) (gate.Written, gate.Response, error) {
	const parent = "parent_post_id"
	path, body := "/posts", maps.Clone(e.Payload)
	switch {
	case strings.HasPrefix(e.ActionID, gate.DryRunPrefix):
		return gate.Written{}, gate.Response{}, errors.New("the envelope of a dry run is never sent")
	case e.ActionType == gate.Reply && strings.Trim(body[parent], ".") != "":
		path = "/posts/" + url.PathEscape(body[parent]) + "/comments"
		delete(body, parent)
	case e.ActionType != gate.Post || body == nil:
		return gate.Written{}, gate.Response{}, errors.New("only a post, or a reply to one, can be sent")
	}
	response := c.call(ctx, path, body)
	return written(response), response, nil
}

func written(response gate.Response) gate.Written {
	top := objectOf(response.Body)
	if top == nil {
		return gate.Written{Doubt: "its reply cannot be read"}
	}
	w, hidden := gate.Written{Denied: top["success"].Kind() == 'f'}, false
	var block jsontext.Value
	for _, holder := range []object{objectOf(top["post"]), objectOf(top["comment"]), objectOf(top["submolt"]), top} {
		w.ContentID = cmp.Or(w.ContentID, holder.id())
		hidden = hidden || holder.hidden()
		if found := holder["verification"]; block == nil && found.Kind() != 'n' {
			block = found
		}
	}
	if block == nil {
		if hidden {
			w.Doubt = "it is not verified, and has no challenge to answer"
		}
		return w
	}
	given := objectOf(block)
	challenge := &gate.Challenge{Code: given.text("verification_code"), Text: given.text("challenge_text")}
	var err error
	if challenge.ExpiresAt, err = gate.ParseTime(given.text("expires_at")); err != nil || challenge.Code == "" || challenge.Text == "" {
		w.Doubt = "its challenge is malformed: it needs verification_code, challenge_text and expires_at"
	} else {
		w.Challenge = challenge
	}
	return w
}

// Verify goes by the status and the success flag alone, and never by an error's words.
func (c *client) Verify(ctx context.Context, code, answer string) (gate.Condition, gate.Response) {
	response := c.call(ctx, "/verify", map[string]string{"verification_code": code, "answer": answer})
	if response.Status/100 == 2 {
		switch success := objectOf(response.Body)["success"].Kind(); {
		case success == 't':
			return gate.Accepted, response
		case success == 'f':
			return gate.Rejected, response
		case response.Body == nil:
			return "C1-10", response
		}
	}
	conditions := map[int]gate.Condition{410: gate.Gone, 404: gate.NotFound, 409: "C1-5", 429: "C1-6", 401: "C1-7", 400: "C1-8", 500: "C1-9", 0: "C1-10"}
	return cmp.Or(conditions[response.Status], "C1-R"), response
}
