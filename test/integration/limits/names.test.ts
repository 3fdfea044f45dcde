// Every name that a client can choose, in every place where a name ends up: folders, znodes, logs and terminals.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import * as Kafka from '@odradek/protocol';
import { beforeAll, expect, it } from 'vitest';
import { formatLogLine } from '../../../packages/cluster/src/log-format.ts';
import { eventually } from '../../support/eventually.ts';
import { askCoordinator, connectClient } from '../../support/groups.ts';
import { useCommandLine } from '../admin-cli/support.ts';

const { ErrorCode } = Kafka;

const ILLEGAL_FOR_TOPICS = [
  '.',
  '..',
  '../escaped',
  '../../../escaped',
  '/escaped',
  'a/../../escaped',
  '..\\escaped',
  'C:\\escaped',
  '%2E%2E%2Fescaped',
  'escaped\0',
  'trailing\n',
  'a\n{"level":"error","msg":"FORGED"}',
  'a","msg":"FORGED',
  'a\rFORGED',
  '\u001b[2J\u001b]0;title\u0007',
  '\u009b2J\u007f',
  'a\u2028FORGED\u0085FORGED',
  '\u202egnp.exe',
  '%s %d %j',
  'é😀\uffff',
  'x'.repeat(250),
];
const LEGAL_FOR_TOPICS = ['...', '-rf', '__proto__', 'constructor', 'CON.x', 'a.1-delete', 'x'.repeat(249)];
const NAMES = [...ILLEGAL_FOR_TOPICS, ...LEGAL_FOR_TOPICS];

/** Anything but a line feed that a terminal or a reader of lines might act on. */
const UNSAFE = /[^\P{Cc}\n]|[\u2028\u2029\u202a-\u202e]/u;
const FORGED_LINE = /^(\{"level":"error","msg":")?FORGED/m;

const cli = useCommandLine({
  brokers: 1,
  logLevel: 'debug',
  overrides: {
    'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
    'super.users': 'User:ANONYMOUS',
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.num.partitions': 1,
  },
});
let client;
const send = (api, body, version?) => client.sendToAny(api, body, version);

beforeAll(() => {
  client = connectClient(cli.cluster());
  return () => client.close();
});

it('creates the legal topics and no others, however it is asked', async () => {
  const topics = NAMES.map((name) => ({ name, numPartitions: 1, replicationFactor: 1 }));
  const created = await send(Kafka.CreateTopicsApi, { topics, timeoutMs: 30_000 });
  expect(created.topics.map(({ name, errorCode }) => [name, errorCode])).toEqual(
    NAMES.map((name) => [
      name,
      LEGAL_FOR_TOPICS.includes(name) ? ErrorCode.NONE : ErrorCode.INVALID_TOPIC_EXCEPTION,
    ]),
  );

  const named = ILLEGAL_FOR_TOPICS.map((name) => ({ name }));
  const asked = await send(Kafka.MetadataApi, { topics: named, allowAutoTopicCreation: true });
  const resources = named.map(({ name }) => ({
    resourceType: Kafka.ConfigResourceType.TOPIC,
    resourceName: name,
  }));
  const altered = await send(Kafka.AlterConfigsApi, { resources });
  const deleted = await send(Kafka.DeleteTopicsApi, { topics: named, timeoutMs: 30_000 });
  for (const answers of [asked.topics, altered.responses, deleted.responses]) {
    expect(answers.filter(({ errorCode }) => errorCode !== ErrorCode.NONE)).toHaveLength(named.length);
  }

  const records = Kafka.buildBatch([{ value: Buffer.from('x') }]);
  const topicData = NAMES.map((name) => ({ name, partitionData: [{ index: 0, records }] }));
  const { responses } = await send(Kafka.ProduceApi, { acks: -1, timeoutMs: 30_000, topicData });
  const written = responses.filter(
    ({ partitionResponses }) => partitionResponses[0].errorCode === ErrorCode.NONE,
  );
  expect(written.map(({ name }) => name)).toEqual(LEGAL_FOR_TOPICS);
});

it('takes any name for a group, a member, a transaction and an ACL, and gives it back', async () => {
  await Promise.all(
    NAMES.map(async (name) => {
      const join = {
        groupId: name,
        groupInstanceId: name,
        protocolType: name,
        protocols: [{ name, metadata: Buffer.alloc(0) }],
        reason: name,
        sessionTimeoutMs: 600_000,
        rebalanceTimeoutMs: 600_000,
      };
      await eventually(async () =>
        expect(await askCoordinator(client, name, Kafka.JoinGroupApi, join)).toMatchObject({
          errorCode: ErrorCode.NONE,
        }),
      );
      await eventually(async () => {
        await send(Kafka.FindCoordinatorApi, { key: name, keyType: 1 }, 3);
        const init = { transactionalId: name, transactionTimeoutMs: 60_000 };
        expect(await send(Kafka.InitProducerIdApi, init)).toMatchObject({ errorCode: ErrorCode.NONE });
      });
    }),
  );
  const anyone = { resourceType: 3, resourcePatternType: 3, host: '*', operation: 3, permissionType: 3 };
  const creations = NAMES.map((name) => ({ ...anyone, resourceName: name, principal: `User:${name}` }));
  const { results } = await send(Kafka.CreateAclsApi, { creations });
  expect(results.map(({ errorCode }) => errorCode)).toEqual(NAMES.map(() => ErrorCode.NONE));

  const { groups } = await send(Kafka.ListGroupsApi, {});
  expect(groups.map(({ groupId }) => groupId).sort()).toEqual(NAMES.toSorted());
});

it('stores each user and ACL in one znode under its parent, and nothing anywhere else', async () => {
  const credential = {
    mechanism: 1,
    iterations: 4096,
    salt: Buffer.alloc(16),
    saltedPassword: Buffer.alloc(32),
  };
  const upsertions = NAMES.map((name) => ({ ...credential, name }));
  const { results } = await send(Kafka.AlterUserScramCredentialsApi, { upsertions });
  const refused = results.filter(({ errorCode }) => errorCode !== ErrorCode.NONE).map(({ user }) => user);
  expect(refused.sort()).toEqual(NAMES.filter((name) => /\p{Cc}/u.test(name)).sort());

  const paths = await cli.json('zk ls / --recursive');
  const childrenOf = (parent) =>
    paths.filter((path) => dirname(path) === parent).map((path) => decodeURIComponent(basename(path)));
  expect(childrenOf('/config/users').sort()).toEqual(NAMES.filter((name) => !refused.includes(name)).sort());
  expect(childrenOf('/kafka-acl/Group').sort()).toEqual(NAMES.toSorted());
  const parents = paths.filter((path) => path.includes('escaped')).map(dirname);
  expect(new Set(parents)).toEqual(new Set(['/config/users', '/kafka-acl/Group']));
});

it('keeps every segment one folder below a log directory', () => {
  const { dataDirectory, brokers } = cli.cluster();
  const files = readdirSync(dataDirectory, { recursive: true, withFileTypes: true });
  expect(files.filter(({ name }) => /escaped|FORGED/.test(name))).toEqual([]);
  const folders = files
    .filter(({ name }) => /^\d{20}\.log$/.test(name))
    .map(({ parentPath }) => relative(brokers[0].logDirectories[0], parentPath));
  expect(folders.length).toBeGreaterThanOrEqual(LEGAL_FOR_TOPICS.length);
  for (const folder of folders) expect(folder).toMatch(/^[\w.-]+-\d+(\.\d+)?$/);
});

it('lets no name forge a line of the log, raw or pretty', () => {
  const log = readFileSync(cli.cluster().broker(1).logFile, 'utf8');
  const lines = log.split('\n').slice(0, -1);
  const records = lines.map((line) => JSON.parse(line));
  expect(records.map(({ group }) => group)).toEqual(expect.arrayContaining(NAMES));
  expect(records.filter(({ level, msg }) => level === 'error' || msg === 'FORGED')).toEqual([]);
  for (const text of [log, lines.map((line) => formatLogLine(1, line).text).join('\n')]) {
    expect(text).not.toMatch(UNSAFE);
    expect(text).not.toMatch(FORGED_LINE);
  }
});

it.each(['groups --list', 'groups --describe --all-groups --members', 'acls --list', 'transactions --list'])(
  'prints no name as a control character in "%s"',
  async (command) => {
    const [{ stdout, stderr }, json] = await Promise.all([
      cli.succeed(command),
      cli.output(`${command} --json`),
    ]);
    for (const text of [stdout, stderr, json]) {
      expect(text).not.toMatch(UNSAFE);
      expect(text).not.toMatch(FORGED_LINE);
    }
    expect(stdout).toContain('\\u009b2J\\u007f');
    expect(JSON.stringify(JSON.parse(json))).toContain('\u009b2J\u007f');
  },
);
