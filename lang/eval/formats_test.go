package eval_test

import (
	"testing"

	"continuum/resolver"
)

func TestQuantitiesVersionsNetworksAndCaptures(t *testing.T) {
	expectTrue(t, usual(), `
		quantity("500m") == 0.5 and quantity("1.5Gi") == 1610612736 and quantity("2k") == 2000 and quantity("1E") == 1e18
		quantity("1e3") == 1000 and quantity("1E-3") == 0.001 and quantity("+.5") == 0.5 and quantity("-5.") == -5 and quantity(n) == 3
		quantity("0.1n") == 1e-9 and quantity("100u") == 0.0001 and quantity(s) == 5
		version("1.10.0") > version("1.9.9") and version("v1.2") == version("1.2.0+build") and version("2") > version("1.99.99")
		version("1.0.0-2") < version("1.0.0-10") < version("1.0.0-a") < version("1.0.0-a.1") < version("1.0.0-a-b") < version("1.0.0")
		map(sort(map(["1.10", "1.9.0-rc.1"], version(#))), string(#)) == ["1.9.0-rc.1", "1.10.0"]
		in_cidr("10.1.2.3", "10.0.0.0/8") and in_cidr("10.1.0.0/16", "10.0.0.0/8") and not in_cidr("10.0.0.0/7", "10.0.0.0/8")
		in_cidr("::ffff:10.0.0.1", "10.0.0.0/8") and in_cidr("fe80::1%eth0", "fe80::/10") and not in_cidr("::1", "0.0.0.0/0")
		capture(t, "h(.)") == "é" and capture(t, "(z)") == nil and (capture(t, "h|(z)") ?? "none") == "none"`)
	for _, text := range []string{"", "1K", "1 Gi", "1.2.3", "--1", "Mi", "1e", "1e999"} {
		expect(t, snapshot(`"t": "`+text+`"`, ""), "quantity(t) > 0", resolver.Suspended, "")
	}
	for _, expression := range []string{`version(t) > version("1")`, `not in_cidr(t, "10.0.0.0/8")`, `capture(t, "(z)") != "a"`} {
		expect(t, usual(), expression, resolver.Suspended, "")
	}
}

func TestAWeekStartsOnMondayAndAMonthOnTheFirst(t *testing.T) {
	// The clock is on Thursday 3 January 2030.
	document := snapshot(`"n": 0`, `, "timestamp": "`+clock+`", "history": [
		{"timestamp": "2029-12-30T23:30:00Z", "entity_state": {"n": 1}}, {"timestamp": "2029-12-31T00:00:00Z", "entity_state": {"n": 10}},
		{"timestamp": "2029-12-31T23:30:00Z", "entity_state": {"n": 100}}, {"timestamp": "2030-01-01T00:00:00Z", "entity_state": {"n": 1000}}]`)
	expectTrue(t, document, `
		sum_over(n, "this week") == 1110 and sum_over(n, "this week Europe/Paris") == 1111
		sum_over(n, "this month") == 1000 and sum_over(n, "this month Europe/Paris") == 1100`)
}
