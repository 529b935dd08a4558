// @ts-check
// Evaluates to what is wrong with the page in view, as a list of sentences.
(() => {
  /** @type {string[]} */
  const faults = [];
  if (document.title === "taken" || document.querySelector("main img, main script")) faults.push("a value was taken for markup");
  if (document.documentElement.scrollWidth > innerWidth) faults.push("it is wider than the screen");
  if (document.querySelectorAll("h1").length !== 1) faults.push("it has not one heading");
  for (const field of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("input:not([type=hidden]), textarea"))) {
    if (!field.labels?.length && !field.ariaLabel) faults.push(`the field ${field.name} has no label`);
  }

  /** @param {string} colour @returns {number} as WCAG defines it */
  function luminance(colour) {
    const [red, green, blue] = (colour.match(/[\d.]+/g) ?? []).map((part) => Number(part) / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }

  /** @param {Element} element @returns {string} */
  function backgroundOf(element) {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" && element.parentElement ? backgroundOf(element.parentElement) : colour;
  }

  for (const element of document.querySelectorAll("body *:not(svg *)")) {
    if (![...element.childNodes].some((node) => node instanceof Text && node.data.trim())) continue;
    const [darker, lighter] = [getComputedStyle(element).color, backgroundOf(element)].map(luminance).sort((a, b) => a - b);
    if ((lighter + 0.05) / (darker + 0.05) < 4.5) faults.push(`too little contrast in ${element.outerHTML.slice(0, 80)}`);
  }
  return faults;
})();
