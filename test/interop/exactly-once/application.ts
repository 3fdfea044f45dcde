import type { KafkaClient } from '@odradek/client';
import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { committedOffsets } from '../../support/groups.ts';
import type { Client } from '../clients/clients.ts';
import { DriverProcess } from '../clients/driver-process.ts';
import { INPUT, PARTITIONS } from './input.ts';

const PROGRESS_TIMEOUT_MS = 90_000;
const LOG_TAIL_CHARACTERS = 4000;

/** A driver that transforms the input. It keeps its first failure for its own test, so that the others go on. */
export class Application {
  readonly name: string;
  readonly #admin: KafkaClient;
  readonly #process: DriverProcess;
  #longestWait = { durationMs: 0, when: '' };
  #failure: { when: string; cause: unknown } | undefined;

  static async start(client: Client, admin: KafkaClient, servers: string) {
    const process = await DriverProcess.start(client, ['transform', servers, INPUT, client.name]);
    return new Application(client.name, admin, process);
  }

  private constructor(name: string, admin: KafkaClient, process: DriverProcess) {
    this.name = name;
    this.#admin = admin;
    this.#process = process;
  }

  get hasFailed() {
    return this.#failure !== undefined;
  }

  get summary() {
    const { durationMs, when } = this.#longestWait;
    return `${this.name} took at most ${(durationMs / 1000).toFixed(1)} s to catch up, ${when}`;
  }

  /** Waits until it has committed these offsets of the input. */
  async reach(offsets: readonly number[], when: string) {
    const startMs = performance.now();
    await this.#attempt(when, async () => {
      await eventually(async () => {
        if (this.#process.exit !== undefined) return;
        const committed = await committedOffsets(this.#admin, this.name, INPUT, PARTITIONS);
        const lagging = PARTITIONS.filter((partition) => committed[partition] < offsets[partition]);
        expect(lagging, `partitions where ${committed} is short of ${offsets}`).toEqual([]);
      }, PROGRESS_TIMEOUT_MS);
      expect(this.#process.exit, "the driver's exit code").toBeUndefined();
    });
    const durationMs = performance.now() - startMs;
    if (durationMs > this.#longestWait.durationMs) this.#longestWait = { durationMs, when };
  }

  /** Checks its output until that is right, then ends it, and checks once more. */
  async finish(check: () => Promise<void>) {
    await this.#attempt('at the end', async () => {
      await eventually(check);
      await this.#process.finish();
      await check();
    });
    if (!this.#failure) return;
    const { when, cause } = this.#failure;
    throw new Error(`${this.name} failed ${when}\n${this.#process.log.slice(-LOG_TAIL_CHARACTERS)}`, {
      cause,
    });
  }

  kill() {
    this.#process.kill();
  }

  async #attempt(when: string, step: () => Promise<void>) {
    if (!this.#failure) await step().catch((cause: unknown) => (this.#failure = { when, cause }));
  }
}
