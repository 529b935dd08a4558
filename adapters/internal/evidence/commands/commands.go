// Package commands runs the evidence commands on files, and gives each result its exit code.
package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/internal/evidence/inspect"
	"continuum/adapters/internal/evidence/plan"
	"continuum/adapters/internal/evidence/production"
	"continuum/adapters/internal/files"
	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/lang"
	"continuum/lang/plain"
	"continuum/resolver/reach"
	"continuum/resolver/snapshot"
)

func statusOfFindings(faulty, open bool) service.ExitCode {
	switch {
	case faulty:
		return service.Violation
	case open:
		return service.Undecided
	}
	return service.Holds
}

// CompilePacket verifies the packet in a file. A document with no text is read
// from the file of its name, in or under the packet's directory.
func CompilePacket(from input.File) (*evidence.Reply, service.ExitCode, error) {
	packet, err := input.One(from, input.Unmarshal[evidence.Packet])
	if err != nil {
		return nil, service.BadInput, err
	}
	for i, d := range packet.Documents[:min(len(packet.Documents), evidence.MaxDocuments)] {
		if d.Text == nil && evidence.SafeName(d.Name) {
			if packet.Documents[i].Text, err = readDocument(filepath.Dir(from.Path), d.Name); err != nil {
				return nil, service.BadInput, from.Locate(fmt.Errorf("%s has no text, and its file cannot be read: %w", plain.Quoted(d.Name), err))
			}
		}
	}
	reply, err := evidence.Compile(packet)
	if err != nil {
		return nil, service.BadInput, from.Locate(err)
	}
	return reply, statusOfFindings(reply.Faulty(), !reply.Verified), nil
}

func readDocument(folder, name string) (*string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	content, _, err := files.ReadRegular(root, name, lang.MaxSourceBytes)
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
func PlanInspection(from input.File, approvalsPath *string, now time.Time) (*plan.Plan, service.ExitCode, error) {
	catalogue, err := input.One(from, input.Unmarshal[plan.Catalogue])
	var approvals *plan.Approvals
	if err == nil && approvalsPath != nil {
		approvals, err = input.One(input.File{Path: *approvalsPath, Stdin: from.Stdin, Format: from.Format}, input.Unmarshal[plan.Approvals])
	}
	if err != nil {
		return nil, service.BadInput, err
	}
	made, err := plan.Make(catalogue, approvals, now)
	if err != nil {
		return nil, service.BadInput, from.Locate(err)
	}
	return made, statusOfFindings(made.StopReason == plan.MandatoryUncovered, !made.Approved), nil
}

// DraftApprovals returns those that would admit the catalogue in a file.
func DraftApprovals(from input.File, now time.Time) (*plan.Approvals, error) {
	catalogue, err := input.One(from, input.Unmarshal[plan.Catalogue])
	if err != nil {
		return nil, err
	}
	draft, err := plan.Draft(catalogue, now)
	return draft, from.Locate(err)
}

// AuditProduction holds the record in a file to the registry that r chooses.
func AuditProduction(ctx context.Context, r service.Reach, from input.File) (*production.Report, service.ExitCode, error) {
	registry, err := r.Choose(r.Policy)
	record, unread := input.One(from, input.Unmarshal[production.Record])
	if err = cmp.Or(err, unread); err != nil {
		return nil, service.BadInput, err
	}
	report, err := production.Audit(ctx, reach.New(r.Policy, registry), record)
	if err != nil {
		return nil, service.BadInput, from.Locate(err)
	}
	return report, statusOfFindings(report.Faulty(), report.Open()), nil
}

// ExitCodeOfInspection is Undecided when there are no excerpts, as when a scope must be chosen.
func ExitCodeOfInspection(reply *inspect.Reply) service.ExitCode {
	if reply.Scope.Status == inspect.NotFound {
		return service.BadInput
	}
	return statusOfFindings(false, !reply.Found)
}
