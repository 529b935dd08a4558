package input

import (
	"cmp"
	"io"
	"io/fs"
	"os"
)

// StdinName stands for a file name in results from standard input.
const StdinName = "<stdin>"

// Sources says what to read.
type Sources struct {
	// Paths are files and directories. "-", or none at all, is Stdin.
	Paths []string
	Stdin io.Reader
	// Format is for Stdin, and for files whose name does not say what they hold.
	Format Format
	// Except is a file that directories may hold and that is not a document.
	Except string

	// Ignore holds globs for the files and directories to leave out.
	Ignore []string
	// Globs name files to read from a directory, whatever their format.
	Globs []string
	// OnlyGlobs leaves out the JSON and YAML files that no glob names.
	OnlyGlobs bool
	// AlwaysNamed reads a file that is named in Paths, even with OnlyGlobs.
	AlwaysNamed bool
	// Matched, unless it is nil, has an element for each of Globs, which is set once a file matches it.
	Matched []bool
	// Skipped, unless it is nil, is told of each named file that OnlyGlobs leaves out.
	Skipped func(path string)
	// Convert reads the formats that need a library of their own. Without it they are refused.
	Convert Converter
	// AnyText reads as Lines a file of no known format, which is otherwise a problem.
	AnyText bool
	// NoEmptyFiles gives ErrEmptyFile for a file that holds no document.
	NoEmptyFiles bool
}

// A Source is one file to read, or the reason that it cannot be.
type Source struct {
	Path   string
	Format Format
	// Globs holds the index of each of Sources.Globs that the file matches.
	Globs []int
	// Named says that the file is read whether or not a glob matches it: it was
	// named, or it is a directory's JSON or YAML.
	Named bool

	convert  Converter
	isStdin  bool
	mustHold bool  // a document
	size     int64 // unknownSize for a pipe
	err      error
}

const unknownSize = -1

// IsPipe reports whether the source is standard input or a pipe, whose name no glob could match.
func (s *Source) IsPipe() bool { return s.size == unknownSize && s.Globs == nil }

// isSmall reports whether one worker can read it all while the others go on.
func (s *Source) isSmall() bool { return s.err != nil || s.size != unknownSize && s.size <= batchBytes }

func sizeOf(info fs.FileInfo) int64 {
	if !info.Mode().IsRegular() {
		return unknownSize
	}
	return info.Size()
}

func (s Sources) walk(yield func(*Source) bool) {
	paths := s.Paths
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	except, _ := os.Stat(s.Except)
	chooser := newChooser(&s)
	for _, path := range paths {
		if path == "-" {
			stdin := &Source{Path: StdinName, Format: streamed(cmp.Or(s.Format, JSON)), Named: true, convert: s.Convert, isStdin: true, size: unknownSize}
			stdin.mustHold = s.NoEmptyFiles && len(paths) > 1
			if !yield(stdin) {
				return
			}
			continue
		}
		info, err := os.Stat(path)
		var more bool
		switch {
		case err != nil:
			more = yield(&Source{Path: path, err: err})
		case info.IsDir():
			more = s.directory(path, chooser.inDirectory(path), except, yield)
		default:
			more = s.namedFile(path, info, chooser.forFile(path), yield)
		}
		if !more {
			return
		}
	}
}

// streamed lets JSON that has no file name be any number of values.
func streamed(format Format) Format {
	if format == JSON {
		return JSONValues
	}
	return format
}

func (s *Sources) namedFile(path string, info fs.FileInfo, scope *scope, yield func(*Source) bool) bool {
	if scope.ignores(path) {
		return true
	}
	source := s.source(path, scope.matches(path), true)
	source.size = sizeOf(info)
	switch {
	case s.OnlyGlobs && !s.AlwaysNamed && !source.IsPipe() && (source.Globs == nil || !s.AnyText && besideDockerfile(path)):
		if s.Skipped != nil {
			s.Skipped(path)
		}
		return true
	case source.Format == JSON:
		source.mustHold = false // the decoder refuses it, as it does one that is cut short
	}
	return yield(source)
}

func (s *Sources) source(path string, globs []int, named bool) *Source {
	source := &Source{Path: path, Format: cmp.Or(formatOf(path), streamed(s.Format)), Globs: globs, Named: named, convert: s.Convert, mustHold: s.NoEmptyFiles}
	if source.Format == "" && s.AnyText {
		source.Format = Lines
	} else if source.Format == "" {
		source.err = ErrUnknownFormat
	}
	return source
}

func (s *Sources) directory(root string, scope *scope, except fs.FileInfo, yield func(*Source) bool) bool {
	var globs []int
	w := directoryWalk{except: except, enters: scope.enters}
	w.wanted = func(path string) bool {
		if scope.ignores(path) || !s.AnyText && besideDockerfile(path) {
			return false
		}
		globs = scope.matches(path)
		return globs != nil || !s.OnlyGlobs && isJSONOrYAML(path)
	}
	w.yield = func(path string, size int64, err error) bool {
		if err != nil {
			return yield(&Source{Path: path, err: err})
		}
		source := s.source(path, globs, isJSONOrYAML(path))
		source.size = size
		return yield(source)
	}
	if !w.walk(root) {
		return false
	}
	// With only globs, it is the globs that are named if they find nothing.
	return w.found || s.OnlyGlobs || scope.ignores(root) || yield(&Source{Path: root, err: ErrEmptyFolder})
}
