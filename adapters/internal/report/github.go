package report

import (
	"bufio"
	"strconv"
	"strings"
	"sync"
)

// github writes workflow commands, each on one line.
type github struct{}

// The runner undoes these in a message, and those of ":" and "," only in a property.
var (
	messageEscapes  = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("%", "%25", "\n", "%0A") })
	propertyEscapes = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C") })
)

func (github) encode(dst []byte, f *Finding) []byte {
	level := "error"
	switch f.Outcome {
	case Warning:
		level = "warning"
	case Notice, Waived:
		level = "notice"
	}
	dst = strconv.AppendInt(say(dst, "::", level, " file=", propertyEscapes().Replace(f.File), ",line="), int64(f.At.Line), 10)
	if f.At.Column > 0 {
		dst = strconv.AppendInt(say(dst, ",col="), int64(f.At.Column), 10)
	}
	return say(dst, ",title=", propertyEscapes().Replace(f.Rule), "::", messageEscapes().Replace(f.text()), "\n")
}

func (github) add(out *bufio.Writer, _ Outcome, encoded []byte) { _, _ = out.Write(encoded) } // it keeps its error

func (github) end(*bufio.Writer) {}
