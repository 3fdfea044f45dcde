// Compose files of the kinds that are written for other Kafka images, with only the image changed.
import { beforeAll, describe, expect, test, type TestContext } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { buildImage, type Compose, composeCommand, printLogs } from './compose.ts';
import { onHost, readOrder } from './scripts.ts';

beforeAll(buildImage);

/** Runs the file's `init`, which waits for the brokers' health checks, and creates `orders`. */
async function start(name: string, { onTestFinished, task }: TestContext): Promise<Compose> {
  const compose = composeCommand(`odradek-test-${name}`, [`test/docker/setups/${name}.yml`]);
  onTestFinished(async () => {
    if (task.result?.state === 'fail') await printLogs(compose);
    await compose('down', '--volumes', '--timeout', '0');
  }, 120_000);
  expect(await compose('run', '--rm', '-T', 'init')).toMatch(/^orders$/m);
  return compose;
}

async function carryRecord(server: string, value = 'paid'): Promise<void> {
  await onHost(server, 'kafka-console-producer --topic orders', value);
  expect(await readOrder(server)).toBe(value);
}

/** The group's offset must last too, or it would read the first record again. */
async function recreate(compose: Compose, server: string, ...flags: string[]): Promise<void> {
  await compose('up', '--wait', '--force-recreate', '--no-deps', ...flags, 'kafka');
  await carryRecord(server, 'shipped');
  expect(await onHost(server, 'kafka-consumer-groups --describe --group billing')).toMatch(
    /orders +0 +2 +2 +0/,
  );
}

async function expectReplicas(server: string, count: number): Promise<void> {
  await eventually(async () =>
    expect(await onHost(server, 'kafka-topics --describe --topic orders')).toMatch(
      new RegExp(`Isr: (\\d+,){${count - 1}}\\d+\\t`),
    ),
  );
}

describe.concurrent('a compose file with only its image changed', { timeout: 300_000 }, () => {
  test('no settings, in a container that is recreated with no volume of its own', async (context) => {
    const compose = await start('no-settings', context);
    await carryRecord('localhost:9092');
    await recreate(compose, 'localhost:9092');
  });

  test("one KRaft node of Confluent's, which formats its own storage", async (context) => {
    const compose = await start('confluent-kraft', context);
    const clusterId = await onHost('localhost:19101', 'kafka-cluster cluster-id');
    expect(await compose('logs', 'kafka')).toContain(clusterId.replace('Cluster ID: ', 'Chosen id: '));
    await carryRecord('localhost:19101');
    await recreate(compose, 'localhost:19101');
    expect(await onHost('localhost:19101', 'kafka-cluster cluster-id')).toBe(clusterId);
  });

  test("Apache's brokers with a separate controller", async (context) => {
    await start('apache-controller', context);
    await carryRecord('localhost:19102');
    await expectReplicas('localhost:19103', 2);
  });

  test("ZooKeeper with Confluent's variables", async (context) => {
    await start('confluent-zookeeper', context);
    await carryRecord('localhost:19104');
  });

  test("Bitnami's, whose volume at /bitnami alone keeps the data", async (context) => {
    const compose = await start('bitnami', context);
    await carryRecord('localhost:19105');
    await recreate(compose, 'localhost:19105', '--renew-anon-volumes');
  });

  test("wurstmeister's, whose volume at /kafka alone keeps the data", async (context) => {
    const compose = await start('wurstmeister', context);
    await carryRecord('localhost:19106');
    await recreate(compose, 'localhost:19106', '--renew-anon-volumes');
  });

  test('several brokers whose one listener advertises a published port', async (context) => {
    await start('published-listeners', context);
    await carryRecord('localhost:19107');
    await expectReplicas('localhost:19108', 2);
  });
});
