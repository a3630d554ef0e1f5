// The small parts that every panel uses.

import type { ComponentChildren, JSX } from "preact";

/** Strokes in a box of 16 by 16. */
const ICONS = {
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  board: "M4 4h8v8h-8zM6.5 2v2M9.5 2v2M6.5 12v2M9.5 12v2M2 6.5h2M2 9.5h2M12 6.5h2M12 9.5h2",
  break: "M5.7 2.5h4.6l3.2 3.2v4.6l-3.2 3.2h-4.6l-3.2-3.2v-4.6z",
  check: "M3 8.5l3.2 3.2l6.8-7.4",
  clock: "M8 2a6 6 0 1 0 0 12a6 6 0 1 0 0-12M8 4.8v3.4l2.2 1.4",
  close: "M4 4l8 8M12 4l-8 8",
  crowd: "M3 13.5v-5M8 13.5v-11M13 13.5v-8",
  dots: "M3.5 8h.1M8 8h.1M12.5 8h.1",
  file: "M4 2h5l3.5 3.5v8.5h-8.5zM9 2v3.5h3.5",
  fit: "M2.5 6v-3.5h3.5M10 2.5h3.5v3.5M13.5 10v3.5h-3.5M6 13.5h-3.5v-3.5",
  fold: "M4.5 2.5l3.5 3.5l3.5-3.5M4.5 13.5l3.5-3.5l3.5 3.5",
  game: "M4.5 4.5h7a3.5 3.5 0 0 1 0 7h-7a3.5 3.5 0 0 1 0-7M5 6.5v3M3.5 8h3M11 8h.1",
  keys: "M1.5 4h13v8h-13zM4.5 6.7h.1M8 6.7h.1M11.5 6.7h.1M5 9.5h6",
  lost: "M3 3v4a3 3 0 0 0 3 3h7M10 7l3 3l-3 3",
  minus: "M3.5 8h9",
  moon: "M13.5 9.5a5.7 5.7 0 1 1-7-7a5 5 0 0 0 7 7",
  next: "M6 3.5l4.5 4.5l-4.5 4.5",
  open: "M2 13v-10h4l1.5 2h6.5v8z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M4.5 3l8 5l-8 5z",
  plus: "M3.5 8h9M8 3.5v9",
  previous: "M10 3.5l-4.5 4.5l4.5 4.5",
  redo: "M10 3l3 3l-3 3M13 6h-6.5a3.5 3.5 0 0 0 0 7h2.5",
  save: "M8 2.5v7.5M5 7l3 3l3-3M3 13.5h10",
  step: "M3.5 3.5l6 4.5l-6 4.5zM12.5 3.5v9",
  sun: "M8 5.3a2.7 2.7 0 1 0 0 5.4a2.7 2.7 0 1 0 0-5.4M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  text: "M2 3h12v10h-12zM8.5 3v10M10.5 6h1.5M10.5 8.5h1.5",
  tidy: "M6 2h4v3.5h-4zM2 10.5h4v3.5h-4zM10 10.5h4v3.5h-4zM8 5.5v2.5M4 10.5v-2.5h8v2.5",
  undo: "M6 3l-3 3l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7h-2.5",
  unfold: "M4.5 6l3.5-3.5l3.5 3.5M4.5 10l3.5 3.5l3.5-3.5",
} as const;

export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

interface ButtonProps {
  icon: IconName;
  label: string;
  onClick(): void;
  /** The key that does the same. */
  shortcut?: string;
  disabled?: boolean;
  /** For one that is a switch. */
  pressed?: boolean;
  showsLabel?: boolean;
}

export function IconButton({
  icon,
  label,
  onClick,
  shortcut,
  disabled,
  pressed,
  showsLabel,
}: ButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={showsLabel ? "button" : "button bare"}
      title={shortcut ? `${label} (${shortcut})` : label}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={() => onClick()}
    >
      <Icon name={icon} />
      {showsLabel && <span>{label}</span>}
    </button>
  );
}

interface PlainButtonProps {
  label: string;
  onClick(): unknown;
  /** For one of several that the user chooses between. */
  isChosen?: boolean;
}

export function Button({ label, onClick, isChosen }: PlainButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={isChosen ? "button primary" : "button"}
      aria-current={isChosen}
      onClick={() => onClick()}
    >
      {label}
    </button>
  );
}

interface BannerProps {
  text: string;
  tone?: "info" | "warning" | "break";
  icon?: IconName;
  children?: ComponentChildren;
}

export function Banner({ text, tone = "warning", icon = "alert", children }: BannerProps): JSX.Element {
  return (
    <div class={`banner ${tone}`} role="status">
      <Icon name={icon} />
      <span>{text}</span>
      {children}
    </div>
  );
}

/** Text in which what is between backticks is code. */
export function Words({ text }: { text: string }): JSX.Element {
  return (
    <>
      {text
        .split(/`([^`]*)`/)
        .map((part, place) => (place % 2 === 1 ? <code key={place}>{part}</code> : part))}
    </>
  );
}

interface SectionProps {
  title: string;
  count?: string;
  children: ComponentChildren;
}

export function Section({ title, count, children }: SectionProps): JSX.Element {
  return (
    <section class="section" aria-label={title}>
      <h3>
        {title} {count && <span class="badge">{count}</span>}
      </h3>
      {children}
    </section>
  );
}

export function Meter({ part }: { part: number }): JSX.Element {
  return (
    <span class="meter">
      <span style={{ width: `${part * 100}%` }} />
    </span>
  );
}
