package decisions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"continuum/lang/english"
	"continuum/lang/plain"
)

// How many decisions a page lists.
const (
	UsualPage = 50
	MaxPage   = 200
)

// A Selection asks for one page of decisions.
type Selection struct {
	Offset int    `json:"offset"`
	Limit  *int   `json:"limit"`
	Tag    string `json:"tag"`
	Status string `json:"status"`
	File   string `json:"file"` // that they concern
}

// A Page lists decisions, newest first.
type Page struct {
	Report
	Total     int       `json:"total"`
	Offset    int       `json:"offset"`
	Decisions []Summary `json:"decisions"`
}

// List returns a page of the decisions that are not deleted.
func (m *Memory) List(s Selection) (*Page, error) {
	if s.Offset < 0 {
		return nil, errors.New("offset must be 0 or more")
	}
	v, err := m.view(everything)
	if err != nil {
		return nil, err
	}
	defer v.close()
	page := &Page{Report: v.report(), Offset: s.Offset}
	limit, err := page.limit(s.Limit, UsualPage, MaxPage)
	if err != nil {
		return nil, err
	}
	rows := slices.Clone(v.newest)
	if s.Tag != "" {
		tagged := rowsOf(v.words.of(termOf(aTag, strings.ToLower(strings.TrimSpace(s.Tag)))))
		rows = slices.DeleteFunc(rows, func(row rowNumber) bool { return !tagged.has(row) })
	}
	if s.File != "" {
		if err := checkFile(m.root, s.File); err != nil {
			return nil, err
		}
		paths := projectPaths(m.root, []string{s.File})
		concerned := v.concerned(paths, codeLinks(v.root, m.root, paths))
		rows = slices.DeleteFunc(rows, func(row rowNumber) bool { return concerned[row] == nil })
	}
	if s.Status != "" {
		if rows, err = v.withStatus(rows, strings.ToLower(s.Status)); err != nil {
			return nil, err
		}
	}
	page.Total, rows = len(rows), rows[min(s.Offset, len(rows)):]
	page.Decisions, err = readEach(v, rows[:min(limit, len(rows))], (*Decision).Summary)
	return page, err
}

func rowsOf(entries []entry) set[rowNumber] {
	rows := make(set[rowNumber], len(entries))
	for _, e := range entries {
		rows[e.row()] = struct{}{}
	}
	return rows
}

// withStatus also takes a status that only another program gives, if some decision has it.
func (v *view) withStatus(rows []rowNumber, status string) ([]rowNumber, error) {
	having := rowsOf(v.words.of(termOf(aStatus, status)))
	if len(having) == 0 && !slices.Contains(Statuses(), status) {
		return nil, fmt.Errorf("status is %s, and not %s", english.Choices(Statuses()), plain.Quoted(status))
	}
	return slices.DeleteFunc(rows, func(row rowNumber) bool { return !having.has(row) }), nil
}

// A Context is a few active decisions, cut short, for the start of an agent's work.
type Context struct {
	Report
	Total     int       `json:"total"` // active, or matching the query
	Decisions []Summary `json:"decisions"`
}

// QuickContext returns the ten newest active decisions, or the best ten for a query.
func (m *Memory) QuickContext(query string) (*Context, error) {
	const questionShown, answerShown = 100, 150
	var c Context
	if strings.TrimSpace(query) == "" {
		page, err := m.List(Selection{Limit: new(UsualResults), Status: Active})
		if err != nil {
			return nil, err
		}
		c = Context{page.Report, page.Total, page.Decisions}
	} else {
		found, err := m.search(Query{Text: query}, active)
		if err != nil {
			return nil, err
		}
		c = Context{Report: found.Report, Total: found.Total}
		for _, match := range found.Results {
			c.Decisions = append(c.Decisions, match.Summary)
		}
	}
	for i, d := range c.Decisions {
		d.Question, d.Answer = cut(d.Question, questionShown), cut(d.Answer, answerShown)
		c.Decisions[i] = d.brief()
	}
	return &c, nil
}

// A Dossier is all that is known of one decision.
type Dossier struct {
	Report
	Decision *Decision `json:"decision"` // if it is deleted, as it last stood
	Deleted  bool      `json:"deleted,omitzero"`
	// Hidden are the edits that lost a tie, until a later edit settles it.
	Hidden      []*Decision  `json:"hidden_edits,omitempty"`
	Suggestions []Suggestion `json:"suggested_relationships"`
}

// Show returns one decision, with the links that it may be missing.
func (m *Memory) Show(id string) (*Dossier, error) {
	v, err := m.view(everything)
	if err != nil {
		return nil, err
	}
	defer v.close()
	row, err := v.find(id)
	if err != nil {
		return nil, err
	}
	dossier := &Dossier{Report: v.report(), Deleted: !v.live(row)}
	if dossier.Decision, err = v.lastLive(row); err != nil {
		return nil, err
	}
	dossier.Hidden, err = v.hiddenEdits(row)
	if count := len(dossier.Hidden); count > mostNotices {
		dossier.Hidden = dossier.Hidden[count-mostNotices:]
		dossier.notice("only the last %d of this decision's %d hidden edits are shown", mostNotices, count)
	}
	if err != nil || dossier.Deleted {
		return dossier, err
	}
	near, err := m.nearness(v, m.probe(dossier.Decision.text()))
	if err == nil {
		dossier.Suggestions, err = v.suggest(m.root, dossier.Decision, near)
	}
	return dossier, err
}

// rivals returns the rows of a decision's hidden edits.
func (v *view) rivals(winner rowNumber) []rowNumber {
	return slices.DeleteFunc(slices.Clone(v.hidden), func(row rowNumber) bool { return v.id(row) != v.id(winner) })
}

func (v *view) hiddenEdits(winner rowNumber) ([]*Decision, error) {
	return readEach(v, v.rivals(winner), func(d *Decision) *Decision { return d })
}

// lastLive reads a winning row, or for a tombstone the last revision before it.
func (v *view) lastLive(winner rowNumber) (*Decision, error) {
	if v.live(winner) {
		return v.read(winner)
	}
	rows := slices.DeleteFunc(v.revisions(v.id(winner)), func(row rowNumber) bool { return v.details[row].Claims == deleted })
	if len(rows) == 0 {
		return nil, fmt.Errorf("the decision %s is deleted, and the journal holds nothing else of it", plain.Quoted(v.id(winner)))
	}
	return v.read(slices.MaxFunc(rows, func(a, b rowNumber) int {
		return cmp.Or(cmp.Compare(v.details[a].Rev, v.details[b].Rev), cmp.Compare(v.details[a].Written, v.details[b].Written))
	}))
}
