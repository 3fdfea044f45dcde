import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster, TracedRequest } from '../api.ts';
import { createClusterHandle } from '../handles.ts';
import { expireSessions } from '../kafka/clean-up.ts';
import type { LocalBackend } from '../local-backend.ts';
import { Evidence, isAcknowledged } from './evidence.ts';
import { contentsOf, idOf } from './identity.ts';
import type { Settings } from './settings.ts';
import { nowMs, Supervisor } from './supervisor.ts';

const LOOK_INTERVAL_MS = 100;
/** Markers are written after EndTxn is answered, so the output can change when the trace does not. */
const OUTPUT_INTERVAL_MS = 500;
const MAX_EVIDENCE_COUNT = 500_000;
/** In a row, with no new record written between them. */
const MAX_FRUITLESS_EXITS = 3;
/** Of the check's time. An application that writes nothing new for so long is not merely slow. */
const STALL_SHARE = 1 / 3;

/** The check cannot go on, and that is nothing to hold against the application. */
export class CannotJudge extends Error {}
export class Stalled extends Error {
  readonly durationMs: number;

  constructor(durationMs: number) {
    super('The check could not go on, since the application is stuck.');
    this.durationMs = durationMs;
  }
}
export class KeepsExiting extends Error {}

export interface Waiting {
  /** After so long, the wait gives up and the check goes on. Without it, the application must not stall. */
  readonly limitMs?: number;
  /** Leaves an application that has ended as it is. */
  readonly withoutRestart?: boolean;
}

/** An application on a cluster of its own, and what has been seen of it. All waiting goes through `until`. */
export class Trial {
  readonly settings: Settings;
  readonly cluster: Cluster;
  readonly evidence: Evidence;
  readonly application: Supervisor;
  /** Those that have yet to end. */
  pending: readonly TracedRequest[] = [];
  /** When a record was last acknowledged for the first time. */
  progressedAtMs = 0;
  readonly #backend: LocalBackend;
  readonly #deadlineMs: number;
  readonly #acknowledged = new Set<string>();
  #cursor = 0;
  #outputReadAtMs = 0;
  #fruitlessExits = 0;
  /** When the current process was first heard. A slow start is no stall. */
  #heardAtMs: number | undefined;

  constructor(backend: LocalBackend, settings: Settings, deadlineMs: number) {
    this.#backend = backend;
    this.#deadlineMs = deadlineMs;
    this.settings = settings;
    this.cluster = createClusterHandle(backend);
    this.evidence = new Evidence(settings);
    this.application = new Supervisor(this.cluster, settings, this.evidence.runs);
  }

  /** For a wait on the cluster. */
  get wait(): { readonly timeoutMs: number } {
    return { timeoutMs: Math.max(Math.ceil(this.#deadlineMs - nowMs()), 0) };
  }

  /** Whether the condition came to hold. Meanwhile, an application that ends is started again, as in production. */
  async until(
    condition: () => boolean | Promise<boolean>,
    { limitMs, withoutRestart }: Waiting = {},
  ): Promise<boolean> {
    const startMs = nowMs();
    for (;;) {
      const wasRunning = this.application.isRunning;
      await this.#readTrace();
      if (await condition()) return true;
      if (nowMs() >= this.#deadlineMs)
        throw new CannotJudge(
          `The check did not finish in ${this.settings.timeoutMs / 1000} s. Give it a longer timeout.`,
        );
      if (nowMs() - startMs >= (limitMs ?? Infinity)) return false;
      if (!wasRunning && !withoutRestart) await this.#restartAfterExit();
      const stalledMs = nowMs() - Math.max(startMs, this.progressedAtMs, this.#heardAtMs ?? Infinity);
      if (limitMs === undefined && stalledMs >= this.settings.timeoutMs * STALL_SHARE)
        throw new Stalled(stalledMs);
      await sleep(LOOK_INTERVAL_MS);
    }
  }

  /** The dead process's session and transaction end at once, where Kafka would let them time out. */
  async restart(): Promise<void> {
    await expireSessions(this.#backend.local, this.wait.timeoutMs);
    await this.#readTrace();
    this.#heardAtMs = undefined;
    await this.application.start();
  }

  /** The trace comes second, so that it explains all of the output. */
  async takeLastLook(): Promise<void> {
    this.#outputReadAtMs = 0;
    await this.readOutput();
    await this.#readTrace();
  }

  /** Does nothing if the output is unlikely to have changed. */
  async readOutput(): Promise<void> {
    if (nowMs() - this.#outputReadAtMs < OUTPUT_INTERVAL_MS) return;
    const { output, match } = this.settings;
    const records = await this.cluster.records(output, {
      isolationLevel: 'read_committed',
      encoding: 'bytes',
      ...this.wait,
    });
    this.evidence.output = records.map((it) => ({
      partition: it.partition,
      offset: it.offset,
      id: idOf(contentsOf(it), match),
    }));
    this.#outputReadAtMs = nowMs();
  }

  async #restartAfterExit(): Promise<void> {
    const { fed, requests, runs } = this.evidence;
    if (requests.length === 0)
      throw new CannotJudge(
        `The application exited with ${String(runs.at(-1)?.end?.exitCode)} before it sent any request to KAFKA_BOOTSTRAP_SERVERS.`,
      );
    // A job that ends when it has nothing to do is not crashing.
    const isIdle =
      runs.at(-1)?.end?.exitCode === 0 &&
      fed.length > 0 &&
      fed.every(({ id }) => this.#acknowledged.has(this.#nameOf(id, runs.length - 1)));
    if (!isIdle && ++this.#fruitlessExits > MAX_FRUITLESS_EXITS)
      throw new KeepsExiting('The check could not go on, since the application keeps exiting.');
    await this.restart();
  }

  /** Each run of a producer alone has records of its own. */
  #nameOf(id: string | undefined, runIndex: number): string {
    return JSON.stringify([id, this.settings.input ?? runIndex]);
  }

  async #readTrace(): Promise<void> {
    const { evidence, settings } = this;
    const trace = await this.cluster.requests({ cursor: this.#cursor });
    [this.#cursor, this.pending] = [trace.cursor, trace.pending];
    const knownCount = evidence.sends.length;
    for (const request of trace) evidence.add(request);
    if (trace.length > 0) this.#heardAtMs ??= nowMs();
    if (trace.some(({ api }) => api === 'Produce' || api === 'EndTxn')) this.#outputReadAtMs = 0;
    for (const send of evidence.sends.slice(knownCount)) {
      const name = this.#nameOf(send.id, send.runIndex);
      if (!isAcknowledged(send) || this.#acknowledged.has(name)) continue;
      this.#acknowledged.add(name);
      [this.progressedAtMs, this.#fruitlessExits] = [nowMs(), 0];
    }

    const lacksRecords = ({ api, partitions }: TracedRequest): boolean =>
      api === 'Produce' && partitions.some((it) => it.topic === settings.output && !it.error && !it.records);
    if (trace.dropped > 0 || trace.gaps.some(({ mayLack }) => mayLack === 'any') || trace.some(lacksRecords))
      throw new CannotJudge(
        'The trace has dropped evidence. Let the application write less, or raise trace.maxBytes.',
      );
    if (evidence.requests.length + evidence.sends.length > MAX_EVIDENCE_COUNT)
      throw new CannotJudge(
        `The application sent more than ${MAX_EVIDENCE_COUNT} requests and records. Let it write less.`,
      );
  }
}
