// The boxes, arrows and labels. Each has `data-spot`, by which the diagram knows what was clicked.

import type { ComponentChildren, JSX } from "preact";
import {
  type Edge,
  type Graph,
  HEADER,
  heightOf,
  INSET,
  LINE,
  LINE_FONT,
  measure,
  type Node,
  type TextLine,
} from "./graph";
import { arc, type Box, type Layout, type Route } from "./layout";
import { askedKey, type Mark, type Marks } from "./marks";
import type { Picture } from "./picture";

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

interface FigureProps {
  text: string | undefined;
  right: number;
  /** Whether there is text above what it is about, which it would hide. */
  isBeside?: boolean;
}

/** It stands on the top right corner of what it is about, so that no room is kept for it. */
function Figure({ text, right, isBeside }: FigureProps): JSX.Element | null {
  if (!text) return null;
  const width = measure(text, `bold ${LINE_FONT}`) + 6;
  return (
    <g class="figure" transform={isBeside ? `translate(${right - 9} 1)` : `translate(${right - width} -10)`}>
      <rect width={width} height={LINE} rx={LINE / 2} />
      <text x={width / 2} y={LINE / 2}>
        {text}
      </text>
    </g>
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

function NodeShape({ node, box, marks, name, about }: NodeProps): JSX.Element {
  const { width, height } = box;
  const mark = marks.get(node.id) ?? NO_MARK;
  const middle = node.kind === "choice" ? height / 2 : HEADER / 2;
  const titleX = node.fold === "leaf" ? (width - node.titleWidth) / 2 : 21;
  const classes = `node ${node.kind} ${node.fold} ${node.isRegion ? "region" : ""} ${mark.classes ?? ""}`;
  return (
    <g class={classes} transform={`translate(${box.x} ${box.y})`} data-spot={node.id} data-name={name}>
      <title>{[name, about, mark.about].filter(Boolean).join("\n")}</title>
      {node.isInitial && (
        <path
          class="initial"
          transform={`translate(0 ${middle})`}
          d="M-14 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0M-10 0h4M-6-2.5l4 2.5l-4 2.5z"
        />
      )}
      {node.kind === "choice" ? (
        <>
          <path
            class="body"
            d={`M${width / 2} -2L${width + 2} ${middle}L${width / 2} ${height + 2}L-2 ${middle}z`}
          />
          <text class="sign" x={width / 2} y={middle}>
            {{ random: "%", best: ">" }[node.title] ?? "?"}
          </text>
        </>
      ) : (
        <>
          <rect class="body" width={width} height={height} rx={node.kind === "any" ? 11 : 6} />
          {mark.fill !== undefined && (
            <rect class="fill" x={5} y={HEADER - 4} width={(width - 10) * mark.fill} height={2} rx={1} />
          )}
          <text class="title" x={titleX} y={middle}>
            {node.title}
          </text>
          {node.note && (
            <text class="note" x={titleX + node.titleWidth + 8} y={middle}>
              {node.note}
            </text>
          )}
        </>
      )}
      {node.fold !== "leaf" && (
        <g class="fold" data-fold={node.row}>
          <rect width={20} height={HEADER} />
          <path d={node.fold === "open" ? "M7 9l4 4l4-4" : "M9 7l4 4l-4 4"} />
        </g>
      )}
      {node.lines.map((line, place) => (
        <RuleLine
          key={place}
          line={line}
          mark={marks.get(`r${line.rule}`)}
          x={5}
          y={HEADER - 2 + heightOf(node.lines.slice(0, place))}
        />
      ))}
      <Figure text={mark.figure} right={width + 5} />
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
  isFirst?: boolean;
}

/** With the clause that has said no picked out, if this row has it. */
function Row({ text, clause }: { text: string; clause: string | undefined }): JSX.Element {
  const isWordAt = (at: number): boolean => /[\p{L}\p{N}_]/u.test(text[at] ?? "");
  const isClauseAt = (at: number): boolean =>
    !!clause && text.startsWith(clause, at) && !isWordAt(at - 1) && !isWordAt(at + clause.length);
  const at = text.split("").findIndex((_, at) => isClauseAt(at));
  if (!clause || at < 0) return <>{text}</>;
  return (
    <>
      {text.slice(0, at)}
      <tspan class="clause">{clause}</tspan>
      {text.slice(at + clause.length)}
    </>
  );
}

function RuleLine({ line, mark = NO_MARK, x, y, isCentred, isFirst }: LineProps): JSX.Element {
  const { rows, width, height, rule } = line;
  const classes = `line ${rule === null ? "note" : ""} ${mark.classes ?? ""}`;
  const spot = rule === null ? undefined : `r${rule}`;
  return (
    <g class={classes} transform={`translate(${isCentred ? x - width / 2 : x} ${y})`} data-spot={spot}>
      {mark.about && <title>{mark.about}</title>}
      <rect key={mark.flash} class="pill" width={width} height={height} rx={4} />
      {mark.fill !== undefined && (
        <rect class="fill" x={INSET} y={height - 2} width={(width - 2 * INSET) * mark.fill} height={2} />
      )}
      <text class="words">
        {rows.map((row, place) => (
          <tspan key={place} x={INSET} y={1 + (place + 0.5) * LINE}>
            <Row text={place < rows.length - 1 ? `${row} ` : row} clause={mark.clause} />
          </tspan>
        ))}
      </text>
      <Figure text={mark.figure} right={width + 8} isBeside={!isFirst} />
      {has(mark, "break") && <BreakSign x={-5} y={height / 2} />}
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

function EdgeShape({ edge, route, marks }: EdgeProps): JSX.Element {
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

function EdgeLabel({ edge, route, marks }: EdgeProps): JSX.Element {
  const top = route.label.y - edge.height / 2;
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
          y={top + heightOf(edge.lines.slice(0, place))}
          isCentred
          isFirst={place === 0}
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
function BehindTitles({ graph, layout, children }: BehindProps): JSX.Element {
  const holes = graph.nodes.flatMap(({ id, fold, titleWidth, note }) => {
    const box = fold === "open" ? layout.boxes.get(id) : undefined;
    const width = titleWidth + 20 + (note ? measure(note, LINE_FONT) + 8 : 0);
    return box ? `M${box.x + 4} ${box.y + 4}h${width}v${HEADER - 8}H${box.x + 4}z` : [];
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

export function Shapes({
  picture,
  asked,
  marks,
}: {
  picture: Picture;
  asked: Edge[];
  marks: Marks;
}): JSX.Element {
  const { chart, graph, layout } = picture;
  const edges = [...graph.edges, ...asked].flatMap((edge) => {
    const [from, to] = [layout.boxes.get(edge.from), layout.boxes.get(edge.to)];
    return from && to ? [{ edge, route: layout.routes.get(edge.id) ?? arc(from, to), marks }] : [];
  });
  const nodes = (isOpen: boolean): JSX.Element[] =>
    graph.nodes.flatMap((node) => {
      const [box, state] = [layout.boxes.get(node.id), chart.states[node.row ?? -1]];
      const words = { name: state?.name ?? node.title, about: state?.about ?? "" };
      return box && (node.fold === "open") === isOpen
        ? [<NodeShape key={node.id} {...{ node, box, marks }} {...words} />]
        : [];
    });
  return (
    <>
      {nodes(true)}
      <BehindTitles graph={graph} layout={layout}>
        {edges.map((it) => (
          <EdgeShape key={it.edge.id} {...it} />
        ))}
      </BehindTitles>
      {nodes(false)}
      {edges.map((it) => (
        <EdgeLabel key={it.edge.id} {...it} />
      ))}
    </>
  );
}
