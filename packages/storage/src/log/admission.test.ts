import { readRecords } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { DEFAULT_LOG_CONFIG } from '../config.ts';
import { batchOf, NOW_MS, numbered } from '../test-support/fixture.ts';
import { prepareProducedBatch } from './admission.ts';

it.each([
  ['gzip', 1, 9],
  ['zstd', -100, 19],
] as const)("re-encodes as %s at the topic's level", (compressionType, fast, thorough) => {
  const batch = batchOf(numbered(2000, 'a value that repeats, but for its number '));
  const [larger, smaller] = [fast, thorough].map((level) => {
    const config = {
      ...DEFAULT_LOG_CONFIG,
      compressionType,
      compressionLevels: { [compressionType]: level },
    };
    return prepareProducedBatch(batch, config, NOW_MS, false);
  });
  expect(smaller.length).toBeLessThan(larger.length);
  for (const stored of [larger, smaller]) expect(readRecords(stored)).toEqual(readRecords(batch));
});
