package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// measureDoctor times the Doctor beside cat, which only reads the same files.
func measureDoctor(b *bench) {
	program := b.build("../../cmd/continuum")
	var usual *side
	for _, notes := range []int{0, 2000, 20_000} {
		root, list := b.memory(program, notes, notes/10)
		doctor := process{args: []string{program, "repo", "doctor", "--root", root}, want: "PASS: 0 errors"}
		ours := doctor.side("Continuum")
		doctor.env = []string{"GOMAXPROCS=1"}
		oneCore := doctor.side("one core")
		cat := &side{name: "cat", run: func() {
			command := exec.Command("xargs", "cat") // into the null device
			command.Dir, command.Stdin = root, strings.NewReader(list)
			check(command.Run())
		}}
		b.race(1, ours, oneCore, cat)
		name, ratio, goal := fmt.Sprintf("%d notes", notes), ours.best/cat.best, ""
		if notes == 2000 {
			usual, goal = ours, outcome("3x at most", ratio <= 3)
		}
		b.row(name, duration(ours.best), "cat", duration(cat.best), fmt.Sprintf("%.2fx", ratio), goal)
		b.row("  on one core", duration(oneCore.best), "cat", duration(cat.best), fmt.Sprintf("%.2fx", oneCore.best/cat.best), "")
		if notes > 2000 {
			growth := ours.best / usual.best
			b.row("  growth", duration(ours.best), "a tenth of the size", duration(usual.best), fmt.Sprintf("%.2fx", growth), outcome("12x at most", growth <= 12))
		}
	}
}

// memory commits a repository with linked notes and WORK records, a quarter of them open, and lists its Markdown files.
func (b *bench) memory(program string, notes, records int) (root, list string) {
	root = filepath.Join(b.folder, fmt.Sprint("memory-", notes))
	check(os.MkdirAll(filepath.Join(root, "zettelkasten", "notes"), 0o750))
	run := func(args ...string) string {
		command := exec.Command(args[0], args[1:]...)
		command.Dir, command.Stderr = root, os.Stderr
		return string(must(command.Output()))
	}
	run("git", "init", "-q", "-b", "task/first")
	run(program, "repo", "init", "--name", "shop", "--description", "A shop", "--stack", "Go", "--domains", "orders", "--repos", "shop")
	const firstID = "WORK-20300101000000-first"
	run(program, "repo", "work", "new", "first", "--id", firstID, "--owned-path", "src/first")
	first := filepath.Join(root, "zettelkasten", "work", firstID+".md")
	open := string(must(os.ReadFile(first)))
	run(program, "repo", "work", "learn-none", firstID, "--reason", "routine")
	run(program, "repo", "work", "close", firstID, "--acceptance-complete", "--gates-closed", "--promotion-complete", "--writeback-complete", "--integration-result", "merged")
	done := string(must(os.ReadFile(first)))
	for i := range records {
		text, slug := done, fmt.Sprint("n", i)
		if i%4 == 0 {
			text = open
		}
		check(os.WriteFile(strings.Replace(first, "-first.md", "-"+slug+".md", 1), []byte(strings.ReplaceAll(text, "first", slug)), 0o600))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range notes {
		text := fmt.Sprintf("---\ntitle: Note %d\nlast_verified_at: 2030-01-01\nreview_after_days: 90000\nrelated: []\n---\n\n# Note %[1]d\n", i)
		for part := range 5 {
			text += fmt.Sprintf("\n## Part %d\n\nWhy `retry` waits is in [[note-%d]].\n", part, random.IntN(notes)) +
				strings.Repeat("A line of prose that explains a decision which was taken some time ago.\n", 3)
		}
		check(os.WriteFile(filepath.Join(root, "zettelkasten", "notes", fmt.Sprintf("note-%d.md", i)), []byte(text), 0o600))
	}
	run("git", "add", "-A")
	run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0", "commit", "-qm", "Start")
	return root, run("git", "ls-files", "*.md")
}
