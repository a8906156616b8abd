"""What a page looks like, measured in the browser: the contrast of its text, and whether any is cut off."""

_EACH_TEXT = """
const texts = [], walker = document.createTreeWalker(document.querySelector("[data-testid=stMain]"), 4);
while (walker.nextNode()) {
  const node = walker.currentNode, range = document.createRange(), chain = [];
  range.selectNodeContents(node);
  for (let one = node.parentElement; one; one = one.parentElement) chain.push(one);
  const box = range.getBoundingClientRect(), seen = {opacityProperty: true, visibilityProperty: true};
  if (node.data.trim() && box.width > 1 && chain[0].checkVisibility(seen) && chain.every(one => one.offsetWidth !== 1))
    texts.push({words: node.data, box, chain});
}
"""

# WCAG 2's ratio, with each ancestor's background and opacity laid on in turn. It exempts disabled controls.
_CONTRAST = """
const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
const paint = (colour, opacity) => {
  Object.assign(pen, {fillStyle: colour, globalAlpha: opacity}).fillRect(0, 0, 1, 1);
  const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
return texts.filter(({chain}) => !chain[0].closest(":disabled, [disabled], [aria-hidden=true], .heatmap-label"))
  .map(({words, box, chain}) => {
    let opacity = 1, behind = paint("white", 1), style;
    for (const one of chain.toReversed()) {
      style = getComputedStyle(one);
      opacity *= style.opacity;
      const floatsAbove = box.bottom < one.getBoundingClientRect().top + 2;  // as a slider's value does
      if (!floatsAbove || one.offsetHeight > box.height) behind = paint(style.backgroundColor, opacity);
    }
    const ink = paint(chain[0] instanceof SVGElement ? style.fill : style.color, opacity);
    return [words, Math.max(ink / behind, behind / ink)];
  });
"""

_CUT_OFF = """
const spills = (box, one) => {
  const frame = one.getBoundingClientRect(), {overflowX, overflowY} = getComputedStyle(one);
  return overflowX !== "visible" && (box.right > frame.right + 2 || box.left < frame.left - 2)
    || one.tagName === "svg" && overflowY !== "visible" && (box.top < frame.top - 2 || box.bottom > frame.bottom + 2);
};
// The examples under a column's name are meant to trail off.
return texts.filter(({box, chain}) => !chain[0].matches(".uc-named small") && chain.some(one => spills(box, one)))
  .map(({words}) => words);
"""


def contrasts(page):
    """Each piece of text with its contrast ratio, faintest first."""
    return sorted(page.evaluate(f"() => {{{_EACH_TEXT}{_CONTRAST}}}"), key=lambda pair: pair[1])


def cut_off(page):
    """The text that runs past the side of the screen, or of a box that hides or scrolls what does not fit."""
    return page.evaluate(f"() => {{{_EACH_TEXT}{_CUT_OFF}}}")
