package files

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrLockTimeout says that another process held a lock for the whole of the wait.
var ErrLockTimeout = errors.New("another process holds the lock")

// A Lock is an advisory lock that is held until it is closed, or its process ends.
type Lock = flock.Flock

// LockOptions says how a lock is taken.
type LockOptions struct {
	Shared bool          // other shared locks may be held at the same time
	Wait   time.Duration // zero to wait as long as the context lasts
	Create fs.FileMode   // of the file, if there is none; zero to lock only what exists, which may be a directory
}

// Acquire polls, since a blocked flock cannot be given up. It asks less often as it waits, so that many waiters leave
// the processor to the holder.
func Acquire(ctx context.Context, path string, options LockOptions) (*Lock, error) {
	const firstPause, longestPause = 200 * time.Microsecond, 8 * time.Millisecond
	opening := flock.SetPermissions(options.Create)
	if options.Create == 0 {
		opening = flock.SetFlag(os.O_RDONLY)
	}
	lock := flock.New(path, opening)
	try := lock.TryLock
	if options.Shared {
		try = lock.TryRLock
	}
	started := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		locked, err := try()
		switch {
		case err != nil:
			return nil, err
		case locked:
			return lock, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case options.Wait > 0 && time.Since(started) > options.Wait:
			return nil, ErrLockTimeout
		}
		time.Sleep(pause/2 + rand.N(pause))
	}
}
