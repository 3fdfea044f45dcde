import { expect, onTestFinished, test } from 'vitest';
import { GroupMember, KafkaClient } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom, repeat } from '@odradek/platform';
import { eventually } from '../../support/eventually.ts';
import { numberedLines, useCommandLine } from './support.ts';

const { cluster, start, succeed, output, json, fail } = useCommandLine({
  topics: [
    { name: 'bytes' },
    { name: 'keyed', partitions: 4 },
    { name: 'small', configs: { 'max.message.bytes': 1000 } },
    { name: 'jobs' },
    { name: 'waiting' },
    { name: 'shared', partitions: 2 },
    { name: 'survivor' },
  ],
});

const readAll = (topic: string) => `consume --topic ${topic} --from-beginning --until-end`;
const sorted = (lines: string) => lines.split('\n').sort();
const describeGroup = async (group: string) => (await json(`groups --describe --group ${group}`))[0];

test('binary, empty and very long lines come back as they were', async () => {
  const everyByte = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const input = Buffer.concat([
    everyByte,
    Buffer.from('\n\n\r\n'),
    Buffer.alloc(900_000, 'long'),
    Buffer.from('\nno newline'),
  ]);
  expect(await json('produce --topic bytes --compression-codec lz4', input)).toEqual({
    topic: 'bytes',
    records: 6,
  });
  expect((await succeed(readAll('bytes'))).bytes.equals(Buffer.concat([input, Buffer.from('\n')]))).toBe(
    true,
  );
  expect(await json('consume --topic bytes --partition 0 --offset 1 --max-messages 1')).toMatchObject({
    offset: 1,
    key: null,
    value: { base64: everyByte.subarray(11).toString('base64') },
  });
});

test('keys, headers and tombstones pass through', async () => {
  const input = 'a:1,b:2\tapple\tred\n-\tpear\t-\n';
  await succeed(
    'produce --topic keyed --property parse.key=true --property parse.headers=true --property null.marker=-',
    input,
  );
  const printed = await output(`${readAll('keyed')} --property print.key=true --property print.headers=true`);
  expect(sorted(printed)).toEqual(sorted('a:1,b:2\tapple\tred\nNO_HEADERS\tpear\tnull\n'));
});

test('what consume prints as JSON can be produced again, and a new topic is announced', async () => {
  await succeed('produce --topic originals --key k --header a=1=2 --header a=', Buffer.from([0xff, 10]));
  const printed = await output(`${readAll('originals')} --json`);
  const original = JSON.parse(printed);
  const headers = [
    { key: 'a', value: '1=2' },
    { key: 'a', value: '' },
  ];
  expect(original).toMatchObject({ key: 'k', value: { base64: '/w==' }, headers });
  const { stderr } = await succeed('produce --topic orginals --from-json', printed);
  expect(stderr).toBe(
    'Topic orginals did not exist, and has been created with 1 partition. Did you mean originals?\n',
  );
  await fail(
    'produce --topic orginals --from-json',
    1,
    /line 3, with 1 record ack/,
    '\n{"value":"v","partition":5}\nx',
  );
  expect(await json(`${readAll('orginals')} --max-messages 1`)).toEqual({ ...original, topic: 'orginals' });
});

test('a line that the topic refuses is named, with all before it written and none after', async () => {
  const input = `${numberedLines(0, 500)}${'x'.repeat(2000)}\nafter\n`;
  await fail('produce --topic small', 1, /line 501, with 500 records acknowledged.*MESSAGE_TOO_LARGE/, input);
  await fail(
    'produce --topic small --property parse.key=true',
    1,
    /line 2, .*no key.separator/,
    'k\t500\nbare\n',
  );
  expect(await output(readAll('small'))).toBe(numberedLines(0, 501));
});

test('a group that has committed nothing has no lag of 0', async () => {
  await succeed('produce --topic waiting', numberedLines(0, 1000));
  const client = new KafkaClient({ clock: nodeClock, network: nodeNetwork, random: nodeRandom }, cluster());
  const member = new GroupMember(client, 'newcomers');
  onTestFinished(() => member.close());
  await member.join(['waiting']);
  expect(await output('groups --describe --group newcomers')).toContain(
    'a lag of up to 1000.\nIt has committed nothing on 1 partition.',
  );
});

test('a group resumes where it stopped printing, and is rewound and deleted', async () => {
  await succeed('produce --topic jobs', numberedLines(0, 10));
  expect(await output('consume --topic jobs --group workers --from-beginning --max-messages 4')).toBe(
    numberedLines(0, 4),
  );
  expect(await output('groups --describe --group workers')).toMatch(
    /is Empty, .* lag of 6\.\n[^]*\njobs +0 +4 +10 +6 /,
  );

  const dryRun = await json('groups --reset-offsets --group workers --all-topics --to-offset 99');
  expect(dryRun).toMatchObject({ executed: false, offsets: [{ previousOffset: 4, offset: 10 }] });
  await succeed('groups --reset-offsets --group workers --topic jobs:0 --shift-by -1 --execute');
  expect(await output('consume --topic jobs --group workers --until-end')).toBe(numberedLines(3, 10));

  expect(await output('groups --list --state empty')).toMatch(/workers +Empty/);
  await succeed('groups --delete --group workers');
  await fail('groups --describe --group workers', 1, 'Group workers does not exist');
});

test('a rebalance names the member that it awaits, and then shares out the partitions', async () => {
  const client = new KafkaClient(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    { bootstrapServers: cluster().bootstrapServers },
  );
  const laggard = new GroupMember(client, 'team');
  onTestFinished(() => laggard.close());
  expect(await laggard.join(['shared'])).toHaveLength(2);
  // It stays alive, but does not join again until it is told to.
  const heartbeats = repeat(nodeClock, 500, () => void laggard.heartbeat().catch(() => undefined));
  onTestFinished(() => heartbeats.cancel());
  const [{ memberId }] = (await describeGroup('team')).members;
  await fail(
    'groups --reset-offsets --group team --all-topics --to-earliest --execute',
    1,
    'Stop its consumers',
  );

  const consumer = start('consume --topic shared --group team --from-beginning --max-messages 1');
  await eventually(async () =>
    expect(await output('groups --describe --group team')).toContain(`The rebalance awaits ${memberId} `),
  );
  const [{ partition }, ...others] = await laggard.join(['shared']);
  expect(others).toEqual([]);
  await succeed(`produce --topic shared --partition ${1 - partition}`, 'yours\n');
  expect(await consumer.result).toMatchObject({ exitCode: 0, stdout: 'yours\n' });
});

test.each([
  ['consume --topic absent', 1, 'Topic absent does not exist'],
  ['consume --topic jobs --offset 3', 2, 'needs --partition'],
  ['consume --topic jobs --property print.keys=true', 2, 'is not a property'],
  ['produce --topic jobs --partition 7', 1, 'has no partition 7'],
  ['produce --topic no/slash', 1, 'INVALID_TOPIC_EXCEPTION'],
])('odradek %s exits with %i', (line, exitCode, message) => fail(line, exitCode, message));

test("nothing is lost or repeated when the partition's leader is killed", async () => {
  const consumer = start('consume --topic survivor --from-beginning --max-messages 200000');
  const producer = start('produce --topic survivor');
  const hasPrinted = new Promise((resolve) => consumer.child.stdout.once('readable', resolve));
  producer.child.stdin.write(numberedLines(0, 100_000));
  await hasPrinted;
  await (await cluster().leader('survivor', 0)).kill();
  producer.child.stdin.end(numberedLines(100_000, 200_000));
  expect(await producer.result).toMatchObject({ exitCode: 0 });
  expect((await consumer.result).stdout === numberedLines(0, 200_000)).toBe(true);
});
