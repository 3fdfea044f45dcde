// A sample of all-seeds.ts, and the ways in which a check ends without a verdict on the records.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { check } from '@odradek/cluster';
import { afterAll, describe, it } from 'vitest';
import { isAlive, makeTemporaryDirectory, startProgram } from '../../support/processes.ts';
import { lacks } from '../../support/requirements.ts';
import { CLIENTS, FORMS } from './forms.ts';

const CLI = join(import.meta.dirname, '../../../dist/cli.js');
/** The checks share the machine, and these tests assert no speed. */
const TIMEOUT_MS = 240_000;
const directory = makeTemporaryDirectory();
afterAll(() => rmSync(directory, { recursive: true }));

async function odradekCheck(...args: string[]) {
  const program = startProgram(process.execPath, [CLI, 'check', ...args]);
  let stdout = '';
  program.child.stdout.on('data', (text) => (stdout += text));
  return { exitCode: await program.exitCode, stdout, output: program.output() };
}

describe.concurrent('odradek check', { timeout: TIMEOUT_MS + 60_000 }, () => {
  it.skipIf(lacks('java')).for([
    ['java', 'transactional'],
    ['confluent-kafka', 'correct'],
    ['java', 'auto-commit'],
    ['confluent-kafka', 'offsets-outside-transaction'],
    ['confluent-kafka', 'acks-1'],
    ['kafkajs', 'no-idempotence'],
  ])('judges %s in the form %s', async ([client, form], { expect }) => {
    const { options, cause } = FORMS[form];
    const command = [...(await CLIENTS[client]()), form];
    const result = await check({
      ...options,
      command,
      seed: 1,
      failFast: Boolean(cause),
      timeoutMs: TIMEOUT_MS,
    });
    expect(result.verdict, result.report).toBe(cause ? 'fail' : 'pass');
    if (cause) expect(result.findings.map((it) => it.cause).join(), result.report).toMatch(cause);
    else expect(result.faults).toHaveLength(7);
  });

  it("tells the story of a user's own record, as JSON and for JUnit", async ({ expect }) => {
    const [records, junit] = ['orders.jsonl', 'reports/check.xml'].map((name) => join(directory, name));
    const lines = Array.from({ length: 48 }, (_, index) => JSON.stringify({ order: { id: `<${index}>` } }));
    writeFileSync(records, `\ufeff${lines.join('\r\n')}\r\n`);
    const { exitCode, stdout, output } = await odradekCheck(
      ...['--input', 'orders', '--output', 'invoices', '--records', records, '--match', 'json:order.id'],
      ...['--seed', '1', '--fail-fast', '--timeout', String(TIMEOUT_MS / 1000), '--json', '--junit', junit],
      ...['--', ...(await CLIENTS.kafkajs()), 'commit-first'],
    );
    expect(exitCode, output).toBe(1);
    const { findings, repeat } = JSON.parse(stdout);
    expect(findings).toMatchObject([
      { kind: 'lost', cause: expect.stringMatching(FORMS['commit-first'].cause) },
    ]);
    expect(findings[0].story.join('; ')).toMatch(
      /^fetched from orders-\d .*committed.*killed.*read on from offset/,
    );
    expect(repeat).toContain('--seed 1');
    expect(readFileSync(junit, 'utf8')).toMatch(/failures="1".*such as &#60;\d+&#62;/s);
  });

  it('exits with 3, and shows why, if the application does nothing', async ({ expect }) => {
    const script = 'console.error("no such \\u001b[31mfile"); process.exit(7)';
    const { exitCode, stdout } = await odradekCheck(
      '--output',
      'out',
      '--brokers',
      '1',
      '--',
      process.execPath,
      '-e',
      script,
    );
    expect(exitCode).toBe(3);
    expect(stdout).toMatch(/UNDECIDED.*exited with 7 before it sent any request.*no such \\u001b\[31mfile/s);
  });

  /** It copies `orders` to `invoices` until it meets record 13, the first after the calm start. */
  const failingWith = (statement: string) => [
    process.execPath,
    '-e',
    `const kafka = new (require('kafkajs').Kafka)({ brokers: process.env.KAFKA_BOOTSTRAP_SERVERS.split(','), logLevel: 0 });
     const [producer, consumer] = [kafka.producer(), kafka.consumer({ groupId: 'g', maxWaitTimeInMs: 500 })];
     console.log(process.pid);
     producer.connect().then(() => consumer.subscribe({ topic: 'orders', fromBeginning: true })).then(() => consumer.run({
       async eachMessage({ message: { key, value } }) {
         if (JSON.parse(value).number > 12) ${statement};
         await producer.send({ topic: 'invoices', messages: [{ key, value }] });
       },
     }));`,
  ];

  it.for([
    ['stuck', 'await new Promise(() => undefined)', 60_000],
    ['crashing', 'process.exit(1)', TIMEOUT_MS],
  ] as const)(
    'finds an application that is %s, and ends it',
    async ([kind, statement, timeoutMs], { expect }) => {
      const command = failingWith(statement);
      const result = await check({
        command,
        input: 'orders',
        output: 'invoices',
        seed: 1,
        timeoutMs,
        cluster: { brokers: 1 },
      });
      expect(result.findings, result.report).toMatchObject([{ kind }]);
      expect(result.output.map(Number).map(isAlive)).toEqual(result.output.map(() => false));
      expect(result.output).not.toEqual([]);
    },
  );
});
