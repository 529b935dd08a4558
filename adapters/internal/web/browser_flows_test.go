package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"continuum/adapters/internal/web/board"
)

const refreshNow = `Object.defineProperty(document, "hidden", {value: false, configurable: true}), tick().then(() => true)`

// refreshesToShow refreshes the page until an element shows some words, since a list may be a sweep behind.
func (b browser) refreshesToShow(selector, words string) {
	b.Helper()
	for range 200 {
		evaluate[bool](b, refreshNow)
		if evaluate[bool](b, fmt.Sprintf(`document.querySelector(%q).innerText.includes(%q)`, selector, words)) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	b.sees(selector, words)
}

// until waits for a script to be true, through any loading of a page.
func (b browser) until(script string) {
	b.Helper()
	for range 600 {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+script+")")); err == nil && holds {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	b.Fatalf("this never became true: %s\n%s", script, evaluate[string](b, `document.body.innerText`))
}

func (b browser) comesToShow(selector, words string) {
	b.Helper()
	b.until(fmt.Sprintf(`document.querySelector(%q)?.innerText.includes(%q)`, selector, words))
}

// enter replaces a field's text, as pasting does.
func (b browser) enter(selector, text string) {
	b.Helper()
	evaluate[bool](b, fmt.Sprintf(`((field) => (field.value = %q, field.dispatchEvent(new Event("input", {bubbles: true}))))(document.querySelector(%q))`, text, selector))
}

func (b browser) comesToHold(selector, text string) {
	b.Helper()
	b.until(fmt.Sprintf(`document.querySelector(%q)?.value === %q`, selector, text))
}

// submit presses a button of the playground, and waits for the new result.
func (b browser) submit(selector string) {
	b.Helper()
	b.until(`document.querySelector("#problems li")`) // the list of problems moves the buttons when it arrives
	evaluate[bool](b, `document.querySelector("#result").dataset.old = "yes", true`)
	b.do(click(selector))
	b.until(`!document.querySelector("#result").dataset.old`)
}

func theFirstPageStaysFresh(b browser) {
	b.startShop()
	b.open("/")
	b.tabTo("#systems a")
	b.freeze("c-1041", time.Now().Add(-73*time.Hour))
	b.refreshesToShow("#systems", "Frozen")
	b.sees("#systems", "DailyCap", "c-1041", "for 3 days")
	b.until(`document.activeElement.matches("#systems a")`)

	b.tabTo("[name=q]")
	b.do(chromedp.KeyEvent("sh"))
	evaluate[bool](b, refreshNow)
	b.do(chromedp.KeyEvent("op"))
	b.comesToHold("[name=q]", "shop")

	// The first answer arrives only after a second refresh has failed.
	evaluate[bool](b, `(async () => {
		const answer = await fetch(location.href), held = Promise.withResolvers();
		window.fetch = () => held.promise;
		const overtaken = tick();
		window.fetch = () => Promise.reject();
		await tick();
		held.resolve(answer);
		await overtaken;
		return true;
	})()`)
	b.sees("#freshness", "out of date")
}

func aClearWhileTheAgentRetries(b browser) {
	b.freeze("c1", time.Time{})
	b.startShop()
	b.open("/review#token=" + reviewerWord)
	b.enter("[name=by]", "Sam")
	b.enter("[name=reason]", "a long reason")
	b.load(chromedp.Reload())
	b.comesToHold("[name=reason]", "a long reason")
	b.refunds("c1", time.Time{}, 170, -1)
	b.load(click("[value=clear]"))
	b.sees("main", "Something has happened", "Request c1", "PositiveAmount")
	b.refunds("c1", time.Time{}, 170, -1)
	b.load(click("[value=clear]"))
	b.sees("main", "Freeze cleared by Sam", "Nothing waits")
}

func workingThroughALongQueue(b browser) {
	var documents []string
	for i := range 60 {
		documents = append(documents, refundOf(fmt.Sprint("c", 100+i), 300+i))
	}
	b.judge(b.location("shop"), time.Now(), documents...)
	b.startShop()
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.server.ServeHTTP(w, r)
		if r.Method == http.MethodPost {
			time.Sleep(300 * time.Millisecond) // the answer is slow, so a second click gets in
		}
	}))
	defer slow.Close()
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(slow.URL+"/review?offset=50#token="+reviewerWord))
	if height := evaluate[float64](b, `document.querySelector("#tasks > li").offsetHeight`); height > 50 {
		b.Errorf("a call takes %v pixels", height)
	}
	b.do(click("#tasks > li:nth-child(3) summary"))
	b.enter("[open] [name=by]", "Sam")
	b.enter("[open] [name=reason]", "agreed")
	evaluate[bool](b, `((button) => (button.click(), setTimeout(() => button.click(), 150), true))(document.querySelector("[open] [value=approve]"))`)
	b.comesToShow("[role=status]", "Approved by Sam")
	b.sees("main", "59 for review", "51 to 59")
	b.sees("#tasks [open]", "c153")
	b.until(`document.activeElement.matches("[open] [name=reason]") && document.activeElement.value === ""`)
	if acts := read[board.Listed[board.Event]](b.site, "/systems/shop/records?show=acts"); acts.Items[0].By != "Sam" || acts.Items[1].By != "" {
		b.Errorf("the log has %+v", acts)
	}

	b.refund("shop", "late", 900)
	b.refreshesToShow("#freshness", "has changed")
	b.enter("[name=q]", "307")
	b.load(click(".search button"))
	b.sees("main", "1 result", "c107")
}

func thePlayground(b browser) {
	b.open("/playground")
	b.submit("#try")
	b.sees("#result", "Failed", "1 test passed")
	for _, example := range []string{"game", "agent"} {
		b.open("/playground?example=" + example)
		b.submit("#try")
		b.sees("#result", "Passed")
	}
	b.load(click(`[href$="example=rift"]`))
	b.submit("#try")
	b.sees("#result", "Understood", "ShelvedGuard", "Broken")

	b.open("/playground?policy=policies/founder/policy.pi")
	b.submit("#explore")
	b.submit(`.goals [value$=GrandmotherRecovers]`)
	b.submit("#explore")
	b.sees(".witness", "RecoveryScene", "story.md")

	b.open("/playground?policy=policies/ferry/policy.pi")
	b.submit("#explore")
	b.sees(".soft-lock", "4 steps", "Dice")
	b.until(`document.querySelectorAll(".soft-lock .steps li").length === 4`)
}

func theEditor(b browser) {
	b.open("/playground?example=blank")
	b.enter("#source", strings.Repeat("// 😀 "+markup+"\n", 100)+"entity E { n: number }\nconstraint C { rule: E must satisfy m > 1  on_violation: flag }")
	b.comesToShow("#problems", "Line 102")
	b.until(`document.querySelector(".underlines .error").textContent === "m" && document.querySelector(".word-keyword").textContent === "entity"`)
	b.until(`document.querySelector(".gutter .error").textContent.trim() === "102" && !document.querySelector("main img")`)
	b.do(click("#problems button"))
	b.until(`((mark, editor) => mark.top > editor.top && mark.bottom < editor.bottom)(...[".underlines .error", ".editor"].map((part) => document.querySelector(part).getBoundingClientRect()))`)
	b.do(chromedp.KeyEvent("n"))
	b.until(`!document.querySelector("#problems .error")`)
	b.submit("#try")
	b.until(`document.querySelector("#source").scrollTop > 1000`)
	b.do(click("#source"), chromedp.KeyEvent(kb.Tab))
	b.until(`document.activeElement.id !== "source"`)
}

func workIsKeptAndShared(b browser) {
	const mine, later = "// mine, é 😀", "// mine, later"
	b.open("/playground?example=game")
	b.enter("#source", mine)
	b.do(click(`.top [href="/policies"]`))
	b.comesToShow("h1", "Policies")
	b.do(click(`.top [href="/playground"]`))
	b.comesToHold("#source", mine)
	b.until(`location.hash.startsWith("#work=")`)
	link := evaluate[string](b, `location.href`)

	b.enter("#source", later)
	evaluate[bool](b, `window.before = true, location.reload(), true`)
	b.until(`!window.before`)
	b.comesToHold("#source", later)
	b.do(click(`[href$="example=agent"]`))
	b.until(`document.querySelector("#source").value.includes("use")`)
	evaluate[bool](b, `history.back(), true`)
	b.comesToHold("#source", later)

	b.open("/policies")
	b.do(chromedp.Navigate(link))
	b.comesToHold("#source", mine)
	b.enter("#source", "// theirs, edited")
	b.open("/playground?example=game")
	b.comesToHold("#source", later)
	b.do(click("#discard"))
	b.until(`document.querySelector("#source").value.includes("registry")`)

	b.open("/policies")
	b.do(chromedp.Navigate(link[:len(link)-9]))
	b.comesToShow("#draft", "incomplete")
}
