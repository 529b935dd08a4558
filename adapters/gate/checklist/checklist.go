// Package checklist reads a GO checklist: Markdown tables whose rows a person
// signs. It checks their structure only, and authorises nothing.
package checklist

import (
	"fmt"
	"strings"

	"continuum/lang/english"
	"continuum/lang/plain"
)

// A State is how far a row has got, or what is wrong with it.
type State string

// The three states that are permitted, and then the defects in the order that they are tried.
const (
	Open     State = "OPEN"
	Drafted  State = "DRAFTED"
	Complete State = "COMPLETE"

	Malformed        State = "MALFORMED"
	SignedOverBlank  State = "SIGNED-OVER-BLANK"
	PartialSignature State = "PARTIAL-SIGNATURE"
	PartialDraft     State = "PARTIAL-DRAFT"
	SignedNotMet     State = "SIGNED-NOT-MET"
	SignedByTool     State = "SIGNED-BY-TOOL"
)

// Defect says what is wrong with a row in this state, or is empty.
func (s State) Defect() string {
	switch s {
	case Malformed:
		return `a row has five cells; write \| for a bar inside one`
	case SignedOverBlank:
		return "it is signed, and Status or Evidence is empty"
	case PartialSignature:
		return "Verified by and Verified at go together"
	case PartialDraft:
		return "Status and Evidence go together"
	case SignedNotMet:
		return "it is signed, and Status says that it is not met"
	case SignedByTool:
		return "Verified by must name an accountable person"
	}
	return ""
}

// A Row is one item.
type Row struct {
	Line int `json:"line"`
	// Section is the label of its heading, such as "A2", or empty.
	Section  string `json:"section"`
	Item     string `json:"item"`
	Evidence string `json:"evidence"`
	State    State  `json:"state"`
	// Met says that Status is a word such as "pass". A row may be complete without one.
	Met bool `json:"met"`
}

func classify(cells []string) State {
	if len(cells) != 5 {
		return Malformed
	}
	status, evidence, by, at := !IsBlank(cells[1]), !IsBlank(cells[2]), !IsBlank(cells[3]), !IsBlank(cells[4])
	switch {
	case (by || at) && (!status || !evidence):
		return SignedOverBlank
	case by != at:
		return PartialSignature
	case status != evidence:
		return PartialDraft
	case !status:
		return Open
	case !by:
		return Drafted
	case saysUnmet(cells[1]):
		return SignedNotMet
	case isTool(cells[3]):
		return SignedByTool
	}
	return Complete
}

// A Report is the verdict on a checklist.
type Report struct {
	Rows      []Row `json:"rows"`
	Complete  int   `json:"complete"`
	Drafted   int   `json:"drafted"`
	Open      int   `json:"open"`
	Defective int   `json:"defective"`
	// Unmet has a message for each required section that is absent or incomplete.
	Unmet []string `json:"unmet"`
}

// Verify counts the rows, and checks that the required sections are complete. A letter such as "C" covers all of its sections, and a
// label such as "C1" covers only that one.
func Verify(rows []Row, required ...string) *Report {
	r := &Report{Rows: rows}
	for _, row := range rows {
		switch row.State {
		case Complete:
			r.Complete++
		case Drafted:
			r.Drafted++
		case Open:
			r.Open++
		default:
			r.Defective++
		}
	}
	for _, section := range required {
		section = strings.ToUpper(strings.TrimSpace(section))
		all, complete := 0, 0
		for _, row := range rows {
			if row.In(section) {
				all++
				if row.State == Complete {
					complete++
				}
			}
		}
		if all == 0 {
			r.Unmet = append(r.Unmet, fmt.Sprintf("section %s is required, and has no rows", section))
		} else if complete < all {
			r.Unmet = append(r.Unmet, fmt.Sprintf("section %s is required, and has %d of %s complete", section, complete, english.Count(all, "row")))
		}
	}
	return r
}

// In reports whether the row is under a letter, or has a label: its heading's or its own.
func (r Row) In(section string) bool {
	if len(section) == 1 {
		return strings.HasPrefix(r.Section, section)
	}
	return section != "" && (r.Section == section || r.In(section[:1]) && labelOf(r.Item) == section)
}

// Holds reports whether there is no defect, and all that is required is complete.
func (r *Report) Holds() bool { return r.Defective == 0 && len(r.Unmet) == 0 }

// Text writes the report for a person. Quiet leaves out the rows that are not defective.
func (r *Report) Text(quiet bool) string {
	var out strings.Builder
	for _, row := range r.Rows {
		defect := row.State.Defect()
		if defect != "" {
			defect = ": " + defect
		} else if quiet {
			continue
		} else if row.State == Complete && !row.Met {
			defect = " (for GO-2, its Status must be a word such as pass or done)"
		}
		fmt.Fprintf(&out, "%5d  %-3s %-17s %s%s\n", row.Line, row.Section, row.State, plain.Escaped(plain.Abridged(row.Item)), defect)
	}
	fmt.Fprintf(&out, "%s: %d complete, %d drafted, %d open, %d defective\n", english.Count(len(r.Rows), "row"), r.Complete, r.Drafted, r.Open, r.Defective)
	for _, unmet := range r.Unmet {
		out.WriteString(plain.Escaped(unmet) + "\n")
	}
	return out.String()
}
