package toolcall

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestOverwritingTheOnlyCopyIsALoss(t *testing.T) {
	place, _ := repository(t)
	write := func(name, text string) {
		path := filepath.Join(place.Root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{".env", "example", "tracked", "notes/example", "build/out.js", "key"} {
		write(name, "text")
	}
	write(".gitignore", ".env\nbuild/\n")
	write(".git/HEAD", "ref: refs/heads/main\n")
	for _, args := range [][]string{{"init", "-q"}, {"add", "tracked"}} {
		if output, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", place.Root}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	for command, want := range map[string]bool{
		"cp example .env":                     true,
		"mv example notes/":                   true,
		"install -m 600 example .env":         true,
		"ln -sf example .env":                 true,
		"rsync example notes/":                true,
		"ssh-keygen -t ed25519 -f key":        true,
		"ssh-keygen -lf key":                  false,
		"cp -n example .env":                  false,
		"ln -s example .env":                  false,
		"[ -f .env ] || cp example .env":      false,
		"sed s/a/b/ .env > new; mv new .env":  false,
		"cp example tracked":                  false,
		"cp example build/out.js":             false,
		"cp example new":                      false,
		"php artisan vendor:publish --tag=ui": false,
	} {
		effects := bash(place, command).Effects
		if got := slices.ContainsFunc(effects, func(e Effect) bool { return !e.Recoverable }); got != want {
			t.Errorf("%s: got %+v, want a loss: %v", command, effects, want)
		}
	}
}
