// Exprcheck is "continuum check --quiet" as one would write it on expr: it
// judges the JSON Lines on standard input by the small workload's rules.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"

	"continuum/adapters/peers/workload"
)

func main() {
	w := workload.Small()
	document := w.Sample()
	fields := workload.Fields(document)
	judge := w.OnExpr(fields)
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(make([]byte, 64<<10), 32<<20)
	passed, failed := 0, 0
	for lines.Scan() {
		if err := workload.Decode(lines.Bytes(), document); err != nil {
			log.Fatal(err)
		}
		document.Fill(fields)
		if judge(fields) == (workload.Violations{}) {
			passed++
		} else {
			failed++
		}
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d passed, %d failed", passed, failed)
}
