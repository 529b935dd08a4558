package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"continuum/adapters/internal/decisions"
	"continuum/adapters/minilm"
	"continuum/adapters/peers/workload"
)

const decisionQuery, shortQuery = "why did we choose postgres for the orders cache", "postgres cache"

// writeJournal writes lines of about 1 KB, with words of Zipf's frequencies. The query's words are among the commonest.
func writeJournal(root string, count int) {
	r := rand.New(rand.NewPCG(1, 2))
	common, zipf := strings.Fields("the a of to for we and in "+decisionQuery), rand.NewZipf(r, 1.1, 2, 20_000)
	words := func(n int) string {
		text := make([]string, n)
		for i := range text {
			if rank := zipf.Uint64(); rank < uint64(len(common)) {
				text[i] = common[rank]
			} else {
				text[i] = fmt.Sprintf("word%d", rank)
			}
		}
		return strings.Join(text, " ")
	}
	var journal bytes.Buffer
	for i := range count {
		at := time.Unix(1.8e9+int64(i)*600, 0).UTC().Format(time.RFC3339)
		fmt.Fprintf(&journal, `{"id":"%08x-0000-4000-8000-%012x","question":%q,"answer":%q,"timestamp":%q,"tags":[%q,%q],"files":["src/part%d/file%d.go"],"status":"active",`+
			`"priority":"medium","relationships":{"supersedes":[],"supersededBy":[],"relatedTo":[],"causes":[],"causedBy":[]},"metadata":{"source":"cli","status":"active"},`+
			`"commitHashes":[],"history":[{"timestamp":%[5]q,"action":"created"}],"provenance":{"source":"cli","timestamp":%[5]q},"rev":1,"ts":%[5]q}`+"\n",
			r.Uint32(), i, words(10), words(70), at, words(1), words(1), i%40, i%400)
	}
	check(os.MkdirAll(filepath.Join(root, ".continuity"), 0o700))
	check(os.WriteFile(filepath.Join(root, decisions.JournalPath), journal.Bytes(), 0o600))
	time.Sleep(50 * time.Millisecond) // a journal that has only just changed is read whole
}

// queryOnly embeds the query with the model. Embedding a journal takes minutes and is not what is
// timed, so each decision gets a made-up vector, near enough the query's that all must be ranked.
type queryOnly struct {
	model *minilm.Model
	query []float32
}

func (q queryOnly) Embed(texts []string) ([][]float32, error) {
	if texts[0] == decisionQuery || texts[0] == shortQuery {
		return q.model.Embed(texts)
	}
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		cosine := 0.4 + rand.Float64()/2
		for _, x := range q.query {
			vectors[i] = append(vectors[i], float32(cosine*float64(x)+rand.NormFloat64()*math.Sqrt((1-cosine*cosine)/minilm.Dimensions)))
		}
	}
	return vectors, nil
}

// measureDecisions states each target, "at most n times as long", as a ratio of 1/n.
func measureDecisions(b *bench) {
	w, model, here := workload.Small(), must(minilm.Open()), must(os.Getwd())
	ours := b.build("../../cmd/continuum")
	cold := process{want: "RESOLUTION TRACE", args: []string{ours, "check", b.write("small.pi", w.Policy()), b.write("snapshot.json", w.Pool()[0])}}
	defer os.Chdir(here) //nolint:errcheck // it was there a moment ago
	for _, count := range []int{4000, 40_000} {
		root, scale := must(os.MkdirTemp(b.folder, "project")), float64(count)/4000
		writeJournal(root, count)
		check(os.Chdir(root))
		memory := decisions.Open(root, decisions.Options{Embedder: queryOnly{model, must(model.Embed([]string{decisionQuery}))[0]}})
		search := func() {
			must(decisions.Screen("search_decisions", decisions.Query{Text: decisionQuery}, memory.Search))
		}
		search()
		compare := func(name string, ours, theirs *side, times float64) {
			b.race(1, ours, theirs)
			b.report(fmt.Sprintf("%s, %d", name, count), ours, theirs, 1/times)
		}
		compare("warm search", &side{name: "Continuum", run: search}, &side{name: "embedding its query", run: func() { must(model.Embed([]string{decisionQuery})) }}, 2*scale)
		keywords := process{want: "10 of ", args: []string{ours, "decision", "search", decisionQuery, "--mode", "keyword"}}
		compare("cold keywords", keywords.side("Continuum"), cold.side("a cold check"), 3*scale)
		short := func() { must(decisions.Screen("search_decisions", decisions.Query{Text: shortQuery}, memory.Search)) }
		compare("two words", &side{name: "Continuum", run: short}, &side{name: "embedding its query", run: func() { must(model.Embed([]string{shortQuery})) }}, 2*scale)

		process{args: []string{ours, "init", "agent"}}.run(nil)
		event := b.write("edit.json", fmt.Appendf(nil, `{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": %q, "tool_name": "Write",
			"tool_input": {"file_path": "src/part7/file7.go", "content": ""}}`, root))
		hook := []string{ours, "hook", "claude", "agent.pi"}
		compare("hook", process{args: hook, stdin: event, want: "recorded decisions"}.side("Continuum"),
			process{args: append(hook, "--decisions", "0"), stdin: event}.side("bringing none"), 1.25)
	}
}
