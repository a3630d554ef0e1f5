// The picture as an SVG file that stands alone.

const STYLES = [
  ...["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap"],
  ...["font-family", "font-size", "font-style", "font-weight", "text-anchor", "dominant-baseline"],
];
const MARGIN = 16;
const SVG = "http://www.w3.org/2000/svg";

/** A copy that has as attributes what the page's styles give it. */
function styled(element: Element): Element {
  const [copy, style] = [document.createElementNS(SVG, element.localName), getComputedStyle(element)];
  for (const { name, value } of element.attributes) {
    if (!(name === "class" || name.startsWith("data-"))) copy.setAttribute(name, value);
  }
  const names = { text: STYLES, rect: STYLES.slice(0, 6), path: STYLES.slice(0, 6) }[element.localName] ?? [];
  for (const name of names)
    copy.setAttribute(name, style.getPropertyValue(name).replace("rgba(0, 0, 0, 0)", "none"));
  for (const child of element.childNodes) {
    // XML cannot hold every character that a name can.
    if (child instanceof Text) copy.append(child.data.replace(/[^\t\n -\ufffd]/g, "\ufffd"));
    else if (child instanceof Element && !child.matches(".edit-overlay, .reach")) copy.append(styled(child));
  }
  return copy;
}

/** Downloads the diagram that is on the page, in the colours of the theme. */
export function exportPicture(file: string): void {
  const [picture, heads, backdrop] = [".picture", "defs", ".backdrop"].map((it) =>
    document.querySelector(`#diagram ${it}`),
  );
  if (!(picture instanceof SVGGElement && heads && backdrop)) return;
  const all = picture.getBBox();
  const box = {
    x: all.x - MARGIN,
    y: all.y - MARGIN,
    width: all.width + 2 * MARGIN,
    height: all.height + 2 * MARGIN,
  };
  const [svg, background, shapes] = [document.createElementNS(SVG, "svg"), styled(backdrop), styled(picture)];
  for (const [name, value] of Object.entries(box)) background.setAttribute(name, String(value));
  svg.setAttribute("viewBox", Object.values(box).join(" "));
  for (const name of ["width", "height"] as const) svg.setAttribute(name, String(Math.ceil(box[name])));
  shapes.removeAttribute("transform");
  svg.append(styled(heads), background, shapes);

  const href = URL.createObjectURL(
    new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }),
  );
  const download = `${file
    .split("/")
    .at(-1)
    ?.replace(/\.fsm\.\w+$/i, "")}.svg`;
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
