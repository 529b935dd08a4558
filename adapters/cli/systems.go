package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// A systemChoice is the flags by which a command names a state: directly, or as a system of continuum.yaml.
type systemChoice struct {
	at     *service.Location
	config string
	flags  *pflag.FlagSet
}

func systemFlags(command *cobra.Command, byDefault string) *systemChoice {
	c := &systemChoice{at: stateFlags(command, "the state, "+byDefault), flags: command.Flags()}
	c.flags.Lookup("system").Usage = "the system's `NAME`, in the configuration or within the --state database"
	c.flags.StringVar(&c.config, "config", config.FileName, "the `FILE` that lists the systems")
	command.MarkFlagsMutuallyExclusive("state", "config")
	return c
}

// namesState reports whether --state was given. It is true even for --state "$UNSET", which must fail rather than select another
// state.
func (c *systemChoice) namesState() bool { return c.flags.Changed("state") }

// configured returns the systems of the configuration, or the one that --system names. It returns none if there is no file, and none was asked for.
func (c *systemChoice) configured() ([]config.System, error) {
	systems, err := config.LoadSystems(c.config)
	isMissing := errors.Is(err, fs.ErrNotExist)
	switch {
	case isMissing && c.flags.Changed("system") && !c.flags.Changed("config"):
		return nil, fmt.Errorf("--system names a system of %s, and there is none here; name one with --config, or a database with --state", config.FileName)
	case isMissing && !c.flags.Changed("config"):
		return nil, nil
	case err != nil || !c.flags.Changed("system"):
		return systems, err
	}
	return chooseSystems(&config.Config{Path: c.config, Systems: systems}, []string{c.at.System})
}

// one returns the state that the flags select. If several would fit, it returns an error.
func (c *systemChoice) one() (service.Location, error) {
	if c.namesState() {
		return *c.at, nil
	}
	systems, err := c.configured()
	if err != nil {
		return service.Location{}, err
	}
	if len(systems) > 0 && c.flags.Changed("system") {
		return systems[0].State, nil
	}
	var names []string
	for _, system := range systems {
		names = append(names, system.Name)
	}
	if len(systems) > 1 {
		return service.Location{}, fmt.Errorf("%s has %d systems, so name one with --system: %s", c.config, len(systems), plain.Abridged(english.Choices(names)))
	}
	only, err := service.OnlyState()
	if len(systems) == 1 && (c.flags.Changed("config") || errors.Is(err, service.ErrNoStateHere)) {
		fmt.Fprintf(os.Stderr, "Using the system %s.\n", names[0])
		return systems[0].State, nil
	}
	if err != nil {
		return service.Location{}, err
	}
	if len(systems) == 1 && filepath.Clean(systems[0].State.State) != only {
		return service.Location{}, fmt.Errorf("there are two states here, so give --system %s or --state %s", names[0], plain.Escaped(only))
	}
	fmt.Fprintf(os.Stderr, "Using the state %s.\n", plain.Escaped(only))
	return service.Location{State: only}, nil
}
