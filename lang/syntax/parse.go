package syntax

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/diag"
	"continuum/lang/ir"
)

// Limits that bound the memory of a tree.
const (
	MaxTokens      = 2_000_000 // in a file
	MaxBlockTokens = 250_000
)

// A File is a parsed source file.
type File struct {
	Source   *diag.File
	Blocks   []*Block
	Comments []diag.Span
	// EndsOpen says that a comment or a string runs to the end, and may hide any block.
	EndsOpen bool
}

// Span returns the place of a token of the file.
func (f *File) Span(token lexer.Token) diag.Span {
	return diag.Span{File: f.Source, Start: token.Pos.Offset, End: token.Pos.Offset + len(token.Value)}
}

// WordAt returns the place of the token that starts at pos.
func (f *File) WordAt(pos lexer.Position) diag.Span {
	_, length := scan(f.Source.Text[pos.Offset:])
	return diag.Span{File: f.Source, Start: pos.Offset, End: pos.Offset + length}
}

// Grammar returns the parser's grammar in EBNF.
func Grammar() string { return blockParser().String() }

// Parse reads a file. A block with a syntax error is reported, and is Broken.
func Parse(source *diag.File, diags *diag.List) *File {
	file := &File{Source: source}
	tokens, ok := file.lex(diags)
	if !ok {
		return nil
	}
	if last := len(tokens) - 1; last >= 0 {
		file.EndsOpen = tokens[last].Kind == Invalid && int(tokens[last].End) == len(source.Text)
	}
	var parts [][]Token
	for rest := tokens; len(rest) > 0; {
		length := blockLength(source.Text, rest)
		parts, rest = append(parts, rest[:length]), rest[length:]
	}
	file.Blocks = make([]*Block, len(parts))
	if len(tokens) > manyTokens {
		file.parseOnAllCores(parts)
	}
	for i, block := range file.Blocks {
		if block == nil || block.Broken != nil {
			file.Blocks[i] = file.block(parts[i], diags)
		}
	}
	return file
}

// manyTokens is the size of file at which more goroutines pay for themselves.
const manyTokens = 4000

// parseOnAllCores reports nothing: a broken block is parsed again, in order.
func (f *File) parseOnAllCores(parts [][]Token) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var unheard diag.List
			for i := int(next.Add(1)) - 1; i < len(parts) && unheard.Errors() == 0; i = int(next.Add(1)) - 1 {
				f.Blocks[i] = f.block(parts[i], &unheard)
			}
		})
	}
	workers.Wait()
}

func (f *File) block(tokens []Token, diags *diag.List) *Block {
	words := f.words(tokens[:min(len(tokens), MaxBlockTokens+1)])
	block, bad := (*Block)(nil), -1
	if f.withinLimits(words, diags) {
		block, bad = parseBlock(words)
	}
	if bad >= 0 {
		explain(f, words, bad, diags)
	}
	if block == nil {
		block = &Block{Broken: &Broken{Keyword: intendedKeyword(words[0].Value), Name: words[1].Value}}
	}
	return block
}

// ParseType reads all of a file as a type, or reports why not and returns nil.
func ParseType(source *diag.File, diags *diag.List) (*File, *Type) {
	file := &File{Source: source}
	tokens, ok := file.lex(diags)
	if !ok {
		return file, nil
	}
	words := file.words(tokens[:min(len(tokens), MaxBlockTokens+1)])
	if !file.withinLimits(words, diags) {
		return file, nil
	}
	parsed, bad := parse(typeParser(), words)
	if bad >= 0 {
		diags.Errorf(file.Span(words[bad]), "this is not a type").WithFix(typeForms)
	}
	return file, parsed
}

func (f *File) lex(diags *diag.List) ([]Token, bool) {
	return f.lexPart(0, len(f.Source.Text), diags)
}

func (f *File) lexPart(start, end int, diags *diag.List) ([]Token, bool) {
	text := f.Source.Text
	tokens := make([]Token, 0, min((end-start)/4, MaxTokens))
	count := 0
	for token := range Tokens(text[start:end]) {
		token.Start, token.End = token.Start+int32(start), token.End+int32(start)
		at := diag.Span{File: f.Source, Start: int(token.Start), End: int(token.End)}
		count++
		if count > MaxTokens {
			diags.Errorf(at, "the file is over the limit of %d words and symbols", MaxTokens)
			return nil, false
		}
		if token.Kind == Comment {
			f.Comments = append(f.Comments, at)
			continue
		}
		if last := len(tokens) - 1; last >= 0 && tokens[last].Kind == Ident && token.In(text) == ":" {
			tokens[last].Kind = Label
		}
		tokens = append(tokens, token)
	}
	return tokens, true
}

// words converts tokens for participle, and adds the end. Lines are counted
// only to tell where one starts.
func (f *File) words(tokens []Token) []lexer.Token {
	words := make([]lexer.Token, 0, len(tokens)+1)
	line, end := 0, 0
	for _, token := range tokens {
		if token.NewLine {
			line++
		}
		end = int(token.End)
		words = append(words, lexer.Token{
			Type: token.Kind, Value: token.In(f.Source.Text), Pos: lexer.Position{Offset: int(token.Start), Line: line},
		})
	}
	return append(words, lexer.EOFToken(lexer.Position{Offset: end, Line: line}))
}

func (f *File) withinLimits(words []lexer.Token, diags *diag.List) bool {
	if len(words) > MaxBlockTokens+1 {
		diags.Errorf(f.Span(words[0]), "this block is over the limit of %d words and symbols", MaxBlockTokens)
		return false
	}
	depth := 0
	for _, word := range words {
		// One level is the block's own braces.
		depth = max(0, depth+Bracket(word.Value))
		if depth > ir.MaxNesting+1 {
			diags.Errorf(f.Span(word), "brackets are nested deeper than the limit of %d", ir.MaxNesting)
			return false
		}
	}
	return true
}

// parse returns the tree, or the index of the word that does not fit.
func parse[T any](parser *participle.Parser[T], words []lexer.Token) (*T, int) {
	stream, _ := lexer.Upgrade(&replay{words}) // replay never fails
	tree, err := parser.ParseFromLexer(stream)
	if err == nil {
		return tree, -1
	}
	offset := 0
	if failure, ok := errors.AsType[participle.Error](err); ok {
		offset = failure.Position().Offset
	}
	bad := slices.IndexFunc(words, func(word lexer.Token) bool { return word.Pos.Offset >= offset })
	return nil, max(bad, 0)
}

// blockLength returns how many tokens the first block has. A block that lacks
// its closing brace ends at the next line that clearly starts another.
func blockLength(text string, tokens []Token) int {
	word := func(i int) string {
		if i < len(tokens) {
			return tokens[i].In(text)
		}
		return ""
	}
	depth, isDefinition := 0, word(0) == "const" || word(0) == "fn"
	for i, token := range tokens {
		if i > 0 && token.Kind == Ident && isKeyword(word(i)) {
			named := i+1 < len(tokens) && tokens[i+1].Kind == Ident && !IsOperatorWord(word(i+1))
			header := named && (word(i+2) == "{" || word(i+2) == "when" || word(i+2) == "=") ||
				word(i) == "entity" && named && (word(i+2) == "in" || word(i+2) == "conforms") ||
				word(i) == "fn" && named && word(i+2) == "(" ||
				word(i) == "const" && i+1 < len(tokens) && tokens[i+1].Kind == Label && depth == 0 ||
				(word(i) == "enforce" || word(i) == "private") && word(i+1) == "{" ||
				(word(i) == "include" || word(i) == "use" || word(i) == "test" && word(i+2) == "{") && i+1 < len(tokens) && tokens[i+1].Kind == String
			// A definition may go on with a call of map on its next line.
			isCall := isDefinition && continues(tokens[i-1].Kind, word(i-1)) && word(i+1) == "("
			if header && (depth == 0 || token.NewLine) || depth == 0 && token.NewLine && !isCall {
				return i
			}
		}
		if isDefinition {
			depth = max(0, depth+Bracket(word(i)))
		} else {
			depth = max(0, depth+opens(word(i), "{", "}"))
		}
		// What follows a finished block on a new line is another, perhaps misspelt.
		if depth == 0 && i+1 < len(tokens) && tokens[i+1].NewLine && tokens[i+1].Kind == Ident &&
			(word(i) == "}" || isDefinition && i > 2 && !continues(token.Kind, word(i))) {
			return i + 1
		}
	}
	return len(tokens)
}

// vocabulary gives participle the names of the token kinds.
type vocabulary struct{}

func (vocabulary) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": lexer.EOF, "Ident": Ident, "Label": Label, "Number": Number, "String": String}
}

func (vocabulary) Lex(string, io.Reader) (lexer.Lexer, error) {
	return nil, errors.New("syntax: blocks are lexed before they are parsed")
}

type replay struct{ words []lexer.Token }

func (r *replay) Next() (lexer.Token, error) {
	word := r.words[0]
	if len(r.words) > 1 {
		r.words = r.words[1:]
	}
	return word, nil
}
