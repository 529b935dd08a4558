// @ts-check
// Every page works without this script. It keeps what was typed, and keeps a page fresh or says that it is not.
"use strict";

// The token is kept for this tab and this port alone. A cookie would go to every port of the host.
const TOKEN = "continuum.token";
const NAME = "continuum.name";
const REASON = "continuum.reason.";
const REFRESH_MILLISECONDS = 10_000;
const REFRESH_TIMEOUT_MILLISECONDS = 5_000;

let lastFresh = new Date();
let refreshesStarted = 0;

/** @param {Element} form @param {string} name @returns {HTMLInputElement} */
function fieldOf(form, name) {
  return /** @type {HTMLInputElement} */ (form.querySelector(`[name=${name}]`));
}

/** @returns {void} */
function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem(TOKEN, token);
    history.replaceState(null, "", location.pathname + location.search);
  }
  if (sessionStorage.getItem(TOKEN)) document.querySelector("[data-token-hint]")?.remove();
  document.querySelectorAll("form.decision").forEach(fillDecision);
}

/** @param {Element} form @returns {string} where the form's reason is kept until it is recorded */
function reasonKey(form) {
  return REASON + form.getAttribute("action") + "/" + (fieldOf(form, "review") ?? fieldOf(form, "instance")).value;
}

/** @param {Element} form @returns {void} */
function fillDecision(form) {
  fieldOf(form, "token").value = sessionStorage.getItem(TOKEN) ?? "";
  fieldOf(form, "by").value ||= sessionStorage.getItem(NAME) ?? "";
  fieldOf(form, "reason").value ||= sessionStorage.getItem(reasonKey(form)) ?? "";
  form.classList.toggle("has-token", fieldOf(form, "token").value !== "");
}

/** @param {Event} event @returns {void} */
function keepTyped(event) {
  const form = /** @type {Element} */ (event.target).closest("form.decision");
  if (!form) return;
  sessionStorage.setItem(NAME, fieldOf(form, "by").value);
  sessionStorage.setItem(reasonKey(form), fieldOf(form, "reason").value);
  if (event.type === "submit") {
    sessionStorage.setItem(TOKEN, fieldOf(form, "token").value);
    sessionStorage.setItem(REASON + "sent", reasonKey(form));
  }
}

/** A reason that has been recorded must not be offered for the instance's next freeze. @returns {void} */
function forgetRecordedReason() {
  if (new URLSearchParams(location.search).has("done")) sessionStorage.removeItem(sessionStorage.getItem(REASON + "sent") ?? "");
  sessionStorage.removeItem(REASON + "sent");
}

/** @param {string} text is empty while the page is fresh @returns {void} */
function sayStale(text) {
  const notice = /** @type {HTMLElement} */ (document.getElementById("freshness"));
  if (notice.textContent !== text) notice.textContent = text;
  notice.hidden = text === "";
}

/** Replaces a part of the page, and keeps the focus and a search that is being typed. @param {Element} live @param {Element} fresh @returns {void} */
function replaceLive(live, fresh) {
  const focused = live.contains(document.activeElement) ? document.activeElement : null;
  const link = focused?.getAttribute("href");
  const search = live.querySelector("form.search");
  const selection = [fieldOf(live, "q")?.selectionStart ?? null, fieldOf(live, "q")?.selectionEnd ?? null];
  if (search) fresh.querySelector("form.search")?.replaceWith(search);
  live.replaceWith(fresh);
  const again = focused?.isConnected ? focused : [...fresh.querySelectorAll("a")].find((a) => link && a.getAttribute("href") === link);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  if (again instanceof HTMLInputElement) again.setSelectionRange(selection[0], selection[1]);
}

/**
 * A page with forms (data-watch) only says that it has changed, since a row must not move under a reviewer's click.
 * A page that cannot be refreshed says so, since old good news would mislead.
 * @returns {Promise<void>}
 */
async function refresh() {
  const part = "[data-live], [data-watch]";
  if (!document.querySelector(part) || document.hidden) return;
  // An answer that a later refresh has overtaken is old news.
  const turn = ++refreshesStarted;
  try {
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(REFRESH_TIMEOUT_MILLISECONDS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== refreshesStarted) return;
    const [shown, fresh] = [document.querySelector(part), page.querySelector(part)];
    if (!shown || !fresh) throw new Error(response.statusText);
    document.querySelector(".top .waiting")?.replaceWith(page.querySelector(".top .waiting") ?? "");
    if (shown.hasAttribute("data-live")) replaceLive(shown, fresh);
    lastFresh = new Date();
    const changed = shown.getAttribute("data-watch") !== fresh.getAttribute("data-watch");
    sayStale(changed ? "This has changed since the page was drawn. Reload it to see how; what you have typed is kept." : "");
  } catch {
    if (turn !== refreshesStarted) return;
    sayStale(`This page is out of date: it could not be refreshed since ${lastFresh.toISOString().slice(11, 19)} UTC.`);
  }
}

/** Scrolls each wide graph to its goal. @returns {void} */
function centreGraphs() {
  for (const graph of document.querySelectorAll(".graph")) {
    const [goal, frame] = [graph.querySelector(".goal") ?? graph, graph].map((element) => element.getBoundingClientRect());
    graph.scrollBy({ left: goal.left + goal.width / 2 - (frame.left + frame.width / 2) });
  }
}

/** After a decision, the next task is ready for its reason. @returns {void} */
function focusNextTask() {
  const reason = document.querySelector(".tasks [open] [name=reason]");
  if (reason instanceof HTMLElement && new URLSearchParams(location.search).has("done")) reason.focus();
}

if (document.querySelector("[data-bad-token]")) sessionStorage.removeItem(TOKEN);
forgetRecordedReason();
takeTokenFromLink();
focusNextTask();
centreGraphs();
addEventListener("hashchange", takeTokenFromLink);
document.addEventListener("input", keepTyped);
document.addEventListener("submit", keepTyped);
document.addEventListener("toggle", (event) => /** @type {Element} */ (event.target).querySelectorAll("form.decision").forEach((form) => {
  fieldOf(form, "by").value ||= sessionStorage.getItem(NAME) ?? "";
}), true);
document.addEventListener("graphs-drawn", centreGraphs);
document.addEventListener("visibilitychange", refresh);
setInterval(refresh, REFRESH_MILLISECONDS);
