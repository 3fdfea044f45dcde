import type { KafkaClient } from '@odradek/client';
import type { Cluster } from '@odradek/cluster';
import { ListOffsetsTimestamp, ListTransactionsApi } from '@odradek/protocol';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startClusterAtDefaults } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { connectClient } from '../../support/groups.ts';
import { kcat } from '../../support/kcat.ts';
import { lacks } from '../../support/requirements.ts';
import { CLIENTS, isChosen } from '../clients/clients.ts';
import { Application } from './application.ts';
import { INPUT, Input, PARTITIONS } from './input.ts';
import { ONE_COORDINATOR_EACH, ROLES, transactionCoordinator } from './roles.ts';
import { countWords, KAFKA_STREAMS, lastCounts } from './word-count.ts';

const SETUP_TIMEOUT_MS = 900_000;

const pipelines = CLIENTS.filter(({ transforms }) => transforms);
const clients = [...pipelines, KAFKA_STREAMS].filter((client) => isChosen(client) && !lacks(...client.needs));
const names = clients.map(({ name }) => name);

// All run side by side, from one input, through one sequence of kills.
describe.skipIf(lacks('kcat') || clients.length === 0)(
  `exactly once, through kill -9 of ${Object.keys(ROLES).join(', then ')}`,
  () => {
    const input = new Input();
    const applications = new Map<string, Application>();
    let cluster: Cluster;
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
      const open = await admin.send(await transactionCoordinator(admin, names), ListTransactionsApi, request);
      expect(open.transactionStates, 'open transactions').not.toEqual([]);
    }

    async function killAndRestart(role: keyof typeof ROLES) {
      await eventually(expectOpenTransaction);
      const holder = () => ROLES[role](admin, names);
      const victim = cluster.broker(await eventually(holder));
      await victim.kill();
      await eventually(async () => expect(await holder(), role).not.toBe(victim.id));
      await untilProcessed(`after the kill of ${role}`, 20);
      await victim.start();
      await cluster.waitUntilHealthy();
    }

    beforeAll(async () => {
      for (const client of clients) await client.install?.();
      cluster = await startClusterAtDefaults({
        topics: [INPUT, ...names].map((name) => ({ name, partitions: PARTITIONS.length })),
        overrides: ONE_COORDINATOR_EACH,
      });
      admin = connectClient(cluster);
      await input.start(admin);
      for (const client of clients)
        applications.set(
          client.name,
          await Application.start(client, admin, cluster.bootstrapServers.join()),
        );

      await untilProcessed('before any kill', 20);
      for (const role of Object.keys(ROLES)) await killAndRestart(role as keyof typeof ROLES);
      await input.stop();
      await untilProcessed('on the last records', 0);
    }, SETUP_TIMEOUT_MS);

    afterAll(async () => {
      for (const application of applications.values()) application.kill();
      admin?.close();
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

    it.runIf(names.includes(KAFKA_STREAMS.name))('Kafka Streams counts each word once', async () => {
      await applications
        .get(KAFKA_STREAMS.name)
        .finish(async () =>
          expect(lastCounts(await read(KAFKA_STREAMS.name))).toEqual(countWords(input.lines)),
        );
    });
  },
);
