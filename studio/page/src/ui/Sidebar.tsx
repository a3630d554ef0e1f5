// The machines of the source, by table.

import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { show } from "../actions";
import { fileName, isSameMachine, number, typeName } from "../format";
import type { Group, Row } from "../protocol";
import { focus, isAttached, setFocus, shown, source, whenCurrent } from "../store";
import { Icon } from "./controls";
import { Pane, panes } from "./Pane";

/** Shows the best match, once the game has answered this search. */
function showBest(search: string): void {
  whenCurrent(
    () => {
      const best = shown.value?.best;
      if (best && focus.value.search === search) show({ of: "machine", ...best });
    },
    () => !shown.value?.isSearching,
  );
}

export function Sidebar(): JSX.Element | null {
  const search = focus.value.search;
  const all = shown.value?.groups ?? [];
  const groups = all.filter((group) => search.trim() === "" || group.rows.length > 0);
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    if (key === "Escape") setFocus({ search: "" });
    if (key === "Enter") showBest(search);
  };
  return all.length === 0 ? null : (
    <Pane of={panes.list}>
      <nav class="sidebar" aria-label="Machines">
        <input
          id="search"
          type="search"
          placeholder="Name, type or state"
          aria-label="Search the machines"
          value={search}
          onInput={(event) => setFocus({ search: event.currentTarget.value })}
          onKeyDown={onKeyDown}
        />
        <div class="scroll">
          {groups.map((group) => (
            <GroupList key={`${group.type} ${group.table}`} group={group} />
          ))}
          {groups.length === 0 && (
            <p class="hint">
              {shown.value?.isSearching
                ? "Searching…"
                : "No machine matches. Every word must be its id, or in its name, type, state or tag."}
            </p>
          )}
        </div>
      </nav>
    </Pane>
  );
}

function GroupList({ group }: { group: Group }): JSX.Element {
  const { type, table, machines, more, rows } = group;
  const now = focus.value.subject;
  const isShown = now?.of === "crowd" && now.type === type && now.table === table;
  const isLive = isAttached.value && shown.value?.at === null;
  return (
    <section class="table" aria-label={typeName(type)}>
      <button
        type="button"
        class="table-head"
        aria-current={isShown}
        aria-label={`Crowd of ${typeName(type)}`}
        title={`${type}\n${table}\nShow the crowd (C)`}
        onClick={() => show({ of: "crowd", type, table })}
      >
        <span class="name">
          <strong>{typeName(type)}</strong> <small>{fileName(table)}</small>
        </span>
        <span class="badge">
          <Icon name="crowd" />
          {number(machines)}
        </span>
      </button>
      <ul class="rows short">
        {rows.map((row) => (
          <MachineRow key={row.entity} type={type} row={row} detail={row.states} />
        ))}
      </ul>
      {more > 0 && (
        <p class="hint">
          {number(more)} more{isLive ? ". Search to find one." : ", which were only counted."}
        </p>
      )}
    </section>
  );
}

export function MachineRow({ type, row, detail }: { type: string; row: Row; detail: string }): JSX.Element {
  const isShown = isSameMachine(focus.value.subject, { type, entity: row.entity });
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (isShown) button.current?.scrollIntoView({ block: "nearest" });
  }, [isShown]);
  return (
    <li>
      <button
        ref={button}
        type="button"
        class="row"
        aria-current={isShown}
        title={source.value?.kind === "board" ? row.name : `${row.name} ${row.entity}`.trim()}
        onClick={() => show({ of: "machine", type, entity: row.entity })}
      >
        <span class="name">{row.name || row.entity}</span>
        <span class="detail">{detail}</span>
      </button>
    </li>
  );
}
