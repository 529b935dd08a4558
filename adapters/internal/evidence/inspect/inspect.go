// Package inspect finds the passages of a Git commit that bear on a question.
// It takes them from one project of the repository, and gives a receipt with
// which package evidence can tell that they come back unchanged.
package inspect

import (
	"cmp"
	"context"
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
	MaxFilesTried   = 24
	MaxFileBytes    = 96 << 10
	MaxExcerpts     = 6
	MaxExcerptBytes = 4 << 10
	MaxTotalBytes   = 20 << 10
	MaxListed       = 100 // of scopes, and of omitted files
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

// Run inspects a commit. The request's Repository and Ref only name it in the reply.
func Run(ctx context.Context, commit *git.Commit, request Request) (*Reply, error) {
	r := &Reply{Header: evidence.NewHeader("public_github", request.Question), Repository: scrub.Text(request.Repository), Ref: scrub.Text(request.Ref), Commit: commit.ID}
	entries, err := commit.Entries(ctx)
	if err != nil {
		return nil, err
	}
	declared, err := r.declaredScopes(ctx, commit, entries)
	if err != nil {
		return nil, err
	}
	// The words of a URL say which repository, and not what to look for in it.
	question, scopes := link().ReplaceAllString(r.Question, " "), discover(entries, declared)
	r.Scope = choose(scopes, entries, request.Scope, question)
	r.Coverage.Pinned, r.Coverage.TreeComplete, r.Coverage.Closure = true, true, "open"
	if r.Scope.Selected == nil {
		r.Coverage.Reasons = []string{"No scope is chosen, so no file was searched."}
		return r, nil
	}
	members := r.Scope.Selected.members(entries, scopes)
	if err := r.quote(ctx, commit, members, termsOf(question)); err != nil {
		return nil, err
	}
	r.Coverage.Closure, r.Found = "partial", r.Excerpts != nil
	r.Coverage.Reasons = []string{
		fmt.Sprintf("These are passages of %d of the scope's %s, from a search of %d; what they do not say may be said elsewhere.",
			len(r.Excerpts), english.Count(len(members), "file"), r.Usage.Files),
		"Only what is committed was read.",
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

func (r *Reply) quote(ctx context.Context, commit *git.Commit, members []git.Entry, terms []string) error {
	var best []git.Entry
	scores, unread := map[string]int{}, map[string]string{}
	for _, entry := range members {
		scores[entry.Path] = pathScore(entry.Path, terms)
	}
	slices.SortStableFunc(members, func(a, b git.Entry) int {
		return cmp.Or(scores[b.Path]-scores[a.Path], depth(a.Path)-depth(b.Path))
	})
	for _, entry := range members {
		if reason := barredByKind(entry); reason != "" {
			unread[entry.Path] = reason
		} else if len(best) < MaxFilesTried && evidence.SafeName(entry.Path) {
			best = append(best, entry)
		} else if len(best) < MaxFilesTried {
			unread[entry.Path] = "unsafe_path"
		}
	}
	contents, err := commit.Contents(ctx, best, MaxFileBytes)
	if err != nil {
		return err
	}
	receipt := evidence.Receipt{Repository: r.Repository, Commit: r.Commit, Scope: r.Scope.Selected.ScopeName}
	for _, file := range r.search(best, contents, scores, terms) {
		room := min(MaxExcerptBytes, MaxTotalBytes-r.Usage.ExcerptBytes)
		if len(r.Excerpts) == MaxExcerpts || room < leastExcerpt {
			break
		}
		if reason := cmp.Or(file.unfit, barredByText(file.text)); reason != "" {
			r.omit(file.path, reason)
			continue
		}
		p := file.passage(terms, room)
		locator := fmt.Sprintf("%s@%s#L%d-L%d", file.path, r.Commit, p.first, p.last)
		excerpt := Excerpt{evidence.ID("excerpt", locator, p.text), file.path, locator, p.text, file.score}
		r.Excerpts, r.Usage.ExcerptBytes = append(r.Excerpts, excerpt), r.Usage.ExcerptBytes+len(p.text)
		receipt.Excerpts = append(receipt.Excerpts, evidence.ReceiptEntry{ID: excerpt.ID, Path: file.path, Fingerprint: evidence.Fingerprint(p.text), FirstLine: p.first})
	}
	for _, entry := range members {
		if reason := unread[entry.Path]; reason != "" {
			r.omit(entry.Path, reason)
		}
	}
	if r.Excerpts != nil {
		r.Receipt = receipt.Sealed()
	}
	return nil
}

// search returns the files best first. One that has a word of the question comes before any that has none.
func (r *Reply) search(entries []git.Entry, contents map[string][]byte, scores map[string]int, terms []string) []*file {
	var bearing, others []*file
	for _, entry := range entries {
		f := &file{path: entry.Path, score: scores[entry.Path], unfit: "oversized"}
		if content, read := contents[entry.Path]; read {
			r.Usage.Files, r.Usage.Bytes = r.Usage.Files+1, r.Usage.Bytes+len(content)
			f.read(content, terms)
		}
		f.score += f.terms
		if f.terms > 0 || countIn(strings.ToLower(f.path), terms) > 0 {
			bearing = append(bearing, f)
		} else {
			others = append(others, f)
		}
	}
	slices.SortStableFunc(bearing, func(a, b *file) int { return b.score - a.score })
	return append(bearing, others...)
}

// Packet returns one that has the excerpts and their receipt, and waits for claims.
func (r *Reply) Packet() *evidence.Packet {
	p := &evidence.Packet{Question: r.Question, Source: &evidence.SourceContext{Kind: evidence.FromExcerpts, Receipt: r.Receipt}}
	for _, excerpt := range r.Excerpts {
		p.Documents = append(p.Documents, evidence.Document{Name: excerpt.Path, Text: &excerpt.Text})
	}
	return p
}
