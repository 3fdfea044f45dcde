import assert from 'node:assert/strict';
import { filterBatch, isBatchIntact, KafkaError, readRecords } from '@odradek/protocol';
import { DEFAULT_LOG_CONFIG } from '@odradek/storage';
import { damagedBatch, referenceZstdBatch } from '../batch-samples.ts';
import type { Dice } from '../dice.ts';
import { PARTITION, readAll, recoverLogs } from '../log-samples.ts';
import { allowing, inSandbox } from '../sandbox.ts';

const BATCHES_PER_RUN = 200;

/** A refused batch leaves the log as it was. An accepted one can be read, searched, compacted and recovered. */
export function fuzzBatches(dice: Dice): Promise<void> {
  return inSandbox(dice, async (platform) => {
    const manager = await recoverLogs(platform);
    const log = manager.createLog(PARTITION, {
      ...DEFAULT_LOG_CONFIG,
      segmentBytes: 2000,
      indexIntervalBytes: 200,
      timestampBeforeMaxMs: Infinity,
      timestampAfterMaxMs: Infinity,
      compressionType: dice.pick(['producer', 'producer', 'uncompressed', 'lz4']),
      timestampType: dice.pick(['CreateTime', 'CreateTime', 'LogAppendTime']),
    });
    log.appendAsLeader(referenceZstdBatch(), 0);
    for (let count = 0; count < BATCHES_PER_RUN; count++) {
      const [batch, endOffset, sizeBytes] = [damagedBatch(dice), log.logEndOffset, log.sizeBytes];
      if (await allowing(KafkaError, () => log.appendAsLeader(batch, 0))) continue;
      assert.deepEqual(
        [log.logEndOffset, log.sizeBytes],
        [endOffset, sizeBytes],
        'A refused batch was appended',
      );
    }
    await log.whenWritten();
    await log.offsetOfMaxTimestamp();
    const batches = await readAll(log);
    checkRecords(batches, log.logEndOffset);
    await manager.close();

    const recovered = await recoverLogs(platform);
    assert.deepEqual(await Promise.all(recovered.allLogs().map(readAll)), [batches]);
    await recovered.close();
  });
}

function checkRecords(batches: readonly Buffer[], endOffset: number): void {
  let nextOffset = 0;
  for (const batch of batches) {
    assert(isBatchIntact(batch), 'A stored batch fails its CRC');
    for (const { offset } of readRecords(batch)) assert.equal(offset, nextOffset++);
    readRecords(filterBatch(batch, ({ offset }) => offset % 2 === 0, 1));
  }
  assert.equal(nextOffset, endOffset);
}
