// What is shown when there is no chart: each says why, and what to do next.

import type { ComponentChildren, JSX } from "preact";
import { chooseRecording } from "../actions";
import type { Shown } from "../protocol";
import { chart, focus, isAttached, subject } from "../store";
import { BoardLog } from "./BoardLog";
import { Icon, IconButton, type IconName } from "./controls";

const DEFAULT_PORT = "7436";

function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="empty scroll">
      <div class="message">
        <Icon name={icon} />
        <h2>{title}</h2>
        {children}
      </div>
    </div>
  );
}

export function Welcome(): JSX.Element {
  const port = location.port === DEFAULT_PORT ? "" : `.with_port(${location.port})`;
  return (
    <main class="empty scroll">
      <div class="welcome">
        <h2>Waiting for a game</h2>
        <p>It appears here as soon as it runs, whether it starts before Studio or after.</p>
        <section class="card wide">
          <h3>
            <Icon name="game" /> Watch a game
          </h3>
          <p>Turn on the feature in Cargo.toml, and add the plugin.</p>
          <pre>{'bevy_detent = { …, features = ["studio"] }'}</pre>
          <pre>{`app.add_plugins(bevy_detent::StudioPlugin::default()${port});`}</pre>
        </section>
        <section class="card">
          <h3>
            <Icon name="board" /> Watch a board
          </h3>
          <p>
            Give its machine <code>with_trace</code>, and start Studio with the port.
          </p>
          <pre>detent-studio --serial /dev/ttyACM0</pre>
        </section>
        <section class="card">
          <h3>
            <Icon name="file" /> Open a recording
          </h3>
          <p>Drop one on this page, or name it on the command line.</p>
          <IconButton icon="open" label="Choose a file" onClick={chooseRecording} showsLabel />
        </section>
      </div>
    </main>
  );
}

export function Stopped(): JSX.Element {
  return (
    <Empty icon="alert" title="Studio has stopped">
      <p>
        Start <code>detent-studio</code> again, and open the new address that it prints.
      </p>
    </Empty>
  );
}

/** For a source of which no chart can be shown. */
export function Nothing({ shown }: { shown: Shown }): JSX.Element {
  const { label: name, status } = shown.source;
  const kind = shown.source.kind === "simulation" ? "game" : shown.source.kind;
  const wanted = focus.value.wanted;
  if (shown.problem && (shown.groups.length === 0 || kind === "file")) {
    return (
      <Empty icon="alert" title={`Cannot show ${name}`}>
        <p>{shown.problem}</p>
      </Empty>
    );
  }
  if (chart.value || (kind === "board" && shown.groups.length === 0)) {
    return (
      <Empty
        icon="board"
        title={chart.value ? "The board has not described its table" : "Listening to the board"}
      >
        <p>
          A board describes its table every 8 seconds, or when Studio asks. Firmware with{" "}
          <code>with_trace_on_request</code> must answer by calling <code>describe</code>. Older firmware
          describes it only when it starts, so reset that.
        </p>
        <BoardLog />
      </Empty>
    );
  }
  if (kind === "file" && status === "open") return <Empty icon="file" title={`Reading ${name}…`} />;
  if (shown.groups.length === 0) {
    return (
      <Empty icon={kind} title={isAttached.value ? `${name} has no machines yet` : `${name} had no machines`}>
        <p>
          A machine is listed once it is spawned, if its type has an <code>FsmPlugin</code>.
        </p>
        <BoardLog />
      </Empty>
    );
  }
  if (wanted && isAttached.value) {
    return (
      <Empty icon={kind} title={`Waiting for ${wanted.name}`}>
        <p>You were looking at it in the last run. Pick another machine on the left if it will not come.</p>
      </Empty>
    );
  }
  if (subject.value?.of === "machine") {
    return isAttached.value ? (
      <Empty icon={kind} title="Asking the game for this machine…">
        <p>If nothing comes, it has been despawned. Pick another on the left.</p>
      </Empty>
    ) : (
      <Empty icon={kind} title="This machine was only counted">
        <p>
          The first 16 of each table are traced in full. To have another among them, give its entity{" "}
          <code>RecordTransitions</code>.
        </p>
      </Empty>
    );
  }
  return <Empty icon={kind} title="Pick a machine or a crowd on the left" />;
}
