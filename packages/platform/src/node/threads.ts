import assert from 'node:assert/strict';
import workerThreads, {
  MessageChannel,
  type MessagePort,
  parentPort,
  Worker,
  workerData,
} from 'node:worker_threads';
import { toError } from '../errors.ts';
import type { Port, Thread, ThreadKind, Threads } from '../threads.ts';
import type { LoggerOptions } from './logger.ts';

export type ThreadScripts = Readonly<Record<ThreadKind, string | URL>>;

/** These threads keep few objects alive for long, so a small young generation saves memory at little cost. */
const YOUNG_GENERATION_MB = 4;
/** Node can abort the whole process if it interrupts a thread in native code, so a thread is first asked to end. */
const STOP_TIMEOUT_MS = 2000;

interface ThreadData {
  readonly logger: LoggerOptions;
  readonly stopPort: MessagePort;
}

/** Node 20 cannot be asked, but it copies what it cannot move, where later versions throw. */
const { isMarkedAsUntransferable = () => false } = workerThreads as {
  isMarkedAsUntransferable?: (memory: ArrayBufferLike) => boolean;
};

/** Small memory is copied with its message. So is what Node keeps, such as Buffer's pool, whatever its size. */
export function isMovable(memory: ArrayBufferLike): boolean {
  return memory.byteLength > Buffer.poolSize && !isMarkedAsUntransferable(memory);
}

/** The transfer list for a message that holds these buffers. */
export function movableMemory(buffers: readonly Uint8Array[] = []): ArrayBuffer[] {
  return [...new Set(buffers.map((bytes) => bytes.buffer as ArrayBuffer))].filter(isMovable);
}

function portOver(target: Worker | MessagePort): Port {
  return {
    post: (message, transfer) => target.postMessage(message, movableMemory(transfer)),
    onMessage: (listener) => void target.on('message', listener),
  };
}

export function spawnNodeThread(script: string | URL, logger: LoggerOptions): Thread {
  const { port1: stopSender, port2: stopPort } = new MessageChannel();
  const worker = new Worker(script, {
    execArgv: [],
    workerData: { logger, stopPort } satisfies ThreadData,
    transferList: [stopPort],
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
  });
  let failure: Error | undefined;
  worker.on('error', (error) => (failure = toError(error)));
  const exited = new Promise((resolve) => worker.once('exit', resolve));
  return {
    ...portOver(worker),
    onExit: (listener) => void worker.once('exit', () => listener(failure)),
    terminate: async () => {
      const timer = setTimeout(() => void worker.terminate(), STOP_TIMEOUT_MS);
      stopSender.postMessage(null);
      await exited;
      clearTimeout(timer);
    },
  };
}

export function createNodeThreads(scripts: ThreadScripts, logger: LoggerOptions): Threads {
  return {
    spawn: (kind, name) =>
      spawnNodeThread(scripts[kind], { ...logger, fields: { ...logger.fields, thread: name } }),
  };
}

/** What a spawned thread was given by the main thread. */
export function nodeParentThread(): { port: Port; logger: LoggerOptions } {
  assert(parentPort, 'This script runs only as a thread of a broker');
  const { logger, stopPort } = workerData as ThreadData;
  stopPort.once('message', () => process.exit()).unref();
  return { port: portOver(parentPort), logger };
}
