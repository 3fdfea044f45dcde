import { NetworkError } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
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

/** Throws the error again unless a client must expect it of a cluster under faults. */
export function ignoreExpected(error: unknown): void {
  const isExpected =
    error instanceof KafkaError
      ? error.code !== ErrorCode.UNKNOWN_SERVER_ERROR
      : error instanceof NetworkError;
  if (!isExpected) throw error;
}

/** Repeats `step` at random intervals. Errors that a client must expect do not end it. */
export async function keepDoing(
  cluster: SimulatedCluster,
  isOver: () => boolean,
  meanPauseMs: number,
  step: () => Promise<unknown>,
): Promise<void> {
  while (!isOver()) {
    await step().catch(ignoreExpected);
    await cluster.sleep(2 * meanPauseMs * cluster.world.random.fraction());
  }
}
