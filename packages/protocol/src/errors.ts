import { errorName } from './error-codes.ts';

/** A failure that has a code in Kafka's protocol, and so can be told to a client. */
export class KafkaError extends Error {
  override readonly name: string = 'KafkaError';
  readonly code: number;

  constructor(code: number, message?: string | null) {
    super(message ?? errorName(code));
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
