package decisions

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"continuum/adapters/minilm"
)

func TestLimits(t *testing.T) {
	m := memoryOf(t)
	for cause, draft := range map[string]Draft{
		"2001 characters, over the limit of 2000":    {Question: strings.Repeat("é", 2001), Answer: "a"},
		"5001 characters, over the limit of 5000":    {Question: "q", Answer: strings.Repeat("a", 5001)},
		"the answer is empty":                        {Question: "q", Answer: " \n"},
		"not valid UTF-8":                            {Question: "q", Answer: "\xe9"},
		"not a file or directory inside the project": {Question: "q", Answer: "a", Files: []string{"src/../../x"}},
		"is a pattern":                               {Question: "q", Answer: "a", Files: []string{"*.go"}},
		"not a constraint's name":                    {Question: "q", Answer: "a", Constraints: []string{"daily cap"}},
		"priority is low, medium":                    {Question: "q", Answer: "a", Priority: "urgent"},
	} {
		refused(m.Log(draft))(t, cause)
	}
	refused(m.Update(Edit{ID: "none"}))(t, `there is no decision "none"`)
	refused(m.Delete("none"))(t, `there is no decision "none"`)
	equal(t, len(must(os.ReadDir(m.root))), 0)

	must(m.Log(Draft{Question: strings.Repeat("é", 2000), Answer: strings.Repeat("a", 5000), Tags: []string{"B", " a", "b"}}))
	equal(t, must(m.List(Selection{})).Decisions[0].Question, strings.Repeat("é", 2000))
	brief := must(m.QuickContext("")).Decisions[0]
	equal(t, []string{brief.Question, brief.Answer, fmt.Sprint(brief.Tags)}, []string{strings.Repeat("é", 100), strings.Repeat("a", 150), "[a b]"})
}

func TestAFreshDecisionsLife(t *testing.T) {
	m := memoryOf(t)
	old := must(m.Log(Draft{Question: "Which queue?", Answer: "RabbitMQ", Tags: []string{"queue"}})).ID
	equal(t, must(m.Update(Edit{ID: old, Answer: new("RabbitMQ")})).Outcome, "unchanged")
	equal(t, must(m.Update(Edit{ID: old[:6], Tags: new([]string)})).Rev, 2)
	equal(t, must(m.Show(old)).Decision.Tags, nil)
	equal(t, must(m.Delete(old)).Rev, 3)
	refused(m.Update(Edit{ID: old, Answer: new("x")}))(t, "is deleted")
	equal(t, must(m.Update(Edit{ID: old, Restore: true})).Outcome, "restored")

	same := Draft{Question: "Which queue?", Answer: "RabbitMQ"}
	equal(t, must(m.Log(same)).Outcome, Blocked)
	same.Supersedes, same.CausedBy = []string{old}, []string{old}
	next := must(m.Log(same))
	was := must(m.Show(old)).Decision
	equal(t, []string{next.Outcome, was.Status, was.Relationships.SupersededBy[0], was.Relationships.Causes[0]}, []string{Logged, Superseded, next.ID, next.ID})
	equal(t, was.Rev, 5)
	refused(m.Update(Edit{ID: old, Links: Links{Supersedes: []string{next.ID}}}))(t, "only an active decision")
	refused(m.Update(Edit{ID: old, Links: Links{RelatedTo: []string{old}}}))(t, "itself")
}

func tagged(tags ...string) (lines []string) {
	for i, tag := range tags {
		lines = append(lines, line(fmt.Sprint("d", i), 1, i, fmt.Sprintf(`"tags":[%q]`, tag)))
	}
	return lines
}

var habit = []string{"db", "api", "db", "", "api", "db", "ui", "db"}

func TestThresholds(t *testing.T) {
	for _, c := range []struct {
		tag, similarity string
		force           bool
		want            string
	}{
		{"ui", "0.69", false, Logged}, {"ui", "0.70", false, Warned}, {"ui", "0.84", false, Warned}, {"ui", "0.85", false, Blocked}, {"ui", "0.99", true, Warned},
		{"api", "0.72", false, Logged}, {"api", "0.87", false, Warned}, {"api", "0.90", false, Blocked},
	} {
		m := memoryOf(t, append(tagged(habit...), `{"id":"first","question":"q","answer":"~1"}`, `{"id":"old","question":"old","answer":"~1","status":"outdated"}`)...)
		m.Embedder = new(dial)
		before := contents(m, JournalPath)
		r := must(m.Log(Draft{Question: "new", Answer: "~" + c.similarity, Tags: []string{c.tag}, Force: c.force}))
		equal(t, r.Outcome, c.want)
		equal(t, r.Thresholds.Predicted, c.tag == "api")
		equal(t, len(r.Similar) == 1 && r.Similar[0].ID == "first", c.want != Logged)
		equal(t, contents(m, JournalPath) == before, c.want == Blocked)
	}
}

func TestTagsArePredictedFromThreeTransitions(t *testing.T) {
	for history, want := range map[string]bool{"db api db api db": false, "db api db ui db api db ui db": true, "db api db ui db ui db": false, "api api api api": true} {
		m := memoryOf(t, tagged(strings.Fields(history)...)...)
		answers(m)
		equal(t, m.index.predicts([]string{"api"}), want)
	}
}

func TestWithoutTheModelSimilarityIsTheShareOfWords(t *testing.T) {
	words := func(n int) (text string) {
		for i := range n {
			text += fmt.Sprint(" w", i)
		}
		return text
	}
	for shared, want := range map[int]string{69: Logged, 70: Warned, 84: Warned, 85: Blocked} {
		m := memoryOf(t)
		must(m.Log(Draft{Question: "W0?", Answer: words(100), Tags: []string{"tag"}}))
		equal(t, must(m.Log(Draft{Question: "w0", Answer: words(shared)})).Outcome, want)
	}
}

func TestWeightsAreRenormalised(t *testing.T) {
	verdict := func(s Suggestion, enough bool) string { return fmt.Sprintf("%.3f %t", s.Score, enough) }
	for want, got := range map[string]string{
		"0.840 true":  verdict((&pair{supersedingCue: 1, semantic: new(0.8), tag: new(0.5), temporal: 1}).supersedes()),
		"0.857 true":  verdict((&pair{supersedingCue: 1, tag: new(0.5), temporal: 1}).supersedes()),
		"0.925 true":  verdict((&pair{supersedingCue: 1, semantic: new(0.8), temporal: 1}).supersedes()),
		"0.750 false": verdict((&pair{causalCue: 1, temporal: 1}).causes()),
		"0.460 false": verdict((&pair{semantic: new(0.8), file: new(0.5), entity: new(0.0), tag: new(0.5), sharedWords: 0.2}).related()),
		"0.575 true":  verdict((&pair{semantic: new(0.8), file: new(0.5), tag: new(0.5), sharedWords: 0.2}).related()),
	} {
		equal(t, got, want)
	}
	s, _ := (&pair{supersedingCue: 1, tag: new(0.5), temporal: 1}).supersedes()
	equal(t, s.Signals, []Signal{{"keyword", 1, 0.5714}, {"tag", 0.5, 0.2857}, {"temporal", 1, 0.1429}})
}

func TestSuggestionsFollowTimeAndChangeNothing(t *testing.T) {
	m := memoryOf(t)
	old := must(m.Log(Draft{Question: "Which queue?", Answer: "RabbitMQ", Tags: []string{"queue", "orders"}})).ID
	must(m.Log(Draft{Question: "Tabs?", Answer: "Spaces"}))
	labels := func(all []Suggestion) (text string) {
		for _, s := range all {
			text += fmt.Sprintf("%s %s %.3f; ", s.Type, s.ID, s.Score)
		}
		return text
	}
	next := must(m.Log(Draft{Question: "A cheaper queue?", Answer: "Files, instead\nof a broker", Tags: []string{"queue"}}))
	equal(t, labels(next.Suggestions), "supersedes "+old+" 0.857; ")
	effect := must(m.Log(Draft{Question: "Run Erlang?", Answer: "Yes, because of " + old[:8] + "."}))
	equal(t, labels(effect.Suggestions), "caused_by "+old+" 1.000; ")
	first := must(m.Show(old))
	equal(t, labels(first.Suggestions), "causes "+effect.ID+" 1.000; superseded_by "+next.ID+" 0.857; ")
	equal(t, first.Decision.Status, Active)
}

func TestASecretReachesNoFileAndNoAnswer(t *testing.T) {
	m, key := memoryOf(t), "AK"+"IA"+strings.Repeat("FAKE", 4)
	m.Embedder = new(dial)
	id := must(m.Log(Draft{Question: "Which token?", Answer: fakeToken, Tags: []string{key}, Files: []string{"a/" + fakeToken}})).ID
	equal(t, answers(m), []string{"[REDACTED:github-pat]"})
	must(m.Update(Edit{ID: id, Question: new(strings.Repeat("x ", 45) + key + " " + key[:16])}))
	equal(t, must(m.Show(id)).Decision.Question, strings.Repeat("x ", 45)+"[REDACTED:aws-access-token] "+key[:16])
	equal(t, must(m.Search(Query{Text: fakeToken})).Query, "[REDACTED:github-pat]")
	must(0, fs.WalkDir(os.DirFS(m.root), ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && strings.Contains(strings.ToUpper(contents(m, name)), strings.Repeat("FAKE", 4)) {
			t.Errorf("%s holds a secret", name)
		}
		return nil
	}))
	equal(t, must(m.Audit()).OK, true)
}

func TestASecretTypedIntoTheJournalIsHiddenAndAudited(t *testing.T) {
	const random = "abcdefghijklmnopqrstuvwxyzABCDEF"
	escaped := `\u0067` + fakeToken[1:]
	m := memoryOf(t, line("A", 1, 1), `{"id":"B","question":"Deploy token?","answer":"`+escaped+`","tags":["a","`+random+`"]}`, `{"id":"C","answer":"`+fakeToken)
	put(m, folder+"/decisions.json", "[\n  {\"answer\":\n\""+fakeToken+"\"}]")
	equal(t, must(m.Search(Query{Text: "deploy"})).Results[0].Answer, "[REDACTED:github-pat]")
	equal(t, found(m, Query{Text: fakeToken[4:]}), nil)
	must(m.Delete("B"))
	audit := must(m.Audit())
	equal(t, audit.Findings, []Finding{
		{folder + "/decisions.json", 3, "", "[0].answer", "github-pat", "high"},
		{JournalPath, 2, "B", "answer", "github-pat", "high"}, {JournalPath, 2, "B", "tags[1]", "entropy", "medium"}, {JournalPath, 3, "", "", "github-pat", "high"},
	})
	equal(t, !audit.OK && audit.High == 3 && strings.Contains(audit.Advice, "Rotate"), true)
}

func TestWithTheModel(t *testing.T) {
	if _, err := minilm.Open(); err != nil {
		t.Skip(err)
	}
	m := memoryOf(t)
	m.Embedder = minilm.NewEmbedder()
	log := func(question, answer string) *Receipt { return must(m.Log(Draft{Question: question, Answer: answer})) }
	database := log("Which database?", "PostgreSQL, for its transactions.").ID
	login := log("How do users sign in?", "With passkeys; we keep no passwords.").ID
	equal(t, log("What database do we use?", "Postgres, because it has transactions.").Similar[0].ID, database)
	equal(t, found(m, Query{Text: "authentication", Limit: new(1)}), []string{login})
	equal(t, found(m, Query{Text: "banana bread recipe"}), nil)
	// The model would take these for one another.
	equal(t, log("ใช้ฐานข้อมูลอะไร", "ใช้ไฟล์ธรรมดา").Outcome, Logged)
	equal(t, log("ใครอยู่เวรคืนนี้", "ดูตามตาราง").Outcome, Logged)
}
