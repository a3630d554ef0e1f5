// Panning and zooming, by pointer and wheel.

import { type Signal, signal, useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { type Box, type Point, type Size, scaleIn } from "./layout";

/** Where the picture's corner is on the screen, and its scale. */
export interface Camera extends Point {
  scale: number;
}

export interface Viewport {
  camera: Signal<Camera>;
  /** The room for the picture. It is another only when that has changed much, as a banner does not. */
  space: Signal<Size | null>;
  /** Says how large the picture is. It is fitted unless the user has moved it since the last `fit`. */
  setSize(box: Box): void;
  fit(): void;
  /** Keeps a fitted picture where it is on the screen, for as long as all of it is in sight. */
  hold(): void;
  zoom(factor: number, around?: Point): void;
  pan(dx: number, dy: number): void;
  /** Brings a part of the picture into sight, large enough to read. */
  reveal(box: Box): void;
  /** A place in the window as a place in the picture. */
  toPicture(event: MouseEvent): Point;
}

const MARGIN = 4;
/** The tools lie over the top of the picture. */
const TOP = 38;

export function useViewport(element: RefObject<SVGSVGElement | null>): Viewport {
  const camera = useSignal<Camera>({ x: 0, y: 0, scale: 1 });
  const [viewport, refit] = useMemo(() => makeViewport(element, camera), [element, camera]);

  useEffect(() => {
    const svg = element.current;
    if (!svg) return;
    const listening = new AbortController();
    const { signal } = listening;
    const observer = new ResizeObserver(refit);
    observer.observe(svg);
    const onWheel = (event: WheelEvent): void => {
      const { left, top } = svg.getBoundingClientRect();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      event.preventDefault();
      viewport.zoom(2 ** (-pixels / (event.ctrlKey ? 100 : 400)), {
        x: event.clientX - left,
        y: event.clientY - top,
      });
    };
    let last: Point | null = null;
    const onDown = (event: PointerEvent): void => {
      last = event.defaultPrevented ? null : { x: event.clientX, y: event.clientY };
    };
    const onMove = (event: PointerEvent): void => {
      if (!last || event.buttons === 0) return;
      const [dx, dy] = [event.clientX - last.x, event.clientY - last.y];
      // Until the pointer is captured, this may still be a click.
      if (!svg.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < 4) return;
      svg.setPointerCapture(event.pointerId);
      last = { x: event.clientX, y: event.clientY };
      viewport.pan(dx, dy);
    };
    svg.addEventListener("wheel", onWheel, { passive: false, signal });
    svg.addEventListener("pointerdown", onDown, { signal });
    svg.addEventListener("pointermove", onMove, { signal });
    addEventListener("pointerup", () => (last = null), { signal });
    return () => {
      listening.abort();
      observer.disconnect();
    };
  }, [element, viewport, refit]);
  return viewport;
}

function makeViewport(
  element: RefObject<SVGSVGElement | null>,
  camera: Signal<Camera>,
): [Viewport, () => void] {
  let size: Box = { x: 0, y: 0, width: 1, height: 1 };
  let mode: "fitted" | "held" | "moved" = "fitted";
  const space = signal<Size | null>(null);
  const screen = (): DOMRect => element.current?.getBoundingClientRect() ?? new DOMRect(0, 0, 1, 1);
  const move = (to: Camera): void => {
    camera.value = to;
    mode = "moved";
  };
  const isInSight = (box: Box): boolean => {
    const [{ width, height }, { x, y, scale }] = [screen(), camera.peek()];
    const [left, top] = [x + box.x * scale, y + box.y * scale];
    const [right, bottom] = [left + box.width * scale, top + box.height * scale];
    return left >= 0 && top >= TOP - 1 && right <= width && bottom <= height;
  };
  const refit = (): void => {
    const [width, height] = [screen().width - 2 * MARGIN, screen().height - TOP - MARGIN];
    const [now, last] = [{ width, height }, space.peek()];
    const isNew = !last || Math.min(scaleIn(now, last), scaleIn(last, now)) < 0.8;
    if (isNew && (mode === "fitted" || !last))
      space.value = { width: Math.max(width, 1), height: Math.max(height, 1) };
    if (mode === "moved" || (mode === "held" && isInSight(size))) return;
    const scale = Math.max(0.02, Math.min(scaleIn(now, size), 1.3));
    const [x, y] = [MARGIN + (width - size.width * scale) / 2, TOP + (height - size.height * scale) / 2];
    camera.value = { x: x - size.x * scale, y: y - size.y * scale, scale };
  };
  const viewport: Viewport = {
    camera,
    space,
    setSize(box) {
      size = box;
      refit();
    },
    fit() {
      mode = "fitted";
      refit();
    },
    hold() {
      if (mode === "fitted") mode = "held";
    },
    zoom(factor, around = { x: screen().width / 2, y: screen().height / 2 }) {
      const { x, y, scale } = camera.peek();
      const ratio = Math.min(Math.max(scale * factor, 0.02), 4) / scale;
      move({
        x: around.x - (around.x - x) * ratio,
        y: around.y - (around.y - y) * ratio,
        scale: scale * ratio,
      });
    },
    pan(dx, dy) {
      const { x, y, scale } = camera.peek();
      move({ x: x + dx, y: y + dy, scale });
    },
    reveal(box) {
      const [{ width, height }, now] = [screen(), camera.peek()];
      if (now.scale >= 0.5 && isInSight(box)) return;
      const scale = Math.max(now.scale, 1);
      const x = Math.max(MARGIN, (width - box.width * scale) / 2) - box.x * scale;
      move({ x, y: Math.max(TOP, (height - box.height * scale) / 2) - box.y * scale, scale });
    },
    toPicture(event) {
      const [{ left, top }, { x, y, scale }] = [screen(), camera.peek()];
      return { x: (event.clientX - left - x) / scale, y: (event.clientY - top - y) / scale };
    },
  };
  return [viewport, refit];
}
