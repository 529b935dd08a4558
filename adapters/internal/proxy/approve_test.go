package proxy_test

import (
	"fmt"
	"testing"

	"continuum/adapters/internal/mcpwire"
)

const largePayments = `entity Pay when tool == "pay" {
    tool: text
    amount: number from "input.amount"
    note: optional text from "input.note" commentary
    errors have no effect
}
constraint Large { gate: ask  rule: Pay must satisfy amount <= 200  message: "It is large." }
constraint Cap { rule: Pay must satisfy sum_over(amount, "1 day") <= 700 }`

func TestAnApprovalSurvivesCommentaryAndACallThatHadNoEffect(t *testing.T) {
	w := wireFor(t, largePayments)
	w.approve(w.refuses(call(1, "pay", `{"amount":250,"to":"a","note":"lost parcel"}`), "waits for a person"))
	w.refuses(call(1, "pay", `{"amount":250,"to":"b","note":"lost parcel"}`), "waits for a person")
	w.passes(call(2, "pay", `{"amount":250,"to":"a","note":"the parcel was lost"}`))
	w.refuses(call(3, "pay", `{"amount":250,"to":"a"}`), "waits for a person")
	w.answers(`{"id":2,"result":{"isError":true}}`)
	w.passes(call(4, "pay", `{"amount":250,"to":"a"}`))
	w.answers(textResult(4, "paid"))
	w.refuses(call(5, "pay", `{"amount":250,"to":"a"}`), "waits for a person")
}

func TestARefusedTaskGetsAnErrorWithTheReason(t *testing.T) {
	w := wireFor(t, largePayments)
	w.expect(w.refuses(call(1, "pay", `{"amount":900}`, `,"task":{"ttl":1}`), "Cap"), `"error":{`)
}

func TestTheClientsUserIsAsked(t *testing.T) {
	w := wireFor(t, largePayments)
	w.passes(`{"id":0,"method":"initialize","params":{"capabilities":{"elicitation":{}},"clientInfo":{"name":"desk"}}}`)
	answerTo := func(line, answer string) string {
		t.Helper()
		question, _ := mcpwire.ReadObject([]byte(w.expect(w.refuses(line, "elicitation/create"), `{\"amount\":300}\nLarge: It is large.`)))
		return fmt.Sprintf(`{"id":%s,"result":%s}`, question["id"], answer)
	}
	const yes = `{"action":"accept","content":{"approve":true}}`
	large := call(1, "pay", `{"amount":300}`)
	w.refuses(answerTo(large, `{"action":"decline"}`), "declined")
	w.refuses(answerTo(large, `{"action":"accept","content":{}}`), "declined")
	w.refuses(answerTo(large, `{"action":"cancel"}`), "waits for a person")
	w.expect(w.forwards(answerTo(large, yes)), large)
	w.expect(w.log(), `approve by "the user of desk"`)

	// The other rules are checked again once the user has answered.
	late := answerTo(call(2, "pay", `{"amount":300}`), yes)
	w.passes(call(3, "pay", `{"amount":200}`))
	w.refuses(late, "Cap")
	w.refuses(call(4, "pay", `{"amount":900}`), "Cap")
}

func TestACallThatIsCancelledWhileItsUserIsAskedIsNotMade(t *testing.T) {
	w := wireFor(t, largePayments)
	w.passes(`{"id":0,"method":"initialize","params":{"capabilities":{"elicitation":{"form":{}}}}}`)
	question, _ := mcpwire.ReadObject([]byte(w.refuses(call(1, "pay", `{"amount":300}`), "elicitation/create")))
	w.refuses(`{"method":"notifications/cancelled","params":{"requestId":1}}`, "notifications/cancelled")
	w.says(fmt.Sprintf(`{"id":%s,"result":{"action":"accept","content":{"approve":true}}}`, question["id"]))
	w.passes(`{"id":2,"method":"ping"}`)
}

func TestTheUserIsAskedInAResultWhereThereIsNoHandshake(t *testing.T) {
	const meta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
	w := wireFor(t, largePayments)
	approving := func() string {
		asked, _ := mcpwire.ReadObject([]byte(w.refuses(call(1, "pay", `{"amount":300}`, meta), "input_required")))
		return fmt.Sprintf(`,"requestState":%s,"inputResponses":{"continuum-approval":{"action":"accept","content":{"approve":true}}}`, asked.At("result", "requestState"))
	}
	yes := approving()
	w.expect(w.forwards(call(2, "pay", `{"amount":300}`, meta, yes)), `"arguments":{"amount":300},"name":"pay"}`)
	w.refuses(call(3, "pay", `{"amount":300}`, meta, yes), "input_required")
	w.refuses(call(4, "pay", `{"amount":399}`, meta, approving()), "input_required")
}
