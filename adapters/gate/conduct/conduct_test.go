package conduct

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var start = time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

func flag(b *bool) string {
	if b == nil {
		return "null"
	}
	return fmt.Sprint(*b)
}

func TestCadence(t *testing.T) {
	const day = 86400
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		intervals     []int
		gap, reviewed int
		want          string // the flag, the count, the period and the jitter
	}{
		{[]int{180, 180, 180}, 0, 0, "null 3 0 0"},
		{[]int{180, 180, 180, 180}, 0, 0, "false 4 0 0"},
		{[]int{180, 180, 180, 180, 180}, 0, 0, "true 5 180 0"},
		{[]int{175, 185, 180, 180, 180}, 0, 0, "true 5 180 5"},
		{[]int{175, 186, 180, 180, 180}, 0, 0, "false 5 180 6"},
		{[]int{180, 181, 180, 180, 180}, 0, 0, "true 5 180 0"},
		{[]int{180, 180, 180, 180, 180, 180}, 400, 0, "false 5 0 0"},
		{[]int{180, 180, 180, 180, 180, 180}, 180, 0, "true 5 180 0"},
		{[]int{180, 180, 180, 180, 180}, 0, 900, "false 5 0 0"},
		{[]int{180, 180, 180, 180, 180, 180}, 0, 900, "true 6 180 0"},
		{[]int{60, 64, 60, 60, 60, 90, 90, 92, 90, 90, 30, 30, 32, 30, 30}, 0, 0, "true 15 91 1"},
		{[]int{2 * day, 2 * day, 2 * day, 2 * day, 2 * day}, 0, 0, "true 5 172800 0"},
		{[]int{0, 0, 0, 0, 0}, 0, 0, "null 0 0 0"},
		{[]int{180, 0, 180, 0, 180, 0, 180, 0, 180}, 0, 0, "true 5 180 0"},
		{[]int{1, 7*day - 1500, 100, 200, 300, 400, 500}, 0, 0, "false 6 300 200"},
	} {
		posts := []time.Time{start}
		for _, interval := range c.intervals {
			posts = append(posts, posts[len(posts)-1].Add(time.Duration(interval)*time.Second))
		}
		random.Shuffle(len(posts), func(i, j int) { posts[i], posts[j] = posts[j], posts[i] })
		m := MeasureCadence(posts, []time.Time{at(c.gap)}, at(c.reviewed))
		m.SetFlag()
		if got := fmt.Sprint(flag(m.Anomaly), " ", m.Intervals, m.Period, m.Jitter); got != c.want {
			t.Errorf("%v: got %s, want %s", c, got, c.want)
		}
	}
	if m := MeasureCadence(nil, nil, time.Time{}); m.Span != (Span{}) || m.WhyNot != "insufficient post history (0/4 required intervals)" {
		t.Errorf("with no post: %+v", m)
	}
	if m := MeasureCadence([]time.Time{at(540)}, nil, time.Time{}); m.Span != (Span{"2026-06-24T00:09:00+00:00", "2026-07-01T00:09:00+00:00"}) {
		t.Errorf("with one: %+v", m)
	}
}

func TestCitations(t *testing.T) {
	grounded := &Parameters{2, 3, 2, new(0.25)}
	for _, c := range []struct {
		posts      string // each is a source and its targets, a second after the last
		parameters *Parameters
		reviewed   int
		want       string // the flag, the size, the outbound edges, the pairs and the ratio
	}{
		{"a b c|b a|c a", grounded, -1, "true 3 2 2 0.00"},
		{"a b c|b a|c a", nil, -1, "null 3 2 2 0.00"},
		{"a b c|b a|c a|b x", grounded, -1, "true 3 2 2 0.20"},
		{"a b c|b a|c a|b x y", grounded, -1, "false 3 2 2 0.33"},
		{"A @B c b a|b @A|C a", grounded, -1, "true 3 2 2 0.00"},
		{"b a c|c a b", grounded, -1, "null 0 0 0 0.00"},
		{"a x y|b a c|c a b", grounded, -1, "false 0 2 0 0.00"},
		{"a b c|b a|c a", grounded, 0, "false 3 2 2 0.00"},
		{"a b c|b a|c a|a b", grounded, 2, "true 3 3 2 0.00"},
	} {
		var posts []Post
		for i, post := range strings.Split(c.posts, "|") {
			names := strings.Fields(post)
			posts = append(posts, Post{Source: names[0], Targets: names[1:], Time: at(i)}.Normal())
		}
		least := 0
		if c.parameters != nil {
			least = c.parameters.MinOutboundEdges
		}
		m := MeasureCitations("a", posts, least, at(c.reviewed))
		m.SetFlag(c.parameters)
		if got := fmt.Sprintf("%s %d %d %d %.2f", flag(m.Flag), m.Size, m.Outbound, m.Reciprocal, m.Ratio); got != c.want {
			t.Errorf("%s: got %s, want %s", c.posts, got, c.want)
		}
		if c.parameters == nil && !strings.HasPrefix(m.WhyNot, "parameters ungrounded") {
			t.Errorf("the reason is %q", m.WhyNot)
		}
		if late := MeasureCitations("a", append(posts, Post{Time: at(10).Add(Window)}), least, time.Time{}); late.Outbound != 0 {
			t.Errorf("%s: a week on, %+v", c.posts, late)
		}
	}
}
