import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { placeReplicas } from './placement.ts';
import { formatPlan, readPlan } from './plan.ts';

const TARGET = { topic: 't', partition: 0, replicas: [2, 1] };
const planOf = (...partitions: object[]) => JSON.stringify({ partitions });

function read(content: string | Buffer) {
  const directory = mkdtempSync(join(tmpdir(), 'odradek-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'plan.json'), content);
  return readPlan(join(directory, 'plan.json'));
}

test.each(['utf8', 'utf16le'] as const)(
  'a plan is read back from %s with a byte order mark and CRLF',
  async (encoding) => {
    const content = Buffer.from(`\ufeff${formatPlan([TARGET]).replaceAll('\n', '\r\n')}`, encoding);
    expect(await read(content)).toMatchObject([TARGET]);
  },
);

test('log directories go with the replica at the same place', async () => {
  const [{ directories }] = await read(planOf({ ...TARGET, log_dirs: ['any', '/data/b/'] }));
  expect([...directories]).toEqual([[1, '/data/b']]);
});

test.each([
  ['{\n"partitions": [],\n}', 'at line 3'],
  ['{"version":2}', 'version must be 1'],
  ['[]', 'the content must be an object'],
  [planOf(), 'partitions must be a list that is not empty'],
  [planOf(TARGET, TARGET), 'lists t-0 twice'],
  [planOf({ ...TARGET, partition: '0' }), 'partitions[0].partition must be a whole number'],
  [planOf({ ...TARGET, replicas: [1, 1] }), 'different brokers'],
  [planOf({ ...TARGET, log_dirs: ['any'] }), 'as long as "replicas"'],
  [planOf({ ...TARGET, log_dirs: ['any', 'data'] }), 'absolute path'],
])('%s is refused', (content, message) => expect(read(content)).rejects.toThrow(message));

const partitionsOn = (...replicas: number[][]) =>
  replicas.map((each, partition) => ({ topic: 't', partition, replicas: each }));
const brokersIn = (...racks: (string | null)[]) => racks.map((rack, index) => ({ id: index + 1, rack }));

test('placement leaves a balanced topic alone', () => {
  const current = partitionsOn([2, 3, 1], [3, 1, 2], [1, 2, 3]);
  expect(placeReplicas(current, brokersIn(null, null, null))).toEqual(current);
});

test('placement evens out replicas and leaders, and keeps to separate racks', () => {
  const plan = placeReplicas(partitionsOn(...Array(8).fill([1, 2])), brokersIn('a', 'a', 'b', 'b'));
  expect(
    plan
      .flatMap(({ replicas }) => replicas)
      .sort()
      .join(''),
  ).toBe('1111222233334444');
  expect(
    plan
      .map(({ replicas }) => replicas[0])
      .sort()
      .join(''),
  ).toBe('11223344');
  expect(plan.every(({ replicas }) => replicas.filter((id) => id <= 2).length === 1)).toBe(true);
});
