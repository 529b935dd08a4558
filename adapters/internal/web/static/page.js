// @ts-check
// Every page works without this script. It only saves typing, and keeps the list of systems fresh.
"use strict";

// The token is kept for this tab and this port alone. A cookie would go to every port of the host.
const TOKEN = "continuum.token";
const NAME = "continuum.name";
const REFRESH_MILLISECONDS = 15_000;

/** @returns {void} */
function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem(TOKEN, token);
    history.replaceState(null, "", location.pathname + location.search);
  }
  if (document.querySelector("[data-retry]")) sessionStorage.removeItem(TOKEN);
  if (sessionStorage.getItem(TOKEN)) document.querySelector("[data-token-hint]")?.remove();
  document.querySelectorAll("form.decision").forEach(fillDecision);
}

/** @param {Element} form @returns {void} */
function fillDecision(form) {
  const token = /** @type {HTMLInputElement} */ (form.querySelector("[name=token]"));
  const name = /** @type {HTMLInputElement} */ (form.querySelector("[name=by]"));
  token.value = sessionStorage.getItem(TOKEN) ?? "";
  name.value ||= sessionStorage.getItem(NAME) ?? "";
  form.classList.toggle("has-token", token.value !== "");
  form.addEventListener("submit", () => {
    sessionStorage.setItem(TOKEN, token.value);
    sessionStorage.setItem(NAME, name.value);
  });
}

/** A list that cannot be refreshed says so, since old good news would mislead. @returns {Promise<void>} */
async function refresh() {
  const live = document.querySelector("[data-live]");
  if (!live || document.hidden || live.contains(document.activeElement)) return;
  try {
    const response = await fetch(location.origin + location.pathname + location.search);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!fresh.querySelector("[data-live]")) throw new Error(response.statusText);
    for (const part of ["[data-live]", ".top .waiting"]) document.querySelector(part)?.replaceWith(fresh.querySelector(part) ?? "");
  } catch {
    live.classList.add("lost");
  }
}

takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
setInterval(refresh, REFRESH_MILLISECONDS);
document.addEventListener("visibilitychange", refresh);
document.querySelector(".graph .goal")?.closest(".graph")?.scrollTo({ left: centreOfGoal() });

/** @returns {number} how far a wide graph must scroll to show its goal */
function centreOfGoal() {
  const [goal, graph] = [".graph .goal", ".graph"].map((part) => /** @type {Element} */ (document.querySelector(part)).getBoundingClientRect());
  return goal.left + goal.width / 2 - (graph.left + graph.width / 2);
}
