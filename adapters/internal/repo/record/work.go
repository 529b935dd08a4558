package record

import (
	"iter"
	"strings"
	"unicode"

	"continuum/adapters/internal/markdown"
)

// A Work is a WORK record as it is written. Nothing in it has been judged.
type Work struct {
	*Note
	ID, Title, Route, Branch, NextAction string
	Status                               Status
	Initiative, ExternalParent           string
	DependsOn, OwnedPaths                []string
}

// Work reads the note as a WORK record.
func (n *Note) Work() Work {
	return Work{
		Note: n, ID: n.Value("work_id"), Title: n.Value("title"), Route: n.Value("route"), Branch: n.Value("branch"),
		NextAction: n.Value("next_action"), Status: Status(n.Value("status")),
		Initiative: n.Value("initiative_id"), ExternalParent: n.Value("external_parent"),
		DependsOn: n.List("depends_on"), OwnedPaths: n.List("owned_paths"),
	}
}

// An Initiative is a record that several WORK records name as their parent.
type Initiative struct {
	*Note
	ID, Title, NextAction string
	Status                Status
}

// Initiative reads the note as an Initiative.
func (n *Note) Initiative() Initiative {
	return Initiative{n, n.Value("initiative_id"), n.Value("title"), n.Value("next_action"), Status(n.Value("status"))}
}

// rows yields the rows of every section of that name, so that a second one hides nothing.
func (n *Note) rows(title string) iter.Seq2[markdown.Table, markdown.Row] {
	return func(yield func(markdown.Table, markdown.Row) bool) {
		for _, section := range n.Sections {
			if !section.Names(title) {
				continue
			}
			for _, table := range section.Tables() {
				for _, row := range table.Rows {
					if !yield(table, row) {
						return
					}
				}
			}
		}
	}
}

// A Gate is a row of a table of gates.
type Gate struct {
	markdown.Row
	Name, Owner, Evidence string
	Status                string // in lower case
}

// Passed reports whether the status starts with a word that closes a gate,
// as "approved" and "approved on 3 May" do, and does not take that back.
func (g Gate) Passed() bool {
	words := strings.FieldsFunc(g.Status, func(r rune) bool { return !unicode.IsLetter(r) })
	for i, word := range words {
		switch word {
		case "pending", "awaiting", "yet", "tbd", "todo", "if", "unless", "until", "once", "subject", "but", "except",
			"partly", "partially", "conditionally", "provisionally", "failed", "rejected", "denied", "revoked", "withdrawn", "expired":
			return false
		case "no", "not", "false": // "approved: no", and not "passed, no findings"
			if i == len(words)-1 {
				return false
			}
		}
	}
	first, rest, _ := strings.Cut(strings.TrimLeft(g.Status, "✅✔✓\ufe0f "), " ")
	if strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "or ") || strings.HasSuffix(rest, "?") { // a choice that is not yet made
		return false
	}
	switch strings.TrimRight(first, ".,;:*`") {
	case "approved", "passed", "accepted", "closed", "resolved", "done", "complete", "completed", "satisfied", "verified", "waived":
		return true
	}
	return false
}

// Closed reports whether the gate has passed, and has an owner and evidence.
func (g Gate) Closed() bool { return g.Passed() && isFilled(g.Owner) && isFilled(g.Evidence) }

// isFilled is false for what only holds a cell's place.
func isFilled(cell string) bool {
	switch strings.ToLower(strings.Trim(cell, " -–—?.…`*_()[]<>")) {
	case "", "tbd", "tbc", "todo", "pending":
		return false
	}
	return true
}

// Gates returns the rows under Governed Gates, the template's nameless pending one too.
func (w Work) Gates() []Gate { return w.gates(GatesSection, "Required evidence", 2) }

// Gates returns the rows under Shared Decisions And Gates.
func (i Initiative) Gates() []Gate { return i.gates(SharedGatesSection, "Evidence", 3) }

func (n *Note) gates(section, evidenceTitle string, evidence int) []Gate {
	var gates []Gate
	for table, row := range n.rows(section) {
		if row.Blank() {
			continue
		}
		column := table.Column("Status", evidence+1)
		status := word(row.Cell(column))
		// A stray pipe pushes the status to the right, so cells past the header's are part of it.
		if past := max(column+1, len(table.Header.Cells)); past < len(row.Cells) {
			if more := word(strings.Trim(n.Slice(markdown.Span{Start: row.Cells[past].Start, End: row.End}), "| \t")); more != "" {
				status += " | " + more
			}
		}
		gates = append(gates, Gate{row, row.Cell(0), row.Cell(table.Column("Owner", 1)), row.Cell(table.Column(evidenceTitle, evidence)), status})
	}
	return gates
}

// Criteria returns the checkboxes under Goal And Acceptance.
func (w Work) Criteria() []markdown.Checkbox { return w.criteria(AcceptanceSection) }

// Criteria returns the checkboxes under Overall Acceptance.
func (i Initiative) Criteria() []markdown.Checkbox { return i.criteria(OverallAcceptanceSection) }

// criteria takes in a second section of that name, and the template's subheading raised a level.
func (n *Note) criteria(title string) (boxes []markdown.Checkbox) {
	for _, section := range n.Sections {
		if section.Names(title) || section.Names("Acceptance Criteria") {
			boxes = append(boxes, section.Checkboxes()...)
		}
	}
	return boxes
}

// A Candidate is a lesson that may deserve to be kept.
type Candidate struct {
	markdown.Row
	Lesson, Shape         string
	Decision              string // in lower case
	Destination, Evidence string
}

// Candidates returns the rows under Experience Candidates, the template's nameless pending one too.
func (w Work) Candidates() []Candidate {
	var candidates []Candidate
	for table, row := range w.rows(CandidatesSection) {
		if !row.Blank() {
			candidates = append(candidates, Candidate{
				row, row.Cell(0), word(row.Cell(table.Column("Reuse shape", 1))), word(row.Cell(table.Column("Decision", 2))),
				row.Cell(table.Column("Destination", 3)), row.Cell(table.Column("Evidence", 4)),
			})
		}
	}
	return candidates
}

// An IndexRow is a row of the index of skills.
type IndexRow struct {
	markdown.Row
	Skill, Trigger, Status        string
	LastVerified, ReviewAfterDays string
}

// IndexRows reads the note as the index of skills. An empty index has a row for the skill "None".
func (n *Note) IndexRows() []IndexRow {
	var rows []IndexRow
	for i, table := range n.Whole().Tables() {
		if i > 0 && table.Column("Skill", -1) != 0 {
			continue
		}
		for _, row := range table.Rows {
			name := row.Cell(0)
			if label, _, linked := strings.Cut(name, "]("); linked {
				name = strings.TrimPrefix(label, "[")
			}
			if !row.Blank() {
				rows = append(rows, IndexRow{
					row, strings.Trim(name, "`*"), row.Cell(table.Column("Trigger", 1)), word(row.Cell(table.Column("Status", 3))),
					markdown.Bare(row.Cell(table.Column("Last verified", 4))), markdown.Bare(row.Cell(table.Column("Review after", 5))),
				})
			}
		}
	}
	return rows
}

// word is a status or a decision as it is compared.
func word(text string) string { return strings.ToLower(markdown.Bare(text)) }

// Validation returns what the record says that its checks showed: in its checkpoint, or else in its section on validation.
func (w Work) Validation() []string {
	checkpoint, _ := w.Section(CheckpointSection)
	section, _ := w.Section("Validation")
	last, _ := checkpoint.Bullet("Validation")
	shown, _ := section.Bullet("What it showed")
	results := []string{last.Value, shown.Value}
	for table, row := range w.rows("Validation") {
		results = append(results, row.Cell(table.Column("Result", max(0, len(row.Cells)-1))))
	}
	for i, result := range results {
		results[i] = strings.TrimRight(word(result), ".")
	}
	return results
}
