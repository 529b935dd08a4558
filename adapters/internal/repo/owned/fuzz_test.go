package owned

import "testing"

func FuzzTheShortcutLosesNoOverlap(f *testing.F) {
	f.Add("**/a/[xy].go", "src/**/?/x.go")
	f.Add("{a,b.c}/*.md", `./b.c\*[!a].md`)
	f.Fuzz(func(t *testing.T, left, right string) {
		p, q := Parse(left), Parse(right)
		if p.Overlaps(q) != q.Overlaps(p) {
			t.Error("the order matters")
		}
		p.Covers(right)
		for _, a := range p.alternatives {
			for _, b := range q.alternatives {
				if a.apart(&b) && meet(a.segments, b.segments) {
					t.Errorf("%q and %q meet", a.segments, b.segments)
				}
			}
		}
	})
}
