import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Group, TransactionalProducer } from '@odradek/client';
import { type Broker, connectCluster } from '@odradek/cluster';
import { batchRecordCount, ElectLeadersApi, ErrorCode, FetchApi, splitBatches } from '@odradek/protocol';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { runJavaProgram } from '../../support/java.ts';
import { kcat } from '../../support/kcat.ts';
import { makeTemporaryDirectory } from '../../support/processes.ts';
import { segmentFiles, storedBatches } from '../../support/replica-logs.ts';
import { lacks } from '../../support/requirements.ts';
import { useCommandLine } from '../admin-cli/support.ts';
import { Rig, replicaOf, stateOf } from './support.ts';

const RECORD_COUNT = 5000;
const BATCH_RECORDS = 40;
const VALUES = Array.from({ length: RECORD_COUNT }, (_, offset) => String(offset).padEnd(100, '.'));
const SEGMENTED = { 'segment.bytes': '65536', 'retention.ms': '-1' };
const COMPACTED = {
  'cleanup.policy': 'compact',
  'delete.retention.ms': '1000',
  'segment.bytes': '100',
  'min.cleanable.dirty.ratio': '0',
  'max.compaction.lag.ms': '100',
};
const INTERNAL_TOPICS = ['__consumer_offsets', '__transaction_state'];
const READ_LINES = new URL('../../support/java/ReadLines.java', import.meta.url);

function edit(file: string, change: (bytes: Buffer, batches: Buffer[]) => unknown): void {
  const bytes = readFileSync(file);
  change(bytes, [...splitBatches(bytes)]);
  writeFileSync(file, bytes);
}

/** Each is given the segment files of one replica. */
const HARMS: Record<string, (files: string[]) => unknown> = {
  'first-four-deleted': (files) => files.slice(0, 4).forEach((file) => rmSync(file)),
  'middle-deleted': (files) => rmSync(files[4]),
  'middle-emptied': (files) => truncateSync(files[4]),
  'base-offset': (files) => edit(files[4], (_bytes, batches) => (batches[1][5] ^= 1)),
  value: (files) => edit(files[4], (_bytes, [batch]) => (batch[batch.length - 2] ^= 1)),
  'bad-length': (files) => edit(files[4], (_bytes, batches) => batches[1].writeInt32BE(2 ** 30, 8)),
  cut: (files) => truncateSync(files[4], statSync(files[4]).size - 1000),
  'zeroed-page': (files) => edit(files[4], (bytes) => bytes.fill(0, 8192, 12_288)),
};
const HARMED_TOPICS = Object.keys(HARMS);

describe.skipIf(lacks('kcat', 'java'))('a damaged or long-absent replica', () => {
  const commandLine = useCommandLine({
    overrides: {
      'auto.leader.rebalance.enable': false,
      'offsets.topic.num.partitions': 1,
      'transaction.state.log.num.partitions': 1,
      'log.cleaner.backoff.ms': 100,
    },
  });
  let rig: Rig;
  let brokers: readonly Broker[];
  /** It is the preferred leader of every topic, so an election lets it lead. */
  let victim: Broker;
  let producerId: number;

  const record = (key: string, value: string | null) => ({
    key: Buffer.from(key),
    value: value === null ? null : Buffer.from(value),
  });

  async function fill(topic: string, replicas = [1, 2, 3]): Promise<void> {
    await rig.createTopic(topic, [replicas], SEGMENTED);
    for (let offset = 0; offset < RECORD_COUNT; offset += BATCH_RECORDS) {
      const values = VALUES.slice(offset, offset + BATCH_RECORDS);
      await rig.client.produce(
        topic,
        0,
        values.map((value) => ({ value: Buffer.from(value) })),
      );
    }
  }

  /** With kcat's defaults, which check no CRC and read committed records. */
  async function read(topic: string, format = '%s\\n'): Promise<string[]> {
    const args = [
      '-C',
      '-t',
      topic,
      '-o',
      'beginning',
      '-e',
      '-q',
      '-f',
      format,
      '-X',
      'fetch.wait.max.ms=10',
    ];
    return (await kcat(rig.cluster.bootstrapServers, args)).stdout.split('\n').slice(0, -1);
  }

  function letVictimLead(topics: string[]): Promise<void> {
    const topicPartitions = topics.map((topic) => ({ topic, partitions: [0] }));
    return eventually(async () => {
      await rig.client.sendToAny(ElectLeadersApi, { topicPartitions, timeoutMs: 30_000 });
      const { replicas } = await stateOf(victim);
      const led = replicas.filter(({ role }) => role === 'leader').map(({ topic }) => topic);
      expect(led).toEqual(expect.arrayContaining(topics));
    });
  }

  const repairsOf = async (broker: Broker, topic: string) =>
    (await stateOf(broker)).recentRepairs.filter((repair) => repair.topic === topic);
  const storedLog = (broker: Broker, topic: string) => Buffer.concat(storedBatches(broker, topic, 0));

  beforeAll(async () => {
    rig = new Rig(commandLine.cluster());
    ({ brokers } = rig.cluster);
    [victim] = brokers;
    await Promise.all([...HARMED_TOPICS, 'running', 'two-places'].map((topic) => fill(topic)));
    await fill('no-copy', [1, 2]);
    for (const topic of ['aborted', 'deleted']) await rig.createTopic(topic, [[1, 2, 3]], COMPACTED);
    await new Group(rig.client, 'readers').commit([{ topic: 'value', partition: 0, offset: 1005 }]);
    const producer = await TransactionalProducer.start(rig.client, 'writer', 600_000);
    ({ producerId } = producer.identity);
    const partitions = INTERNAL_TOPICS.map((topic) => ({ topic, partition: 0, replicas: [1, 2, 3] }));
    commandLine.writeFile('plan.json', JSON.stringify({ version: 1, partitions }));
    await commandLine.succeed('reassign --execute --reassignment-json-file plan.json');

    for (const topic of ['aborted', 'deleted']) await rig.client.produce(topic, 0, [record('key', 'real')]);
    await producer.addPartitions([{ topic: 'aborted', partition: 0 }]);
    await producer.send({ topic: 'aborted', partition: 0 }, [record('key', 'aborted')]);
    await rig.cluster.waitUntilHealthy();
    await victim.stop();

    await producer.end('abort');
    await rig.client.produce('deleted', 0, [record('key', null)]);
    // The absence is long enough once the others have dropped the marker and the tombstone.
    await eventually(async () => {
      for (const topic of ['aborted', 'deleted']) await rig.client.produce(topic, 0, [record('filler', 'x')]);
      for (const broker of brokers.slice(1)) {
        const count = (topic: string) =>
          storedBatches(broker, topic, 0).filter(
            (batch) => batchRecordCount(batch) > 0 && !batch.includes('filler'),
          ).length;
        expect([count('aborted'), count('deleted')]).toEqual([1, 0]);
      }
    });

    for (const [topic, harm] of Object.entries(HARMS)) harm(segmentFiles(victim, topic, 0));
    edit(segmentFiles(victim, '__consumer_offsets', 0)[0], (bytes) => {
      bytes[bytes.indexOf(Buffer.from('00000000000003ed', 'hex')) + 5] ^= 1;
    });
    edit(segmentFiles(victim, '__transaction_state', 0)[0], (bytes) => {
      bytes[bytes.lastIndexOf('writer')] ^= 1;
    });
    await victim.start();
    await letVictimLead([...HARMED_TOPICS, ...INTERNAL_TOPICS, 'aborted', 'deleted']);
  }, 120_000);
  afterAll(() => rig.client.close());

  it('gives the Java consumer every record after a flip in a base offset', async () => {
    const directory = makeTemporaryDirectory();
    await runJavaProgram(READ_LINES, [rig.cluster.bootstrapServers.join(), directory, 'base-offset']);
    const lines = readFileSync(join(directory, 'base-offset'), 'utf8');
    rmSync(directory, { recursive: true });
    expect(lines.split('\n').slice(0, -1)).toEqual(VALUES);
  });

  it.each(HARMED_TOPICS)('gives kcat every record, and heals: %s', async (topic) => {
    expect(await read(topic)).toEqual(VALUES);
    await eventually(async () => expect(await repairsOf(victim, topic)).not.toEqual([]));
    await letVictimLead([topic]);
    expect(await read(topic)).toEqual(VALUES);
    for (const broker of brokers) {
      expect(await replicaOf(broker, topic)).toMatchObject({ logStartOffset: 0 });
      expect(storedLog(broker, topic).equals(storedLog(victim, topic))).toBe(true);
    }
    expect(readFileSync(victim.logFile, 'utf8')).toMatch(
      new RegExp(`Offsets \\d+ to \\d+ of ${topic}-0 are damaged on broker 1`),
    );
  });

  it('gives the coordinators what was acknowledged', async () => {
    for (const round of ['as found', 'from the repaired copy']) {
      expect(await new Group(rig.client, 'readers').committedOffsets(), round).toEqual([
        { topic: 'value', partition: 0, offset: 1005 },
      ]);
      const { identity } = await TransactionalProducer.start(rig.client, 'writer', 60_000);
      expect(identity.producerId, round).toBe(producerId);
      for (const topic of INTERNAL_TOPICS)
        await eventually(async () => expect(await repairsOf(victim, topic)).not.toEqual([]));
      await letVictimLead(INTERNAL_TOPICS);
    }
  });

  it.each([
    ['aborted', ['key=real']],
    ['deleted', []],
  ])('brings back no %s record after a long absence', async (topic, expected) => {
    expect(await rig.cluster.leader(topic, 0)).toBe(victim);
    const records = await read(topic, '%k=%s\\n');
    expect(records.filter((line) => line !== 'filler=x')).toEqual(expected);
    expect(records.at(-1)).toBe('filler=x');
  });

  it('heals under a running broker, and where two replicas are damaged in different places', async () => {
    const remote = await connectCluster(rig.cluster.address);
    const harms = [
      [brokers[2], 'running', 0],
      [brokers[0], 'two-places', 1000],
      [brokers[1], 'two-places', 3000],
    ] as const;
    // With the third copy gone, each of the two needs the other.
    await brokers[2].corruptLog({ topic: 'two-places', partition: 0, offset: 1000 });
    await brokers[2].corruptLog({ topic: 'two-places', partition: 0, offset: 3000 });
    for (const [{ id }, topic, offset] of harms) {
      const harm = await remote.broker(id).corruptLog({ topic, partition: 0, offset });
      expect(harm).toMatchObject({ startOffset: offset, endOffset: offset + BATCH_RECORDS });
    }
    expect(await read('two-places')).toEqual(VALUES);
    await eventually(async () => {
      for (const [broker, topic] of harms) expect(await repairsOf(broker, topic)).not.toEqual([]);
      for (const topic of ['running', 'two-places'])
        expect(brokers.map((broker) => storedLog(broker, topic).equals(storedLog(victim, topic)))).toEqual([
          true,
          true,
          true,
        ]);
    }, 60_000);
    await rig.cluster.waitUntilHealthy();
    await letVictimLead(['two-places']);
    expect(await read('two-places')).toEqual(VALUES);
    expect(await commandLine.output('repair --topic running')).toMatch(
      /^No damage is known[^]*^running +0 +3 +0 to \d+ /m,
    );
  });

  it('fails only the reads of a range that no replica has, until one command gives it up', async () => {
    const target = { topic: 'no-copy', partition: 0 };
    const holders = brokers.slice(0, 2);
    const harms = [];
    for (const broker of holders) {
      await broker.stop();
      harms.push(await broker.corruptLog({ ...target, offset: 2000, harm: 'delete-segment' }));
    }
    const [{ startOffset, endOffset }] = harms;
    const range = `${startOffset} to ${endOffset - 1}`;
    const list = async (state: string) => {
      const { stdout, exitCode } = await commandLine.run('repair');
      expect(stdout).toMatch(new RegExp(`^no-copy +0 +2 +${range} +${state}:[^]*To accept it`, 'm'));
      expect(exitCode).toBe(3);
      return stdout;
    };
    await holders[1].start();
    expect(await eventually(() => list('waiting'))).toContain('the replica on broker 1 is only away');
    const refused = await commandLine.run('repair --accept-loss --topic no-copy --partition 0');
    expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('add --force') });
    await holders[0].start();
    expect(await eventually(() => list('lost'))).not.toContain('Warning');

    const fetchAt = async (offset: number) => (await rig.client.fetch('no-copy', 0, offset)).records;
    expect((await fetchAt(0)).length).toBeGreaterThan(0);
    expect((await fetchAt(endOffset))[0].offset).toBe(endOffset);
    const { id: leaderId } = await rig.cluster.leader('no-copy', 0);
    const { responses } = await rig.client.send(leaderId, FetchApi, {
      topics: [
        {
          topic: 'no-copy',
          partitions: [{ partition: 0, fetchOffset: startOffset, partitionMaxBytes: 1000 }],
        },
      ],
    });
    expect(responses[0].partitions[0].errorCode).toBe(ErrorCode.CORRUPT_MESSAGE);
    await expect(rig.cluster.waitUntilHealthy({ timeoutMs: 500 })).rejects.toThrow(
      `no-copy-0 is damaged on broker 2 at offsets ${range}`,
    );
    expect(await (await fetch(`http://${holders[1].httpAddress}/metrics`)).text()).toContain(
      `odradek_log_damagedoffsets{topic="no-copy",partition="0",range="${startOffset}-${endOffset - 1}"}`,
    );

    const { stdout, stderr } = await commandLine.succeed(
      'repair --accept-loss --topic no-copy --partition 0',
    );
    expect(stderr).toContain('Consumers skip those offsets');
    expect(stdout).toContain(`Gave up ${endOffset - startOffset} offsets: ${range}.`);
    await rig.cluster.waitUntilHealthy();
    expect(await read('no-copy')).toEqual(VALUES.toSpliced(startOffset, endOffset - startOffset));
    expect(storedLog(holders[0], 'no-copy').equals(storedLog(holders[1], 'no-copy'))).toBe(true);
  });

  it('says what is wrong with a request to harm or to give up', async () => {
    await rig.createTopic('empty', [[1]]);
    for (const topic of ['empty', 'absent'])
      await expect(victim.corruptLog({ topic, partition: 0 })).rejects.toThrow(`no record of ${topic}-0`);
    await expect(victim.corruptLog({ topic: 'value' } as never)).rejects.toThrow(
      'corruptLog.partition must be',
    );
    await commandLine.fail('repair --accept-loss --topic value', 2, '--accept-loss needs --partition');
    await commandLine.fail('repair --topic absent', 1, 'Topic absent does not exist');
    expect(await commandLine.json('repair --accept-loss --topic value --partition 0')).toMatchObject({
      givenUpRanges: [],
    });
  });
});
