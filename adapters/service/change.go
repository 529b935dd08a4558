package service

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/compiler"
	"continuum/adapters/internal/git"
	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang/plain"
)

// This file does the slow parts of a change of policy, outside the state's lock.

// update runs a change that may bring another policy.
func (s *State) update(change func(*store.Tx) error) (warning, err error) {
	warning, err = s.updateMeasured(change)
	turned, ok := errors.AsType[*govern.TurnedAway](err)
	if !ok {
		return warning, err
	}
	accepted, unverified := s.acceptIfTrusted(turned)
	if accepted {
		return s.updateMeasured(change)
	}
	_, unrecorded := s.store.Update(turned.Record)
	return nil, errors.Join(err, unverified, unrecorded)
}

func (s *State) updateMeasured(change func(*store.Tx) error) (warning, err error) {
	err = s.measuring(false, func() (err error) {
		warning, err = s.store.Update(change)
		return err
	})
	return warning, err
}

// measuring tries again once the new windows of a policy have been measured, if that is what it lacks.
func (s *State) measuring(dryRun bool, try func() error) error {
	err := try()
	if unmeasured, ok := errors.AsType[*govern.Unmeasured](err); ok {
		return unmeasured.Measure(s.store, dryRun, try)
	}
	return err
}

// acceptIfTrusted binds a policy that is the same as the one on the trusted branch. It asks about each policy at most once a minute.
func (s *State) acceptIfTrusted(turned *govern.TurnedAway) (accepted bool, err error) {
	trust, asking := turned.Trust, &question{turned.Policy, time.Now()}
	if last := s.asked.Load(); trust == nil || last != nil && last.policy == asking.policy && time.Since(last.at) < time.Minute {
		return false, nil
	}
	s.asked.Store(asking)
	reviewed, commit, err := loadTrusted(trust)
	if err != nil || reviewed.Meaning() != turned.Policy {
		return false, err
	}
	by := govern.Signature{By: trust.By, Reason: "it is " + trust.String() + ", at the commit " + commit}
	_, err = s.updateMeasured(func(tx *store.Tx) error {
		_, err := turned.Offered.Accept(tx, by)
		return err
	})
	return err == nil, err
}

// A question is one that was put to the trusted remote.
type question struct {
	policy string
	at     time.Time
}

func loadTrusted(trust *govern.Trust) (policy *govern.Policy, commit string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 45*time.Second)
	defer cancel()
	branch, err := git.FetchBranch(ctx, trust.URL, trust.Branch)
	if err != nil {
		return nil, "", fmt.Errorf("cannot read the trusted branch %s: %w", trust.Branch, err)
	}
	defer branch.Close()
	compiled, err := compile(trust.Path, nil, compiler.Options(branch, trust.Set))
	if err != nil {
		return nil, "", fmt.Errorf("cannot use the policy on the trusted branch %s: %s", trust.Branch, strings.Join(Explain(err), " "))
	}
	return govern.NewPolicy(compiled), branch.Commit, nil
}

// Trust has a state accept, from now on, whatever a policy's file holds on a remote's branch, such as origin/main.
func (s *State) Trust(path string, set map[string]string, remoteBranch string, by govern.Signature) (lines []string, err error) {
	if err := by.Check(); err != nil {
		return nil, err
	}
	policy, err := Load(path, LoadOptions{Set: set})
	if err != nil {
		return nil, err
	}
	trust, err := trustOf(path, set, remoteBranch)
	if err == nil {
		_, _, err = loadTrusted(trust)
	}
	if err != nil {
		return nil, err
	}
	_, err = s.Transact(false, func(tx *store.Tx) (err error) {
		lines, err = policy.Trust(tx, *trust, by)
		return err
	})
	if err == nil {
		_, err = s.Propose(policy) // a change may be waiting for just this
	}
	return lines, err
}

func trustOf(path string, set map[string]string, remoteBranch string) (*govern.Trust, error) {
	remote, branch, _ := strings.Cut(remoteBranch, "/")
	if branch == "" {
		return nil, fmt.Errorf("%s does not name a remote and its branch, as origin/main does", plain.Quoted(remoteBranch))
	}
	repository, err := git.Find(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	file, err := filepath.Abs(path)
	if err == nil {
		file, err = filepath.EvalSymlinks(file)
	}
	if err == nil {
		file, err = filepath.Rel(repository.Root, file)
	}
	if err != nil {
		return nil, err
	}
	url, err := git.RemoteURL(context.Background(), repository.Root, remote)
	if err != nil {
		return nil, err
	}
	for name, value := range set {
		if scrub.Field(name, value) != value {
			return nil, fmt.Errorf("--set %s looks like a secret, and a state never stores one", name)
		}
	}
	if scrub.Text(url) != url {
		return nil, fmt.Errorf("the URL of %s holds a password, and a state never stores one; give it to a credential helper of Git", plain.Quoted(remote))
	}
	return &govern.Trust{URL: url, Branch: branch, Path: filepath.ToSlash(file), Set: set}, nil
}

// Propose brings a policy to the state for a caller that must go on working, and returns the one to judge by.
// It takes as long as measuring the policy's new windows and asking the trusted remote do.
func (s *State) Propose(policy *govern.Policy) (proposal *govern.Proposal, err error) {
	var turned *govern.TurnedAway
	settled := false
	err = s.store.View(func(tx *store.Tx) (err error) {
		settled, turned, err = policy.Standing(tx)
		return err
	})
	if settled || errors.Is(err, store.ErrNoState) {
		return &govern.Proposal{InForce: policy}, nil
	}
	var unverified error
	if err == nil && turned != nil {
		_, unverified = s.acceptIfTrusted(turned)
	}
	if err == nil {
		_, err = s.updateMeasured(func(tx *store.Tx) (err error) {
			proposal, err = policy.Propose(tx, false)
			return err
		})
	}
	if err == nil && unverified != nil {
		proposal.Notices = append(proposal.Notices, unverified.Error())
	}
	return proposal, err
}

// ProposeQuickly is Propose without its slow work. The proposal says when Propose should be run in the background.
func (s *State) ProposeQuickly(policy *govern.Policy) (proposal *govern.Proposal, err error) {
	_, err = s.store.Update(func(tx *store.Tx) (err error) {
		proposal, err = policy.Propose(tx, true)
		return err
	})
	return proposal, err
}
