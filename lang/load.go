package lang

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"continuum/lang/diag"
	"continuum/lang/packs"
	"continuum/lang/plain"
	"continuum/lang/syntax"
)

// Limits of a policy with its includes.
const (
	MaxSourceBytes  = 8 << 20
	MaxIRBytes      = 32 << 20
	MaxFiles        = 256
	MaxIncludeDepth = 16
)

type loadState uint8

const (
	unread loadState = iota
	reading
	read
)

// A loader parses a file and what it includes, libraries first.
type loader struct {
	*build
	options Options
	diags   *diag.List
	state   map[string]loadState
	parsed  []*syntax.File
	bytes   int

	cited           map[string]*document
	citedBytes      int
	quotesOnlyProse string // the file that does, if any
}

func readAtMost(files fs.FS, name string) ([]byte, error) {
	if packs.Is(name) {
		return packs.Rules(name)
	}
	if files == nil {
		return nil, errors.New("no files can be read from here")
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxIRBytes+1))
}

func (l *loader) readFile(name string) (content []byte, err error) {
	content, known := l.contents[name]
	if !known {
		if content, err = readAtMost(l.options.Files, name); err == nil {
			l.contents[name] = content
		}
	}
	return content, err
}

// decode turns bytes into text, or reports why it cannot and returns nil.
func (l *loader) decode(name string, source []byte, limit int) *diag.File {
	l.bytes += len(source)
	if l.bytes > limit {
		l.diags.Errorf(diag.Span{File: &diag.File{Path: name}}, "the policy, with its includes, is over the limit of %d MiB", limit>>20)
		return nil
	}
	text, ok := AsText(source)
	file := &diag.File{Path: name, Text: text}
	if ok {
		return file
	}
	at := max(0, strings.IndexFunc(file.Text, func(r rune) bool { return r == utf8.RuneError || r == 0 }))
	l.diags.Errorf(diag.Span{File: file, Start: at, End: at}, "this file is not UTF-8").
		WithFix("save it as UTF-8, or as UTF-16 with a byte-order mark")
	return nil
}

// AsText returns a file in UTF-8 with "\n" line endings, and whether it is text.
func AsText(source []byte) (string, bool) {
	source, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	text := strings.ReplaceAll(strings.ReplaceAll(string(source), "\r\n", "\n"), "\r", "\n")
	return text, err == nil && utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// load reports whether the file and its includes could all be read.
func (l *loader) load(name string, source []byte, depth int) bool {
	text := l.decode(name, source, MaxSourceBytes)
	if text == nil {
		return false
	}
	file := syntax.Parse(text, l.diags)
	if file == nil {
		return false
	}
	l.state[path.Clean(name)] = reading
	whole := true
	for _, block := range file.Blocks {
		if block.Include != nil {
			whole = l.include(file, block, depth+1) && whole
		}
	}
	l.state[path.Clean(name)] = read
	l.parsed = append(l.parsed, file)
	return whole
}

func (l *loader) include(from *syntax.File, block *syntax.Block, depth int) bool {
	at, written := from.Span(*block.Include), syntax.Unquote(block.Include.Value)
	name := path.Join(path.Dir(from.Source.Path), written)
	var problem, fix string
	switch {
	case packs.Is(written):
		problem, fix = "a pack cannot be included", "write use "+block.Include.Value
	case path.Ext(written) != ".pi" || !isRelative(written):
		problem, fix = "an include is a .pi file, relative to this one", `write it with forward slashes: include "lib/safety.pi"`
	case l.state[name] == read:
		return true
	case l.state[name] == reading:
		problem, fix = "circular include: "+plain.Quoted(written)+" leads back to this file", "move what they share to a file that includes neither"
	case depth > MaxIncludeDepth:
		problem = fmt.Sprintf("includes are nested deeper than the limit of %d", MaxIncludeDepth)
	case len(l.state) >= MaxFiles:
		problem = fmt.Sprintf("the policy is over the limit of %d files", MaxFiles)
	case l.bytes > MaxSourceBytes:
		return false
	default:
		source, err := l.readFile(name)
		if err == nil {
			return l.load(name, source, depth)
		}
		problem = cannotRead(name, err)
	}
	l.diags.Errorf(at, "%s", problem).WithFix(fix)
	return false
}

func cannotRead(name string, err error) string {
	if packs.Is(name) {
		return err.Error()
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if !fs.ValidPath(name) && errors.Is(err, fs.ErrInvalid) {
		return fmt.Sprintf("cannot read %s: it is outside the root", plain.Quoted(name))
	}
	return fmt.Sprintf("cannot read %s: %v", plain.Quoted(name), err)
}
