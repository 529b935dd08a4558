package evidence

import (
	"slices"
	"strings"

	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

// The kinds of source.
const (
	directUpload = "direct_upload"
	FromExcerpts = "public_github_excerpts" // from any Git repository
)

const receiptVersion = "continuity.repository-scope-receipt.v1"

// A SourceContext says where a packet's documents come from.
type SourceContext struct {
	Kind    string   `json:"kind"`
	Receipt *Receipt `json:"receipt,omitzero"`
}

// A Receipt ties excerpts to a commit and a scope. It is unsigned, so it catches only accidents.
type Receipt struct {
	Version         string         `json:"version"`
	Repository      string         `json:"repository"`
	Commit          string         `json:"pinnedCommit"`
	Scope           ScopeName      `json:"scope"`
	Excerpts        []ReceiptEntry `json:"excerpts"`
	Trust           string         `json:"trust"`
	GrantsAuthority bool           `json:"grantsAuthority"`
	Integrity       string         `json:"integrity"`
}

// A ScopeName is one project of a repository.
type ScopeName struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	Root  string `json:"rootPath"` // "." for the whole repository
}

// Holds reports whether a path is under the scope's root.
func (s ScopeName) Holds(path string) bool {
	return s.Root == "." || strings.HasPrefix(path, s.Root) && strings.HasPrefix(path[len(s.Root):], "/")
}

// A ReceiptEntry stands for one excerpt.
type ReceiptEntry struct {
	ID          string `json:"id"`
	Path        string `json:"path"`
	Fingerprint string `json:"contentFingerprint"`
	FirstLine   int    `json:"firstLine,omitzero"`
}

// Sealed returns the receipt with its fixed fields, and the fingerprint of it all.
func (r Receipt) Sealed() *Receipt {
	r.Version, r.Trust, r.GrantsAuthority, r.Integrity = receiptVersion, "integrity_check_only", false, ""
	r.Integrity = fingerprintOf(r)
	return &r
}

// A Binding is a SourceContext that has been checked.
type Binding struct {
	Kind       string     `json:"kind"`
	Repository Optional   `json:"repository"`
	Commit     Optional   `json:"pinnedCommit"`
	Scope      *ScopeName `json:"scope"`
}

// boundary leaves out the commit, which may move on.
func (b Binding) boundary() [4]string {
	if b.Scope == nil {
		return [4]string{b.Kind, string(b.Repository)}
	}
	return [4]string{b.Kind, string(b.Repository), b.Scope.ID, b.Scope.Root}
}

var aboutRepository = Pattern(`(?i)\bgithub\.com/[\w.-]+/[\w.-]|\b(?:this|current|whole|entire) (?:github )?(?:repo|repository|codebase)\b`)

func (c *compiler) bind(context *SourceContext) (Binding, error) {
	if context == nil {
		context = &SourceContext{Kind: directUpload}
	}
	if err := OneOf("sourceContext.kind", context.Kind, directUpload, FromExcerpts); err != nil {
		return Binding{}, err
	}
	switch r, uploaded := context.Receipt, context.Kind == directUpload; {
	case uploaded && r != nil:
		return Binding{}, Refuse(InvalidArguments, "a direct upload has no receipt; for excerpts, sourceContext.kind is %s", FromExcerpts)
	case uploaded && !aboutRepository().MatchString(c.Question):
		return Binding{Kind: directUpload}, nil
	case r == nil:
		return Binding{}, Refuse("repository_scope_receipt_required", "this is about a repository; inspect it first, and send its excerpts with sourceContext.kind %s and their receipt", FromExcerpts)
	default:
		if problem := c.holdTo(r); problem != "" {
			return Binding{}, Refuse("repository_scope_mismatch", "%s", problem)
		}
		scope := ScopeName{scrub.Text(r.Scope.ID), scrub.Text(r.Scope.Label), r.Scope.Root}
		return Binding{FromExcerpts, Optional(scrub.Text(r.Repository)), Optional(r.Commit), &scope}, nil
	}
}

// holdTo says how the documents differ from a receipt's excerpts, or returns "".
func (c *compiler) holdTo(r *Receipt) string {
	if r.Version != receiptVersion {
		return "the receipt's version is not " + receiptVersion + "; inspect the repository again with this release"
	}
	if sealed := r.Sealed(); sealed.Integrity != r.Integrity || sealed.Trust != r.Trust || r.GrantsAuthority {
		return "the receipt has been changed since it was made; send it as it came"
	}
	for _, s := range c.sources {
		i := slices.IndexFunc(r.Excerpts, func(e ReceiptEntry) bool { return e.Path == s.Name })
		switch {
		case i < 0 || !r.Scope.Holds(s.Name):
			return s.Name + " is not among the receipt's excerpts"
		case r.Excerpts[i].Fingerprint != s.Fingerprint:
			return s.Name + " is not the excerpt that was returned; send its text unchanged"
		}
		s.pinned, s.firstLine = s.Name+"@"+r.Commit, r.Excerpts[i].FirstLine
	}
	for _, e := range r.Excerpts {
		if _, absent := c.source(e.Path); absent != nil {
			return "the receipt's excerpt " + plain.Quoted(e.Path) + " is not among the documents"
		}
	}
	return ""
}
