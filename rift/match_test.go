package rift_test

import (
	"fmt"
	"strings"
	"testing"

	"continuum/rift"
)

func TestExactTier(t *testing.T) {
	model := new(wordBag)
	program := parse(t, assistant(t)+`
map "I shelved everything" -> all.state: dormant
map "shall we stop?" -> session.mode: stopping
map "[task] is blocked by [other]" -> task.state: blocked
map "keep it under [share: number]% of [[budget]]" -> session.mode: thrifty
map "暂停[project]" -> project.state: paused`)
	for text, want := range map[string]string{
		"I shelved Veritas":                         "dormant map[project:Veritas]",
		"  i  SHELVED\u00a0Ünïcode İ\u200b!!! ":     "dormant map[project:Ünïcode İ]",
		"Let’s revisit “Big Idea”.":                 "active map[project:Big Idea]",
		"I shelved No Man's Sky":                    "dormant map[project:No Man's Sky]",
		`I shelved "nothing"`:                       "dormant map[project:nothing]",
		"I shelved everything":                      "dormant map[]",
		"shall we stop":                             "stopping map[]",
		"Shall we stop?":                            "stopping map[]",
		"A is blocked by B":                         "blocked map[other:B task:A]",
		"keep it under 7.50% of [budget]":           "thrifty map[share:7.5]",
		"暂停星图。":                                     "paused map[project:星图]",
		"No spending over $1,200.50 without asking": "SpendingLimit map[limit:1200.5]",
		"no spending over 50 € without asking":      "SpendingLimit map[limit:50]",
		"no spending over 1,20 without asking":      "must be a number",
		"no spending over a fortune without asking": `"a fortune" is not one`,
		"I shelved Veritas?":                        "it asks",
		"I shelved Veritas, right":                  "it asks",
		"I shelved nothing":                         "it negates",
		"I SHELVED NO PROJECT":                      "it negates",
		"I shelved Veritas, didn't I":               "it negates",
		"I don't think A is blocked by B":           "it negates",
		"If A is blocked by B":                      "it supposes",
		"I shelved it":                              "it names nothing",
		" ... ":                                     "it has no words",
		"I shelved " + strings.Repeat("x", 3000):    "over the limit",
	} {
		m := rift.NewSession(program, model).Match(text)
		got := m.Reason
		if m.Matched {
			got = fmt.Sprint(*m.Value, " ", m.Captures)
		}
		if !strings.Contains(got, want) || m.Tier != rift.Exact {
			t.Errorf("%.50q: got %s in the %s tier, want %s", text, got, m.Tier, want)
		}
	}
	if model.calls > 0 {
		t.Error("the exact tier used the model")
	}
}

func TestTheFirstPatternInTheSourceWins(t *testing.T) {
	const general, particular = "map \"stop [x]\" -> a.b: general\n", "map \"stop work\" -> a.b: particular\n"
	for source, want := range map[string]string{general + particular: "general", particular + general: "particular"} {
		if m := rift.NewSession(parse(t, source), nil).Match("stop work"); !m.Matched || *m.Value != want {
			t.Errorf("want %s:\n%s", want, m.Trace())
		}
	}
}

func TestSemanticTier(t *testing.T) {
	program := parse(t, assistant(t)+`map "what time is it" -> request.kind: time`)
	for text, want := range map[string]string{
		"so I shelved Veritas today":                "dormant map[project:Veritas]",
		"I put Zeus on ice":                         "dormant map[project:Zeus]",
		"so I shelved Veritas and Atlas":            "dormant map[]",
		"never any spending over $8 without asking": "SpendingLimit map[limit:8]",
		"what time is it now?":                      "time map[]",
		"I haven't shelved Veritas":                 "it negates",
		"if I shelved Veritas":                      "it supposes",
		"have I shelved Veritas":                    "it asks",
		"do mention Veritas":                        "it affirms",
		"bananas are yellow and long":               "below the threshold",
	} {
		session := rift.NewSession(program, new(wordBag))
		session.Know("Veritas")
		session.Know("Atlas")
		m, change := session.Declare(text)
		got := m.Reason
		if m.Matched {
			got = fmt.Sprint(*m.Value, " ", m.Proposed)
		}
		if !strings.Contains(got, want) || m.Tier != rift.Semantic || len(m.Captures) > 0 || strings.Count(m.Trace(), "score:") != 7 {
			t.Errorf("want %s:\n%s", want, m.Trace())
		}
		if change.Outcome == rift.Recorded || len(session.Memory.Standing) > 0 {
			t.Errorf("%q: a guess was recorded", text)
		}
	}
}

func TestCloseMeaningsAreNoMatchUnlessTheProgramNarrowsTheMargin(t *testing.T) {
	const maps = `map "red green" -> a.b: one  map "red blue" -> a.b: two `
	if m := rift.NewSession(parse(t, maps), new(wordBag)).Match("red"); m.Matched || !strings.Contains(m.Reason, "ambiguous") {
		t.Error(m.Trace())
	}
	if m := rift.NewSession(parse(t, maps+"matching { margin: 0 }"), new(wordBag)).Match("red"); !m.Matched {
		t.Error(m.Trace())
	}
}

func TestWithoutTheModelOnlyExactWordsMatch(t *testing.T) {
	model := &wordBag{broken: true}
	session := rift.NewSession(parse(t, assistant(t)), model)
	if m := session.Match("I shelved Veritas"); !m.Matched || m.Degraded {
		t.Error(m.Trace())
	}
	if m := session.Match("so I shelved Veritas"); m.Matched || !m.Degraded || !strings.Contains(m.Trace(), "DEGRADED") || !strings.Contains(m.Trace(), "mend it") {
		t.Error(m.Trace())
	}
	model.broken = false
	if m := session.Match("so I shelved Veritas"); !m.Matched {
		t.Error("a mended model was not used:\n" + m.Trace())
	}
}

func TestCalibrateSeparatesTheLines(t *testing.T) {
	session := rift.NewSession(parse(t, `map "red green blue" -> a.b: colour  map "one two three" -> a.b: number`), new(wordBag))
	c, err := session.Calibrate([]rift.Labelled{
		{Text: "red green", Value: new("colour")}, {Text: "two three", Value: new("a.b: number")}, {Text: "one two", Value: new("colour")}, {Text: "red herring", Value: nil}, {Text: "kettle", Value: nil},
	})
	if err != nil {
		t.Fatal(err)
	}
	if c.Right != 2 || c.Wrong != 1 || c.Refused != 2 || c.Current.Refused == 2 || len(c.Confusions) != 1 || c.Confusions[0].Example != "one two" {
		t.Errorf("got\n%v", c)
	}
	if pasted := parse(t, `map "a" -> a.b: c `+c.String()); pasted.Threshold != c.Threshold {
		t.Errorf("the output reads back with the threshold %v, want %v", pasted.Threshold, c.Threshold)
	}
}

func BenchmarkExactMatch(b *testing.B) {
	for _, form := range []string{"please set the %s%d to standby", "put [project] on the %s%d list"} {
		for _, size := range []int{15, 1500, 15000} {
			var source strings.Builder
			for i := range size {
				fmt.Fprintf(&source, "map \""+form+"\" -> project.state: v%d\n", "word", i, i)
			}
			session, last := rift.NewSession(parse(b, source.String()), nil), strings.Replace(fmt.Sprintf(form, "word", size-1), "[project]", "Veritas", 1)
			b.Run(fmt.Sprintf("captures=%t/maps=%d", strings.Contains(form, "["), size), func(b *testing.B) {
				for b.Loop() {
					if !session.Match(last).Matched {
						b.Fatal("no match")
					}
				}
			})
		}
	}
}
