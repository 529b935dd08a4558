package eval_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"continuum/lang/eval"
	"continuum/resolver"
)

func TestOperators(t *testing.T) {
	expectTrue(t, usual(), `
		1 + n * 2 - 4 == 3 and -n == 0 - 3 and +n == 3
		n / 2 == 1.5 and n % 2 == 1 and -n % 2 == -1 and 1 / n * n == 1
		n ** 2 == 9 and 2 ^ -n == 0.125 and x ** 0.5 == 30
		n < 4 and n <= 3 and n > 2 and n >= 3 and n != 4 and 4 > n
		0 < n <= 3 < x and not (0 < x < n)
		b or !b && true || b
		t + "!" == "héllo!" and t > "hz" and s == "5"
		t contains "ll" and t startsWith "h" and t endsWith "lo" and t matches "^h.l+o$"
		t not contains "z" and t not startsWith ts[0] and t not endsWith "h" and t not matches "\d"
		"b" matches ts[0]
		n in xs and 4 not in xs and x in [900.0] and stage in ["open"] and nil in holes and [1] in grid
		n in [9, 8, 7, 6, 5, 4, 3, 2, 1] and t not in ["a", "b", "c", "d", "e", "f", "g", "h", "i"]
		"app" in m and "web" not in m
		n in 1..3 and n not in 4..big and 1..n == xs and n..1 == []
		(b ? 1 : 2) == 2 and (if b { 1 } else { 2 }) == 2 and (b ?: true)
		(o ?? 5) == 5 and (n ?? 5) == 3 and (o ?? o ?? 1) == 1
		xs[0] == 1 and xs[-1] == 3 and m.app == "web" and m["app"] == "web" and cs[1]["name"] == "b"
		xs[1:] == [2, 3] and xs[:-1] == [1, 2] and xs[2:1] == [] and xs[:9] == xs and t[1:3] == "él"
		m == {app: "web", "tier": "front"} and {a: n}.a == 3 and xs != [1, 2]
		(let y = n * 2; let z = y + 1; z == 7)
		(xs | filter(# > 1) | map(# * 2) | sum()) == 10
		large and cs[1].pinned and x > cap and 1_000 == 1e3 and .5 == 0.5
		now() - at == duration("58 hours") and at + duration("1 day") == date("2030-01-02") and at < now()
		duration("1 hour") * 2 == duration("2h") and duration("1 day") / duration("1 hour") == 24`)
	expect(t, usual(), "n == 3 and // a comment\n  x > 1 /* another */ and all(xs,\n # > 0\n)", resolver.Satisfied, "")
}

const functionExamples = `
	quantity("1k") == 1000 and version("1.10") > version("1.9") and in_cidr("10.0.0.1", "10.0.0.0/8") and capture(t, "(l+)") == "ll"
	all(xs, # > 0) and all(empty, false) and all(xs, {# == #index + 1})
	any(xs, # == 2) and not any(empty, true)
	none(xs, # > 3) and one(xs, # == 2) and not one(xs, # > 1)
	count(xs, # > 1) == 2 and count([true, b]) == 1
	filter(xs, # != 2) == [1, 3] and map(cs, .name) == ["a", "b"]
	find(xs, # > 1) == 2 and findIndex(xs, # > 1) == 1 and findLast(xs, # < 3) == 2 and findLastIndex(xs, # > 0) == 2
	map(sortBy(cs, .image), .name) == ["b", "a"] and sortBy(xs, # % 2, "desc") == [1, 3, 2]
	len(t) == 5 and len(xs) == 3 and len(m) == 2
	first(xs) == 1 and last(xs) == 3 and get(xs, 1) == 2 and get(m, "app") == "web"
	take(xs, 2) == [1, 2] and take(xs, 9) == xs
	keys(m) == ["app", "tier"] and values(m) == ["web", "front"]
	concat(xs[:1], [9], empty) == [1, 9] and xs == [1, 2, 3] and flatten(grid) == xs
	reverse(xs) == [3, 2, 1] and sort(ts) == ["a", "b", "b"] and sort(xs, "desc") == [3, 2, 1] and uniq(ts) == ["b", "a"]
	sum(xs) == 6 and sum(empty) == 0 and sum(cs, len(.ports)) == 2 and sum([big, n, -n]) == big
	mean(xs) == 2 and median(xs, 10) == 2.5 and min(xs) == 1 and max(xs, x, 4) == 900 and max(at, now()) == now()
	abs(-n) == 3 and ceil(n / 2) == 2 and floor(-n / 2) == -2 and round(n / 2) == 2 and round(-n / 2) == -2
	div(7, n) == 2 and div(-7, n) == -2
	int(s) == 5 and int(-n / 2) == -1 and float("0.1") == 0.1 and string(n / 2) == "1.5" and string(b) == "false"
	lower("É" + t) == "éhéllo" and upper(t) == "HÉLLO" and trim(" " + t) == t and trim(t, "ho") == "éll"
	trimPrefix(t, "hé") == "llo" and trimSuffix(t, "lo") == "hél" and hasPrefix(t, "h") and hasSuffix(t, "o")
	indexOf(t, "l") == 2 and lastIndexOf(t, "l") == 3 and indexOf(t, "z") == -1
	split(t, "l") == ["hé", "", "o"] and join(ts, "-") == "b-a-b" and join(ts) == "bab" and replace(t, "l", "") == "héo"
	glob("src/a/b.go", "src/**/*.{go,ts}") and not glob("src/a/b.go", "src/*") and not glob("/app/../etc/passwd", "/app/**")
	glob("./keys/a", "./keys/**") and glob("keys/a", "./keys/**") and glob("keys//", "keys/")
	now() == date("2030-01-03T11:00:00+01:00") and duration("90 minutes") == duration("1h30m")
	[now().Year(), now().Month(), now().Day(), now().Weekday(), now().Hour(), now().Minute(), now().Second()] == [2030, 1, 3, 4, 10, 0, 0]
	at.Unix() == 1893456000 and (now() - at).Hours() == 58 and duration("84 hours").Weeks() == 0.5`

func TestFunctions(t *testing.T) {
	expectTrue(t, usual(), functionExamples)
	for _, name := range eval.Functions() {
		needsRun := name == "every" || name == "others" // the resolver's tests have those
		if !needsRun && !regexp.MustCompile(`\b`+name+`\(`).MatchString(functionExamples+historyExamples) {
			t.Errorf("%s has no example", name)
		}
	}
}

func TestSpecificationListsEveryFunction(t *testing.T) {
	page, err := os.ReadFile("../../specs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "\n## Functions\n")
	tables, _, _ := strings.Cut(rest, "\n## Explanations\n")
	var listed []string
	for _, cell := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(tables, -1) {
		for _, call := range regexp.MustCompile("`(\\w+)\\(").FindAllStringSubmatch(cell, -1) {
			listed = append(listed, call[1])
		}
	}
	slices.Sort(listed)
	if got, want := slices.Compact(listed), slices.Sorted(slices.Values(eval.Functions())); !slices.Equal(got, want) {
		t.Errorf("the page lists\n%v, want\n%v", got, want)
	}
}

func TestWhereExprIsUnsafe(t *testing.T) {
	for expression, why := range map[string]string{
		"big + 1 < 0":         "big + 1 overflows a 64-bit integer",
		"big * n != 0":        "big * n overflows a 64-bit integer",
		"abs(-big - 1) > 0":   "abs(-big - 1) overflows a 64-bit integer",
		"sum([big, n]) < 0":   "sum([big, n]) overflows a 64-bit integer",
		"1/0 > 5":             "1 / 0 divides by zero",
		"n % 0 == 0":          "n % 0 divides by zero",
		"div(n, 0) == 0":      "div(n, 0) divides by zero",
		"x ** 1000 > 0":       "x ** 1000 has no finite result",
		"(-x) ** 0.5 != 1":    "",
		`float("NaN") != 1`:   `float("NaN") is given text that is not a number`,
		"mean([]) < 5":        "mean([]) has no elements to work on",
		"max(empty) < 5":      "max(empty) has no elements to work on",
		"median(empty) < 5":   "median(empty) has no elements to work on",
		"first([]) != 3":      "first([]) found nothing",
		"take(xs, -n) != [1]": "take(xs, -n) takes a negative number of elements",
	} {
		expect(t, usual(), expression, resolver.Suspended, why)
	}
	expectTrue(t, snapshot(`"empty": [150.02, 160.05, 189.93]`, `, "timestamp": "`+clock+`"`), `
		150.02 + 160.05 + 189.93 <= 500 and sum(empty) == 500 and 0.3 - 0.1 == 0.2
		count(xs, # > count) == 1 and max(max, count) == 7
		now() == date("`+clock+`") and duration("24 hours") == duration("1 day")`)
	expect(t, snapshot("", ""), "now() > at", resolver.Suspended, "now() needs the time, and the snapshot has no timestamp")
	expectError(t, `stage == "opne"`, `"opne"`, "did you mean open?")
	expectError(t, "0.5 in 0..1", "in", "write 0.5 >= 0 and 0.5 <= 1")
	for _, name := range []string{"nil", "true", "in", "contains"} {
		if _, err := compile("domain d { audit_interval: 1 hour }\narbiter A { never_acceptable: [\"x\"] }\nentity E { "+name+": text }\n", "true"); err == nil || !strings.Contains(err.Error(), "fix:") {
			t.Errorf("a field named %s: got %v, want an error with a fix", name, err)
		}
	}
}

func TestNilAndLookups(t *testing.T) {
	expectTrue(t, usual(), `
		o == nil and o != 1 and not (o == 1) and nil == o and ob != true
		cs[1].security?.privileged != true and cs[9]?.name != "a" and first(empty) == nil and nil == m.team
		(m["team"] ?? "none") == "none" and (xs[9] ?? xs[0]) == 1 and find(xs, # > 5) == nil
		holes[0] != 3 and (b ? xs[9] : o) != 3
		nil != cs[0].limits and cs != []`)
	for expression, why := range map[string]string{
		`m["team"] != "x"`:                  "m.team found nothing",
		"xs[9] != 1":                        "xs[9] found nothing",
		"holes[9] != 1":                     "holes[9] found nothing",
		"[nil][5] != 3":                     "[nil][5] found nothing",
		"find(xs, # > 5) != 1":              "find(xs, # > 5) found nothing",
		"(let y = xs[9]; y != 1)":           "y found nothing",
		"(xs[9] ?? xs[8]) != 1":             "xs[9] ?? xs[8] found nothing",
		"(b ? 1 : xs[9]) != 2":              "b ? 1 : xs[9] found nothing",
		"[xs[9]] != [1]":                    "xs[9] found nothing",
		"xs[9] not in [1]":                  "xs[9] found nothing",
		"o not in [1]":                      "o is absent or null",
		"not (o > 1)":                       "o is absent or null",
		"ob":                                "ob is absent or null",
		"max(holes) > 0":                    "max(holes) meets an element that is nil",
		"all(cs, .security.privileged)":     `cs[1] (name = "b"): .security is absent or null`,
		"sum(cs, .ports[0]) > 0":            `cs[0] (name = "a"): .ports[0] found nothing`,
		"cs[1].positive":                    "# is absent or null",
		"all(xs, # > 0) and all(xs, o > #)": "xs[0]: o is absent or null",
	} {
		expect(t, usual(), expression, resolver.Suspended, why)
	}
}

func TestFlawedFieldsNeverPass(t *testing.T) {
	for expression, why := range map[string]string{
		"gone > 0":             "gone is missing",
		"true or gone > 0":     "gone is missing",
		"gone != nil":          "gone is missing",
		"(gone ?? 1) == 1":     "gone is missing",
		"b ? wrong > 0 : true": `wrong is "many", which is not a whole number of at most 64 bits`,
		"level > 0":            "level = 11 is outside its declared type, integer(0..10)",
		"any(mixed, # == 1)":   `mixed[1] is "two", which is not a whole number of at most 64 bits`,
		"len(mixed) == 2":      "",
	} {
		expect(t, usual(), expression, resolver.Suspended, why)
	}
	for _, expression := range []string{"level < 5", "n > 5 and gone > 0", "all(mixed, # > 1)"} {
		expect(t, usual(), expression, resolver.Violated, "")
	}
	// Each record is asked only for the fields that are named on it.
	expectTrue(t, usual(), `cs[0].limits.memory == "1Gi" and cs[0].requests.cpu == 1`)
}

func TestExplanations(t *testing.T) {
	for expression, why := range map[string]string{
		"x <= cap":                          "x = 900 is not <= cap = 500",
		"0 < x < 100":                       "x = 900 is not < 100",
		"x < 1 and n == 3 and n > 5":        "x = 900 is not < 1; n = 3 is not > 5",
		"b or x < 1":                        "b is false, and x = 900 is not < 1",
		"b ? true : x < 2":                  "b is false, and x = 900 is not < 2",
		"not large":                         "large is true (x = 900 is > cap = 500)",
		"o != nil":                          "o is nil",
		"n != xs[2]":                        "n = 3 equals xs[2] = 3",
		"(o ?? 0) > 1":                      "(o ?? 0) = 0 is not > 1 (with o = nil)",
		"x in [cap]":                        "x = 900 is not in [cap] = [500] (with cap = 500)",
		`stage not in ["open"]`:             `stage = "open" is in ["open"]`,
		`"team" in m`:                       `"team" is not in m = {"app": "web", "tier": "front"}`,
		"1 / n == 0.3333333333333333":       "1 / n ≈ 0.3333333333333333 is not 0.3333333333333333 (with n = 3)",
		"sum(xs, # * n) < 1":                "sum(xs, # * n) = 18 is not < 1 (with xs = [1, 2, 3], n = 3)",
		"any(xs, # > n)":                    "# > n is false for every element of xs = [1, 2, 3] (with n = 3)",
		"any(empty, # > n)":                 "empty is empty",
		"one(xs, # > 1)":                    "more than one fits: xs[1]: # = 2 is > 1; xs[2]: # = 3 is > 1",
		`all(values(m), # == "web")`:        `m["tier"]: # = "front" is not "web"`,
		"all(cs, .pinned)":                  `cs[0] (name = "a"): .pinned is false (image = "nginx:latest" does not contain "@sha256:")`,
		"all(cs, all(.ports, # != 22))":     `cs[1] (name = "b"): .ports[1]: # is 22`,
		`now() - at < duration("24 hours")`: `now() - at = 58 hours is not < duration("24 hours") (with now() = ` + clock + ", at = 2030-01-01T00:00:00Z)",

		`none(cs, .image endsWith ":latest" or 22 in .ports)`: `cs[0] (name = "a"): .image = "nginx:latest" ends with ":latest"; cs[1] (name = "b"): 22 is in .ports = [80, 22]`,
	} {
		expect(t, usual(), expression, resolver.Violated, why)
	}
	expect(t, usual(), "n < x", resolver.Satisfied, "holds: n < x (with n = 3, x = 900)")
	expect(t, snapshot(`"t": "a\n\u001b[2J"`, ""), `t == ""`, resolver.Violated, `t = "a\n\x1b[2J" is not ""`)
}

func TestCompileErrors(t *testing.T) {
	for _, c := range [][3]string{
		{"n > 1 and // why\n  stge == 1", "stge", "did you mean stage?"},
		{`t == "é" and nn > 1`, "nn", `no field "nn"`},
		{"n + 1", "n + 1", "must be true or false"},
		{"nil", "nil", "must be true or false"},
		{"nil + 1 > 0", "+", "does not work on nil"},
		{"not n == 3", "n", "not (a == b)"},
		{"n = 3", "=", `compare with "=="`},
		{"o ?? 0 > 1", ">", "write (a ?? b) > c"},
		{"t == 5", "==", "cannot be compared"},
		{`s > "5"`, ">", "a scalar is read as text"},
		{`at > "2030-01-01"`, ">", `date("2030-01-31")`},
		{`stage in ["open", "slved"]`, `"slved"`, "did you mean solved?"},
		{"n == 9223372036854775808", "9223372036854775808", "out of range"},
		{"len(cs[0]) > 1", "cs[0]", "len needs text, a sequence or a map"},
		{`upper(sum(xs, # * (n + 1))) == ""`, "sum(xs, # * (n + 1))", "upper needs text"},
		{`cs.name == "a"`, "name", "write all(cs, .name"},
		{`all(cs, name == "a")`, "name", "did you mean .name"},
		{`all(cs, .nme == "a")`, "nme", "did you mean name?"},
		{`all(m, # == "a")`, "m", "keys(m) or values(m)"},
		{`.name == "a"`, ".", "name an element"},
		{"cs[0][t] == 1", "t", "not fixed text"},
		{"cs[0] == cs[1]", "==", "records cannot be compared"},
		{`xs contains 1`, "contains", "write 1 in xs"},
		{`"a" in t`, "in", `write t contains "a"`},
		{`t.startsWith("a")`, "startsWith", "as an operator"},
		{"size(t) > 1", "size", "did you mean len?"},
		{"round(x, 2) > 1", "round", "takes 1 argument"},
		{`[1, "a"] == xs`, `"a"`, "what comes before it is integer"},
		{`t matches "("`, `"("`, "bad regex"},
		{`t matches "\bx"`, `"\bx"`, `write \\b`},
		{`glob(t, "[")`, `"["`, "bad glob"},
		{`duration("1 month") > now() - at`, `"1 month"`, "not a duration"},
		{`sum_over(x, t) > 1`, "t", "not a window"},
		{`sum_over(x, "today Mars/Olympus") > 1`, `"today Mars/Olympus"`, "not a time zone"},
		{"happened(previous(b))", "previous", "inside another"},
		{"all(xs, happened(n == #))", "#", "can use fields and constants"},
	} {
		expectError(t, c[0], c[1], c[2])
	}
}
