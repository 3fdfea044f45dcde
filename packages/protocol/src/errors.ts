import { ErrorCode, errorName } from './error-codes.ts';

/** One request can raise these for each of 100,000 partitions, and a stack trace would be most of their cost. */
const ROUTINE_CODES: ReadonlySet<number> = new Set([
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.NOT_LEADER_OR_FOLLOWER,
]);

/** A failure that has a code in Kafka's protocol, and so can be told to a client. */
export class KafkaError extends Error {
  override readonly name: string = 'KafkaError';
  readonly code: number;

  constructor(code: number, message?: string | null) {
    const { stackTraceLimit } = Error;
    if (ROUTINE_CODES.has(code)) Error.stackTraceLimit = 0;
    super(message ?? errorName(code));
    Error.stackTraceLimit = stackTraceLimit;
    this.code = code;
  }
}

/** Bytes that do not follow their schema. Nothing after them on the same connection can be trusted. */
export class MalformedMessageError extends Error {
  override readonly name: string = 'MalformedMessageError';
}

/** A message that may follow its schema, but is more than its reader will take. */
export class OversizedMessageError extends MalformedMessageError {
  override readonly name = 'OversizedMessageError';
  readonly measure: 'bytes' | 'entries';

  constructor(measure: 'bytes' | 'entries', message: string) {
    super(message);
    this.measure = measure;
  }
}
