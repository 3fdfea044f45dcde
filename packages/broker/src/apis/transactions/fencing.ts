import { ErrorCode, KafkaError } from '@odradek/protocol';

/** The versions from which clients know PRODUCER_FENCED (KIP-588). */
const FIRST_VERSION_WITH_PRODUCER_FENCED = {
  InitProducerId: 4,
  AddPartitionsToTxn: 2,
  AddOffsetsToTxn: 2,
  EndTxn: 2,
};

/** Before that, a fenced producer is told that its epoch is invalid. */
export async function withFencingFor<T>(
  api: keyof typeof FIRST_VERSION_WITH_PRODUCER_FENCED,
  apiVersion: number,
  work: Promise<T>,
): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const isFenced = error instanceof KafkaError && error.code === ErrorCode.PRODUCER_FENCED;
    const isKnown = apiVersion >= FIRST_VERSION_WITH_PRODUCER_FENCED[api];
    throw isFenced && !isKnown ? new KafkaError(ErrorCode.INVALID_PRODUCER_EPOCH) : error;
  }
}
