package decisions

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func about(id, text string, more ...string) string {
	return fmt.Sprintf(`{"id":%q,"question":"q","answer":%q%s}`, id, text, strings.Join(slices.Insert(more, 0, ""), ","))
}

func TestBM25(t *testing.T) {
	m := memoryOf(t, about("a", "cache caches redis"), about("b", "cached", `"tags":["x"]`), about("c", "other words go here"), about("d", "cache", gone))
	answers(m)
	rarity, scores := math.Log(1+1.5/2.5), m.index.bm25("the caching")
	for row, want := range []float64{rarity * 2 * 2.2 / (2 + 1.2), rarity * 2.2 / (1 + 1.2*(0.25+0.75*3/4)), 0} {
		equal(t, rounded(float64(scores[row])), rounded(want))
	}
}

func TestRanksAreFused(t *testing.T) {
	m := memoryOf(t, about("all", "queue queue ~0.9", `"tags":["queue"]`), about("words", "a queue in many words"), about("meaning", "broker ~0.5"),
		about("old", "broker ~0.95", `"status":"outdated"`), about("far", "tabs ~0.19"))
	equal(t, must(m.Search(Query{Text: "queue ~1"})).Method, Keyword)
	embedder := new(dial)
	m.Embedder = embedder
	var got []string
	for _, match := range must(m.Search(Query{Text: "queue ~1"})).Results {
		got = append(got, fmt.Sprintf("%s %s %.6f", match.ID, match.MatchType, match.Score))
	}
	equal(t, got, []string{
		fmt.Sprintf("all keyword+semantic+tag %.6f", 1/61.+1/62.+1/61.), fmt.Sprintf("words keyword %.6f", 1/62.),
		fmt.Sprintf("meaning semantic %.6f", 1/63.), fmt.Sprintf("old semantic %.6f", 0.4/61),
	})
	equal(t, must(m.QuickContext("queue ~1")).Total, 3)
	embedder.embedded = 0
	equal(t, found(again(m), Query{Text: "queue ~1", Limit: new(1)}), []string{"all"})
	equal(t, found(again(m), Query{Text: "queue", Mode: Keyword}), []string{"all", "words"})
	equal(t, embedder.embedded, 1)
}

func TestWordsAreFoundAsTheyAreTyped(t *testing.T) {
	for text, query := range map[string]string{
		"retries": "Retry", "logging": "logs", "classes": "class", "status": "statuses", "cafe\u0301": "CAFÉ", "max_conns": "conns", "使用知识助手": "知识", "Очередь": "очередь", "to be": "be",
	} {
		equal(t, found(memoryOf(t, about("a", text), about("b", "other")), Query{Text: query}), []string{"a"})
	}
}

func TestTimesAreComparedAsInstants(t *testing.T) {
	m := memoryOf(t, about("a", "a", `"timestamp":"2030-01-01T09:00:00+0500"`), about("b", "b", `"timestamp":"2030-01-01 05:00:00Z"`), about("c", "c", `"ts":"2030-01-01T08:00:00+05:00"`))
	listed := must(m.List(Selection{})).Decisions
	equal(t, listed[0].ID+listed[1].ID+listed[2].ID, "bac")
}

func TestTextsWithNoSpacesAreNotAlikeForSharingAnAlphabet(t *testing.T) {
	m := memoryOf(t, about("a", "あいうえおかきくけこ"))
	equal(t, must(m.Log(Draft{Question: "q", Answer: "こけくきかおえういあ"})).Outcome, Logged)
}

func TestPagesAndLimits(t *testing.T) {
	var lines []string
	for i := range 230 {
		lines = append(lines, line(fmt.Sprintf("d%03d", i), 1, i, fmt.Sprintf(`"tags":["T%d"]`, i%2)))
	}
	m := memoryOf(t, lines...)
	page := must(m.List(Selection{}))
	equal(t, []any{page.Total, len(page.Decisions), page.Decisions[0].ID}, []any{230, 50, "d229"})
	page = must(m.List(Selection{Offset: 114, Tag: "t0"}))
	equal(t, []any{page.Total, len(page.Decisions), page.Decisions[0].ID}, []any{115, 1, "d000"})
	equal(t, len(must(m.List(Selection{Limit: new(500)})).Decisions), 200)
	equal(t, len(must(m.List(Selection{Offset: 999})).Decisions), 0)
	equal(t, len(must(m.QuickContext("")).Decisions), 10)
	refused(m.List(Selection{Status: "activ"}))(t, "status is active")

	matches := must(m.Search(Query{Text: "about", Limit: new(500), Mode: Keyword}))
	equal(t, []any{matches.Total, len(matches.Results), matches.Notices}, []any{230, 100, []string{"limit was lowered from 500 to 100, which is the most"}})
	equal(t, found(m, Query{Text: "about", Limit: new(3)}), []string{"d000", "d001", "d002"})
	refused(m.Search(Query{Text: "a", Limit: new(0)}))(t, "limit must be")
	refused(m.Search(Query{Text: " "}))(t, "the query is empty")
}

func TestDecisionsThatConcernFiles(t *testing.T) {
	lines := []string{
		line("both", 1, 0, `"files":["src/a.go","./src/b.go"]`), line("folder", 1, 90, `"files":["src/"]`), line("linked", 1, 0),
		line("old", 1, 99, `"files":["src/a.go"],"status":"superseded"`), line("moved", 1, 98, `"files":["src/a.go"]`), line("moved", 2, 98),
	}
	for i := range 12 {
		lines = append(lines, line(fmt.Sprint("d", i), 1, i+1, `"files":["src/a.go"]`))
	}
	m := memoryOf(t, lines...)
	put(m, linksPath, `{"links":[{"location":{"filePath":"docs/c.md"},"linkedDecisionIds":["linked","old","none"]}]}`)
	ids := func(most int, files ...string) (all []string) {
		for _, d := range must(again(m).Concerning(files, most)) {
			all = append(all, d.ID)
		}
		return all
	}
	equal(t, ids(3, "src/a.go"), []string{"d11", "d10", "d9"})
	equal(t, ids(3, filepath.Join(m.root, "src/x/../b.go"), "src/a.go"), []string{"both", "folder", "d11"})
	equal(t, ids(3, "src/new/c.go"), []string{"folder"})
	equal(t, ids(2, "src"), []string{"folder", "d11"})
	equal(t, ids(3, "docs/c.md"), []string{"linked"})
	equal(t, ids(3, "srcs/a.go", "../src/a.go", "/src/a.go", "."), nil)
}

func TestAReminderStaysText(t *testing.T) {
	text := Reminder([]Summary{{ID: "a", Question: "one\ntwo\x1b[2J", Answer: strings.Repeat("x", 5000)}})
	equal(t, strings.Count(text, "\n") == 1 && !strings.Contains(text, "\x1b") && len(text) < 1200, true)
}

func TestCitations(t *testing.T) {
	m := memoryOf(t)
	equal(t, m.Citer() == nil, true)
	cited := func(domain string) (ids []string) {
		for _, c := range m.Citer()(domain, "Cap") {
			ids = append(ids, c.ID)
		}
		return ids
	}
	put(m, JournalPath, line("any", 1, 1, `"constraints":["Cap","shop.Cap"]`)+"\n"+line("shop", 1, 2, `"constraints":["shop.Cap"]`))
	equal(t, cited("shop"), []string{"shop", "any"})
	equal(t, cited("bank"), []string{"any"})
	must(again(m).Update(Edit{ID: "any", Status: new("deprecated")}))
	equal(t, cited("shop"), []string{"shop"})
}
