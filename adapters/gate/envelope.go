package gate

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

// DryRunPrefix starts the id of a dry run's action. A real action cannot have such an id.
const DryRunPrefix = "dryrun-"

// An ActionType is the kind of a write.
type ActionType string

// The types. A comment is a reply.
const (
	Post  ActionType = "post"
	Reply ActionType = "reply"
)

// A Payload is the fields of a write.
type Payload map[string]string

// Hash is the SHA-256 of the payload as JSON with sorted keys, no spaces and
// only ASCII. No JSON library of Go's writes that form.
func (p Payload) Hash() string {
	text := []byte{'{'}
	for i, name := range slices.Sorted(maps.Keys(p)) {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendASCII(append(appendASCII(text, name), ':'), p[name])
	}
	return digest(string(append(text, '}')))
}

func appendASCII(dst []byte, text string) []byte {
	const special, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	dst = append(dst, '"')
	for _, r := range text {
		if r >= ' ' && r <= '~' && r != '"' && r != '\\' {
			dst = append(dst, byte(r))
		} else if at := strings.IndexRune(special, r); at >= 0 {
			dst = append(dst, '\\', letters[at])
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				dst = fmt.Appendf(dst, `\u%04x`, unit)
			}
		}
	}
	return append(dst, '"')
}

// An Envelope is one approved action. Only Approve makes one that can be sent, since Transmit compares it with the copy in the state.
type Envelope struct {
	ActionID   string     `json:"action_id"`
	ActionType ActionType `json:"action_type"`
	Payload    Payload    `json:"payload,omitempty"`
	// TraceID is the number and hash of the log's record of the check that allowed it.
	TraceID       string    `json:"approval_trace_id"`
	ApprovedAt    time.Time `json:"approval_timestamp"`
	Expiry        time.Time `json:"approval_expiry"`
	ConfigVersion string    `json:"governance_config_version"`
	PayloadHash   string    `json:"payload_hash"`
}

func (e Envelope) fresh(now time.Time, version string) error {
	switch {
	case now.After(e.Expiry):
		return refuse(Expired, "the approval ended at %s; approve the draft again", e.Expiry.Format(time.RFC3339))
	case e.ConfigVersion != version:
		return refuse(ConfigDrift, "the policy, allowlist or configuration has changed since the approval; approve the draft again")
	case e.Payload.Hash() != e.PayloadHash:
		return refuse(PayloadDrift, "the payload is not the one that was approved")
	}
	return nil
}

func (e Envelope) same(other Envelope) bool {
	return e.ActionType == other.ActionType && e.TraceID == other.TraceID && e.ApprovedAt.Equal(other.ApprovedAt) && e.Expiry.Equal(other.Expiry) &&
		e.ConfigVersion == other.ConfigVersion && e.PayloadHash == other.PayloadHash
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// A Simulation is the result of a dry run. It has its own type, so that it cannot be mistaken for a Result.
type Simulation struct {
	Envelope     Envelope     `json:"envelope"`
	Outcome      Outcome      `json:"simulated_outcome"`
	Publication  Publication  `json:"simulated_publication_status"`
	Verification Verification `json:"simulated_verification_status"`
}

// Simulate checks that a dry run's envelope has not expired or changed. It uses no network and no state.
func Simulate(e Envelope, now time.Time, configVersion string) (*Simulation, error) {
	if !strings.HasPrefix(e.ActionID, DryRunPrefix) {
		return nil, fmt.Errorf("the action_id of a dry run must start with %s", DryRunPrefix)
	}
	if err := e.fresh(now, configVersion); err != nil {
		return nil, err
	}
	return &Simulation{e, Success, Published, NotRequired}, nil
}
