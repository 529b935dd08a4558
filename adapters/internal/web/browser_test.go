package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/web/board"
)

// A browser is one tab of headless Chromium.
type browser struct {
	*site
	ctx context.Context
}

func startChromium(t *testing.T) context.Context {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CONTINUUM_TEST_BROWSER"), "chromium"))
	if err != nil {
		t.Skip("needs chromium on the PATH, or in CONTINUUM_TEST_BROWSER")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it will not start as root otherwise
	}
	ctx, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeAll := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeAll(); release() })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func TestInABrowser(t *testing.T) {
	chromium := startChromium(t)
	for name, try := range map[string]func(browser){
		"every page, in each theme and size": everyPage,
		"from the list to a trace":           fromTheListToATrace,
		"a review by keyboard":               aReviewByKeyboard,
		"a review with no script":            aReviewWithNoScript,
		"another site's page":                anotherSitesPage,
		"the playground":                     thePlayground,
		"the editor":                         theEditor,
		"work is kept and shared":            workIsKeptAndShared,
	} {
		t.Run(name, func(t *testing.T) { inATab(chromium, busySite(t), try) })
	}
	for name, try := range map[string]func(browser){
		"the first page stays fresh":      theFirstPageStaysFresh,
		"a clear while the agent retries": aClearWhileTheAgentRetries,
		"working through a long queue":    workingThroughALongQueue,
	} {
		t.Run(name, func(t *testing.T) {
			inEachStorage(t, func(s *site) { inATab(chromium, s, try) })
		})
	}
}

func inATab(chromium context.Context, s *site, try func(browser)) {
	tab, closeTab := chromedp.NewContext(chromium)
	defer closeTab()
	tab, cancel := context.WithTimeout(tab, 4*time.Minute)
	defer cancel()
	// A page refreshes only when a test calls tick, so that no element is replaced under a click.
	must(chromedp.Call(tab, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: `window.setInterval = (tick) => { window.tick = tick }`}))
	try(browser{s, tab})
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// load does something that leads to a new page, and waits for that.
func (b browser) load(steps ...chromedp.Action[chromedp.Void]) int {
	b.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	if err != nil {
		b.Fatal(err)
	}
	return int(response.Status)
}

func (b browser) open(path string) { b.do(chromedp.Navigate(b.url + path)) }

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func fill(selector, text string) chromedp.Action[chromedp.Void] {
	return chromedp.SetValue(chromedp.CSS(selector), text)
}

func evaluate[T any](b browser, script string) T {
	b.Helper()
	v, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatal(err)
	}
	return v
}

// sees fails unless the text that is in view in an element has all of some words.
func (b browser) sees(selector string, words ...string) {
	b.Helper()
	text := evaluate[string](b, fmt.Sprintf(`document.querySelector(%q)?.innerText ?? ""`, selector))
	for _, word := range words {
		if !strings.Contains(text, word) {
			b.Errorf("%s does not show %q:\n%s", selector, word, text)
		}
	}
}

func everyPage(b browser) {
	var mutex sync.Mutex
	var outside []string
	check(chromedp.Listen(b.ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(sent.Request.URL, b.url+"/") {
			mutex.Lock()
			defer mutex.Unlock()
			outside = append(outside, sent.Request.URL)
		}
	}))
	console, audit := chromedp.Console(b.ctx), string(must(os.ReadFile("testdata/audit.js")))
	b.write(`<img src=x>/state.json`, `{"violation_counts": {"<img src=x>": 1}}`)
	pages := []string{
		"/systems/%3Cimg%20src=x%3E/instances", "/", shop, shop + "?show=acts", shop + "/instances", shop + "/instances/" + b.instance("c1").ID, shop + "/instances/" + b.instance("img").ID,
		shop + "/records/8", shop + "/records/9", "/systems/old", "/systems/old/records/2026-03-01_090000.txt", "/review", "/review?at=1", "/policies", "/registry?policy=policies/ferry/policy.pi",
		"/registry?policy=policies/founder/policy.pi", "/playground", "/api",
	}
	var backgrounds []string
	for theme, width := range map[string]int64{"light": 1280, "dark": 340} {
		must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}}))
		b.do(chromedp.EmulateViewport(width, 800))
		for _, path := range pages {
			if status := b.load(chromedp.Navigate(b.url + path)); status != http.StatusOK {
				b.Errorf("%s: status %d", path, status)
			}
			for _, fault := range evaluate[[]string](b, audit) {
				b.Errorf("%s, %s, %d wide: %s", path, theme, width, fault)
			}
		}
		backgrounds = append(backgrounds, evaluate[string](b, `getComputedStyle(document.body).backgroundColor`))
	}
	if backgrounds[0] == backgrounds[1] {
		b.Error("both themes have one background")
	}
	evaluate[bool](b, `console.log("end"), true`)
	for message, err := range console {
		if err != nil || message.Text == "end" {
			break
		}
		b.Errorf("the console says: %v", message)
	}
	mutex.Lock()
	if outside != nil {
		b.Errorf("pages asked for %v", outside)
	}
	mutex.Unlock()
}

func fromTheListToATrace(b browser) {
	b.open("/")
	b.sees("h1", "1 of 3 systems needs attention")
	b.load(click("#systems a"))
	b.sees("h1", "shop/eu", "Frozen")
	if height := evaluate[float64](b, `document.querySelector("#timeline .failed").getBoundingClientRect().height`); height < 100 {
		b.Errorf("the tallest bar is drawn %v high", height)
	}
	b.load(click("#timeline a"))
	b.sees(".chart", "passed")
	b.load(click(`[aria-label=Period] a:last-child`))
	b.load(click(`.chart a[href*="rule=LargeRefund"]`))
	b.sees("main", "Violations of LargeRefund 2")
	b.load(click(".records a"))
	b.sees("h1", "The rule LargeRefund was broken")
	b.sees(".tree", "Holds", "Broken", "Held until a person approves it", "Ask a person to review it")
	b.sees(".sheet", markup)

	b.open("/policies")
	b.load(click(`#policies a[href^="/registry?policy=policies%2fferry"]`))
	b.load(click(`.goals a[href*="Cure"]`))
	b.sees(".witness", "AskForMedicine", "medicine false → true")
	if !evaluate[bool](b, `[...document.querySelectorAll(".graph g")].some(g => g.textContent.includes("GiveLocket") && g.querySelector(".step").textContent == "6")`) {
		b.Error("the graph does not number the witness's moves")
	}
}

// tabTo presses Tab until an element has the focus.
func (b browser) tabTo(selector string) {
	b.Helper()
	for range 60 {
		b.do(chromedp.KeyEvent(kb.Tab))
		if evaluate[bool](b, fmt.Sprintf(`document.activeElement.matches(%q)`, selector)) {
			return
		}
	}
	b.Fatalf("the keyboard does not reach %s", selector)
}

func aReviewByKeyboard(b browser) {
	b.open("/review#token=" + reviewerWord)
	if address := evaluate[string](b, `location.href + document.cookie + JSON.stringify(localStorage)`); strings.Contains(address, reviewerWord) {
		b.Errorf("the token outlasts the tab: %s", address)
	}
	b.tabTo("#tasks summary")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.tabTo("[name=by]")
	b.do(chromedp.KeyEvent("Sam" + kb.Tab + "a test" + kb.Enter))
	b.tabTo("[value=clear]")
	b.load(chromedp.KeyEvent(kb.Enter))
	b.sees("[role=status]", "Freeze cleared by Sam")

	b.do(fill("[name=reason]", markup)) // the name is remembered
	b.load(click("[value=approve]"))
	b.sees("[role=status]", "Approved review")
	b.sees("h1", "1 for review")
	b.open(shop + "?show=acts")
	b.sees(".records", "Approved by Sam", markup, "Reason: a test")
}

func aReviewWithNoScript(b browser) {
	must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
	b.open(shop + "/records/7")
	b.do(fill("[name=by]", "Sam"), fill("[name=reason]", "too much"), fill("[name=token]", "mistyped"))
	if status := b.load(click("[value=decline]")); status != http.StatusForbidden || b.instance("c2").Condition != runs.InReview {
		b.Fatalf("a wrong token got status %d", status)
	}
	b.do(fill("[name=token]", reviewerWord)) // the rest is kept
	b.load(click("[value=decline]"))
	b.sees("[role=status]", "Declined by Sam")
}

// A page on another port of this host, such as an agent's own development server.
func anotherSitesPage(b browser) {
	var heard []string
	var mutex sync.Mutex
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		heard = append(heard, fmt.Sprint(r.Header))
		fmt.Fprintf(w, `<!doctype html><iframe src="%[1]s/review"></iframe><form method="post" action="%[1]s%[2]s/decisions"><input name="review" value="7">
			<input name="by" value="x"><input name="reason" value="x"><input name="token" value="%[3]s"><button name="act" value="approve">go</button></form>`, b.url, shop, reviewerWord)
	}))
	defer other.Close()
	b.open("/review#token=" + reviewerWord)
	before := read[board.Summary](b.site, shop).Records
	b.do(chromedp.Navigate(other.URL))
	if got := evaluate[string](b, fmt.Sprintf(`fetch(%q).then(r => r.text(), () => "refused").then(text => text + sessionStorage.length)`, b.url+api+"/reviews")); got != "refused0" {
		b.Errorf("the other page read %s", got)
	}
	if status := b.load(click("button")); status != http.StatusForbidden || read[board.Summary](b.site, shop).Records != before {
		b.Errorf("the other page's form got status %d", status)
	}
	mutex.Lock()
	defer mutex.Unlock()
	if slices.ContainsFunc(heard, func(headers string) bool { return strings.Contains(headers, reviewerWord) }) {
		b.Errorf("the other server was sent the token: %v", heard)
	}
}
