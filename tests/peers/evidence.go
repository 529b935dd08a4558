package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"continuum/adapters/internal/evidence"
	"continuum/adapters/internal/evidence/commands"
	"continuum/adapters/internal/evidence/plan"
	"continuum/adapters/internal/evidence/production"
	"continuum/adapters/internal/input"
	"continuum/lang"
	"continuum/resolver/reach"
)

// measureEvidence has no peer. Each job is timed at one size, and at ten times that.
func measureEvidence(b *bench) {
	ours := b.build("../../cmd/continuum")
	compile := func(name string, packet []byte) *side {
		return &side{name: name, run: func() {
			reply := must(evidence.Compile(must(input.Unmarshal[evidence.Packet](packet))))
			must(json.Marshal(reply))
			if len(reply.Rejected) > 0 {
				panic(reply.Rejected[0].Message)
			}
		}}
	}
	cold := func(name, want string, args ...string) *side {
		return process{args: append([]string{ours}, args...), want: want}.side(name)
	}
	sides := []*side{
		compile("compile 1 KiB, 2", evidencePacket(1<<10, 2, 2)), compile("compile 50 KiB, 6", evidencePacket(50<<10, 6, 2)),
		compile("compile 500 KiB, 6", evidencePacket(500<<10, 6, 2)),
		compile("compile 500 KiB, 60", evidencePacket(500<<10, 60, 2)), compile("compile long names", evidencePacket(500<<10, 64, 70)),
		cold("cold compile", "2 referents", "evidence", "compile", "../../examples/founder/grandma.json"),
		cold("cold check", "RESOLUTION", "check", "../../examples/task-agent/policy.pi", "../../examples/task-agent/snapshots/healthy.json"),
		cold("inspect 2,000 files", "passages of 6", "evidence", "inspect", b.repositoryOf(2_000)),
		cold("inspect 20,000 files", "passages of 6", "evidence", "inspect", b.repositoryOf(20_000)),
		planAtTheLimits(), auditOf(25), auditOf(250),
	}
	b.race(1, sides...)
	for _, s := range sides {
		b.row(s.name, duration(s.best), "", "", "", "")
	}
}

func madeUpWords(random *rand.Rand, n int) string {
	words := make([]string, n)
	for i := range words {
		for range 1 + random.IntN(3) {
			words[i] += strings.Fields("ba do fi gu ka le mo ra si tu")[random.IntN(10)]
		}
	}
	return strings.Join(words, " ")
}

// evidencePacket has claims and mentions in turn, spread through four documents of made-up words.
func evidencePacket(size, proposals, wordsInName int) []byte {
	random, packet := rand.New(rand.NewPCG(1, 2)), evidence.Packet{Question: "What must happen before the gate opens?"}
	var texts [4]string
	for i := range proposals {
		document, text, name := fmt.Sprint(i%4, ".md"), &texts[i%4], fmt.Sprint("Captain ", madeUpWords(random, wordsInName))
		for len(*text) < size/4*(i/4+1)/((proposals+3-i%4)/4)-len(name)-100 {
			*text += madeUpWords(random, 12) + ".\n"
		}
		amount := fmt.Sprint("$", 1000+i)
		quote := name + " pays " + amount + "."
		*text += quote + "\n"
		if i%2 == 0 && wordsInName < 10 {
			frame := evidence.Frame{Subject: name, Predicate: "pays", Object: amount}
			packet.Claims = append(packet.Claims, evidence.ProposedClaim{DocumentName: document, Quote: quote, Kind: "observed", Frame: frame, Polarity: "positive"})
		} else {
			packet.Mentions = append(packet.Mentions, evidence.ProposedMention{DocumentName: document, Quote: quote, Mention: name, Type: "character"})
		}
	}
	for i := range texts {
		packet.Documents = append(packet.Documents, evidence.Document{Name: fmt.Sprint(i, ".md"), Text: &texts[i]})
	}
	return must(json.Marshal(packet))
}

func (b *bench) repositoryOf(files int) string {
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n")
	random, folder := rand.New(rand.NewPCG(3, 4)), filepath.Join(b.folder, fmt.Sprint("repository-", files))
	for i := range files {
		text := madeUpWords(random, 100) + "\n"
		fmt.Fprintf(&stream, "M 100644 inline docs/part-%d/page-%d.md\ndata %d\n%s", i/50, i, len(text), text)
	}
	check(exec.Command("git", "init", "--bare", "--initial-branch=main", folder).Run())
	load := exec.Command("git", "-C", folder, "fast-import")
	load.Stdin = strings.NewReader(stream.String())
	check(load.Run())
	return folder
}

func planAtTheLimits() *side {
	random := rand.New(rand.NewPCG(5, 6))
	var risks, checks []string
	for i := range plan.MaxRisks {
		risks = append(risks, fmt.Sprintf(`{"id": "r%d", "probability": %v, "missCost": 500, "rerunCost": 20, "mandatory": %v}`, i, float64(random.IntN(100))/100, i < 2))
	}
	for i := range plan.MaxChecks {
		var detects []string
		for k := range plan.MaxDetections / plan.MaxChecks {
			detects = append(detects, fmt.Sprintf(`"r%d": %.17f`, (i+k)%plan.MaxRisks, random.Float64()))
		}
		checks = append(checks, fmt.Sprintf(`{"id": "c%d", "costUnits": %d, "timeUnits": 2, "detectionProbabilities": {%s}}`, i, 1+random.IntN(9), strings.Join(detects, ",")))
	}
	text := fmt.Sprintf(`{"policy": {"consequenceClass": "high_rework"}, "risks": [%s], "checks": [%s]}`, strings.Join(risks, ","), strings.Join(checks, ","))
	return &side{name: "plan 14 checks", run: func() {
		_, _, err := commands.PlanInspection(input.File{Path: "-", Stdin: strings.NewReader(text)}, nil, time.Time{})
		check(err)
	}}
}

func auditOf(steps int) *side {
	policy := must(lang.Compile("counter.pi", []byte(`domain d { audit_interval: 1 day } arbiter A { never_acceptable: [] }
		entity E { day: integer(0 .. 250) = 0  energy: integer(0 .. 9) = 0 }
		registry R { entity: E  coverage: complete
			transition Rest { requires: energy < 9  effect: energy += 1 }
			transition Sleep { requires: day < 250  effect: day += 1, energy = 0 } }`), lang.Options{}))
	var list []string
	for i := range steps {
		list = append(list, fmt.Sprintf(`{"id": "s%d", "position": %[1]d, "observation": {"state": {"day": %[1]d}}}`, i))
	}
	text := []byte(`{"workflow": {"declaredState": "candidate"}, "steps": [` + strings.Join(list, ",") + "]}")
	return &side{name: fmt.Sprint("audit ", steps, " steps"), run: func() {
		must(production.Audit(context.Background(), reach.New(policy, policy.Registries[0]), must(input.Unmarshal[production.Record](text))))
	}}
}
