package rift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"continuum/lang/english"
	"continuum/lang/plain"
	"continuum/lang/value"
)

// An Outcome says what became of a request to change a Memory.
type Outcome string

// The outcomes. Only Recorded has changed anything.
const (
	Recorded  Outcome = "recorded"
	Unchanged Outcome = "unchanged" // it was so already
	Proposed  Outcome = "proposed"  // it waits to be confirmed
	Refused   Outcome = "refused"
)

// A Change is what a declaration, an alias or a withdrawal did.
type Change struct {
	Outcome Outcome   `json:"outcome"`
	Reason  string    `json:"reason,omitempty"` // that nothing changed
	Stands  *Listing  `json:"stands,omitzero"`
	Lifted  []Listing `json:"lifted,omitempty"`
	Learned string    `json:"learned,omitempty"` // a wording that now matches exactly
	Notice  string    `json:"notice,omitempty"`  // of a limit that was met
	// Loosens says that something that was ruled out no longer is.
	Loosens bool `json:"loosens,omitzero"`
}

func refusal(format string, args ...any) *Change {
	return &Change{Outcome: Refused, Reason: fmt.Sprintf(format, args...)}
}

// Apply makes a match stand, if it is exact or confirmed.
func (p *Program) Apply(memory *Memory, m *Match, confirmed bool) *Change {
	if !m.Matched {
		return refusal("%s", m.Reason)
	}
	d := m.Declaration()
	if m.temporary && m.Expires.IsZero() {
		return refusal("it says when it ends, and the session does not know the time")
	}
	if m.overdue {
		return refusal("it would end at a time that has passed: %s", shownTime(m.Expires))
	}
	if m.certain() {
		return p.Declare(memory, d)
	}
	for _, c := range m.phrase.captures {
		if _, named := d.Captures[c.name]; !named {
			return &Change{Outcome: Outcome(either(confirmed, string(Refused), string(Proposed))), Reason: fmt.Sprintf(
				"it does not name one %s, so it cannot be confirmed; say %s, or give the capture", either(c.number, "number", spoken(c.name)),
				plain.Quoted(m.phrase.written))}
		}
	}
	if !confirmed {
		return &Change{Outcome: Proposed, Reason: "it seems to mean " + plain.Quoted(fill(m.phrase.written, d.Captures, bracketed)) + ", and waits to be confirmed"}
	}
	change := p.Declare(memory, d)
	learned := Wording{Pattern: m.template, Means: m.phrase.key}
	for _, c := range m.phrase.captures {
		if !c.number {
			learned.Names = append(learned.Names, identity(m.Proposed[c.name]))
		}
	}
	same := func(w Wording) bool {
		return w.Pattern == learned.Pattern && w.Means == learned.Means && slices.Equal(w.Names, learned.Names)
	}
	if _, err := newPattern(m.template); err != nil || change.Outcome == Refused || slices.ContainsFunc(memory.Wordings, same) {
		return change
	}
	if len(memory.Wordings) >= MaxStanding {
		change.Notice = fmt.Sprintf("the limit of %d confirmed wordings is reached, so this one must be confirmed each time", MaxStanding)
	} else {
		memory.Wordings = append(memory.Wordings, learned)
		change.Outcome, change.Reason, change.Learned = Recorded, "", m.template
	}
	return change
}

// An ending is a claim that is to go.
type ending struct {
	*Declaration
	claim
}

// Declare makes a declaration stand, from its Said, Pattern and Captures.
func (p *Program) Declare(memory *Memory, d *Declaration) *Change {
	p.understand(d)
	if d.phrase == nil {
		return refusal("the program has no pattern for it")
	}
	p.takeName(memory, d)
	return p.declare(memory, d, memory.Standing)
}

// declare is Declare, given all the standing declarations that d may touch, oldest first.
func (p *Program) declare(memory *Memory, d *Declaration, touched []*Declaration) *Change {
	if !d.Expires.IsZero() && len(d.claims) == 0 {
		return refusal("a release cannot end at a time; say it without one, and declare the restriction again later")
	}
	var endings []ending
	change, repeated := &Change{Outcome: Recorded}, 0
	for _, earlier := range touched {
		for _, c := range earlier.claims {
			rival := slices.IndexFunc(d.claims, func(own claim) bool { return own.place == c.place })
			switch released := d.releases(earlier, c.intent, (*Declaration).is); {
			case !released && rival < 0:
				continue
			case !released && c.rank() > d.claims[rival].rank():
				return refusal("%s stands, and has the higher priority; %s first", plain.Quoted(earlier.Said), earlier.howToEnd(c.intent))
			case !released && earlier.phrase == d.phrase && d.restates(earlier) && earlier.watchesAllOf(d):
				if earlier.Expires.Equal(d.Expires) {
					repeated, change.Stands = repeated+1, new(p.listing(earlier))
				}
			case c.intent != nil && !d.resumes(c.intent) && (released || !d.tightens(earlier, c.intent)):
				change.Loosens = true
			}
			// What the earlier one interrupts would no longer come back when it was due to.
			change.Loosens = change.Loosens || len(earlier.Interrupts) > 0
			endings = append(endings, ending{earlier, c})
		}
	}
	if len(endings) == 0 {
		if refused := d.liftsPart(touched); refused != nil {
			return refused
		}
	}
	switch {
	case len(endings)+len(d.claims) == 0:
		return &Change{Outcome: Unchanged, Reason: "nothing that it would lift stands"}
	case repeated == len(endings) && repeated == len(d.claims):
		return &Change{Outcome: Unchanged, Reason: "it already stands", Stands: change.Stands}
	case len(memory.Standing) >= MaxStanding && len(endings) == 0:
		return refusal("the limit of %d standing declarations is reached; withdraw some", MaxStanding)
	}
	d.interrupt(endings)
	change.Lifted = p.end(memory, endings)
	if len(d.claims) > 0 {
		memory.LastID++
		d.ID, memory.Standing = memory.LastID, append(memory.Standing, d)
		change.Stands = new(p.listing(d))
	}
	return change
}

// liftsPart refuses a release that names only one item of a list, or an agent's
// hint. That would still be guarded, though the user had been told otherwise.
func (d *Declaration) liftsPart(standing []*Declaration) *Change {
	for _, earlier := range standing {
		for _, c := range earlier.claims {
			if d.releases(earlier, c.intent, (*Declaration).binds) {
				return refusal("%s guards that name, and is lifted only as a whole; %s", plain.Quoted(earlier.Said), earlier.howToEnd(c.intent))
			}
		}
	}
	return nil
}

// takeName gives a declaration the name and aliases by which its subject already stands.
func (p *Program) takeName(memory *Memory, d *Declaration) {
	name := d.subject()
	id := identity(name)
	bare := d.bare(d.phrase.subject)
	for _, earlier := range memory.Standing {
		p.understand(earlier)
		if name == "" || len(earlier.Aliases)+len(earlier.Hints) == 0 || earlier.phrase == nil || !earlier.calls(earlier.phrase.subject, bare) {
			continue
		}
		d.Aliases, d.Hints = slices.Clone(earlier.Aliases), slices.Clone(earlier.Hints)
		d.Captures, d.understood = maps.Clone(d.Captures), false
		for capture, said := range d.Captures {
			if identity(said) == id {
				d.Captures[capture] = earlier.subject()
			}
		}
		p.understand(d)
	}
}

func (d *Declaration) howToEnd(i *intent) string {
	if words := d.release(i); words != "" {
		return "say " + plain.Quoted(words)
	}
	return "withdraw it"
}

// releases reports whether d ends an intent of an earlier declaration by name.
func (d *Declaration) releases(earlier *Declaration, i *intent, is func(d *Declaration, capture, id string) bool) bool {
	if i == nil {
		return false
	}
	if until := i.until; until != nil && until.meaning == d.phrase.meaning && earlier.phrase != d.phrase && (d.phrase == until || d.phrase.covers(until)) &&
		!slices.ContainsFunc(until.captures, func(c capture) bool {
			return !is(earlier, c.name, d.identities[either(c.name == until.subject, d.phrase.subject, c.name)])
		}) {
		return true
	}
	return slices.ContainsFunc(d.phrase.intents, func(own *intent) bool {
		return own.releases == i && (own.releaseFor == "" || is(earlier, i.counterpart(own.releaseFor), d.identities[own.releaseFor]))
	})
}

func (d *Declaration) restates(earlier *Declaration) bool {
	return !slices.ContainsFunc(d.phrase.captures, func(c capture) bool {
		return d.values[c.name] != earlier.values[c.name] && (c.number || !earlier.calls(c.name, d.bare(c.name)))
	})
}

// watchesAllOf reports whether d guards every name that a restatement of it would.
// Letter case and quotes decide which parts of a capture are names.
func (d *Declaration) watchesAllOf(other *Declaration) bool {
	subject := d.phrase.subject
	return d.Said == other.Said || subject == "" || !slices.ContainsFunc(other.watched(subject), func(name string) bool {
		return newPassage(name).mention(d.watched(subject)) == ""
	})
}

// restricts is false of an intent that is only the end of another: "let's revisit…".
func (i *intent) restricts() bool {
	lifts := i.releases != nil || len(i.trigger.ends) > 0
	return !lifts || !i.treats || i.forbids != "" || i.until != nil || i.condition != "" || i.releasedBy != nil
}

// resumes reports whether d only puts back what an earlier intent lifted. To
// replace that intent with anything else is to loosen it.
func (d *Declaration) resumes(i *intent) bool {
	return !i.restricts() && (i.releases != nil && d.holds(i.releases) || slices.ContainsFunc(i.trigger.ends, d.holds))
}

// tightens reports whether d sets a stricter limit by an intent than an earlier declaration did.
func (d *Declaration) tightens(earlier *Declaration, i *intent) bool {
	r := i.requires
	if r == nil || !d.holds(i) || i.forbids != "" || r.field.typ != "number" || r.capture == "" {
		return false
	}
	order := value.Compare(value.ParseNumber(d.values[r.capture]), value.ParseNumber(earlier.values[r.capture]))
	return r.op[0] == '<' && order <= 0 || r.op[0] == '>' && order >= 0
}

// end drops claims, and with its last claim a declaration. It returns those touched.
func (p *Program) end(memory *Memory, endings []ending) (lifted []Listing) {
	for _, e := range endings {
		if len(lifted) == 0 || lifted[len(lifted)-1].ID != e.ID {
			lifted = append(lifted, p.listing(e.Declaration))
		}
		e.Ended = append(e.Ended, e.name())
		e.claims = slices.DeleteFunc(e.claims, func(c claim) bool { return c == e.claim })
		if len(e.claims) == 0 {
			at := slices.Index(memory.Standing, e.Declaration)
			memory.Standing = slices.Delete(memory.Standing, at, at+1)
		}
	}
	return lifted
}

// Find returns the one standing declaration that which stands for: its number,
// its words, other words for the same, or its subject.
func (p *Program) Find(memory *Memory, which string) (*Declaration, error) {
	session := NewSession(p, nil)
	session.Memory = memory
	m, _ := session.matchFirstTier(which)
	same := &Declaration{Said: which, Captures: m.Captures}
	if m.Matched {
		same.Pattern = m.phrase.key
	}
	p.understand(same)
	for _, fits := range []func(*Declaration) bool{
		func(d *Declaration) bool { return strings.TrimSpace(which) == strconv.FormatInt(d.ID, 10) },
		func(d *Declaration) bool { return fold(tidy(d.Said).text) == fold(tidy(which).text) },
		func(d *Declaration) bool { return d.phrase != nil && d.phrase == same.phrase && same.restates(d) },
		func(d *Declaration) bool { return d.subject() != "" && d.calls(d.phrase.subject, which) },
	} {
		found := slices.DeleteFunc(slices.Clone(memory.Standing), func(d *Declaration) bool { p.understand(d); return !fits(d) })
		if len(found) > 1 {
			return nil, fmt.Errorf("both %d (%s) and %d (%s) fit; give the number", found[0].ID, plain.Quoted(found[0].Said), found[1].ID, plain.Quoted(found[1].Said))
		}
		if len(found) == 1 {
			return found[0], nil
		}
	}
	return nil, fmt.Errorf("no standing declaration is %s; give its number, its words or its subject", plain.Quoted(which))
}

// Withdraw takes back one standing declaration, whatever its priority. Which is as for Find.
func (p *Program) Withdraw(memory *Memory, which string) *Change {
	d, err := p.Find(memory, which)
	if err != nil {
		return refusal("%v", err)
	}
	memory.Standing = slices.DeleteFunc(memory.Standing, func(other *Declaration) bool { return other == d })
	return &Change{Outcome: Recorded, Lifted: []Listing{p.listing(d)}, Loosens: true}
}

// Alias gives the subject of a standing declaration another name. Which is as for Find.
func (p *Program) Alias(memory *Memory, which, alias string) *Change {
	return p.name(memory, which, alias, false)
}

// Hint is Alias for a name that an agent gives: see Declaration.Hints.
func (p *Program) Hint(memory *Memory, which, name string) *Change {
	return p.name(memory, which, name, true)
}

func (p *Program) name(memory *Memory, which, alias string, hint bool) *Change {
	d, err := p.Find(memory, which)
	alias = tidy(strings.ToValidUTF8(alias, "")).text
	same := func(name string) bool { return identity(name) == identity(alias) }
	switch {
	case err != nil:
		return refusal("%v", err)
	case d.subject() == "":
		return refusal("%s is about no one thing, so there is nothing to give a name", plain.Quoted(d.Said))
	case identity(alias) == "" || utf8.RuneCountInString(alias) > MaxCaptureRunes:
		return refusal("an alias has at least one word, and at most %d characters", MaxCaptureRunes)
	case d.calls(d.phrase.subject, alias) || hint && slices.ContainsFunc(d.Hints, same):
		return &Change{Outcome: Unchanged, Reason: "it already has that name", Stands: new(p.listing(d))}
	case len(d.Aliases)+len(d.Hints) >= MaxAliases:
		return refusal("%s is at the limit of %d aliases", plain.Quoted(d.subject()), MaxAliases)
	}
	subject := identity(d.subject())
	// With one name for two subjects, releasing either would release both.
	for _, other := range memory.Standing {
		p.understand(other)
		if other.subject() != "" && identity(other.subject()) != subject && other.calls(other.phrase.subject, alias) {
			return refusal("%s is already a name in %s", plain.Quoted(alias), plain.Quoted(other.Said))
		}
	}
	for _, other := range memory.Standing {
		switch {
		case identity(other.subject()) != subject:
		case hint:
			other.Hints = append(other.Hints, alias)
		default:
			other.Aliases, other.Hints = append(other.Aliases, alias), slices.DeleteFunc(other.Hints, same)
		}
	}
	return &Change{Outcome: Recorded, Stands: new(p.listing(d))}
}

// String says in lines of plain words what was done.
func (c *Change) String() string {
	var out strings.Builder
	if c.Outcome != Recorded {
		out.WriteString("Not recorded: " + plain.Escaped(c.Reason) + ".\n")
	}
	for _, l := range c.Lifted {
		fmt.Fprintf(&out, "Lifted: %d  %s\n", l.ID, plain.Quoted(l.Said))
	}
	if c.Stands != nil {
		out.WriteString(either(c.Outcome == Recorded, "Recorded: ", "Stands: ") + c.Stands.String())
	}
	if c.Learned != "" {
		out.WriteString("From now on " + plain.Quoted(c.Learned) + " matches exactly.\n")
	}
	if c.Notice != "" {
		out.WriteString("Note: " + plain.Escaped(c.Notice) + ".\n")
	}
	return out.String()
}

func (l Listing) String() string {
	text := fmt.Sprintf("%d  %s\n", l.ID, plain.Quoted(l.Said))
	note := func(applies bool, line string) { text += either(applies, "    "+line+"\n", "") }
	note(l.Meaningless, "not enforced: the program no longer has a pattern for it")
	release := l.lifts && len(l.Constraints) == 0
	note(release, "a release, so there is nothing to enforce")
	note(!l.Meaningless && !release, "enforced by "+cmp.Or(strings.Join(l.Constraints, " and "), "no constraint"))
	note(l.Watches != nil, "a reply may not mention "+english.Choices(quotedAll(l.Watches)))
	note(l.NeedsName, "there is no name to watch for: ask the user for one, and add it as an alias")
	note(l.Release != "", "until the user says "+plain.Quoted(l.Release))
	note(!l.Expires.IsZero(), "until "+shownTime(l.Expires))
	note(l.Until != "", "until "+l.Until+" is completed")
	return text
}

func quotedAll(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = plain.Quoted(text)
	}
	return quoted
}
