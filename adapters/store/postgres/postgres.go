package postgres

import (
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"continuum/adapters/store"
)

// ConnectWait is how long a host has to accept a connection, and how much
// longer than the server's own limit an answer may take.
const ConnectWait = 5 * time.Second

// A Backend is one system in one database. It holds at most one connection.
type Backend struct {
	// LockWait replaces store.LockWait, and is also the limit of a statement.
	// ConnectWait replaces the constant. Set them before the first Begin.
	LockWait, ConnectWait time.Duration

	config *pgconn.Config
	shown  string
	system []byte
	conn   *connection
	cache
	warned bool // that the server does not sync
}

// New returns the backend for a system. It does not connect until Begin.
func New(url, system string) (*Backend, error) {
	config, err := parseURL(url)
	if err == nil {
		err = checkSystem(system)
	}
	if err != nil {
		return nil, err
	}
	return &Backend{
		LockWait: store.LockWait, ConnectWait: ConnectWait,
		config: config, shown: fmt.Sprintf("system %s in %s", system, Display(url)), system: []byte(system),
	}, nil
}

// String names the state, without a password.
func (b *Backend) String() string { return b.shown }

func (b *Backend) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", b.shown, err)
}

// Close ends the connection.
func (b *Backend) Close() error {
	if b.conn != nil {
		b.conn.close()
	}
	return nil
}

func (b *Backend) isConnected() bool { return b.conn != nil && b.conn.err == nil }

func (b *Backend) connected() (c *connection, err error) {
	if !b.isConnected() {
		b.conn, err = connect(b.config, b.ConnectWait, b.LockWait+b.ConnectWait)
	}
	return b.conn, err
}

func (b *Backend) rollBack() {
	if b.isConnected() && b.conn.driver.TxStatus() != 'I' {
		_, _ = b.conn.runWithin(b.ConnectWait, ask("ROLLBACK")) // failing closes the connection, which does as well
	}
}

// Begin takes the system's lock to write, or a snapshot to read.
func (b *Backend) Begin(write bool) (store.Session, error) {
	// A firewall drops an idle connection in silence, which would look like a wait for the lock.
	if b.isConnected() && time.Since(b.conn.used) > b.ConnectWait {
		_, _ = b.conn.runWithin(b.ConnectWait/2, ask("SELECT"))
	}
	reused := b.isConnected()
	s, err := b.begin(write)
	if reused && !b.isConnected() && !refused(err) {
		s, err = b.begin(write)
	}
	if c := code(err); c == undefinedTable || c == undefinedSchema || c == undefinedColumn {
		if err = b.ensureTables(write); err == nil {
			s, err = b.begin(write)
		}
	}
	if c := code(err); c == lockTimedOut || c == queryCancelled {
		err = fmt.Errorf("another connection has held its lock for longer than the limit of %v, or the database is too busy; look in pg_stat_activity: %w", b.LockWait, err)
	}
	if err != nil {
		b.rollBack()
		return nil, b.named(err)
	}
	return s, nil
}

const (
	// Each statement of a writer must see what was committed while it waited.
	beginWriting = `BEGIN ISOLATION LEVEL READ COMMITTED`
	beginReading = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`
	// These are set in the transaction, so no URL, role or server can weaken them.
	// Every query has an index, and a plan made for a small system must not scan a large one.
	limitReader = `SELECT set_config('statement_timeout', $1, true), set_config('lock_timeout', $1, true),
		set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true), set_config('jit', 'off', true),
		set_config('plan_cache_mode', 'force_generic_plan', true)`
	// A silent writer loses the lock after 30 s. One that is lost half-way
	// through a batch is not idle, and only keepalives find it.
	limitWriter = limitReader + `, set_config('idle_in_transaction_session_timeout', '30s', true),
		set_config('tcp_keepalives_idle', '15', true), set_config('tcp_keepalives_interval', '5', true), set_config('tcp_keepalives_count', '3', true),
		CASE WHEN current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN set_config('synchronous_commit', 'on', true) END`

	insertSystem = `INSERT INTO continuum.systems VALUES ($1) ON CONFLICT DO NOTHING RETURNING true`
	lockSystem   = `SELECT true FROM continuum.systems WHERE name = $1 FOR UPDATE`
	findSystem   = `SELECT true FROM continuum.systems WHERE name = $1`
	selectState  = `SELECT (` + selectVersion + `), last.number, last.hash,
		(SELECT value FROM continuum.entries WHERE system = $1 AND slot = ''),
		(extract(epoch FROM clock_timestamp()) * 1000000)::bigint, current_setting('fsync')
		FROM (SELECT) one LEFT JOIN
		(SELECT number, hash FROM continuum.records WHERE system = $1 ORDER BY number DESC LIMIT 1) last ON true`
	selectHash = `SELECT hash, token FROM continuum.records WHERE system = $1 AND number = $2`
)

// opening starts a transaction, and sets its limits.
func (b *Backend) opening(write bool) []query {
	milliseconds := strconv.AppendInt(nil, max(1, b.LockWait.Milliseconds()), 10)
	if write {
		return []query{ask(beginWriting), ask(limitWriter, milliseconds)}
	}
	return []query{ask(beginReading), ask(limitReader, milliseconds)}
}

func (b *Backend) begin(write bool) (*session, error) {
	c, err := b.connected()
	if err != nil {
		return nil, err
	}
	queries, find := b.opening(write), findSystem
	if write {
		find = lockSystem
	}
	// A row that is not there locks nothing. The new row stays only if a record is committed.
	inserts := write && b.seen.Records == 0
	if inserts {
		queries = append(queries, ask(insertSystem, b.system))
	}
	at := len(queries)
	queries = append(queries, ask(find, b.system), ask(selectState, b.system))
	if b.seen.Records > 0 {
		queries = append(queries, ask(selectMissed, b.system, bigint(b.seen.Records)))
	}
	answers, err := c.run(queries...)
	if err != nil {
		return nil, err
	}
	locked, state := len(answers[at]) > 0, answers[at+1][0]
	listed := locked && (!inserts || len(answers[at-1]) == 0)
	head, entriesAt := store.Head{Records: fromBigint(state[1]), Hash: string(state[2])}, string(state[3])
	err = checkVersion(fromBigint(state[0]))
	switch {
	case err != nil:
	case !listed && (head.Records > 0 || entriesAt != "" || write && !locked && inserts):
		err = damaged("its row in continuum.systems is missing")
	case !listed:
		err = b.absent(write)
	case head.Records == 0:
		err = damaged("its rows in continuum.records are missing")
	case entriesAt != head.Hash:
		err = damaged("continuum.entries does not follow from its last record, number %d: one table has lost rows, or been restored alone", head.Records)
	default:
		err = b.catchUp(c, head, answers[len(answers)-1])
	}
	if err != nil {
		return nil, err
	}
	return &session{backend: b, conn: c, now: time.UnixMicro(fromBigint(state[4])), syncs: string(state[5]) == "on", version: fromBigint(state[0])}, nil
}

// absent says what it means that the database has nothing of the system.
func (b *Backend) absent(write bool) error {
	switch {
	case b.seen.Records > 0:
		return damaged("it had %d records, and is now gone", b.seen.Records)
	case !write:
		return store.ErrNoState
	}
	return nil
}

// damaged words an error that a person must look into.
func damaged(format string, args ...any) error {
	return fmt.Errorf("%w; nothing was changed. Restore the database from a backup", fmt.Errorf(format, args...))
}
