import assert from 'node:assert/strict';
import { type MessagePort, parentPort, Worker, workerData } from 'node:worker_threads';
import { toError } from '../errors.ts';
import type { Port, Thread, ThreadKind, Threads } from '../threads.ts';
import type { LoggerOptions } from './logger.ts';

export type ThreadScripts = Readonly<Record<ThreadKind, string | URL>>;

/** These threads keep few objects alive for long, so a small young generation saves memory at little cost. */
const YOUNG_GENERATION_MB = 4;

/** Memory from Buffer's shared pool cannot move. It is small, so it is copied with the message. */
function transferable(buffers: readonly Uint8Array[] | undefined): ArrayBuffer[] | undefined {
  if (!buffers) return undefined;
  const memory = new Set(buffers.map((bytes) => bytes.buffer as ArrayBuffer));
  return [...memory].filter(({ byteLength }) => byteLength > Buffer.poolSize);
}

function portOver(target: Worker | MessagePort): Port {
  return {
    post: (message, transfer) => target.postMessage(message, transferable(transfer)),
    onMessage: (listener) => void target.on('message', listener),
  };
}

function spawn(script: string | URL, logger: LoggerOptions): Thread {
  const worker = new Worker(script, {
    execArgv: [],
    workerData: logger,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
  });
  let failure: Error | undefined;
  worker.on('error', (error) => (failure = toError(error)));
  return {
    ...portOver(worker),
    onExit: (listener) => void worker.once('exit', () => listener(failure)),
    terminate: async () => {
      await worker.terminate();
    },
  };
}

export function createNodeThreads(scripts: ThreadScripts, logger: LoggerOptions): Threads {
  return {
    spawn: (kind, name) => spawn(scripts[kind], { ...logger, fields: { ...logger.fields, thread: name } }),
  };
}

/** What a spawned thread was given by the main thread. */
export function nodeParentThread(): { port: Port; logger: LoggerOptions } {
  assert(parentPort, 'This script runs only as a thread of a broker');
  return { port: portOver(parentPort), logger: workerData as LoggerOptions };
}
