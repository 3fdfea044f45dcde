import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { freePortRange } from '../../support/processes.ts';
import { launchNode, newDirectory, odradek, startNode } from './nodes.ts';

const CLUSTER_ID = 'MkU3OEVBNTcwNTJENDM2Qk';
const SECURED_ZNODES = {
  'zookeeper.set.acl': 'true',
  'zookeeper.digest.username': 'brokers',
  'zookeeper.digest.password': 'long-and-random',
};

const kraft = (roles: string, id: number, controllerPort: number) => ({
  'process.roles': roles,
  'node.id': id,
  'cluster.id': CLUSTER_ID,
  'controller.quorum.voters': `1@localhost:${controllerPort}`,
  'controller.listener.names': 'CONTROLLER',
  listeners: [
    ...(roles.includes('broker') ? ['PLAINTEXT://localhost:0'] : []),
    ...(roles.includes('controller') ? [`CONTROLLER://localhost:${controllerPort}`] : []),
  ].join(','),
  'log.dirs': newDirectory(),
});

const produce = ({ address }, value: string) =>
  odradek(`produce --bootstrap-server ${address} --topic kept`, `${value}\n`);
const consume = ({ address }, count: number) =>
  odradek(`consume --bootstrap-server ${address} --topic kept --from-beginning --max-messages ${count}`);

describe('KRaft settings', () => {
  it('run one combined node, which keeps its ids and its data through kill -9 and a stop, and secures old znodes', async () => {
    // No restart can wait for a session this long.
    const properties = { ...kraft('broker,controller', 1, 0), 'zookeeper.session.timeout.ms': 600_000 };
    let node = await startNode(properties);
    await node.waitForOutput(/Transitioning from RECOVERY to RUNNING[^]*Kafka Server started/);
    await produce(node, 'first');
    await node.end('SIGKILL');

    node = await startNode(properties);
    await produce(node, 'second');
    expect(await node.end('SIGTERM')).toBe(0);

    const stranger = launchNode({ ...properties, 'cluster.id': 'another' });
    expect(await stranger.exitCode).toBe(1);
    expect(stranger.output()).toContain(`holds cluster ${CLUSTER_ID}`);

    node = await startNode({ ...properties, ...SECURED_ZNODES });
    const [, zookeeper] = await node.waitForOutput(/"zookeeper":"([^"]+)"/);
    await expect(odradek(`zk get /odradek/secret --zookeeper ${zookeeper}`)).rejects.toThrow(/secured|auth/i);
    expect(await consume(node, 2)).toBe('first\nsecond\n');
    expect(await (await node.get('/state')).json()).toMatchObject({ brokerId: 1, clusterId: CLUSTER_ID });
    expect(node.output()).not.toMatch(/Unknown setting|no effect/);
  });

  it('run brokers with secured znodes on a separate controller, which may start last and be killed', async () => {
    const port = await freePortRange(1);
    const starting = [2, 3].map((id) =>
      startNode({
        ...kraft('broker', id, port),
        'default.replication.factor': 2,
        ...SECURED_ZNODES,
      }),
    );
    const properties = { ...kraft('controller', 1, port), 'delete.topic.enable': 'false' };
    const controller = await startNode(properties);
    const [first, second] = await Promise.all(starting);
    expect((await controller.get('/ready')).status).toBe(200);
    expect(controller.output()).toContain('only if the brokers have them too: delete.topic.enable');
    await produce(first, 'before');
    expect(first.output()).not.toContain('anyone may still change');
    await expect(odradek(`zk get /odradek/secret --zookeeper localhost:${port}/kafka`)).rejects.toThrow(
      /secured|auth/i,
    );

    await controller.end('SIGKILL');
    const restarted = await startNode(properties);
    expect(await first.end('SIGTERM')).toBe(0);
    await produce(second, 'after');
    expect(await consume(second, 2)).toBe('before\nafter\n');
    expect(await restarted.end('SIGTERM')).toBe(0);
  });

  it("leave a volume with Apache Kafka's data untouched", async () => {
    const properties = kraft('broker,controller', 1, 0);
    writeFileSync(join(properties['log.dirs'], 'meta.properties'), 'version=1\nnode.id=1\n');
    const node = launchNode(properties);
    expect(await node.exitCode).toBe(1);
    expect(node.output()).toContain('was not written by Odradek');
    expect(readdirSync(properties['log.dirs'])).toEqual(['meta.properties']);
  });
});
