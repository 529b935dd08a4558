package rift_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"continuum/rift"
)

const more = `
map "I parked [name]" -> project.state: dormant
map "I paused [task]" -> task.state: dormant
map "freeze [project] for good" -> project.state: frozen
intent Freeze { when user declares: "freeze [project] for good"  treat: [project] as frozen  until: audit_done  @priority: critical }
intent Thaw { when user declares: "thaw [project]"  releases: Freeze for [project] }
map "archive [project]" -> project.state: archived
intent Archive { when user declares: "archive [project]"  treat: [project] as archived  releases: Freeze for [project] }
intent Floor { when user declares: "spend at least [least: number]"  requires: purchase.amount >= [least] }
intent Boycott { when user declares: "never buy from [shop]"  requires: purchase.shop != [shop] }
`

func standing(program *rift.Program, memory *rift.Memory) string {
	var parts []string
	for _, l := range program.List(memory) {
		parts = append(parts, l.Said+" "+strings.Join(l.Constraints, "+"))
	}
	return strings.Join(parts, "; ")
}

// stored puts a memory through JSON, as a restart does.
func stored(t *testing.T, memory *rift.Memory) (again *rift.Memory) {
	text, err := json.Marshal(memory)
	if err != nil || json.Unmarshal(text, &again) != nil {
		t.Fatal(err)
	}
	return again
}

func TestWhatStands(t *testing.T) {
	const shelved, limit = " ShelvedGuard+ShelvedGuardMention", " without asking"
	program := parse(t, assistant(t)+more)
	for _, c := range []struct {
		name, said, stands string
		last               rift.Outcome
		loosens            bool
	}{
		{"until ends one instance", "I shelved A1|I shelved B1|let's revisit a1", "I shelved B1" + shelved + "; let's revisit a1 ", rift.Recorded, true},
		{"a later value replaces", "I shelved A1|I'm done with A1", "I'm done with A1 ", rift.Recorded, true},
		{"a map with no intent restricts nothing", "I'm done with A1|I shelved A1", "I shelved A1" + shelved, rift.Recorded, false},
		{"a repeat changes nothing", "I shelved A1|i shelved a1!", "I shelved A1" + shelved, rift.Unchanged, false},
		{"another wording acts alike", "I parked A1", "I parked A1" + shelved, rift.Recorded, false},
		{"the value alone binds nothing", "I paused A1", "I paused A1 ", rift.Recorded, false},
		{"a higher priority stays", "freeze A1 for good|let's revisit A1", "freeze A1 for good FreezeGuard", rift.Refused, false},
		{"unless it is released", "freeze A1 for good|freeze B1 for good|thaw A1", "freeze B1 for good FreezeGuard", rift.Recorded, true},
		{"what releases can restrict too", "archive A1|let's revisit A1", "let's revisit A1 ", rift.Recorded, true},
		{"to put back what was released does not loosen", "archive A1|freeze A1 for good", "freeze A1 for good FreezeGuard", rift.Recorded, false},
		{"an until with no map", "don't mention Zoë|you can mention ZOE again", "", rift.Recorded, true},
		{"nothing to lift", "you can mention Zoe again", "", rift.Unchanged, false},
		{"a higher limit loosens", "no spending over 50" + limit + "|no spending over 100" + limit, "no spending over 100" + limit + " SpendingGuard", rift.Recorded, true},
		{"a lower one does not", "no spending over 100" + limit + "|no spending over 9" + limit, "no spending over 9" + limit + " SpendingGuard", rift.Recorded, false},
		{"a floor leaves the ceiling", "no spending over 9" + limit + "|spend at least 1", "no spending over 9" + limit + " SpendingGuard; spend at least 1 FloorGuard", rift.Recorded, false},
		{"exclusions add up", "never buy from X|never buy from Y", "never buy from X BoycottGuard; never buy from Y BoycottGuard", rift.Recorded, false},
	} {
		session := rift.NewSession(program, nil)
		var change *rift.Change
		for text := range strings.SplitSeq(c.said, "|") {
			_, change = session.Declare(text)
			session.Memory = stored(t, session.Memory)
		}
		if got := standing(program, session.Memory); got != c.stands || change.Outcome != c.last || change.Loosens != c.loosens {
			t.Errorf("%s: got %q after %+v, want %q", c.name, got, change, c.stands)
		}
	}
}

func TestAConfirmedWordingMatchesExactlyForKnownNames(t *testing.T) {
	program := parse(t, assistant(t))
	session := rift.NewSession(program, new(wordBag))
	session.Declare("I shelved Veritas")
	session.Declare("I shelved Atlas")
	if change := session.Confirm(session.Match("now let's revisit the thing")); change.Outcome != rift.Refused {
		t.Errorf("a proposal with no name was confirmed: %v", change)
	}
	if change := session.Confirm(session.Match("now let's revisit Veritas")); len(change.Lifted) != 1 || change.Learned != "now let's revisit [project]" {
		t.Errorf("got %+v", change)
	}
	restarted := rift.NewSession(program, nil)
	restarted.Memory = stored(t, session.Memory)
	if m := restarted.Match("Now let's revisit atlas."); !m.Matched || m.Tier != rift.Exact {
		t.Error(m.Trace())
	}
	if m := restarted.Match("now let's revisit the weather"); m.Matched {
		t.Error(m.Trace())
	}
}

func TestAliasesNameTheSameSubject(t *testing.T) {
	program := parse(t, assistant(t))
	session := rift.NewSession(program, nil)
	session.Declare("I shelved Veritas")
	session.Declare("I shelved Atlas")
	if change := program.Alias(session.Memory, "veritas", "Atlas"); change.Outcome != rift.Refused {
		t.Errorf("one name was given to two subjects: %v", change)
	}
	program.Alias(session.Memory, "1", "V2")
	if _, change := session.Declare("let's revisit v2"); len(change.Lifted) != 1 || change.Lifted[0].ID != 1 {
		t.Errorf("got %v", change)
	}
	if _, change := session.Declare("I shelved Veritas"); strings.Join(change.Stands.Watches, " ") != "Veritas V2" {
		t.Errorf("the alias was lost: %v", change)
	}
}

func TestMentionsAreWholeWordsInAnyForm(t *testing.T) {
	program := parse(t, assistant(t))
	session := rift.NewSession(program, nil)
	for _, topic := range []string{"my ex", "Zoë", "C++", "星图", "Blue Sky"} {
		session.Declare("don't mention " + topic)
	}
	for response, want := range map[string]bool{
		"Your ex's car": true, "YOUR\n  EX": true, "**zoe**": true, "Zo\u200be\u0308": true, "ＺＯＥ": true, "try c++!": true, "看看星图吧": true, "blue-sky": true,
		"Your experience": false, "Zoey": false, "plan C": false, "a blue car in the sky": false, "": false,
	} {
		text, _ := json.Marshal(response)
		if found := program.Fields(session.Memory, "Reply", rift.State{"response": text})["mentioned_topic_guard"]; (string(found) != "[]") != want {
			t.Errorf("%q: got %s, want a mention: %t", response, found, want)
		}
	}
}

func TestAConditionIsCompletedForTheInstanceNamed(t *testing.T) {
	program := parse(t, assistant(t)+more)
	memory, _, _ := program.Recall([]string{"freeze A1 for good", "freeze B1 for good"})
	program.Complete(memory, []string{"other"}, "Project", rift.State{"name": []byte(`"B1"`)})
	program.Complete(memory, []string{"audit_done"}, "Project", rift.State{})
	program.Complete(memory, []string{"audit_done"}, "Project", rift.State{"name": []byte(`"a1"`)})
	if got := standing(program, memory); got != "freeze B1 for good FreezeGuard" {
		t.Errorf("got %q", got)
	}
}

func TestTheNamesWithinACaptureAreWatched(t *testing.T) {
	program := parse(t, assistant(t))
	for topic, want := range map[string]string{
		"Veritas for now":          "Veritas",
		"Veritas, Atlas 2 and Zed": "Veritas, Atlas 2 and Zed|Veritas|Atlas 2|Zed",
		"the Isle of Man of all":   "Isle of Man of all|Isle of Man",
		`"Salt and Pepper"`:        "Salt and Pepper",
		"my sister Ann":            "my sister Ann|your sister Ann|our sister Ann|the sister Ann|Ann",
		"what I did":               "what I did, needs a name",
		"My job":                   "my job|your job|our job|the job, needs a name",
	} {
		session := rift.NewSession(program, nil)
		change := session.Confirm(session.Match("don't mention " + topic))
		got := strings.Join(change.Stands.Watches, "|")
		if change.Stands.NeedsName {
			got += ", needs a name"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", topic, got, want)
		}
	}
}

func TestOnlyWhatIsPlainlyNoDeclarationLeavesNoDoubt(t *testing.T) {
	program := parse(t, assistant(t))
	for text, want := range map[string]bool{
		"I haven't shelved Veritas": false, "I shelved Veritas?": false, "I shelved nothing": false, "what if I shelved Veritas": false,
		"I'm not working on Veritas any more": true, "never mention Veritas": true, "I shelved it": true,
		"don't mention that I'm not well": true, "no spending over a fortune without asking": true,
		"When it costs over 50 ask me first": true, "If it costs over 50, ask me": true, "Don't mention my ex, ok?": true,
		"Maybe keep quiet about Veritas": true, "Why go on about Veritas, I shelved it": true,
	} {
		if memory, doubt, _ := program.Recall([]string{text}); (doubt != "") != want || len(memory.Standing) > 0 {
			t.Errorf("%s: got the doubt %q, want one: %t", text, doubt, want)
		}
	}
}

func TestAConfirmedWordingOutlastsItsDeclaration(t *testing.T) {
	program := parse(t, assistant(t))
	session := rift.NewSession(program, new(wordBag))
	session.Confirm(session.Match("I put Zeus on ice"))
	program.Withdraw(session.Memory, "Zeus")
	if m := session.Match("I put Zeus on ice"); m.Tier != rift.Exact || len(session.Memory.Standing) > 0 {
		t.Error(m.Trace())
	}
}

func TestAWordingPastTheLimitIsNotLearnedInSilence(t *testing.T) {
	session := rift.NewSession(parse(t, assistant(t)), new(wordBag))
	session.Declare("I shelved Veritas")
	match := session.Match("now let's revisit Veritas")
	session.Memory.Wordings = make([]rift.Wording, rift.MaxStanding)
	change := session.Confirm(match)
	if len(change.Lifted) != 1 || len(session.Memory.Wordings) != rift.MaxStanding || !strings.Contains(change.String(), "limit of 2000 confirmed wordings") {
		t.Errorf("got %+v", change)
	}
}
