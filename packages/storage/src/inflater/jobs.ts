// The work that inflates a client's batch. It is pure, so it runs on the main thread or on the inflater's.
import {
  batchLeaderEpoch,
  DecompressionLimitError,
  type InflationAllowance,
  InvalidRecordsError,
  KafkaError,
  RecordScanner,
} from '@odradek/protocol';
import { defineMethod } from '@odradek/rpc';
import type { LogConfig } from '../config.ts';
import type { TimestampedOffset } from '../log.ts';
import { prepareProducedBatch } from '../log/admission.ts';

export type Job =
  | { readonly kind: 'admit'; readonly config: LogConfig; readonly nowMs: number }
  /** For the first record from `startOffset` on that has `timestamp` or a later one. */
  | { readonly kind: 'search'; readonly startOffset: number; readonly timestamp: number }
  /** For the first of the latest records from `startOffset` on. */
  | { readonly kind: 'search-latest'; readonly startOffset: number };

/** Plain data, which can cross between threads. */
export type Outcome =
  | { readonly kind: 'admitted'; readonly payload: readonly [Uint8Array] }
  | { readonly kind: 'searched'; readonly found: TimestampedOffset | undefined }
  | { readonly kind: 'over-allowance' }
  | {
      readonly kind: 'refused';
      readonly code: number;
      readonly message: string;
      readonly recordErrors?: InvalidRecordsError['recordErrors'] | undefined;
    };

export const RunJob = defineMethod<
  { readonly job: Job; readonly maxBytes: number; readonly payload: readonly [Uint8Array] },
  Outcome
>('RunJob');

export function runJob(job: Job, batch: Buffer, allowance: InflationAllowance): Outcome {
  try {
    return job.kind === 'admit'
      ? { kind: 'admitted', payload: [prepareProducedBatch(batch, job.config, job.nowMs, false, allowance)] }
      : { kind: 'searched', found: search(job, batch, allowance) };
  } catch (error) {
    if (error instanceof DecompressionLimitError) return { kind: 'over-allowance' };
    if (!(error instanceof KafkaError)) throw error;
    const recordErrors = error instanceof InvalidRecordsError ? error.recordErrors : undefined;
    return { kind: 'refused', code: error.code, message: error.message, recordErrors };
  }
}

export function errorOf({ code, message, recordErrors }: Extract<Outcome, { kind: 'refused' }>): KafkaError {
  if (!recordErrors) return new KafkaError(code, message);
  const error = new InvalidRecordsError(code, message);
  error.recordErrors.push(...recordErrors);
  return error;
}

function search(
  job: Exclude<Job, { kind: 'admit' }>,
  batch: Buffer,
  allowance: InflationAllowance,
): TimestampedOffset | undefined {
  let best: Omit<TimestampedOffset, 'leaderEpoch'> | undefined;
  for (const record = new RecordScanner(batch, 0, allowance); record.next();) {
    const { offset, timestamp } = record;
    if (offset < job.startOffset) continue;
    if (job.kind === 'search-latest') {
      if (!best || timestamp > best.timestamp) best = { offset, timestamp };
    } else if (timestamp >= job.timestamp) {
      best = { offset, timestamp };
      break;
    }
  }
  return best && { ...best, leaderEpoch: batchLeaderEpoch(batch) };
}
