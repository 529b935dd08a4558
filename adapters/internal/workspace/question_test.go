package workspace

import (
	"strings"
	"testing"
)

const game = `domain game { audit_interval: 1 day }
arbiter Designer { requires_human_review: ["registry_change"] }
const operation_cost = 47000
entity Player { day: integer(1 .. 6)  cash: integer(0 .. 50000)  paid: boolean = false  prize: boolean = false }
registry Story {
    entity: Player  coverage: complete  initial { day: 1  cash: 0 }
    transition Work { requires: day < 6  effect: day += 1, cash += 10000 }
    transition Pay { requires: cash >= operation_cost  effect: cash -= operation_cost, paid = true }
    transition Gamble { requires: day < 6  effect: day += 1  outcome Win { effect: prize = true }  outcome Lose { } }
    goal OperationPaid: paid
    goal Prize: prize
    goal Spring: day >= 3
}`

func TestAQuestionIsAnsweredOnlyIfEveryWordIsUnderstood(t *testing.T) {
	w, err := Open(Options{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	check := func(source, question string, want Support) {
		t.Helper()
		var s Setting
		s.Text = source
		if f, err := w.AnswerQuestion(t.Context(), s, question); err != nil || f.Verdict != want {
			t.Errorf("%s: got %+v, %v; want %s", question, f, err, want)
		}
	}
	for want, questions := range map[Support][]string{
		Supported: {
			"Can the player get the operation paid?", "OperationPaid", "Can I pay for the operation by day 6?", "Can the player avoid the prize?",
			"Can the player earn and pay $47,000?", "Can the operation be paid without dice?", "Can he have at least 50,000 cash?",
			"If the operation cost were $10,000, can the operation be paid by day 2?", "Can the operation be paid without gambling?",
		},
		OutOfReach: {
			"Can the operation be paid before day 6?", "Can the operation be paid without working?", "Can the player get the prize without luck?",
			"Can the operation be paid if the operation costs $60k?", "Can the player pay $60,000 for the operation?", "Can he have more than 50,000 cash?",
			"Can the operation be paid by day 3 without dice?", "Can the player get the prize without work or gambling?",
		},
		Insufficient: {
			"Can the operation be paid twice?", "Can't the operation be paid?", "Is the operation paid?", "Must the operation be paid?",
			"Can the operation be paid with $60,000?", "Can the operation be paid by Tuesday?", "Can the operation be paid without a loan?",
			"Can the player lose the prize?", "Can the player avoid the prize by day 3?",
			"If the operation cost rose by $5, can the operation be paid?", "Can the dog get the prize?",
		},
		Ambiguous: {"Can the player get the operation?", "Can the operation be paid within 3 days?"},
		Described: {"How much cash can he have?"},
	} {
		for _, question := range questions {
			check(game, question, want)
		}
	}
	check(strings.Replace(game, "effect: cash -=", "limit: 1  effect: cash -=", 1), "Can the player avoid spring?", OutOfReach)
	check(strings.Replace(game, "goal Prize", "transition Rest { effect: paid = false }  goal Prize", 1), "Can the player avoid spring?", Insufficient)
}
