// The one socket to the server, which the debugger and the editor share.

import { signal } from "@preact/signals";
import type { Reply, Request } from "./protocol";

export const connection = signal<"connecting" | "open" | "lost">("connecting");

const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
/** What was sent before the socket opened. */
const waiting: string[] = [];

socket.onopen = () => {
  for (const text of waiting.splice(0)) socket.send(text);
  connection.value = "open";
};
// Studio's next run has another token, so there is nothing to try again.
socket.onclose = () => {
  connection.value = "lost";
};

export function send(request: Request): void {
  if (socket.readyState === WebSocket.CONNECTING) waiting.push(JSON.stringify(request));
  else if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}

const listeners: ((reply: Reply) => void)[] = [];

socket.onmessage = ({ data }: MessageEvent<string>) => {
  const reply: Reply = JSON.parse(data);
  for (const listener of listeners) listener(reply);
};

export function listen(listener: (reply: Reply) => void): void {
  listeners.push(listener);
}
