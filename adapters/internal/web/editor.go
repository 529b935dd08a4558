package web

import (
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/workspace"
	"continuum/lang/diag"
	"continuum/lang/symbols"
)

// An analysis is what static/editor.js draws. Its offsets count UTF-16 units, as a browser does.
type analysis struct {
	Words    []analysedWord    `json:"words"`
	Problems []analysedProblem `json:"problems"`
}

type extent struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

type analysedWord struct {
	extent `json:",inline"`
	Kind   symbols.Kind `json:"kind"`
}

type analysedProblem struct {
	extent   `json:",inline"`
	Severity diag.Severity `json:"severity"`
	Message  string        `json:"message"`
	Fix      string        `json:"fix"`
}

// utf16Offsets returns a function that turns offsets in bytes into those in UTF-16 units.
func utf16Offsets(text string) func(start, end int) extent {
	var ends, saved []int // of each character outside ASCII, and the bytes beyond their units up to there
	total := 0
	for at, r := range text {
		if r >= 0x80 {
			size := len(string(r))
			total += size - utf16.RuneLen(r)
			ends, saved = append(ends, at+size), append(saved, total)
		}
	}
	convert := func(offset int) int {
		before, _ := slices.BinarySearch(ends, offset+1)
		if before == 0 {
			return offset
		}
		return offset - saved[before-1]
	}
	return func(start, end int) extent { return extent{convert(start), convert(end)} }
}

// analyse answers the playground's editor, as the policy is typed.
func (s *Server) analyse(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		sendError(w, r, unreadBody(err))
		return
	}
	var source workspace.Source
	if file := r.URL.Query().Get("policy"); file != "" {
		var err error
		if source, err = s.board.SourceAt(file); err != nil {
			sendError(w, r, err)
			return
		}
	}
	// The compiler skips a byte order mark, so a space of one unit stands in for it.
	text := strings.ToValidUTF8(r.PostForm.Get("source"), "?")
	if rest, marked := strings.CutPrefix(text, "\ufeff"); marked {
		text = " " + rest
	}
	found, extentOf := s.board.Analyse(source.Edited(text)), utf16Offsets(text)
	var answer analysis
	for _, word := range found.Words {
		answer.Words = append(answer.Words, analysedWord{extentOf(word.At.Start, word.At.End), word.Kind})
	}
	for _, p := range found.Problems {
		answer.Problems = append(answer.Problems, analysedProblem{extentOf(p.Start, p.End), p.Severity, p.Message, p.Fix})
	}
	body, _ := json.Marshal(answer, jsontext.AllowInvalidUTF8(true)) // it is only text and numbers
	send(w, http.StatusOK, "application/json", body)
}
