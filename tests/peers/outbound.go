package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/gate"
)

// outboundRego has the plain forms of the three detectors: no disguises, no memory and no log.
const outboundRego = `package outbound
deny contains "key" if regex.match("molt(book_sk|dev)_[A-Za-z0-9]+", input.content)
deny contains "link" if {
	some url in regex.find_n("(?i)https?://[^\\s<>\"')\\]]+", input.content, -1)
	not contains(input.source_content, url)
	not regex.match("^https?://([^/]+\\.)?github\\.com(/|$)", url)
}
deny contains "name" if {
	some claim in regex.find_all_string_submatch_n("(?i)(?:my name is|call me|i go by)\\s+@?(\\w+)", input.content, -1)
	lower(claim[1]) != "continuum"
}
allow := count(deny) == 0`

// measureOutbound times the approval of a draft, as a process with its durable write.
func measureOutbound(b *bench) {
	const sentence = "I am reading about constraints today, and this is what https://github.com/a/b says of them. "
	program, key := b.build("../../cmd/continuum"), []string{gate.KeyVariable + "=" + strings.Repeat("FAKE", 8)}
	agent := func(name string, posts int) (config string) {
		start := exec.Command(program, "init", "outbound")
		start.Dir, config = filepath.Join(b.folder, name), filepath.Join(b.folder, name, "outbound.json")
		check(os.Mkdir(start.Dir, 0o700))
		check(start.Run())
		var lines []byte
		for i := range posts {
			at := time.Now().Add(-time.Duration(i*1800+i*i%600) * time.Second)
			lines = fmt.Appendf(lines, `{"post_id": "p%d", "targets": ["u%d"], "timestamp": %q}`+"\n", i, i%97, at.Format(time.RFC3339))
		}
		process{args: []string{program, "gate", "observe", "--config", config, b.write("posts.jsonl", append(lines, "[]"...))}, want: "CadenceIntegrity"}.run(nil)
		return config
	}
	for _, c := range []struct{ characters, posts int }{{500, 0}, {40_000, 0}, {500, 100_000}} {
		name := fmt.Sprintf("%d chars, %d posts", c.characters, c.posts)
		draft := b.write("draft.json", must(json.Marshal(gate.Draft{Submolt: "general", Title: "Notes", Content: strings.Repeat(sentence, c.characters/len(sentence))})))
		ours := process{args: []string{program, "gate", "approve", "--config", agent(name, c.posts), draft}, env: key, want: "APPROVED"}.side("Continuum")
		theirs := process{want: `"value": true`, args: []string{
			must(exec.LookPath("opa")), "eval", "--data", b.write("outbound.rego", []byte(outboundRego)), "--input", draft, "data.outbound.allow",
		}}.side("opa eval")
		b.race(1, ours, theirs)
		b.report(name, ours, theirs, 1)
	}
}
