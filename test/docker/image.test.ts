import net from 'node:net';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { EVERY_STEP_OBSERVED, openPage } from '../support/dashboard-page.ts';
import { eventually } from '../support/eventually.ts';
import { startProgram } from '../support/processes.ts';
import { buildImage, composeProject, docker, IMAGE } from './compose.ts';
import { metricsInAlerts, startPrometheus } from './prometheus.ts';
import { createTopic, hostClient, startLoad, waitForInSyncReplicas } from './traffic.ts';

beforeAll(buildImage);

describe('the image', () => {
  test('does not run as root', async () => {
    expect(await docker('run', '--rm', IMAGE, 'id', '-u')).toBe('1000');
  });

  test('answers three KRaft voters with the lines to add', async () => {
    const settings = [
      'KAFKA_NODE_ID=1',
      'KAFKA_PROCESS_ROLES=broker,controller',
      'KAFKA_CONTROLLER_QUORUM_VOTERS=1@a:9093,2@b:9093,3@c:9093',
    ];
    await expect(
      docker('run', '--rm', ...settings.flatMap((it) => ['--env', it]), IMAGE),
    ).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringMatching(
        /^odradek: .*3 controllers[^]*KAFKA_ZOOKEEPER_CONNECT: zookeeper:2181\n.*need volumes too\.\n$/,
      ),
    });
  });

  test('has every script at the paths of the other images', async () => {
    const paths = [
      'kafka-topics',
      '/usr/bin/kafka-configs',
      'opt/kafka/bin/kafka-acls.sh',
      '/opt/bitnami/kafka/bin/kafka-cluster.sh',
    ];
    const all = 'for link in $KAFKA_HOME/bin/*.sh; do $link --version; done';
    const versions = await docker(
      'run',
      '--rm',
      IMAGE,
      'sh',
      '-ec',
      [...paths.map((path) => `${path} --version`), all].join(';'),
    );
    expect(versions.split('\n')).toEqual(Array(18).fill(expect.stringMatching(/^Odradek \d/)));
  });

  test('is healthy while it only runs scripts, and not while a broker has yet to start', async () => {
    await docker('run', '--rm', IMAGE, 'odradek-health');
    await expect(
      docker('run', '--rm', IMAGE, 'sh', '-c', 'odradek-health && /etc/kafka/docker/run --help'),
    ).rejects.toMatchObject({ code: 1 });
  });

  test('is not ready without a broker', async () => {
    await expect(docker('run', '--rm', IMAGE, 'odradek-ready')).rejects.toMatchObject({ code: 1 });
  });
});

describe('docker-compose.yml', () => {
  const compose = composeProject('docker-compose.yml', 'test/docker/long-session.yml');

  test('publishes its ports on loopback only', async () => {
    const published = (await compose('ps', '--format', '{{.Ports}}')).match(/[^\s,]+(?=->)/g);
    expect(published?.sort()).toEqual(
      [2181, 9092, 9093, 9094, 9400, 9404, 9405, 9406].map((port) => `127.0.0.1:${port}`),
    );
  });

  test('serves the host and other containers, each under names that it can reach', async () => {
    const client = hostClient();
    await createTopic(client, 'names');
    await client.produce('names', 1, [{ value: Buffer.from('from the host') }]);
    const { brokers } = await client.metadata();
    expect(brokers.map(({ host, port }) => `${host}:${port}`).sort()).toEqual([
      'localhost:9092',
      'localhost:9093',
      'localhost:9094',
    ]);

    const consume = ['odradek', 'consume', '--bootstrap-server', 'kafka2:19092', '--topic', 'names'];
    const options = ['--from-beginning', '--max-messages', '1'];
    expect(
      await docker('run', '--rm', '--network', 'odradek-test_default', IMAGE, ...consume, ...options),
    ).toBe('from the host');
  });

  test('its dashboard shows the timeline after `docker compose kill`', async () => {
    const url = 'http://127.0.0.1:9400';
    expect((await fetch(url)).status).toBe(200);
    const page = await openPage(url);
    onTestFinished(() => page.socket.close());
    await eventually(() => expect(page.cluster.brokers).toMatchObject(Array(3).fill({ status: 'running' })));
    await page.ask({ type: 'load', isRunning: true });
    await page.progress();
    const controllerId = Number(page.cluster.controllerId);
    await compose('kill', `kafka${controllerId}`);
    expect(await page.stepsOf(controllerId)).toEqual(EVERY_STEP_OBSERVED);
    await page.ask({ type: 'load', isRunning: false });
    await eventually(() =>
      expect(page.cluster.load).toMatchObject({ read: page.cluster.load?.acknowledged, lost: 0 }),
    );
    await compose('up', '--wait');
    await eventually(() => expect(page.cluster.underReplicatedCount).toBe(0));
  });

  test('fails over when the controller is killed, long before its session would expire', async () => {
    const client = hostClient();
    await createTopic(client, 'kill');
    const load = startLoad(client, 'kill');
    await load.progress();
    const { controllerId } = await client.metadata();
    await compose('kill', `kafka${controllerId}`);
    await eventually(async () => {
      const { brokers, controllerId: successorId } = await client.metadata();
      expect(brokers).toHaveLength(2);
      expect(brokers.map(({ nodeId }) => nodeId)).toContain(successorId);
    });
    await load.progress();
    await compose('up', '--wait');
    await waitForInSyncReplicas(client, 'kill', 3);
    await load.stop();
    await load.verify();
  });

  test('is left as it was by the failover demo, whose claims hold', async () => {
    const script = ['scripts/demo-compose.ts', '--project-name', 'odradek-test'];
    const demo = startProgram(process.execPath, ['--import', 'tsx', ...script]);
    expect(await demo.exitCode, demo.output()).toBe(0);
    expect(demo.output()).toMatch(/Controller elected +[\d,]+ ms[^]*All 2 claims held/);
    const { brokers, topics } = await hostClient().metadata();
    expect(brokers).toHaveLength(3);
    expect(topics.filter(({ name }) => name?.startsWith('odradek-demo'))).toEqual([]);
  });

  test('`stop` is a controlled shutdown', async () => {
    const client = hostClient();
    await createTopic(client, 'stop');
    const load = startLoad(client, 'stop');
    await load.progress();
    await compose('stop', 'kafka2');
    expect(await compose('ps', '--all', '--format', '{{.ExitCode}}', 'kafka2')).toBe('0');
    expect(await compose('logs', '--tail', '20', 'kafka2')).toMatch(/Controlled shutdown moved leadership/);
    await load.progress();
    await compose('up', '--wait');
    await load.stop();
    await load.verify();
  });

  test('is scraped by Prometheus, whose alerts notice a dead broker', async (context) => {
    const query = await startPrometheus(context);
    await eventually(async () => expect(await query('up{job="odradek"}')).toEqual([1, 1, 1]));
    for (const metric of metricsInAlerts()) expect(await query(metric), metric).not.toEqual([]);
    await eventually(async () => expect(await query('ALERTS')).toEqual([]));

    await createTopic(hostClient(), 'alerts');
    await compose('kill', 'kafka3');
    await eventually(async () => {
      expect(await query('ALERTS{alertname="BrokerDown"}')).toHaveLength(1);
      expect(await query('ALERTS{alertname="UnderReplicatedPartitions"}')).not.toEqual([]);
    });
    await compose('up', '--wait');
  });

  test('keeps its data through `down` and `up`', async () => {
    const client = hostClient();
    await createTopic(client, 'kept');
    const load = startLoad(client, 'kept');
    await load.progress();
    await load.stop();
    await compose('down');
    await compose('up', '--wait');
    await load.verify(hostClient());
    await waitForInSyncReplicas(client, 'kept', 3);
  });
});

describe('docker-compose.ensemble.yml', () => {
  const compose = composeProject('docker-compose.ensemble.yml');

  /** Node n is published on port 2180 + n. */
  const findLeader = (nodes: number[]) =>
    eventually(async () => {
      for (const node of nodes) {
        const socket = net.connect(2180 + node, '127.0.0.1');
        socket.write('srvr');
        if ((await text(socket)).includes('Mode: leader')) return node;
      }
      throw new Error('The ensemble has no leader');
    });

  test("survives the loss of ZooKeeper's leader under load, and then of the controller", async () => {
    const nodes = [1, 2, 3];
    const client = hostClient();
    await createTopic(client, 'before');
    const load = startLoad(client, 'before');
    await load.progress();
    const { controllerId } = await client.metadata();

    const leader = await findLeader(nodes);
    await compose('kill', `zookeeper${leader}`);
    await findLeader(nodes.filter((node) => node !== leader));
    await createTopic(client, 'after');
    await load.progress();
    expect(await compose('logs', 'kafka1', 'kafka2', 'kafka3')).not.toContain('session expired');
    expect((await client.metadata()).controllerId).toBe(controllerId);

    await compose('kill', `kafka${controllerId}`);
    await waitForInSyncReplicas(client, 'before', 2);
    await load.progress();
    await load.stop();
    await load.verify();
  });
});
