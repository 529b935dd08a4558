package evidence

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"continuum/adapters/scrub"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// Limits of one packet. Sizes are in bytes.
const (
	MaxQuestion  = 8000
	MaxDocuments = 8
	MaxDocument  = 128 << 10
	MaxTotal     = 512 << 10
	MaxName      = 240
	MaxProposals = 64 // claims, mentions and relations together
	MaxQuote     = 8 << 10
	MaxField     = 512
)

// A Packet is some documents, and what a caller proposes that they say.
type Packet struct {
	Question  string             `json:"question"`
	Documents []Document         `json:"documents"`
	Claims    []ProposedClaim    `json:"claims"`
	Mentions  []ProposedMention  `json:"entityMentions"`
	Relations []ProposedRelation `json:"relations"`
	Source    *SourceContext     `json:"sourceContext,omitzero"`
	Review    *Review            `json:"knowledgeReview,omitzero"`
	Previous  *Snapshot          `json:"previousSnapshot,omitzero"`
	Mode      string             `json:"snapshotMode,omitzero"`
}

// A Document is a named text.
type Document struct {
	Name      string  `json:"name"`
	Text      *string `json:"text"`
	Authority string  `json:"authority,omitzero"` // one of Authorities
}

// Authorities lists what a source may be taken for. The first is the default.
func Authorities() []string { return []string{"reference", "proposal", "production_record"} }

// A Refusal says why a whole request gets no reply.
type Refusal struct{ Code, Reason string }

func (r *Refusal) Error() string { return r.Code + ": " + r.Reason }

// InvalidArguments is the code of a Refusal that has no better one.
const InvalidArguments = "invalid_arguments"

// Refuse returns a *Refusal.
func Refuse(code, format string, args ...any) error {
	return &Refusal{code, fmt.Sprintf(format, args...)}
}

// OneOf refuses a word that is not among some choices.
func OneOf(name, word string, choices ...string) error {
	if slices.Contains(choices, word) {
		return nil
	}
	return Refuse(InvalidArguments, "%s is %s, and not %s", name, english.Choices(choices), plain.Quoted(word))
}

// CheckQuestion refuses a question that is blank or too long.
func CheckQuestion(question string) error {
	if strings.TrimSpace(question) == "" {
		return Refuse(InvalidArguments, "question is missing; say what you want to know")
	}
	if len(question) > MaxQuestion {
		return Refuse("question_too_large", "the question has %d bytes, and the limit is %d", len(question), MaxQuestion)
	}
	return nil
}

// SafeName reports whether a document may have this name: a plain relative path, with no secret in it.
func SafeName(name string) bool {
	isDrive := len(name) > 1 && name[1] == ':'
	return len(name) <= MaxName && fs.ValidPath(name) && name != "." && !isDrive &&
		!strings.Contains(name, `\`) && plain.Escaped(name) == name && scrub.Text(name) == name
}

func (p *Packet) proposals() int { return len(p.Claims) + len(p.Mentions) + len(p.Relations) }

func (p *Packet) check() error {
	if err := CheckQuestion(p.Question); err != nil {
		return err
	}
	if p.proposals() > MaxProposals {
		return Refuse("proposal_limit", "the packet has %d claims, mentions and relations, and the limit is %d", p.proposals(), MaxProposals)
	}
	if p.Mode != "" {
		if err := OneOf("snapshotMode", p.Mode, deltaPacket, completePacket); err != nil {
			return err
		}
	}
	if err := p.checkDocuments(); err != nil {
		return err
	}
	return p.Review.checkSize()
}

func (p *Packet) checkDocuments() error {
	if len(p.Documents) == 0 {
		return Refuse(InvalidArguments, "documents is missing; give each one's name and text")
	}
	if len(p.Documents) > MaxDocuments {
		return Refuse("document_limit", "the packet has %d documents, and the limit is %d", len(p.Documents), MaxDocuments)
	}
	total := 0
	for i, d := range p.Documents {
		name := plain.Quoted(d.Name)
		switch {
		case !SafeName(d.Name):
			return Refuse(InvalidArguments, "%s cannot name a document; write a relative path of at most %d bytes, such as docs/story.md", name, MaxName)
		case slices.ContainsFunc(p.Documents[:i], func(other Document) bool { return other.Name == d.Name }):
			return Refuse(InvalidArguments, "two documents are named %s", name)
		case d.Text == nil:
			return Refuse(InvalidArguments, "%s has no text", name)
		case len(*d.Text) > MaxDocument:
			return Refuse("document_too_large", "%s is over the limit of %d KiB; send the part that matters", name, MaxDocument>>10)
		case d.Authority != "" && !slices.Contains(Authorities(), d.Authority):
			return OneOf("the authority of "+name, d.Authority, Authorities()...)
		}
		total += len(*d.Text)
	}
	if total > MaxTotal {
		return Refuse("total_bytes_limit", "the documents have %d bytes between them, and the limit is %d KiB", total, MaxTotal>>10)
	}
	return nil
}

// Pattern is a regexp that is compiled when it is first used.
func Pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}
