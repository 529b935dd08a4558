package formats

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"

	"continuum/adapters/internal/input"
	"continuum/lang/diag"
)

// An element is an XML element, or an attribute as one with only text.
type element struct {
	offset     int
	textOffset int // of its first text that is not white space; 0 if there is none
	text       []byte
	children   map[string][]*element
}

func (e *element) add(name string, child *element) {
	if e.children == nil {
		e.children = map[string][]*element{}
	}
	e.children[name] = append(e.children[name], child)
}

// readXML reads XML. An element that has only text becomes that text, and any other
// an object, with its attributes as "-name" and its text as "#content". Elements
// that share a name become a list. No entity is read from elsewhere.
func readXML(text []byte) (*input.Converted, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	// The text is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	root := new(element)
	open := []*element{root}
	for {
		offset, parent := int(decoder.InputOffset()), open[len(open)-1]
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, errorAt(diag.Position{Line: syntax.Line}, "bad XML: %s", syntax.Msg)
		} else if err != nil {
			return nil, errorAt(diag.Position{}, "bad XML: %v", err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			if len(open) > maxNesting {
				return nil, errorAt(newCursor(text).position(offset), "the XML is nested deeper than the limit of %d", maxNesting)
			}
			child := startElement(t, text[:decoder.InputOffset()], offset)
			parent.add(t.Name.Local, child)
			open = append(open, child)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if rest := bytes.TrimLeft(t, " \t\n"); parent.textOffset == 0 && len(rest) > 0 {
				parent.textOffset = offset + len(t) - len(rest)
			}
			parent.text = append(parent.text, t...)
		}
	}
	if root.children == nil || len(bytes.TrimSpace(root.text)) > 0 {
		return nil, errorAt(newCursor(text).position(root.textOffset), "bad XML: there is no element, or there is text outside it")
	}
	return newDocument(root.content(), func() places {
		found := places{}
		root.place(found, newCursor(text), nil)
		return found
	})
}

// startElement reads a start tag, which is the end of text from offset.
func startElement(tag xml.StartElement, text []byte, offset int) *element {
	e := &element{offset: offset}
	for _, attribute := range tag.Attr {
		// The parser gives attributes in order, and a value is the first quoted text after its name.
		if opens := bytes.IndexAny(text[offset:], `"'`); opens >= 0 {
			offset += opens
		}
		e.add("-"+attribute.Name.Local, &element{offset: offset, text: []byte(attribute.Value)})
		offset += bytes.IndexByte(text[offset+1:], text[offset]) + 2
	}
	return e
}

// content returns text, or an object.
func (e *element) content() any {
	text := strings.TrimSpace(string(e.text))
	if e.children == nil {
		return text
	}
	object := map[string]any{}
	if text != "" {
		object["#content"] = text
	}
	for name, children := range e.children {
		list := make([]any, len(children))
		for i, child := range children {
			list[i] = child.content()
		}
		object[name] = list
		if len(list) == 1 {
			object[name] = list[0]
		}
	}
	return object
}

func (e *element) place(found places, cursor *cursor, path pathKey) {
	found.set(path, cursor.position(e.offset))
	if e.textOffset > 0 && e.children == nil {
		found.set(path, cursor.position(e.textOffset))
	} else if e.textOffset > 0 {
		found.set(path.with("#content"), cursor.position(e.textOffset))
	}
	for name, children := range e.children {
		if len(children) == 1 {
			children[0].place(found, cursor, path.with(name))
			continue
		}
		found.set(path.with(name), cursor.position(children[0].offset))
		for i, child := range children {
			child.place(found, cursor, path.with(name).with(strconv.Itoa(i)))
		}
	}
}
