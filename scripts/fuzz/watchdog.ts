import { Worker } from 'node:worker_threads';

const MAX_RUN_MS = 60_000;
const MAX_RESIDENT_BYTES = 1.5 * 2 ** 30;

// A loop that never ends stops the main thread's timers too, so another thread keeps the watch.
const WATCH = `
  const { parentPort } = require('node:worker_threads');
  let run;
  parentPort.on('message', (replay) => (run = { replay, startedAtMs: Date.now() }));
  setInterval(() => {
    const isHung = run && Date.now() - run.startedAtMs > ${MAX_RUN_MS};
    if (!isHung && process.memoryUsage.rss() < ${MAX_RESIDENT_BYTES}) return;
    const fault = isHung ? 'A run hangs' : 'A run takes too much memory';
    require('node:fs').writeSync(2, fault + '\\n  replay: ' + run?.replay + '\\n');
    process.kill(process.pid, 'SIGKILL');
  }, 100);
`;

/** Ends the process if a run hangs or its memory soars. Returns a function to call as each run starts. */
export function startWatchdog(): (replay: string) => void {
  const worker = new Worker(WATCH, { eval: true, execArgv: [] });
  worker.unref();
  return (replay) => worker.postMessage(replay);
}
