package snapshot

import (
	"fmt"
	"strings"
	"testing"
)

func ticketPlan(t *testing.T) *Plan {
	return planFor(t, "entity Ticket { n: integer }\nentity Other { m: integer }", `Ticket must satisfy sum_over(n, "1 day") < 9`)
}

// ticket puts more on the second line of a valid snapshot.
func ticket(more string) string {
	return `{"trigger_type": "event", "entity": "Ticket", "entity_state": {"n": 1},` + "\n" + more + "}"
}

func TestAnEnvelopeIsReadInAnyOrder(t *testing.T) {
	snapshots, err := ticketPlan(t).NewDecoder().Decode([]byte(`{"entity_state": {"n": 3},
		"history": [{"entity_state": {"n": 2}, "timestamp": "2030-01-02T00:00:00Z"}, {"timestamp": "2030-01-01T00:00:00Z", "entity_state": {}}],
		"completed": ["review"], "violation_counts": {"C0": 2.0}, "timestamp": "2030-01-03T01:00:00+01:00",
		"entity": "Ticket", "trigger_type": "heartbeat"}`), "")
	if err != nil {
		t.Fatal(err)
	}
	s := snapshots[0]
	got := strings.Join([]string{s.Entity.Name, show(s.Slots[0]), show(s.Completed), show(s.Counts), s.Time.UTC().Format("Jan 2 15:04"),
		show(s.History[0].Slots[0]), show(s.History[1].Slots[0])}, ", ")
	if want := "Ticket, 3, ['review'], {C0:2}, Jan 3 00:00, absent, 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !s.Heartbeat || s.Offered || s.Flawed || !s.History[0].Flawed {
		t.Errorf("got %+v, want a sound heartbeat whose oldest entry is flawed", s)
	}
}

func TestNoHistoryIsNotAnEmptyHistory(t *testing.T) {
	d := ticketPlan(t).NewDecoder()
	for more, want := range map[string]bool{`"history": []`: true, `"history": null`: false, `"timestamp": null, "completed": null, "violation_counts": null`: false} {
		if snapshots, err := d.Decode([]byte(ticket(more)), ""); err != nil || snapshots[0].HasHistory != want {
			t.Errorf("%s: got %+v, %v; want HasHistory %v", more, snapshots, err, want)
		}
	}
}

func TestABadEnvelopeIsRefusedAtItsPlace(t *testing.T) {
	const entry = `{"timestamp": "2030-01-01T00:00:00Z", "entity_state": {}}`
	plan := ticketPlan(t)
	for document, want := range map[string]string{
		`{"n": 1}`: `1:1: this is not a snapshot: it has no "trigger_type" or "entity_state"; to check it as it is, name its entity (--entity) or give the entity a "when"`,
		`{"trigger_type": "event", "entity_state": {}}`:                        `1:1: a snapshot needs "entity", the name of an entity`,
		`{"entity": 1, "trigger_type": "event", "entity_state": {}}`:           `1:12: a snapshot needs "entity", the name of an entity`,
		`{"entity": "Tiket", "trigger_type": "event", "entity_state": {}}`:     `1:12: the policy has no entity "Tiket"; did you mean Ticket?`,
		`{"entity": "Zzzzzzzz", "trigger_type": "event", "entity_state": {}}`:  `1:12: the policy has no entity "Zzzzzzzz"; it has Other or Ticket`,
		`{"entity": "Ticket", "entity_state": {}}`:                             `1:1: a snapshot needs "trigger_type", which is "event" or "heartbeat"`,
		`{"trigger_type": "Event", "entity": "Ticket", "entity_state": {}}`:    `1:18: trigger_type is "Event", and must be "event" or "heartbeat"`,
		`{"entity_state": [], "trigger_type": "event", "entity": "Ticket"}`:    `1:18: a snapshot needs "entity_state", which must be an object`,
		`{"trigger_type": "event", "entity": "Ticket", "entity_state": null}`:  `1:63: a snapshot needs "entity_state", which must be an object`,
		`{"trigger_type": "event", "entity": "Ticket"}`:                        `1:1: a snapshot needs "entity_state", which must be an object`,
		ticket(`"entity_state": {"n": 2}`):                                     `2:1: the key "entity_state" is repeated, so one value would hide the other`,
		ticket(`"timestamp": "2030-01-31 09:00"`):                              "2:14: timestamp must be " + timeFormat,
		ticket(`"timestamp": 1900000000`):                                      "2:14: timestamp must be " + timeFormat,
		ticket(`"completed": "review"`):                                        "2:14: completed must be a list of names",
		ticket(`"completed": [1]`):                                             "2:14: completed must be a list of names",
		ticket(`"violation_counts": []`):                                       "2:21: violation_counts must be an object",
		ticket(`"violation_counts": {"C0": -1}`):                               `2:21: the violation count of "C0" must be a whole number, 0 or more`,
		ticket(`"violation_counts": {"C0": 1.5}`):                              `2:21: the violation count of "C0" must be a whole number, 0 or more`,
		ticket(`"history": {}`):                                                "2:12: history must be a list",
		ticket(`"history": [` + entry + `, {"entity_state": {}}]`):             `2:12: history[1] needs an "entity_state" object, and a "timestamp": ` + timeFormat,
		ticket(`"history": [` + strings.Repeat(entry+",", MaxHistory) + `{}]`): "2:12: history is over the limit of 100000 entries",
	} {
		expect(t, plan, document, "", want)
	}
	expect(t, plan, ticket(`"x": 1`), "Other", "1:37: this snapshot is of Ticket, and Other was asked for")
	expect(t, plan, `{}`, "Tiket", `the policy has no entity "Tiket"; did you mean Ticket?`)
}

func TestASnapshotIsPassedOverOnlyIfItsSourceCanTryEveryRule(t *testing.T) {
	for members, want := range map[string]string{
		`"entity": "Ticket", "among": ["Shop", "Ticket"]`: "1 <nil>",
		`"entity": "Shop", "among": ["Shop", "Ticket"]`:   "0 <nil>",
		`"entity": "Shop", "among": ["Shop", "Tickets"]`:  "rules for Ticket, and the observer never gives that entity; did you mean Tickets?",
		`"entity": "Tiket", "among": ["Shop", "Ticket"]`:  "among must list",
		`"entity": "Shop", "among": true`:                 "among must list",
		`"entity": "Shop", "among": [1, null, {}]`:        "among must list",
		`"entity": "Shop", "among": null`:                 `no entity "Shop"`,
	} {
		snapshots, err := ticketPlan(t).NewDecoder().Decode([]byte(`{"trigger_type": "event", `+members+`, "entity_state": {"n": 1}}`), "")
		if got := fmt.Sprint(len(snapshots), " ", err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", members, got, want)
		}
	}
}

func TestBareDocuments(t *testing.T) {
	plan := planFor(t, `entity A when n > 0 { n: integer from "spec.n" }`+"\n"+`entity B when m > 0 { m: integer from "spec.n" }`,
		"A must satisfy n < 9", "B must satisfy m < 9")
	for _, c := range []struct{ document, entity, want string }{
		{`{"spec": {"n": 1}}`, "", "1, 1"},
		{`{"spec": {"n": 1}}`, "B", "1"},
		{`{"spec": {"n": 1}, "entity": "a shop"}`, "", "1, 1"},
		{`{"spec": {"n": 1}, "entity": "a shop", "trigger_type": "cron"}`, "A", "1"},
		{`{"spec": {"n": 1}, "entity": "A", "trigger_type": "event", "entity_state": {"spec": {"n": 2}}}`, "", "2"},
		{`{"spec": {"n": 1}, "entity": "A", "trigger_type": "event", "entity_state": {"spec": {"n": 2}}}`, "A", "2"},
		{`{"entity": "A", "trigger_type": "event", "state": {}}`, "", `1:1: a snapshot needs "entity_state", which must be an object`},
	} {
		expect(t, plan, c.document, c.entity, c.want)
	}
	for entity, want := range map[string]bool{"": true, "A": false} {
		if snapshots, err := plan.NewDecoder().Decode([]byte(`{}`), entity); err != nil || snapshots[0].Offered != want {
			t.Errorf("for entity %q got %+v, %v; want Offered %v", entity, snapshots, err, want)
		}
	}
}

func TestNearKeyNamesAMisspelling(t *testing.T) {
	entity := planFor(t, `entity E { refund: number  refunds: number  replicas: integer from "spec.replicas" }`, "E must satisfy refund > replicas").entity("E")
	for _, c := range []struct{ field, object, want string }{
		{"refund", `{"refnd": 1}`, "refnd"},
		{"refund", `{"refunds": 1}`, ""},
		{"refund", `{"colour": 1}`, ""},
		{"replicas", `{"spec": {"replica": 1}}`, "replica"},
	} {
		if got := NearKey(c.object, entity.Field(c.field), entity.Entity.Entity); got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.field, c.object, got, c.want)
		}
	}
}
