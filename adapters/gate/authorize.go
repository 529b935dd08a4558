package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"continuum/adapters/gate/checklist"
	"continuum/adapters/govern"
	"continuum/adapters/internal/git"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// MaxRelease is the longest that an agent is released for.
const MaxRelease = 30 * 24 * time.Hour

// An Authorization is a person's permission to send. With an ActionID it is a GO-2, which allows one send. Without one it is a
// release. Both hold only for one commit, configuration and key.
type Authorization struct {
	ActionID      string    `json:"authorized_action_id,omitempty"`
	PayloadHash   string    `json:"authorized_payload_hash,omitempty"`
	Commit        string    `json:"authorized_execution_commit"`
	ConfigVersion string    `json:"authorized_config_version"`
	Fingerprint   string    `json:"fingerprint"`
	ExpiresAt     time.Time `json:"authorization_expires_at"`
	ConsumedAt    time.Time `json:"consumed_at,omitzero"`
	Void          string    `json:"void,omitempty"` // why
	By            string    `json:"by"`
	Rider         Rider     `json:"rider,omitempty"`
}

// A Rider is what a person must also state, until the first send has been discharged.
type Rider map[string]string

// RiderFields names what a rider holds.
func RiderFields() []string {
	return []string{
		"action_id", "t3_grounding_reference", "dry_run_rehearsal_reference", "captcha_configuration_state",
		"kill_switch_precheck", "operator_go_reference", "correction_procedure_reference", "execution_commit_reference",
	}
}

func (r Rider) check(id, commit string) error {
	const shortestCommit = 7
	missing := slices.DeleteFunc(RiderFields(), func(field string) bool { return !checklist.IsBlank(r[field]) })
	for _, field := range slices.Sorted(maps.Keys(r)) {
		if !slices.Contains(RiderFields(), field) {
			return fmt.Errorf("a rider has no field %s", plain.Quoted(field))
		}
	}
	switch given := r["execution_commit_reference"]; {
	case len(missing) > 0:
		return refuse(NotAuthorized, "the first send needs a rider, with nothing blank or N/A; it lacks %s", english.List(missing))
	case r["action_id"] != id:
		return refuse(NotAuthorized, "the rider is for another action than %s", id)
	case len(given) < shortestCommit || !strings.HasPrefix(commit, given):
		return refuse(NotAuthorized, "the rider is for another commit than %s", commit)
	}
	return nil
}

// A checkout is the code that the agent runs from: the repository that holds its configuration.
type checkout struct {
	commit  string
	changed string // a path that differs from the commit
}

func (a *Agent) checkout(ctx context.Context) (*checkout, error) {
	commit, err := git.Line(ctx, a.folder, "rev-parse", "--verify", "HEAD^{commit}")
	if err != nil {
		return nil, fmt.Errorf("a send is bound to a commit, so the configuration must be committed in a Git repository: %w", err)
	}
	changes, err := git.Read(ctx, a.folder, "status", "--porcelain", "-z", "--untracked-files=all", "--", ":(top)", ":(top,exclude,glob)**/.continuum/**")
	if err != nil {
		return nil, err
	}
	code := &checkout{commit: commit}
	if paths := git.Fields(changes); len(paths) > 0 {
		code.changed = paths[0][len("?? "):]
	}
	return code, ctx.Err()
}

func (c *checkout) clean() error {
	if c.changed != "" {
		return refuse(NotAuthorized, "a send is bound to a commit, and %s is not committed; commit, ignore or remove it", plain.Quoted(c.changed))
	}
	return nil
}

// prepared returns the checkout, if the checklist is complete enough for a GO-2.
func (a *Agent) prepared(ctx context.Context, by govern.Signature, lasts, most time.Duration) (*checkout, error) {
	if lasts <= 0 || lasts > most {
		return nil, fmt.Errorf("it must last for some time, up to the limit of %.0f hours", most.Hours())
	}
	if err := by.Check(); err != nil {
		return nil, err
	}
	if a.config.Platform == "" {
		return nil, a.connected()
	}
	rows, err := checklist.Read(a.path(a.config.Checklist))
	if err != nil {
		return nil, err
	}
	if report := checklist.Verify(rows, "A", "B", "C", "C1", "C2", "C3", "C4", "C5"); !report.Holds() {
		return nil, refuse(NotAuthorized, "%s is not ready for GO-2:\n%s", a.config.Checklist, strings.TrimSpace(report.Text(true)))
	}
	for _, row := range rows {
		if !row.Met && slices.ContainsFunc([]string{"A", "B", "C"}, row.In) {
			return nil, refuse(NotAuthorized, "%s:%d: for GO-2, Status must be a word such as pass, done or granted; a remark may follow a dash", a.config.Checklist, row.Line)
		}
	}
	code, err := a.checkout(ctx)
	if err != nil {
		return nil, err
	}
	// A file that Git ignores could change while the tree stays clean, so no commit would vouch for it.
	if _, err := git.Read(ctx, a.folder, "ls-files", "--error-unmatch", "--", a.config.Checklist); err != nil {
		return nil, refuse(NotAuthorized, "%s must be committed, in the repository that holds the configuration", a.config.Checklist)
	}
	return code, cmp.Or(a.descends(ctx, rows), code.clean())
}

// descends checks that the checkout descends from the baseline commit, which GO-1 was granted for.
func (a *Agent) descends(ctx context.Context, rows []checklist.Row) error {
	const field, shortestCommit = "preparation_baseline_commit", 7
	for _, row := range rows {
		if !row.In("B") || !strings.Contains(strings.ReplaceAll(row.Item, `\`, ""), field) {
			continue
		}
		for _, word := range strings.FieldsFunc(row.Evidence, func(r rune) bool { return !strings.ContainsRune("0123456789abcdef", r) }) {
			if len(word) >= shortestCommit {
				if _, err := git.Read(ctx, a.folder, "merge-base", "--is-ancestor", word, "HEAD"); err == nil {
					return nil
				}
			}
		}
	}
	return refuse(NotAuthorized, "section B of %s needs a row for %s, whose evidence is the hash of a commit that this one descends from", a.config.Checklist, field)
}

// Authorize is GO-2: a person lets one approved action be sent once, from this
// commit, for at most as long as its approval lasts.
func (a *Agent) Authorize(ctx context.Context, id string, lasts time.Duration, rider Rider, by govern.Signature) (*Authorization, error) {
	code, err := a.prepared(ctx, by, lasts, MaxValidity)
	if err != nil {
		return nil, err
	}
	var grant *Authorization
	err = a.govern(func(t *transaction) error {
		act, err := t.need(id)
		if err != nil {
			return err
		}
		e := act.Envelope
		e.Payload, _ = store.Get[Payload](t.tx, payloadKey+id)
		if act.Stage == sending || act.Stage == answered {
			return refuse(AlreadySent, "%s has been sent", id)
		}
		if err := cmp.Or(e.fresh(t.now, a.version), t.latched(), t.killed()); err != nil {
			return err
		}
		if !t.Discharged || len(rider) > 0 {
			if err := rider.check(id, code.commit); err != nil {
				return err
			}
		}
		grant = t.grant(code, act.Fingerprint, min(lasts, e.Expiry.Sub(t.now)), by)
		grant.ActionID, grant.PayloadHash, grant.Rider, act.Authorization = id, e.PayloadHash, Rider{}, grant
		for field, text := range rider {
			grant.Rider[field] = a.cleanText(text)
		}
		t.put(act)
		operation(t, authorizationEvent, grant, by, fmt.Sprintf("GO-2 for %s, from commit %.12s, until %s", id, code.commit, grant.ExpiresAt.Format(time.RFC3339))).Record(t.tx)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return grant, nil
}

func (t *transaction) grant(code *checkout, fingerprint string, lasts time.Duration, by govern.Signature) *Authorization {
	return &Authorization{Commit: code.commit, ConfigVersion: t.agent.version, Fingerprint: fingerprint, ExpiresAt: t.now.Add(lasts), By: t.agent.cleanText(by.By)}
}

// Discharge records that a person has checked the outcome of the first send. It never happens automatically.
func (a *Agent) Discharge(id string, by govern.Signature) error {
	if err := by.Check(); err != nil {
		return err
	}
	return a.govern(func(t *transaction) error {
		act, err := t.need(id)
		switch {
		case err != nil:
			return err
		case act.Authorization == nil || len(act.Authorization.Rider) == 0:
			return errors.New("that action has no rider")
		case act.Result == nil || act.Result.Outcome == Unknown || act.Result.Publication == PendingVerification:
			return refuse(NotAuthorized, "a rider is discharged only by a definite outcome, and %s has none", id)
		}
		t.Discharged = true
		operation(t, authorizationEvent, act.Result, by, "discharged the rider of "+id).Record(t.tx)
		return nil
	})
}

// Release lets the agent send what the policy approves with no GO-2 for each,
// from this commit and with the key of its last draft. These are the autonomous
// sends, which a pause stops.
func (a *Agent) Release(ctx context.Context, lasts time.Duration, by govern.Signature) (*Authorization, error) {
	code, err := a.prepared(ctx, by, lasts, MaxRelease)
	if err != nil {
		return nil, err
	}
	var grant *Authorization
	err = a.govern(func(t *transaction) error {
		if !t.Discharged {
			return refuse(NotAuthorized, "an agent is released only after a first send under GO-2, and continuum gate discharge")
		}
		if err := cmp.Or(t.latched(), t.killed()); err != nil {
			return err
		}
		grant = t.grant(code, t.Fingerprint, lasts, by)
		t.Release = grant
		operation(t, authorizationEvent, grant, by, fmt.Sprintf("released the agent, from commit %.12s, until %s", code.commit, grant.ExpiresAt.Format(time.RFC3339))).Record(t.tx)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return grant, nil
}

// flaw returns why an authorisation is not valid, or "" if it is. With a nil checkout it does not check the commit.
func (t *transaction) flaw(g *Authorization, fingerprint string, code *checkout) string {
	switch {
	case g.Void != "":
		return g.Void
	case t.now.After(g.ExpiresAt):
		return "it expired at " + g.ExpiresAt.Format(time.RFC3339)
	case g.ConfigVersion != t.agent.version:
		return "the configuration changed"
	case g.Fingerprint != fingerprint:
		return "the key changed"
	case code != nil && g.Commit != code.commit:
		return fmt.Sprintf("it is for commit %.12s, and the code is at %.12s", g.Commit, code.commit)
	}
	return ""
}

// grantFor returns the authorization that an action has, or else why it has none.
func (t *transaction) grantFor(act *action, code *checkout) (*Authorization, error) {
	why := "it has no GO-2"
	for _, grant := range []*Authorization{act.Authorization, t.Release} {
		if grant == nil {
			continue
		}
		switch flaw := t.flaw(grant, act.Fingerprint, code); {
		case flaw == "" && code != nil:
			return grant, code.clean()
		case flaw == "":
			return grant, nil
		case grant == act.Authorization:
			why = "its GO-2 is void: " + flaw
			t.void(act, flaw)
		default:
			why += ", and the release does not hold: " + flaw
		}
	}
	return nil, refuse(NotAuthorized, "%s. A person runs continuum gate authorise %s", why, act.Envelope.ActionID)
}

// void cancels a GO-2 permanently, so that reverting the change that voided it does not restore it.
func (t *transaction) void(act *action, why string) {
	if act != nil && act.Authorization != nil && act.Authorization.Void == "" {
		act.Authorization.Void = why
		t.put(act)
		t.note(authorizationEvent, "the GO-2 for %s is void: %s", act.Envelope.ActionID, why)
	}
}
