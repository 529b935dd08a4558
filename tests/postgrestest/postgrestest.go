// Package postgrestest gives tests a PostgreSQL server, which .ci/postgres starts.
package postgrestest

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"
)

// URL returns the URL of the server, or skips the test if there is none.
func URL(t testing.TB) string {
	t.Helper()
	url := os.Getenv("CONTINUUM_TEST_POSTGRES")
	if url == "" {
		t.Skip("CONTINUUM_TEST_POSTGRES is not set; source .ci/postgres to start a server")
	}
	return url
}

// System returns a name that no other system has.
func System() string { return "test_" + strings.ToLower(rand.Text()) }

// PooledURL returns the URL of a PgBouncer in transaction mode before that server, or skips the test if there is none.
func PooledURL(t testing.TB) string {
	t.Helper()
	url := os.Getenv("CONTINUUM_TEST_PGBOUNCER")
	if url == "" {
		t.Skip("CONTINUUM_TEST_PGBOUNCER is not set; source .ci/postgres and .ci/pgbouncer to start one")
	}
	return url
}
