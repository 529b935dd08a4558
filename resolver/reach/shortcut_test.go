package reach_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"continuum/resolver/reach"
)

// A worldMaker writes small worlds of rooms and pickups. A wild one also has
// everything that makes holding more a danger.
type worldMaker struct {
	*rand.Rand
	wild  bool
	rooms int
}

func (w *worldMaker) pick(choices ...string) string { return choices[w.IntN(len(choices))] }
func (w *worldMaker) room() string                  { return fmt.Sprintf(`"r%d"`, w.IntN(w.rooms)) }

func (w *worldMaker) need(depth int) string {
	switch {
	case depth > 0 && w.IntN(3) == 0:
		return "(" + w.need(depth-1) + w.pick(" and ", " or ") + w.need(depth-1) + ")"
	case w.wild && w.IntN(7) == 0:
		return w.pick("not bow", "lever", "not lever", "coins < 2", "coins == 1", "not t0", "rank == 1", "open0", "keys >= 1", "coins - keys >= 1",
			"div(4, coins) > 1", `"b" not in bag`, "len(bag) < 2", `bag == ["a"]`)
	}
	return w.pick("bow", "boots", "t0", "coins >= 1", "coins >= 2", "coins > 2", "rank >= 1", "rank == 2", "rank != 0", "coins + rank >= 3", `"a" in bag`, "len(bag) >= 2")
}

func (w *worldMaker) maybeNeed(odds int) string {
	if w.IntN(odds) > 0 {
		return ""
	}
	return " and " + w.need(2)
}

func (w *worldMaker) pickup(n int) string {
	gain := w.pick("bow = true", "boots = true", "coins = min(coins + 1, 3)", "coins = min(coins + 2, 3)", "coins = min(coins + 1, 3)", "rank = max(rank, 1)", "rank = 2", `bag += "a"`, `bag += "b"`)
	if w.wild && w.IntN(3) == 0 {
		gain = w.pick("keys += 1", "keys += 1", "coins += 1", "coins = min(coins + 1, 2)", "bow = false", "lever = not lever", "at = "+w.room(), "rank = 1", `bag -= "a"`, "boots = bow")
	}
	switch w.IntN(7) {
	case 0:
		return fmt.Sprintf("limit: %d  effect: %s", 1+w.IntN(2), gain)
	case 1:
		return "and not bow  effect: bow = true"
	case 2:
		if w.wild {
			return w.pick("and keys >= 1 and not open0  effect: keys -= 1, open0 = true", "and keys > 0 and not t1  effect: keys -= 1, t1 = true, "+gain,
				"effect: "+gain, "and rank < 2  effect: rank += 1, "+gain, "and not t0  effect: t0 = true, "+gain,
				"and not t2  forced: true  effect: t2 = true, "+gain, "and not t3  effect: t3 = true  outcome A { effect: "+gain+" }  outcome B { }")
		}
	}
	return fmt.Sprintf("and not t%d  effect: t%[1]d = true, %s", n, gain)
}

func itemWorld(seed uint64) string {
	w := &worldMaker{Rand: rand.New(rand.NewPCG(seed, 2)), wild: seed%2 == 1}
	w.rooms = 3 + w.IntN(4)
	var items strings.Builder
	count := 0
	add := func(from, rest string) {
		count++
		fmt.Fprintf(&items, "transition T%d { requires: at == %s %s }\n", count, from, rest)
	}
	for room := 1; room < w.rooms; room++ {
		here, parent := fmt.Sprintf(`"r%d"`, room), fmt.Sprintf(`"r%d"`, w.IntN(room))
		add(parent, w.maybeNeed(3)+"  effect: at = "+here+w.pick("", "", "", "", ", boots = true"))
		if w.IntN(5) > 0 {
			add(here, w.maybeNeed(3)+"  effect: at = "+parent)
		}
	}
	for range w.IntN(4) {
		add(w.room(), w.maybeNeed(2)+"  effect: at = "+w.room())
	}
	for n := range 3 + w.IntN(3) {
		add(w.room(), w.maybeNeed(4)+" "+w.pickup(n))
	}
	if seed%5 == 0 {
		add(w.room(), " and coins >= 1  effect: coins -= 1, "+w.pick("at = "+w.room(), "boots = true"))
	}
	if seed%3 == 0 {
		// Two keys and two locks, one of which has two sides.
		for _, key := range []string{"key0", "key1"} {
			add(w.room(), w.maybeNeed(4)+fmt.Sprintf(" and not %s  effect: %[1]s = true, keys += 1", key))
		}
		for _, lock := range []string{"open0", "open1", "open1"} {
			add(w.room(), fmt.Sprintf(" and keys >= 1 and not %s  effect: keys -= 1, %[1]s = true", lock))
			add(w.room(), " and "+w.pick(lock, lock, "not "+lock, "keys >= 1")+"  effect: "+w.pick("at = "+w.room(), "bow = true", "won = true"))
		}
	}
	add(w.room(), w.maybeNeed(2)+"  effect: won = true")
	fmt.Fprintf(&items, "ending Win: %s\ngoal Side: at == %s and %s\n", w.pick("won", "won", "won and "+w.need(1), "at == "+w.room()+" and "+w.need(1)), w.room(), w.need(1))
	if w.wild && w.IntN(3) == 0 {
		fmt.Fprintf(&items, "ending Other: at == %s and %s\n", w.room(), w.need(1))
	}
	if w.IntN(5) == 0 {
		fmt.Fprintf(&items, "dead_end Meant: at == %s%s\n", w.room(), w.maybeNeed(3))
	}
	fields := `at: one_of("r0", "r1", "r2", "r3", "r4", "r5") = "r0"  coins: integer(0 .. 3) = 0  keys: integer(0 .. 2) = 0  rank: integer(0 .. 2) = 0  bag: set(one_of("a", "b"))`
	for flag := range strings.FieldsSeq("bow boots lever open0 open1 key0 key1 won t0 t1 t2 t3 t4") {
		fields += "  " + flag + ": boolean = false"
	}
	return registry(fields, items.String())
}

func TestEachShortcutAgreesWithANaiveSearch(t *testing.T) {
	seen := map[string]int{}
	for seed := range *games / 2 {
		for _, source := range []string{itemWorld(seed), newGame(seed).source()} {
			reach.CheckShortcuts(t, model(t, source), seen)
			if t.Failed() {
				t.Fatalf("seed %d:\n%s", seed, source)
			}
		}
	}
	t.Log(seen)
	for _, kind := range []string{"decided 1", "decided 2", "route", "greedy", "reduced", "merged", "dead", "prover 1", "prover 2", "locks found", "locks none",
		"cautious route", "no hopeful route", "approximately none", "approximately found"} {
		if seen[kind] == 0 {
			t.Errorf("no game gave the answer %q", kind)
		}
	}
}
