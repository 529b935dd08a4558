// @ts-check
// The playground's editor. The text stays in a textarea, over a copy that is coloured by the server's own lexer and diagnostics.

/** @typedef {{start: number, end: number}} Extent */
/** @typedef {Extent & {kind: string}} Word */
/** @typedef {Extent & {severity: string, message: string, fix: string}} Problem */

const PAUSE_MILLISECONDS = 200;

/** @param {string} tag @param {string} className @param {string} text @returns {HTMLElement} */
function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/**
 * Moves extents past an edit and drops those that it touched, so that colours stay in place until the next analysis.
 * @template {Extent} T @param {T[]} extents @param {string} before @param {string} after @returns {T[]}
 */
function shifted(extents, before, after) {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shortest - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const growth = after.length - before.length;
  return extents.flatMap((extent) => {
    if (extent.end <= head) return [extent];
    if (extent.start >= before.length - tail) return [{ ...extent, start: extent.start + growth, end: extent.end + growth }];
    return [];
  });
}

/** @param {string} text @param {(Extent & {className: string})[]} extents in order @returns {DocumentFragment} */
function marked(text, extents) {
  const fragment = new DocumentFragment();
  let done = 0;
  for (const { start, end, className } of extents) {
    if (start < done) continue;
    fragment.append(text.slice(done, start), element("span", className, text.slice(start, end)));
    done = end;
  }
  fragment.append(text.slice(done));
  return fragment;
}

export class Editor {
  /** @type {Word[]} */ #words = [];
  /** @type {Problem[]} */ #problems = [];
  #text = "";
  #timer = 0;
  #gutter = element("pre", "gutter");
  #colours = element("pre", "colours");
  #underlines = element("pre", "underlines");

  /** @param {HTMLTextAreaElement} input @param {HTMLElement} list of problems @param {string} address of the analysis */
  constructor(input, list, address) {
    this.input = input;
    this.list = list;
    this.address = address;
    const layers = [this.#colours, this.#underlines, this.#gutter];
    for (const layer of layers) layer.ariaHidden = "true";
    input.before(...layers);
    input.parentElement?.classList.add("drawn");
    input.addEventListener("input", () => this.update());
    input.addEventListener("scroll", () => this.#follow());
    input.addEventListener("keydown", (event) => this.#keepIndent(event));
  }

  /** Draws the text at once, and analyses it when the typing pauses. @returns {void} */
  update() {
    const text = this.input.value;
    this.#words = shifted(this.#words, this.#text, text);
    this.#problems = shifted(this.#problems, this.#text, text);
    this.#text = text;
    this.#draw();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#analyse(), PAUSE_MILLISECONDS);
  }

  /** @param {number} line from 1 @returns {void} */
  goToLine(line) {
    const lines = this.#text.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    this.#select({ start, end: start + (lines[line - 1]?.length ?? 0) });
  }

  /** @param {Extent} extent @returns {void} */
  #select({ start, end }) {
    this.input.focus();
    this.input.setSelectionRange(start, end);
    this.input.scrollTop = this.#lineOf(start) * parseFloat(getComputedStyle(this.input).lineHeight) - this.input.clientHeight / 2;
    this.input.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} offset @returns {number} from 1 */
  #lineOf(offset) {
    return this.#text.slice(0, offset).split("\n").length;
  }

  /** A new line starts under the last. Tab is left alone, since it is how a keyboard leaves the editor. @param {KeyboardEvent} event @returns {void} */
  #keepIndent(event) {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
    const line = this.input.value.slice(0, this.input.selectionStart).split("\n").at(-1) ?? "";
    const indent = (line.match(/^[ \t]*/)?.[0] ?? "") + (line.trimEnd().endsWith("{") ? "    " : "");
    // Only execCommand keeps the browser's undo history.
    if (indent && document.execCommand("insertText", false, "\n" + indent)) event.preventDefault();
  }

  /** @returns {Promise<void>} */
  async #analyse() {
    const text = this.#text;
    try {
      const response = await fetch(this.address, { method: "POST", body: new URLSearchParams({ source: text }) });
      if (!response.ok) throw new Error(response.statusText);
      /** @type {{words: Word[], problems: Problem[]}} */
      const analysis = await response.json();
      if (text !== this.#text) return;
      this.#words = analysis.words;
      this.#problems = analysis.problems.sort((a, b) => a.start - b.start);
      this.#draw();
      this.#listProblems();
    } catch {
      if (text === this.#text) this.list.replaceChildren(element("li", "warning", "The server did not answer, so this text has not been checked."));
    }
  }

  /** @returns {void} */
  #draw() {
    const text = this.#text;
    this.#colours.replaceChildren(marked(text, this.#words.map((word) => ({ ...word, className: "word-" + word.kind }))));
    const underlined = this.#problems.map(({ start, end, severity }) => ({ start, end: Math.max(end, start + 1), className: severity }));
    this.#underlines.replaceChildren(marked(text + " ", underlined));
    const severities = new Map(this.#problems.map((problem) => [this.#lineOf(problem.start), problem.severity]));
    this.#gutter.replaceChildren();
    text.split("\n").forEach((_, i) => {
      const severity = severities.get(i + 1);
      this.#gutter.append(severity ? element("b", severity, `${i + 1}\n`) : `${i + 1}\n`);
    });
    this.#follow();
  }

  /** @returns {void} */
  #follow() {
    const { scrollLeft, scrollTop } = this.input;
    for (const layer of [this.#colours, this.#underlines]) layer.style.translate = `${-scrollLeft}px ${-scrollTop}px`;
    this.#gutter.style.translate = `0 ${-scrollTop}px`;
  }

  /** @returns {void} */
  #listProblems() {
    const items = this.#problems.map((problem) => {
      const button = element("button", "", `Line ${this.#lineOf(problem.start)}`);
      button.setAttribute("type", "button");
      button.addEventListener("click", () => this.#select(problem));
      const item = element("li", problem.severity);
      item.append(button, ` ${problem.severity}: ${problem.message}`, element("small", "", problem.fix));
      return item;
    });
    if (items.length === 0 && this.#text.trim()) items.push(element("li", "sound", "No errors."));
    this.list.replaceChildren(...items);
  }
}
