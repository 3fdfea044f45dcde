import { ErrorCode, KafkaError } from '@odradek/protocol';

/** One partition's failure goes into its part of the response. Anything but a KafkaError is a bug, and goes on up. */
export function kafkaErrorOf(thrown: unknown): KafkaError {
  if (thrown instanceof KafkaError) return thrown;
  throw thrown;
}

/** Versions from before KAFKA_STORAGE_ERROR get the code that also makes a client look for another leader. */
export function withoutStorageError(errorCode: number): number {
  return errorCode === ErrorCode.KAFKA_STORAGE_ERROR ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode;
}
