// Peers times Continuum beside expr, cel-go, cedar-go and OPA on the same rules,
// and prints the ratios. Run it from its own directory:
//
//	go run . [-measure bytes,decoded] [-workload small] [-all] [-profile cpu.out]
//
// A new measure is a file of its own, and a line in measures.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"slices"
	"strings"

	"continuum/adapters/peers/workload"
)

// A measure prints one or more rows.
type measure struct {
	name string
	run  func(*bench)
}

func measures() []measure {
	return []measure{
		{"bytes", eachWorkload(measureBytes)},
		{"shuffled", eachWorkload(measureShuffled)},
		{"jx", eachWorkload(measureJX)},
		{"decoded", eachWorkload(measureDecoded)},
		{"trace", eachWorkload(measureTrace)},
		{"stream", measureStream},
		{"cold", measureCold},
		{"manifests", measureManifests},
		{"compile", measureCompile},
		{"tools", measureTools},
		{"test", measureTests},
		{"mcp", measureMCP},
		{"proxy", measureProxy},
		{"outbound", measureOutbound},
		{"serve", measureServe},
		{"pages", measurePages},
		{"hook", measureHook},
		{"reach", measureReach},
		{"worlds", measureWorlds},
		{"evidence", measureEvidence},
		{"durable", measureDurable},
		{"growth", measureGrowth},
		{"doctor", measureDoctor},
		{"decisions", measureDecisions},
		{"schedule", measureSchedule},
		{"work", measureWork},
		{"tenfold", measureTenfold},
	}
}

func eachWorkload(run func(*bench, *workload.Workload)) func(*bench) {
	return func(b *bench) {
		for _, w := range workload.All() {
			if chosen(b.workloads, w.Name) {
				run(b, w)
			}
		}
	}
}

func chosen(list, name string) bool {
	return list == "" || slices.Contains(strings.Split(list, ","), name)
}

func main() {
	var names []string
	for _, m := range measures() {
		names = append(names, m.name)
	}
	b := new(bench)
	only := flag.String("measure", "", "run only these: "+strings.Join(names, ","))
	profile := flag.String("profile", "", "write a CPU profile of Continuum's side to this `file`, and run no peer")
	flag.StringVar(&b.workloads, "workload", "", "use only these: small,wide,nested")
	flag.BoolVar(&b.showAll, "all", false, "print every side's time")
	flag.Parse()
	b.folder = must(os.MkdirTemp("", "peers"))
	defer os.RemoveAll(b.folder)
	b.profiling = *profile != ""
	if b.profiling {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Printf(rowFormat, "measure", "case", "Continuum", "against", "its time", "ratio", "target")
	for _, m := range measures() {
		b.measure = m.name
		if chosen(*only, m.name) {
			m.run(b)
		}
	}
	if b.rows == 0 && !b.profiling {
		log.Panic("nothing was measured; -help lists the names")
	}
}

// Any failure spoils the comparison, so it ends the run.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
