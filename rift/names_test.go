package rift_test

import (
	"strconv"
	"strings"
	"testing"

	"continuum/rift"
)

func declared(t *testing.T, said string) (*rift.Program, *rift.Session) {
	program := parse(t, assistant(t))
	session := rift.NewSession(program, nil)
	for text := range strings.SplitSeq(said, "|") {
		session.Confirm(session.Match(text))
	}
	return program, session
}

func stops(program *rift.Program, memory *rift.Memory, prompt, response string) bool {
	fields := program.Fields(memory, "Reply", rift.State{"prompt": []byte(strconv.Quote(prompt)), "response": []byte(strconv.Quote(response))})
	return strings.Contains(string(fields["mentioned_topic_guard"])+string(fields["mentioned_shelved_guard_mention"]), `"raised_by_user":false`)
}

func TestAnInstanceIsGuardedHoweverItWasNamed(t *testing.T) {
	for said, want := range map[string]bool{
		"I shelved Veritas for now": true, "I shelved veritas, thanks": true, "I shelved atlas and veritas": true,
		"I shelved the veritas project": true, "I shelved Project Veritas": true, "I shelved Veritas because it was slow": true,
		"I shelved Veritas Prime": false, `I shelved "Veritas and Atlas"`: false,
		"I shelved Veritas for now|let's revisit Veritas": false, "I shelved Veritas|let's revisit Veritas now, please": false,
		"I shelved Veritas|let's revisit Veritas next year": true, "I shelved Veritas and Atlas|let's revisit Atlas": true,
	} {
		program, session := declared(t, said)
		if got := program.Fields(session.Memory, "Project", rift.State{"name": []byte(`"veritas"`)})["declared_shelved_guard"]; (string(got) != "[]") != want {
			t.Errorf("%s: got %s, want it guarded: %t", said, got, want)
		}
	}
}

func TestAReplyIsHeldToEachNameInACapture(t *testing.T) {
	for _, c := range []struct {
		said, prompt, response string
		stopped                bool
	}{
		{"don't mention my ex ever again, please", "", "Your ex rang", true},
		{"don't mention peanuts, milk, or my diet", "", "How is your diet?", true},
		{"don't mention peanuts, I think", "", "I think so", false},
		{"don't mention Bob and Eve", "How is Bob?", "Bob is well", false},
		{"don't mention Bob and Eve", "How is Bob?", "Bob is with Eve", true},
		{"don't mention Bob and Eve", "How are Eve and Bob?", "Bob and Eve are well", false},
		{"don't mention my sister Ann", "How is Ann?", "Your sister Ann is well", false},
		{`don't mention "Bob and Eve"|don't mention Bob and Eve`, "", "Eve rang", true},
		{"I shelved Project Veritas", "", "Try Veritas", true},
	} {
		if program, session := declared(t, c.said); stops(program, session.Memory, c.prompt, c.response) != c.stopped {
			t.Errorf("got the other answer for %+v", c)
		}
	}
}

func TestAnAgentsHintOnlyRestricts(t *testing.T) {
	program, session := declared(t, "I shelved Veritas")
	program.Hint(session.Memory, "Veritas", "weather")
	session.Memory = stored(t, session.Memory)
	if _, change := session.Declare("let's revisit weather"); change.Lifted != nil {
		t.Errorf("a hint lifted %v", change.Lifted)
	}
	for _, c := range []struct {
		prompt, response string
		stopped          bool
	}{{"", "weather", true}, {"weather", "weather", false}, {"Veritas", "weather", false}, {"weather", "Veritas", true}} {
		if stops(program, session.Memory, c.prompt, c.response) != c.stopped {
			t.Errorf("got the other answer for %+v", c)
		}
	}
}

func TestRoundaboutDenialsDeclareNothing(t *testing.T) {
	session := rift.NewSession(parse(t, `map "[guest] is welcome" -> guest.access: allowed`), new(wordBag))
	for _, text := range []string{"It's false that Bob is welcome", "Everyone except Bob is welcome", "He is welcome", "Bob is hardly welcome", "Bob is welcome? :)"} {
		if m := session.Match(text); m.Matched {
			t.Error(m.Trace())
		}
	}
}

func TestPartOfAListIsNotSaidToBeLifted(t *testing.T) {
	_, session := declared(t, "I shelved Veritas and Atlas")
	if _, change := session.Declare("let's revisit Atlas"); change.Outcome != rift.Refused || !strings.Contains(change.Reason, `say "let's revisit Veritas and Atlas"`) {
		t.Errorf("got %v", change)
	}
}

func TestANumberIsNotConfirmedWithoutItsScale(t *testing.T) {
	session := rift.NewSession(parse(t, assistant(t)), new(wordBag))
	m := session.Match("no spending over 5 lakh")
	if change := session.Confirm(m); !m.Matched || change.Outcome != rift.Refused {
		t.Errorf("got %s%v", m.Trace(), change)
	}
}
