package tests

import (
	"testing"

	"continuum/lang/packs"
)

func TestEachPackPassesItsOwnTests(t *testing.T) {
	args := []string{"test"}
	for _, name := range packs.Names() {
		args = append(args, packs.Prefix+name)
	}
	continuum(t, 0, args...)
}
