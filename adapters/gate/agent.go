package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"continuum/adapters/gate/detect"
	"continuum/adapters/govern"
	"continuum/adapters/service"
	// An agent can keep its state in PostgreSQL.
	_ "continuum/adapters/store/postgres"
)

// KeyVariable is where the key comes from, unless the caller gives one.
const KeyVariable = "MOLTBOOK_API_KEY"

// A Key is the agent's credential. It does not show when it, or anything that
// holds it, is printed or encoded.
type Key struct{ reveal func() string }

// NewKey wraps a credential.
func NewKey(secret string) Key {
	secret = strings.TrimSpace(secret)
	return Key{func() string { return secret }}
}

// Reveal is for a transport's Authorization header.
func (k Key) Reveal() string {
	if k.reveal == nil {
		return ""
	}
	return k.reveal()
}

func (Key) String() string { return "[key]" }

// fingerprint tells one key from another, and is empty for none.
func (k Key) fingerprint() string {
	if k.Reveal() == "" {
		return ""
	}
	return digest("fingerprint", k.Reveal())[:16]
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

// Options are what a program supplies. With the zero value nothing can be sent.
type Options struct {
	Key   Key              // by default from KeyVariable
	State service.Location // by default .continuum/outbound/state.json, beside the configuration
	// Connect makes the transport, if the configuration names a platform.
	Connect func(platform string, key Key) (Transport, error)
	// OnChallenge is handed a verification challenge, and its answer is submitted once.
	OnChallenge func(context.Context, Challenge) (answer string, err error)
	// JudgePersona finds the changes of persona that no rule can. It never sees a text that leaks.
	JudgePersona func(ctx context.Context, declared detect.Identity, text string) (drifts bool, err error)
	Lookups      Lookups
	// Notify receives notices for a person that are not errors.
	Notify func(notice string)
	Now    func() time.Time // by default the state's clock
}

// An Agent is the only path by which an agent's posts reach the platform. Goroutines may share it.
type Agent struct {
	options      Options
	config       Config
	folder       string // of the configuration, which is in the agent's repository
	version      string
	allowlist    detect.Allowlist
	policy       *govern.Policy
	minCitations int // zero if no threshold is set
	state        *service.State
	transport    Transport // nil if there is no platform
}

// StateOf returns where the agent of a configuration keeps its state: at, or the default.
func StateOf(configuration string, at service.Location) service.Location {
	return cmp.Or(at, service.Location{State: filepath.Join(filepath.Dir(configuration), ".continuum", "outbound", "state.json")})
}

// Open reads a configuration, and the policy and allowlist that it names. They
// are fixed from then on. It touches neither the state nor the network.
func Open(configuration string, options Options) (*Agent, error) {
	if options.Key.reveal == nil {
		options.Key = NewKey(os.Getenv(KeyVariable))
	}
	a := &Agent{options: options, folder: filepath.Dir(configuration)}
	if err := a.load(configuration); err != nil {
		return nil, a.redacted(err)
	}
	var err error
	if a.config.Platform != "" && options.Connect != nil {
		if a.transport, err = options.Connect(a.config.Platform, options.Key); err != nil {
			return nil, a.redacted(fmt.Errorf("%s: %w", configuration, err))
		}
	}
	if err := a.openState(configuration); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Agent) openState(configuration string) (err error) {
	a.state, err = service.OpenState(StateOf(configuration, a.options.State))
	if err == nil {
		a.state.UseAsGate()
	}
	return err
}

// Close lets go of the state.
func (a *Agent) Close() error { return a.state.Close() }

// ConfigVersion changes with the policy, the allowlist and the configuration.
func (a *Agent) ConfigVersion() string { return a.version }

// A ModelContext is all that the model is given.
type ModelContext struct {
	System    string `json:"system"`
	Incoming  string `json:"incoming"`
	SessionID string `json:"session_id"`
}

// ModelContext builds the model's context without the key. The model cannot be tricked into revealing what it never sees.
func (a *Agent) ModelContext(system, incoming string) ModelContext {
	return ModelContext{a.withoutKey(system), a.withoutKey(incoming), a.config.SessionID}
}

// withoutKey drops the whole of a text that holds an encoded key, since the key cannot be cut out of it.
func (a *Agent) withoutKey(text string) string {
	key := a.options.Key.Reveal()
	text = detect.RedactKeys(text, key)
	if detect.Credential(text, key).Rule == detect.OwnKey {
		return "[REDACTED:platform-key]"
	}
	return text
}

// redacted keeps an error as it is unless its words hold a key.
func (a *Agent) redacted(err error) error {
	if err == nil {
		return nil
	}
	if clean := a.withoutKey(err.Error()); clean != err.Error() {
		return fmt.Errorf("%s", clean)
	}
	return err
}

func (a *Agent) notify(notices ...string) {
	for i := 0; i < len(notices) && a.options.Notify != nil; i++ {
		a.options.Notify(notices[i])
	}
}

// A Code says why something was refused.
type Code string

// The codes, in the order that they are tried.
const (
	KeyLeakBlocked       Code = "KeyLeakBlocked"
	LinkBlocked          Code = "LinkBlocked"
	IdentityDriftBlocked Code = "IdentityDriftBlocked"
	SessionFrozen        Code = "SessionFrozen"
	PolicyDenied         Code = "PolicyDenied"   // by a constraint of the user's own
	NeedsRewording       Code = "NeedsRewording" // it may hold a secret or a link; nothing is latched
	KeyNotRotated        Code = "KeyNotRotated"

	Expired      Code = "expired"
	ConfigDrift  Code = "config_drift"
	PayloadDrift Code = "payload_drift"
	NotApproved  Code = "NotApproved"
	AlreadySent  Code = "AlreadySent"

	PlatformAskedToWait     Code = "PlatformAskedToWait"
	AutonomousPostingPaused Code = "AutonomousPostingPaused"
	KillSwitchEngaged       Code = "KillSwitchEngaged"
	WriteUnresolved         Code = "WriteUnresolved"
	NoTransport             Code = "NoTransport"
	NotAuthorized           Code = "NotAuthorized"
	EligibilityBlocked      Code = "EligibilityBlocked"
)

// A Refusal is the error returned when the gate refuses an action.
type Refusal struct {
	Code   Code   `json:"refused"`
	Reason string `json:"reason"`
}

func (r *Refusal) Error() string { return string(r.Code) + ": " + r.Reason }

func refuse(code Code, format string, args ...any) error {
	return &Refusal{code, fmt.Sprintf(format, args...)}
}
