// Package alert sends alerts to webhooks, as plain JSON, in Slack's form or in Alertmanager's.
package alert

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"

	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
)

// IDs returns a digest for each channel. A state stores these, since addresses are secret.
func IDs(channels []config.Channel) (ids []string) {
	for _, c := range channels {
		sum := sha256.Sum256(fmt.Append(nil, c.Slack, c.URL))
		ids = append(ids, hex.EncodeToString(sum[:8]))
	}
	return ids
}

var slackMarkup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([!@#]|[A-Za-z][A-Za-z0-9+.-]*:)`) })

// forWebhook escapes Slack's mentions and links in the text, since any webhook may lead to Slack. The lists of problems keep their
// values unchanged.
func forWebhook(a runs.Alert) runs.Alert {
	a.Text = slackMarkup().ReplaceAllString(a.Text, "&lt;$1")
	a.Unlisted = runs.Unlisted{}
	return a
}

type slackMessage struct {
	Text        string       `json:"text"` // for notifications
	Markup      bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

// forSlack uses plain_text alone, so that no value becomes a mention, a link or formatting.
func forSlack(a *runs.Alert) slackMessage {
	m := slackMessage{Text: forSlackText(a.Text)}
	for line := range strings.SplitSeq(a.Text, "\n") { // far fewer than Slack's 50 blocks
		m.Blocks = append(m.Blocks, slackBlock{"section", slackText{Type: "plain_text", Text: forSlackText(line)}})
	}
	return m
}

// forSlackText escapes Slack's three control characters, and keeps within a block's 3,000.
func forSlackText(text string) string {
	const longest = 2990
	var out strings.Builder
	length := 0
	for _, r := range text {
		written, units := string(r), utf16.RuneLen(r)
		if i := strings.IndexRune("&<>", r); i >= 0 {
			written = []string{"&amp;", "&lt;", "&gt;"}[i]
			units = len(written)
		}
		length += units
		if length > longest {
			return out.String() + "…"
		}
		out.WriteString(written)
	}
	return out.String()
}
