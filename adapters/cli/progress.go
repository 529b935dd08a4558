package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// sayWhileSlow tells a person at a terminal that silent work goes on, until stop is called.
func sayWhileSlow(doing string) (stop func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	return remind(os.Stderr, doing)
}

// remind writes whole lines, ever more seldom, so that it can share the terminal with results.
func remind(to io.Writer, doing string) (stop func()) {
	done, start := make(chan struct{}), time.Now()
	var reminder sync.WaitGroup
	reminder.Go(func() {
		for wait := 2 * time.Second; ; wait = min(2*wait, 30*time.Second) {
			select {
			case <-done:
				return
			case <-time.After(wait):
				_, _ = fmt.Fprintf(to, "Still %s, after %v.\n", doing, time.Since(start).Round(time.Second))
			}
		}
	})
	return func() {
		close(done)
		reminder.Wait()
	}
}
