package postgres_test

import (
	"errors"
	"testing"

	"continuum/adapters/store"
	"continuum/adapters/store/internal/storetest"
)

func wantRefusal(t *testing.T, s *store.Store, words string) {
	t.Helper()
	for range 2 {
		wantError(t, storetest.Increment(s, "n"), words)
		err := look(s)
		wantError(t, err, words)
		if errors.Is(err, store.ErrNoState) {
			t.Fatalf("%v is taken for no state", err)
		}
	}
}

func TestDamageIsNeverAFreshStart(t *testing.T) {
	p := newDatabase(t)
	for _, test := range []struct {
		harm, want  string
		onlyRunning bool // a new process has nothing to tell by
	}{
		{harm: "DROP TABLE continuum.entries", want: "continuum.entries is missing"},
		{harm: "DROP TABLE continuum.records", want: "continuum.records is missing"},
		{harm: "DROP TABLE continuum.systems", want: "continuum.systems is missing"},
		{harm: "DROP TABLE continuum.format", want: "continuum.format is missing"},
		{harm: "DELETE FROM continuum.systems", want: "row in continuum.systems is missing"},
		{harm: "TRUNCATE continuum.systems, continuum.records", want: "row in continuum.systems is missing"},
		{harm: "TRUNCATE continuum.records, continuum.entries", want: "rows in continuum.records are missing"},
		{harm: "TRUNCATE continuum.entries", want: "does not follow from its last record"},
		{harm: "DELETE FROM continuum.records WHERE number = 3", want: "does not follow from its last record"},
		{harm: "TRUNCATE continuum.format", want: "does not give the format"},
		{harm: "UPDATE continuum.format SET version = 3", want: "upgrade continuum"},
		{harm: "UPDATE continuum.format SET version = 3; DROP TABLE continuum.entries", want: "upgrade continuum"},
		{harm: "DROP SCHEMA continuum CASCADE", want: "had 3 records", onlyRunning: true},
		{harm: "TRUNCATE continuum.systems, continuum.records, continuum.entries", want: "had 3 records", onlyRunning: true},
	} {
		t.Run(test.harm, func(t *testing.T) {
			p.sql(t, "DROP SCHEMA IF EXISTS continuum CASCADE")
			running := count(t, p.open(t), 3)
			p.sql(t, test.harm)
			wantRefusal(t, running, test.want)
			if !test.onlyRunning {
				wantRefusal(t, p.open(t), test.want)
			}
		})
	}
}

func TestAHeadThatWentBackIsRefused(t *testing.T) {
	p := newSystem(t)
	running := count(t, p.open(t), 3)
	p.sql(t, `DELETE FROM continuum.records WHERE system = $system AND number = 3;
		UPDATE continuum.entries SET value = '2' WHERE system = $system AND key = 'n';
		UPDATE continuum.entries SET value = (SELECT hash::bytea FROM continuum.records WHERE system = $system AND number = 2)
		WHERE system = $system AND slot = ''`)
	wantRefusal(t, running, "no longer holds record 3")
	// It stays refused while a new process takes the log up to that length, and past it.
	other := p.open(t)
	for range 2 {
		must(t, storetest.Increment(other, "m"))
		wantRefusal(t, running, "no longer holds record 3")
	}
}

func TestVerifyFindsEditedRows(t *testing.T) {
	for harm, want := range map[string]string{
		"DELETE FROM continuum.records WHERE number = 2":                   "record 2 is missing",
		"UPDATE continuum.records SET line = ' ' || line WHERE number = 2": "record 2 is damaged",
		"UPDATE continuum.entries SET value = '0' WHERE key = 'n'":         "not the one that the log gives",
		"DELETE FROM continuum.entries WHERE key = 'n'":                    "is not stored",
	} {
		p := newSystem(t)
		s := count(t, p.open(t), 3)
		p.sql(t, harm+" AND system = $system")
		_, err := s.Verify("")
		wantError(t, err, want)
	}
}

func TestARefusedCommitChangesNothing(t *testing.T) {
	p := newDatabase(t)
	s := count(t, p.open(t), 1)
	p.sql(t, "ALTER TABLE continuum.entries ADD CONSTRAINT refuse CHECK (value <> '2')")
	wantError(t, storetest.Increment(s, "n"), "nothing was recorded")
	p.sql(t, "ALTER TABLE continuum.entries DROP CONSTRAINT refuse")
	wantCount(t, count(t, s, 1), 2)
}
