package minilm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"continuum/adapters/minilm/hub"
)

// Name is the model's name on the Hugging Face hub.
const Name = "sentence-transformers/all-MiniLM-L6-v2"

// FolderVariable is the environment variable that names a directory to use in place of the hub's cache.
const FolderVariable = "CONTINUUM_MODEL"

const (
	weightsFile   = "model.safetensors"
	tokenizerFile = "tokenizer.json"
	weightsSHA256 = "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"
)

// Every error from opening or running the model wraps one of these, and says how to mend it.
var (
	ErrNoModel = errors.New("the embedding model is not installed")
	ErrDamaged = errors.New("the embedding model cannot be used")
)

func repo() hub.Repo {
	return hub.Repo{Name: Name, Commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", Files: []hub.File{
		{Name: tokenizerFile, Size: 466_247, Blob: "cb202bfe2e3c98645018a6d12f182a434c9d3e02",
			SHA256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"},
		{Name: weightsFile, Size: 90_868_376, Blob: weightsSHA256, SHA256: weightsSHA256},
	}}
}

// Download puts the model in the hub's cache, or mends it there, and returns its directory
// and the bytes fetched. Nothing else in this package uses the network.
func Download(ctx context.Context, progress hub.Progress) (folder string, fetched int64, err error) {
	return repo().Download(ctx, progress)
}

// A location is where the model is expected.
type location struct {
	folder string
	named  bool // by FolderVariable
}

func locate() (location, error) {
	if named := os.Getenv(FolderVariable); named != "" {
		folder, err := hub.ExpandHome(named)
		if err != nil {
			return location{}, location{named, true}.fault(ErrNoModel, err)
		}
		return firstComplete([]string{folder}, true)
	}
	folders, err := repo().Snapshots()
	if err != nil {
		return location{}, location{}.fault(ErrNoModel, err)
	}
	return firstComplete(folders, false)
}

func firstComplete(folders []string, named bool) (location, error) {
	for _, folder := range folders {
		if l := (location{folder, named}); l.incomplete() == nil {
			return l, nil
		}
	}
	expected := location{folders[0], named}
	return expected, expected.incomplete()
}

func (l location) incomplete() error {
	if info, err := os.Stat(l.folder); err == nil && !info.IsDir() {
		return l.fault(ErrNoModel, fmt.Errorf("%s is not a directory", l.folder))
	}
	for _, name := range []string{weightsFile, tokenizerFile} {
		path := filepath.Join(l.folder, name)
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			return l.fault(ErrNoModel, fmt.Errorf("there is no %s in %s", name, l.folder))
		case err != nil:
			return l.fault(ErrDamaged, err)
		case !info.Mode().IsRegular():
			return l.fault(ErrDamaged, fmt.Errorf("%s is not a file", path))
		}
	}
	return nil
}

func (l location) damaged(file string, cause error) error {
	return l.fault(ErrDamaged, fmt.Errorf("%s: %w", filepath.Join(l.folder, file), cause))
}

func (l location) fault(kind, cause error) error {
	if l.named {
		return fmt.Errorf("%w: %w; set %s to a directory with a good copy of %s, or unset it and run `continuum model download`", kind, cause, FolderVariable, Name)
	}
	return fmt.Errorf("%w: %w; run `continuum model download`", kind, cause)
}
