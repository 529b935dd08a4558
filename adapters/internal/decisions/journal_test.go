package decisions

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/tests/gittest"
)

const gone = `"deleted":true`

func TestTheOrderOfLinesAndTheirRepeatsChangeNothing(t *testing.T) {
	r, m := rand.New(rand.NewPCG(1, 2)), memoryOf(t)
	for range 60 {
		lines := []string{line("A", 1, 1), line("B", 1, 2), line("A", 2, 3), line("B", 2, 4, gone)}
		lines = append(lines, lines[r.IntN(4)])
		r.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		put(m, JournalPath, strings.Join(lines, "\n")+"\n") // of the same size, within one tick of the clock
		equal(t, answers(m), []string{"A2 at 3"})
		equal(t, notices(m), "")
	}
}

func TestTies(t *testing.T) {
	history := `"history":[{"timestamp":"2030-01-01T00:00:02.000Z"}]`
	for name, c := range map[string]struct {
		lines  []string
		live   []string
		hidden string
	}{
		"the later edit wins":           {[]string{line("A", 2, 9), line("A", 2, 3)}, []string{"A2 at 9"}, "A2 at 3"},
		"then the greater bytes":        {[]string{line("A", 2, 3, `"x":2`), strings.Replace(line("A", 2, 3), "at 3", "at 0", 1)}, []string{"A2 at 3"}, "A2 at 0"},
		"a tombstone beats an edit":     {[]string{line("A", 2, 9), line("A", 2, 3, gone)}, nil, "A2 at 9"},
		"two tombstones hide nothing":   {[]string{line("A", 1, 1), line("A", 2, 9, gone), line("A", 2, 3, gone)}, nil, ""},
		"a higher revision restores":    {[]string{line("A", 3, 1), line("A", 2, 3, gone)}, []string{"A3 at 1"}, ""},
		"two edits hide another's only": {[]string{line("A", 2, 2), line("A", 3, 3, history), line("A", 2, 9)}, []string{"A3 at 3"}, "A2 at 9"},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				slices.Reverse(c.lines)
				m, hidden := memoryOf(t, c.lines...), ""
				for _, d := range must(m.Show("A")).Hidden {
					hidden += d.Answer
				}
				equal(t, answers(m), c.live)
				equal(t, hidden, c.hidden)
				equal(t, strings.Contains(notices(m), "both revision 2"), c.hidden != "")
				if c.live == nil {
					must(m.Delete("A"))
				} else {
					must(m.Update(Edit{ID: "A"}))
				}
				equal(t, answers(m), c.live)
				equal(t, notices(m), "")
			}
		})
	}
}

func TestBranchesMergeInGit(t *testing.T) {
	repository := gittest.New(t)
	m := Open(repository, Options{})
	a, b := must(m.Log(Draft{Question: "Which queue?", Answer: "first"})).ID, must(m.Log(Draft{Question: "Tabs or spaces?", Answer: "tabs"})).ID
	gittest.Commit(t, repository, "Start")
	gittest.Run(t, repository, "checkout", "-q", "-b", "side")
	must(m.Update(Edit{ID: a, Answer: new("side's queue")}))
	must(m.Update(Edit{ID: b, Answer: new("spaces")}))
	must(m.Log(Draft{Question: "How long are logs kept?", Answer: "a month"}))
	gittest.Commit(t, repository, "Side")
	gittest.Run(t, repository, "checkout", "-q", "-")
	equal(t, answers(m), []string{"first", "tabs"})
	time.Sleep(2 * time.Millisecond)
	must(m.Update(Edit{ID: a, Answer: new("main's queue")}))
	must(m.Log(Draft{Question: "Who is on call?", Answer: "the rota says"}))
	gittest.Commit(t, repository, "Main")
	gittest.Run(t, repository, "merge", "--no-edit", "side")

	equal(t, answers(m), []string{"a month", "main's queue", "spaces", "the rota says"})
	equal(t, must(m.Show(a)).Hidden[0].Answer, "side's queue")
	equal(t, strings.Count(notices(m), "is hidden"), 1)
	equal(t, strings.Fields(gittest.Run(t, repository, "ls-files", ":!"+PagesPath)), []string{JournalPath, attributesPath})
	equal(t, contents(m, attributesPath), JournalPath+" merge=union\n")
}

func TestTwoBranchesThatEachStartAJournalMerge(t *testing.T) {
	repository := gittest.New(t)
	m := Open(repository, Options{})
	put(m, attributesPath, "*.png binary")
	gittest.Commit(t, repository, "Start")
	gittest.Run(t, repository, "checkout", "-q", "-b", "side")
	must(m.Log(Draft{Question: "Which queue?", Answer: "side"}))
	gittest.Commit(t, repository, "Side")
	gittest.Run(t, repository, "checkout", "-q", "-")
	must(m.Log(Draft{Question: "Who is on call?", Answer: "main"}))
	gittest.Commit(t, repository, "Main")
	gittest.Run(t, repository, "merge", "--no-edit", "side")
	equal(t, answers(m), []string{"main", "side"})
	equal(t, contents(m, attributesPath), "*.png binary\n"+JournalPath+" merge=union\n")
}

func TestALineThatCannotBeReadIsReportedAndHarmsNoOther(t *testing.T) {
	for bad, cause := range map[string]cause{
		line("B", 1, 1)[:30]: notJSON, "[1]": notOneALine, "{": notOneALine, line("B", 1, 1) + "\r" + line("C", 1, 1): notOneALine,
		line(strings.Repeat("b", 201), 1, 1): noID, line("B", 1, 1, `"x":"`+strings.Repeat("x", maxLineBytes)+`"`): tooLong,
		"null": noID, "=======": conflictMarker, "<<<<<<< HEAD": conflictMarker,
		line("B", 1, 1, `"tags":"a"`): wrongType, line("B", 1, 1, `"rev":7`): wrongType, line("B", 1, 1, "\"x\":\"caf\xe9\""): notUTF8,
		line(fakeToken, 1, 1): noID, `{"id":"A","rev":9}`: noText, line("B", 1, 1, `"format":2`): laterFormat,
	} {
		m := memoryOf(t)
		put(m, JournalPath, line("A", 1, 1)+"\n\n"+bad)
		want := JournalPath + ": line 3 is skipped: " + cause.String()
		equal(t, notices(m), want)
		must(m.Log(Draft{Question: "Next?", Answer: "readable"}))
		equal(t, answers(again(m)), []string{"A1 at 1", "readable"})
		equal(t, notices(again(m)), want)
	}
}

func TestAJournalAsEditorsSaveIt(t *testing.T) {
	m := memoryOf(t)
	put(m, JournalPath, "\ufeff"+line("A", 1, 1)+" \r\n\r\n\ufeff"+line("A", 1, 1)+"\n\t"+line("B", 1, 1))
	equal(t, answers(m), []string{"A1 at 1", "B1 at 1"})
	equal(t, notices(m), "")
	put(m, JournalPath, "\xff\xfe{\x00")
	refused(m.Log(Draft{Question: "a", Answer: "b"}))(t, "UTF-16")
}

func TestTheSampleOpensAndKeepsWhatIsUnknown(t *testing.T) {
	m := memoryOf(t)
	sample := string(must(os.ReadFile("testdata/journal-1.jsonl")))
	put(m, JournalPath, sample)
	equal(t, must(m.List(Selection{})).Total, 3)
	equal(t, must(m.List(Selection{Status: "draft"})).Total, 1)
	equal(t, notices(m), "")
	equal(t, must(m.Concerning([]string{"src/orders/queue.ts"}, 3))[0].Tags, []string{"orders", "queue"})
	equal(t, must(m.Update(Edit{ID: "5b1e", Priority: new("high")})).Rev, 2)
	added, kept := strings.CutPrefix(contents(m, JournalPath), sample)
	for _, part := range []string{`"reviewed":{"serial":12345678901234567890}`, `"result":"orphan"`, `"technologies":["rabbitmq"]`, `"name":"build"`, `"action":"created"`} {
		equal(t, kept && strings.Contains(added, part), true)
	}
}

// everyAnswer asks all that can be asked.
func everyAnswer(m *Memory) string {
	brought, cited := must(m.Concerning([]string{"src/f1.go"}, 3)), m.Citer()("shop", "Cap")
	return fmt.Sprint(brought, cited, string(must(json.Marshal([]any{
		must(m.List(Selection{})), must(m.Search(Query{Text: "about t1 d3 ~1"})), must(m.Search(Query{Text: "at 7", Mode: Keyword})), must(m.QuickContext("")),
	}))))
}

func TestNoCacheChangesAnAnswer(t *testing.T) {
	r, m := rand.New(rand.NewPCG(3, 4)), memoryOf(t)
	m.Embedder = new(dial)
	var lines []string
	for step := range 80 {
		more := []string{fmt.Sprintf(`"tags":["t%d"],"files":["src/f%d.go"],"constraints":["Cap"]`, r.IntN(3), r.IntN(3))}
		if r.IntN(6) == 0 {
			more = []string{gone}
		}
		next := strings.Replace(line(fmt.Sprint("d", r.IntN(9)), r.IntN(4), step, more...), `","rev"`, fmt.Sprintf(` ~0.%d","rev"`, r.IntN(10)), 1)
		lines = append(lines, next)
		switch r.IntN(8) {
		case 0:
			r.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		case 1:
			lines = lines[:1+r.IntN(len(lines))]
		case 2:
			lines = append(lines, next[:r.IntN(len(next))])
		}
		put(m, JournalPath, strings.Join(lines, "\n")+"\n"[:r.IntN(2)])
		fresh := memoryOf(t, lines...)
		fresh.Embedder = new(dial)
		want := everyAnswer(fresh)
		equal(t, everyAnswer(again(m)), want)
		equal(t, everyAnswer(m), want)

		name := []string{indexPath, vectorsPath}[r.IntN(2)]
		cache, _ := os.ReadFile(filepath.Join(m.root, name))
		cache = append(cache, 0)
		if r.IntN(3) == 0 {
			cache = cache[:r.IntN(len(cache))]
		} else {
			cache[r.IntN(len(cache))] ^= 1 << r.IntN(8)
		}
		put(m, name, string(cache))
		put(m, folder+"/decisions.json", `[{"id":"stale","question":"About t1","answer":"stale"}]`)
		equal(t, everyAnswer(again(m)), want)
	}
	must(0, os.Remove(filepath.Join(m.root, JournalPath)))
	equal(t, answers(m), nil)
}

func TestAnEditThatKeepsTheSizeAndTheTimeIsSeen(t *testing.T) {
	m := memoryOf(t, line("A", 1, 1), line("B", 1, 1))
	path := filepath.Join(m.root, JournalPath)
	for answers(m); !m.index.Trusted; answers(m) {
		time.Sleep(10 * time.Millisecond)
	}
	was := must(os.Stat(path)).ModTime()
	put(m, JournalPath, line("A", 1, 1)+"\n"+line("A", 2, 1)+"\n")
	must(0, os.Chtimes(path, was, was))
	equal(t, answers(again(m)), []string{"A2 at 1"})
}

func TestALinkIsNeverWrittenThrough(t *testing.T) {
	for _, name := range []string{folder, JournalPath, cacheFolder, lockPath, attributesPath} {
		m, outside := memoryOf(t), t.TempDir()
		target := filepath.Join(outside, "file")
		if name == folder || name == cacheFolder {
			target = outside
		}
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(m.root, name)), 0o700))
		must(0, os.Symlink(target, filepath.Join(m.root, name)))
		refused(m.Log(Draft{Question: "a", Answer: "b"}))(t, "cannot")
		equal(t, len(must(os.ReadDir(outside))), 0)
	}
}

func FuzzJournal(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/journal-1.jsonl")))
	f.Add([]byte(line("A", 2, 1) + "\n" + line("A", 2, 2, gone) + "\n" + line("B", 1, 1, `"files":["a/../b","/"]`)))
	f.Fuzz(func(t *testing.T, journal []byte) {
		whole := (*index)(nil).updated("/", journal)
		grown := (*index)(nil).updated("/", journal[:len(journal)/2]).updated("/", journal)
		for i, a := range whole.arrays() {
			if !slices.Equal(a.bytes(), grown.arrays()[i].bytes()) || !whole.fits() {
				t.Fatalf("array %d differs when the journal is read in two parts", i)
			}
		}
	})
}

// JavaScript cuts a text by code units, and writes what is left of an emoji as an escape.
func TestHalfACharacterLosesNoDecision(t *testing.T) {
	m := memoryOf(t, `{"id":"A","question":"q","answer":"cut \ud83d","note":"\ud83d","serial":12345678901234567890,"rev":1}`)
	equal(t, answers(m), []string{"cut \ufffd"})
	equal(t, must(m.Update(Edit{ID: "A", Priority: new("low")})).Rev, 2)
	equal(t, strings.Count(contents(m, JournalPath), "12345678901234567890"), 2)
}

func TestAWriteThatIsCutShortSupersedesNothing(t *testing.T) {
	m := memoryOf(t, line("A", 1, 1))
	must(m.Log(Draft{Question: "Anew?", Answer: "yes", Links: Links{Supersedes: []string{"A"}}}))
	journal := contents(m, JournalPath)
	put(m, JournalPath, journal[:len(journal)-20])
	equal(t, must(m.List(Selection{Status: Active})).Total, 2)
}

func TestSettlingKeepsTheLinksOfBothEdits(t *testing.T) {
	m := memoryOf(t, line("A", 2, 9, `"relationships":{"relatedTo":["B"]}`), line("A", 2, 3, `"status":"superseded","relationships":{"relatedTo":["C"],"supersededBy":["D"]}`))
	equal(t, must(m.Update(Edit{ID: "A"})).Notices, []string{JournalPath + ": this sets aside the edit on line 2, which a merge had hidden"})
	d := must(m.Show("A")).Decision
	equal(t, []any{d.Answer, d.Status, d.Relationships.RelatedTo, d.Relationships.SupersededBy}, []any{"A2 at 9", Superseded, []string{"B", "C"}, []string{"D"}})
	equal(t, notices(m), "")
}
