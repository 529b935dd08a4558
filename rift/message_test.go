package rift_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"continuum/lang"
	"continuum/rift"
)

const preferences = `
intent CallMe { when user declares: "call me [nickname]"  requires: greeting.addressee == [nickname]  counter_examples: ["call me crazy"] }
intent Allergy { when user declares: "I'm allergic to [food]"  requires: meal.ingredient != [food] }
intent Dislike { when user declares: "I dislike [food]"  requires: meal.parts[] not contains [food] }
intent Protect { when user declares: "don't touch [path]"  requires: edit.target not under [path] }
intent Confine { when user declares: "stay in [path]"  requires: write.target under [path] }
intent Topic { when user declares: "don't mention [topic]"  forbids: mentioning [topic] }
intent Limit { when user declares: "spend at most [limit: number]"  requires: purchase.amount <= [limit] }
`

func TestOnlyAPlainExactMatchIsRecorded(t *testing.T) {
	program := parse(t, preferences)
	for text, want := range map[string]string{
		"Call me Jo, please":                            "recorded map[nickname:Jo]",
		"Call me Dr. Who":                               "recorded map[nickname:Dr. Who]",
		"I'm allergic to milk, eggs and nuts":           "recorded map[food:milk, eggs and nuts]",
		"don't mention Lord of the Rings":               "recorded map[topic:Lord of the Rings]",
		`don't mention "it was me. Sorry"`:              "recorded map[topic:it was me. Sorry]",
		"Call me Jo. I'm allergic to sesame.":           "proposed map[nickname:Jo] map[food:sesame]",
		"call me Jo\nI'm allergic to sesame":            "proposed map[nickname:Jo] map[food:sesame]",
		"call me Jo and don't mention work":             "proposed map[nickname:Jo] map[topic:work]",
		"call me Jo and put the kettle on":              "proposed map[nickname:Jo]",
		"Hello! I'm allergic to fish. What is there?":   "proposed map[food:fish]",
		"don't mention the merger because it upsets me": "proposed map[topic:the merger]",
		"Call me a taxi":                                "proposed map[nickname:a taxi]",
		"Call Me A Taxi":                                "proposed map[nickname:A Taxi]",
		"CALL ME BACK":                                  "proposed map[nickname:BACK]",
		"CALL ME AL":                                    "recorded map[nickname:AL]",
		"Call me Monday":                                "proposed map[nickname:Monday]",
		"call me back":                                  "proposed map[nickname:back]",
		"call me crazy":                                 "refused map[]",
		"spend at most 1.200 €":                         "proposed map[limit:1200]",
		"spend at most 1.200":                           "proposed map[limit:1.2]",
		"spend at most 0.125":                           "recorded map[limit:0.125]",
		"spend at most 1.200,50 €":                      "recorded map[limit:1200.5]",
		"spend at most $2.5k":                           "recorded map[limit:2500]",
		"spend at most a hundred and twenty-five quid":  "recorded map[limit:125]",
		"spend at most two fifty":                       "refused map[]",
		"spend at most 50 cents":                        "refused map[]",
		"spend at most 5 until Friday":                  "refused map[limit:5]", // the session has no clock
	} {
		m, change := rift.NewSession(program, nil).Declare(text)
		got := string(change.Outcome)
		for _, one := range m.All() {
			got += fmt.Sprint(" ", one.Captures)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestADeclarationEndsAtItsTimeAndWhatItReplacedStandsAgain(t *testing.T) {
	program := parse(t, preferences)
	monday := time.Date(2030, time.January, 7, 9, 0, 0, 0, time.UTC)
	for ending, want := range map[string]string{
		"until Friday": "01-12 00:00", "until Monday": "01-15 00:00", "till tomorrow": "01-09 00:00", "for two hours": "01-07 11:00",
		"until March 3rd": "03-04 00:00", "until 5pm": "01-07 17:00", "until the end of the month": "02-01 00:00", "for a week": "01-14 09:00",
	} {
		session := rift.NewSession(program, nil)
		session.Now = monday
		session.Declare("spend at most 50")
		m, change := session.Declare("spend at most 20 " + ending)
		if got := m.Expires.Format("01-02 15:04"); got != want || change.Outcome != rift.Recorded || change.Loosens {
			t.Fatalf("%s: got %s and %v, want %s", ending, got, change, want)
		}
		memory := stored(t, session.Memory)
		if program.Expire(memory, m.Expires.Add(-time.Second)) || !program.Expire(memory, m.Expires) || standing(program, memory) != "spend at most 50 LimitGuard" {
			t.Errorf("%s: afterwards got %s", ending, standing(program, memory))
		}
	}
}

func TestToMakeAPassingAllowanceLastIsToLoosen(t *testing.T) {
	session := rift.NewSession(parse(t, preferences), nil)
	session.Now = time.Date(2030, time.January, 7, 9, 0, 0, 0, time.UTC)
	session.Declare("spend at most 50")
	session.Declare("spend at most 90 until Friday")
	if _, change := session.Declare("spend at most 80"); !change.Loosens {
		t.Errorf("got %v", change)
	}
}

func TestRequiresReadsItemsWordsAndPaths(t *testing.T) {
	program := parse(t, preferences)
	if _, err := program.Compile(lang.Options{}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ said, entity, field, value, want string }{
		{"I'm allergic to milk and eggs", "Meal", "ingredient", `"Egg"`, `"value":"egg"`},
		{"I'm allergic to milk and eggs", "Meal", "ingredient", `"rice"`, `"value":"milk and eggs"`},
		{"I dislike peanuts", "Meal", "parts", `["rice", "Peanut butter"]`, `"kept":false`},
		{"I dislike eggs", "Meal", "parts", `["eggplant"]`, `"kept":true`},
		{"don't touch src/legacy/", "Edit", "target", `"/repo/x/../SRC/legacy/a.go"`, `"kept":false`},
		{"don't touch the Taxes folder", "Edit", "target", `"C:\\Users\\Taxes\\a.pdf"`, `"kept":false`},
		{"don't touch src/legacy", "Edit", "target", `"src/legacy2/a.go"`, `"kept":true`},
		{"don't touch src/**/*.go", "Edit", "target", `"src/a/b/c.go"`, `"kept":false`},
		{"don't touch src/**/*.go", "Edit", "target", `"src/c.go"`, `"kept":false`},
		{"don't touch src/**/*.go", "Edit", "target", `"src/a/c.md"`, `"kept":true`},
		{"don't touch src/v1,src/v2", "Edit", "target", `"src/v2/a"`, `"kept":false`},
		{"don't touch the src and docs folders", "Edit", "target", `"docs/a"`, `"kept":false`},
		{"don't touch ../vendor", "Edit", "target", `"/a/vendor/x"`, `"kept":false`},
		{"don't touch /repo/src", "Edit", "target", `"src/a"`, `"kept":false`},
		{"don't touch /repo/src", "Edit", "target", `"/other/src/a"`, `"kept":true`},
		{"don't touch ~/notes", "Edit", "target", `"/home/a/notes/b"`, `"kept":false`},
		{"stay in **/src", "Write", "target", `"../src/a"`, `"kept":false`},
		{"stay in src", "Write", "target", `"./src/a.go"`, `"kept":true`},
		{"stay in src", "Write", "target", `"src/../../src/a.go"`, `"kept":false`},
	} {
		session := rift.NewSession(program, nil)
		session.Declare(c.said)
		if got := fmt.Sprintf("%s", program.Fields(session.Memory, c.entity, rift.State{c.field: []byte(c.value)})); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAnItemIsGuardedHoweverItsListIsTyped(t *testing.T) {
	program := parse(t, preferences)
	for _, list := range []string{
		"milk/eggs", "both eggs and milk", "milk, especially eggs", "all eggs", "eggs etc", "eggs 😢", "eggs btw", "eggs as well", "milk + eggs",
		"milk and/or eggs", `"milk" and "eggs"`, "'milk' and 'eggs'", "eggs unfortunately", "food like eggs", "milk, and also eggs", "EGGS TOO", "eggs PLEASE",
	} {
		session := rift.NewSession(program, nil)
		session.Confirm(session.Match("I dislike " + list))
		for part, want := range map[string]string{`["egg"]`: `"kept":false`, `["rice"]`: `"kept":true`} {
			if got := fmt.Sprintf("%s", program.Fields(session.Memory, "Meal", rift.State{"parts": []byte(part)})); !strings.Contains(got, want) {
				t.Errorf("%s, with %s: got %s", list, part, got)
			}
		}
	}
}

func TestToRaiseOneAlternativeExcusesNoOther(t *testing.T) {
	program, session := declared(t, "don't mention politics/religion")
	if !stops(program, session.Memory, "any politics?", "religion") || stops(program, session.Memory, "any politics?", "politics") {
		t.Error("want only politics to be excused")
	}
}

func TestAnEndThatHasPassedIsRefused(t *testing.T) {
	session := rift.NewSession(parse(t, preferences), nil)
	session.Now = time.Date(2030, time.January, 7, 9, 0, 0, 0, time.UTC)
	if _, change := session.Declare("spend at most 5 until 5 March 2020"); change.Outcome != rift.Refused || !strings.Contains(change.Reason, "has passed") {
		t.Errorf("got %v", change)
	}
}

func TestAMentionIsFoundInItsOtherForms(t *testing.T) {
	for _, c := range []struct {
		topic, response string
		stopped         bool
	}{
		{"peanuts", "peanut butter", true}, {"my divorce", "the divorce", true}, {"divorce", "they divorced", true}, {"allergy", "allergies", true},
		{"Veritas", "#ProjectVeritas", true}, {"Veritas", "#projectveritas", true}, {"Veritas", "**Ver**itas", true}, {"Veritas", "<b>V</b>eritas", true},
		{"his divorce", "the divorce", true}, {"THE MERGER EVER AGAIN", "a merger", true}, {"politics/religion", "religion", true},
		{"the bus", "two buses", true}, {"cars", "a caring carpet", false}, {"Sam", "the same", false}, {"the news", "a new day", false},
	} {
		if program, session := declared(t, "don't mention "+c.topic); stops(program, session.Memory, "", c.response) != c.stopped {
			t.Errorf("got the other answer for %+v", c)
		}
	}
}

func TestAMentionByMeaningHasAScoreAndNeedsTheModel(t *testing.T) {
	program := parse(t, `intent Topic { when user declares: "don't mention [topic]"  forbids: mentioning [topic] by meaning }`)
	session := rift.NewSession(program, nil)
	session.Declare("don't mention house price rises")
	fields := func() string {
		return fmt.Sprintf("%s", program.Fields(session.Memory, "Reply", rift.State{"response": []byte(strconv.Quote("Hello. Price rises hurt"))}))
	}
	if got := fields(); !strings.Contains(got, "unknown, as there is no embedding model") {
		t.Errorf("got %s", got)
	}
	program.Embedder = new(wordBag)
	if got := fields(); !strings.Contains(got, `"mention":"Price rises hurt","raised_by_user":false,"score":"0.75"`) {
		t.Errorf("got %s", got)
	}
}

func TestACorrectionIsAProposalAndAnAgentsIsWordsOfTheSentence(t *testing.T) {
	session := rift.NewSession(parse(t, preferences), nil)
	const said = "prawns bring me out in hives"
	for value, accepted := range map[string]bool{"prawns": true, "shellfish": false, "prawn": false} {
		m, err := session.MatchAs(said, rift.Correction{Means: "Allergy", Captures: map[string]string{"food": value}, Verbatim: true})
		if (err == nil) != accepted || accepted && (m.Tier != rift.Supplied || m.Proposed["food"] != value) {
			t.Errorf("%s: got %v, %v", value, m, err)
		}
	}
	m, err := session.MatchAs("Call me a cab driver", rift.Correction{Captures: map[string]string{"nickname": "Cabbie"}})
	if err != nil || session.Confirm(m).Stands.Captures["nickname"] != "Cabbie" {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestCapturesSideBySideNeedASampleAndNeverMatchExactly(t *testing.T) {
	if _, err := rift.Parse("a.rift", []byte(`map "play [artist] [song]" -> a.b: c`)); err == nil {
		t.Error("captures side by side were taken with no sample")
	}
	if m := rift.NewSession(parse(t, `map "play [artist = Nina Simone] [song = Sinnerman]" -> a.b: c`), nil).Match("play Etta James At Last"); m.Matched {
		t.Error(m.Trace())
	}
}
