package decisions

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

func TestWhatIsShownUnaskedIsBounded(t *testing.T) {
	var many []string
	for i := range 150 {
		many = append(many, fmt.Sprint(i, strings.Repeat("t", 1200)))
	}
	list, unseen, long := string(must(json.Marshal(many))), strings.Repeat("\U000E0041", 6000), strings.Repeat("x", 50000)
	m := memoryOf(t,
		fmt.Sprintf(`{"id":"A","question":"%s","answer":"%[1]s","timestamp":%q,"tags":%s,"files":["a.go",%s,"constraints":["Cap",%[4]s}`, unseen, long, list, list[1:]),
		line("B", 1, 1, fmt.Sprintf(`"status":%q`, long)))
	brought := must(m.Concerning([]string{"a.go"}, 3))
	for name, c := range map[string]struct {
		text string
		most int
	}{
		"a reminder":      {Reminder(brought), 1200},
		"a citation":      {m.Citer()("shop", "Cap")[0].String(), 800},
		"what is brought": {string(must(json.Marshal(brought))), 9000},
		"quick context":   {string(must(json.Marshal(must(m.QuickContext(""))))), 2000},
		"a page":          {string(must(json.Marshal(must(m.List(Selection{}))))), 170000},
	} {
		if n := utf8.RuneCountInString(c.text); n > c.most {
			t.Errorf("%s has %d characters, want at most %d", name, n, c.most)
		}
	}
}

func TestOnlySoManyHiddenEditsAreShown(t *testing.T) {
	var lines []string
	for second := range 30 {
		lines = append(lines, line("A", 2, second))
	}
	dossier := must(memoryOf(t, lines...).Show("A"))
	equal(t, len(dossier.Hidden), 10)
	equal(t, dossier.Notices[len(dossier.Notices)-1], "only the last 10 of this decision's 29 hidden edits are shown")
}

func TestNothingIsWrittenThatCouldNotBeRead(t *testing.T) {
	m := memoryOf(t, line("A", 1, 1, fmt.Sprintf(`"x":%q`, strings.Repeat("x", maxLineBytes-1000))))
	refused(m.Update(Edit{ID: "A", Answer: new(strings.Repeat("y", 2000))}))(t, "over the limit of 1 MiB")
	equal(t, notices(m), "")
	equal(t, must(m.Delete("A")).Outcome, "deleted")
}

func TestAPathThatNoSystemHasIsNotTakenApart(t *testing.T) {
	deep := strings.Repeat("a/", 400_000) + "b"
	m := memoryOf(t, line("A", 1, 1, fmt.Sprintf(`"files":[%q,"a"]`, deep)))
	equal(t, len(must(m.Concerning([]string{deep}, 3))), 0)
	equal(t, len(must(m.Concerning([]string{"a/b"}, 3))), 1)
	equal(t, len(slices.Collect(foldersAbove(deep))), 64)
	equal(t, slices.Collect(foldersAbove("a/b/c")), []string{"a", "a/b"})
}

func TestARevisionDoesNotGrowWithTheirNumber(t *testing.T) {
	history := `{"action":"created"}` + strings.Repeat(`,{"action":"old"}`, 500)
	m := memoryOf(t, line("A", 501, 1, `"history":[`+history+`]`))
	must(m.Update(Edit{ID: "A", Answer: new("new")}))
	kept := must(m.Show("A")).Decision.History
	equal(t, []any{len(kept), string(kept[0]), strings.Contains(string(kept[MaxItems-1]), "updated")}, []any{MaxItems, `{"action":"created"}`, true})
}

// forge leaves an index that agrees with the journal's bytes, and says that its first line counts for nothing.
func forge(m *Memory) {
	ix := (*index)(nil).updated(m.root, []byte(contents(m, JournalPath)))
	ix.newest = slices.DeleteFunc(ix.newest, func(row rowNumber) bool { return row == 0 })
	root := must(os.OpenRoot(m.root))
	defer root.Close()
	must(0, ix.save(root))
}

func TestAnIndexThatWasNotMadeHereIsNotBelieved(t *testing.T) {
	m := memoryOf(t, line("A", 1, 1), line("B", 1, 1))
	forge(m)
	equal(t, answers(again(m)), []string{"B1 at 1"})
	put(m, "copy", contents(m, indexPath)) // as a checkout would make
	must(0, os.Rename(filepath.Join(m.root, "copy"), filepath.Join(m.root, indexPath)))
	equal(t, answers(again(m)), []string{"A1 at 1", "B1 at 1"})
}

// As when another build, which read lines otherwise, made it.
func TestAnIndexThatTheJournalContradictsIsDropped(t *testing.T) {
	m := memoryOf(t, line("A", 1, 1))
	ix := (*index)(nil).updated(m.root, []byte(contents(m, JournalPath)))
	ix.ids[0] = 'Z'
	root := must(os.OpenRoot(m.root))
	defer root.Close()
	must(0, ix.save(root))
	refused(m.List(Selection{}))(t, "try again")
	equal(t, answers(m), []string{"A1 at 1"})
}
