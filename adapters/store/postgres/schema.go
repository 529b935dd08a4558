package postgres

import (
	"fmt"
	"slices"
	"strings"
)

// Version is the format of the tables. Format 1 has the same columns, and no sealed
// segments, placeholders or shared documents, so upgrading only changes the number.
const Version = 2

// The schema is always named: by the search path, two roles could see two states.
const (
	createSchema = `CREATE SCHEMA continuum`
	createTables = `
CREATE TABLE continuum.format (version bigint NOT NULL);
CREATE TABLE continuum.systems (name text COLLATE "C" PRIMARY KEY);
CREATE TABLE continuum.records (
	system text COLLATE "C", number bigint, hash text NOT NULL, line bytea NOT NULL, token bigint NOT NULL,
	PRIMARY KEY (system, number));
CREATE TABLE continuum.entries (
	system text COLLATE "C", slot bytea, key bytea NOT NULL, value bytea NOT NULL,
	PRIMARY KEY (system, slot)) WITH (fillfactor = 70)`
	insertVersion = `INSERT INTO continuum.format VALUES ($1)`
	updateVersion = `UPDATE continuum.format SET version = $1 WHERE version < $1`
	selectVersion = `SELECT max(version)::bigint FROM continuum.format`

	// Any number will do that no other program uses.
	lockSchema = `SELECT pg_advisory_xact_lock(7165066978367403381)`
	// This gives no row if there is no schema, and a NULL if it is empty.
	selectTables = `SELECT c.relname::text FROM pg_catalog.pg_namespace n
		LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid WHERE n.nspname = 'continuum'`
)

func checkVersion(version int64) error {
	switch {
	case version > Version:
		return fmt.Errorf("the tables have format %d, and this release reads up to %d; upgrade continuum", version, Version)
	case version < 1:
		return damaged("continuum.format does not give the format of the tables")
	}
	return nil
}

// upgrading returns the queries that must go with a first change to tables of an earlier format.
func (s *session) upgrading() []query {
	if s.version == Version {
		return nil
	}
	return []query{ask(updateVersion, bigint(Version))}
}

// ensureTables looks into why the tables could not be used, and returns nil if
// they now can. It makes them only for a writer, and only if there are none: a
// table that was made again would be empty.
func (b *Backend) ensureTables(write bool) error {
	c, err := b.connected()
	if err != nil {
		return err
	}
	defer b.rollBack()
	queries := b.opening(write)
	if write {
		queries = append(queries, ask(lockSchema))
	}
	answers, err := c.run(append(queries, ask(selectTables))...)
	if err != nil {
		return err
	}
	found, tables := answers[len(queries)], []string{"format", "systems", "records", "entries"}
	missing := slices.DeleteFunc(slices.Clone(tables), func(table string) bool {
		return slices.ContainsFunc(found, func(row [][]byte) bool { return string(row[0]) == table })
	})
	if len(missing) == len(tables) {
		if err := b.absent(write); err != nil {
			return err
		}
		return create(c, len(found) > 0)
	}
	if !slices.Contains(missing, "format") {
		version, err := c.one(selectVersion)
		if err == nil {
			err = checkVersion(fromBigint(version[0][0]))
		}
		if err != nil || len(missing) == 0 {
			return err
		}
	}
	return damaged("the table continuum.%s is missing, though others are not", missing[0])
}

func create(c *connection, hasSchema bool) error {
	var queries []query
	if !hasSchema { // IF NOT EXISTS would need the right to make one
		queries = append(queries, ask(createSchema))
	}
	for statement := range strings.SplitSeq(createTables, ";") {
		queries = append(queries, ask(statement))
	}
	if _, err := c.run(append(queries, ask(insertVersion, bigint(Version)), ask("COMMIT"))...); err != nil {
		return fmt.Errorf("cannot make the tables of the schema continuum: %w", err)
	}
	return nil
}
