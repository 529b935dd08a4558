package main

import (
	"fmt"

	"continuum/adapters/peers/workload"
	"continuum/lang"
	"continuum/resolver"
)

func measureCompile(b *bench) {
	const mostTimes = 12
	compiling := func(constraints int) *side {
		source := workload.WideOf(constraints).Policy()
		return &side{name: fmt.Sprint(constraints, " constraints"), run: func() {
			resolver.New(must(lang.Compile("wide.pi", source, lang.Options{})))
		}}
	}
	program := b.build("../../cmd/continuum")
	command := func(constraints int) *side {
		source := b.write(fmt.Sprint(constraints, ".pi"), workload.WideOf(constraints).Policy())
		return process{args: []string{program, "compile", source}, want: "ir_version"}.side(fmt.Sprint(constraints, " constraints"))
	}
	row := func(name string, large, small *side) {
		b.race(1, large, small)
		times := large.best / small.best
		b.row(name, duration(large.best), small.name, duration(small.best), fmt.Sprintf("%.2fx", times),
			outcome(fmt.Sprintf("at most %dx", mostTimes), times <= mostTimes))
	}
	row("10000, in the library", compiling(10_000), compiling(1_000))
	row("10000, as a command", command(10_000), command(1_000))
}
