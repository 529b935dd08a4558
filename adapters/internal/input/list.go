package input

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/resolver/snapshot"
)

// A header is what says which Kubernetes object a document is.
type header struct {
	Kind       string `json:"kind,omitempty"`
	APIVersion string `json:"apiVersion,omitempty"`
}

// Kind returns the document's "kind", or "" if it has none that is text.
func (d *Document) Kind() string {
	if !bytes.Contains(d.JSON, []byte(`"kind"`)) && !escapesLetters(d.JSON) {
		return ""
	}
	decoder := newDecoder(d.JSON)
	if !enter(decoder, "kind") || decoder.PeekKind() != '"' {
		return ""
	}
	kind, err := decoder.ReadToken()
	if err != nil {
		return ""
	}
	return kind.String()
}

// IsOneObject reports whether the document is already known to have no Items or Elements.
func (d *Document) IsOneObject() bool { return d.notList && len(d.JSON) > 0 && d.JSON[0] == '{' }

func mayHoldList(text []byte) bool {
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	// A search is quick if its first letter is rare.
	return (has(`List"`) || has(`Version"`)) && has(`items"`) || escapesLetters(text)
}

// escapesLetters reports whether JSON may spell a word so that a search of its bytes would miss it.
func escapesLetters(text []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte(`\u00`))
		if !found || len(rest) > 0 && '4' <= rest[0] && rest[0] <= '7' {
			return found
		}
		text = rest
	}
}

// Items returns the objects of a Kubernetes List, or of a typed one such as a
// PodList, as documents. It returns nil for any other document. kubectl applies the
// items of any kind, so those count too if one has a kind and an apiVersion.
func (d *Document) Items() iter.Seq[*Document] {
	if d.converted != nil || !mayHoldList(d.JSON) {
		return nil
	}
	decoder := newDecoder(d.JSON)
	if !enter(decoder, "items") {
		return nil
	}
	kind := d.Kind()
	if kind == "" || snapshot.Validate(d.JSON) != nil {
		return nil
	}
	itemKind, isList := strings.CutSuffix(kind, "List")
	spans := d.elementSpans(decoder, kind == "List")
	if spans == nil || !isList && !slices.ContainsFunc(spans, d.isKubernetesObject) {
		return nil
	}
	var implied header
	if isList && itemKind != "" {
		_ = json.Unmarshal(d.JSON, &implied) // an apiVersion that is not text is left out
		implied.Kind = itemKind
	}
	return d.parts(spans, implied)
}

func (d *Document) isKubernetesObject(span [2]int) bool {
	item := d.JSON[span[0]:span[1]]
	return enter(newDecoder(item), "kind") && enter(newDecoder(item), "apiVersion")
}

// Elements returns the objects of a document that is itself a list, as documents.
// It returns nil if there are none.
func (d *Document) Elements() iter.Seq[*Document] {
	if d.converted != nil || snapshot.Validate(d.JSON) != nil {
		return nil
	}
	spans := d.elementSpans(newDecoder(d.JSON), false)
	if spans == nil {
		return nil
	}
	return d.parts(slices.DeleteFunc(spans, func(span [2]int) bool { return d.JSON[span[0]] != '{' && d.JSON[span[0]] != '[' }), header{})
}

func (d *Document) parts(spans [][2]int, implied header) iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		line, column, passed := d.Line, d.column, 0
		for _, span := range spans {
			between := d.JSON[passed:span[0]]
			line, column, passed = line+bytes.Count(between, []byte("\n")), columnAfter(column, between), span[0]
			item := *d
			item.JSON, item.start, item.Line, item.column = implied.complete(d.JSON[span[0]:span[1]]), d.start+span[0], line, column
			item.Line = item.positionAt(0).Line
			if !yield(&item) {
				return
			}
		}
	}
}

// Objects yields the document or, if it is a List, the objects in it.
func (d *Document) Objects() iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		items := d.Items()
		if items == nil {
			yield(d)
			return
		}
		for item := range items {
			for object := range item.Objects() {
				if !yield(object) {
					return
				}
			}
		}
	}
}

// elementSpans returns where each element of the decoder's next value starts and
// ends. Unless it is sure that they are documents, it returns nil if none is an object.
func (d *Document) elementSpans(decoder *jsontext.Decoder, sure bool) (spans [][2]int) {
	if decoder.PeekKind() != '[' {
		return nil
	}
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		start := nextOffset(decoder, d.JSON)
		sure = sure || decoder.PeekKind() == '{'
		err = decoder.SkipValue()
		spans = append(spans, [2]int{start, int(decoder.InputOffset())})
	}
	if !sure {
		return nil
	}
	return spans
}

// complete adds the kind and version that the API server leaves out of the items
// of a typed list. They go last, so that the other values keep their offsets.
func (h header) complete(item []byte) []byte {
	if h.Kind == "" || item[0] != '{' {
		return item
	}
	if enter(newDecoder(item), "kind") {
		h.Kind = ""
	}
	if enter(newDecoder(item), "apiVersion") {
		h.APIVersion = ""
	}
	if h == (header{}) {
		return item
	}
	added, _ := json.Marshal(h, jsontext.AllowInvalidUTF8(true))
	members := item[:len(item)-1]
	if len(bytes.TrimSpace(members)) == 1 {
		return added
	}
	return slices.Concat(members, []byte(","), added[1:])
}
