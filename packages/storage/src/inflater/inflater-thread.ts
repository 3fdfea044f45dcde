import { messageOf, type Platform, type Thread, type Threads, type Timer } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { ThreadRpc } from '@odradek/rpc';
import { type Job, type Outcome, RunJob, runJob } from './jobs.ts';

/** Few brokers ever need the thread, and its heap is given back when it rests. */
const MAX_IDLE_MS = 30_000;
const MAX_WAITING_JOBS = 4096;
/** What a line saves up while it is idle: enough to get a run of batches through between two slow jobs. */
const MAX_CREDIT_MS = 500;

export interface InflaterPlatform extends Pick<Platform, 'clock' | 'logger'> {
  /** A program that serves no clients needs none: its jobs run in place. */
  readonly threads?: Threads | undefined;
}

export type LineName = 'proven' | 'unproven' | 'slow';

export interface Attempt {
  readonly job: Job;
  readonly batch: Buffer;
  readonly maxBytes: number;
  readonly isWanted: () => boolean;
}

interface Line {
  waiting: (Attempt & { readonly resolve: (outcome: Outcome) => void })[];
  spentMs: number;
}

const putOff = (message: string): Outcome => ({
  kind: 'refused',
  code: ErrorCode.REQUEST_TIMED_OUT,
  message,
});
const UNWANTED = putOff('The batch was not decompressed, since its connection is closing');

/** Runs jobs one at a time, which bounds their memory. Its lines get equal time while they have work. */
export class InflaterThread {
  readonly #platform: InflaterPlatform;
  readonly #lines: Record<LineName, Line> = {
    proven: { waiting: [], spentMs: 0 },
    unproven: { waiting: [], spentMs: 0 },
    slow: { waiting: [], spentMs: 0 },
  };
  #worker: { readonly thread: Thread; readonly rpc: ThreadRpc } | undefined;
  #idleTimer: Timer | undefined;
  #isWorking = false;
  #isClosed = false;

  constructor(platform: InflaterPlatform) {
    this.#platform = platform;
  }

  /** Never rejects. */
  run(lineName: LineName, attempt: Attempt): Promise<Outcome> {
    const { waiting } = this.#lines[lineName];
    if (!attempt.isWanted()) return Promise.resolve(UNWANTED);
    return new Promise((resolve) => {
      if (waiting.length >= MAX_WAITING_JOBS) resolve(putOff('Too many batches wait to be decompressed'));
      else waiting.push({ ...attempt, resolve });
      if (!this.#isWorking) void this.#work();
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#stopWorker();
  }

  async #work(): Promise<void> {
    const { clock } = this.#platform;
    this.#isWorking = true;
    this.#idleTimer?.cancel();
    for (;;) {
      const line = this.#nextLine();
      const next = line?.waiting.shift();
      if (!line || !next) break;
      const startedAtMs = clock.monotonicMs();
      next.resolve(await this.#send(next));
      line.spentMs += clock.monotonicMs() - startedAtMs;
    }
    this.#isWorking = false;
    if (this.#worker) this.#idleTimer = clock.schedule(MAX_IDLE_MS, () => this.#stopWorker());
  }

  /** Of those with work, the one that has had the least time. */
  #nextLine(): Line | undefined {
    const lines = Object.values(this.#lines);
    for (const line of lines) this.#dismissUnwanted(line);
    const [next] = lines.filter(({ waiting }) => waiting.length > 0).sort((a, b) => a.spentMs - b.spentMs);
    if (!next) return undefined;
    for (const line of lines) line.spentMs = Math.max(line.spentMs, next.spentMs - MAX_CREDIT_MS);
    return next;
  }

  /** A waiting job keeps its whole request in memory, so it must not outlast its client. */
  #dismissUnwanted(line: Line): void {
    line.waiting = line.waiting.filter(({ isWanted, resolve }) => {
      if (!this.#isClosed && isWanted()) return true;
      resolve(UNWANTED);
      return false;
    });
  }

  async #send({ job, batch, maxBytes }: Attempt): Promise<Outcome> {
    const { threads } = this.#platform;
    if (!threads) return runJob(job, batch, { leftBytes: maxBytes });
    try {
      const { rpc } = (this.#worker ??= this.#startWorker(threads));
      // The batch is a view of its request, whose memory must stay here.
      return await rpc.request(RunJob, { job, maxBytes, payload: [Buffer.from(batch)] }, Infinity);
    } catch (error) {
      return putOff(`The batch was not decompressed: ${messageOf(error)}`);
    }
  }

  #startWorker(threads: Threads): { thread: Thread; rpc: ThreadRpc } {
    const thread = threads.spawn('inflater', 'inflater');
    const rpc = new ThreadRpc(this.#platform, thread);
    thread.onExit((error) => {
      if (error) this.#platform.logger.error({ err: error }, 'The inflater thread has failed');
      if (this.#worker?.thread === thread) this.#worker = undefined;
      rpc.close('The inflater thread has exited');
    });
    return { thread, rpc };
  }

  #stopWorker(): void {
    this.#idleTimer?.cancel();
    void this.#worker?.thread.terminate();
    this.#worker = undefined;
  }
}
