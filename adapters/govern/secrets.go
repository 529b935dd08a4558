package govern

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/lang/program"
	"continuum/resolver"
)

// secretKeys finds the keys that a policy reads under a telling name, as in
// password: text from "login.p". It maps each, in lower case, to that name.
func secretKeys(compiled *program.Program) map[string]string {
	const probe = "q7Lm2Xv9Tb4Zc8Rn"
	names := map[string]string{}
	for _, entity := range compiled.Entities {
		for _, field := range entity.Fields {
			if key := field.Path[len(field.Path)-1]; key != field.Name && scrub.Field(field.Name, probe) != probe {
				names[strings.ToLower(key)] = field.Name
			}
		}
	}
	return names
}

// scrubRulesOf returns what a policy adds to the scrubber's own rules, or nil.
func scrubRulesOf(compiled *program.Program) *scrub.Rules {
	rules := &scrub.Rules{Names: secretKeys(compiled)}
	for _, key := range compiled.PrivateKeys() {
		// The scrubber looks in every element of a list.
		path := slices.DeleteFunc(strings.Split(key.Text, "."), func(step string) bool { return strings.Trim(step, "0123456789") == "" })
		if len(path) == 0 {
			path = strings.Split(key.Text, ".")
		}
		rules.Fields = append(rules.Fields, path)
	}
	for _, pattern := range compiled.IR.Private.Patterns {
		rules.Patterns = append(rules.Patterns, regexp.MustCompile(pattern.Text)) // the compiler has checked it
	}
	if len(rules.Names)+len(rules.Fields)+len(rules.Patterns) == 0 {
		return nil
	}
	return rules
}

// NewScrubber returns a scrubber for one record, which also redacts what the policy says is private.
func (p *Policy) NewScrubber() *scrub.Record { return &scrub.Record{Rules: p.scrubRules()} }

// scrub returns a document without its secrets: itself, if it has none.
func (p *Policy) scrub(document []byte) []byte {
	p.NewScrubber().JSON(&document)
	return document
}

// scrubbed returns a document without its secrets: d itself, if it has none.
func (p *Policy) scrubbed(d *Document) *Document {
	return d.scrubbed(p.NewScrubber())
}

func (d *Document) scrubbed(secrets *scrub.Record) *Document {
	clean := *d
	secrets.JSON((*[]byte)(&clean.State), (*[]byte)(&clean.Completed), (*[]byte)(&clean.Transition), (*[]byte)(&clean.Responses))
	if bytes.Equal(clean.State, d.State) && bytes.Equal(clean.Completed, d.Completed) && bytes.Equal(clean.Transition, d.Transition) && bytes.Equal(clean.Responses, d.Responses) {
		return d
	}
	return &clean
}

// unredacted makes each redacted text a list, which no rule about text can
// read. So a stored snapshot is never judged on a placeholder.
func unredacted(stored jsontext.Value) jsontext.Value {
	if !bytes.Contains(stored, []byte(scrub.MarkerStart)) {
		return stored
	}
	return rewriteTexts(stored, func(_, text string) []byte {
		if strings.Contains(text, scrub.MarkerStart) {
			return []byte(resolver.Redacted)
		}
		return nil
	})
}

func (d *Document) unredacted() *Document {
	plain := *d
	plain.State, plain.Responses = unredacted(d.State), unredacted(d.Responses)
	return &plain
}

// rewriteTexts puts what rewrite returns, unless that is nil, in place of each
// string value of valid JSON. key is the last one before the value.
func rewriteTexts(document []byte, rewrite func(key, text string) []byte) []byte {
	var out []byte
	decoder, copied, key := jsontext.NewDecoder(bytes.NewReader(document)), 0, ""
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				return append(out, document[copied:]...)
			}
			continue
		}
		kind, length := decoder.StackIndex(decoder.StackDepth())
		raw, err := decoder.ReadValue()
		if err != nil {
			return append(out, document[copied:]...)
		}
		text, _ := jsontext.AppendUnquote(nil, raw) // it has just been checked
		if kind == '{' && length%2 == 0 {
			key = string(text)
		} else if replacement := rewrite(key, string(text)); replacement != nil {
			end := int(decoder.InputOffset())
			out, copied = append(append(out, document[copied:end-len(raw)]...), replacement...), end
		}
	}
}

// NewRun returns a run of documents for joins, whose secrets no trace shows.
func (p *Policy) NewRun() *resolver.Run {
	run := p.Policy.NewRun()
	run.Redact = p.scrub
	return run
}
