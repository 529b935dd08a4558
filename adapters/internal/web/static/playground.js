// @ts-check
// The playground: it keeps the work in this browser and in the address, and shows results without leaving the page.
import { Editor } from "./editor.js";

/** @typedef {Record<string, string>} Work the form's fields, by name */

const DRAFT = "continuum.draft.";
const LAST_DRAFT = "continuum.last-draft";
const TEXT_FIELDS = ["source", "document", "entity", "declarations"];
const ADDRESS_PAUSE_MILLISECONDS = 400;

/** @param {string} id @returns {HTMLElement} */
const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const form = /** @type {HTMLFormElement} */ (byID("playground"));
/** @param {string} name @returns {HTMLInputElement} */
const field = (name) => /** @type {HTMLInputElement} */ (form.querySelector(`[name=${name}]`));

/** What the page started from, as a query: an example or a file. Each has a draft of its own. */
const start = form.dataset.start ?? "";
const editor = new Editor(/** @type {HTMLTextAreaElement} */ (byID("source")), byID("problems"), `${location.origin}/playground/analysis${start}`);
let draftKey = start;
let addressTimer = 0;
let trial = new AbortController();

/** @returns {Work} */
function currentWork() {
  const texts = Object.fromEntries(TEXT_FIELDS.map((name) => [name, field(name).value]));
  return { ...texts, empty_state: field("empty_state").checked ? "on" : "" };
}

/** @param {Work} work @param {string} notice @returns {void} */
function showWork(work, notice) {
  for (const name of TEXT_FIELDS) field(name).value = work[name] ?? "";
  field("empty_state").checked = Boolean(work.empty_state);
  showNotice(notice);
  editor.update();
}

/** @param {string} text @param {string} tone @returns {void} */
function showNotice(text, tone = "quiet") {
  Object.assign(byID("draft"), { hidden: false, className: "notice " + tone });
  /** @type {Element} */ (byID("draft").firstElementChild).textContent = text;
}

/** @param {Work} work @returns {Promise<string>} */
async function pack(work) {
  const compressed = new Blob([JSON.stringify(work)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(compressed).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {string} packed @returns {Promise<Work>} */
async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** The work goes after the "#", which a browser never sends to a server. @returns {Promise<string>} */
async function link() {
  return `${location.origin}/playground${start}#work=${await pack(currentWork())}`;
}

/** @returns {Promise<void>} */
async function updateAddress() {
  history.replaceState({ draftKey }, "", await link());
}

/** The tab's own copy comes first, so that two tabs do not take each other's work. @param {string} key @returns {Work | null} */
function storedDraft(key) {
  return JSON.parse(sessionStorage.getItem(DRAFT + key) ?? localStorage.getItem(DRAFT + key) ?? "null");
}

/** @returns {void} */
function saveDraft() {
  try {
    for (const storage of [sessionStorage, localStorage]) {
      storage.setItem(DRAFT + draftKey, JSON.stringify(currentWork()));
      storage.setItem(LAST_DRAFT, JSON.stringify({ start, draftKey }));
    }
  } catch {
    showNotice("This browser has no room to keep your work. Copy it before you leave the page.", "bad");
  }
  if (history.state?.draftKey !== draftKey) history.replaceState({ draftKey }, "");
  clearTimeout(addressTimer);
  addressTimer = setTimeout(updateAddress, ADDRESS_PAUSE_MILLISECONDS);
}

/** @returns {void} */
function discardDraft() {
  clearTimeout(addressTimer);
  for (const storage of [sessionStorage, localStorage]) {
    storage.removeItem(DRAFT + draftKey);
    storage.removeItem(LAST_DRAFT);
  }
  // Back still leads to the work, which is in the address.
  link().then((address) => {
    history.replaceState(null, "", address);
    location.assign(`/playground${start}`);
  });
}

/** @param {string} packed @returns {Promise<void>} */
async function openLink(packed) {
  draftKey = start + "#shared"; // so that editing it leaves one's own draft alone
  try {
    showWork(await unpack(packed), "This is the work that the link holds.");
    byID("result").replaceChildren();
  } catch {
    showWork({}, "");
    showNotice("The link is incomplete or corrupt, so its work cannot be shown. Ask for it again.", "bad");
  }
}

/** Shows this history entry's own work, or else a link's, or else the last draft. @returns {Promise<void>} */
async function restore() {
  const packed = new URLSearchParams(location.hash.slice(1)).get("work");
  const own = history.state?.draftKey;
  if (packed !== null && !(own && storedDraft(own))) return openLink(packed);
  const last = JSON.parse(sessionStorage.getItem(LAST_DRAFT) ?? localStorage.getItem(LAST_DRAFT) ?? "null");
  const resumed = !own && location.search === "" && last && storedDraft(last.draftKey);
  if (resumed) {
    history.replaceState({ draftKey: last.draftKey }, "", `/playground${last.start}`);
    // If its file has gone, the next visit must not be sent there again.
    for (const storage of [sessionStorage, localStorage]) storage.removeItem(LAST_DRAFT);
    if (last.start !== start) return location.reload();
  }
  draftKey = history.state?.draftKey ?? start;
  const draft = storedDraft(draftKey);
  if (!draft || JSON.stringify(draft) === JSON.stringify(currentWork())) return;
  showWork(draft, start.startsWith("?policy=") ? "These are your own edits, kept in this browser. The file is not changed, and may differ." : "This is your own work, kept in this browser.");
  saveDraft();
}

/** @param {SubmitEvent} event @returns {Promise<void>} */
async function tryWork(event) {
  event.preventDefault();
  trial.abort();
  trial = new AbortController();
  const { signal } = trial;
  const body = new URLSearchParams([...new FormData(form, event.submitter)].map(([name, value]) => [name, String(value)]));
  const [tried, inResult] = [JSON.stringify(currentWork()), byID("result").contains(event.submitter)];
  byID("result").ariaBusy = "true";
  byID("activity").textContent = "Working…";
  try {
    const response = await fetch(`${location.origin}/playground${start}`, { method: "POST", body, signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const result = page.getElementById("result");
    if (!result) throw new Error(page.querySelector("pre[role=alert]")?.textContent ?? response.statusText);
    byID("result").replaceWith(result);
    result.classList.toggle("outdated", tried !== JSON.stringify(currentWork()));
    byID("activity").textContent = "";
    if (inResult) result.focus({ preventScroll: true });
    else if (result.getBoundingClientRect().top > innerHeight - 160) scrollBy({ top: result.getBoundingClientRect().top - innerHeight / 2 });
    document.dispatchEvent(new Event("graphs-drawn"));
  } catch (error) {
    if (signal.aborted) return;
    byID("result").ariaBusy = null;
    byID("result").classList.add("outdated");
    byID("activity").textContent = `It could not be tried: ${error instanceof Error ? error.message : error}`;
  }
}

/** @returns {Promise<void>} */
async function share() {
  saveDraft();
  await updateAddress();
  try {
    await navigator.clipboard.writeText(location.href);
    byID("activity").textContent = "Copied. The link holds the policy and the snapshot themselves.";
  } catch {
    byID("activity").textContent = "Copy this page's address: it holds the policy and the snapshot themselves.";
  }
}

form.addEventListener("input", saveDraft);
form.addEventListener("input", () => byID("result").classList.add("outdated"));
form.addEventListener("submit", tryWork);
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit(byID("try"));
});
document.addEventListener("click", (event) => {
  const line = /** @type {Element} */ (event.target).closest("[data-line]")?.getAttribute("data-line");
  if (!line) return;
  event.preventDefault();
  editor.goToLine(Number(line));
});
byID("share").hidden = false;
byID("share").addEventListener("click", share);
byID("discard").addEventListener("click", discardDraft);
addEventListener("hashchange", restore);
editor.update();
restore();
