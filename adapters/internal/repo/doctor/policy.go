package doctor

import (
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"continuum/adapters/internal/compiler"
	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/repo/record"
	"continuum/lang"
	"continuum/lang/diag"
	"continuum/lang/program"
	"continuum/resolver/snapshot"
)

// Shipped is the source of the Doctor's own policy, with its tests.
//
//go:embed rules.pi
var Shipped string

// ShippedName stands for the file name of the shipped policy.
const ShippedName = "<shipped>"

// OwnPolicy is where a project keeps the policy that replaces the shipped one.
const OwnPolicy = record.NotesDir + "/doctor.pi"

// A Policy is compiled, and named as a report shows it.
type Policy struct {
	Name    string
	Program *program.Program
}

// shipped leaves out the tests, which no run needs.
var shipped = sync.OnceValues(func() (*program.Program, error) {
	rules, _, _ := strings.Cut(Shipped, "\n// Tests\n")
	return lang.Compile(ShippedName, []byte(rules), lang.Options{})
})

// ProjectPolicies returns the shipped policy or the project's own, and then
// every other .pi file beside that. What they include must be under the root.
func ProjectPolicies(root repo.Root) ([]Policy, error) {
	files, err := os.OpenRoot(root.Path)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	names := root.NamesIn(record.NotesDir, ".pi")
	var policies []Policy
	if !slices.Contains(names, OwnPolicy) {
		compiled, err := shipped()
		if err != nil {
			return nil, err
		}
		policies = append(policies, Policy{ShippedName, compiled})
	}
	for _, name := range names {
		compiled, err := lang.CompileFile(name, compiler.Options(regularFiles{files}, nil))
		if err != nil {
			return nil, err
		}
		policies = append(policies, Policy{name, compiled})
	}
	return policies, nil
}

// regularFiles refuses a pipe, whose opening would never end.
type regularFiles struct{ root *os.Root }

func (r regularFiles) Open(name string) (fs.File, error) {
	if info, err := r.root.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return r.root.FS().Open(name)
}

// check refuses a policy with rules that would never be tried.
func (p Policy) check() error {
	for _, warning := range p.Program.Warnings {
		if warning.ID == program.NotEnforced && !p.turnsOff(warning) {
			return fmt.Errorf("%s: %s; list it in an enforce block, or remove it", p.Name, warning.Message)
		}
	}
	if p.Program.FromRift() {
		return fmt.Errorf("%s comes from Rift, and the Doctor takes Pi Script", p.Name)
	}
	if err := snapshot.CheckSource(p.Program, repo.Entities()); err != nil {
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	return nil
}

// turnsOff reports whether a warning is of a shipped rule that a copy of the shipped policy leaves out.
func (p Policy) turnsOff(warning diag.Diagnostic) bool {
	name, _, _ := strings.Cut(warning.Message, " ")
	return strings.Contains(Shipped, "\ndomain "+p.Program.IR.Domain.Text+" {") && strings.Contains(Shipped, "\nconstraint "+name+" {")
}

func (p Policy) judges(name string) bool {
	return slices.ContainsFunc(p.Program.Entities, func(e *program.Entity) bool { return e.Name == name && len(e.Constraints) > 0 })
}
