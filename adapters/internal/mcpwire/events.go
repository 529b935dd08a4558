package mcpwire

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"time"
)

// EventStream is the media type of server-sent events.
const EventStream = "text/event-stream"

// WriteEvent writes a message, which is one line, as a server-sent event.
func WriteEvent(out io.Writer, line []byte) error {
	_, err := fmt.Fprintf(out, "event: message\ndata: %s\n", OneLine(line))
	return err
}

// A Resumption says how to go on with a stream of events that has ended.
type Resumption struct {
	LastID string
	Wait   time.Duration
}

// ReadEvents visits the data of each event, until in ends or visit returns false.
func (r *Resumption) ReadEvents(in io.Reader, visit func(data []byte) bool) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, MaxMessageBytes+endBytes)
	var data []byte
	id := r.LastID
	for lines.Scan() {
		name, value, _ := bytes.Cut(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(lines.Bytes()) == 0:
			r.LastID = id
			if len(bytes.TrimSpace(data)) > 0 && !visit(data) {
				return nil
			}
			data = nil
		case string(name) == "data":
			data = append(append(data, value...), '\n')
			if len(data) > MaxMessageBytes {
				return ErrTooLarge
			}
		case string(name) == "id":
			id = string(value)
		case string(name) == "retry":
			if milliseconds, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.Wait = time.Duration(milliseconds) * time.Millisecond
			}
		}
	}
	if lines.Err() == bufio.ErrTooLong { //nolint:errorlint // a Scanner returns the bare value
		return ErrTooLarge
	}
	return lines.Err()
}
