// Harm that no client sees at once, done on purpose: the checkers must object.
import { expect, test, vi } from 'vitest';
import { MetadataChecker } from '../checkers/metadata-checker.ts';
import { scenario, TOPIC } from '../test-support/stage.ts';
import { RecordsWorkload } from '../workloads/records.ts';
import { World } from '../world/world.ts';

test.each([
  '/brokers/topics/story/partitions/0/state',
  '/config/topics/story',
  '/config/brokers/1',
  '/odradek/live_brokers',
])('a write to %s that skips the metadata version is caught', (path) => {
  const { zookeeper, trace } = new World(1);
  const checker = new MetadataChecker(zookeeper, trace);
  expect(() => checker.observeWrite('broker-1', [{ type: 'setData', path, data: '{}' }])).toThrow(
    `broker-1 wrote ${path} without a new metadata version`,
  );
});

test(
  'a follower that has dropped the start of its log is caught',
  scenario(async (stage, { b }) => {
    const workload = new RecordsWorkload(stage.cluster, TOPIC, 1);
    await workload.verify();
    stage.logOn(b).advanceLogStartOffset(1);
    await expect(workload.verify()).rejects.toThrow(`the log of ${b.host} starts at 1`);
  }),
);

test(
  'the files are not judged while a replica has yet to report its last record as written',
  scenario(async (stage, { b }) => {
    const written = vi.spyOn(stage.logOn(b), 'writtenEndOffset', 'get').mockReturnValue(0);
    await expect(stage.cluster.untilAtRest(100)).rejects.toThrow(
      `${b.host} has written ${TOPIC}-0 up to 0 of 1`,
    );
    written.mockRestore();
  }),
);
