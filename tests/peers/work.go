package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// measureWork times an edit and a briefing beside the Doctor, which each of them calls.
func measureWork(b *bench) {
	program := b.build("../../cmd/continuum")
	for _, records := range []int{1, 200, 2000} {
		root := filepath.Join(b.folder, fmt.Sprint("memory", records))
		git := func(words string) {
			process{args: append([]string{"git", "-C", root, "-c", "user.name=Peers", "-c", "user.email=peers@example.com", "-c", "gc.auto=0"}, strings.Fields(words)...)}.run(nil)
		}
		repo := func(words, want string) process {
			return process{args: append(append([]string{program, "repo"}, strings.Fields(words)...), "--root", root), want: want}
		}
		check(os.Mkdir(root, 0o700))
		git("init --initial-branch=task/0")
		repo("init", "Copied").run(nil)
		repo("work new t0 --id WORK-20300101000000-t0 --owned-path src/t0", "active").run(nil)
		first := string(must(os.ReadFile(filepath.Join(root, "zettelkasten/work/WORK-20300101000000-t0.md"))))
		for i := 1; i < records; i++ {
			text := strings.NewReplacer("t0", fmt.Sprint("t", i), "task/0", fmt.Sprint("task/", i)).Replace(first)
			check(os.WriteFile(filepath.Join(root, fmt.Sprintf("zettelkasten/work/WORK-20300101000000-t%d.md", i)), []byte(text), 0o600))
		}
		for i := range 10 * records {
			text := strings.Repeat("A line of a note, as long as most are, and with nothing to find in it.\n", 30) + "See [[workflow]].\n"
			check(os.WriteFile(filepath.Join(root, fmt.Sprintf("zettelkasten/note-%d.md", i)), []byte(text), 0o600))
		}
		git("add .")
		git("commit --message Start")

		step := 0
		checkpoint := &side{name: "checkpoint", run: func() {
			step++ // or there would be nothing to write
			repo(fmt.Sprint("work checkpoint --validation v --next-action n --completed-step ", step), "next_action: n").run(nil)
		}}
		resume, doctor := repo("work resume", "next_action").side("resume"), repo("doctor --strict", "PASS").side("repo doctor")
		b.race(1, checkpoint, resume, doctor)
		b.report(fmt.Sprint("checkpoint, ", records), checkpoint, doctor, 0)
		b.report(fmt.Sprint("resume, ", records), resume, doctor, 0)
	}
}
