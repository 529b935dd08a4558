package postgres_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"continuum/adapters/store"
	"continuum/adapters/store/internal/storetest"
)

func TestAnUpdateIsTwoRoundTrips(t *testing.T) {
	direct := newSystem(t)
	p := newProxy(t, direct)
	s := count(t, p.open(t), 2)
	count(t, direct.open(t), 3)
	before := p.sends.Load()
	count(t, s, 2)
	if got := p.sends.Load() - before; got != 4 {
		t.Errorf("two updates took %d round trips, want 4", got)
	}
}

func TestAnOutageIsAnErrorUntilItEnds(t *testing.T) {
	p := newProxy(t, newSystem(t))
	s := count(t, p.open(t), 1)
	p.down.Store(true)
	p.each((*link).cut)
	wantRefusal(t, s, "cannot connect")
	wantRefusal(t, p.open(t), "cannot connect")
	p.down.Store(false)
	wantCount(t, count(t, s, 1), 2)
}

func TestASilentServerIsAnError(t *testing.T) {
	t.Parallel()
	p := newProxy(t, newSystem(t))
	p.atNextSend(func(l *link, _ []byte) { l.silent.Store(true) })
	wantError(t, look(p.impatient(t)), "did not answer within 1s")
}

func TestADeadConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	direct := newDatabase(t)
	p := newProxy(t, direct)
	s := count(t, p.impatient(t), 1)

	p.each((*link).cut)
	count(t, s, 1)
	// This is what a server does to its connections when it restarts.
	direct.sql(t, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $system AND pid <> pg_backend_pid()")
	count(t, s, 1)
	p.each(func(l *link) { l.silent.Store(true) })
	wantCount(t, count(t, s, 1), 4)
}

// commitWith counts once, with a fault at the commit.
func commitWith(p *proxy, s *store.Store, fault func(l *link, data []byte)) error {
	return errors.Join(s.Update(func(tx *store.Tx) error {
		key := "n"
		n, _ := store.Get[int](tx, key)
		store.Put(tx, key, n+1)
		store.Append(tx, &key, store.Traces{})
		p.atNextSend(fault)
		return nil
	}))
}

func loseTheAnswer(l *link, data []byte) {
	l.silent.Store(true)
	_, _ = l.server.Write(data)
	<-l.answered
	l.cut()
}

func deliverLate(l *link, data []byte) {
	l.silent.Store(true)
	_ = l.client.Close()
	time.Sleep(200 * time.Millisecond)
	loseTheAnswer(l, data)
}

func TestACommitThatArrivedStands(t *testing.T) {
	for _, fault := range []func(*link, []byte){loseTheAnswer, deliverLate} {
		p := newProxy(t, newSystem(t))
		s := p.open(t)
		for n := range 2 { // the first commit has no row to lock
			must(t, commitWith(p, s, fault))
			wantCount(t, s, n+1)
		}
	}
}

func TestACommitCutAnywhereCountsOnlyIfItSaysSo(t *testing.T) {
	p, random := newProxy(t, newSystem(t)), rand.New(rand.NewPCG(1, 2))
	s, want := count(t, p.open(t), 1), 1
	for i := range 30 {
		share := random.Float64()
		err := commitWith(p, s, func(l *link, data []byte) {
			length := int(share * float64(len(data)))
			if i < 10 { // around the end of COMMIT
				length = len(data) - i
			}
			_, _ = l.server.Write(data[:length])
			l.cut()
		})
		if err == nil {
			want++
		} else {
			wantError(t, err, "nothing was recorded")
		}
		wantCount(t, s, want)
	}
}

func TestAnotherWritersEqualRecordIsNotOurs(t *testing.T) {
	direct := newSystem(t)
	p := newProxy(t, direct)
	s, other := count(t, p.open(t), 1), direct.open(t)
	wantError(t, commitWith(p, s, func(l *link, _ []byte) {
		l.silent.Store(true)
		_ = l.server.Close()
		if err := storetest.Increment(other, "n"); err != nil {
			t.Error(err)
		}
		l.cut()
	}), "nothing was recorded")
	wantCount(t, s, 2)
}

func TestACommitThatCannotBeSettledSaysSo(t *testing.T) {
	t.Parallel()
	p := newProxy(t, newSystem(t))
	s := count(t, p.impatient(t), 1)
	wantError(t, commitWith(p, s, func(l *link, data []byte) {
		p.down.Store(true)
		loseTheAnswer(l, data)
	}), "may or may not have been recorded, as record 2")
	p.down.Store(false)
	wantCount(t, count(t, s, 1), 3)
}

func TestASessionDoesNotOutliveItsLock(t *testing.T) {
	p := newProxy(t, newSystem(t))
	count(t, p.open(t), 1)
	session, err := p.backend(t).Begin(true)
	must(t, err)
	defer session.End()
	p.each((*link).cut)
	for range 2 {
		_, err := session.Get("n")
		wantError(t, err, "the connection was lost")
	}
	_, err = session.Commit([]*store.Record{{Number: 2}})
	wantError(t, err, "nothing was recorded")
}
