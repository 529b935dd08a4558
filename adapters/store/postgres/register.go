package postgres

import "continuum/adapters/store"

func init() {
	store.Postgres = func(url, system string) (store.Backend, string, error) {
		backend, err := New(url, system)
		return backend, Display(url), err
	}
}
