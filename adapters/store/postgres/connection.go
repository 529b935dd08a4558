package postgres

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// A query is a statement and its arguments, in PostgreSQL's binary format.
type query struct {
	sql  string
	args [][]byte
}

func ask(sql string, args ...[]byte) query { return query{sql, args} }

// rows are the answer to a query. A NULL is nil.
type rows [][][]byte

func bigint(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

func fromBigint(column []byte) int64 {
	if column == nil {
		return 0
	}
	return int64(binary.BigEndian.Uint64(column))
}

// A connection closes at its first error, which ends its transaction, and gives
// that error from then on. So no session goes on without its lock.
type connection struct {
	driver   *pgconn.PgConn
	wait     time.Duration     // for the answers to one round trip
	prepared map[string]string // the name of each statement; nil behind a pooler
	used     time.Time
	err      error
}

// ErrSilent is the error of a database that let a connection time out.
var ErrSilent = errors.New("cannot connect: the database did not answer")

func connect(config *pgconn.Config, connectWait, answerWait time.Duration) (*connection, error) {
	// Each host has its own limit, so that a dead one leaves time for the next.
	config = config.Copy()
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectWait)
	hosts := map[string]bool{fmt.Sprint(config.Host, ":", config.Port): true}
	for _, other := range config.Fallbacks {
		hosts[fmt.Sprint(other.Host, ":", other.Port)] = true
	}
	limit := config.ConnectTimeout * time.Duration(len(hosts))
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	driver, err := pgconn.ConnectConfig(ctx, config)
	if cause, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		err = cause.Unwrap() // it holds the password
	}
	if timedOut(err) {
		return nil, fmt.Errorf("%w within %v", ErrSilent, limit)
	} else if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	c := &connection{driver: driver, wait: answerWait}
	// A pooler such as PgBouncer gives its own process id, and may run each transaction on
	// another connection, where a prepared statement is unknown or its name is taken.
	answers, err := c.runWithin(limit, ask(`SELECT pg_backend_pid()::bigint`))
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	if fromBigint(answers[0][0][0]) == int64(driver.PID()) {
		c.prepared = map[string]string{}
	}
	return c, nil
}

func timedOut(err error) bool {
	return pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded)
}

func worded(err error, limit time.Duration) error {
	if timedOut(err) {
		return fmt.Errorf("the database did not answer within %v", limit)
	}
	return err
}

// run makes one round trip, and returns the answer to each query. After an
// error it returns those that came before.
func (c *connection) run(queries ...query) ([]rows, error) { return c.runWithin(c.wait, queries...) }

func (c *connection) runWithin(limit time.Duration, queries ...query) ([]rows, error) {
	if c.err != nil {
		return nil, c.err
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	pipeline, allBinary := c.driver.StartPipeline(ctx), []int16{1}
	for _, q := range queries {
		if c.prepared == nil {
			pipeline.SendQueryParams(q.sql, q.args, nil, allBinary, allBinary)
			continue
		}
		name, prepared := c.prepared[q.sql]
		if !prepared {
			name = "continuum_" + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(q.sql))), 16)
			c.prepared[q.sql] = name
			pipeline.SendPrepare(name, q.sql, nil)
		}
		pipeline.SendQueryPrepared(name, q.args, allBinary, allBinary)
	}
	answers := make([]rows, 0, len(queries))
	err := pipeline.Sync()
	for err == nil && len(answers) < len(queries) {
		next, failed := pipeline.GetResults()
		if reader, ok := next.(*pgconn.ResultReader); ok {
			result := reader.Read()
			failed = result.Err
			if failed == nil {
				answers = append(answers, result.Rows)
			}
		} else if next == nil && failed == nil {
			failed = pgconn.ErrConnClosed
		}
		err = failed
	}
	if err = cmp.Or(err, pipeline.Close()); err != nil {
		c.close()
		c.err = worded(err, limit)
		if !refused(err) {
			c.err = fmt.Errorf("the connection was lost: %w", c.err)
		}
	}
	c.used = time.Now()
	return answers, c.err
}

// one runs a single query.
func (c *connection) one(sql string, args ...[]byte) (rows, error) {
	answers, err := c.run(ask(sql, args...))
	if err != nil {
		return nil, err
	}
	return answers[0], nil
}

func (c *connection) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.driver.Close(ctx) // the server rolls back however the connection ends
	c.err = cmp.Or(c.err, pgconn.ErrConnClosed)
}

// refused reports whether the server itself turned a statement down, in which
// case the transaction has certainly not committed.
func refused(err error) bool {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	return ok && cause.SeverityUnlocalized == "ERROR"
}

// The SQLSTATE codes that are told apart.
const (
	undefinedTable  = "42P01"
	undefinedColumn = "42703"
	undefinedSchema = "3F000"
	lockTimedOut    = "55P03"
	queryCancelled  = "57014"
)

func code(err error) string {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cause.Code
	}
	return ""
}
