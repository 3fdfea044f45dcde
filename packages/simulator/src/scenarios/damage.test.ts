import { Group, TransactionalProducer } from '@odradek/client';
import { OFFSETS_TOPIC } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { describe, expect, test } from 'vitest';
import { batchesOf } from '../checkers/segment-files.ts';
import { LogFiles } from '../faults/damage-faults.ts';
import { idsOf, scenario, type Stage, TOPIC } from '../test-support/stage.ts';
import { SHORT_TOMBSTONES } from '../workloads/deletions.ts';
import { readToEnd } from '../workloads/topics.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';

const VALUE = 70;
const NO_SCRUB = { 'log.scrub.bytes.per.second': '0' };

const filesOn = (stage: Stage, machine: BrokerMachine, topic = TOPIC) =>
  new LogFiles(stage.cluster, machine, stage.logOn(machine, topic));

function flip(files: LogFiles, segmentIndex: number, batchIndex: number, position = VALUE) {
  const segment = files.segments.at(segmentIndex)!;
  files.flipBit(segment, batchesOf(segment.file.bytes).at(batchIndex)!, position);
}

const repairOn = (stage: Stage, machine: BrokerMachine, topic = TOPIC) =>
  stage
    .brokerOn(machine)
    .replicaManager.describe()
    .replicas.find((replica) => replica.topic === topic)?.damage;

const put = (stage: Stage, topic: string, key: string, value: string | null) =>
  stage.client.produce(topic, 0, [
    { key: Buffer.from(key), value: value === null ? null : Buffer.from(value) },
  ]);

/** Writes until every one of the replicas has dropped a tombstone or a marker at or beyond `offset`. */
async function compactPast(stage: Stage, topic: string, machines: BrokerMachine[], offset: number) {
  while (machines.some((machine) => stage.logOn(machine, topic).compaction.horizonOffset <= offset)) {
    await put(stage, topic, 'filler', 'x');
    await stage.cluster.sleep(100);
  }
}

const keysIn = async (stage: Stage, topic: string) =>
  (await readToEnd(stage.client, topic, 0)).map(({ key }) => key).filter((key) => key !== 'filler');

describe('damage', () => {
  test(
    'a leader that meets it in a read hands over, leaves the ISR, is repaired and rejoins',
    scenario(
      async (stage, { a, b, c }) => {
        await stage.write(60);
        flip(filesOn(stage, a), 1, 3);
        expect(await readToEnd(stage.client, TOPIC, 0)).toHaveLength(61);
        await stage.until(() => stage.hasLogged(/^Repaired offsets/, a));
        expect(stage.hasLogged(new RegExp(`leader ${b.brokerId} .* isr ${idsOf([b, c]).join()}$`))).toBe(
          true,
        );
      },
      { overrides: NO_SCRUB },
    ),
  );

  test(
    'replicas that are all damaged, in different places, mend each other',
    scenario(async (stage, { a, b, c }) => {
      await stage.write(90);
      filesOn(stage, a).remove(filesOn(stage, a).segments[0]);
      flip(filesOn(stage, b), 1, 3, 7);
      flip(filesOn(stage, c), 2, 3);
    }),
  );

  test(
    'a follower whose folder has been emptied is mended, though it has lost its epochs too',
    scenario(async (stage, { c }) => {
      await stage.write(60);
      const files = filesOn(stage, c);
      await c.stop();
      for (const segment of files.segments) files.remove(segment);
      for (const name of [...c.files.find(`/logs-0/${TOPIC}-0`).entries.keys()])
        c.wipe(`/logs-0/${TOPIC}-0/${name}`);
      await stage.heal();
      expect(stage.hasLogged(/^Repaired offsets 0 to 60/, c)).toBe(true);
    }),
  );

  test(
    'a leader that has lost only what it never replicated hands over',
    scenario(async (stage, { a, b, c }) => {
      for (const follower of [b, c]) follower.crash();
      await stage.until(() => stage.state.isr.length === 1);
      expect(await stage.writeAt(a, 1)).toBe(ErrorCode.NONE);
      const files = filesOn(stage, a);
      await a.stop();
      flip(files, 0, -1);
      a.start();
      await stage.until(() => stage.state.leader === a.brokerId);
    }),
  );

  test(
    'two compacted replicas that have both dropped tombstones are mended from the third',
    scenario(async (stage, { a, b, c }) => {
      await stage.createTopic('table', [[a, b, c]], SHORT_TOMBSTONES);
      for (const key of ['gone', 'kept 1', 'kept 2', 'kept 3', 'kept 4'])
        await put(stage, 'table', key, 'value');
      await compactPast(stage, 'table', [a, b, c], await put(stage, 'table', 'gone', null));
      flip(filesOn(stage, a, 'table'), 0, 1);
      flip(filesOn(stage, b, 'table'), 0, -1, 7);
      await stage.heal();
      for (const leader of [a, b]) {
        await stage.elect(leader, 'table');
        expect(await keysIn(stage, 'table')).toEqual(['kept 1', 'kept 2', 'kept 3', 'kept 4']);
      }
    }),
  );

  test(
    'while the only good copy is away, readers are told to retry and writes go on',
    scenario(async (stage, { a, b, c }) => {
      await stage.write(40);
      await c.stop();
      for (const machine of [a, b]) flip(filesOn(stage, machine), 0, 5);
      await stage.until(() => [a, b].every((machine) => repairOn(stage, machine)?.repair === 'waiting'));
      await stage.write();
      const reader = stage.cluster.client('reader', { retryTimeoutMs: 0 });
      await expect(reader.fetch(TOPIC, 0, 5)).rejects.toMatchObject({ code: ErrorCode.KAFKA_STORAGE_ERROR });
    }),
  );

  test(
    'with no good copy only that range fails, until its loss is accepted',
    scenario(
      async (stage, { a, b, c }) => {
        await stage.write(40);
        for (const machine of [a, b, c]) flip(filesOn(stage, machine), 0, 5);
        await stage.until(() => [a, b, c].every((machine) => repairOn(stage, machine)?.repair === 'lost'));
        await stage.until(() => stage.state.isr.length === 3);
        await stage.write();
        await expect(stage.client.fetch(TOPIC, 0, 5)).rejects.toMatchObject({
          code: ErrorCode.CORRUPT_MESSAGE,
        });
        expect((await stage.client.fetch(TOPIC, 0, 0)).records).toHaveLength(5);
        expect((await stage.client.fetch(TOPIC, 0, 6)).records[0].offset).toBe(6);

        const { replicaManager } = stage.brokerOn(stage.cluster.machines[stage.state.leader - 1]);
        expect(replicaManager.leaderPartition(TOPIC, 0).acceptLoss()).toEqual([
          { startOffset: 5, endOffset: 6 },
        ]);
        await stage.until(() => [a, b, c].every((machine) => !repairOn(stage, machine)));
        await stage.cluster.untilHealthy();
        const offsets = (await readToEnd(stage.client, TOPIC, 0)).map(({ offset }) => offset);
        expect(offsets).toEqual(
          Array.from({ length: 42 }, (_, offset) => offset).filter((offset) => offset !== 5),
        );
      },
      { checksLogs: false, endsBroken: true },
    ),
  );

  test(
    'a coordinator with no good copy serves no offset, and the one before once the loss is accepted',
    scenario(
      async (stage) => {
        const { cluster } = stage;
        const group = new Group(stage.client, 'readers');
        for (const offset of [1, 2]) await group.commit([{ topic: TOPIC, partition: 0, offset }]);
        const holder = cluster.machines[stage.stateOf(OFFSETS_TOPIC)!.leader - 1];
        const files = filesOn(stage, holder, OFFSETS_TOPIC);
        await holder.stop();
        flip(files, 0, -1);
        holder.start();
        await stage.until(() => holder.broker && repairOn(stage, holder, OFFSETS_TOPIC)?.repair === 'lost');
        const impatient = new Group(cluster.client('reader', { retryTimeoutMs: 1000 }), 'readers');
        await expect(impatient.committedOffsets()).rejects.toMatchObject({
          code: ErrorCode.COORDINATOR_NOT_AVAILABLE,
        });
        stage.brokerOn(holder).replicaManager.leaderPartition(OFFSETS_TOPIC, 0).acceptLoss();
        expect(await group.committedOffsets()).toMatchObject([{ offset: 1 }]);
      },
      { overrides: { 'offsets.topic.replication.factor': '1' }, checksLogs: false },
    ),
  );

  test.each(['commit', 'abort'] as const)(
    'a lost marker does not change a transaction that did %s',
    (outcome) =>
      scenario(
        async (stage, { a }) => {
          const producer = await TransactionalProducer.start(stage.client, 'id', 10_000);
          const target = { topic: TOPIC, partition: 0 };
          for (const each of [outcome, outcome === 'commit' ? 'abort' : 'commit'] as const) {
            await producer.addPartitions([target]);
            await producer.send(target, [{ key: Buffer.from('k'), value: Buffer.from(each) }]);
            await producer.end(each);
          }
          await stage.cluster.untilAtRest();
          flip(filesOn(stage, a), 0, 2);
          await stage.until(() => repairOn(stage, a)?.repair === 'lost');
          stage.brokerOn(a).replicaManager.leaderPartition(TOPIC, 0).acceptLoss();
          await stage.until(() => !repairOn(stage, a));
          const { records } = await stage.cluster
            .client('reader', { isolationLevel: 'read_committed' })
            .fetch(TOPIC, 0, 1);
          expect(records.map(({ value }) => String(value))).toEqual(['commit']);
        },
        { replicationFactor: 1, checksLogs: false, endsBroken: true },
      )(),
  );
});

describe('a follower that is away from a compacted topic', () => {
  test(
    'brings no deleted key back',
    scenario(async (stage, { a, b, c }) => {
      await stage.createTopic('table', [[a, b, c]], SHORT_TOMBSTONES);
      for (const key of ['gone', 'kept']) await put(stage, 'table', key, 'value');
      await c.stop();
      await compactPast(stage, 'table', [a], await put(stage, 'table', 'gone', null));
      await stage.heal();
      await stage.elect(c, 'table');
      expect(await keysIn(stage, 'table')).toEqual(['kept']);
    }),
  );

  test(
    'shows no aborted record, and holds up no reader',
    scenario(async (stage, { a, b, c }) => {
      await stage.createTopic('table', [[a, b, c]], SHORT_TOMBSTONES);
      await put(stage, 'table', 'kept', 'value');
      const producer = await TransactionalProducer.start(stage.client, 'id', 10_000);
      const target = { topic: 'table', partition: 0 };
      await producer.addPartitions([target]);
      const offset = await producer.send(target, [
        { key: Buffer.from('aborted'), value: Buffer.from('value') },
      ]);
      await c.stop();
      await producer.end('abort');
      await compactPast(stage, 'table', [a], offset);
      await stage.heal();
      await stage.elect(c, 'table');
      expect(await keysIn(stage, 'table')).toEqual(['kept']);
      expect(stage.logOn(c, 'table').lastStableOffset).toBe(stage.logOn(c, 'table').logEndOffset);
    }),
  );
});

describe.each([1, 2, 3, 4, 5])('a loss of power takes nothing acknowledged (seed %i)', (seed) => {
  const overrides = { 'min.insync.replicas': '1' };

  test(
    'from a sole replica, with acks=1 either',
    scenario(
      async (stage, { a }) => {
        await stage.write(3);
        expect(await stage.writeAt(a, 1)).toBe(ErrorCode.NONE);
        a.losePower();
        await stage.heal();
        expect(stage.logOn(a).logEndOffset).toBe(5);
      },
      { seed, replicationFactor: 1 },
    ),
  );

  test.each([0, 1000])('from a leader, %i ms after its ISR has shrunk to one', (delayMs) =>
    scenario(
      async (stage, { a, b }) => {
        await stage.write(5);
        a.maxDiskLatencyMs = delayMs === 0 ? 3000 : 4;
        b.crash();
        await stage.until(() => stage.state.isr.length === 1);
        await stage.cluster.sleep(delayMs);
        if (delayMs > 0) await stage.write(3);
        a.losePower();
        a.maxDiskLatencyMs = 4;
        a.start();
        await stage.cluster.sleep(5000);
        // Only a leader that had not yet synced must wait for its follower.
        expect(stage.state.leader).toBe(delayMs === 0 ? -1 : a.brokerId);
      },
      { seed, replicationFactor: 2, overrides },
    )(),
  );
});
