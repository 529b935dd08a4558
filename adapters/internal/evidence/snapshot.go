package evidence

import (
	"cmp"
	"slices"
)

// MaxPreviousDocuments is the limit of a previous snapshot.
const MaxPreviousDocuments = 256

const (
	snapshotVersion             = "continuity.knowledge-snapshot.v1"
	deltaPacket, completePacket = "delta_packet", "complete_packet"
	previousRejected            = "previous_snapshot_rejected"
)

// A Snapshot lets a later packet be compared with this one.
type Snapshot struct {
	Version     string `json:"version"`
	Fingerprint string `json:"snapshotFingerprint"`
	Contents
	Mode       string     `json:"mode"`
	Comparison Comparison `json:"comparison"`
}

// Contents is what a snapshot's fingerprint covers.
type Contents struct {
	Source     Binding   `json:"sourceBinding"`
	Documents  []Version `json:"documents"`
	Components struct {
		Entities string `json:"entityPackage"`
		Links    string `json:"identityLinks"`
		Profile  string `json:"domainProfile"`
		Review   string `json:"reviewedKnowledge"`
	} `json:"componentFingerprints"`
}

// A Comparison names the documents that differ from a previous snapshot's.
type Comparison struct {
	Status    string   `json:"status"`
	Previous  Optional `json:"previousSnapshotFingerprint"`
	New       []string `json:"newDocuments"`
	Changed   []string `json:"changedDocuments"`
	Unchanged []string `json:"unchangedDocuments"`
	Removed   []string `json:"removedDocuments"`
	Removal   string   `json:"removalSemantics"`
	Reusable  int      `json:"reusableUnchangedDocuments"`
}

func (c Contents) fingerprint() string {
	c.Documents = byName(c.Documents)
	return fingerprintOf(c)
}

func byName(documents []Version) []Version {
	return slices.SortedStableFunc(slices.Values(documents), func(a, b Version) int { return cmp.Compare(a.Name, b.Name) })
}

// unfit says why a snapshot cannot be compared with one of some source, or returns "".
func (s *Snapshot) unfit(source Binding) string {
	switch {
	case s.Version != snapshotVersion:
		return "its version is not " + snapshotVersion
	case len(s.Documents) > MaxPreviousDocuments:
		return "it has too many documents"
	case s.Fingerprint != s.fingerprint() || slices.ContainsFunc(s.Documents, func(d Version) bool { return !SafeName(d.Name) }):
		return "it has been changed since it was made"
	case s.Source.boundary() != source.boundary():
		return "it is of another source, repository or scope"
	}
	return ""
}

func (c *compiler) snapshot(previous *Snapshot, mode string) (s Snapshot) {
	s.Version, s.Source, s.Mode = snapshotVersion, c.Source, deltaPacket
	for _, source := range c.sources {
		s.Documents = append(s.Documents, source.Version)
	}
	s.Components.Entities, s.Components.Links = c.EntityPackage.Fingerprint, c.IdentityLinks.Fingerprint
	s.Components.Profile, s.Components.Review = c.DomainProfile.Fingerprint, c.Reviewed.Fingerprint
	s.Documents, s.Fingerprint = byName(s.Documents), s.fingerprint()

	diff := &s.Comparison
	diff.Status, diff.Removal = "no_previous_snapshot", "not_evaluated"
	if mode == completePacket && c.Source.Kind == directUpload {
		s.Mode, diff.Removal = completePacket, "complete_packet_only"
	} else if mode == completePacket {
		c.Diagnostics = append(c.Diagnostics, "Excerpts are never a complete packet, so no document is reported as removed.")
	}
	var before []Version
	if previous != nil {
		if reason := previous.unfit(c.Source); reason != "" {
			diff.Status, c.Diagnostics = previousRejected, append(c.Diagnostics, "The previous snapshot was not used: "+reason+".")
		} else {
			diff.Status, diff.Previous, before = "validated_previous_snapshot", Optional(previous.Fingerprint), byName(previous.Documents)
		}
	}
	lists := func(documents []Version, name string) bool {
		return slices.ContainsFunc(documents, func(d Version) bool { return d.Name == name })
	}
	for _, d := range s.Documents {
		switch {
		case slices.Contains(before, d):
			diff.Unchanged = append(diff.Unchanged, d.Name)
		case lists(before, d.Name):
			diff.Changed = append(diff.Changed, d.Name)
		default:
			diff.New = append(diff.New, d.Name)
		}
	}
	for _, d := range before {
		if s.Mode == completePacket && !lists(s.Documents, d.Name) {
			diff.Removed = append(diff.Removed, d.Name)
		}
	}
	diff.Reusable = len(diff.Unchanged)
	return s
}
