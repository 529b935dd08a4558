package tests

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"continuum/tests/gittest"
)

func TestTheOriginalsRepositoryPassesUnchanged(t *testing.T) {
	dir := gittest.New(t)
	if output, err := exec.Command("tar", "-xzf", shared(t, "samples/orchard-repo.tar.gz"), "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	gittest.Commit(t, dir, "Unpack")
	said := continuum(t, 0, "repo", "doctor", "--strict", "--now", "2027-01-02", "--root", filepath.Join(dir, "orchard"))
	if !strings.Contains(said, "0 errors, 0 warnings in 23 notes and 2 WORK records") || strings.Count(said, ": info: ") != 1 {
		t.Error(said)
	}
	if changes := gittest.Run(t, dir, "status", "--porcelain", "--ignored"); changes != "" {
		t.Errorf("the Doctor changed %s", changes)
	}
}
