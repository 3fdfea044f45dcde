import { Group, type KafkaClient } from '@odradek/client';
import { ListOffsetsTimestamp, ListTransactionsApi, MetadataApi } from '@odradek/protocol';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { kcat } from '../../support/kcat.ts';
import { lacks } from '../../support/requirements.ts';
import { CLIENTS, isChosen } from '../clients/clients.ts';
import { startTestedCluster, type TestedCluster } from '../tested-cluster.ts';
import { Application } from './application.ts';
import { INPUT, Input, PARTITIONS } from './input.ts';
import { ONE_COORDINATOR_EACH, ROLES, transactionCoordinator } from './roles.ts';
import { transactionVersionsIn } from './transaction-versions.ts';
import { countWords, lastCounts, WORD_COUNTS } from './word-count.ts';

const ROLE_NAMES = Object.keys(ROLES) as (keyof typeof ROLES)[];
const KILL_COUNT = Number(process.env.ODRADEK_TEST_KILLS ?? ROLE_NAMES.length);
const SIGNAL = process.env.ODRADEK_TEST_SIGNAL ?? 'SIGKILL';
const ENDING = ({ SIGKILL: 'kill', SIGTERM: 'stop' } as const)[SIGNAL];
/** Now and then a victim stays down until clients have seen it leave the metadata. */
const KILLS_PER_LONG_ABSENCE = 9;
const SETUP_TIMEOUT_MS = 600_000 + KILL_COUNT * 120_000;

if (!(Number.isInteger(KILL_COUNT) && KILL_COUNT > 0))
  throw new Error('ODRADEK_TEST_KILLS must be 1 or more');
if (!ENDING) throw new Error('ODRADEK_TEST_SIGNAL must be SIGKILL or SIGTERM');

const pipelines = CLIENTS.filter(({ transforms }) => transforms);
const wordCounts = Object.values(WORD_COUNTS);
const clients = [...pipelines, ...wordCounts].filter((client) => isChosen(client) && !lacks(...client.needs));
const SPEAKERS_OF_VERSION_2 = ['java', 'franz-go', ...wordCounts.map(({ name }) => name)];
const names = clients.map(({ name }) => name);

// All run side by side, from one input, through one sequence of kills.
describe.skipIf(lacks('kcat') || clients.length === 0)(
  `exactly once, through ${KILL_COUNT} ${SIGNAL}s, of ${ROLE_NAMES.join(', then ')}`,
  () => {
    const input = new Input();
    const applications = new Map<string, Application>();
    let cluster: TestedCluster;
    let admin: KafkaClient;

    async function read(topic: string, isolationLevel = 'read_committed') {
      const settings = ['-X', `isolation.level=${isolationLevel}`, '-X', 'fetch.wait.max.ms=10'];
      const args = ['-C', '-t', topic, '-e', '-q', '-K', ':', ...settings];
      return (await kcat(cluster.bootstrapServers, args)).stdout.split('\n').filter(Boolean);
    }

    /** Waits until every application has committed all the input so far, and `more` records in each partition. */
    async function untilProcessed(when: string, more: number) {
      const ends = PARTITIONS.map((partition) =>
        admin.listOffsets(INPUT, partition, ListOffsetsTimestamp.LATEST),
      );
      const offsets = (await Promise.all(ends)).map((end) => end + more);
      await Promise.all([...applications.values()].map((application) => application.reach(offsets, when)));
    }

    async function expectOpenTransaction() {
      const request = { stateFilters: ['Ongoing'] };
      const open = await admin.send(
        await transactionCoordinator(cluster, names),
        ListTransactionsApi,
        request,
      );
      expect(open.transactionStates, 'open transactions').not.toEqual([]);
    }

    async function expectUnlisted(brokerId: number) {
      const { brokers } = await admin.sendToAny(MetadataApi, { topics: [] });
      expect(brokers.map(({ nodeId }) => nodeId)).not.toContain(brokerId);
    }

    async function killAndRestart(kill: number) {
      const role = ROLE_NAMES[(kill - 1) % ROLE_NAMES.length];
      const when = `after ${SIGNAL} ${kill}, of ${role}`;
      const holder = () => ROLES[role](cluster, names);
      const victimId = await eventually(holder);
      await eventually(expectOpenTransaction);
      await cluster.broker(victimId)[ENDING]();
      await eventually(async () => expect(await holder(), role).not.toBe(victimId));
      if (kill % KILLS_PER_LONG_ABSENCE === 0) await eventually(() => expectUnlisted(victimId));
      await untilProcessed(when, 20);
      await cluster.broker(victimId).start();
      await cluster.waitUntilHealthy();
    }

    beforeAll(async () => {
      for (const client of clients) await client.install?.();
      cluster = await startTestedCluster({
        topics: [INPUT, ...names].map((name) => ({ name, partitions: PARTITIONS.length })),
        overrides: ONE_COORDINATOR_EACH,
      });
      admin = cluster.admin;
      await input.start(admin);
      for (const client of clients)
        applications.set(
          client.name,
          await Application.start(client, admin, cluster.bootstrapServers.join()),
        );

      await untilProcessed('before any kill', 20);
      const isAnyLeft = () => [...applications.values()].some(({ hasFailed }) => !hasFailed);
      for (let kill = 1; kill <= KILL_COUNT && isAnyLeft(); kill++) await killAndRestart(kill);
      for (const { summary } of applications.values()) console.log(summary);
      await input.stop();
      await untilProcessed('on the last records', 0);
    }, SETUP_TIMEOUT_MS);

    afterAll(async () => {
      for (const application of applications.values()) application.kill();
      await input.stop().catch(() => undefined);
      await cluster?.close();
    });

    for (const { name } of pipelines) {
      it.runIf(names.includes(name))(
        `${name} copies each record once, though it aborts at random`,
        async () => {
          const expected = input.lines.map((line, key) => `${key}:${line.toUpperCase()}`).sort();
          await applications
            .get(name)
            .finish(async () => expect((await read(name)).sort()).toEqual(expected));
          const written = await read(name, 'read_uncommitted');
          expect(written.length, 'with aborted records').toBeGreaterThan(expected.length);
        },
      );
    }

    it.each(names)('%s commits in the newest version of transactions that it has', async (name) => {
      expect(await transactionVersionsIn(admin, name)).toEqual([
        SPEAKERS_OF_VERSION_2.includes(name) ? 2 : 1,
      ]);
    });

    for (const [groupType, { name }] of Object.entries(WORD_COUNTS)) {
      it.runIf(names.includes(name))(
        `Kafka Streams counts each word once, in a ${groupType} group`,
        async () => {
          await applications
            .get(name)
            .finish(async () => expect(lastCounts(await read(name))).toEqual(countWords(input.lines)));
          expect(await new Group(admin, name).describe()).toMatchObject({ groupType });
        },
      );
    }
  },
);
