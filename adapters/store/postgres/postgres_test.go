package postgres_test

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"continuum/adapters/store"
	"continuum/adapters/store/internal/storetest"
	"continuum/tests/postgrestest"
)

func TestContract(t *testing.T) {
	postgrestest.URL(t)
	storetest.Run(t, func(t *testing.T) func() store.Backend {
		p := newSystem(t)
		return func() store.Backend { return p.backend(t) }
	})
}

func TestContractBehindPgBouncer(t *testing.T) {
	pooler, err := url.Parse(postgrestest.PooledURL(t))
	must(t, err)
	storetest.Run(t, func(t *testing.T) func() store.Backend {
		p := place{*pooler, postgrestest.System()}
		return func() store.Backend { return p.backend(t) }
	})
}

func TestServersStartAtOnce(t *testing.T) {
	p := newDatabase(t)
	p.sql(t, "ALTER DATABASE "+p.system+" SET default_transaction_isolation = serializable")
	if err := look(p.open(t)); !errors.Is(err, store.ErrNoState) {
		t.Fatalf("got %v, want ErrNoState", err)
	}
	if p.sql(t, "SELECT nspname FROM pg_namespace WHERE nspname = 'continuum'") != "" {
		t.Fatal("reading made the schema")
	}
	var group sync.WaitGroup
	for range 12 {
		s := p.open(t)
		group.Go(func() {
			if err := storetest.Increment(s, "n"); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	wantCount(t, p.open(t), 12)
}

func TestRolesNeedFewRights(t *testing.T) {
	server := newSystem(t)
	role := func(name string) *url.Userinfo {
		server.sql(t, "CREATE ROLE "+name+" LOGIN PASS"+"WORD 'secret'")
		t.Cleanup(func() { server.sql(t, "DROP ROLE "+name) })
		return url.UserPassword(name, "secret")
	}
	owning, reading := role(server.system+"_owner"), role(server.system+"_reader")
	p := newDatabase(t)
	owner, reader := p, p
	owner.url.User, reader.url.User = owning, reading

	wantError(t, storetest.Increment(owner.open(t), "n"), "cannot make the tables")
	p.sql(t, "CREATE SCHEMA continuum AUTHORIZATION "+owning.Username())
	count(t, owner.open(t), 2)
	wantError(t, look(reader.open(t)), "permission denied")
	p.sql(t, fmt.Sprintf("GRANT USAGE ON SCHEMA continuum TO %s; GRANT SELECT ON ALL TABLES IN SCHEMA continuum TO %[1]s", reading.Username()))
	s := reader.open(t)
	wantError(t, storetest.Increment(s, "n"), "permission denied")
	wantCount(t, s, 2)
}

func TestReadersAndOtherSystemsDoNotWait(t *testing.T) {
	p := newSystem(t)
	writer, reader := count(t, p.open(t), 1), p.open(t)
	must(t, reader.View(func(tx *store.Tx) error {
		count(t, writer, 1)
		if n, _ := store.Get[int](tx, "n"); n != 1 {
			t.Errorf("a reader saw %d, want the 1 of its snapshot", n)
		}
		return nil
	}))
	held, err := p.backend(t).Begin(true)
	must(t, err)
	defer held.End()
	wantCount(t, reader, 2)
	wantCount(t, count(t, newSystem(t).open(t), 1), 1)
}

func TestTheLockIsWaitedFor(t *testing.T) {
	t.Parallel()
	p := newSystem(t)
	count(t, p.open(t), 1)
	held, err := p.backend(t).Begin(true)
	must(t, err)
	wantError(t, storetest.Increment(p.impatient(t), "n"), "longer than the limit of 1s")

	released := make(chan time.Time, 1)
	time.AfterFunc(200*time.Millisecond, func() { at := time.Now(); held.End(); released <- at })
	next, err := p.backend(t).Begin(true)
	must(t, err)
	defer next.End()
	if at := <-released; next.Now().Before(at.Truncate(time.Microsecond)) {
		t.Errorf("the clock was read at %v, before the lock was free at %v", next.Now(), at)
	}
}

func TestCommitsAreSynchronousWhateverTheURLSays(t *testing.T) {
	p := newDatabase(t)
	count(t, p.open(t), 1)
	p.sql(t, `ALTER TABLE continuum.records ADD CHECK (current_setting('synchronous_commit') = 'on')`)
	options := p.url.Query()
	options.Set("synchronous_commit", "off")
	p.url.RawQuery = options.Encode()
	wantCount(t, count(t, p.open(t), 1), 2)
}

func TestCachesFollowOtherWriters(t *testing.T) {
	p := newSystem(t)
	first, second, want := count(t, p.open(t), 1), p.open(t), 1
	for _, missed := range []int{1, 63, 64, 65} {
		count(t, second, missed)
		want += missed + 1
		wantCount(t, count(t, first, 1), want)
	}
	long := strings.Repeat("x", 20000)
	must(t, errors.Join(second.Update(func(tx *store.Tx) error {
		store.Put(tx, "n", want+1)
		store.Append(tx, &long, store.Traces{})
		return nil
	})))
	wantCount(t, count(t, first, 1), want+2)
}

func TestOddKeysAndManyPagesReadBack(t *testing.T) {
	p, long := newSystem(t), ""
	for len(long) < 10000 { // random, so that it cannot be compressed to fit an index
		long += postgrestest.System()
	}
	want := map[string]int{"": 1, "nul\x00": 2, long + "a": 3, long + "b": 4, long[:1024]: 5, long[:1025]: 6}
	for i := range 2048 {
		want[fmt.Sprint("many/", i)] = i
	}
	must(t, errors.Join(p.open(t).Update(func(tx *store.Tx) error {
		for key, n := range want {
			store.Put(tx, key, n)
		}
		store.Append(tx, new(string), store.Traces{})
		return nil
	})))
	s := p.open(t)
	for _, prefix := range []string{"", "many/", "nul\x00", long, long[:1024]} {
		got, err := storetest.Numbers(s, prefix)
		must(t, err)
		some := maps.Clone(want)
		maps.DeleteFunc(some, func(key string, _ int) bool { return !strings.HasPrefix(key, prefix) })
		if !maps.Equal(got, some) {
			t.Errorf("got %d keys with a prefix of %d bytes, want %d", len(got), len(prefix), len(some))
		}
	}
	large := strings.Repeat("x", 3<<20)
	must(t, errors.Join(s.Update(func(tx *store.Tx) error {
		if n, _ := store.Get[int](tx, long+"b"); n != 4 {
			t.Errorf("got %d for a long key, want 4", n)
		}
		for i := range 3 {
			store.Put(tx, fmt.Sprint("large/", i), large)
			store.Append(tx, new(string), store.Traces{})
		}
		return nil
	})))
	_, err := p.open(t).Verify("")
	must(t, err)
}
