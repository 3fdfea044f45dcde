import assert from 'node:assert/strict';
import { KafkaClient } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import { DEFAULT_LOG_MANAGER_SETTINGS } from '@odradek/storage';

export const BALLAST_TOPIC = 'ballast';
const RECORD_BYTES = 32 * 1024;

/**
 * Fills a broker's cache of recent batches. Only a leader with a consumer fills it, so under faults it could fill
 * late in the run, and look like a leak.
 */
export async function fillTailCache(bootstrapServers: readonly string[], brokerId: number): Promise<void> {
  const client = new KafkaClient(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    { bootstrapServers },
  );
  try {
    const { topics } = await client.metadata([BALLAST_TOPIC]);
    const led = topics[0]?.partitions.find(({ leaderId }) => leaderId === brokerId);
    assert(led, `Broker ${brokerId} leads no partition of ${BALLAST_TOPIC}`);
    const records = [{ value: Buffer.alloc(RECORD_BYTES) }];
    for (let offset = 0; offset * RECORD_BYTES < DEFAULT_LOG_MANAGER_SETTINGS.tailCacheBytes; offset++) {
      await client.produce(BALLAST_TOPIC, led.partitionIndex, records);
      await client.fetch(BALLAST_TOPIC, led.partitionIndex, offset);
    }
  } finally {
    client.close();
  }
}
