package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlySlowWorkSaysThatItGoesOn(t *testing.T) {
	for takes, want := range map[time.Duration]string{
		time.Second:     "",
		7 * time.Second: "Still checking, after 2s.\nStill checking, after 6s.\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var said strings.Builder
			stop := remind(&said, "checking")
			time.Sleep(takes)
			stop()
			time.Sleep(time.Minute)
			if said.String() != want {
				t.Errorf("work of %v said %q", takes, said.String())
			}
		})
	}
}
