// The machines of the source, by table.

import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { show } from "../actions";
import { fileName, number, typeName } from "../format";
import type { Group, Row } from "../protocol";
import { focus, isAttached, setFocus, shown, source, subject } from "../store";
import { Icon } from "./controls";

export function Sidebar(): JSX.Element | null {
  const search = focus.value.search;
  const all = shown.value?.groups ?? [];
  const groups = all.filter((group) => search.trim() === "" || group.rows.length > 0);
  const showFirst = ({ key }: KeyboardEvent): void => {
    const [type, entity] = [groups[0]?.type, groups[0]?.rows[0]?.entity];
    if (key === "Enter" && type !== undefined && entity) show({ of: "machine", type, entity });
  };
  return all.length === 0 ? null : (
    <nav class="sidebar" aria-label="Machines">
      <input
        id="search"
        type="search"
        placeholder="Search by name, state or tag"
        aria-label="Search the machines"
        value={search}
        onInput={(event) => setFocus({ search: event.currentTarget.value })}
        onKeyDown={showFirst}
      />
      <div class="scroll">
        {groups.map((group) => (
          <GroupList key={`${group.type} ${group.table}`} group={group} />
        ))}
        {groups.length === 0 && (
          <p class="hint">No machine matches. Every word must be in its name, id, state or tag.</p>
        )}
      </div>
    </nav>
  );
}

function GroupList({ group }: { group: Group }): JSX.Element {
  const { type, table, machines, more, rows } = group;
  const now = subject.value;
  const isShown = now?.of === "crowd" && now.type === type && now.table === table;
  const isLive = isAttached.value && focus.value.at === null;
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
  const now = subject.value;
  const isShown = now?.of === "machine" && now.type === type && now.entity === row.entity;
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
