import type { Outcome } from '@odradek/client';
import { NetworkError } from '@odradek/platform';
import { ErrorCode, errorName, KafkaError } from '@odradek/protocol';
import { demand } from '../checkers/violation.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';

/** Clients that work through the faults, and check what they are told. */
export interface Workload {
  readonly name: string;
  /** On a healthy cluster. */
  prepare(): Promise<void>;
  run(isOver: () => boolean): Promise<void>;
  /** On a cluster that has healed. */
  verify(): Promise<void>;
}

/** What any request may get while brokers come and go. */
const UNAVAILABLE: readonly number[] = [
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.LEADER_NOT_AVAILABLE,
  ErrorCode.NOT_LEADER_OR_FOLLOWER,
  ErrorCode.REPLICA_NOT_AVAILABLE,
  ErrorCode.FENCED_LEADER_EPOCH,
  ErrorCode.UNKNOWN_LEADER_EPOCH,
  ErrorCode.OFFSET_NOT_AVAILABLE,
  ErrorCode.NOT_ENOUGH_REPLICAS,
  ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND,
  ErrorCode.KAFKA_STORAGE_ERROR,
  ErrorCode.REQUEST_TIMED_OUT,
  ErrorCode.NETWORK_EXCEPTION,
  ErrorCode.NOT_CONTROLLER,
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.CONCURRENT_TRANSACTIONS,
  ErrorCode.UNSTABLE_OFFSET_COMMIT,
];

/** A handler that lets pass only a broken connection, a code that says "not now", and `codes`. */
export function expecting(codes: readonly number[] = []): (error: unknown) => void {
  return (error) => {
    if (error instanceof NetworkError && error.code !== 'EPROTO') return;
    if (!(error instanceof KafkaError)) throw error;
    demand(
      UNAVAILABLE.includes(error.code) || codes.includes(error.code),
      () => `No fault explains ${errorName(error.code)}: ${error.message}`,
    );
  };
}

/** Judges every error code in a response, at any depth, as `expecting` would. */
export function checkCodes(subject: string, response: unknown, codes: readonly number[] = []): void {
  if (typeof response !== 'object' || response === null || Buffer.isBuffer(response)) return;
  const { errorCode, errorMessage } = response as Partial<Outcome>;
  if (errorCode) expecting(codes)(new KafkaError(errorCode, `${subject}: ${errorMessage ?? ''}`));
  for (const part of Object.values(response)) checkCodes(subject, part, codes);
}

/** Repeats `step` at random intervals. Errors that a client must expect do not end it. */
export async function keepDoing(
  cluster: SimulatedCluster,
  isOver: () => boolean,
  meanPauseMs: number,
  step: () => Promise<unknown>,
): Promise<void> {
  while (!isOver()) {
    await step().catch(expecting());
    await cluster.sleep(2 * meanPauseMs * cluster.world.random.fraction());
  }
}

/** Repeats `attempt` until it says that it has succeeded. The deadline is the caller's. */
export async function insist(cluster: SimulatedCluster, attempt: () => Promise<boolean>): Promise<void> {
  while (!(await attempt().catch(expecting()))) await cluster.sleep(100);
}
