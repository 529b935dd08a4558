package evidence

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestFingerprints(t *testing.T) {
	expect(t, "abc", Fingerprint("abc"), "fnv64:e71fa2190541574b")
	expect(t, "nothing", Fingerprint(""), "fnv64:cbf29ce484222325")
}

func TestLimitsRefuseOnlyPastThemselves(t *testing.T) {
	full := strings.Repeat("x", MaxDocument)
	for want, packet := range map[string]func(over int) *Packet{
		"document_limit":     func(over int) *Packet { return packetOf(make([]string, MaxDocuments+over)...) },
		"document_too_large": func(over int) *Packet { return packetOf(full + full[:over]) },
		"total_bytes_limit":  func(over int) *Packet { return packetOf(full, full, full, full, full[:over]) },
		"proposal_limit": func(over int) *Packet {
			p := packetOf("")
			p.Claims, p.Relations = make([]ProposedClaim, MaxProposals), make([]ProposedRelation, over)
			return p
		},
		"question_too_large": func(over int) *Packet { p := packetOf(""); p.Question = full[:MaxQuestion+over]; return p },
		"decision_limit": func(over int) *Packet {
			p := packetOf("")
			p.Review = &Review{Identities: make([]IdentityDecision, MaxIdentityDecisions+over)}
			return p
		},
	} {
		expect(t, "at the limit", refusalOf(packet(0)), "")
		expect(t, "past it", refusalOf(packet(1)), want)
	}
	for _, name := range []string{"", "../a", "/a", `a\b`, "C:/a", "a\n", "b.md", full[:MaxName+1]} {
		p := packetOf("", "")
		p.Documents[0].Name = name
		expect(t, name, refusalOf(p), InvalidArguments)
	}
}

func TestSnapshotsAreCompared(t *testing.T) {
	// The sample is the snapshot of a, b and c, as the first release wrote it.
	stored, err := os.ReadFile("testdata/snapshot-v1.json")
	p := packetOf("a", "b, edited", "d")
	p.Documents[2].Name = "d.md"
	if err != nil || json.Unmarshal(stored, &p.Previous) != nil {
		t.Fatal("cannot read the sample", err)
	}
	compare := func() string {
		c := compiled(t, p).Snapshot.Comparison
		return fmt.Sprint(c.Status, c.Unchanged, c.Changed, c.New, c.Removed)
	}
	expect(t, "the same documents", fmt.Sprint(compiled(t, packetOf("a", "b", "c")).Snapshot.Documents), fmt.Sprint(p.Previous.Documents))
	expect(t, "a delta", compare(), "validated_previous_snapshot[a.md] [b.md] [d.md] []")
	p.Mode = completePacket
	slices.Reverse(p.Previous.Documents)
	expect(t, "complete", compare(), "validated_previous_snapshot[a.md] [b.md] [d.md] [c.md]")
	p.Previous.Documents[0].Fingerprint = Fingerprint("other")
	expect(t, "edited", compare(), "previous_snapshot_rejected[] [] [a.md b.md d.md] []")
	expect(t, "verified", compiled(t, p).Verified, false)
}

func excerpts(scope, commit string, texts ...string) *Packet {
	p, receipt := packetOf(texts...), Receipt{Repository: "owner/name", Commit: commit, Scope: ScopeName{scope, "Game", "."}}
	for _, d := range p.Documents {
		receipt.Excerpts = append(receipt.Excerpts, ReceiptEntry{"e", d.Name, Fingerprint(*d.Text), 10})
	}
	p.Source = &SourceContext{FromExcerpts, receipt.Sealed()}
	return p
}

func TestExcerptsComeBackAsTheyWent(t *testing.T) {
	const mismatch, required = "repository_scope_mismatch", "repository_scope_receipt_required"
	for i, c := range []struct {
		change func(*Packet)
		want   string
	}{
		{func(p *Packet) { p.Question = "What is canon in this repository?" }, ""},
		{func(p *Packet) { p.Documents[0].Text = new("A") }, mismatch},
		{func(p *Packet) { p.Documents = p.Documents[:1] }, mismatch},
		{func(p *Packet) { p.Documents = packetOf("a", "b", "c").Documents }, mismatch},
		{func(p *Packet) { p.Source.Receipt.Commit = "c2" }, mismatch},
		{func(p *Packet) { p.Source.Receipt.GrantsAuthority = true }, mismatch},
		{func(p *Packet) { p.Source.Receipt.Scope.Root = "a"; p.Source.Receipt = p.Source.Receipt.Sealed() }, mismatch},
		{func(p *Packet) { p.Source.Receipt = nil }, required},
		{func(p *Packet) { p.Source.Kind = directUpload }, InvalidArguments},
		{func(p *Packet) { p.Source, p.Question = nil, "What is canon in this repository?" }, required},
		{func(p *Packet) { p.Source, p.Question = nil, "What is in https://github.com/owner/name?" }, required},
	} {
		p := excerpts("game", "c1", "a", "b")
		c.change(p)
		expect(t, fmt.Sprint(i), refusalOf(p), c.want)
	}

	later := excerpts("game", "c2", "a\nMara waits.")
	later.Previous, later.Mode, later.Claims = &compiled(t, excerpts("game", "c1", "a", "b")).Snapshot, completePacket, []ProposedClaim{claimOf("Mara waits.", "Mara|waits|")}
	r := compiled(t, later)
	expect(t, "a later commit", fmt.Sprint(r.Snapshot.Mode, r.Snapshot.Comparison.Changed, r.Snapshot.Comparison.Removed, r.Claims[0].SourceLocator), "delta_packet[a.md] []a.md@c2#L11-L11")
	later.Previous = &compiled(t, excerpts("other", "c1", "a")).Snapshot
	expect(t, "another scope", compiled(t, later).Snapshot.Comparison.Status, previousRejected)
}

func TestAStoredReceiptStillBindsItsExcerpts(t *testing.T) {
	var p *Packet
	stored, err := os.ReadFile("testdata/receipt-v1.json")
	if err != nil || json.Unmarshal(stored, &p, json.RejectUnknownMembers(true)) != nil {
		t.Fatal("cannot read the sample", err)
	}
	p.Claims = []ProposedClaim{claimOf("It costs $5.", "It|costs|$5")}
	expect(t, "locator", compiled(t, p).Claims[0].SourceLocator, "a.md@"+p.Source.Receipt.Commit+"#L6-L6")
	p.Source.Receipt.Excerpts[0].FirstLine++
	expect(t, "edited", refusalOf(p), "repository_scope_mismatch")
	p.Source.Receipt.Version = "continuity.repository-scope-receipt.v2"
	expect(t, "later", new(compiler).holdTo(p.Source.Receipt), "the receipt's version is not "+receiptVersion+"; inspect the repository again with this release")
}

func TestRoutes(t *testing.T) {
	for question, want := range map[string]bool{
		"Who is Grandma?": true, "What is the cost?": true, "What happens after the test?": false, "Can the gate open?": false,
		"Who is Mara, and where is she?": false, "Who is Mara? Say.": false, "Who are Mara and Rex?": true, "Who is " + strings.Repeat("very ", 23) + "old?": false,
	} {
		p := packetOf("")
		p.Question = question
		r := compiled(t, p)
		expect(t, question, fmt.Sprint(r.Route.Path == "direct_lookup", r.Graph == nil), fmt.Sprint(want, want))
	}
}

func TestTheWalkGoesBothWaysAndSaysWhereItStopped(t *testing.T) {
	g := new(Graph)
	for i := range 9 {
		g.Nodes, g.Edges = append(g.Nodes, Node{ID: fmt.Sprint(i), Key: fmt.Sprint("n", i)}), append(g.Edges, Edge{"consequence", fmt.Sprint(i), fmt.Sprint(i + 1)})
	}
	near := g.near([]string{"n4"})
	expect(t, "walk", fmt.Sprint(each(near.Nodes, func(n Node) string { return n.ID }), len(near.Edges), near.Receipt.TruncatedBy), "[1 2 3 4 5 6 7] 6 [depth]")
}
