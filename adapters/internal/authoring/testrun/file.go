package testrun

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/internal/input"
	"continuum/adapters/internal/input/formats"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/resolver"
)

// A fileResult is the worst that happened to any document of a file.
type fileResult struct {
	statuses map[string]string // by constraint
	effects  program.Effects
	state    string
	judged   bool // some constraint was satisfied or violated
}

// worse returns the later of two words in a list.
func worse(a, b string, order ...string) string {
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

func (f *fileResult) add(r *resolver.Resolution) {
	for i := range r.Results {
		name := r.Constraint(i).Name
		f.statuses[name] = worse(f.statuses[name], statusOf(r, i), "inactive", "satisfied", "waived", "suspended", "violated")
	}
	f.effects |= program.ParseEffects(r.FinalAction())
	f.state = worse(f.state, r.SystemState(), resolver.Running, resolver.Escalated, resolver.Frozen)
	f.judged = f.judged || r.Count(resolver.Satisfied)+r.Count(resolver.Violated) > 0
}

// checkFile judges each document of a file as the check command would, but for
// "in": a test's file need not be where a real one is.
func (r *run) checkFile(step *program.TestStep, later []program.TestStep) error {
	if end := slices.IndexFunc(later, func(next program.TestStep) bool { return next.Kind == program.Given || next.Kind == program.Heartbeat }); end >= 0 {
		later = later[:end]
	}
	documents, err := readDocuments(step.File)
	if err != nil {
		return err
	}
	result := fileResult{statuses: map[string]string{}}
	options := resolver.Options{File: true, YAML: documents[0].Format == input.YAML, Entities: r.entitiesFor(step, later)}
	traces := ""
	r.started = true
	sources := make([]resolver.Source, len(documents))
	for i, document := range documents {
		forJoins := options
		forJoins.Entities, forJoins.Source = r.joinedEntities(options.Entities), resolver.Source{File: document.File, Line: document.Line, Index: i}
		sources[i] = r.remember(givenDocument{text: document.JSON, options: forJoins})
	}
	joined := r.joined()
	for i, document := range documents {
		takers, err := r.policy.Resolve(document.JSON, options)
		if err != nil {
			return document.Locate(err)
		}
		for _, taker := range takers {
			trace, err := r.checkDocument(document, joined, sources[i], taker.Snapshot.Entity, &result)
			if err != nil {
				return document.Locate(err)
			}
			traces += trace + "\n"
		}
	}
	r.compareFile(step, later, &result)
	if r.Failures != nil {
		r.Trace = traces
	}
	return nil
}

func readDocuments(file *program.TestFile) (documents []*input.Document, err error) {
	content, err := file.Read()
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", plain.Quoted(file.Name), err)
	}
	for document, problem := range input.Parse(file.Name, content, formats.Read) {
		if problem != nil {
			return nil, problem
		}
		for object := range document.Objects() {
			documents = append(documents, object.Clone())
		}
	}
	if documents == nil {
		return nil, &input.Problem{File: file.Name, Err: input.ErrEmptyFile}
	}
	return documents, nil
}

// entitiesFor returns the entities of the constraints that the test is about to
// ask after, or else the one that it named, or else all that are enforced.
func (r *run) entitiesFor(step *program.TestStep, expectations []program.TestStep) (entities []*program.Entity) {
	for _, expectation := range expectations {
		if expectation.Kind != program.ExpectStatus {
			continue
		}
		if _, entity := r.policy.Program().Constraint(expectation.Constraint.Name); !slices.Contains(entities, entity) {
			entities = append(entities, entity)
		}
	}
	if entities != nil {
		return entities
	}
	return slices.DeleteFunc(slices.Clone(r.policy.Program().Entities), func(entity *program.Entity) bool {
		return len(entity.Constraints) == 0 || step.Entity != nil && entity != step.Entity
	})
}

func (r *run) checkDocument(document *input.Document, joined *resolver.Run, source resolver.Source, entity *program.Entity, result *fileResult) (trace string, err error) {
	r.Given.note(entity.Entity, document.JSON)
	check, err := r.policy.Prepare(govern.Request{
		JSON: document.JSON, Entity: entity.Name, FromFile: true, FromYAML: document.Format == input.YAML, Now: r.now, File: document.File, Line: document.Line,
		Run: joined, Source: source,
		Watch: func(resolution *resolver.Resolution) bool {
			if resolution.Snapshot.Entity == entity {
				result.add(resolution)
			}
			return resolution.Snapshot.Entity == entity
		},
	})
	if err != nil {
		return "", err
	}
	answer, err := check.Apply(r.tx)
	if err != nil {
		return "", err
	}
	for _, each := range answer.Results {
		trace += each.Text
	}
	return trace, nil
}

func (r *run) compareFile(given *program.TestStep, expectations []program.TestStep, result *fileResult) {
	file := plain.Quoted(given.File.Name)
	for _, step := range expectations {
		switch step.Kind {
		case program.ExpectStatus:
			_, entity := r.policy.Program().Constraint(step.Constraint.Name)
			if got, taken := result.statuses[step.Constraint.Name]; !taken {
				r.fail(step.At, "expected %s to be %s, and %s takes no document of %s", step.Constraint.Name, step.Want, entity.Name, file)
			} else if got != step.Want {
				r.fail(step.At, "expected %s to be %s, and it is %s", step.Constraint.Name, step.Want, got)
			}
		case program.ExpectState, program.ExpectAction:
			switch {
			case !result.judged:
				r.fail(step.At, "no constraint could be judged on %s, so this shows nothing", file)
			case step.Kind == program.ExpectState && result.state != step.Want:
				r.fail(step.At, "expected the state to be %s, and it is %s", step.Want, result.state)
			case step.Kind == program.ExpectAction && result.effects != program.ParseEffects(step.Want):
				r.fail(step.At, "expected the action to be %s, and it is %s", step.Want, cmp.Or(actionOf(result.effects), "none"))
			}
		default:
		}
	}
}

func actionOf(effects program.Effects) string {
	return strings.Join(slices.DeleteFunc(program.EffectNames(), func(name string) bool { return program.ParseEffect(name)&effects == 0 }), " + ")
}
