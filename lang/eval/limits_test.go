package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"continuum/lang/eval"
	"continuum/resolver"
)

func TestLimitsOfSource(t *testing.T) {
	expect(t, usual(), strings.Repeat("n + ", 4000)+"n == 12003", resolver.Satisfied, "")
	expectError(t, strings.Repeat("n + ", eval.MaxNodes)+"n > 0", "", "limit of 10000 nodes")
	expect(t, usual(), strings.Repeat("(", 60)+"n == 3"+strings.Repeat(")", 60), resolver.Satisfied, "")
	expectError(t, strings.Repeat("(", 65)+"b"+strings.Repeat(")", 65), "", "limit of 64")
	// Each chain evaluates its middle twice.
	expectError(t, strings.Repeat("(0 < ", 30)+"n"+strings.Repeat(" < 9 ? 1 : 2)", 30)+" > 0", "", "limit of 10000 nodes")
	expectError(t, `t matches "`+strings.Repeat("a", eval.MaxRegexBytes+1)+`"`, "", "limit of 8192 bytes")
	expectError(t, `t matches "`+strings.Repeat("a{1000}", 40)+`"`, "", "with its repeats written out")
}

func TestStepsAreLimited(t *testing.T) {
	long := strings.Repeat("a", 1<<20)
	document := snapshot(fmt.Sprintf(`"t": %q, "m": {%[1]q: ""}, "x": 1.%s1e-300`, long, strings.Repeat("0", 400)), "")
	for _, expression := range []string{
		"all(1..9999, let i = #; all(1..9999, # + i > 0))",
		"len(1..big) > 0",
		`len(replace(t, "a", t)) > 0`,
		`all(1..9999, t + t != "")`,
		"all(1..9999, t in m)",
		`t not matches "(a|b){1000}c"`,
		"all(1..999999, x - x == 0)",
		"all(1..999999, x <= x)",
		"all(1..999999, (1 + 1 / #) ** 1000 > 0)",
		`glob(t, "` + strings.Repeat("{a,b}", 40) + `")`,
	} {
		policy, err := compile(declarations, expression)
		if err != nil {
			t.Fatal(err)
		}
		if status, why := resolve(t, policy, document); status != resolver.Suspended || !strings.Contains(why, "limit of 10,000,000 steps") {
			t.Errorf("%s: got %v: %s", expression, status, why)
		}
	}
}

func TestNamedExpressionsCannotDoubleTheWorkForFree(t *testing.T) {
	lets := "let large = x > cap\nlet v0 = x\n"
	for i := 1; i <= 50; i++ {
		lets += fmt.Sprintf("let v%d = v%d + v%[2]d\n", i, i-1)
	}
	policy, err := compile(strings.Replace(declarations, "let large = x > cap\n", lets, 1), "v50 > 0")
	if err != nil {
		t.Fatal(err)
	}
	if status, why := resolve(t, policy, usual()); status != resolver.Suspended {
		t.Errorf("got %v: %s", status, why)
	}
}

func TestANamedExpressionThatIsNotReachedCostsNothing(t *testing.T) {
	lets := "let large = x > cap\nlet long = " + strings.Repeat("n + ", 1000) + "n\n"
	policy, err := compile(strings.Replace(declarations, "let large = x > cap\n", lets, 1), "all(1..99999, # > 0 or long > 0)")
	if err != nil {
		t.Fatal(err)
	}
	if status, why := resolve(t, policy, usual()); status != resolver.Satisfied {
		t.Errorf("got %v: %s", status, why)
	}
}

func TestLargeWorkWithinTheLimit(t *testing.T) {
	expect(t, usual(), "all(1..99999, # not in ["+strings.Repeat("0, ", 2000)+"-1])", resolver.Satisfied, "")
	policy, err := compile(declarations, "all(1..99999, # < 0)")
	if err != nil {
		t.Fatal(err)
	}
	if _, why := resolve(t, policy, usual()); !strings.HasSuffix(why, "(1..99999)[9]: # = 10 is not < 0; and 99989 more") {
		t.Errorf("got %s", why)
	}
}

func TestRulesDoNotAllocate(t *testing.T) {
	policy, err := compile(declarations, `x / 7 + 0.5 > n and stage in ["open"] and t startsWith "h" and "app" in m and
		all(cs, .image != "" and .security?.user != 0) and sum(xs) == 6 and now() - at > duration("1 hour") and max(n, 2) == 3`)
	if err != nil {
		t.Fatal(err)
	}
	r := policy.NewResolver()
	snapshots, err := r.Decode([]byte(usual()), resolver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var verdict resolver.Verdict
	if n := testing.AllocsPerRun(100, func() { verdict = r.Judge(snapshots)[0].Verdict }); n != 0 || verdict != resolver.Passed {
		t.Errorf("got %v with %v allocations, want passed with none", verdict, n)
	}
}
