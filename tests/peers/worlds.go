package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// measureWorlds sets continuum reach beside the planner Fast Downward, on generated
// worlds of items. The python3 on PATH must have the package up-fast-downward.
func measureWorlds(b *bench) {
	generator := sharedModels + "/worlds/generate.py"
	if _, err := os.Stat(generator); err != nil {
		fmt.Println(generator + " is not here")
		return
	}
	const findPackage = "import importlib.util; print(importlib.util.find_spec('up_fast_downward').submodule_search_locations[0])"
	installed, err := exec.Command("python3", "-c", findPackage).Output()
	if err != nil {
		fmt.Println("python3 does not have up-fast-downward")
		return
	}
	planner, continuum := filepath.Join(strings.TrimSpace(string(installed)), "downward", "fast-downward.py"), b.build("../../cmd/continuum")
	for _, pickups := range []string{"40", "100", "150"} {
		if !chosen(b.workloads, pickups) {
			continue
		}
		stem := filepath.Join(b.folder, "world"+pickups)
		check(exec.Command("python3", generator, stem, "--seed", "7", "--pickups", pickups).Run())
		ours := process{args: []string{continuum, "reach", stem + ".pi"}, want: "Win is reachable"}.side("")
		locks := process{args: []string{continuum, "reach", stem + ".pi", "--explore"}, want: "Soft locks: none."}.side("")
		theirs := process{args: []string{
			"python3", planner, "--alias", "lama-first", "--plan-file", stem + ".plan", "--sas-file", stem + ".sas", stem + ".domain.pddl", stem + ".problem.pddl",
		}, want: "Solution found"}.side("Fast Downward")
		inTurns(3, ours, locks, theirs)
		b.report(pickups+" pickups", ours, theirs, 5)
		b.report("  with soft locks excluded", locks, theirs, 0)
	}
}
