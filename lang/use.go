package lang

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/internal/translate"
	"continuum/lang/ir"
	"continuum/lang/packs"
	"continuum/lang/plain"
	"continuum/lang/program"
)

// A build is what the compilations of a policy and of those that it uses share.
type build struct {
	contents  map[string][]byte // of the files that have been read
	using     []string          // the policies being compiled, outermost first
	usedBytes int               // of their source
	uses      int               // how many used policies have been compiled
}

// Use compiles a policy that another uses, with some of its constants set. It
// reports any error, and then returns nil.
func (l *loader) Use(written ir.Name, set []translate.Setting) *ir.Policy {
	name, source, ok := l.usedSource(written)
	if !ok {
		return nil
	}
	values := map[string]string{}
	for _, setting := range set {
		values[setting.Name.Text] = setting.Value
	}
	used, err := l.compileUsed(name, source, values)
	if err == nil && len(set) > 0 && len(used.IR.Arbiter.NeverAcceptable)+len(used.IR.Arbiter.Bounds) > 0 {
		err = l.keepFloor(name, source, used)
	}
	if err == nil {
		// Its other warnings are for its own authors, but a rule that does nothing matters to everyone who relies on it.
		for _, warning := range used.Warnings {
			if warning.ID == program.NotEnforced {
				l.diags.Warnf(program.NotEnforced, written.At, "in %s, %s", written.Text, warning.Message).WithFix("in that policy, list it in an enforce block or remove it")
			}
		}
		return used.IR
	}
	if failure, ok := errors.AsType[*diag.Failure](err); ok {
		for _, d := range failure.Diagnostics {
			l.diags.Errorf(d.Span, "%s", d.Message).WithFix(d.Fix)
		}
		return nil
	}
	at := written.At
	if len(set) > 0 {
		at = set[0].Name.At
	}
	if refused, ok := errors.AsType[*translate.SetError](err); ok {
		for _, setting := range set {
			if setting.Name.Text == refused.Name {
				at = setting.Name.At
			}
		}
	}
	l.diags.Errorf(cmp.Or(at, written.At), "%v", err)
	return nil
}

func (l *loader) usedSource(written ir.Name) (name string, source []byte, ok bool) {
	name = written.Text
	if !packs.Is(name) {
		name = path.Join(path.Dir(written.At.File.Path), name)
	}
	var problem, fix string
	switch {
	case !packs.Is(written.Text) && (path.Ext(name) != ".pi" || !isRelative(written.Text)):
		problem, fix = "use takes a pack, or a .pi file relative to this one", `write use "pack:github-actions", or use "../org/cluster.pi"`
	case slices.Contains(l.using, name):
		problem, fix = "circular use: "+plain.Quoted(written.Text)+" leads back to this file", "move what they share to a file that uses neither"
	case len(l.using) > MaxIncludeDepth:
		problem = fmt.Sprintf("used policies are nested deeper than the limit of %d", MaxIncludeDepth)
	case l.uses >= MaxFiles || l.usedBytes > MaxIRBytes:
		problem = fmt.Sprintf("the policy is over the limit of %d used policies, or %d MiB of them", MaxFiles, MaxIRBytes>>20)
	default:
		source, err := l.readFile(name)
		if err == nil {
			return name, source, true
		}
		problem = cannotRead(name, err)
	}
	l.diags.Errorf(written.At, "%s", problem).WithFix(fix)
	return "", nil, false
}

// isRelative reports whether a path is relative, and means the same on every system.
func isRelative(written string) bool {
	return written != "" && !path.IsAbs(written) && !strings.ContainsAny(written, `\:`)
}

func (l *loader) compileUsed(name string, source []byte, set map[string]string) (*program.Program, error) {
	options := l.options
	options.Set, options.Included, options.QuotesOnlyProse = set, false, false
	l.uses++
	l.usedBytes += len(source)
	return compile(name, source, options, l.build)
}

// keepFloor returns an error if the used policy's arbiter refuses what has been set.
func (l *loader) keepFloor(name string, source []byte, adjusted *program.Program) error {
	if l.options.CheckFloor == nil {
		return fmt.Errorf("cannot set a constant of %s: its arbiter must judge the change, and lang.Options has no CheckFloor", plain.Quoted(name))
	}
	original, err := l.compileUsed(name, source, nil)
	if err != nil {
		return err
	}
	if err := l.options.CheckFloor(original, adjusted); err != nil {
		return fmt.Errorf("%s cannot be adjusted like this: %w", plain.Quoted(name), err)
	}
	return nil
}
