// Vitest's timeouts are timers of the test's own thread, so they never end a test that has blocked it.
import { Worker } from 'node:worker_threads';
import { expect } from 'vitest';

const BEAT_INTERVAL_MS = 1000;
/** Longer than any download or build that a test waits for synchronously. */
const MAX_BLOCKED_MS = 600_000;

const WATCH = `
  const { parentPort, workerData: { limitMs, file } } = require('node:worker_threads');
  const timer = setTimeout(() => {
    require('node:fs').writeSync(2, file + ' has blocked its event loop for ' + limitMs + ' ms.\\n');
    process.kill(process.pid, 'SIGKILL');
  }, limitMs);
  parentPort.on('message', () => timer.refresh());
`;

const workerData = { limitMs: MAX_BLOCKED_MS, file: expect.getState().testPath };
const watchdog = new Worker(WATCH, { eval: true, execArgv: [], workerData });
watchdog.unref();
setInterval(() => watchdog.postMessage('beat'), BEAT_INTERVAL_MS).unref();
