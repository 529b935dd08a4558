// Package service holds the use cases, each written once. Every front door
// calls it, and adds only its own protocol.
package service

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"continuum/lang"
	"continuum/lang/program"
	"continuum/rift"
)

// hostFiles opens any path that the user could: on a command line, an include
// may lead to a parent folder.
type hostFiles struct{}

func (hostFiles) Open(name string) (fs.File, error) { return os.Open(filepath.FromSlash(name)) }

// CompilePolicy compiles a policy on this machine, with constants overridden by set.
func CompilePolicy(path string, set map[string]string) (*program.Program, error) {
	return compileWith(path, lang.Options{Files: hostFiles{}, Set: set})
}

func compileWith(path string, options lang.Options) (*program.Program, error) {
	if rift.IsProgram(path) {
		program, err := ReadProgram(path)
		if err != nil {
			return nil, err
		}
		return program.Compile(options)
	}
	compiled, err := lang.CompileFile(filepath.ToSlash(path), options)
	return compiled, unreadable(path, err)
}

// compileSource compiles what has been read from a path, in the language that its name says.
func compileSource(path string, source []byte, options lang.Options) (*program.Program, error) {
	if rift.IsProgram(path) {
		return rift.Compile(filepath.ToSlash(path), source, options)
	}
	return lang.Compile(filepath.ToSlash(path), source, options)
}

// ReadProgram reads and validates a Rift program on this machine.
func ReadProgram(path string) (*rift.Program, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, lang.MaxSourceBytes+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	return rift.Parse(filepath.ToSlash(path), source)
}

func unreadable(path string, err error) error {
	if errors.Is(err, syscall.EISDIR) {
		return fmt.Errorf("cannot read the policy %s: it is a folder; name a .pi or .rift file", path)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read the policy %s: %w", path, cause.Err)
	}
	return err
}
