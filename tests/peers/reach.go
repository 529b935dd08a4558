package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const sharedModels = "../../../shared/reach"

// measureReach sets continuum reach beside SPIN. -workload takes the names of the cases.
func measureReach(b *bench) {
	continuum := b.build("../../cmd/continuum")
	for _, model := range []string{sharedModels + "/economy", sharedModels + "/quests", "testdata/caravan", "testdata/heist"} {
		if _, err := os.Stat(model + ".pi"); err != nil {
			fmt.Println(model + ".pi is not here")
		} else if chosen(b.workloads, filepath.Base(model)) {
			b.exploreBesideSPIN(continuum, must(filepath.Abs(model)))
		}
	}
	if chosen(b.workloads, "near") {
		b.nearGoal(continuum)
	}
	if chosen(b.workloads, "saves") {
		b.manySaves(continuum)
	}
}

// inTurns is race for sides that take seconds.
func inTurns(rounds int, sides ...*side) {
	for range rounds {
		for _, s := range sides {
			start := time.Now()
			s.run()
			s.best = min(cmp.Or(s.best, math.Inf(1)), float64(time.Since(start)))
		}
	}
}

// spin returns a side that generates and compiles a verifier, and the verifier's path.
func (b *bench) spin(model, mode string, flags ...string) (*side, string) {
	return &side{run: func() {
		for _, args := range [][]string{{"spin", "-a", model}, append([]string{"gcc", "-O2", "-w", "-DNOREDUCE", "-DSAFETY", "-o", mode, "pan.c"}, flags...)} {
			command := exec.Command(args[0], args[1:]...)
			command.Dir, command.Stderr = b.folder, os.Stderr
			check(command.Run())
		}
	}}, filepath.Join(b.folder, mode)
}

func (b *bench) exploreBesideSPIN(continuum, model string) {
	name := filepath.Base(model)
	ours := process{args: []string{continuum, "reach", model + ".pi", "--explore", "--format", "json"}, want: `"exhausted":true`}
	report, _ := exec.Command(ours.args[0], ours.args[1:]...).Output() // a goal may be unreachable
	stored := " " + string(regexp.MustCompile(`"states":(\d+)`).FindSubmatch(report)[1]) + " states, stored"
	buildBFS, bfsPath := b.spin(model+".pml", "bfs", "-DBFS")
	buildDFS, dfsPath := b.spin(model+".pml", "dfs")
	bfs, dfs := process{args: []string{bfsPath, "-w22"}, want: stored}, process{args: []string{dfsPath, "-w22", "-m20000"}, want: stored}
	oneCore := ours
	oneCore.env = []string{"GOMAXPROCS=1"}
	var peakBFS float64
	us, alone, searchDFS := ours.side(""), oneCore.side(""), dfs.side("SPIN DFS")
	searchBFS := &side{name: "SPIN BFS", run: func() { peakBFS = bfs.peakMegabytes() }}
	inTurns(1, buildBFS, searchBFS) // by far the slower mode
	inTurns(3, buildDFS, us, searchDFS, alone)

	whole := fastest([]*side{{name: "SPIN BFS", best: buildBFS.best + searchBFS.best}, {name: "SPIN DFS", best: buildDFS.best + searchDFS.best}})
	search := fastest([]*side{searchBFS, searchDFS})
	b.report(name+", end to end", us, whole, 3)
	b.report("  its search alone", us, search, 2)
	b.report("  the same, on one core", alone, search, 0)
	peak, leanest := ours.peakMegabytes(), min(peakBFS, dfs.peakMegabytes())
	b.row("  peak memory", fmt.Sprintf("%.0f MB", peak), "SPIN's leaner mode", fmt.Sprintf("%.0f MB", leanest), fmt.Sprintf("%.2fx", leanest/peak), outcome("1x", peak <= leanest))
}

const policyHead = "domain d { audit_interval: 1 day }\narbiter A { never_acceptable: [] }\n"

// nearGoal asks for a goal six moves into a lock with nine dials.
func (b *bench) nearGoal(continuum string) {
	var fields, transitions, variables, steps string
	for i := range 9 {
		fields += fmt.Sprintf("d%d: integer(0 .. 9) = 0\n", i)
		transitions += fmt.Sprintf("transition Turn%d { effect: d%[1]d = (d%[1]d + 1) %% 10 }\n", i)
		variables += fmt.Sprintf("byte d%d;\n", i)
		steps += fmt.Sprintf(":: d_step { d%d = (d%[1]d + 1) %% 10 }\n", i)
	}
	policy := policyHead + "entity Lock {" + fields + "}\nregistry Dials { entity: Lock coverage: complete\n" + transitions + "goal Open: d0 == 2 and d8 == 4 }"
	twin := variables + "active proctype lock() { end: do\n" + steps + ":: d_step { d0 == 2 && d8 == 4 -> assert(false) }\nod }"
	build, verifier := b.spin(b.write("lock.pml", []byte(twin)), "lock", "-DBFS")
	ours := process{args: []string{continuum, "reach", b.write("lock.pi", []byte(policy))}, want: "reachable in 6 steps"}.side("")
	theirs := &side{name: "SPIN BFS", run: func() {
		build.run()
		command := exec.Command(verifier, "-w22")
		command.Dir = b.folder
		if !bytes.Contains(must(command.Output()), []byte("assertion violated")) { // it writes a trail where it runs
			panic("SPIN did not reach the goal")
		}
	}}
	inTurns(3, ours, theirs)
	b.report("near goal, 10^9 states", ours, theirs, 0)
}

// manySaves checks random states of a game's last eleven days, most of which play never reaches,
// beside exploring it once.
func (b *bench) manySaves(continuum string) {
	const count = 100_000
	game := string(must(os.ReadFile("testdata/caravan.pi")))
	policy := b.write("saves.pi", []byte(game+`constraint Winnable { priority: high  on_violation: flag  rule: Trader must keep Caravan.Guildmaster reachable }
		enforce { entity: Trader  constraints: [Winnable] }`))
	var saves strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		fmt.Fprintf(&saves, `{"trigger_type": "event", "entity": "Trader", "fired": {"Gift": %d}, "entity_state": `+
			`{"day": %d, "town": %d, "gold": %d, "spice": %d, "cloth": %d, "water": %d, "guard": %t, "permit": %t}}`+"\n", random.IntN(3),
			30+random.IntN(11), random.IntN(4), random.IntN(161), random.IntN(5), random.IntN(4), random.IntN(4), random.IntN(2) == 0, random.IntN(2) == 0)
	}
	ours := process{args: []string{continuum, "check", policy, "--quiet", b.write("saves.jsonl", []byte(saves.String()))}, want: "failed, 0 undecided"}.side("")
	once := process{args: []string{continuum, "reach", policy, "Guildmaster", "--explore"}, want: "all that can be reached"}.side("one exploration")
	inTurns(3, ours, once)
	b.report("100,000 saves", ours, once, 0)
}
