import { OFFSETS_TOPIC } from '@odradek/metadata';
import { deferred } from '@odradek/platform';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { groupOn } from '../../support/groups.ts';
import { runKafkaTool } from '../../support/java.ts';
import { lacks } from '../../support/requirements.ts';
import { startTestedCluster } from '../tested-cluster.ts';
import { CLIENTS, CONSUMER_PROTOCOL_CLIENTS, isChosen } from './clients.ts';
import { PARTITIONS, Scenario } from './scenario.ts';

const INSTALL_TIMEOUT_MS = 900_000;
const SCENARIO_TIMEOUT_MS = 600_000;

const candidates = [...CLIENTS, ...CONSUMER_PROTOCOL_CLIENTS].filter(isChosen).map((client) => ({
  client,
  missing: lacks(...client.needs),
}));
const clients = candidates.filter(({ missing }) => !missing).map(({ client }) => client);

// Clients spend most of their time waiting for their own timers, so all run at once and share one kill.
describe('produce with each codec, consume in a group, add and remove a member, kill -9 the coordinator, resume', () => {
  let cluster, admin;
  const runs = new Map<string, Promise<void>>();

  beforeAll(async () => {
    for (const client of clients) await client.install?.();
    cluster = await startTestedCluster({
      topics: clients.map(({ name }) => ({ name, partitions: PARTITIONS.length })),
    });
    admin = cluster.admin;
    const victimId = await cluster.controllerId();
    const arrivals = clients.map(() => deferred());
    const killed = Promise.all(arrivals.map(({ promise }) => promise)).then(async () => {
      await cluster.slowFailovers();
      await cluster.broker(victimId).kill();
    });
    for (const [index, client] of clients.entries()) {
      const scenario = new Scenario(client, {
        admin,
        servers: cluster.bootstrapServers.join(),
        topic: client.name,
        groupId: await groupOn(admin, victimId, client.name),
        killCoordinator: () => (arrivals[index].resolve(), killed),
      });
      const run = scenario.run();
      // A client that fails must not hold up the others. Its own test reports the failure.
      run.catch(() => arrivals[index].resolve());
      runs.set(client.name, run);
    }
  }, INSTALL_TIMEOUT_MS);

  afterAll(async () => {
    await Promise.allSettled(runs.values());
    await cluster?.close();
  });

  for (const { client, missing } of candidates) {
    it(client.name, { timeout: SCENARIO_TIMEOUT_MS }, async ({ skip }) => {
      if (missing) skip(missing);
      await runs.get(client.name);
    });
  }

  it.skipIf(!clients.some(({ name }) => name === 'java'))(
    "leaves records that Kafka's formatters read from the offsets topic",
    async () => {
      const read = async (formatter: string) => {
        const { stdout } = await runKafkaTool('console-consumer', [
          ...[
            '--bootstrap-server',
            cluster.bootstrapServers.join(),
            '--topic',
            OFFSETS_TOPIC,
            '--from-beginning',
          ],
          ...[
            '--formatter',
            `org.apache.kafka.tools.consumer.${formatter}`,
            '--max-messages',
            await recordCount(),
          ],
        ]);
        return JSON.parse(`[${stdout.trim().replaceAll(/}\s*{/g, '},{')}]`).map(({ key, value }) => ({
          ...key.data,
          ...value.data,
        }));
      };
      const recordCount = async () => {
        const [{ partitions }] = (await admin.metadata([OFFSETS_TOPIC])).topics;
        const ends = await Promise.all(
          partitions.map(({ partitionIndex }) => admin.listOffsets(OFFSETS_TOPIC, partitionIndex, -1)),
        );
        return String(ends.reduce((sum, end) => sum + end));
      };
      const [commits, generations] = await Promise.all(
        ['OffsetsMessageFormatter', 'GroupMetadataMessageFormatter'].map(read),
      );

      const offset = await admin.listOffsets('java', 0, -1);
      const lastCommit = commits.findLast(({ topic, partition }) => topic === 'java' && partition === 0);
      expect(lastCommit).toMatchObject({ offset, leaderEpoch: expect.any(Number), metadata: '' });
      expect(
        generations.find(({ group, members }) => group === lastCommit.group && members.length > 0),
      ).toMatchObject({
        protocolType: 'consumer',
        protocol: 'range',
        generation: 1,
        members: [{ clientHost: '/127.0.0.1', sessionTimeout: 45_000, rebalanceTimeout: 300_000 }],
      });
    },
  );
});
