package runs

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestHealthIsAboutGoverningAndNotAboutVerdicts(t *testing.T) {
	now := time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)
	for want, p := range map[string]Health{
		"ok\n":              {Run: &Run{At: now.Add(-10 * time.Minute), Interval: 300, Condition: Frozen}},
		"overdue":           {Run: &Run{At: now.Add(-12 * time.Minute), Interval: 300, Condition: Passing}},
		"no verdict":        {Run: &Run{At: now, Failure: "private"}},
		"could not be sent": {Run: &Run{At: now, Unsent: 1, Undeliverable: "private"}},
		"never run":         {Scheduled: true},
		"cannot be used":    {Err: errors.New("private")},
	} {
		p.Name = "a\"b"
		text, healthy := HealthText([]Health{p}, now)
		if !strings.Contains(text, want) || healthy != (want == "ok\n") || strings.Contains(text, "private") {
			t.Errorf("got %q, %v, want %s", text, healthy, want)
		}
		if metrics := string(Metrics([]Health{p}, now)); strings.Contains(metrics, `continuum_up{system="a\"b"} 1`) != healthy {
			t.Errorf("%s: got\n%s", want, metrics)
		}
	}
}
