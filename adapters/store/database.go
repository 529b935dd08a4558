package store

import "strings"

// IsURL reports whether a state's name is meant as a PostgreSQL URL. That takes
// in near misses, which the driver refuses: read as paths, they would start a new state.
func IsURL(name string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(name)), "/")
	return strings.HasPrefix(strings.TrimPrefix(scheme, "jdbc:"), "postgres") && strings.Contains(scheme, ":")
}

// A Driver opens one system in a database. It also returns the URL as it may be shown.
type Driver func(url, system string) (backend Backend, shown string, err error)

// Postgres is nil until package postgres is imported, so that a program which keeps its state in files does not link the driver.
var Postgres Driver
