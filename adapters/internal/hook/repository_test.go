package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"continuum/adapters/govern"
	"continuum/tests/gittest"
)

func TestTestsVouchForWhatTheFilesHeld(t *testing.T) {
	trial := newTrial(t)
	root := trial.place.Root
	write(t, "README.md", "edited")
	write(t, "src/new.go", "new")
	trial.expect(govern.Deny, "git push")
	trial.expect(govern.Allow, "git push --dry-run", `go test ./... && git commit -am "$(date)" && git push`, `./notify.sh "git push failed"`)
	trial.succeed("pnpm --filter web test", func() { write(t, "coverage.out", "made by the tests") })
	trial.expect(govern.Allow, "git push", "docker ps && git push", "npm run lint && git add src && git commit -m x && git push origin HEAD:topic")
	trial.expect(govern.Deny, "git add -A && git commit -m x && git push", "./generate && git push", "git pull && git push")

	gittest.Run(t, root, "add", "README.md", "src")
	gittest.Run(t, root, "commit", "-qm", "What was tested")
	trial.expect(govern.Allow, "git push -u origin work")

	write(t, "src/new.go", "changed by a person, with no call")
	trial.expect(govern.Deny, "git push")
	write(t, "src/new.go", "new")
	trial.expect(govern.Allow, "git push")

	trial.succeed("sed -i s/a/b/ README.md && make -j 4 test", func() { write(t, "README.md", "second") })
	trial.expect(govern.Allow, "git push")
	trial.succeed("sed -i s/b/c/ README.md && make test", func() {
		write(t, "README.md", "third")
		write(t, "src/main.go", "by another call")
	})
	trial.expect(govern.Deny, "git push")
	for _, command := range []string{"go test ./... | tail", "go test ./... || true", "pytest --collect-only", "make -n test", "go test &", "pnpm --silent add test", "mvn package -DskipTests",
		"make -i test", "mvn -fn test", "mvn test -Dmaven.test.failure.ignore=true", "pytest -V", "jest --clearCache"} {
		trial.succeed(command, nil)
		trial.expect(govern.Deny, "git push # after "+command)
	}
}

func TestOnlyThePolicysTestCommandsCount(t *testing.T) {
	root := committed(t)
	write(t, "agent.pi", strings.Replace(read(t, "agent.pi"), "test_commands = []", `test_commands = ["./scripts/verify.sh"]`, 1))
	trial := trialOf(t, root)
	trial.succeed("go test ./...", nil)
	trial.expect(govern.Deny, "git push")
	trial.succeed("scripts/verify.sh -v", nil)
	trial.expect(govern.Allow, "git push")
}

func TestEachWorktreeIsTheRepositoryAndHasItsOwnTests(t *testing.T) {
	trial := newTrial(t)
	root := trial.place.Root
	trial.expect(govern.Allow, "git worktree add ../beside")
	trial.expect(govern.Deny, "git worktree add ~/.config/x")
	trial.succeed("go test ./...", nil)
	for branch, dir := range map[string]string{"nested": root + "/.claude/worktrees/w", "beside": filepath.Dir(root) + "/beside"} {
		gittest.Run(t, root, "worktree", "add", "-q", dir, "-b", branch)
		write(t, dir+"/README.md", branch)
		trial.expect(govern.Allow, "touch "+dir+"/src/a.go", "git worktree remove "+dir, "cd "+dir+" && git commit -am x")
		trial.expect(govern.Ask, "git worktree remove --force "+dir, "rm "+dir+"/README.md")
		trial.expect(govern.Deny, "touch "+dir+"/.github/workflows/ci.yml", "touch "+dir+"/agent.pi",
			"git -C "+dir+" push", "git push origin "+branch, "go test ./... && git push origin "+branch, "go test ./... && cd "+dir+" && git push")
		trial.succeed("cd "+dir+" && go test ./...", nil)
		trial.expect(govern.Allow, "git -C "+dir+" push", "git push origin "+branch)
	}
	write(t, ".git/worktrees/forged/gitdir", "/etc/.git\n")
	trial.expect(govern.Deny, "touch /etc/hosts")
}

func TestOnlyWhatCannotBeRecoveredNeedsAPerson(t *testing.T) {
	trial := newTrial(t)
	root := trial.place.Root
	discards := []string{"git reset --hard", "git checkout -- .", "git restore src", "git checkout -f main", "rm -rf src", "git rm -f src/main.go", ": > src/main.go", "mv src x && rm -r x",
		"git reset --har", "git checkout --forc main", "echo > src/main.go", "printf '' > src/main.go", "git show HEAD:src/main.go > src/main.go"}
	for _, file := range []string{"dist/app.js", "node_modules/a/index.js", "src/__pycache__/a.pyc", "local.db"} {
		write(t, file, "ignored")
	}
	trial.expect(govern.Allow, append(discards, "git clean -fd", "rm -rf dist node_modules missing", "git branch -D main", "git checkout -B new")...)
	trial.expect(govern.Ask, "rm local.db", "rm .env", "git branch -D unknown", "git stash drop", "git stash pop && git reset --hard", "git -C missing reset --hard", "rm -rf .git/objects")

	write(t, "src/main.go", "a day of work")
	write(t, "notes/draft.md", "never committed")
	trial.expect(govern.Ask, append(discards, "git clean -fd", "rm -r notes", "find . -name '*.md' -delete", "direnv exec . rm -rf src", "unheard-of --flag rm -rf src")...)
	trial.expect(govern.Allow, "git restore README.md", "git restore --staged src", "git clean -n", "git clean -fd docs", "git reset --soft HEAD", "echo new > src/main.go")

	gittest.Commit(t, root, "Only on this branch")
	trial.expect(govern.Ask, "git reset --hard HEAD~1", "git reset --hard origin/main", "git checkout main && git branch -D work")
	gittest.Run(t, root, "branch", "backup")
	trial.expect(govern.Allow, "git reset --hard HEAD~1", "git branch -D backup")
	trial.expect(govern.Ask, "git branch -D backup work")
}

func TestASessionMayDeleteWhatItMade(t *testing.T) {
	trial := newTrial(t)
	trial.session = "one"
	write(t, "theirs.py", "a person's")
	for _, file := range []string{"repro.py", "edited.py", "theirs.py"} {
		trial.succeed("echo x > "+file, func() { write(t, file, "x") })
	}
	trial.succeed("mkdir scratch && docker run -d --name pg postgres", func() { write(t, "scratch/out.txt", "x") })
	write(t, "edited.py", "since changed by a person")
	trial.expect(govern.Allow, "rm repro.py", "rm -r scratch", "docker rm -f pg")
	trial.expect(govern.Ask, "rm theirs.py", "rm edited.py", "docker rm -f other")

	trial.succeed("mv theirs.py scratch/", func() {
		if err := os.Rename("theirs.py", "scratch/theirs.py"); err != nil {
			t.Fatal(err)
		}
	})
	trial.expect(govern.Ask, "rm -r scratch")
	trial.session = "another"
	trial.expect(govern.Ask, "rm repro.py")
}

func TestAScriptThatTheSessionWroteIsFollowed(t *testing.T) {
	trial := newTrial(t)
	trial.session = "one"
	write(t, "src/main.go", "a day of work")
	for file, script := range map[string]string{
		"tidy.sh":   "cd \"$(dirname \"$0\")\"\nrm -rf \"$1\"\n",
		"ship.sh":   "git push\n",
		"test.sh":   "set -e\n$LINTER\ngo test ./...\necho passed\n",
		"report.py": "#!/usr/bin/env python3\nreboot\n",
	} {
		trial.succeed("touch "+file, func() { write(t, file, script) })
	}
	trial.expect(govern.Ask, "bash tidy.sh src", "./tidy.sh src")
	trial.expect(govern.Allow, "./tidy.sh dist", "cat tidy.sh", "./report.py")
	trial.expect(govern.Deny, "sh ship.sh")
	trial.succeed("./test.sh", nil)
	trial.expect(govern.Allow, "git push")
}
