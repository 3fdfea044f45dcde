// The commands that come from the library's table of operations.
import { Kafka, logLevel } from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { useCommandLine } from './support.ts';

const { cluster, start, output, json, fail } = useCommandLine();

test('a fault strikes `produce`, which writes its record once all the same', async () => {
  await output('inject --api Produce --topic notes --action dropResponse');
  await output('produce --topic notes', 'once');
  expect(await output('trace --api Produce --topic notes --fault')).toContain(' odradek-produce Produce ');
  expect(await cluster().records('notes')).toMatchObject([{ value: 'once' }]);
});

test('a script holds a write, loses its answer, kills the leader, and reads the trace', async () => {
  await output('create-topic orders --assignment [[2,3,1]] --configs retention.ms=86400000');
  const following = start('trace --follow --api Produce --topic orders');
  let followed = '';
  following.child.stdout.on('data', (chunk) => (followed += chunk));
  const clientId = 'shop\n\u001b[2J\u009b';
  const kafka = new Kafka({ brokers: cluster().bootstrapServers, clientId, logLevel: logLevel.NOTHING });
  const producer = kafka.producer();
  await producer.connect();
  onTestFinished(() => producer.disconnect());

  const hold = (await output('inject --api Produce --topic orders --action hold')).trim();
  const sent = producer.send({ topic: 'orders', messages: [{ value: 'one' }] });
  expect(await json(`wait-for-fault ${hold}`)).toMatchObject({ hits: 1, lastBroker: 2 });
  expect(await json('trace --pending --api Produce')).toMatchObject({ clientId, outcome: 'unanswered' });
  await output(`release-fault ${hold}`);
  await sent;

  const drop = await cluster().inject({ api: 'Produce', action: 'dropResponse' });
  await producer.send({ topic: 'orders', messages: [{ value: 'two' }] });
  await expect.poll(() => followed.split('\n')).toHaveLength(4);
  expect(await output('kill --leader-of orders:0')).toBe('Killed broker 2.\n');
  const line = await output(`trace --fault ${drop.id}`);
  expect(line).toMatch(
    /^\S+Z broker 2 "shop\\n\\u001b\[2J\\u009b" Produce v\d+ acks=-1 \[orders-0 offset=1 end=2 records=1\] -> disconnected [\d.]+ ms \(fault \d+: dropResponse\)\n$/,
  );
  expect(followed.split('\n')[1]).toBe(line.trim());
});

test("at a scope's address, commands reach only that scope", async () => {
  const { address, prefix } = await json('scope');
  const inScope = (line: string) => start(line, { ODRADEK_ADDRESS: address }).result;
  await inScope('inject --topic orders --action disconnect');
  expect((await json('faults')).faults).toMatchObject([{ topic: `${prefix}orders` }]);
  expect(await inScope('down')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('A scope has no'),
  });
});

test('a mistake names the flag or the argument, and is told from a wait that ran out', async () => {
  await fail('inject --action explode', 2, '--action must be one of error, errorAfter');
  await fail('inject --action delay', 2, 'needs --delay-ms');
  await fail('cut 1 everyone', 2, "<to> must be a broker's id");
  await fail('trace --api Heartbeat --at-least 1 --timeout-ms 1', 1, 'Waited 1 ms');
});
