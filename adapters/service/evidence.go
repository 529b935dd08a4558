package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"continuum/adapters/evidence"
	"continuum/adapters/evidence/plan"
	"continuum/adapters/evidence/production"
	"continuum/adapters/input"
	"continuum/lang"
	"continuum/lang/plain"
	"continuum/resolver/reach"
	"continuum/resolver/snapshot"
)

// An EvidenceFile holds one JSON or YAML document.
type EvidenceFile struct {
	Path   string // "-" for Stdin
	Stdin  io.Reader
	Format input.Format // if the path does not say
}

func readOne[T any](from EvidenceFile) (*T, error) {
	if info, err := os.Stat(from.Path); from.Path != "-" && err == nil && info.IsDir() {
		return nil, from.locate(errors.New("it is a folder; name a file"))
	}
	reader := input.NewReader(input.Sources{Paths: []string{from.Path}, Stdin: from.Stdin, Format: from.Format})
	defer reader.Close()
	var only *T
	for batch := new(input.Batch); reader.Next(batch); {
		for document, problem := range batch.Documents() {
			if problem != nil {
				return nil, problem
			}
			if only != nil {
				return nil, document.Locate(errors.New("one document is wanted, and this is a second"))
			}
			var err error
			if only, err = input.Unmarshal[T](document.JSON); err != nil {
				return nil, document.Locate(err)
			}
		}
	}
	if only == nil {
		return nil, from.locate(errors.New("there is no document"))
	}
	return only, nil
}

func (f EvidenceFile) locate(err error) error {
	if err == nil {
		return nil
	}
	if f.Path == "-" {
		f.Path = input.StdinName
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}

func statusOfFindings(faulty, open bool) ExitStatus {
	switch {
	case faulty:
		return Violation
	case open:
		return Undecided
	}
	return Holds
}

// CompilePacket verifies the packet in a file. A document with no text is read
// from the file of its name, in or under the packet's folder.
func CompilePacket(from EvidenceFile) (*evidence.Reply, ExitStatus, error) {
	packet, err := readOne[evidence.Packet](from)
	if err != nil {
		return nil, BadInput, err
	}
	for i, d := range packet.Documents[:min(len(packet.Documents), evidence.MaxDocuments)] {
		if d.Text == nil && evidence.SafeName(d.Name) {
			if packet.Documents[i].Text, err = readDocument(filepath.Dir(from.Path), d.Name); err != nil {
				return nil, BadInput, from.locate(fmt.Errorf("%s has no text, and its file cannot be read: %w", plain.Quoted(d.Name), err))
			}
		}
	}
	reply, err := evidence.Compile(packet)
	if err != nil {
		return nil, BadInput, from.locate(err)
	}
	return reply, statusOfFindings(reply.Faulty(), !reply.Verified), nil
}

func readDocument(folder, name string) (*string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	content, _, err := (&includes{root: root}).read(name)
	if err != nil {
		return nil, err
	}
	text, isText := lang.AsText(content)
	if !isText && len(content) <= lang.MaxSourceBytes { // one that was cut short is refused for its size
		return nil, errors.New(snapshot.NotUTF8)
	}
	return &text, nil
}

// PlanInspection chooses among the checks of a catalogue. Without approvals, the plan waits for a person.
func PlanInspection(from EvidenceFile, approvalsPath *string, now time.Time) (*plan.Plan, ExitStatus, error) {
	catalogue, err := readOne[plan.Catalogue](from)
	var approvals *plan.Approvals
	if err == nil && approvalsPath != nil {
		approvals, err = readOne[plan.Approvals](EvidenceFile{*approvalsPath, from.Stdin, from.Format})
	}
	if err != nil {
		return nil, BadInput, err
	}
	made, err := plan.Make(catalogue, approvals, now)
	if err != nil {
		return nil, BadInput, from.locate(err)
	}
	return made, statusOfFindings(made.StopReason == plan.MandatoryUncovered, !made.Approved), nil
}

// DraftApprovals returns those that would admit the catalogue in a file.
func DraftApprovals(from EvidenceFile, now time.Time) (*plan.Approvals, error) {
	catalogue, err := readOne[plan.Catalogue](from)
	if err != nil {
		return nil, err
	}
	draft, err := plan.Draft(catalogue, now)
	return draft, from.locate(err)
}

// AuditProduction holds the record in a file to the registry that r chooses.
func (r Reach) AuditProduction(ctx context.Context, from EvidenceFile) (*production.Report, ExitStatus, error) {
	registry, err := r.choose(r.Policy)
	record, unread := readOne[production.Record](from)
	if err = cmp.Or(err, unread); err != nil {
		return nil, BadInput, err
	}
	report, err := production.Audit(ctx, reach.New(r.Policy, registry), record)
	if err != nil {
		return nil, BadInput, from.locate(err)
	}
	return report, statusOfFindings(report.Faulty(), report.Open()), nil
}
