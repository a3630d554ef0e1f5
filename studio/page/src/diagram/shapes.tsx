// The boxes, arrows and labels. Each has `data-spot`, by which the diagram knows what was clicked.

import type { ComponentChildren, JSX } from "preact";
import { type Edge, type Graph, HEADER, LINE, LINE_FONT, measure, type Node, type TextLine } from "./graph";
import type { Box, Layout, Route } from "./layout";
import { askedKey, type Mark, type Marks } from "./marks";

const NO_MARK: Mark = {};

function BreakSign({ x, y }: { x: number; y: number }): JSX.Element {
  return (
    <path
      class="break-sign"
      transform={`translate(${x} ${y})`}
      d="M-2.5-6h5l3.5 3.5v5l-3.5 3.5h-5l-3.5-3.5v-5z"
    />
  );
}

const has = (mark: Mark, name: string): boolean => mark.classes?.split(" ").includes(name) ?? false;

interface NodeProps {
  node: Node;
  box: Box;
  marks: Marks;
  name: string;
  about: string;
}

export function NodeShape({ node, box, marks, name, about }: NodeProps): JSX.Element {
  const { width, height } = box;
  const mark = marks.get(node.id) ?? NO_MARK;
  const middle = node.kind === "choice" ? height / 2 : HEADER / 2;
  const classes = `node ${node.kind} ${node.fold} ${node.isRegion ? "region" : ""} ${mark.classes ?? ""}`;
  return (
    <g class={classes} transform={`translate(${box.x} ${box.y})`} data-spot={node.id} data-name={name}>
      <title>{[name, about, mark.about].filter(Boolean).join("\n")}</title>
      {node.isInitial && (
        <path
          class="initial"
          transform={`translate(0 ${middle})`}
          d="M-23 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0M-17 0h11M-7-3l5 3l-5 3z"
        />
      )}
      {node.kind === "choice" ? (
        <>
          <path
            class="body"
            d={`M${width / 2} -2L${width + 2} ${middle}L${width / 2} ${height + 2}L-2 ${middle}z`}
          />
          <text class="sign" x={width / 2} y={middle}>
            {node.title === "random" ? "%" : "?"}
          </text>
        </>
      ) : (
        <>
          <rect class="body" width={width} height={height} rx={node.kind === "any" ? 16 : 8} />
          {mark.fill !== undefined && (
            <rect class="fill" x={8} y={HEADER - 6} width={(width - 16) * mark.fill} height={3} rx={1.5} />
          )}
          <text class="title" x={node.fold === "leaf" ? 12 : 28} y={middle - 1}>
            {node.title}
          </text>
          <text class="figure" x={width - 10} y={middle - 1}>
            {mark.figure}
          </text>
        </>
      )}
      {node.fold !== "leaf" && (
        <g class="fold" data-fold={node.row}>
          <rect width={26} height={HEADER} />
          <path d={node.fold === "open" ? "M11 13l4 4l4-4" : "M13 11l4 4l-4 4"} />
        </g>
      )}
      {node.lines.map((line, place) => (
        <RuleLine
          key={place}
          line={line}
          mark={marks.get(`r${line.rule}`)}
          x={7}
          y={HEADER - 2 + place * LINE}
        />
      ))}
      {has(mark, "break") && <BreakSign x={0} y={0} />}
    </g>
  );
}

interface LineProps {
  line: TextLine;
  mark: Mark | undefined;
  /** The left edge, or the middle if it is centred. */
  x: number;
  y: number;
  isCentred?: boolean;
}

function RuleLine({ line, mark = NO_MARK, x, y, isCentred }: LineProps): JSX.Element {
  const width = line.width + 10 + (mark.figure ? measure(mark.figure, LINE_FONT) + 6 : 0);
  const classes = `line ${line.rule === null ? "note" : ""} ${mark.classes ?? ""}`;
  const spot = line.rule === null ? undefined : `r${line.rule}`;
  return (
    <g class={classes} transform={`translate(${isCentred ? x - width / 2 : x} ${y})`} data-spot={spot}>
      {mark.about && <title>{mark.about}</title>}
      <rect key={mark.flash} class="pill" width={width} height={LINE} rx={4} />
      {mark.fill !== undefined && (
        <rect class="fill" x={3} y={LINE - 3} width={(width - 6) * mark.fill} height={2} />
      )}
      <text x={5} y={LINE / 2}>
        {line.text}
      </text>
      <text class="figure" x={width - 5} y={LINE / 2}>
        {mark.figure}
      </text>
      {has(mark, "break") && <BreakSign x={-5} y={LINE / 2} />}
    </g>
  );
}

interface EdgeProps {
  edge: Edge;
  route: Route;
  marks: Marks;
}

/** The marks of all that an arrow stands for. */
const marksOf = ({ rules, asked }: Edge, marks: Marks): Mark[] =>
  [...rules.map((rule) => `r${rule}`), ...asked.map(askedKey)].map((key) => marks.get(key) ?? NO_MARK);

export function EdgeShape({ edge, route, marks }: EdgeProps): JSX.Element {
  const all = marksOf(edge, marks);
  const tone =
    ["selected", "taken", "busy", "armed"].find((name) => all.some((mark) => has(mark, name))) ??
    (all.every((mark) => has(mark, "unreached")) ? "unreached" : "plain");
  const spot = edge.rules[0] === undefined ? undefined : `r${edge.rules[0]}`;
  return (
    <g class={`edge ${tone} ${edge.asked.length > 0 ? "asked" : ""}`} data-edge={edge.id} data-spot={spot}>
      <path class="reach" d={route.path} />
      <path
        key={all.find((mark) => mark.flash)?.flash}
        class="wire"
        d={route.path}
        marker-end={`url(#${tone})`}
      />
    </g>
  );
}

export function EdgeLabel({ edge, route, marks }: EdgeProps): JSX.Element {
  const top = route.label.y - (edge.lines.length * LINE) / 2;
  const markOf = ({ rule }: TextLine): Mark | undefined =>
    edge.asked.length > 0 ? marksOf(edge, marks).find((it) => it !== NO_MARK) : marks.get(`r${rule}`);
  return (
    <g class="label" data-edge={edge.id}>
      {edge.lines.map((line, place) => (
        <RuleLine
          key={place}
          line={line}
          mark={markOf(line)}
          x={route.label.x}
          y={top + place * LINE}
          isCentred
        />
      ))}
    </g>
  );
}

interface BehindProps {
  graph: Graph;
  layout: Layout;
  children: ComponentChildren;
}

/** Arrows may cross a parent's title, so they are cut where they do. */
export function BehindTitles({ graph, layout, children }: BehindProps): JSX.Element {
  const holes = graph.nodes.flatMap(({ id, fold, titleWidth }) => {
    const box = fold === "open" ? layout.boxes.get(id) : undefined;
    return box ? `M${box.x + 6} ${box.y + 6}h${titleWidth + 26}v${HEADER - 13}H${box.x + 6}z` : [];
  });
  return (
    <g clip-path="url(#titles)">
      <clipPath id="titles">
        <path clip-rule="evenodd" d={`M-99999 -99999H99999V99999H-99999z${holes.join("")}`} />
      </clipPath>
      {children}
    </g>
  );
}

/** One arrowhead for each tone of edge. */
export function Arrowheads(): JSX.Element {
  const size = { markerUnits: "userSpaceOnUse", markerWidth: 10, markerHeight: 10, refX: 8.5, refY: 5 };
  return (
    <defs>
      {["plain", "armed", "busy", "taken", "selected", "unreached"].map((tone) => (
        <marker key={tone} id={tone} class={`head ${tone}`} orient="auto" {...size}>
          <path d="M1 1l8 4l-8 4z" />
        </marker>
      ))}
    </defs>
  );
}
