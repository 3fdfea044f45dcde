import { Coordinator, type KafkaClient } from '@odradek/client';
import { SHARE_STATE_TOPIC } from '@odradek/metadata';
import {
  ConfigResourceType,
  DescribeShareGroupOffsetsApi,
  IncrementalAlterConfigsApi,
  ListOffsetsTimestamp,
} from '@odradek/protocol';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { lacks } from '../../support/requirements.ts';
import { CLIENTS, isChosen } from '../clients/clients.ts';
import { DriverProcess } from '../clients/driver-process.ts';
import { INPUT, Input, PARTITIONS } from '../exactly-once/input.ts';
import { ONE_COORDINATOR_EACH, ROLES } from '../exactly-once/roles.ts';
import { startTestedCluster, type TestedCluster } from '../tested-cluster.ts';

const PROGRESS_TIMEOUT_MS = 90_000;
const LOG_TAIL_CHARACTERS = 3000;

const clients = CLIENTS.filter((client) => client.shares && isChosen(client) && !lacks(...client.needs));
const names = clients.map(({ name }) => name);
const deadLetterTopic = (name: string) => `dlq.${name}`;

const HOLDERS: Record<string, (cluster: TestedCluster) => Promise<number>> = {
  'a leader of partitions': (cluster) => ROLES['a leader of partitions'](cluster, []),
  'the share coordinator': async ({ admin }) => {
    const { leaderId } = (await admin.metadata([SHARE_STATE_TOPIC])).topics[0].partitions[0];
    expect(leaderId).toBeGreaterThan(0);
    return leaderId;
  },
  'the group coordinator': (cluster) => ROLES['the group coordinator'](cluster, names),
  'the controller': (cluster) => ROLES['the controller'](cluster, names),
};

/** What a driver has printed, in order. */
const eventsOf = ({ lines }: DriverProcess) =>
  lines
    .map((line) => line.split(' '))
    .map(([kind, key, count]) => ({ kind, key: Number(key), count: Number(count) }));

// Each client has a group of its own. All run side by side, from one input, through one sequence of kills.
describe.skipIf(clients.length === 0)(
  `a queue, through kills of ${Object.keys(HOLDERS).join(', then ')}`,
  () => {
    const input = new Input();
    const hoarders = new Map<string, DriverProcess>();
    const workers = new Map<string, DriverProcess>();
    let cluster: TestedCluster;
    let admin: KafkaClient;

    async function configure(resourceType: number, resourceName: string, values: Record<string, string>) {
      const configs = Object.entries(values).map(([name, value]) => ({ name, value }));
      const resources = [{ resourceType, resourceName, configs }];
      expect((await admin.sendToAny(IncrementalAlterConfigsApi, { resources })).responses[0].errorCode).toBe(
        0,
      );
    }

    async function startAll(command: 'share' | 'hoard', processes: Map<string, DriverProcess>) {
      const servers = cluster.bootstrapServers.join();
      for (const client of clients)
        processes.set(client.name, await DriverProcess.start(client, [command, servers, INPUT, client.name]));
      for (const process of processes.values())
        await eventually(() => expect(process.lines, process.log).not.toEqual([]), PROGRESS_TIMEOUT_MS);
    }

    /** Waits until each group has finished all the input so far, and `more` records in each partition. */
    async function untilFinished(when: string, more: number) {
      const ends = await Promise.all(
        PARTITIONS.map((each) => admin.listOffsets(INPUT, each, ListOffsetsTimestamp.LATEST)),
      );
      for (const [groupId, worker] of workers) {
        const request = { groups: [{ groupId, topics: [{ topicName: INPUT, partitions: PARTITIONS }] }] };
        const coordinator = new Coordinator(admin, 'Group', groupId);
        await eventually(async () => {
          const { topics } = await coordinator.ask(
            DescribeShareGroupOffsetsApi,
            request,
            ({ groups }) => groups[0],
          );
          const behind = topics[0].partitions.filter(({ partitionIndex, startOffset, lag }) =>
            more > 0 ? startOffset < ends[partitionIndex] + more : lag !== 0,
          );
          expect(behind, `${groupId} ${when}\n${worker.log.slice(-LOG_TAIL_CHARACTERS)}`).toEqual([]);
        }, PROGRESS_TIMEOUT_MS);
      }
    }

    async function deadKeys(name: string) {
      const keys = new Set<number>();
      for (let offset = 0; ;) {
        const { records, nextOffset, highWatermark } = await admin.fetch(deadLetterTopic(name), 0, offset);
        for (const { key } of records) keys.add(Number(String(key)));
        if ((offset = nextOffset) >= highWatermark) return keys;
      }
    }

    beforeAll(async () => {
      for (const client of clients) await client.install?.();
      cluster = await startTestedCluster({
        topics: [
          { name: INPUT, partitions: PARTITIONS.length },
          ...names.map((name) => ({ name: deadLetterTopic(name), partitions: 1 })),
        ],
        overrides: { ...ONE_COORDINATOR_EACH, 'share.coordinator.state.topic.num.partitions': 1 },
      });
      admin = cluster.admin;
      for (const name of names) {
        await configure(ConfigResourceType.TOPIC, deadLetterTopic(name), {
          'errors.deadletterqueue.group.enable': 'true',
        });
        await configure(ConfigResourceType.GROUP, name, {
          'share.auto.offset.reset': 'earliest',
          'share.isolation.level': 'read_committed',
          'share.delivery.count.limit': '10',
          // The hoarder's partitions go to the worker once its session has ended.
          'share.session.timeout.ms': '4000',
          'errors.deadletterqueue.topic.name': deadLetterTopic(name),
          'errors.deadletterqueue.copy.record.enable': 'true',
        });
      }
      await input.start(admin);
      await startAll('hoard', hoarders);
      for (const hoarder of hoarders.values()) hoarder.kill();
      await startAll('share', workers);
      await untilFinished('after a member crashed', 10);

      for (const [role, holderIn] of Object.entries(HOLDERS)) {
        const victimId = await eventually(() => holderIn(cluster));
        await cluster.broker(victimId).kill();
        await eventually(async () => expect(await holderIn(cluster), role).not.toBe(victimId));
        await untilFinished(`after a kill of ${role}`, 10);
        await cluster.broker(victimId).start();
        await cluster.waitUntilHealthy();
      }
      await input.stop();
      await untilFinished('on the last records', 0);
    }, 900_000);

    afterAll(async () => {
      for (const process of [...hoarders.values(), ...workers.values()]) process.kill();
      await input.stop().catch(() => undefined);
      await cluster?.close();
    });

    it.each(names)('%s finishes every record, and gets none again that it has settled', async (name) => {
      await workers.get(name).finish();
      const settled = new Set<number>();
      const lastCounts = new Map<number, number>();
      for (const { kind, key, count } of eventsOf(workers.get(name))) {
        if (kind === 'settled') settled.add(key);
        else {
          expect(settled.has(key), `record ${key} came again`).toBe(false);
          lastCounts.set(key, count);
        }
      }
      const keys = [...input.lines.keys()];
      expect(new Set(lastCounts.keys())).toEqual(new Set(keys));
      expect(settled.size, 'confirmed acknowledgements').toBeGreaterThan(0);
      const returned = [
        ...keys.filter((key) => key % 10 === 7),
        ...eventsOf(hoarders.get(name)).map(({ key }) => key),
      ];
      expect(
        returned.filter((key) => lastCounts.get(key) < 2),
        'released, yet counted once',
      ).toEqual([]);
      expect(await deadKeys(name)).toEqual(new Set(keys.filter((key) => key % 10 === 3)));
    });
  },
);
