// Package inspect finds the passages of a commit or a directory that bear on a question. It chooses a scope, reads and redacts all
// its files, and ranks their passages with package search. It gives a receipt, with which package evidence can tell that the
// excerpts come back unchanged.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/internal/git"
	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// Limits of one inspection.
const (
	MaxFileBytes     = 8 << 20
	MaxEmbeddedBytes = 24 << 10
	maxConfigBytes   = 96 << 10
	MaxExcerpts      = 6
	MaxExcerptBytes  = 4 << 10
	MaxTotalBytes    = 20 << 10
	MaxListed        = 100 // of scopes, and of omitted files
)

// A Request asks about a repository.
type Request struct {
	Repository string `json:"repository"`
	Question   string `json:"question"`
	Ref        string `json:"requestedRef"`
	Scope      string `json:"projectScope"`
}

// A Reply is the excerpts, or else the scopes to choose from. It holds no secret.
type Reply struct {
	Found bool `json:"found"` // there are excerpts
	evidence.Header
	Repository string            `json:"repository"`
	Ref        string            `json:"requestedRef"`
	Commit     string            `json:"pinnedCommit"`
	Scope      Choice            `json:"scope"`
	Receipt    *evidence.Receipt `json:"scopeReceipt"`
	Coverage   struct {
		Pinned       bool     `json:"membershipPinned"`
		TreeComplete bool     `json:"treeComplete"`
		Closure      string   `json:"semanticClosure"`
		Complete     bool     `json:"completeForProjectTruth"` // never
		Reasons      []string `json:"reasons"`
	} `json:"coverage"`
	Excerpts []Excerpt  `json:"excerpts"`
	Omitted  []Omission `json:"omitted"`
	Usage    struct {
		ProviderCalls int `json:"providerCalls"` // to a host's API: none
		Files         int `json:"filesRead"`
		Bytes         int `json:"bytesRead"`
		ExcerptBytes  int `json:"excerptBytes"`
	} `json:"usage"`
	Diagnostics []string `json:"diagnostics"`

	omissions int
}

// An Excerpt is some lines of a file.
type Excerpt struct {
	ID      string `json:"id"`
	Path    string `json:"path"`
	Locator string `json:"locator"`
	Text    string `json:"text"`
	Score   int    `json:"relevanceScore"`
}

// An Omission is a path that is not quoted, whatever it says.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

var link = evidence.Pattern(`\bhttps?://\S+`)

// Run inspects a tree. The request's Repository and Ref only name it in the reply. Without an embedder, only words are compared.
func Run(ctx context.Context, tree Tree, request Request, embedder Embedder) (*Reply, error) {
	r := &Reply{Header: evidence.NewHeader("public_github", request.Question), Repository: scrub.Text(request.Repository), Ref: scrub.Text(request.Ref), Commit: WorkingTree}
	if commit, pinned := tree.(*git.Commit); pinned {
		r.Commit, r.Coverage.Pinned = commit.ID, true
	}
	entries, err := tree.Entries(ctx)
	if err != nil {
		return nil, err
	}
	declared, err := r.declaredScopes(ctx, tree, entries)
	if err != nil {
		return nil, err
	}
	// The words of a URL say which repository, and not what to look for in it.
	question, scopes := link().ReplaceAllString(r.Question, " "), discover(entries, declared)
	q := queryOf(question)
	if q.identifiers != nil {
		question = "" // an identifier is looked for everywhere, even if part of it names a project
	}
	r.Scope = choose(scopes, entries, request.Scope, question)
	r.Coverage.TreeComplete, r.Coverage.Closure = true, "open"
	if r.Scope.Selected == nil {
		r.Coverage.Reasons = []string{"No scope is chosen, so no file was searched."}
		return r, nil
	}
	members := r.Scope.Selected.members(entries, scopes)
	switch {
	case request.Scope == "" && q.identifiers != nil:
		members = entries
	case r.Scope.isWhole:
		members = membersOfAny(scopes, entries)
	}
	searched, err := r.read(ctx, tree, members)
	if err != nil {
		return nil, err
	}
	best, method := q.rank(searched, embedder)
	r.quote(q, best)
	r.Coverage.Closure, r.Found = "partial", r.Excerpts != nil
	r.Coverage.Reasons = []string{fmt.Sprintf("Of the scope's %s, %d were searched %s. What these passages do not say may be said elsewhere.",
		english.Count(len(members), "file"), len(searched), method)}
	if r.Coverage.Pinned {
		r.Coverage.Reasons = append(r.Coverage.Reasons, "Only what is committed was read.")
	}
	if r.omissions > len(r.Omitted) {
		r.Diagnostics = append(r.Diagnostics, fmt.Sprintf("%d more omitted files are not listed.", r.omissions-len(r.Omitted)))
	}
	return r, nil
}

func (r *Reply) omit(path, reason string) {
	r.omissions++
	if len(r.Omitted) < MaxListed {
		r.Omitted = append(r.Omitted, Omission{plain.Escaped(plain.Abridged(scrub.Text(path))), reason})
	}
}

func membersOfAny(scopes []*Scope, entries []git.Entry) []git.Entry {
	declared, isMember := false, map[string]bool{}
	for _, s := range scopes {
		declared = declared || len(s.include)+len(s.exclude) > 0
	}
	for i := 0; declared && i < len(scopes); i++ {
		for _, entry := range scopes[i].members(entries, scopes) {
			isMember[entry.Path] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e git.Entry) bool { return !isMember[e.Path] && (declared || anyFolder(vendored, e.Path)) })
}

// read returns the members that are text, and lists the others as omitted.
func (r *Reply) read(ctx context.Context, tree Tree, members []git.Entry) (searched []*file, err error) {
	var wanted []git.Entry
	for _, entry := range members {
		if reason := barredByKind(entry); reason != "" {
			r.omit(entry.Path, reason)
		} else if !evidence.SafeName(entry.Path) {
			r.omit(entry.Path, "unsafe_path")
		} else {
			wanted = append(wanted, entry)
		}
	}
	contents, err := tree.Contents(ctx, wanted, MaxFileBytes)
	if errors.Is(err, git.ErrTooMuchOutput) {
		return nil, fmt.Errorf("the files to search are over the limit of %d MiB; give a smaller scope", git.DefaultMaxOutput>>20)
	} else if err != nil {
		return nil, err
	}
	for _, entry := range wanted {
		content, isRead := contents[entry.Path]
		if !isRead {
			r.omit(entry.Path, "oversized")
			continue
		}
		r.Usage.Files, r.Usage.Bytes = r.Usage.Files+1, r.Usage.Bytes+len(content)
		if f, reason := readFile(entry.Path, content); f != nil {
			searched = append(searched, f)
		} else {
			r.omit(entry.Path, reason)
		}
	}
	return searched, ctx.Err()
}

// quote makes excerpts of the best passages, and says where else an identifier is.
func (r *Reply) quote(q query, best []passage) {
	receipt := evidence.Receipt{Repository: r.Repository, Commit: r.Commit, Scope: r.Scope.Selected.ScopeName}
	words := evidence.Terms(q.text)
	var others []string
	for _, p := range best {
		room := min(MaxExcerptBytes, MaxTotalBytes-r.Usage.ExcerptBytes)
		if len(r.Excerpts) == MaxExcerpts || room < leastExcerpt {
			if p.exact > 0 {
				others = append(others, fmt.Sprintf("%s#L%d", p.path, q.bestLine(p)+1))
			}
			continue
		}
		if p.exact > 0 {
			words = strings.Fields(strings.ToLower(strings.Join(q.identifiers, " ")))
		}
		text, first, last := p.excerpt(q.bestLine(p), words, room)
		locator := fmt.Sprintf("%s@%s#L%d-L%d", p.path, r.Commit, first+1, last+1)
		excerpt := Excerpt{evidence.ID("excerpt", locator, text), p.path, locator, text, 100*p.exact + int(1000*p.score)}
		r.Excerpts, r.Usage.ExcerptBytes = append(r.Excerpts, excerpt), r.Usage.ExcerptBytes+len(text)
		receipt.Excerpts = append(receipt.Excerpts, evidence.ReceiptEntry{ID: excerpt.ID, Path: p.path, Fingerprint: evidence.Fingerprint(text), FirstLine: first + 1})
	}
	if others != nil {
		r.Diagnostics = append(r.Diagnostics, fmt.Sprintf("The identifier is in %s: %s.", english.Count(len(others), "more file"), strings.Join(others[:min(len(others), MaxListed)], ", ")))
	}
	if r.Excerpts != nil {
		r.Receipt = receipt.Sealed()
	}
}

// Packet returns one that has the excerpts and their receipt, and waits for claims.
func (r *Reply) Packet() *evidence.Packet {
	p := &evidence.Packet{Question: r.Question, Source: &evidence.SourceContext{Kind: evidence.FromExcerpts, Receipt: r.Receipt}}
	for _, excerpt := range r.Excerpts {
		p.Documents = append(p.Documents, evidence.Document{Name: excerpt.Path, Text: &excerpt.Text})
	}
	return p
}
