package postgres_test

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"continuum/adapters/store"
	"continuum/adapters/store/internal/storetest"
	"continuum/adapters/store/postgres"
	"continuum/tests/postgrestest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error with %q", err, words)
	}
}

// A place is a system in a database.
type place struct {
	url    url.URL
	system string
}

func newSystem(t testing.TB) place {
	parsed, err := url.Parse(postgrestest.URL(t))
	must(t, err)
	return place{*parsed, postgrestest.System()}
}

// newDatabase is for a test that harms the tables, or needs there to be none.
func newDatabase(t testing.TB) place {
	server := newSystem(t)
	server.sql(t, "CREATE DATABASE "+server.system)
	t.Cleanup(func() { server.sql(t, "DROP DATABASE "+server.system+" WITH (FORCE)") })
	own := server
	own.url.Path = "/" + server.system
	return own
}

func (p place) connect(t testing.TB) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.Connect(context.Background(), p.url.String())
	must(t, err)
	return conn
}

// sql runs statements, and returns the first value that the last one gives.
func (p place) sql(t testing.TB, statements string) string {
	t.Helper()
	conn := p.connect(t)
	defer conn.Close(context.Background())
	results, err := conn.Exec(context.Background(), strings.ReplaceAll(statements, "$system", "'"+p.system+"'")).ReadAll()
	must(t, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func (p place) backend(t testing.TB) *postgres.Backend {
	t.Helper()
	b, err := postgres.New(p.url.String(), p.system)
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

func (p place) open(t testing.TB) *store.Store { return store.New(p.backend(t)) }

// impatient opens a store for a test that waits for a limit to pass.
func (p place) impatient(t *testing.T) *store.Store {
	b := p.backend(t)
	b.LockWait, b.ConnectWait = time.Second, time.Second
	return store.New(b)
}

func count(t testing.TB, s *store.Store, times int) *store.Store {
	t.Helper()
	for range times {
		must(t, storetest.Increment(s, "n"))
	}
	return s
}

func wantCount(t *testing.T, s *store.Store, want int) {
	t.Helper()
	got, err := storetest.Numbers(s, "n")
	must(t, err)
	head, err := s.Verify("")
	must(t, err)
	if got["n"] != want || head.Records != int64(want) {
		t.Fatalf("got %d after %d records, want %d", got["n"], head.Records, want)
	}
}

func look(s *store.Store) error { return s.View(func(*store.Tx) error { return nil }) }
