package eval

import (
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"continuum/lang/ir"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// ParseTimestamp reads an RFC 3339 time, with the lower-case letters and the
// space for "T" that the RFC allows. The offset may also be +0100 or +01,
// as strftime and PostgreSQL write it, or a whole one after a space, as Git does.
func ParseTimestamp(text string) (time.Time, bool) {
	if len(text) > len(time.RFC3339Nano)+16 {
		return time.Time{}, false
	}
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	t, err := time.Parse(time.RFC3339, text)
	for _, layout := range otherOffsets {
		if err == nil {
			break
		}
		t, err = time.Parse(layout, text)
	}
	return t.UTC(), err == nil
}

const clockLayout = "2006-01-02T15:04:05"

var otherOffsets = [...]string{clockLayout + "-0700", clockLayout + " -0700", clockLayout + " -07:00", clockLayout + "-07"}

// ParseDate is ParseTimestamp that also takes a day, as its start in UTC.
func ParseDate(text string) (time.Time, bool) {
	if len(text) == len(time.DateOnly) {
		text += "T00:00:00Z"
	}
	return ParseTimestamp(text)
}

// parseLength reads "24 hours", and also expr's "1h30m".
func parseLength(text string) (time.Duration, bool) {
	if length := ir.ParseDuration(text).Length(); length > 0 {
		return length, true
	}
	length, err := time.ParseDuration(text)
	return length, err == nil
}

func seconds(length time.Duration) value.Value {
	if length%time.Second == 0 {
		return value.OfInt(int64(length / time.Second))
	}
	return value.Div(value.OfInt(int64(length)), value.OfInt(int64(time.Second)))
}

func (c call) timeFunction() *node {
	if c.name == "now" {
		if !c.takes(0, 0) {
			return nil
		}
		n := &node{op: c.name, source: c.at, typ: timestampType}
		n.eval = func(f *Frame) value.Value {
			if f.Time.IsZero() {
				return f.fail(n, noTime)
			}
			return value.OfTime(f.Time)
		}
		return n.complete()
	}
	typ, example := timestampType, `"2030-01-31" or "2030-01-31T09:00:00Z"`
	read := func(text string) (value.Value, bool) {
		t, ok := ParseDate(text)
		return value.OfTime(t), ok
	}
	if c.name == "duration" {
		typ, example = durationType, `"24 hours", in seconds, minutes, hours, days or weeks`
		read = func(text string) (value.Value, bool) {
			length, ok := parseLength(text)
			return seconds(length), ok
		}
	}
	args := c.operands(texts)
	if args == nil {
		return nil
	}
	if _, ok := read(args[0].value.Text()); args[0].constant && !ok {
		c.errorf(args[0].source, "%s is not a %s", args[0].text(), c.name).WithFix("write it as " + example)
		return nil
	}
	return c.apply(typ, args, func(f *Frame, n *node, v arguments) value.Value {
		result, ok := read(v[0].Text())
		if !ok {
			return f.fail(n, "is given text that is not a "+n.op)
		}
		f.spend(n, stepsPerParse+len(v[0].Text()))
		return result
	})
}

// method lowers the parts of a time, such as now().Hour(), in UTC.
func (c call) method(callee *ast.MemberNode) *node {
	base := c.lower(callee.Node)
	if base == nil {
		return nil
	}
	unit, part := ir.UnitSeconds(strings.ToLower(c.name)), calendarPart(c.name)
	inUnits := base.typ.Kind == ir.DurationType && unit > 0 && strings.HasSuffix(c.name, "s")
	if !inUnits && (base.typ.Kind != ir.TimestampType || part == nil) {
		c.errorf(c.at, "%s is %s, which has no method %s", base.text(), base.typ, c.name).WithFix(c.methodFix(base))
		return nil
	}
	if !c.takes(0, 0) {
		return nil
	}
	return c.step(c.at, base, callee.Optional, func(n *node) func(*Frame, value.Value) value.Value {
		if inUnits {
			n.typ = numberType
			return func(f *Frame, v value.Value) value.Value { return f.number(n, value.Div(v, value.OfInt(unit))) }
		}
		n.typ = integerType
		return func(f *Frame, v value.Value) value.Value {
			f.spend(n, stepsPerParse+weight(v))
			t, ok := v.Time()
			if !ok {
				return f.fail(n, "is given a time outside the years 0 to 9999")
			}
			return value.OfInt(int64(part(t)))
		}
	})
}

func (c call) methodFix(base *node) string {
	switch {
	case base.typ.Kind == ir.TimestampType:
		return "a timestamp has Year, Month, Day, Weekday, Hour, Minute, Second and Unix"
	case base.typ.Kind == ir.DurationType:
		return "a duration has Seconds, Minutes, Hours, Days and Weeks"
	case syntax.IsOperatorWord(c.name):
		return "write it as an operator: " + base.text() + " " + c.name + " …"
	case slices.Contains(Functions(), ourName(c.name)):
		return "write it as a function: " + ourName(c.name) + "(" + base.text() + strings.Repeat(", …", len(c.inputs)) + ")"
	}
	return "only timestamps and durations have methods"
}

func calendarPart(name string) func(time.Time) int {
	switch name {
	case "Year":
		return time.Time.Year
	case "Month":
		return func(t time.Time) int { return int(t.Month()) }
	case "Day":
		return time.Time.Day
	case "Weekday":
		return func(t time.Time) int { return int(t.Weekday()) }
	case "Hour":
		return time.Time.Hour
	case "Minute":
		return time.Time.Minute
	case "Second":
		return time.Time.Second
	case "Unix":
		return func(t time.Time) int { return int(t.Unix()) }
	}
	return nil
}
