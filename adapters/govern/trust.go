package govern

import (
	"errors"
	"fmt"

	"continuum/adapters/store"
)

const trustKey = "trust"

// A Trust says that whatever policy is on a branch of a remote has been reviewed.
// It holds the remote's URL, since an agent can change what a remote's name means.
type Trust struct {
	URL    string            `json:"url"`
	Branch string            `json:"branch"`
	Path   string            `json:"path"` // of the policy, in the repository
	Set    map[string]string `json:"set,omitempty"`
	By     string            `json:"by"`
}

func (t *Trust) String() string {
	return fmt.Sprintf("%s on the branch %s of %s", t.Path, t.Branch, t.URL)
}

// Trust records a person's trust in a branch. A state that has no policy yet is bound to this one.
func (p *Policy) Trust(tx *store.Tx, trust Trust, by Signature) ([]string, error) {
	bound, err := loadBinding(tx)
	if err == nil && bound == nil {
		_, _, err = p.bindFirst(tx, tx.Inherited(), by.Scrubbed())
	}
	if err != nil {
		return nil, err
	}
	trust.By = by.Scrubbed().By
	store.Put(tx, trustKey, trust)
	what := "A policy that is the same as " + trust.String() + " is now accepted without a review."
	record(tx, &Event{Kind: Trusted, Signature: by.Scrubbed(), What: what}, store.Traces{})
	return []string{what}, tx.Err()
}

// Distrust ends the trust in a branch.
func Distrust(tx *store.Tx, by Signature) ([]string, error) {
	trust, found := store.Get[Trust](tx, trustKey)
	if !found {
		return nil, errors.Join(tx.Err(), errors.New("this state trusts no branch"))
	}
	tx.Delete(trustKey)
	what := "No longer trusts " + trust.String() + "."
	record(tx, &Event{Kind: Trusted, Signature: by.Scrubbed(), What: what}, store.Traces{})
	return []string{what}, tx.Err()
}
