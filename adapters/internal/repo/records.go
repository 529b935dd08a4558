package repo

import (
	"slices"
	"strings"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/record"
)

// A Record is a WORK or an Initiative that could be read. An Initiative has
// only the fields that the two share.
type Record struct {
	record.Work
	File, Name   string // Name is the id that the file's name gives
	IsInitiative bool

	previous *record.Note // nil if it is new
	relations
}

func newRecord(file string, note *record.Note) *Record {
	r := &Record{Work: note.Work(), File: file, Name: record.IDOf(file), IsInitiative: recordPrefix(file) == record.InitiativePrefix}
	if r.IsInitiative {
		r.ID, r.Initiative, r.Branch, r.DependsOn, r.OwnedPaths = r.Initiative, "", "", nil, nil
	}
	return r
}

// StatusLine returns the line of the record's status.
func (r *Record) StatusLine() int {
	field, _ := r.Field("status")
	return max(1, field.Line)
}

func (r *Record) isOpenWork() bool { return !r.IsInitiative && r.Status.Open() }

func (o *observation) records() (records []*Record) {
	for i, note := range o.kept {
		if file := o.entries[i].file; note != nil && recordPrefix(file) != "" {
			records = append(records, newRecord(file, note))
		}
	}
	slices.SortFunc(records, func(a, b *Record) int { return strings.Compare(a.File, b.File) })
	return records
}

var (
	workSections = []string{
		"Parent Coordination", record.AcceptanceSection, record.RouteSection, record.GatesSection, "Context Pack", "Scope And Ownership",
		"Technical Approach", "Execution Slices", "Validation", "Review", record.CandidatesSection, record.CheckpointSection, record.ClosureSection,
	}
	initiativeSections = []string{
		"Goal And Boundaries", record.OverallAcceptanceSection, record.SharedGatesSection, "Decomposition Contract", "Integration And Closure", "Coordination Checkpoint",
	}
)

// recordFacts is what both kinds of record have.
type recordFacts struct {
	File         string           `json:"file"`
	Lines        map[string]int   `json:"lines"`
	Name         string           `json:"name"`
	ID           string           `json:"id"`
	SameIDAs     string           `json:"same_id_as"`
	Title        string           `json:"title"`
	Status       record.Status    `json:"status"`
	NextAction   string           `json:"next_action"`
	Gates        []gateFacts      `json:"gates"`
	Criteria     []criterionFacts `json:"criteria"`
	sectionFacts `json:",inline"`
}

type workFacts struct {
	recordFacts         `json:",inline"`
	CommittedStatus     string           `json:"committed_status"`
	Route               string           `json:"route"`
	Risk                string           `json:"risk"`
	Branch              string           `json:"branch"`
	DefaultBranch       string           `json:"default_branch"`
	SameBranchAs        string           `json:"same_branch_as"`
	Initiative          string           `json:"initiative_id"`
	InitiativeFound     bool             `json:"initiative_found"`
	ExternalParent      string           `json:"external_parent"`
	PredatesInitiatives bool             `json:"predates_initiatives"`
	DependsOn           []relativeFacts  `json:"depends_on"`
	Cycle               []string         `json:"cycle"`
	OwnedPaths          []string         `json:"owned_paths"`
	Overlaps            []overlapFacts   `json:"overlaps"`
	Candidates          []candidateFacts `json:"candidates"`
	Checkpoint          []bulletFacts    `json:"checkpoint"`
	PromotionComplete   bool             `json:"promotion_complete"`
	Validation          []string         `json:"validation"`
	InChange            bool             `json:"in_change"` // it is the work of the changes since the base
	Unowned             []string         `json:"unowned_changes"`
}

type initiativeFacts struct {
	recordFacts `json:",inline"`
	Children    []relativeFacts `json:"children"`
}

type gateFacts struct {
	Name     string `json:"name"`
	Owner    string `json:"owner"`
	Evidence string `json:"evidence"`
	Status   string `json:"status"`
	Closed   bool   `json:"closed"`
	Line     int    `json:"line"`
}

type criterionFacts struct {
	Text        string `json:"text"`
	Ticked      bool   `json:"ticked"`
	Placeholder bool   `json:"placeholder"`
	Line        int    `json:"line"`
}

type candidateFacts struct {
	Lesson      string `json:"lesson"`
	Shape       string `json:"shape"`
	Decision    string `json:"decision"`
	Destination string `json:"destination"`
	Evidence    string `json:"evidence"`
	Line        int    `json:"line"`
}

type bulletFacts struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

type relativeFacts struct {
	ID     string        `json:"id"`
	Found  bool          `json:"found"`
	Status record.Status `json:"status"`
	Line   int           `json:"line"` // in this record
}

// recordSnapshots returns those of WORK, and then those of Initiatives.
func (o *observation) recordSnapshots(records []*Record, oldTemplate bool) []Snapshot {
	family := o.relate(records)
	snapshots := make([]Snapshot, len(records))
	InParallel(len(records), func() func(int) {
		encoder := newEncoder()
		return func(i int) {
			r := records[i]
			if r.IsInitiative {
				snapshots[i] = snapshotOf(encoder, InitiativeEntity, r.File, initiativeOf(r))
				return
			}
			snapshots[i] = o.workSnapshot(encoder, r, r.previous, family, oldTemplate)
		}
	})
	initiatives, _ := slices.BinarySearchFunc(records, record.WorkPrefix, func(r *Record, name string) int { return strings.Compare(r.Name, name) })
	snapshots = slices.Concat(snapshots[initiatives:], snapshots[:initiatives])
	if o.Trial != nil && recordPrefix(o.Trial.File) == record.WorkPrefix {
		onDisk, _ := record.ReadFile(o.root.abs(o.Trial.File)) // it may be new
		if r := family[record.IDOf(o.Trial.File)]; r != nil && onDisk != nil {
			snapshots = append(snapshots, o.workSnapshot(newEncoder(), r, onDisk, family, oldTemplate))
		}
	}
	return snapshots
}

func (o *observation) workSnapshot(encoder *encoder, r *Record, previous *record.Note, family family, oldTemplate bool) Snapshot {
	facts := o.workOf(r, r.Work, family, oldTemplate)
	if previous != nil {
		facts.CommittedStatus = previous.Value("status")
	}
	encoder.open(WorkEntity)
	now := writeFacts(encoder, facts)
	encoder.buffer.WriteString(`,"history":[`)
	if previous != nil {
		// A history needs times; this one's is before any other.
		encoder.buffer.WriteString(`{"timestamp":"1970-01-01T00:00:00Z","entity_state":`)
		if previous == r.Note {
			encoder.buffer.Write(now)
		} else {
			writeFacts(encoder, o.workOf(r, previous.Work(), family, oldTemplate))
		}
		encoder.buffer.WriteByte('}')
	}
	encoder.buffer.WriteByte(']')
	return encoder.close(WorkEntity, r.File)
}

func recordOf(r *Record, w record.Work, gates []record.Gate, criteria []markdown.Checkbox, sections []string) recordFacts {
	facts := recordFacts{
		File: r.File, Name: r.Name, ID: w.ID, SameIDAs: r.sameID, Title: w.Title, Status: w.Status, NextAction: w.NextAction,
		sectionFacts: sectionsOf(w.Note, sections),
	}
	for _, gate := range gates {
		facts.Gates = append(facts.Gates, gateFacts{gate.Name, gate.Owner, gate.Evidence, gate.Status, gate.Closed(), gate.Line})
	}
	for _, box := range criteria {
		facts.Criteria = append(facts.Criteria, criterionFacts{box.Text, box.Checked, record.IsPlaceholder(box), box.Line})
	}
	return facts
}

func initiativeOf(r *Record) *initiativeFacts {
	initiative := r.Note.Initiative()
	facts := &initiativeFacts{recordFacts: recordOf(r, r.Work, initiative.Gates(), initiative.Criteria(), initiativeSections)}
	facts.Lines = linesOf(r.Note, "id", "initiative_id", "same_id_as", "initiative_id", "status", "status", "next_action", "next_action", "children", "status")
	for _, child := range r.children {
		facts.Children = append(facts.Children, relativeFacts{child.Name, true, child.Status, facts.Lines["status"]})
	}
	return facts
}

// workOf describes w, which is the record or its previous state. What it says of other records is always as they are now.
func (o *observation) workOf(r *Record, w record.Work, family family, oldTemplate bool) *workFacts {
	facts := &workFacts{
		recordFacts: recordOf(r, w, w.Gates(), w.Criteria(), workSections),
		Route:       w.Route, Risk: w.Value("risk"), Branch: w.Branch, DefaultBranch: o.defaultBranch, SameBranchAs: r.sameBranch,
		Initiative: w.Initiative, ExternalParent: w.ExternalParent, Cycle: r.cycle, OwnedPaths: w.OwnedPaths, Overlaps: r.overlaps,
	}
	facts.Validation, facts.InChange = w.Validation(), slices.Contains(o.branch.work, r)
	if facts.InChange {
		facts.Unowned = o.branch.unowned[r]
	}
	lines := linesOf(w.Note, "id", "work_id", "same_id_as", "work_id", "status", "status", "next_action", "next_action", "route", "route", "risk", "risk",
		"branch", "branch", "same_branch_as", "branch", "initiative_id", "initiative_id", "initiative_found", "initiative_id", "external_parent", "external_parent",
		"depends_on", "depends_on", "cycle", "depends_on", "owned_paths", "owned_paths", "overlaps", "owned_paths", "unowned_changes", "owned_paths")
	facts.Lines = lines
	facts.PredatesInitiatives = oldTemplate || lines["initiative_id"]+lines["external_parent"]+lines["depends_on"] == 0
	_, facts.InitiativeFound = family.status(record.InitiativePrefix, w.Initiative)
	for _, id := range w.DependsOn {
		status, found := family.status(record.WorkPrefix, id)
		facts.DependsOn = append(facts.DependsOn, relativeFacts{id, found, status, lines["depends_on"]})
	}
	for _, c := range w.Candidates() {
		facts.Candidates = append(facts.Candidates, candidateFacts{c.Lesson, c.Shape, c.Decision, c.Destination, c.Evidence, c.Line})
	}
	section := func(fact, title string) markdown.Section {
		section, found := w.Section(title)
		if found {
			lines[fact] = section.Line
		}
		return section
	}
	section("validation", "Validation")
	section("gates", record.GatesSection)
	section("candidates", record.CandidatesSection)
	for _, bullet := range section("checkpoint", record.CheckpointSection).Bullets() {
		facts.Checkpoint = append(facts.Checkpoint, bulletFacts{bullet.Label, bullet.Value})
	}
	const promotion = "Experience Promotion complete"
	bullet, found := section("promotion_complete", record.ClosureSection).Bullet(promotion)
	if !found {
		bullet, found = w.Whole().Bullet(promotion)
	}
	if found {
		facts.PromotionComplete, lines["promotion_complete"] = saysYes(bullet.Value), bullet.Line
	}
	return facts
}

// saysYes takes "Yes." and "yes, see below", and not the template's "yes / no".
func saysYes(answer string) bool {
	rest, yes := strings.CutPrefix(strings.ToLower(strings.Trim(answer, "*`")), "yes")
	return yes && (rest == "" || strings.IndexByte(" .,;:", rest[0]) >= 0 && !strings.HasPrefix(rest, " /") && !strings.HasPrefix(rest, " or"))
}
