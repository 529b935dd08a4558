package lang

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/internal/translate"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/syntax"
)

// Options adjusts a compilation. The zero value reads no other file.
type Options struct {
	// Files is where includes and quoted sources are read from, relative to the
	// file that names them.
	Files fs.FS
	// Set overrides constants. Each value is written as in a policy, except
	// that text needs no quotes.
	Set map[string]string
	// Included checks the file as a library of some other policy: it need have no
	// arbiter, nor enforce its constraints.
	Included bool
	// QuotesOnlyProse is for source that a server's caller wrote. A quote tells
	// whether a file holds some text, so theirs may not name configuration or keys.
	QuotesOnlyProse bool
	// AsJSON converts a data file, by its name, for a constant that comes from
	// it. If it is nil, only JSON can be read.
	AsJSON func(name string, content []byte) ([]byte, error)
	// CheckFloor has a used policy's arbiter judge what is set in it; pass
	// analysis.CheckFloor. If it is nil, nothing can be set in a policy whose
	// arbiter has a never_acceptable list.
	CheckFloor func(original, adjusted *program.Program) error
}

// CompileFile compiles the policy with that name in options.Files, or the pack named as "pack:NAME".
func CompileFile(name string, options Options) (*program.Program, error) {
	source, err := readAtMost(options.Files, name)
	if err != nil {
		return nil, err
	}
	return Compile(name, source, options)
}

// Compile compiles Pi Script, or loads compiled IR if name ends in ".json".
// The source is UTF-8, or UTF-16 with a byte-order mark.
func Compile(name string, source []byte, options Options) (*program.Program, error) {
	return compile(name, source, options, &build{contents: map[string][]byte{}})
}

func compile(name string, source []byte, options Options, shared *build) (*program.Program, error) {
	role := translate.Whole
	if len(shared.using) > 0 {
		role = translate.Used
	} else if options.Included {
		role = translate.Included
	}
	shared.using = append(shared.using, path.Clean(name))
	defer func() { shared.using = shared.using[:len(shared.using)-1] }()
	diags := new(diag.List)
	l := &loader{build: shared, options: options, diags: diags, state: map[string]loadState{}}
	if options.QuotesOnlyProse {
		l.quotesOnlyProse = name
	}
	var compiled *program.Program
	overrides := &translate.Overrides{Values: options.Set}
	if strings.EqualFold(path.Ext(name), ".json") {
		if len(options.Set) > 0 {
			return nil, errors.New("cannot set constants in compiled IR, where they are already applied; set them when compiling")
		}
		compiled = loadIR(l.decode(name, source, MaxIRBytes), diags)
	} else if l.load(name, source, 0) {
		compiled = translate.Program(l.parsed, overrides, l, role, diags)
	}
	if err := diags.Err(); err != nil {
		return nil, err
	}
	if err := overrides.Err(); err != nil {
		return nil, err
	}
	// What is doubtful in a used policy is for its own authors to hear of.
	compiled.Warnings = slices.DeleteFunc(diags.Sorted(diag.Warning), func(d diag.Diagnostic) bool {
		return len(l.parsed) > 0 && !slices.ContainsFunc(l.parsed, func(own *syntax.File) bool { return own.Source == d.Span.File })
	})
	text := compiled.IR.Domain.At.File.Text // source is the caller's, and may change
	compiled.With = func(set map[string]string) (*program.Program, error) {
		all := map[string]string{}
		maps.Copy(all, options.Set)
		maps.Copy(all, set)
		again := options
		again.Files, again.Set = nil, all
		return compile(name, []byte(text), again, &build{contents: shared.contents})
	}
	return compiled, nil
}

func loadIR(file *diag.File, diags *diag.List) *program.Program {
	if file == nil {
		return nil
	}
	policy := ir.Decode(file, func(text ir.Name) *ir.Type { return translate.Type(text, diags) }, diags)
	if policy == nil {
		return nil
	}
	if !policy.Domain.Given() {
		policy.Domain.At = diag.Span{File: file}
	}
	return program.Check(policy, program.Context{}, diags)
}
