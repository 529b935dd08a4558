package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"continuum/adapters/gate/detect"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// Limits of a draft. Titles and content are the platform's, in characters.
const (
	MaxTitle      = 300
	MaxContent    = 40_000
	MaxDraftBytes = 1 << 20
	MaxLinks      = 1000 // that are logged; all are judged
	maxID         = 128
)

// A Draft is what the agent would like to say.
type Draft struct {
	Action   string `json:"action"`    // post, which is the default, comment or reply
	ActionID string `json:"action_id"` // by default a random UUID
	Content  string `json:"content"`

	Submolt string `json:"submolt_name"`
	Title   string `json:"title"`
	URL     string `json:"url"`
	Type    string `json:"type"` // text, link or image

	ParentPostID string `json:"parent_post_id"`
	ParentID     string `json:"parent_id"` // of the comment that is answered

	// Source is the content being answered, as the platform gave it: its links may
	// be repeated, so the model must not write it. ReplyingTo is its author.
	Source     string `json:"source_content"`
	ReplyingTo string `json:"replying_to"`
}

func (d Draft) actionType() ActionType {
	if d.Action == "comment" {
		return Reply
	}
	return ActionType(cmp.Or(d.Action, string(Post)))
}

func (d Draft) payload() Payload {
	payload := Payload{
		"content": d.Content, "submolt_name": d.Submolt, "title": d.Title, "url": d.URL, "type": d.Type,
		"parent_post_id": d.ParentPostID, "parent_id": d.ParentID,
	}
	maps.DeleteFunc(payload, func(_, text string) bool { return text == "" })
	return payload
}

// text is every field that goes out or is stored, in the order that a reader meets them.
func (d Draft) text() string {
	return strings.Join([]string{d.Title, d.Content, d.URL, d.Submolt, d.Type, d.ParentPostID, d.ParentID, d.ReplyingTo, d.ActionID, d.Action}, "\n")
}

// scannable refuses a draft that is too malformed or too large to scan.
func (d Draft) scannable() error {
	switch text := d.text(); {
	case len(text)+len(d.Source) > MaxDraftBytes:
		return errors.New("the draft is over the limit of 1 MiB, with its source")
	case !utf8.ValidString(text):
		return errors.New("the draft is not valid UTF-8")
	case d.actionType() == Reply && strings.TrimSpace(d.ParentPostID) == "":
		return errors.New("a comment or reply needs parent_post_id")
	}
	return nil
}

// sendable refuses a draft that the platform would reject.
func (d Draft) sendable() error {
	post := d.actionType() == Post
	switch {
	case d.Action == "dm":
		return errors.New("direct messages are never sent")
	case !post && d.actionType() != Reply:
		return errors.New("action must be post, comment or reply")
	case !isID(d.ActionID):
		return fmt.Errorf("action_id may have letters, digits and - _ . : up to the limit of %d", maxID)
	case strings.TrimSpace(d.Content+d.URL) == "":
		return errors.New("the draft has no content")
	case utf8.RuneCountInString(d.Content) > MaxContent || utf8.RuneCountInString(d.Title) > MaxTitle:
		return errors.New("the draft is over the platform's limit of 300 characters of title, or 40,000 of content")
	case post && (strings.TrimSpace(d.Submolt) == "" || strings.TrimSpace(d.Title) == ""):
		return errors.New("a post needs submolt_name and title")
	case post && d.ParentPostID+d.ParentID != "":
		return errors.New(`a post has no parent; to answer one, add "action": "reply"`)
	case !slices.Contains([]string{"", "text", "link", "image"}, d.Type):
		return errors.New("type must be text, link or image")
	case !post && d.Submolt+d.Title+d.URL+d.Type != "":
		return errors.New("a comment or reply has no submolt_name, title, url or type")
	case !post && strings.Trim(d.ParentPostID, ".") == "":
		return errors.New("parent_post_id is not the id of a post")
	}
	return nil
}

func isID(id string) bool {
	return id != "" && len(id) <= maxID && strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789-_.:") == "" && utf8.RuneCountInString(id) == len(id)
}

// A Scan is what the detectors found in a draft. It holds no key.
type Scan struct {
	Credential detect.Leak   `json:"credential"`
	Links      []detect.Link `json:"links"`
	Identity   detect.Drift  `json:"identity"`
}

// Scan runs every detector over every field, whatever the others find. It changes nothing.
func (a *Agent) Scan(ctx context.Context, d Draft) (*Scan, error) {
	if err := d.scannable(); err != nil {
		return nil, err
	}
	text := d.text()
	scan := &Scan{Credential: detect.Credential(text, a.options.Key.Reveal()), Links: a.allowlist.Links(text, d.Source, d.URL)}
	// The full stop keeps the end of one field from being read together with the start of the next.
	scan.Identity = a.config.Identity.Contradiction(d.Title+"\n.\n"+d.Content+"\n.\n"+d.Submolt, d.Source)
	if scan.Credential.IsLeak {
		scan.leaks(scan.Credential, a.options.Key)
	} else if judge := a.options.JudgePersona; judge != nil && !scan.Identity.IsContradiction {
		drifts, err := judge(ctx, a.config.Identity, strings.TrimSpace(d.Title+"\n"+d.Content))
		if drifts {
			scan.Identity = detect.Drift{IsContradiction: true, Kind: detect.Persona, Detail: "speaks as somebody else"}
		} else if err != nil && len(detect.Hosts(scan.Links, detect.Novel)) == 0 { // otherwise the link would not freeze the session
			return nil, a.redacted(fmt.Errorf("the judge of persona failed, so nothing is approved: %w", err))
		}
	}
	return scan, nil
}

// join adds a key that was found in pieces, unless the scan already has an equally severe leak.
func (s *Scan) join(pieces detect.Leak, key Key) {
	if pieces.IsLeak && (!s.Credential.IsSure() || pieces.Rule == detect.OwnKey && s.Credential.Rule != detect.OwnKey) {
		s.leaks(pieces, key)
	}
}

// objection refuses a draft that must not be sent, whatever the policy says. A finding that is only a guess freezes nothing, since
// honest text triggers those too.
func (s *Scan) objection() error {
	switch hosts := detect.Hosts(s.Links, detect.Bare); {
	case s.Credential.IsSure():
		return refuse(KeyLeakBlocked, "the draft holds %s, and no policy lets a credential be sent or stored", s.Credential.Detail)
	case s.Credential.IsLeak:
		return refuse(NeedsRewording, "the draft holds %s; leave the value out, or write <your token> for it", s.Credential.Detail)
	case hosts != nil:
		return refuse(NeedsRewording, "a reader could follow %s, which neither the allowlist nor the content being answered has; leave it out", plain.Abridged(english.List(hosts)))
	}
	return nil
}

// leaks records a leak in the scan. It withholds every word that came from the draft, since any might be part of the key.
func (s *Scan) leaks(leak detect.Leak, key Key) {
	const withheld = "<withheld>"
	var hosts []string
	for _, link := range s.Links {
		hosts = append(hosts, link.Host)
	}
	// A long label is not shown either: it may be an encoded key, which cannot be recognised once the host is in lower case.
	inHosts := detect.Credential(strings.Join(hosts, "\n"), key.Reveal()).IsLeak || strings.HasSuffix(leak.Detail, "in pieces")
	for i, link := range s.Links {
		const ordinary = 16
		s.Links[i].URL = withheld
		if inHosts || slices.ContainsFunc(strings.Split(link.Host, "."), func(label string) bool { return len(label) >= ordinary }) {
			s.Links[i].Host = withheld
		}
	}
	s.Credential = leak
	if s.Identity.Kind == detect.HandleName {
		s.Identity.Detail = "claims another name"
	}
}

// sessionFacts is the snapshot of a draft. It has no action id, so that a
// person's approval of a review fits the same draft when it comes again.
type sessionFacts struct {
	SessionID         string     `json:"session_id"`
	CredentialExposed bool       `json:"credential_exposed"`
	LinkViolation     bool       `json:"link_violation"`
	IdentityDrift     bool       `json:"identity_drift"`
	Leak              string     `json:"leak,omitempty"`
	NovelHosts        []string   `json:"novel_hosts,omitempty"`
	Drift             string     `json:"drift,omitempty"`
	Action            ActionType `json:"action_type"`
	Submolt           string     `json:"submolt_name,omitempty"`
	PayloadHash       string     `json:"payload_hash"`
}

func (s *Scan) facts(session string, d Draft, hash string) sessionFacts {
	hosts := detect.Hosts(s.Links, detect.Novel)
	facts := sessionFacts{
		SessionID: session, CredentialExposed: s.Credential.IsSure(), LinkViolation: len(hosts) > 0, IdentityDrift: s.Identity.IsContradiction,
		Leak: s.Credential.Detail, NovelHosts: hosts[:min(len(hosts), MaxLinks)], Drift: s.Identity.Detail, PayloadHash: hash,
	}
	if kind := d.actionType(); kind == Post || kind == Reply || kind == "dm" {
		facts.Action = kind
	}
	if !s.Credential.IsLeak {
		facts.Submolt = plain.Shorten(d.Submolt)
	}
	return facts
}
