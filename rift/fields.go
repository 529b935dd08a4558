package rift

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The keys of a snapshot that Rift reads.
const (
	nameField       = "name"
	responseField   = "response"
	promptField     = "prompt"
	declarationsKey = "declarations"
)

// isFilled reports whether a key of a snapshot, in any letter case, is ours to fill in.
func isFilled(key string) bool {
	key = strings.ToLower(strings.ToUpper(key))
	return strings.HasPrefix(key, declaredPrefix) || strings.HasPrefix(key, mentionedPrefix)
}

// A State is the members of a snapshot's entity_state.
type State map[string]jsontext.Value

func (s State) text(key string) (text string) {
	_ = json.Unmarshal(s[key], &text) // the policy reports a field that is not text
	return text
}

// WithoutFilled returns a stored state as its caller gave it. The fields that were filled in come last.
func WithoutFilled(state jsontext.Value) jsontext.Value {
	decoder := jsontext.NewDecoder(bytes.NewReader(state))
	if _, err := decoder.ReadToken(); err != nil || state.Kind() != '{' {
		return state
	}
	for {
		end := decoder.InputOffset()
		key, err := decoder.ReadToken()
		if err != nil || key.Kind() != '"' {
			return state
		}
		if isFilled(key.String()) {
			return append(slices.Clip(state[:end]), '}')
		}
		if decoder.SkipValue() != nil {
			return state
		}
	}
}

// Strip removes what only Fields may give, and reports whether there was any.
func (s State) Strip() (had bool) {
	for key := range s {
		if isFilled(key) {
			delete(s, key)
			had = true
		}
	}
	return had
}

func (p *Program) entity(name string) *entity {
	for _, e := range p.entities {
		if e.name == name {
			return e
		}
	}
	return &entity{}
}

// Key returns the name of a state's instance in the one spelling that its counts
// are kept under, or "" if it has none.
func (p *Program) Key(entity string, state State) string {
	if !p.entity(entity).keyed {
		return ""
	}
	return fold(strings.Join(strings.Fields(state.text(nameField)), " "))
}

// A record is one declaration, as a generated constraint reads it.
type record struct {
	Said      string         `json:"said"`
	Reminder  string         `json:"reminder"`
	Release   string         `json:"release"`
	Limit     jsontext.Value `json:"limit,omitzero"`
	Value     string         `json:"value,omitempty"`
	Mention   string         `json:"mention,omitempty"`
	Raised    *bool          `json:"raised_by_user,omitzero"`
	Score     string         `json:"score,omitempty"`
	Complaint *string        `json:"complaint,omitzero"`
	Kept      *bool          `json:"kept,omitzero"`
}

func encode[T []record | int | string](v T) jsontext.Value {
	text, _ := json.Marshal(v, jsontext.AllowInvalidUTF8(true)) // none of these can fail
	return text
}

// Fields returns the fields by which the policy learns what stands, for one state of an entity.
func (p *Program) Fields(memory *Memory, entity string, state State) State {
	fields, name := State{}, state.text(nameField)
	id := identity(name)
	var reply *draftReply
	for _, g := range p.entity(entity).guards {
		var records []record
		var unknown error
		i, count, binds := g.intent, 0, (*Declaration).binds
		if len(i.trigger.ends) > 0 && !i.restricts() { // "let's revisit Veritas next year" asks nothing of Veritas
			binds = (*Declaration).is
		}
		for _, d := range memory.Standing {
			// With no name, each may be the one; the constraint is then suspended.
			p.understand(d)
			if !d.holds(i) || g.subject() != "" && strings.TrimSpace(name) != "" && !binds(d, g.subject(), id) {
				continue
			}
			var r record
			count++
			switch {
			case g.kind == mentionGuard:
				if reply == nil {
					reply = &draftReply{embedder: p.Embedder, response: newBroadPassage(state.text(responseField)), prompt: newBroadPassage(state.text(promptField))}
				}
				mention, raised := d.mentioned(i.forbids, reply.response, reply.prompt)
				if (mention == "" || raised) && i.byMeaning && unknown == nil {
					var score float64
					mention, score, raised, unknown = reply.byMeaning(d, i.forbids)
					r.Score = fmt.Sprint(score)
				}
				if mention == "" {
					continue
				}
				r.Mention, r.Raised = mention, &raised
			case g.kind == requirementGuard && i.requires.judgedHere():
				complaint := i.requires.complaint(d, state)
				r.Complaint, r.Kept = &complaint, new(complaint == "")
			case g.kind == stateGuard || i.requires.capture == "":
			case i.requires.field.typ == "number":
				r.Limit = jsontext.Value(d.values[i.requires.capture])
			default:
				// The rule compares with one value, so it is given the item of a list, or the spelling, that the state has.
				r.Value = strings.ToLower(d.values[i.requires.capture])
				if text := state.text(i.requires.field.name); i.requires.several() && i.requires.matching(text, i.requires.operands(d)) != "" {
					r.Value = strings.ToLower(strings.TrimSpace(text))
				}
			}
			r.Said, r.Reminder, r.Release = d.Said, fill(i.enforce, d.values, bracketed), d.release(i)
			records = append(records, r)
		}
		fields[g.declared()] = encode(records)
		if g.kind == mentionGuard {
			fields[g.declared()], fields[g.mentioned()] = encode(count), encode(records)
		}
		if unknown != nil && !slices.ContainsFunc(records, func(r record) bool { return !*r.Raised }) {
			fields[g.declared()] = encode("unknown, as " + unknown.Error())
		}
	}
	return fields
}

// Unknown returns fields that suspend an entity's generated constraints, with a reason.
func (p *Program) Unknown(entity, reason string) State {
	fields := State{}
	for _, g := range p.entity(entity).guards {
		fields[g.declared()] = encode("unknown, as " + reason)
	}
	return fields
}

// Complete ends the declarations that stand until one of some conditions. A state
// that names an instance completes them for that instance alone.
func (p *Program) Complete(memory *Memory, conditions []string, entity string, state State) (lifted []Listing) {
	var endings []ending
	name := p.Key(entity, state)
	for _, d := range memory.Standing {
		p.understand(d)
		for _, c := range d.claims {
			if c.intent != nil && c.intent.condition != "" && slices.Contains(conditions, c.intent.condition) &&
				(!p.entity(entity).keyed || d.subject() == "" || d.calls(d.phrase.subject, name)) {
				endings = append(endings, ending{d, c})
			}
		}
	}
	return p.end(memory, endings)
}
