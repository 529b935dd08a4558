package schedule

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// A follower reports changes to files. It watches their directories, since editors and deployments replace a file rather than write to
// it.
type follower struct {
	watcher *fsnotify.Watcher
	warn    func(error)

	mutex     sync.Mutex
	paths     map[chan struct{}][]string
	listeners map[string]map[chan struct{}]bool // by path
}

func newFollower(warn func(error)) (*follower, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	f := &follower{watcher: watcher, warn: warn, paths: map[chan struct{}][]string{}, listeners: map[string]map[chan struct{}]bool{}}
	go f.listen()
	return f, nil
}

// follow signals on the channel whenever one of the files changes. The files replace any that were given earlier for that channel.
func (f *follower) follow(changes chan struct{}, files []string) {
	paths := allEntries(files)
	names := slices.Clone(paths)
	for _, path := range paths {
		names = append(names, filepath.Dir(path)) // which may be moved away whole
	}
	f.subscribe(changes, names)
	for _, folder := range names[len(paths):] {
		if err := f.watcher.Add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.warn(err)
		}
	}
	// A directory that was made meanwhile may already hold the file.
	if !slices.Equal(paths, allEntries(files)) {
		signal(changes)
	}
}

func (f *follower) subscribe(changes chan struct{}, paths []string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, path := range f.paths[changes] {
		delete(f.listeners[path], changes)
		if len(f.listeners[path]) == 0 {
			delete(f.listeners, path)
		}
	}
	f.paths[changes] = paths
	if paths == nil {
		delete(f.paths, changes)
	}
	for _, path := range paths {
		if f.listeners[path] == nil {
			f.listeners[path] = map[chan struct{}]bool{}
		}
		f.listeners[path][changes] = true
	}
}

func allEntries(files []string) (paths []string) {
	for _, file := range files {
		paths = append(paths, entries(file)...)
	}
	return paths
}

// entries returns the entries of directories on which a file depends: each link on
// the way to it, and itself or the first part of its path that is missing.
func entries(file string) (paths []string) {
	const mostLinks = 40
	absolute, _ := filepath.Abs(file) // with no working directory, reading it fails too
	split := func(path string) (string, []string) {
		volume := filepath.VolumeName(path)
		return volume + string(filepath.Separator), strings.Split(path[len(volume):], string(filepath.Separator))
	}
	at, rest := split(absolute)
	for len(rest) > 0 && len(paths) < mostLinks {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return append(paths, next)
		case err != nil: // it is not a link
			at = next
		case filepath.IsAbs(target):
			root, parts := split(target)
			paths, at, rest = append(paths, next), root, append(parts, rest...)
		default:
			paths, rest = append(paths, next), append(strings.Split(target, string(filepath.Separator)), rest...)
		}
	}
	return append(paths, at)
}

func signal(changes chan struct{}) {
	select {
	case changes <- struct{}{}:
	default:
	}
}

func (f *follower) listen() {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-f.watcher.Events:
			f.mutex.Lock()
			for changes := range f.listeners[filepath.Clean(event.Name)] {
				signal(changes)
			}
			f.mutex.Unlock()
		case _, open = <-f.watcher.Errors: // events were lost
			f.signalAll()
		}
	}
}

func (f *follower) signalAll() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for changes := range f.paths {
		signal(changes)
	}
}
