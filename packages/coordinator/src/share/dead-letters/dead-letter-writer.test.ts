import { DEAD_LETTER_TOPIC_KEY } from '@odradek/metadata';
import { ManualClock } from '@odradek/platform';
import { buildBatch, ErrorCode, KafkaError, readRecords } from '@odradek/protocol';
import { describe, expect, it, vi } from 'vitest';
import { DeadLetterWriter } from './dead-letter-writer.ts';

const CONFIG = { deadLetterTopic: 'dlq.jobs', copiesDeadRecords: true, deliveryCountLimit: 5 };
const FIRST = { firstOffset: 0, lastOffset: 0 };

/** The source has one record, which was rejected. */
function setUp() {
  const letters = [];
  const append = (batch: Buffer) => ({ lastOffset: letters.push(...readRecords(batch)) - 1 });
  const topic = { config: { [DEAD_LETTER_TOPIC_KEY]: 'true' }, partitions: [{ partition: 0, leader: 1 }] };
  const writer = new DeadLetterWriter({
    clock: new ManualClock(),
    logger: { warn: vi.fn() },
    metrics: { counter: vi.fn() },
    brokerId: 1,
    settings: { deadLetterPolicy: () => ({ topicPrefix: 'dlq.' }) },
    metadataCache: { topic: () => topic },
    replicaManager: { leaderPartition: () => ({ append, awaitCommitted: () => ErrorCode.NONE }) },
  });
  const batch = buildBatch([{ value: Buffer.from('job') }], { timestamp: 0 });
  const read = vi.fn((fromOffset: number, upToOffset: number) => (fromOffset < upToOffset ? [batch] : []));
  const log = { logStartOffset: 0, highWatermark: 1, logEndOffset: 1, read };
  const dead = [{ ...FIRST, deliveryCount: 1, isRejected: true }];
  const write = () => writer.write('workers', { topic: 'jobs', partition: 0, log }, dead, CONFIG);
  return { log, write, values: () => letters.map(({ value }) => value && String(value)) };
}

describe('a dead letter', () => {
  it('has its copy although a new leader has yet to learn the high watermark', async () => {
    const { log, write, values } = setUp();
    log.highWatermark = 0;
    expect(await write()).toEqual([FIRST]);
    expect(values()).toEqual(['job']);
  });

  it('is written although retention deletes its record during the read', async () => {
    const { log, write, values } = setUp();
    log.read.mockRejectedValueOnce(new KafkaError(ErrorCode.OFFSET_OUT_OF_RANGE));
    expect(await write()).toEqual([]);
    log.logStartOffset = 1;
    expect(await write()).toEqual([FIRST]);
    expect(values()).toEqual([null]);
  });
});
