// The form for what is selected: the chart, a state or a rule. Its fields are the format's keys.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Edit, FileView, Json, Key, PictureRule } from "../protocol";
import { Button } from "../ui/controls";
import {
  addRule,
  addState,
  CHOICES,
  canShift,
  DECIDED_BY,
  flip,
  has,
  recordAt,
  remove,
  rulesKey,
  set,
  setEdits,
  shift,
  TARGETS,
  TRIGGERS,
} from "./actions";
import { Field, Flag, textOf } from "./fields";
import { optionsFor } from "./names";
import { edit, open, select, selection, view, workspace } from "./session";
import { isKeys, isSamePath, type Keys, kindOf, listOf, type Origin, type Path, startsWith } from "./values";

function isAt(path: Path): (it: Origin) => boolean {
  return (it) => it.file === view.value?.file && isSamePath(it.path, path);
}

function rowOf(path: Path): number | null {
  const row = view.value?.picture?.states.findIndex(isAt(path)) ?? -1;
  return row < 0 ? null : row;
}

function keysOf(path: Path, names: string[]): Key[] {
  const keys = workspace.value?.keys[kindOf(path)] ?? [];
  return names.flatMap((name) => keys.filter((key) => key.name === name));
}

/** The fields for these keys, and then their checkboxes. */
function Fields({ path, names }: { path: Path; names: string[] }): JSX.Element {
  const [record, keys, selected] = [recordAt(path), keysOf(path, names), selection.value];
  const chart = view.value?.chart;
  const setter = (key: Key) => async (value: Json) => {
    const edits: Edit[] =
      key.name === "name"
        ? [{ do: "rename", path, name: textOf(value) }]
        : setEdits(path, { [key.name]: value });
    if (key.name !== "parallel") return edit(edits, {}, chart);
    await flip(path, `parallel ${!value}`, `parallel ${!!value}`, () => edit(edits));
    return true;
  };
  const problemOf = ({ name }: Key) =>
    view.value?.problems.find((it) => it.path && startsWith(it.path, [...path, name]));
  const flags = keys.filter((key) => key.takes === "Flag");
  return (
    <>
      {keys
        .filter((key) => key.takes !== "Flag")
        .map((key) => (
          <Field
            key={key.name}
            field={key}
            value={record[key.name]}
            options={optionsFor(key, rowOf(path))}
            focus={selected?.focus === key.name && selected}
            problem={problemOf(key)}
            set={setter(key)}
          />
        ))}
      {flags.length > 0 && (
        <div class="edit-flags">
          {flags.map((key) => (
            <Flag key={key.name} field={key} value={record[key.name]} set={setter(key)} />
          ))}
        </div>
      )}
    </>
  );
}

function Choose(props: {
  label: string;
  value: string;
  options: string[][];
  choose: (value: string) => Promise<unknown>;
}): JSX.Element {
  // Rendering it again puts back the old value if the new one was refused.
  const [, setChoices] = useState(0);
  const choose = (value: string): Promise<void> => props.choose(value).then(() => setChoices((it) => it + 1));
  return (
    <label class="edit-field">
      <span>{props.label}</span>
      <select
        aria-label={props.label}
        value={props.value}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        {props.options.map(([value, text]) => (
          <option key={value} value={value}>
            {text ?? value}
          </option>
        ))}
      </select>
    </label>
  );
}

function Shift({ path, what }: { path: Path; what: string }): JSX.Element {
  const button = (by: number, word: string, arrow: string): JSX.Element => (
    <button
      type="button"
      class="button bare"
      title={`Move ${word}`}
      aria-label={`Move ${what} ${word}`}
      disabled={!canShift(path, by)}
      onClick={() => shift(path, by)}
    >
      {arrow}
    </button>
  );
  return (
    <>
      {button(-1, "earlier", "↑")}
      {button(1, "later", "↓")}
    </>
  );
}

function line(rule: PictureRule | undefined): string {
  const goal =
    view.value?.picture?.states[rule?.target ?? -1]?.name ??
    ["pop", ...CHOICES].find((it) => it === rule?.effect);
  return [rule?.label, goal].filter(Boolean).join(" → ") || "(empty)";
}

/** The rules of a state or of the chart, or the branches of a choice, in the order that they are tried. */
function Rules({ path, title }: { path: Path; title: string }): JSX.Element {
  const [key, picture] = [rulesKey(path), view.value?.picture];
  const others = picture?.states.filter((state) => !startsWith(state.path, path) || path.length === 0);
  const target = (others?.[0] ?? picture?.states[0])?.name ?? null;
  return (
    <section class="edit-rules">
      <h3>
        {title}
        <button type="button" class="button" onClick={() => addRule(path, target)}>
          {kindOf(path) === "rule" ? "Add branch" : "Add rule"}
        </button>
      </h3>
      <ol>
        {listOf(recordAt(path)[key]).map((_, index) => {
          const at = [...path, key, index];
          const text = line(picture?.rules.find((rule) => rule.effect !== "hold" && isAt(at)(rule)));
          return (
            <li key={index}>
              <button type="button" class="edit-row" onClick={() => select(at)}>
                {text}
              </button>
              <Shift path={at} what={text} />
            </li>
          );
        })}
      </ol>
    </section>
  );
}

function Initial({ path }: { path: Path }): JSX.Element {
  const { initial, states } = recordAt(path);
  const first = listOf(states).find(isKeys)?.name;
  const choose = async (): Promise<void> => {
    if (isKeys(initial) || (await set(path, { initial: { choose: [{ to: initial ?? first }] } })))
      select([...path, "initial"]);
  };
  return (
    <div class="edit-initial">
      {!isKeys(initial) && <Fields path={path} names={["initial"]} />}
      <button type="button" class="button" title="Decide by guards or by chance" onClick={choose}>
        {isKeys(initial) ? "Edit the initial choice" : "Choice…"}
      </button>
    </div>
  );
}

function ChartForm(): JSX.Element {
  return (
    <>
      <h2>Chart</h2>
      <Initial path={[]} />
      <Fields
        path={[]}
        names={[
          "events",
          "hold",
          "stack",
          "queue",
          "version",
          "description",
          ...(view.value?.file.toLowerCase().endsWith(".json") ? ["$schema"] : []),
          "seed",
        ]}
      />
      <Rules path={[]} title="Rules for any state" />
      <Claims />
      <Fields path={[]} names={["assume"]} />
    </>
  );
}

/** The keys of each kind of claim, with values to begin with. */
function claimsAbout(state: string): Record<string, Keys> {
  return {
    can_reach: { can_reach: state },
    leaves: { leaves: state, within: 1000 },
    never: { never: `in(${state})` },
  };
}

function Claims(): JSX.Element {
  const value = { can_reach: view.value?.picture?.states[0]?.name };
  const add = (): Promise<boolean> =>
    edit([{ do: "append", path: [], key: "claims", value }], { focus: "can_reach" });
  return (
    <section class="edit-rules">
      <h3>
        Claims
        <Button label="Add claim" onClick={add} />
      </h3>
      <ol>
        {listOf(recordAt([]).claims).map((_, index) => {
          const { description: _words, ...keys } = recordAt(["claims", index]);
          const parts = Object.entries(keys).map(([key, value]) => `${key} ${textOf(value)}`);
          return (
            <li key={index}>
              <button type="button" class="edit-row" onClick={() => select(["claims", index])}>
                {parts.join(" ") || "(empty)"}
              </button>
            </li>
          );
        })}
      </ol>
    </section>
  );
}

function ClaimForm({ path }: { path: Path }): JSX.Element {
  const claim = recordAt(path);
  const kinds = claimsAbout(textOf(claim.can_reach ?? claim.leaves ?? view.value?.picture?.states[0]?.name));
  const kind = Object.keys(kinds).find((it) => has(claim, it)) ?? "";
  const choose = (next: string): Promise<boolean> => {
    const cleared = Object.keys(kinds[kind] ?? {}).map((key) => [key, null]);
    return edit(setEdits(path, { ...kinds[next], ...Object.fromEntries(cleared) }), { focus: next });
  };
  return (
    <>
      <h2>
        <span>
          Claim of{" "}
          <button type="button" class="link" onClick={() => select([])}>
            the chart
          </button>
        </span>
        <Button label="Delete" onClick={() => remove(path)} />
      </h2>
      <Choose
        label="claim"
        value={kind}
        options={[
          ["can_reach", "can always reach a state"],
          ["leaves", "leaves a state in time"],
          ["never", "is never so"],
        ]}
        choose={choose}
      />
      <Fields path={path} names={[...Object.keys(kinds[kind] ?? {}), "description"]} />
    </>
  );
}

function StateForm({ path, shown }: { path: Path; shown: FileView }): JSX.Element {
  const state = recordAt(path);
  const isParent = has(state, "states") || has(state, "include");
  const places = (shown.picture?.states ?? []).filter(
    (it) => it.file === shown.file && !startsWith(it.path, path),
  );
  return (
    <>
      <h2>
        <span>State</span>
        <Shift path={path} what="the state" />
        <button type="button" class="button" onClick={() => addState(path)}>
          Add child
        </button>
        <button type="button" class="button" onClick={() => remove(path)}>
          Delete
        </button>
      </h2>
      <Fields path={path} names={["name"]} />
      <Choose
        label="inside"
        value={JSON.stringify(path.slice(0, -2))}
        options={[["[]", "(the chart)"], ...places.map((it) => [JSON.stringify(it.path), it.name])]}
        choose={(parent) => edit([{ do: "moveState", path, parent: JSON.parse(parent) }])}
      />
      {((isParent && !has(state, "parallel")) || has(state, "initial")) && <Initial path={path} />}
      <Fields
        path={path}
        names={[
          ...(isParent || has(state, "history") ? ["history"] : []),
          "enter",
          "update",
          "exit",
          "components",
        ]}
      />
      <Rules path={path} title="Rules" />
      <Fields
        path={path}
        names={["tags", "hold", "include", "was", "description", "final", "parallel", "requested"]}
      />
    </>
  );
}

/** Gives a rule one of `group`, with a value to begin with, and takes the others away. */
function switchTo(path: Path, group: string[], key: string): Promise<boolean> {
  const rule = recordAt(path);
  const choice = CHOICES.find((it) => has(rule, it));
  const branches = listOf(rule[choice ?? ""]).filter(isKeys);
  if (choice && CHOICES.includes(key)) {
    // The branches stay as they are written, with their comments.
    const edits = branches.flatMap((branch, index) => {
      const keys: Keys = { when: null, weight: null, score: null };
      if (key !== "choose") keys[DECIDED_BY[key] ?? ""] = branch.weight ?? branch.score ?? 1;
      return setEdits([...path, key, index], keys);
    });
    return edit([
      { do: "renameKey", path, key: choice, to: key },
      ...edits,
      ...setEdits(path, { margin: null }),
    ]);
  }
  const to = rule.to ?? rule.push ?? branches[0]?.to ?? view.value?.picture?.states[0]?.name;
  const time = rule.after ?? rule.every ?? 1000;
  const values: Keys = {
    on: "Event",
    after: time,
    every: time,
    to,
    push: to,
    choose: [{ to }],
    random: [{ weight: 1, to }],
    best: [{ score: 1, to }],
  };
  // The first edit is what was asked for, and the user is told what the others remove.
  const changes: Keys = key ? { [key]: values[key] ?? true } : { [group[0] ?? ""]: null };
  for (const other of group) changes[other] ??= null;
  if (group === TRIGGERS && key !== "after")
    Object.assign(changes, { carry: null }, key === "every" || { once: null });
  if (group === TARGETS) changes.margin = null;
  else if (key) changes.for = null;
  const next = key in values ? key : group === TRIGGERS ? "when" : "do";
  const focus = CHOICES.includes(next) ? undefined : next;
  return edit(setEdits(path, changes), {
    focus,
    by: selection.value?.by === "pointer" ? "pointer" : "elsewhere",
  });
}

function RuleForm({ path }: { path: Path }): JSX.Element {
  const rule = recordAt(path);
  const list = String(typeof path.at(-1) === "number" ? path.at(-2) : path.at(-1));
  const [isBranch, isInitial] = [CHOICES.includes(list), list === "initial"];
  const present = (keys: string[]): string[] => keys.filter((key) => has(rule, key));
  const [triggers, targets] = [present(TRIGGERS), present(TARGETS)];
  const withValue = (keys: string[]): string[] =>
    keys.filter((key) => !["always", "done", "pop", ...CHOICES].includes(key));
  const isChoice = present(CHOICES).length > 0;
  const owner = path.slice(0, isInitial ? -1 : -2);
  const ownerName = kindOf(owner) === "rule" ? "its choice" : textOf(recordAt(owner).name ?? "the chart");
  const clocks = (workspace.value?.keys.rule ?? []).filter((it) => it.isClockCondition).map((it) => it.name);
  const conditions = isInitial
    ? []
    : isBranch
      ? [DECIDED_BY[list] ?? "when"]
      : ["when", ...(triggers.length === 0 ? ["for"] : []), ...clocks];
  const flags = isInitial
    ? []
    : [
        "reenter",
        ...(has(rule, "after") ? ["carry"] : []),
        ...(has(rule, "after") || has(rule, "every") ? ["once"] : []),
      ];
  const unique = (keys: string[], others: string[]): string[] => [...new Set([...keys, ...present(others)])];
  return (
    <>
      <h2>
        <span>
          {isBranch ? "Branch" : isInitial ? "Initial choice" : "Rule"} of{" "}
          <button type="button" class="link" onClick={() => select(owner)}>
            {ownerName}
          </button>
        </span>
        {!isInitial && <Shift path={path} what="the rule" />}
        <button type="button" class="button" onClick={() => remove(path)}>
          Delete
        </button>
      </h2>
      {(!(isBranch || isInitial) || triggers.length > 0) && (
        <Choose
          label="trigger"
          value={triggers[0] ?? ""}
          options={[
            ["on", "on an event"],
            ["after", "after a time"],
            ["", "when a guard passes"],
            ["every", "every so often"],
            ["always", "always, at once"],
            ["done", "when its state is done"],
          ]}
          choose={(key) => switchTo(path, TRIGGERS, key)}
        />
      )}
      <Fields
        path={path}
        names={unique([...withValue(triggers), ...conditions], ["weight", "score", "when", "for", ...clocks])}
      />
      <Choose
        label="target"
        value={targets[0] ?? ""}
        options={[
          ["to", "go to a state"],
          ["push", "push a state"],
          ["pop", "pop the last push"],
          ["", "stay, and only act"],
          ["choose", "choose by guards"],
          ["random", "draw by chance"],
          ["best", "take the best score"],
        ].filter(([key]) => !isInitial || CHOICES.includes(key ?? ""))}
        choose={(key) =>
          flip(path, `target ${targets[0] ?? ""}`, `target ${key}`, () => switchTo(path, TARGETS, key))
        }
      />
      <Fields
        path={path}
        names={unique([...withValue(targets), ...(has(rule, "best") ? ["margin"] : []), "do"], ["margin"])}
      />
      {isChoice && <Rules path={path} title="Branches" />}
      <Fields path={path} names={unique(["description", ...flags], ["reenter", "carry", "once"])} />
    </>
  );
}

export function Inspector({ shown }: { shown: FileView }): JSX.Element {
  const { id, file, path } = selection.value ?? { id: 0, file: shown.file, path: [] };
  let form: JSX.Element;
  if (file !== shown.file) {
    form = (
      <>
        <h2>Included</h2>
        <p>This is written in {file}, which other charts may include too.</p>
        <button type="button" class="button" onClick={async () => (await open(file)) && select(path)}>
          Open that file
        </button>
      </>
    );
  } else if (!isKeys(shown.chart)) {
    form = <p>The text cannot be read. Fix it, or undo, and the form comes back.</p>;
  } else {
    form = {
      chart: <ChartForm />,
      state: <StateForm path={path} shown={shown} />,
      rule: <RuleForm path={path} />,
      claim: <ClaimForm path={path} />,
    }[kindOf(path)];
  }
  return (
    <section class="edit-inspector scroll" aria-label="Selected" key={path.length === 0 ? 0 : id}>
      {form}
    </section>
  );
}
