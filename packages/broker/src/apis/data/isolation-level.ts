import { ErrorCode, IsolationLevel, KafkaError } from '@odradek/protocol';

/** Reading on regardless could show aborted records to a client that meant to avoid them. */
export function checkIsolationLevel(level: number): void {
  if (level !== IsolationLevel.READ_UNCOMMITTED && level !== IsolationLevel.READ_COMMITTED) {
    throw new KafkaError(ErrorCode.INVALID_REQUEST, `There is no isolation level ${level}`);
  }
}
