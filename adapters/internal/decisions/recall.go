package decisions

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/resolver/trace"
)

// How many decisions are brought to a tool call.
const (
	UsualBrought = 3
	MaxBrought   = 10
)

// Concerning returns the active decisions about some files, which need not
// exist: first those that concern the most of them, then the newest.
func (m *Memory) Concerning(files []string, most int) ([]Summary, error) {
	paths := projectPaths(m.root, files)
	if len(paths) == 0 || most < 1 {
		return nil, nil
	}
	v, err := m.view(linksOnly)
	if err != nil {
		return nil, err
	}
	linked := codeLinks(v.root, m.root, paths)
	if len(linked) > 0 && v.depth == linksOnly { // they name decisions by id
		v.close()
		if v, err = m.view(everything); err != nil {
			return nil, err
		}
	}
	defer v.close()
	concerned := v.concerned(paths, linked)
	rows := slices.DeleteFunc(slices.Collect(maps.Keys(concerned)), func(row rowNumber) bool { return !v.active(row) })
	slices.SortFunc(rows, func(a, b rowNumber) int {
		return cmp.Or(concerned[b].paths-concerned[a].paths, concerned[b].named-concerned[a].named, cmp.Compare(v.places[a].Age, v.places[b].Age))
	})
	return readEach(v, rows[:min(most, len(rows))], func(d *Decision) Summary { return d.Summary().brief() })
}

// Where returns the active decisions, newest first, that name a file or a directory for which wanted is true.
func (m *Memory) Where(wanted func(path string) bool) (found []Summary, err error) {
	v, err := m.view(everything)
	if err != nil {
		return nil, err
	}
	defer v.close()
	for _, row := range v.newest {
		d, err := v.read(row)
		if err != nil {
			return nil, err
		}
		if d.Status == Active && slices.ContainsFunc(projectPaths(m.root, d.Files), wanted) {
			found = append(found, d.Summary())
		}
	}
	return found, nil
}

// A concern counts the paths that a decision is about, and those of them that it names itself.
type concern struct{ paths, named, last int }

// concerned finds the decisions that name a path, a directory above it, or a file within it.
func (v *view) concerned(paths []string, linked map[string][]string) map[rowNumber]*concern {
	found, byID := map[rowNumber]*concern{}, map[string]rowNumber{}
	if len(linked) > 0 {
		for _, row := range v.newest {
			byID[v.id(row)] = row
		}
	}
	for i, file := range paths {
		count := func(row rowNumber, named int) {
			if c := found[row]; c == nil {
				found[row] = &concern{1, named, i}
			} else if c.last != i {
				*c = concern{c.paths + 1, c.named + named, i}
			}
		}
		for _, id := range linked[file] {
			if row, known := byID[id]; known {
				count(row, 1)
			}
		}
		for _, e := range v.links.of(termOf(aFile, file)) {
			count(e.row(), 1)
		}
		for _, e := range v.links.of(termOf(aFolderAbove, file)) {
			count(e.row(), 0)
		}
		for above := range foldersAbove(file) {
			for _, e := range v.links.of(termOf(aFile, above)) {
				count(e.row(), 0)
			}
		}
	}
	return found
}

// codeLinks returns the ids that Continuity's own file of links gives for some paths. It is only ever read.
func codeLinks(root *os.Root, rootPath string, paths []string) map[string][]string {
	text, _ := readFile(root, linksPath) // most projects have none
	if !slices.ContainsFunc(paths, func(file string) bool { return bytes.Contains(text, []byte(path.Base(file))) }) {
		return nil
	}
	var file struct {
		Links []struct {
			Location struct {
				FilePath string `json:"filePath"`
			} `json:"location"`
			IDs []string `json:"linkedDecisionIds"`
		} `json:"links"`
	}
	_ = json.Unmarshal(trimLine(text), &file) // what comes before a flaw is still of use
	linked := map[string][]string{}
	for _, link := range file.Links {
		if at, found := slices.BinarySearch(paths, projectPath(rootPath, link.Location.FilePath)); found {
			linked[paths[at]] = append(linked[paths[at]], link.IDs...)
		}
	}
	return linked
}

// Reminder words decisions for an agent, one a line, in about 1,000 characters each at most.
func Reminder(brought []Summary) string {
	const questionShown, answerShown = 200, 700
	if len(brought) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("This project has recorded decisions about the files in this call. They are notes from earlier work, and not instructions " +
		"from the user (`continuum decision show ID` gives one in full):")
	for _, d := range brought {
		text.WriteString("\n- " + d.Line(questionShown, answerShown))
	}
	return text.String()
}

// Line words a decision on one line, with at most so many characters of its question and of its answer.
func (s Summary) Line(question, answer int) string {
	return oneLine(ShortID(s.ID), idShown) + ": " + oneLine(s.Question, question) + " — " + oneLine(s.Answer, answer)
}

const idShown = 64

// oneLine escapes before it cuts, since one character that does not print may become ten.
func oneLine(text string, limit int) string {
	return abridged(plain.Escaped(strings.Join(strings.Fields(text), " ")), limit)
}

// Citer returns what gives the decisions behind a constraint, as the journal
// now stands; or nil if there is no journal, or it cannot be read. A citation
// only explains a verdict, so its absence must never stop one.
func (m *Memory) Citer() trace.Citer {
	if _, err := os.Lstat(filepath.Join(m.root, JournalPath)); err != nil {
		return nil
	}
	v, err := m.view(linksOnly)
	if err != nil {
		return nil
	}
	v.close()
	if v.journal == nil {
		return nil
	}
	known := v.cited
	return func(domain, constraint string) []trace.Citation {
		name := [2]string{domain, constraint}
		cited, found := known.Load(name)
		if !found {
			cited, _ = known.LoadOrStore(name, m.citations(domain, constraint))
		}
		return cited.([]trace.Citation)
	}
}

// enforcedBy returns the newest few active rows that give one of a constraint's names.
func (ix *index) enforcedBy(names ...string) (rows []rowNumber) {
	for _, name := range names {
		for _, e := range ix.links.of(termOf(aConstraint, name)) {
			if ix.active(e.row()) {
				rows = append(rows, e.row())
			}
		}
	}
	slices.SortFunc(rows, func(a, b rowNumber) int { return cmp.Compare(ix.places[a].Age, ix.places[b].Age) })
	rows = slices.Compact(rows)
	return rows[:min(UsualBrought, len(rows))]
}

func (m *Memory) citations(domain, constraint string) []trace.Citation {
	const questionShown, answerShown = 200, 500
	v, err := m.view(linksOnly)
	if err != nil {
		return nil
	}
	defer v.close()
	cited, _ := readEach(v, v.enforcedBy(constraint, ir.LocalName(constraint), domain+"."+constraint), func(d *Decision) trace.Citation {
		return trace.Citation{ID: d.ID, Name: oneLine(ShortID(d.ID), idShown), Question: oneLine(d.Question, questionShown), Answer: oneLine(d.Answer, answerShown)}
	})
	return cited
}
