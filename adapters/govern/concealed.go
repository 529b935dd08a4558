package govern

import (
	"bytes"

	"continuum/resolver"
)

// Concealed calls speak while a resolution's words are those of its document
// without secrets. The policy's own text is the caller's to scrub.
func (p *Policy) Concealed(r *resolver.Resolution, document []byte, speak func()) {
	document = r.Document(document)
	if scrubbed := p.scrub(document); !bytes.Equal(scrubbed, document) || r.JoinsSecrets() {
		defer p.conceal(r, scrubbed, r.Snapshot.Entity.Name)()
	}
	speak()
}
