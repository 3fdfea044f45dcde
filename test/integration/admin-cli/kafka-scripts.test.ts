// What the image's scripts do that cannot be compared with Kafka 4's tools on a running cluster.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GroupMember } from '@odradek/client';
import { ErrorCode, JoinGroupApi, LeaveGroupApi, ListGroupsApi } from '@odradek/protocol';
import { describe, expect, it, onTestFinished } from 'vitest';
import { connectToZooKeeper } from '../../../packages/cli/src/commands/admin/common/zookeeper.ts';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { askCoordinator, connectClient } from '../../support/groups.ts';
import { startProgram } from '../../support/processes.ts';
import { newDirectory } from '../broker/nodes.ts';

const SCRIPT = 'dist/kafka-script.js';
const MODULES = 'org.apache.kafka.common.security';

function writeFile(text: string): string {
  const path = join(newDirectory(), 'file');
  writeFileSync(path, text);
  return path;
}

const writeProperties = (properties: object) =>
  writeFile(
    Object.entries(properties)
      .map(([key, value]) => `${key}=${value}\n`)
      .join(''),
  );

const run = (line: string) => runProgram(process.execPath, [SCRIPT, ...line.split(' ')], { mayFail: true });

async function succeed(line: string): Promise<string> {
  const { exitCode, stdout, stderr } = await run(line);
  expect(exitCode, `${line}\n${stderr}`).toBe(0);
  return stdout;
}

async function serve(script: string, properties: object, address: RegExp, variables = {}): Promise<string> {
  const program = startProgram(process.execPath, [SCRIPT, script, writeProperties(properties)], {
    env: { ...process.env, ...variables },
  });
  onTestFinished(async () => {
    program.child.kill('SIGKILL');
    await program.exitCode;
  });
  return (await program.waitForOutput(address))[1];
}

async function startZooKeeper(): Promise<string> {
  const properties = { dataDir: newDirectory(), clientPort: 0, clientPortAddress: '127.0.0.1' };
  return `${await serve('zookeeper-server-start', properties, /serving at ([\d.:]+)/)}/kafka`;
}

function startBroker(zookeeper: string, protocol: string, properties: object, variables = {}) {
  const common = {
    'broker.id': 1,
    'zookeeper.connect': zookeeper,
    'log.dirs': newDirectory(),
    listeners: `${protocol}://127.0.0.1:0`,
    'security.inter.broker.protocol': protocol,
    'http.listener': '127.0.0.1:0',
  };
  const started = /"listeners":\["\w+:\/\/([^"]+)".* started"}/;
  return serve('kafka-server-start', { ...common, ...properties }, started, variables);
}

describe("Kafka's scripts", () => {
  it('make SCRAM users in ZooKeeper before and after a broker starts, whose own file goes with a JAAS file', async () => {
    const zookeeper = await startZooKeeper();
    const alterAnn = `kafka-configs --zookeeper ${zookeeper} --alter --user ann`;
    await succeed(`${alterAnn} --add-config SCRAM-SHA-256=[iterations=8192,password=first]`);

    const jaas = writeFile(`KafkaServer { ${MODULES}.plain.PlainLoginModule required user_ann="plain"; };`);
    const server = await startBroker(
      zookeeper,
      'SASL_PLAINTEXT',
      { 'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512' },
      { KAFKA_OPTS: `-Djava.security.auth.login.config=${jaas}` },
    );
    const login = (mechanism: string, password: string) =>
      writeProperties({
        'security.protocol': 'SASL_PLAINTEXT',
        'sasl.mechanism': mechanism,
        'sasl.jaas.config': `${MODULES}.scram.ScramLoginModule required username="ann" password="${password}";`,
      });
    await succeed(`cub kafka-ready -z ${zookeeper} -s SASL_PLAINTEXT -c ${login('PLAIN', 'plain')} 1 30`);

    await succeed(`${alterAnn} --add-config SCRAM-SHA-512=[password=second]`);
    const describeAnn = `kafka-configs --bootstrap-server ${server} --describe --user ann --command-config`;
    expect(await succeed(`${describeAnn} ${login('SCRAM-SHA-256', 'first')}`)).toContain(
      'SCRAM-SHA-256=iterations=8192, SCRAM-SHA-512=iterations=4096',
    );
    await succeed(`${alterAnn} --delete-config SCRAM-SHA-256`);
    expect(await succeed(`${describeAnn} ${login('SCRAM-SHA-512', 'second')}`)).not.toContain(
      'SCRAM-SHA-256',
    );

    const weak = await run(`${alterAnn} --add-config SCRAM-SHA-512=[iterations=1,password=third]`);
    expect(weak).toMatchObject({
      exitCode: 1,
      stderr: 'SCRAM-SHA-512 takes from 4096 to 16384 iterations\n',
    });
  });

  it("leave a broker refusing a ZooKeeper that holds more of Kafka's than users", async () => {
    const zookeeper = await startZooKeeper();
    const session = await connectToZooKeeper(zookeeper);
    for (const path of ['/config/changes', '/admin']) await session.ensurePath(path);
    await session.close();
    await expect(startBroker(zookeeper, 'PLAINTEXT', {})).rejects.toThrow('holds znodes of Apache Kafka');
  });

  it('go through a broker where the znodes are secured, and take only consumers for --all-groups', async () => {
    const zookeeper = await startZooKeeper();
    const server = await startBroker(zookeeper, 'PLAINTEXT', {
      'zookeeper.set.acl': true,
      'zookeeper.digest.username': 'brokers',
      'zookeeper.digest.password': 'long-and-random',
      'offsets.topic.num.partitions': 1,
      'group.initial.rebalance.delay.ms': 0,
    });
    const configs = `kafka-configs --zookeeper ${zookeeper} --user ann`;
    await succeed(`${configs} --alter --add-config SCRAM-SHA-256=[password=first]`);
    expect(await succeed(`${configs} --describe`)).toContain('SCRAM-SHA-256=iterations=4096');

    const client = connectClient({ bootstrapServers: [server] });
    onTestFinished(() => client.close());
    const consumer = new GroupMember(client, 'readers');
    await consumer.join([]);
    await consumer.close();
    const worker = {
      groupId: 'workers',
      sessionTimeoutMs: 30_000,
      rebalanceTimeoutMs: 30_000,
      protocolType: 'connect',
      protocols: [{ name: 'default', metadata: Buffer.of() }],
    };
    const { memberId } = await askCoordinator(client, 'workers', JoinGroupApi, { ...worker, memberId: '' });
    const joined = await askCoordinator(client, 'workers', JoinGroupApi, { ...worker, memberId });
    expect(joined.errorCode).toBe(ErrorCode.NONE);
    await askCoordinator(client, 'workers', LeaveGroupApi, { groupId: 'workers', members: [{ memberId }] });

    expect(await succeed(`kafka-consumer-groups --bootstrap-server ${server} --delete --all-groups`)).toBe(
      "Deletion of requested consumer groups ('readers') was successful.\n",
    );
    expect((await client.sendToAny(ListGroupsApi, {})).groups).toMatchObject([{ groupId: 'workers' }]);
  });
});
