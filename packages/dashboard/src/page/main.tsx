import { render } from 'preact';
import { App } from './app.tsx';
import { Connection } from './live/connection.ts';
import { INITIAL_STATE } from './live/state.ts';

let state = INITIAL_STATE;
let frame = 0;

/** However fast the pushes come, the page is drawn once a frame, and not at all while it is hidden. */
const connection = new Connection(`ws://${location.host}/live`, (next) => {
  state = next;
  frame ||= requestAnimationFrame(draw);
});

function draw(): void {
  frame = 0;
  render(<App state={state} call={connection.call} />, document.body);
}

draw();
connection.open();
