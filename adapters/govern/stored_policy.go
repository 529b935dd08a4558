package govern

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/scrub"
	"continuum/adapters/store"
	"continuum/lang"
	"continuum/lang/diag"
	"continuum/lang/program"
)

// storedCopyInUse is the ID of the warning that a state's copy of its policy has taken the place of the file.
const storedCopyInUse = "stored-copy-in-use"

func (p *Policy) keepCompiled(tx *store.Tx) {
	text, err := json.Marshal(p.Program().IR)
	tx.Fail(err)
	if err == nil {
		store.Put(tx, compiledKey, jsontext.Value(scrub.JSON(text)))
	}
}

// storedPolicy compiles a state's copy of a policy, or returns nil if it is not exact.
// The copy has no secrets. They are taken from p, and the hash shows whether they are the same.
func (p *Policy) storedPolicy(tx *store.Tx, key, hash string) *program.Program {
	stored, _ := store.Get[jsontext.Value](tx, key)
	redacted := bytes.Contains(stored, []byte(scrub.MarkerStart))
	if redacted {
		stored = p.withOwnSecrets(stored)
	}
	compiled, err := lang.Compile("policy.json", stored, lang.Options{})
	if err != nil || redacted && meaningOf(compiled.IR).hash != hash {
		return nil
	}
	return compiled
}

// withOwnSecrets replaces each redacted text with the text of this policy that is redacted to the same.
func (p *Policy) withOwnSecrets(stored jsontext.Value) jsontext.Value {
	own, _ := json.Marshal(p.Program().IR) // with nothing, nothing is replaced
	textsOf := func(document []byte) (texts []string) {
		rewriteTexts(document, func(_, text string) []byte {
			texts = append(texts, text)
			return nil
		})
		return texts
	}
	plain, clean, originals := textsOf(own), textsOf(scrub.JSON(own)), map[string][]string{}
	for i := range min(len(plain), len(clean)) {
		if plain[i] != clean[i] {
			originals[clean[i]] = append(originals[clean[i]], plain[i])
		}
	}
	used := map[string]int{}
	return rewriteTexts(stored, func(_, text string) []byte {
		choices := originals[text]
		if len(choices) == 0 {
			return nil
		}
		quoted, _ := jsontext.AppendQuote(nil, choices[used[text]%len(choices)]) // it came from JSON
		used[text]++
		return quoted
	})
}

// CompiledFrom returns a state's copy of its policy, if that was compiled from these very sources, or nil.
// It is for when they no longer compile, which is then a new release's doing. It carries the cause as a warning.
func CompiledFrom(tx *store.Tx, sources, cause string) *Policy {
	bound, _ := loadBinding(tx)
	if bound == nil || sources == "" || bound.Sources != sources {
		return nil
	}
	return storedCopy(tx, bound.acceptedKey(), bound.accepted(), "the policy has not changed, and this release cannot compile it, so the state's copy is in use: "+cause)
}

// Unusable stands for a policy whose files are missing or do not compile, or is nil if the state has no exact copy of
// its own. It is only for Propose, which records it as a change that waits. No state is ever bound to it.
func Unusable(tx *store.Tx, sources, cause string) *Policy {
	bound, _ := loadBinding(tx)
	if bound == nil {
		return nil
	}
	p := storedCopy(tx, compiledKey, digest("unusable", sources), "the policy cannot be used as it is now, so the state's copy of the one before stays in force: "+cause)
	if p != nil {
		p.unusable = scrub.Text(cause)
	}
	return p
}

// storedCopy compiles a state's copy of a policy, with a warning and under some hash. It returns nil if the copy is not exact.
func storedCopy(tx *store.Tx, key, hash, warning string) *Policy {
	stored, _ := store.Get[jsontext.Value](tx, key)
	compiled, err := lang.Compile("policy.json", stored, lang.Options{})
	if err != nil || bytes.Contains(stored, []byte(scrub.MarkerStart)) {
		return nil
	}
	compiled.Warnings = []diag.Diagnostic{{ID: storedCopyInUse, Message: warning}}
	p := NewPolicy(compiled)
	p.meaning = fixedMeaning(p.meaning(), hash)
	return p
}
