package git

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// readGuards returns the environment in which a read starts no other program
// and reaches no network. Settings given this way outrank every
// configuration file.
func readGuards(ctx context.Context, dir, subcommand string) ([]string, error) {
	settings := [][2]string{
		{"core.fsmonitor", ""}, {"core.hooksPath", os.DevNull}, {"log.showSignature", "false"},
		{"gpg.program", os.DevNull}, {"gpg.ssh.program", os.DevNull}, {"gpg.x509.program", os.DevNull},
		{"color.ui", "false"}, {"core.quotePath", "false"}, {"diff.autoRefreshIndex", "true"},
		{"submodule.recurse", "false"}, {"status.submoduleSummary", "false"}, {"diff.submodule", "short"},
	}
	if mayFilter(subcommand) {
		filters, err := ownFilters(ctx, dir)
		if err != nil {
			return nil, err
		}
		for _, filter := range filters {
			for _, key := range []string{".clean", ".smudge", ".process", ".required"} {
				settings = append(settings, [2]string{filter + key, ""})
			}
		}
	}
	// An empty list of protocols keeps a partial clone from fetching.
	guards := []string{"GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1"}
	inherited, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // CI gives safe.directory this way
	for i, setting := range settings {
		guards = append(guards, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", inherited+i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", inherited+i, setting[1]))
	}
	return append(guards, fmt.Sprint("GIT_CONFIG_COUNT=", inherited+len(settings))), nil
}

// mayFilter is false for the subcommands known never to pass a working file
// through a filter, which spares them a second process.
func mayFilter(subcommand string) bool {
	switch subcommand {
	case "rev-parse", "rev-list", "log", "ls-tree", "cat-file", "for-each-ref", "show-ref", "symbolic-ref", "merge-base", "merge-file", "check-ref-format", "check-ignore", "config", "worktree":
		return false
	}
	return true
}

// ownFilters lists the filters that the repository configures, as
// "filter.NAME". The user's own, such as Git LFS, stay on.
func ownFilters(ctx context.Context, dir string) ([]string, error) {
	output, err := Read(ctx, dir, "config", "-z", "--show-scope", "--name-only", "--get-regexp", `^(filter|lfs\.extension)\.`)
	if err != nil && !Exited(err, 1) { // 1: there is none
		return nil, err
	}
	var filters []string
	for fields := Fields(output); len(fields) >= 2; fields = fields[2:] {
		switch scope, key := fields[0], fields[1]; {
		case scope == "global" || scope == "system":
		case strings.HasPrefix(key, "lfs."):
			filters = append(filters, "filter.lfs") // it would run the extension
		default:
			filters = append(filters, key[:strings.LastIndexByte(key, '.')])
		}
	}
	return filters, nil
}

// guardFlags turns off what no setting can: diff drivers, and looking inside
// submodules, each of which has a configuration of its own.
func guardFlags(subcommand string) []string {
	switch subcommand {
	case "diff", "diff-index", "diff-files", "diff-tree", "log", "show":
		return []string{"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
	case "blame", "grep":
		return []string{"--no-textconv"}
	case "status":
		return []string{"--ignore-submodules=dirty"}
	}
	return nil
}
