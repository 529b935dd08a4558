package lang_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"continuum/lang"
)

func TestAQuoteThatDisagreesWithItsConstant(t *testing.T) {
	for _, c := range []struct{ constant, effect, quote, says string }{
		{"47000", "cash -= fee", "It costs $47,000.", ""},
		{"60000", "cash -= fee", "It costs $47,000.", "47,000"},
		{"60000", "cash -= total", "It costs $47,000.", "47,000"},
		{"4700", "cash -= fee", "It costs 47,000 gold.", "47,000"},
		{"47000", "cash -= fee", "It costs $47k.", ""},
		{"1000000", "cash -= fee", "It costs 1.5 million.", "1.5 million"},
		{"756", "cash += fee", "His 84 users pay $7.56.", ""},
		{"15", "cash += fee", "It adds 15%.", ""},
		{"-5", "cash += fee", "He loses 5 gold.", ""},
		{"200", "cash -= fee, day += 2", "Rent is $150, and takes 2 days.", "150"},
		{"10", "cash += 756, day = fee", "His 84 users pay $7.56.", ""},
		{"10", "cash -= fee", "On Day 8, CAST-27 pays for the 3rd time.", ""},
		{"10", "cash -= fee", "The hospital takes the whole sum.", ""},
		{"10", "cash -= fee", "Two friends pay.", ""},
		{"2", "cash -= fee", "The entry costs two coins.", ""},
		{"3", "cash -= entry_fee", "The entry costs two coins.", "two"},
		{"60000", "cash -= fee", "It costs $47k.", "47k"},
		{"1500000", "cash -= fee", "It costs $1.5M.", ""},
		{"3", "cash -= entry_fee", "The entry is on day two, and one pays.", ""},
		{"10", "cash -= 12", "It costs $15.", ""},
	} {
		policy := fmt.Sprintf(`domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
			const fee = %s  const entry_fee = %[1]s
			entity E { cash: integer = 0  day: integer = 0
				let total = fee + 1 }
			registry R { entity: E  coverage: partial  transition Pay { effect: %s
				source: "story.md" quotes %q } }`, c.constant, c.effect, c.quote)
		compiled, err := lang.CompileFile("p.pi", lang.Options{Files: fstest.MapFS{"story.md": {Data: []byte(c.quote)}, "p.pi": {Data: []byte(policy)}}})
		if err != nil {
			t.Fatal(err)
		}
		says := ""
		for _, d := range compiled.Warnings {
			if d.ID != "stale-quote" || d.Span.Text() != fmt.Sprintf("%q", c.quote) {
				t.Errorf("%+v: got %s at %s", c, d.ID, d.Span.Text())
			}
			says = d.Message
		}
		if want := "this quote says " + c.says + ", and Pay uses "; (says == "") != (c.says == "") || says != "" && !strings.HasPrefix(says, want) {
			t.Errorf("%+v: got %q", c, says)
		}
	}
}

func TestOneQuoteThatAgreesExcusesNoOther(t *testing.T) {
	for second, stale := range map[string]bool{
		"The operation costs $47,000.": true, "The operation costs $60,000, and he has $700.": false, "He has $700.": false, "The operation takes 2 days.": false,
	} {
		const first = "It costs $60,000."
		policy := fmt.Sprintf(`domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
			const operation_cost = 60000
			entity E { cash: integer = 0 }
			registry R { entity: E  coverage: partial  transition Pay { effect: cash -= operation_cost
				source: "story.md" quotes %q, "story.md" quotes %q } }`, first, second)
		compiled, err := lang.CompileFile("p.pi", lang.Options{Files: fstest.MapFS{"story.md": {Data: []byte(first + second)}, "p.pi": {Data: []byte(policy)}}})
		if err != nil || (len(compiled.Warnings) > 0) != stale {
			t.Errorf("%s: got %v, %v", second, compiled.Warnings, err)
		}
	}
}
