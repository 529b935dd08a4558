// Package config reads continuum.yaml: the systems that are governed on a
// schedule, and who hears about them. A wrong file is refused whole, with the
// line and the fix of each mistake. No message shows a value that may be secret.
package config

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/lang/program"
)

// FileName is the usual name of a configuration.
const FileName = "continuum.yaml"

// Defaults and limits.
const (
	DefaultTimeout         = 30 * time.Second
	DefaultFailuresToAlert = 2
	DefaultRunsToRecover   = 3
	DefaultRemindEvery     = 24 * time.Hour
	// DefaultDashboard is where continuum serve listens unless it is told otherwise.
	DefaultDashboard = "127.0.0.1:8770"

	MaxSystems  = 10_000
	MaxChannels = 100
	// Never, as StaleAfter or RemindEvery, turns that off.
	Never time.Duration = -1
)

// A Config is one file. Its paths have been joined to the file's directory.
type Config struct {
	Path      string
	Systems   []System
	Notify    []Channel
	Dashboard string // the address that alerts link to, with no slash at its end

	variables map[string]string // that the file used
}

// A System is a policy, where its facts come from, and where its state is kept.
type System struct {
	Name    string
	Policy  string
	Set     map[string]string
	Entity  string // takes bare documents
	State   service.Location
	Observe *Observer // nil if something else writes the state

	DefaultState bool // the file names none

	Timeout    time.Duration   // for the observer
	StaleAfter time.Duration   // zero to go by the policy
	AlertOn    program.Effects // zero to go by the policy

	FailuresToAlert int
	RunsToRecover   int
	RemindEvery     time.Duration
}

// An ObserverKind says where facts come from.
type ObserverKind string

// The kinds of observer.
const (
	File    ObserverKind = "file"
	Command ObserverKind = "command"
	HTTP    ObserverKind = "http"
	Elastic ObserverKind = "elastic"
	Repo    ObserverKind = "repo"
)

// An Observer says how a system is looked at.
type Observer struct {
	Kind      ObserverKind
	Path      string       // of a file or a repository; the directory that a command runs in
	Command   []string     // the program and its arguments
	Input     input.Format // empty to go by the file's name or the reply's type
	URL       *url.URL     // may hold a secret
	Headers   map[string]string
	Index     string
	Baseline  string
	Variables string // the prefix of those that hold Elasticsearch's credentials
}

// A Channel is somewhere that alerts are sent.
type Channel struct {
	Slack        bool
	Alertmanager bool
	URL          *url.URL // may hold a secret
	Headers      map[string]string
}

// Problems is the error of a wrong configuration.
type Problems []*input.Problem

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.Error()
	}
	return strings.Join(lines, "\n")
}

// Load reads a configuration, or the one in a directory. If there is none, the
// error is fs.ErrNotExist.
func Load(path string) (*Config, error) { return load(path, false) }

// LoadSystems is Load for a caller that only reads states, and so does not need the secrets of observers and channels. Each Observer
// has only its Kind.
func LoadSystems(path string) ([]System, error) {
	config, err := load(path, true)
	if err != nil {
		return nil, err
	}
	return config.Systems, nil
}

func load(path string, statesOnly bool) (*Config, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	root, err := input.ReadYAML(path)
	if err != nil {
		return nil, err
	}
	r := &reader{Config: &Config{Path: path, variables: map[string]string{}}, statesOnly: statesOnly}
	r.file(root)
	if r.problems != nil {
		return nil, r.sorted()
	}
	return r.Config, nil
}

// Conceal replaces the value of each environment variable that the file used with the variable's name, since a failing command may
// have printed the value.
func (c *Config) Conceal(text string) string {
	const shortestSecret = 8
	for name, value := range c.variables {
		if len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, "${"+name+"}")
		}
	}
	return text
}
