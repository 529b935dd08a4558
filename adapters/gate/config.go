package gate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/gate/conduct"
	"continuum/adapters/gate/detect"
	"continuum/adapters/internal/input"
	"continuum/lang/packs"
	"continuum/lang/plain"
)

// The entities of the policy, and that of the kill switch, which is in no policy.
const (
	sessionEntity    = "MoltbookSession"
	profileEntity    = "MoltbookAgentProfile"
	killSwitchEntity = "KillSwitch"
)

// MaxValidity is the longest that an approval or a GO-2 lasts.
const MaxValidity = 24 * time.Hour

// A Config is the file that people edit. Its paths are relative to it.
type Config struct {
	Version   int             `json:"version"`
	AgentID   string          `json:"agent_id"` // by default the handle
	SessionID string          `json:"session_id"`
	Identity  detect.Identity `json:"identity"`
	Policy    string          `json:"policy"`
	Allowlist string          `json:"allowlist"`
	Checklist string          `json:"checklist"`
	// Platform is the transport's address. With none, nothing touches the network.
	Platform        string              `json:"platform"`
	ApprovalSeconds *int                `json:"approval_seconds"`
	Citation        *conduct.Parameters `json:"citation_parameters"`
}

func (c *Config) fillIn() {
	c.Version, c.ApprovalSeconds = cmp.Or(c.Version, 1), cmp.Or(c.ApprovalSeconds, new(300))
	c.AgentID, c.SessionID = conduct.Handle(cmp.Or(c.AgentID, c.Identity.Handle)), cmp.Or(c.SessionID, "moltbook-session")
	c.Policy, c.Allowlist, c.Checklist = cmp.Or(c.Policy, "outbound.pi"), cmp.Or(c.Allowlist, "allowlist.json"), cmp.Or(c.Checklist, "GO.md")
}

func (c *Config) check() error {
	switch {
	case conduct.Handle(c.Identity.Handle) == "":
		return errors.New("identity.handle is blank; give the name that the agent posts under")
	case c.AgentID == "" || strings.TrimSpace(c.SessionID) == "":
		return errors.New("agent_id and session_id cannot be blank")
	case *c.ApprovalSeconds < 1 || float64(*c.ApprovalSeconds) > MaxValidity.Seconds():
		return errors.New("approval_seconds must be from 1 to the limit of 86,400")
	case c.Citation != nil:
		return c.Citation.Check()
	}
	return nil
}

func (a *Agent) path(name string) string {
	if filepath.IsAbs(name) || packs.Is(name) {
		return name
	}
	return filepath.Join(a.folder, name)
}

func (a *Agent) load(configuration string) error {
	config, err := input.One(input.File{Path: configuration}, decodeConfig)
	if err != nil {
		return err
	}
	config.fillIn()
	if err := config.check(); err != nil {
		return fmt.Errorf("%s: %w", configuration, err)
	}
	allowlist, err := input.One(input.File{Path: a.path(config.Allowlist)}, decodeAllowlist)
	if err != nil {
		return err
	}
	a.config, a.allowlist = *config, *allowlist
	if err := a.loadPolicy(); err != nil {
		return err
	}
	settings, err := json.Marshal(a.config)
	a.version = digest(a.policy.Meaning(), a.allowlist.String(), string(settings))[:16]
	return err
}

// decodeConfig looks at the version first, since a later format has keys of its own.
func decodeConfig(text []byte) (*Config, error) {
	var head struct {
		Version float64 `json:"version"`
	}
	_ = json.Unmarshal(text, &head)
	if head.Version != 0 && head.Version != 1 {
		return nil, fmt.Errorf("it is in format %v, and this release reads 1; upgrade Continuum", head.Version)
	}
	return input.Unmarshal[Config](text)
}

// decodeAllowlist ignores unknown keys, which people use for comments.
func decodeAllowlist(text []byte) (*detect.Allowlist, error) {
	var file struct {
		Hosts []string `json:"allowed_hosts"`
	}
	if json.Unmarshal(text, &file) != nil || file.Hosts == nil {
		return nil, errors.New(`it needs "allowed_hosts", a list of host names`)
	}
	list, err := detect.NewAllowlist(file.Hosts...)
	return &list, err
}

// ReadDraft reads a file, or stdin for "-".
func (a *Agent) ReadDraft(path string, stdin io.Reader) (Draft, error) {
	draft, err := input.One(input.File{Path: path, Stdin: stdin}, func(text []byte) (*Draft, error) {
		draft, err := input.Unmarshal[Draft](text)
		if err != nil && strings.Contains(err.Error(), `"human_authorized"`) {
			err = errors.New("a draft cannot say that it is authorised; a person runs continuum gate authorise")
		}
		return draft, err
	})
	if err != nil {
		return Draft{}, a.redacted(err)
	}
	return *draft, nil
}

// ReadPosts reads a file of posts, or stdin for "-". A document is one post, or a list of them.
func (a *Agent) ReadPosts(path string, stdin io.Reader) (posts []conduct.Post, err error) {
	type written struct {
		ID      string   `json:"post_id"`
		Source  string   `json:"source"`
		Targets []string `json:"targets"`
		Time    string   `json:"timestamp"`
	}
	err = input.File{Path: path, Stdin: stdin}.Each(func(document []byte) error {
		var list []written
		if bytes.HasPrefix(bytes.TrimSpace(document), []byte("[")) {
			many, err := input.Unmarshal[[]written](document)
			if err != nil {
				return err
			}
			list = *many
		} else if one, err := input.Unmarshal[written](document); err != nil {
			return err
		} else {
			list = append(list, *one)
		}
		for _, given := range list {
			at, err := ParseTime(given.Time)
			post := conduct.Post{ID: given.ID, Source: given.Source, Targets: given.Targets, Time: at}
			if err := cmp.Or(err, checkPost(post)); err != nil {
				return err
			}
			posts = append(posts, post)
		}
		return nil
	})
	return posts, a.redacted(err)
}

// ParseTime reads an ISO 8601 time. One with no zone is in UTC.
func ParseTime(text string) (time.Time, error) {
	standard := strings.ToUpper(strings.Replace(strings.TrimSpace(text), " ", "T", 1))
	for _, zone := range []string{"Z07:00", "Z0700", "Z07", ""} {
		for _, clock := range []string{"15:04:05", "15:04"} {
			if t, err := time.Parse("2006-01-02T"+clock+zone, standard); err == nil {
				return t.UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%s is not a time; write it as 2030-01-31T09:00:00Z", plain.Quoted(text))
}
