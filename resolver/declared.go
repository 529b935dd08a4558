package resolver

import "errors"

// ErrUnfilled is the error of resolving a policy from Rift without TrustingDeclared.
var ErrUnfilled = errors.New("this policy comes from Rift, and what stands declared must be filled in, not read from the document; " +
	"resolve it with govern.NewPolicy, or put rift.Program.Fields into each snapshot and call TrustingDeclared")

// TrustingDeclared returns a policy that believes a document's fields for what
// stands declared. Its caller must drop any that it did not fill in itself.
func (p *Policy) TrustingDeclared() *Policy {
	trusting := *p
	trusting.unfilled = false
	return &trusting
}

// A Fill returns a document with the caller's own declared fields dropped, and the true ones added.
type Fill func(document []byte, options Options) ([]byte, error)

// WithFill returns a policy that passes each document through fill first, if it comes from Rift.
func (p *Policy) WithFill(fill Fill) *Policy {
	filling := *p
	filling.fill = fill
	return &filling
}

// Document returns the document that was judged: given, unless a Fill changed it.
func (r *Resolution) Document(given []byte) []byte {
	if r.resolver == nil || r.resolver.filled == nil {
		return given
	}
	return r.resolver.filled
}
