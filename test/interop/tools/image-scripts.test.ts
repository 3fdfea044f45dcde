// The image's scripts beside Kafka's own tools: the same command lines, and the same output and exit codes.
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { GroupMember } from '@odradek/client';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { kafkaTool, type KafkaTool } from '../../../scripts/kafka/jvm.ts';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { connectClient } from '../../support/groups.ts';
import { startJavaProgram } from '../../support/java.ts';
import { lacks } from '../../support/requirements.ts';
import { useCluster } from './harness.ts';

const SCRIPT = fileURLToPath(new URL('../../../dist/kafka-script.js', import.meta.url));

interface Comparison {
  input?: string;
  /** What both must have printed, on either stream. */
  says?: string | RegExp;
  /** For output whose order, or part of which, cannot be the same. */
  view?: (stdout: string) => unknown;
}

const sortedLines = (stdout: string) => stdout.split('\n').sort();
const nothing = () => undefined;

describe.skipIf(lacks('java'))("the image's scripts", () => {
  const { cluster } = useCluster({
    brokers: 1,
    overrides: {
      'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'group.initial.rebalance.delay.ms': 0,
    },
  });
  let jvm: Awaited<ReturnType<typeof startJavaProgram>>;
  let answers: AsyncIterator<string>;

  beforeAll(async () => {
    jvm = await startJavaProgram(new URL('RunTools.java', import.meta.url), []);
    answers = createInterface(jvm.stdout)[Symbol.asyncIterator]();
  });
  afterAll(() => void jvm?.kill('SIGKILL'));

  async function runOriginal(tool: KafkaTool, args: string[], input: string) {
    jvm.stdin.write(`${[(await kafkaTool(tool)).mainClass, btoa(input), ...args].join('\t')}\n`);
    const [exitCode, stdout, stderr] = (await answers.next()).value.split('\t');
    return { exitCode: Number(exitCode), stdout: atob(stdout), stderr: atob(stderr) };
  }

  /** Each side has names of its own, which `$` begins. */
  async function same(line: string, { input = '', says, view = (stdout) => stdout }: Comparison = {}) {
    const [tool, ...flags] = line.split(' ') as [KafkaTool, ...string[]];
    const args = (side: string) => [
      ...flags.map((flag) => flag.replaceAll('$', side)),
      '--bootstrap-server',
      cluster().bootstrapServers.join(),
    ];
    const results = await Promise.all([
      runOriginal(tool, args('java'), input),
      runProgram(process.execPath, [SCRIPT, `kafka-${tool}`, ...args('node')], { input, mayFail: true }),
    ]);
    const [original, ours] = results.map(({ exitCode, stdout, stderr }) => {
      const shared = (text: string) =>
        text.replaceAll(/(java|node)(?=-)/g, '$').replaceAll(/(?<=TopicId: )\S+|(?<=Time:)\d+/g, '*');
      if (says) expect.soft(shared(stdout + stderr), line).toMatch(says);
      return { exitCode, stdout: view(shared(stdout).replaceAll(/ +$/gm, '')) };
    });
    expect.soft(ours, `${line}\n${results[1].stderr}`).toEqual(original);
  }

  it('kafka-topics', async () => {
    await same('topics --list');
    await same(
      'topics --create --topic $-a --partitions 2 --replication-factor 1 --config retention.ms=60000',
    );
    await same('topics --create --topic $-a', { says: /already exists[^]*TopicExistsException/ });
    await same('topics --create --if-not-exists -topic $-a');
    await same('topics --create --topic=$-b.c');
    await same('topics --create --topic $-wide --replication-factor 2', {
      says: 'InvalidReplicationFactorException',
    });
    await same('topics --list --topic $-.*');
    await same('topics --alter --topic $-a --partitions 3');
    await same('topics --alter --topic $-a --partitions 2', { says: 'InvalidPartitionsException' });
    await same('topics --describe --topic $-a', { view: (stdout) => stdout.split(/,|\n|Configs: /).sort() });
    await same('topics --describe --topic $-a --at-min-isr-partitions');
    await same('topics --describe --under-replicated-partitions');
    await same('topics --describe --topic $-none');
    await same('topics --delete --topic $-b.c');
    await same('topics --delete --topic $-none');
    await same('topics --delete --topic $-none --if-exists');
    await same('topics --create --unheard-of', { view: nothing });
  });

  it('kafka-configs', async () => {
    await same('topics --create --topic $-tuned');
    await same(
      'configs --alter --entity-type topics --entity-name $-tuned --add-config retention.ms=5000,cleanup.policy=[compact,delete]',
    );
    await same('configs --describe --topic $-tuned');
    await same('configs --describe --topic $-tuned --all', { view: sortedLines });
    await same('configs --alter --topic $-tuned --delete-config retention.ms');
    await same('configs --alter --topic $-tuned --add-config retention.ms=soon', {
      says: 'InvalidConfigurationException',
      view: nothing,
    });
    await same('configs --describe --topic $-none');
    await same('configs --alter --broker-defaults --add-config log.retention.ms=7200000');
    await same('configs --describe --entity-type brokers');
    await same('configs --alter --entity-type broker-loggers --entity-name 1 --add-config root=WARN');
    await same('configs --describe --broker-logger 1', { says: 'root=WARN' });
    await same(
      'configs --alter --entity-type users --entity-name $-ann --add-config SCRAM-SHA-256=[iterations=8192,password=one],SCRAM-SHA-512=[password=two]',
    );
    await same('configs --alter --user $-ann --add-config producer_byte_rate=10485760');
    await same('configs --describe --user $-ann');
    await same('configs --alter --user $-ann --delete-config SCRAM-SHA-256');
    await same(
      'configs --alter --entity-type users --entity-default --entity-type clients --entity-name $-app --add-config consumer_byte_rate=1024',
    );
    await same('configs --describe --user-defaults --client $-app');
    await same('configs --describe --entity-type users', { view: sortedLines });
  });

  it('kafka-console-producer, -consumer and kafka-consumer-groups', async () => {
    await same('topics --create --topic $-t --partitions 1');
    const input = 'a:one\nb:two\nc:three\n';
    await same(
      'console-producer --topic $-t --reader-property parse.key=true --reader-property key.separator=: --compression-codec --batch-size 1',
      { input },
    );
    const printed = ['key', 'timestamp', 'partition', 'offset', 'headers'].map(
      (field) => `--formatter-property print.${field}=true`,
    );
    await same(
      `console-consumer --topic $-t --group $-g --from-beginning --max-messages 2 ${printed.join(' ')}`,
      { says: 'Processed a total of 2 messages' },
    );
    await same(
      'console-consumer --topic $-t --command-property group.id=$-g --command-property enable.auto.commit=false --max-messages 1',
    );
    await same('console-consumer --topic $-t --partition 0 --offset 3 --timeout-ms 200', {
      says: /TimeoutException[^]*total of 0 messages/,
    });
    await same('get-offsets --topic $-t');
    await same('get-offsets --topic $-t --partitions 0 --time earliest');
    await same('consumer-groups --list', { view: sortedLines });
    await same('consumer-groups --list --state --type', { view: sortedLines });
    await same('consumer-groups --describe --group $-g', {
      says: "Consumer group '$-g' has no active members.",
    });
    await same('consumer-groups --describe --group $-g --state');
    await same('consumer-groups --describe --group $-g --members');
    await same('consumer-groups --describe --group $-none');
    await same('consumer-groups --reset-offsets --group $-g --topic $-t --to-earliest --execute');
    await same('consumer-groups --reset-offsets --group $-g --all-topics --shift-by 1 --dry-run --export');
    const client = connectClient(cluster());
    const member = new GroupMember(client, 'busy');
    await member.join(['node-t']);
    await same('consumer-groups --reset-offsets --group busy --group $-g --topic $-t --to-latest --execute', {
      says: /'busy' is inactive, but the current state is Stable[^]*\$-g +\$-t +0 +3/,
    });
    await member.close();
    client.close();
    await same('consumer-groups --delete-offsets --group $-g --topic $-t');
    await same('consumer-groups --delete --group $-g');
    await same('consumer-groups --delete --group $-none', {
      says: 'GroupIdNotFoundException',
      view: (stdout) => stdout.split('Exception')[0],
    });
  });

  it('kafka-acls', async () => {
    await same('acls --add --allow-principal User:$-ann --producer --topic $-t', {
      view: (stdout) => stdout.split(/\s+/).sort(),
    });
    await same(
      'acls --add --deny-principal User:$-bob --operation DescribeConfigs --topic $- --resource-pattern-type prefixed',
    );
    await same('acls --list --topic $-t --resource-pattern-type match', { view: sortedLines });
    await same('acls --list --principal User:$-bob');
    await same('acls --remove --force --allow-principal User:$-ann --producer --topic $-t');
    await same('acls --list --topic $-t');
  });

  it('kafka-cluster and kafka-broker-api-versions', async () => {
    await same('cluster cluster-id');
    await same('cluster list-endpoints');
    // Kafka's tool also lists the APIs that the broker lacks.
    await same('broker-api-versions', {
      view: (stdout) => stdout.split(/,?\n/).filter((line) => !line.endsWith('UNSUPPORTED')),
    });
  });
});
