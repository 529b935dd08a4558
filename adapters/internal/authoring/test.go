package authoring

import (
	"errors"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"continuum/adapters/govern"
	"continuum/adapters/internal/authoring/testrun"
	"continuum/adapters/service"
	"continuum/lang/diag"
	"continuum/lang/program"
)

// A Test is one run of the tests in some policies.
type Test struct {
	Set      map[string]string
	Coverage bool
}

// Run runs every test once, on all cores. A file that cannot be compiled stops
// no other, and one that another of them includes is compiled as a library.
func (t Test) Run(files []PolicyFile) *Tested {
	tested, isLibrary := new(Tested), Libraries(files)
	if t.Coverage {
		tested.Coverage = new(Coverage)
	}
	owned := map[string]bool{} // files whose tests have been run, or will be
	for _, file := range files {
		owned[identity(file.Path)] = true
	}
	for _, file := range files {
		library := isLibrary(file)
		compiled, err := t.compile(file, library)
		switch {
		case errors.Is(err, ErrNoPolicy):
			tested.EmptyFolders = append(tested.EmptyFolders, shown(file.Path))
			continue
		case err != nil:
			tested.Errors = append(tested.Errors, FileError{file.Path, err})
			continue
		case len(compiled.Tests) == 0 && !library:
			tested.Untested = append(tested.Untested, shown(file.Path))
		}
		tested.Warnings = append(tested.Warnings, service.RenderDiagnostics(govern.WarningsOf(compiled))...)
		if passed, given := tested.run(compiled, unowned(compiled, owned)); t.Coverage {
			tested.cover(testrun.Cover(compiled, passed, library))
			tested.coverPaths(testrun.UntriedPaths(compiled, given), len(given) > 0)
		}
	}
	return tested
}

func (t Test) compile(file PolicyFile, library bool) (*program.Program, error) {
	source, err := file.Read()
	if err != nil {
		return nil, err
	}
	options := service.LoadOptions{Source: append([]byte{}, source...), Library: library}
	if !library { // which need not have the constant
		options.Set = t.Set
	}
	return service.Compile(file.Path, options)
}

// unowned returns a policy's own tests, and those of its includes that nothing else runs.
func unowned(compiled *program.Program, owned map[string]bool) []*program.Test {
	runs := map[*diag.File]bool{compiled.IR.Domain.At.File: true}
	return slices.DeleteFunc(slices.Clone(compiled.Tests), func(test *program.Test) bool {
		if _, known := runs[test.At.File]; !known {
			path := identity(test.At.File.Path)
			runs[test.At.File], owned[path] = !owned[path], true
		}
		return !runs[test.At.File]
	})
}

// run returns the tests that passed, and the fields that their files gave.
func (t *Tested) run(compiled *program.Program, tests []*program.Test) (passed []*program.Test, given testrun.Given) {
	given = testrun.Given{}
	stages := map[*program.Program]*testrun.Stage{}
	for _, test := range tests {
		if stages[test.Program] == nil {
			stages[test.Program] = testrun.NewStage(test.Program)
		}
	}
	results := make([]testrun.Result, len(tests))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, test := range tests {
		workers.Go(func() error {
			results[i] = stages[test.Program].Run(test, compiled.Place)
			return nil
		})
	}
	_ = workers.Wait() // none returns an error
	for i, test := range tests {
		t.add(test.Name, compiled.Place(test.At), results[i])
		if results[i].Failures == nil {
			passed = append(passed, test)
			maps.Copy(given, results[i].Given)
		}
	}
	return passed, given
}
