import { NetworkError, TLS_FAILURE } from '@odradek/platform';
import { ErrorCode, errorName, isRetriable, KafkaError } from '@odradek/protocol';

export interface Outcome {
  readonly errorCode: number;
  readonly errorMessage?: string | null;
}

/** Kafka's name for the error, and the broker's explanation if it gave one. */
export function describeError({ errorCode, errorMessage }: Outcome): string {
  return errorMessage ? `${errorName(errorCode)}: ${errorMessage}` : errorName(errorCode);
}

/** Throws a KafkaError about `subject` unless the broker answered for it, and with no error. */
export function throwIfError<T extends Outcome>(
  outcome: T | undefined,
  subject: string,
): asserts outcome is T {
  if (!outcome)
    throw new KafkaError(ErrorCode.UNKNOWN_SERVER_ERROR, `${subject}: missing from the broker's answer`);
  if (outcome.errorCode !== ErrorCode.NONE) {
    throw new KafkaError(outcome.errorCode, `${subject}: ${describeError(outcome)}`);
  }
}

export function hasCode(error: unknown, ...codes: readonly number[]): boolean {
  return error instanceof KafkaError && codes.includes(error.code);
}

/** Whether trying again, with fresh metadata, may help. */
export function isTransient(error: unknown): boolean {
  if (error instanceof NetworkError) return error.code !== TLS_FAILURE;
  return error instanceof KafkaError && isRetriable(error.code);
}
