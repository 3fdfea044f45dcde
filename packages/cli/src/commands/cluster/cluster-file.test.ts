import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { readClusterFile } from './cluster-file.ts';
import { readStartOptions } from './start-options.ts';

const directory = mkdtempSync(join(tmpdir(), 'odradek-test-'));
const path = join(directory, 'odradek.yaml');
afterAll(() => rmSync(directory, { recursive: true }));

function read(content: string | Buffer) {
  writeFileSync(path, content);
  return readClusterFile(path);
}

const SAMPLE = `
brokers: [{ rack: 1 }, { rack: b, logDirectories: 2 }]
dataDirectory: data
topics:
  - name: 2030
    partitions: 6
    configs: { retention.bytes: 9223372036854775807, preallocate: false }
overrides: { num.partitions: 2, log.cleaner.min.cleanable.ratio: 0.50 }
sasl:
  users: { alice: 007, bob: }
`;

it('keeps names, passwords and properties as they were typed', async () => {
  expect(await read(SAMPLE)).toEqual({
    brokers: [{ rack: '1' }, { rack: 'b', logDirectories: 2 }],
    dataDirectory: join(directory, 'data'),
    topics: [
      {
        name: '2030',
        partitions: 6,
        configs: { 'retention.bytes': '9223372036854775807', preallocate: false },
      },
    ],
    overrides: { 'num.partitions': '2', 'log.cleaner.min.cleanable.ratio': '0.50' },
    sasl: { users: { alice: '007', bob: null } },
  });
});

it.each([
  ['JSON with tabs', '{\n\t"brokers": 2\n}'],
  ['UTF-16 with CRLF', Buffer.from('\ufeff# two\r\nbrokers: 2\r\n', 'utf16le')],
  ['lines that end with CR', '# two\rbrokers: 2\r'],
  ['a section that is commented out', 'brokers: 2\ntopics:\n#  - name: orders\n'],
])('reads %s', async (_, content) => {
  expect(await read(content)).toEqual({ brokers: 2 });
});

it.each([
  ['broker: 2', "config has no 'broker'"],
  ['topics:\n  - name: a\n    partitions: many', 'config.topics[0].partitions must be a whole number'],
  ['brokers: 2\nbrokers: 3', 'line 2: Map keys must be unique'],
  ['brokers: 2\n---\nbrokers: 3', 'line 2: A second document begins'],
  ['brokers=2', 'config must be an object'],
])('refuses %j', async (content, message) => {
  await expect(read(content)).rejects.toThrow(`${path}: ${message}`);
});

it.each(['"hunter2', '!hunter2', '*hunter2', '|hunter2', '[hunter2]'])(
  'does not print the password %s',
  async (password) => {
    const error = await read(`sasl:\n  users:\n    alice: ${password}\n`).catch((thrown) => thrown);
    expect(error.message).toContain(path);
    expect(error.message).not.toContain('hunter2');
  },
);

it('lets flags win over the file, and the file over the defaults', async () => {
  writeFileSync(path, `${SAMPLE}zookeeper: embedded`);
  const flags = {
    config: path,
    brokers: 3,
    topic: [{ name: '2030', partitions: undefined, replicationFactor: 2 }, { name: 'other' }],
    override: { 'num.partitions': '4' },
  };
  expect(await readStartOptions(flags, { zookeeper: 'auto', port: 0 })).toMatchObject({
    zookeeper: 'embedded',
    port: 0,
    brokers: [{ rack: '1' }, { rack: 'b' }, {}],
    topics: [
      { name: '2030', partitions: 6, replicationFactor: 2, configs: { preallocate: false } },
      { name: 'other' },
    ],
    overrides: { 'num.partitions': '4', 'log.cleaner.min.cleanable.ratio': '0.50' },
  });
});
