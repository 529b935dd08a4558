package lsp

import (
	"errors"
	"fmt"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/packs"
	"continuum/lang/symbols"
	"continuum/rift"
)

// looks returns how a kind of word is highlighted, and how it is listed for completion.
func looks(kind symbols.Kind) (token, item int) {
	switch kind {
	case symbols.Domain:
		return tokenNamespace, itemModule
	case symbols.Constant:
		return tokenVariable, itemConstant
	case symbols.Local:
		return tokenVariable, itemVariable
	case symbols.Capture:
		return tokenParameter, itemVariable
	case symbols.Entity:
		return tokenStruct, itemStruct
	case symbols.Field:
		return tokenProperty, itemField
	case symbols.Transition, symbols.Outcome, symbols.Goal:
		return tokenEvent, itemEvent
	case symbols.Keyword:
		return tokenKeyword, itemKeyword
	case symbols.Choice:
		return tokenEnumMember, itemEnumMember
	case symbols.Type:
		return tokenType, itemType
	case symbols.Function:
		return tokenFunction, itemFunction
	case symbols.Text:
		return tokenString, itemValue
	case symbols.Number:
		return tokenNumber, itemValue
	case symbols.Comment:
		return tokenComment, itemValue
	}
	return tokenClass, itemClass
}

func (r request) cursor() int { return r.d.offset(r.Position) }

func (r request) complete() ([]completionItem, error) {
	x := r.index(r.d, r.cursor())
	items, hole := make([]completionItem, len(x.Offers)), r.d.extent(x.Hole)
	for i, offer := range x.Offers {
		_, kind := looks(offer.Kind)
		detail, _, _ := strings.Cut(offer.Detail, "\n")
		items[i] = completionItem{offer.Name, r.server.editor.itemKind(kind), detail, fmt.Sprintf("%06d", i), textEdit{hole, offer.Name}}
		if offer.Insert != "" {
			items[i].TextEdit.NewText = offer.Insert
		}
	}
	return items, nil
}

func (r request) hover() (*hover, error) {
	word, _ := r.index(r.d, symbols.NoCursor).WordAt(r.cursor())
	code, language := word.Help, "text"
	if s := word.Symbol; s != nil {
		const most = 40
		lines := strings.SplitN(s.Source.Text(), "\n", most+1)
		if len(lines) > most {
			lines[most] = "…"
		}
		code, language = "", r.d.Path[strings.LastIndexByte(r.d.Path, '.')+1:]
		for note := range strings.Lines(s.Notes()) {
			code += "// " + strings.TrimSuffix(note, "\n") + "\n"
		}
		if s.Kind == symbols.Field {
			code += "// of " + s.Parent.Name + "\n"
		}
		code += strings.Join(lines, "\n")
	}
	if code == "" {
		return nil, nil
	}
	answer := &hover{Range: r.d.extent(word.At)}
	if !r.server.editor.prefersMarkdown() {
		answer.Contents.Kind, answer.Contents.Value = "plaintext", code
		return answer, nil
	}
	// All of it is fenced, by more backticks than it holds, so none is taken for Markdown.
	fence := strings.Repeat("`", max(3, strings.Count(code, "`")+1))
	if language != "rift" && language != "text" {
		language = "pi"
	}
	answer.Contents.Kind, answer.Contents.Value = "markdown", fence+language+"\n"+code+"\n"+fence
	return answer, nil
}

func (r request) definition() (*location, error) {
	cursor := r.cursor()
	for _, include := range symbols.Includes(r.d.File) {
		if file := r.file(include.Path); file != nil && !packs.Is(file.Path) && include.At.Start <= cursor && cursor <= include.At.End {
			return new(r.location(diag.Span{File: file})), nil
		}
	}
	if word, _ := r.index(r.d, symbols.NoCursor).WordAt(cursor); word.Symbol != nil && !packs.Is(word.Symbol.At.File.Path) { // a pack is no file that an editor could open
		return new(r.location(word.Symbol.At)), nil
	}
	return nil, nil
}

func (r request) highlight() (semanticTokens, error) {
	data, text := []int{}, r.d.Text
	var last, at position
	done := 0
	for _, word := range r.index(r.d, symbols.NoCursor).Highlights() {
		token, _ := looks(word.Kind)
		modifiers := 0
		if word.Symbol != nil && word.Symbol.At == word.At {
			modifiers |= modifierDeclaration
		}
		if word.Kind == symbols.Constant {
			modifiers |= modifierReadonly
		}
		// A token may not run over lines.
		start := word.At.Start
		for part := range strings.SplitSeq(word.At.Text(), "\n") {
			for at.Line+1 < len(r.d.starts) && r.d.starts[at.Line+1] <= start {
				at, done = position{Line: at.Line + 1}, r.d.starts[at.Line+1]
			}
			at.Character, done = at.Character+width(text[done:start]), start
			start += len(part) + 1
			if part == "" {
				continue
			}
			if last.Line != at.Line {
				last.Character = 0
			}
			data, last = append(data, at.Line-last.Line, at.Character-last.Character, width(part), token, modifiers), at
		}
	}
	return semanticTokens{data}, nil
}

// format answers with one edit, of the lines from the first that changes to the last.
func (r request) format() ([]textEdit, error) {
	formatted, err := rift.FormatFile(r.d.Path, []byte(r.d.Text))
	// A syntax error is already shown, and must not interrupt each save.
	if _, broken := errors.AsType[*diag.Failure](err); broken {
		return nil, nil
	}
	if err != nil || string(formatted) == r.d.Text {
		return []textEdit{}, err
	}
	before, after := strings.SplitAfter(r.d.Text, "\n"), strings.SplitAfter(string(formatted), "\n")
	at := diag.Span{End: len(r.d.Text)}
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		at.Start, before, after = at.Start+len(before[0]), before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		at.End, before, after = at.End-len(before[len(before)-1]), before[:len(before)-1], after[:len(after)-1]
	}
	return []textEdit{r.d.edit(at, strings.Join(after, ""))}, nil
}
