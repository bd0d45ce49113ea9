// What a reader would find wrong with the page as it is laid out now, by kind.
() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const name = (node) => node.textContent.trim().slice(0, 90);
  const overflows = (node) => node.scrollWidth > node.clientWidth + 1;
  const page = document.documentElement;

  // A formula is cut off if it reaches past the box that holds it.
  const isCutOff = (formula) => {
    const box = formula.closest("div.math, td, p, li, dd, article").getBoundingClientRect();
    const drawn = formula.getBoundingClientRect();
    return drawn.right > box.right + 1 || drawn.left < box.left - 1;
  };
  // TeX's $, \( and \[ stay on the page where MathJax did not see them.
  const prose = document.querySelector("article").cloneNode(true);
  prose.querySelectorAll("pre, code, .math, .mathjax_ignore").forEach((node) => node.remove());

  const brokenNumbers = (cell) => {
    const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    const broken = [];
    while (texts.nextNode()) {
      for (const number of texts.currentNode.data.matchAll(/\b\d[\d.,]*%?/g)) {
        const range = new Range();
        range.setStart(texts.currentNode, number.index);
        range.setEnd(texts.currentNode, number.index + number[0].length);
        if (range.getClientRects().length > 1) broken.push(number[0]);
      }
    }
    return broken;
  };

  return {
    broken_numbers: all("article td").flatMap(brokenNumbers),
    sideways: overflows(page) ? [`${page.scrollWidth} px wide`] : [],
    cut_off: all("article mjx-math").filter(isCutOff).map((formula) => `${Math.round(formula.getBoundingClientRect().width)} px: ${name(formula)}`),
    bad_maths: [
      ...all('mjx-merror, [mathcolor="red"]').map(name),
      ...all("article .math").filter((node) => !node.querySelector("mjx-container")).map(name),
      ...(prose.textContent.match(/\$\$|\\[a-z]{3,}\b|\{[a-z:]+\}`/g) ?? []),
    ],
    clipped_code: all("article div.highlight pre").filter(overflows).map(name),
  };
}
