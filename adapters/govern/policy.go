package govern

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/minilm"
	"continuum/adapters/scrub"
	"continuum/lang/diag"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/syntax"
	"continuum/resolver"
	"continuum/resolver/snapshot"
	"continuum/resolver/trace"
	"continuum/rift"
)

// A Policy is a compiled policy whose output holds no secret. Goroutines may
// share it.
type Policy struct {
	*resolver.Policy
	// Citer, unless it is nil, is asked for the decisions behind constraints, and
	// only once one is violated. It is set before the policy is shared.
	Citer func() trace.Citer
	// Sources, unless it is empty, is a digest of the user's own files and settings that
	// it was compiled from. If only the rest has changed, the change comes from a new release.
	Sources string

	unusable    string                       // why its file cannot be used; see Unusable
	standsInFor string                       // see standIn
	measured    *atomic.Pointer[measurement] // nil inside, unless a long log has just been read for it

	// trusting believes a document's declared fields, so it sees only documents that this package has filled.
	trusting    *resolver.Policy
	resolvers   sync.Pool // of trusting
	stateless   sync.Pool // of Policy
	meaning     func() meaning
	scrubRules  func() *scrub.Rules
	hasSecrets  func() bool
	rift        func() (*rift.Program, error)
	measures    map[*program.Entity][]measure // each once
	measureIDs  map[eval.Measure]string
	allMeasures []string
}

// meaning is a policy as a state remembers it.
type meaning struct {
	hash string
	ir   jsontext.Value
	err  error
}

// A measure is a function over time, under the name that its summary is kept by.
type measure struct {
	eval.Measure
	id string
}

// embedder is shared, and opens its model only when a rule first needs it.
var embedder = sync.OnceValue(minilm.NewEmbedder)

// NewPolicy prepares a compiled policy.
func NewPolicy(compiled *program.Program) *Policy {
	base := resolver.New(compiled).WithEmbedder(embedder())
	p := &Policy{trusting: base.TrustingDeclared(), measures: map[*program.Entity][]measure{}, measureIDs: map[eval.Measure]string{}}
	p.Policy = base.WithFill(p.fill)
	p.measured = new(atomic.Pointer[measurement])
	p.meaning = sync.OnceValue(func() meaning { return meaningOf(compiled.IR) })
	p.scrubRules = sync.OnceValue(func() *scrub.Rules { return scrubRulesOf(compiled) })
	p.hasSecrets = sync.OnceValue(func() bool { return holdsSecrets(compiled.IR) })
	p.rift = sync.OnceValues(func() (*rift.Program, error) {
		patterns, err := rift.Of(compiled)
		if patterns != nil {
			patterns.Embedder = embedder()
		}
		return patterns, err
	})
	seen, definitions := map[string]bool{}, definer(compiled)
	for _, entity := range compiled.Entities {
		for _, constraint := range entity.Constraints {
			for _, m := range measuresOf(constraint) {
				id := digest(entity.Name, m.Source(), definitions(entity, m.Source()))[:12]
				p.measureIDs[m] = id
				if !seen[id] {
					seen[id], p.measures[entity] = true, append(p.measures[entity], measure{m, id})
				}
			}
		}
	}
	p.allMeasures = slices.Sorted(maps.Keys(seen))
	return p
}

func measuresOf(c *program.Constraint) []eval.Measure {
	measures := slices.Concat(c.Holds.Measures(), c.AppliesWhen.Measures(), c.ReadyWhen.Measures())
	for _, part := range c.Message {
		measures = append(measures, part.Value.Measures()...)
	}
	return measures
}

// digest returns 128 bits of a hash of some parts, in hexadecimal.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// meaningOf leaves out what does not change a verdict: the order of blocks, and
// the spacing of expressions.
func meaningOf(source *ir.Policy) meaning {
	respace := func(expression *ir.Name) {
		var words []string
		for token := range syntax.Tokens(expression.Text) {
			words = append(words, token.In(expression.Text))
		}
		expression.Text = strings.Join(words, " ")
	}
	policy := *source
	policy.Version = 0 // so that a new IR format does not look like a new policy
	policy.Constraints, policy.EntityDetails = slices.Clone(policy.Constraints), slices.Clone(policy.EntityDetails)
	for i, entry := range policy.Constraints {
		constraint, rule := *entry.Value, *entry.Value.Rule
		constraint.Rule, policy.Constraints[i].Value = &rule, &constraint
		respace(&rule.Expression)
		respace(&constraint.AppliesWhen)
		respace(&constraint.ReadyWhen)
	}
	for i, entry := range policy.EntityDetails {
		details := *entry.Value
		details.Lets, policy.EntityDetails[i].Value = slices.Clone(details.Lets), &details
		respace(&details.When)
		for j := range details.Lets {
			respace(&details.Lets[j].Value)
		}
	}
	policy.Registries = nil
	for _, entry := range source.Registries {
		policy.Registries.Add(entry.Name, entry.Value.Meaning(respace))
	}
	text, err := json.Marshal(&policy)
	m := meaning{ir: text, err: err}
	if err == nil {
		m.err = m.ir.Format(jsontext.ReorderRawObjects(true))
		m.hash = digest(string(m.ir))
	}
	return m
}

// holdsSecrets looks in the source, which is quicker than encoding the IR.
func holdsSecrets(policy *ir.Policy) bool {
	texts, last := map[string]bool{policy.Domain.At.File.Text: true}, policy.Domain.At.File
	for _, constraint := range policy.Constraints {
		if at := constraint.Value.Priority.At; at.File != nil && at.File != last { // each look-up hashes the whole file
			texts[at.File.Text], last = true, at.File
		}
	}
	for _, constant := range policy.Constants {
		texts[constant.Name.Text+" = "+string(ir.AppendJSON(nil, constant.Value.Value))] = true // after --set
	}
	for text := range texts {
		if len(scrub.Find(text)) > 0 {
			return true
		}
	}
	return false
}

// borrow returns a trusting resolver, to be given back with giveBack.
func (p *Policy) borrow() *resolver.Resolver {
	if r, ok := p.resolvers.Get().(*resolver.Resolver); ok {
		return r
	}
	return p.trusting.NewResolver()
}

// giveBack takes back a resolver whose resolutions are no longer in use.
func (p *Policy) giveBack(r *resolver.Resolver) { putIfSmall(&p.resolvers, r) }

// putIfSmall keeps the buffers of a large document from outliving its check, where no server's budget counts them.
func putIfSmall(pool *sync.Pool, r *resolver.Resolver) {
	if !r.HoldsMuchMemory() {
		pool.Put(r)
	}
}

// Warnings returns the compiler's warnings that make a pass mean less than it seems to. Every entry point shows them.
func (p *Policy) Warnings() []diag.Diagnostic { return WarningsOf(p.Program()) }

// WarningsOf is [Policy.Warnings] for a policy that is only compiled.
func WarningsOf(compiled *program.Program) (warnings []diag.Diagnostic) {
	for _, warning := range compiled.Warnings {
		if warning.ID == program.NotEnforced || warning.ID == storedCopyInUse {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// WarningMessages returns the message of each of the Warnings, with no secret.
func (p *Policy) WarningMessages() (messages []string) {
	for _, warning := range p.Warnings() {
		messages = append(messages, scrub.Text(warning.Message))
	}
	return messages
}

// conceal makes a resolution speak only of the scrubbed document, so that a
// secret cannot show through an expression, or by being cut short. The
// returned function must be called once the resolution has been rendered.
func (p *Policy) conceal(r *resolver.Resolution, scrubbed []byte, entity string) (done func()) {
	shadow := p.borrow()
	snapshots, _ := shadow.Decode(scrubbed, resolver.Options{File: r.FromFile(), YAML: r.FromYAML(), Entity: entity}) // with none, all details are withheld
	var twin *snapshot.Snapshot
	for i := range snapshots {
		if snapshots[i].Entity == r.Snapshot.Entity {
			twin = &snapshots[i]
		}
	}
	r.Conceal(twin)
	return func() { p.giveBack(shadow) }
}

// A Format is one way to write a trace.
type Format uint8

// The formats.
const (
	Text Format = iota
	JSON
)

// AppendTrace renders the resolution of a document, with its secrets redacted.
// entity is the option that the document was resolved with.
func (p *Policy) AppendTrace(dst []byte, r *resolver.Resolution, document []byte, entity string, format Format, options trace.Options) []byte {
	document = r.Document(document)
	if scrubbed := p.scrub(document); !bytes.Equal(scrubbed, document) || r.JoinsSecrets() {
		defer p.conceal(r, scrubbed, entity)()
	}
	return p.render(dst, r, format, options)
}

// result renders a resolution as JSON, and perhaps as text. Unlike AppendTrace for each, it scrubs the document once.
func (p *Policy) result(r *resolver.Resolution, document []byte, entity string, withText bool) Result {
	document = r.Document(document)
	if scrubbed := p.scrub(document); !bytes.Equal(scrubbed, document) || r.JoinsSecrets() {
		defer p.conceal(r, scrubbed, entity)()
	}
	const ownBytes, bytesOfEach = 768, 192
	buffer := make([]byte, 0, ownBytes+bytesOfEach*len(r.Results))
	if withText {
		buffer = p.render(buffer, r, Text, trace.Options{})
	}
	text := string(buffer)
	return Result{Verdict: r.Verdict, Effects: r.Effects, Text: text, JSON: p.render(buffer[:0], r, JSON, trace.Options{})}
}

func (p *Policy) render(dst []byte, r *resolver.Resolution, format Format, options trace.Options) []byte {
	if p.Citer != nil && r.Verdict == resolver.Failed {
		options.Cite = p.Citer()
	}
	switch clean := !p.hasSecrets(); {
	case clean && format == JSON:
		return trace.AppendJSON(dst, r, options)
	case clean:
		return trace.AppendText(dst, r, options)
	case format == JSON:
		return append(dst, scrub.JSON(trace.AppendJSON(nil, r, options))...)
	}
	return append(dst, scrub.Text(string(trace.AppendText(nil, r, options)))...)
}
