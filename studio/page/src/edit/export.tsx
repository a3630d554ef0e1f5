// The picture as an SVG file that stands alone.

import { render } from "preact";
import { foldsOf } from "../diagram/Diagram";
import { graphOf } from "../diagram/graph";
import { Arrowheads, Shapes } from "../diagram/shapes";
import type { FileView } from "../protocol";
import { chartOf } from "./Canvas";
import { placementOf } from "./placement";

/** The shape that it is laid out for, unless the user has arranged it. */
const PAGE = { width: 1200, height: 800 };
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
    else if (child instanceof Element && !child.matches(".reach")) copy.append(styled(child));
  }
  return copy;
}

/** Downloads a chart with its callbacks and all of each label, as it is folded, in the colours of the theme. */
export async function exportPicture({ file, picture }: FileView): Promise<void> {
  if (!picture) return;
  const chart = chartOf(file, picture);
  const folded = foldsOf(chart);
  const graph = graphOf(
    chart,
    folded,
    picture.states.map((it) => it.callbacks),
  );
  const layout = await placementOf(file).preview(graph, chart, PAGE);
  const stage = document.body.appendChild(
    Object.assign(document.createElement("div"), { className: "unseen" }),
  );
  render(
    <svg aria-hidden="true">
      <Arrowheads />
      <rect class="backdrop" />
      <g class="picture">
        <Shapes picture={{ chart, folded, graph, layout }} asked={[]} marks={new Map()} />
      </g>
    </svg>,
    stage,
  );
  download(file, stage);
  render(null, stage);
  stage.remove();
}

function download(file: string, stage: Element): void {
  const [picture, heads, backdrop] = [".picture", "defs", ".backdrop"].map((it) => stage.querySelector(it));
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
  svg.append(styled(heads), background, shapes);

  const href = URL.createObjectURL(
    new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }),
  );
  const name = `${file
    .split("/")
    .at(-1)
    ?.replace(/\.fsm\.\w+$/i, "")}.svg`;
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
