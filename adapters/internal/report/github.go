package report

import (
	"bufio"
	"fmt"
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
	if f.Outcome == Warning || f.Outcome == Notice {
		level = f.Outcome.String()
	}
	dst = fmt.Appendf(dst, "::%s file=%s,line=%d", level, propertyEscapes().Replace(f.File), f.At.Line)
	if f.At.Column > 0 {
		dst = fmt.Appendf(dst, ",col=%d", f.At.Column)
	}
	return fmt.Appendf(dst, ",title=%s::%s\n", propertyEscapes().Replace(f.Rule), messageEscapes().Replace(f.text()))
}

func (github) add(out *bufio.Writer, _ Outcome, encoded []byte) { _, _ = out.Write(encoded) } // it keeps its error

func (github) end(*bufio.Writer) {}
