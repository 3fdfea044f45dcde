import { ErrorCode, KafkaError } from '@odradek/protocol';

/** A push must be applied whole. The LogManager reports a failed directory by itself, straight afterwards. */
export function unlessDirectoryFails(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof KafkaError && error.code === ErrorCode.KAFKA_STORAGE_ERROR)) throw error;
  }
}
