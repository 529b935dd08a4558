package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// packetOf names its documents a.md, b.md and so on.
func packetOf(texts ...string) *Packet {
	p := &Packet{Question: "What must happen first?"}
	for i, text := range texts {
		p.Documents = append(p.Documents, Document{Name: fmt.Sprintf("%c.md", 'a'+i), Text: &text})
	}
	return p
}

// claimOf reads "subject|predicate|object", with "!" in front if it is negative.
func claimOf(quote, frame string) ProposedClaim {
	frame, negated := strings.CutPrefix(frame, "!")
	parts := strings.Split(frame, "|")
	c := ProposedClaim{DocumentName: "a.md", Quote: quote, Kind: "observed", Frame: Frame{parts[0], parts[1], parts[2]}, Polarity: positive}
	if negated {
		c.Polarity = negative
	}
	if c.Object == "" {
		c.Arity = "intransitive"
	}
	return c
}

// namesOf has a line and a mention for each "name", "name|id" or "name|id|type".
func namesOf(names ...string) *Packet {
	var text string
	var mentions []ProposedMention
	for i, name := range names {
		parts := strings.Split(name+"||", "|")
		line := fmt.Sprintf("<%d> %s (%s) waits.", i, parts[0], parts[1])
		text += line + "\n"
		mentions = append(mentions, ProposedMention{DocumentName: "a.md", Quote: line, Mention: parts[0], ExplicitID: parts[1], Type: cmp.Or(parts[2], "character")})
	}
	p := packetOf(text)
	p.Mentions = mentions
	return p
}

func compiled(t testing.TB, p *Packet) *Reply {
	t.Helper()
	reply, err := Compile(p)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func codesOf(r *Reply) string {
	return strings.Join(append(each(r.Rejected, func(r *Rejection) string { return r.Code }), each(r.Reviewed.Invalid, func(d InvalidDecision) string { return d.Code })...), " ")
}

func refusalOf(p *Packet) string {
	_, err := Compile(p)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code
	}
	return ""
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func jsonOf[T any](t testing.TB, v T) string {
	t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
