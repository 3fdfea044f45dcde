import { type KafkaClient, throwIfError } from '@odradek/client';
import {
  batchProducerEpoch,
  batchProducerId,
  FetchApi,
  isControlBatch,
  readMarker,
  splitBatches,
} from '@odradek/protocol';

/** Of the commits early in the topic's first partition. Only in version 2 is a marker's epoch above its records'. */
export async function transactionVersionsIn(client: KafkaClient, topic: string) {
  const records = await client.retry(async () => {
    await client.metadata([topic]);
    const request = { topics: [{ topic, partitions: [{ partitionMaxBytes: 1_000_000 }] }] };
    const { responses } = await client.send(client.knownLeader(topic, 0), FetchApi, request);
    throwIfError(responses[0].partitions[0], topic);
    return responses[0].partitions[0].records;
  });
  const openEpochs = new Map<number, number>();
  const versions = new Set<number>();
  for (const batch of splitBatches(records)) {
    const [producerId, epoch] = [batchProducerId(batch), batchProducerEpoch(batch)];
    if (readMarker(batch)?.isCommit && openEpochs.has(producerId))
      versions.add(epoch > openEpochs.get(producerId) ? 2 : 1);
    if (isControlBatch(batch)) openEpochs.delete(producerId);
    else openEpochs.set(producerId, epoch);
  }
  return [...versions];
}
