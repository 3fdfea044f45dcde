import assert from 'node:assert/strict';
import { asBuffer } from '@odradek/platform';
import {
  DecompressionLimitError,
  ErrorCode,
  type InflationAllowance,
  KafkaError,
  MAX_DECOMPRESSED_BYTES,
} from '@odradek/protocol';
import type { LogConfig } from '../config.ts';
import type { Admission, TimestampedOffset } from '../log.ts';
import { type Attempt, type InflaterPlatform, InflaterThread } from './inflater-thread.ts';
import { errorOf, type Job, type Outcome, runJob } from './jobs.ts';

const MEBIBYTE = 1024 * 1024;
/** Nearly every honest batch that is too large for the main thread is within this, and so passes the bombs. */
const MAX_QUICK_BYTES = 8 * MEBIBYTE;
/** A search costs its client a few bytes, so it gets less of the main thread than a produce does. */
const MAX_INLINE_SEARCH_BYTES = MEBIBYTE / 4;
const MAX_SEARCHED_BYTES = 64 * MEBIBYTE;

export interface ProducedBatch {
  readonly batch: Buffer;
  readonly config: LogConfig;
  /** message.max.decompressed.bytes */
  readonly maxDecompressedBytes: number;
  /** Stands for the connection. */
  readonly sender: object;
  readonly isWanted: () => boolean;
  readonly onTooLarge: (error: DecompressionLimitError) => void;
}

/**
 * Does what clients ask of compressed batches. Nothing tells how far a batch inflates but trying, so each is tried
 * with a small allowance on the main thread, then with a larger one on a thread of its own, then with the limit.
 */
export class Inflater {
  readonly #platform: InflaterPlatform;
  readonly #thread: InflaterThread;
  /** Those whose latest batch was sound and of an ordinary size. They wait in a line that bombs cannot fill. */
  readonly #provenSenders = new WeakSet();
  /** Of the batches that wait on the thread to be searched. */
  #searchedBytes = 0;

  constructor(platform: InflaterPlatform) {
    this.#platform = platform;
    this.#thread = new InflaterThread(platform);
  }

  /** Checks a batch ahead of its append, which then inflates nothing. Undefined if the allowance is too small. */
  admitNow(produced: ProducedBatch, allowance: InflationAllowance): Admission | undefined {
    if (allowance.leftBytes === 0) return undefined;
    allowance.leftBytes = Math.min(allowance.leftBytes, produced.maxDecompressedBytes);
    const outcome = runJob(this.#admission(produced), produced.batch, allowance);
    if (outcome.kind === 'over-allowance') return undefined;
    this.#judge(produced.sender, outcome);
    return admissionOf(produced, outcome);
  }

  /** The same, for a batch of any size. Never rejects: the append throws what there is to throw. */
  async admitLater(produced: ProducedBatch): Promise<Admission> {
    const { batch, maxDecompressedBytes: maxBytes, isWanted, sender } = produced;
    const attempt = { job: this.#admission(produced), batch, maxBytes, isWanted };
    return admissionOf(produced, await this.#runOnThread(attempt, sender));
  }

  async search(job: Exclude<Job, { kind: 'admit' }>, batch: Buffer): Promise<TimestampedOffset | undefined> {
    let outcome = runJob(job, batch, { leftBytes: MAX_INLINE_SEARCH_BYTES });
    if (outcome.kind === 'over-allowance') outcome = await this.#searchOnThread(job, batch);
    if (outcome.kind === 'over-allowance') throw new DecompressionLimitError(MAX_DECOMPRESSED_BYTES);
    if (outcome.kind === 'refused') throw errorOf(outcome);
    assert(outcome.kind === 'searched');
    return outcome.found;
  }

  close(): void {
    this.#thread.close();
  }

  #admission({ config }: ProducedBatch): Job {
    return { kind: 'admit', config, nowMs: this.#platform.clock.nowMs() };
  }

  /** A search's batch was read from disk, and counts in no client's budget. */
  async #searchOnThread(job: Job, batch: Buffer): Promise<Outcome> {
    if (this.#searchedBytes >= MAX_SEARCHED_BYTES) {
      throw new KafkaError(ErrorCode.REQUEST_TIMED_OUT, 'Too many searches by time are waiting');
    }
    this.#searchedBytes += batch.buffer.byteLength;
    const outcome = await this.#runOnThread({
      job,
      batch,
      maxBytes: MAX_DECOMPRESSED_BYTES,
      isWanted: () => true,
    });
    this.#searchedBytes -= batch.buffer.byteLength;
    return outcome;
  }

  async #runOnThread(attempt: Attempt, sender?: object): Promise<Outcome> {
    const line = sender && this.#provenSenders.has(sender) ? 'proven' : 'unproven';
    const maxBytes = Math.min(attempt.maxBytes, MAX_QUICK_BYTES);
    const outcome = await this.#thread.run(line, { ...attempt, maxBytes });
    if (sender) this.#judge(sender, outcome);
    if (outcome.kind !== 'over-allowance' || maxBytes === attempt.maxBytes) return outcome;
    return this.#thread.run('slow', attempt);
  }

  #judge(sender: object, { kind }: Outcome): void {
    if (kind === 'admitted') this.#provenSenders.add(sender);
    else this.#provenSenders.delete(sender);
  }
}

function admissionOf({ maxDecompressedBytes, onTooLarge }: ProducedBatch, outcome: Outcome): Admission {
  assert(outcome.kind !== 'searched');
  if (outcome.kind === 'admitted') return asBuffer(outcome.payload[0]);
  if (outcome.kind === 'refused') return errorOf(outcome);
  const error = new DecompressionLimitError(maxDecompressedBytes);
  onTooLarge(error);
  return error;
}
