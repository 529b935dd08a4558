package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"continuum/adapters/internal/proxy"
)

func BenchmarkACallThroughTheProxy(b *testing.B) {
	for _, size := range []int{0, 64 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			w := newWire(b, func(p *proxy.Proxy) {
				p.Gate.LoadPolicy = compiling(twoPayments, "(true) <= 2", `(true, "1 day") < 1e9`)
			})
			call := pay(1, `,"arguments":{"text":"`+strings.Repeat("word ", size/5)+`"}`)
			b.ReportAllocs()
			for b.Loop() {
				w.forwards(call)
				w.returns(`{"id":1,"result":{"content":[]}}`)
			}
		})
	}
}
