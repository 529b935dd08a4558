package symbols

import (
	"cmp"
	"path"

	"continuum/lang/diag"
	"continuum/lang/packs"
	"continuum/lang/syntax"
)

// Files gives the text of a file, or nil. It gives one *diag.File for one path.
type Files func(path string) *diag.File

// An Include is a file that another includes or uses.
type Include struct {
	At   diag.Span
	Path string
	Used bool
}

// Includes returns what a file includes or uses.
func Includes(file *diag.File) []Include {
	var includes []Include
	last := ""
	for token := range syntax.Tokens(file.Text) {
		word := token.In(file.Text)
		switch {
		case token.Kind == syntax.Comment:
			continue
		case word == "domain" || word == "entity":
			return includes
		case (last == "include" || last == "use") && token.Kind == syntax.String:
			if written := syntax.Unquote(word); path.Ext(written) == ".pi" || packs.Is(written) {
				at := diag.Span{File: file, Start: int(token.Start), End: int(token.End)}
				includes = append(includes, Include{at, usedPath(file, written), last == "use"})
			}
		}
		last = word
	}
	return includes
}

// Closure returns all that a file includes or uses, however indirectly, and then the file.
func Closure(root *diag.File, files Files) []*diag.File {
	var all []*diag.File
	seen := map[*diag.File]bool{nil: true}
	var visit func(*diag.File)
	visit = func(file *diag.File) {
		if seen[file] {
			return
		}
		seen[file] = true
		for _, include := range Includes(file) {
			visit(files(include.Path))
		}
		all = append(all, file)
	}
	visit(root)
	return all
}

// A section is the blocks of one domain.
type section struct {
	file     *diag.File
	blocks   [][]syntax.Token
	resolved bool
}

type policy struct {
	*Index
	sections  map[*Symbol]*section
	primaries map[string]*Symbol // the last domain of each file, by its path
}

// Policy indexes Pi Script. The cursor is an offset in root, or NoCursor.
func Policy(root *diag.File, files Files, cursor int) *Index {
	p := policy{New(root, cursor), map[*Symbol]*section{}, map[string]*Symbol{}}
	var domains []*Symbol
	for _, file := range Closure(root, files) {
		r := Reader{Index: p.Index, File: file, Domain: new(Symbol)}
		// A use stands first, and belongs to the file's last domain.
		var own, uses [][]syntax.Token
		for _, block := range syntax.Split(file.Text, p.Lex(diag.Span{File: file, End: len(file.Text)})) {
			if block[0].In(file.Text) == "use" {
				uses = append(uses, block)
			} else {
				own = append(own, block)
			}
		}
		for _, block := range append(own, uses...) {
			r.Tokens, r.locals = block, nil
			p.block(&r)
			if p.sections[r.Domain] == nil {
				p.sections[r.Domain], domains = &section{file: file}, append(domains, r.Domain)
			}
			p.sections[r.Domain].blocks = append(p.sections[r.Domain].blocks, block)
		}
		p.primaries[path.Clean(file.Path)] = r.Domain
	}
	for _, domain := range domains {
		p.resolve(domain)
	}
	return p.Finish()
}

func (p policy) resolve(domain *Symbol) {
	if s := p.sections[domain]; s != nil && !s.resolved {
		s.resolved = true
		for _, block := range s.blocks {
			p.block(&Reader{Index: p.Index, File: s.file, Tokens: block, Domain: domain, Resolving: true})
		}
	}
}

func (p policy) block(r *Reader) {
	head, word := r.Head(syntax.Forms(""))
	switch word {
	case "domain":
		r.Declare(p.domains, Domain, head, func(domain *Symbol) { r.Domain = domain; p.domain(r) })
	case "const":
		r.Declare(r.Domain, Constant, head, r.constantBlock)
	case "fn":
		r.Declare(r.Domain, Function, head, r.function)
	case "use":
		p.use(r, head)
	case "entity":
		r.Declare(r.Domain, Entity, head, r.entity)
	case "constraint":
		r.Declare(r.Domain, Constraint, head, r.constraint)
	case "map":
		r.Declare(r.Domain, Map, head, r.valueMap)
	case "enforce":
		r.enforce()
	case "private":
		r.private()
	case "arbiter":
		r.Declare(r.Domain, Arbiter, head, r.arbiter)
	case "registry":
		r.Declare(r.Domain, Registry, head, r.registry)
	case "test":
		r.Entity = cmp.Or(r.Domain.Member(Entity, r.Domain.shape.record), r.Domain.subject)
		r.Test(r.constraintName)
	}
}

func (p policy) domain(r *Reader) {
	r.Items(syntax.Forms("domain"), func(_ diag.Span, item string) {
		switch item {
		case "audit_interval":
			r.duration()
		case "tiebreaker":
			r.Choose(Choice, "timestamp_asc", "timestamp_desc", "lexical_asc", "explicit_rank")
		case "imports":
			r.List("[", "]", func() {
				library := r.Use(p.domains, Domain)
				if !r.Skip(".") {
					return
				}
				if r.Resolving {
					p.resolve(library)
				}
				if constraint := r.Use(library, Constraint); constraint != nil && r.Resolving {
					r.Domain.adopt(constraint)
					bring(r.Domain, constraint, map[*Symbol]bool{})
				}
			})
		}
	})
}

// bring gives a domain the constants and named expressions that an imported
// constraint uses, and ties the other names in it to the domain's own.
func bring(domain, user *Symbol, seen map[*Symbol]bool) {
	for _, used := range user.uses {
		if seen[used] || used.Parent == nil {
			continue
		}
		seen[used] = true
		owner := domain
		if used.Kind == Field || used.Kind == Goal {
			owner = domain.Member(used.Parent.Kind, used.Parent.Name)
			owner.Tie(used.Parent)
		}
		if own := owner.Member(used.Kind, used.Name); own != nil {
			own.Tie(used)
		} else if used.value != nil {
			owner.adopt(used)
		}
		if used.Kind == Field || used.Kind == Function {
			bring(domain, used, seen)
		}
	}
}
