// Package syntax reads Rift into a tree that keeps positions and comments. Its
// tokens are Pi Script's, with arrows, "@" and signed numbers added. Blocks are
// parsed apart, so that each can report its own error.
package syntax

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/diag"
	pi "continuum/lang/syntax"
)

// A File is a parsed source file. A block with a syntax error is left out.
type File struct {
	Source   *diag.File
	Blocks   []Block
	Comments []diag.Span
}

// Span returns the place of a token of the file.
func (f *File) Span(token lexer.Token) diag.Span {
	return diag.Span{File: f.Source, Start: token.Pos.Offset, End: token.Pos.Offset + len(token.Value)}
}

// Keyword returns the first word of the item at pos.
func (f *File) Keyword(pos lexer.Position) lexer.Token {
	rest := f.Source.Text[pos.Offset:]
	for token := range pi.Tokens(rest) {
		if token.Kind == pi.Ident {
			pos.Offset += int(token.Start)
			return lexer.Token{Type: pi.Ident, Value: token.In(rest), Pos: pos}
		}
	}
	return lexer.Token{Pos: pos}
}

// Canonical returns a block on one line, the same however it was laid out.
func (f *File) Canonical(block *Block) string {
	var out strings.Builder
	text := f.Source.Text[block.Start:block.End]
	joined := true
	for word := range words(text) {
		if word.Type == pi.Comment {
			continue
		}
		if word.Value == "→" {
			word.Value = "->"
		}
		if !joined && !slices.Contains([]string{":", ".", ",", "]"}, word.Value) {
			out.WriteByte(' ')
		}
		out.WriteString(word.Value)
		joined = word.Value == "." || word.Value == "[" || word.Value == "@"
	}
	return out.String()
}

var parser = sync.OnceValue(func() *participle.Parser[Block] {
	return participle.MustBuild[Block](participle.Lexer(new(stream)))
})

// Grammar returns the parser's grammar in EBNF.
func Grammar() string { return parser().String() }

// Parse reads a file, and reports its syntax errors.
func Parse(source *diag.File, diags *diag.List) *File {
	file := &File{Source: source, Blocks: make([]Block, 0, strings.Count(source.Text, "map \""))}
	var block []lexer.Token
	depth, count := 0, 0
	for word := range words(source.Text) {
		count++
		if count > pi.MaxTokens || len(block) > pi.MaxBlockTokens {
			diags.Errorf(file.Span(word), "this is over the limit of %d words and symbols in a file, or %d in a block", pi.MaxTokens, pi.MaxBlockTokens)
			return file
		}
		if word.Type == pi.Comment {
			file.Comments = append(file.Comments, file.Span(word))
			continue
		}
		if len(block) > 0 && startsBlock(block, word, depth) {
			file.add(block, diags)
			block, depth = block[:0], 0
		}
		block = append(block, word)
		switch word.Value {
		case "{":
			depth++
		case "}":
			depth--
		}
	}
	if len(block) > 0 {
		file.add(block, diags)
	}
	return file
}

// startsBlock reports whether word is the first of a block after these. A block
// that lacks its end stops at the next line that starts with a keyword.
func startsBlock(block []lexer.Token, word lexer.Token, depth int) bool {
	last := block[len(block)-1]
	if word.Type == pi.Ident && (plainMap(block) != nil || depth <= 0 && last.Value == "}") {
		return true
	}
	if block[0].Value == "test" && depth > 1 {
		return false // a field may be named as a block is
	}
	return word.Pos.Line != last.Pos.Line && last.Value != ":" && last.Value != "Script" && blockForms.Example(word.Value) != ""
}

// plainMap reads a well-formed map without the parser. Large programs are
// nearly all maps, and this is ten times as quick; a fuzz test holds the two equal.
func plainMap(w []lexer.Token) *Map {
	if len(w) != 8 || w[0].Value != "map" || w[1].Type != pi.String || w[2].Value != "->" && w[2].Value != "→" ||
		w[3].Type != pi.Ident || w[4].Value != "." || w[5].Type != pi.Ident || w[6].Value != ":" ||
		w[7].Type != pi.Ident && w[7].Type != pi.String && w[7].Type != pi.Number {
		return nil
	}
	return &Map{w[1], w[3], w[5], w[7]}
}

func (f *File) add(words []lexer.Token, diags *diag.List) {
	block, bad := Block{Map: plainMap(words)}, -1
	at := f.Span(words[0]).Through(f.Span(words[len(words)-1]))
	if words[0].Value == "test" {
		block.Test = pi.ParseTest(at, diags)
		if block.Test == nil {
			return
		}
	} else if block.Map == nil {
		block, bad = parseBlock(words)
	}
	if bad >= 0 {
		explain(f, words, bad, diags)
		return
	}
	block.Start, block.End = at.Start, at.End
	f.Blocks = append(f.Blocks, block)
}

// parseBlock returns the tree, or the index of the word that does not fit.
func parseBlock(words []lexer.Token) (Block, int) {
	last := words[len(words)-1]
	peeking, _ := lexer.Upgrade(&stream{words, last.Pos.Offset + len(last.Value)}) // a stream never fails
	block, err := parser().ParseFromLexer(peeking)
	if err == nil {
		return *block, -1
	}
	bad := 0
	if failure, ok := errors.AsType[participle.Error](err); ok {
		for bad < len(words) && words[bad].Pos.Offset < failure.Position().Offset {
			bad++
		}
	}
	return Block{}, bad
}

// words yields the tokens of source. Lines are counted only to tell where one starts.
func words(source string) func(yield func(lexer.Token) bool) {
	return func(yield func(lexer.Token) bool) {
		var held lexer.Token // a "-", which may be half of a word
		line := 0
		for token := range pi.Tokens(source) {
			if token.NewLine {
				line++
			}
			word := lexer.Token{Type: token.Kind, Value: token.In(source), Pos: lexer.Position{Offset: int(token.Start), Line: line}}
			switch {
			case held.Value == "":
			case held.Pos.Offset+1 == word.Pos.Offset && (word.Value == ">" || word.Type == pi.Number):
				word.Value, word.Pos = source[held.Pos.Offset:token.End], held.Pos
			case !yield(held):
				return
			}
			held.Value = ""
			if word.Value == "→" || word.Value == "@" {
				word.Type = pi.Punct
			}
			if word.Value == "-" {
				held = word
			} else if !yield(word) {
				return
			}
		}
		if held.Value != "" {
			yield(held)
		}
	}
}

// A stream gives participle words that have already been read.
type stream struct {
	words []lexer.Token
	end   int
}

func (*stream) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": lexer.EOF, "Ident": pi.Ident, "Number": pi.Number, "String": pi.String}
}

func (s *stream) Lex(string, io.Reader) (lexer.Lexer, error) { return s, nil }

func (s *stream) Next() (word lexer.Token, _ error) {
	if len(s.words) == 0 {
		return lexer.EOFToken(lexer.Position{Offset: s.end}), nil
	}
	word, s.words = s.words[0], s.words[1:]
	return word, nil
}
