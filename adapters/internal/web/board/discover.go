package board

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"continuum/adapters/govern"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/service"
	"continuum/lang/plain"
)

// MaxFolders is how many directories under the root a Board looks in.
const MaxFolders = 100_000

const usualStateName = "state.json"

// A discovery is what lies under a root. Its paths are Relative, with slashes.
type discovery struct {
	states, policies []string
	notices          []string
	folders          int
	began            time.Time
}

// discover follows no link. It goes breadth first, so that its limit costs only what is deepest.
func discover(root string) (found discovery) {
	found.began = time.Now()
	unread := 0
	folders := []string{"."}
	for i := 0; i < len(folders); i++ {
		if i == MaxFolders {
			found.notices = append(found.notices, "The root has more than the limit of 100,000 directories, so the deepest were not searched for states. Serve a directory further in.")
			break
		}
		entries, err := os.ReadDir(filepath.Join(root, folders[i]))
		if err != nil && !os.IsNotExist(err) {
			unread++
			if unread <= 3 {
				found.notices = append(found.notices, fmt.Sprintf("The directory %s cannot be read, so any state in it is not shown.", plain.Quoted(folders[i])))
			}
		}
		states := statesAmong(entries)
		for _, name := range states {
			found.states = append(found.states, path.Join(folders[i], name))
		}
		for _, entry := range entries {
			switch name := entry.Name(); {
			case name == ".git" || name == "node_modules" || name == "traces" && states != nil:
			case entry.IsDir():
				folders = append(folders, path.Join(folders[i], name))
			case entry.Type().IsRegular() && workspace.IsPolicyName(name):
				found.policies = append(found.policies, path.Join(folders[i], name))
			}
		}
	}
	found.folders = len(folders)
	return found
}

// isWorthRepeating reports whether the root is so small that a list need not
// wait for the next sweep to show a new state.
func (d *discovery) isWorthRepeating() bool {
	const fewFolders, pauseForEach = 100, 100 * time.Microsecond
	return d.folders <= fewFolders && time.Since(d.began) > time.Duration(d.folders)*pauseForEach
}

// statesAmong finds a state by its log too, so that one whose own file is lost is still seen.
func statesAmong(entries []fs.DirEntry) (names []string) {
	has := func(name string) bool {
		at, found := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		return found && entries[at].Type().IsRegular()
	}
	if has(usualStateName) || has(usualStateName+".log") {
		names = append(names, usualStateName)
	}
	for _, entry := range entries {
		if name, isLog := strings.CutSuffix(entry.Name(), ".log"); isLog && name != usualStateName && has(name+".lock") && strings.EqualFold(path.Ext(name), ".json") {
			names = append(names, name)
		}
	}
	return names
}

// nameOfState names a state that no configuration names: by its directory, if that is enough.
func nameOfState(file string) string {
	if folder := path.Dir(file); folder != "." && path.Base(file) == usualStateName {
		file = folder
	}
	return plain.Escaped(file)
}

func (b *Board) foundAt(name, file string) *System {
	g := &System{name: name, shown: file, file: filepath.Join(b.Root(), filepath.FromSlash(file)), confined: true, found: true}
	g.at = service.Location{State: g.file}
	return g.on(b)
}

// Policies lists the policy files under the root.
func (b *Board) Policies(page Page) *Listed[workspace.PolicyOutline] {
	b.wakeForList()
	b.mutex.Lock()
	paths := b.found.policies
	b.mutex.Unlock()
	listed := &Listed[workspace.PolicyOutline]{Total: len(paths)}
	for _, file := range pageOf(paths, page) {
		var policy *govern.Policy
		source, err := b.SourceAt(file)
		if err == nil {
			policy, err = b.Compile(source)
		}
		listed.Items = append(listed.Items, workspace.OutlinePolicy(strings.ToValidUTF8(file, "?"), policy, err))
	}
	return listed
}
