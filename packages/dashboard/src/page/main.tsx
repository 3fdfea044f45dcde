import { render } from 'preact';
import { App } from './app.tsx';
import { Connection } from './live/connection.ts';
import { INITIAL_STATE } from './live/state.ts';

let state = INITIAL_STATE;
let frame = 0;

/** However fast the pushes come, the page is drawn once a frame, and not at all while it is hidden. */
const connection = new Connection(`ws://${location.host}/live${location.search}`, (next) => {
  state = next;
  if (!next.isConnected) void leaveIfLockedOut();
  frame ||= requestAnimationFrame(draw);
});

/** A server that has restarted has a new token, and retrying would never help. Its refusal says what does. */
async function leaveIfLockedOut(): Promise<void> {
  const response = await fetch(location.href, { method: 'HEAD' }).catch(() => undefined);
  if (response?.status === 403) location.reload();
}

function draw(): void {
  frame = 0;
  render(<App state={state} call={connection.call} />, document.body);
}

draw();
connection.open();
