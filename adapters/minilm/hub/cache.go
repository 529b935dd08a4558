// Package hub fetches pinned files from the Hugging Face hub into the cache
// that the hub's own clients use, and finds them there.
package hub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Repo is some files of one commit of a model.
type Repo struct {
	Name   string // owner/model
	Commit string
	Files  []File
}

// A File is known in full beforehand, so no server has to be trusted.
type File struct {
	Name   string
	Size   int64
	SHA256 string
	Blob   string // its name among the cache's blobs, which is its ETag
}

// Snapshots returns the directories that may hold the files: the pinned commit's,
// whether or not it exists, and then those of other commits that are cached.
func (r Repo) Snapshots() ([]string, error) {
	cache, err := cacheFolder()
	if err != nil {
		return nil, err
	}
	folders := []string{r.snapshot(cache)}
	parent := filepath.Dir(folders[0])
	entries, _ := os.ReadDir(parent) // nothing may have been downloaded yet
	for _, entry := range entries {
		if entry.Name() != r.Commit {
			folders = append(folders, filepath.Join(parent, entry.Name()))
		}
	}
	return folders, nil
}

func (r Repo) folderName() string { return "models--" + strings.ReplaceAll(r.Name, "/", "--") }

func (r Repo) snapshot(cache string) string {
	return filepath.Join(cache, r.folderName(), "snapshots", r.Commit)
}

// cacheFolder is the same on every system: the hub does not use the native cache directory.
func cacheFolder() (string, error) {
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
	folder, err := ExpandHome(expandVariables(cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE"), filepath.Join(home, "hub"))))
	if err != nil {
		return "", fmt.Errorf("there is no place for the hub's cache (%w): set HF_HOME", err)
	}
	return folder, nil
}

// expandVariables does as the hub's clients do, which leave a name that is not set as it is.
func expandVariables(path string) string {
	return os.Expand(path, func(name string) string { return cmp.Or(os.Getenv(name), "$"+name) })
}

// ExpandHome makes a path absolute, and replaces a leading ~, which no shell has done if it came from a settings file.
func ExpandHome(path string) (string, error) {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	}
	return filepath.Abs(path)
}

func switchedOn(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}
