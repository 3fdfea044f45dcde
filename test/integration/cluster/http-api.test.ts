import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import type { Cluster } from '@odradek/cluster';
import { startTestCluster } from '../../support/cluster.ts';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startTestCluster({ brokers: 2, topics: [{ name: 'orders', partitions: 2 }] });
});

/** As a program in any language would: with the address, and nothing of the library. */
async function post(name: string, input?: unknown, address = cluster.address) {
  const body = typeof input === 'string' ? input : JSON.stringify(input);
  const response = await fetch(`${address}/${name}`, { method: 'POST', body });
  return [response.status, await response.json()];
}

it('takes and gives plain JSON', async () => {
  expect((await post('describe'))[1].bootstrapServers).toEqual(cluster.bootstrapServers);
  const [, leader] = await post('leader', { topic: 'orders', partition: 0, timeoutMs: null });
  expect(leader).toMatchObject({ state: 'running', address: cluster.broker(leader.id).address });
  expect(await post('pause', { broker: leader.id })).toEqual([200, { ...leader, state: 'paused' }]);
  expect(await post('resume', { broker: leader.id })).toEqual([200, leader]);
  expect(await post('waitUntilHealthy')).toEqual([200, {}]);
  const record = { key: null, value: '/w==', headers: { constructor: null } };
  const input = { topic: 'orders', encoding: 'base64' };
  const [, written] = await post('produce', { ...input, records: [{ ...record, partition: null }] });
  expect((await post('records', input))[1].records).toMatchObject([{ ...record, ...written.records[0] }]);
  expect(await post('clientSettings')).toEqual([200, cluster.clientSettings()]);
});

it.each([
  ['kill', '{"broker":', 400, 'invalid', 'The body is not JSON'],
  ['kill', [1], 400, 'invalid', 'kill must be an object, not [ 1 ].'],
  ['kill', {}, 400, 'invalid', 'kill.broker must be a whole number'],
  ['kill', { id: 1, broker: 1 }, 400, 'invalid', "kill has no 'id'. It takes broker."],
  [
    'produce',
    { topic: 'orders', records: [{ headers: { constructor: 5 } }] },
    400,
    'invalid',
    'must be a string',
  ],
  [
    'produce',
    { topic: 'orders', records: [{ value: 'a b' }], encoding: 'base64' },
    400,
    'invalid',
    'not base64',
  ],
  ['heal', { from: 1 }, 400, 'invalid', 'both ends'],
  ['kill', { broker: 9 }, 404, 'notFound', 'There is no broker 9'],
  ['constructor', {}, 404, 'notFound', "There is no operation 'constructor'. There are describe,"],
  ['clientSettings', { user: 'eve' }, 409, 'refused', 'no users'],
  ['leader', { topic: 'order', partition: 0, timeoutMs: 0 }, 504, 'timeout', 'no such partition'],
])('answers %s of %j with %i', async (name, input, status, error, message) => {
  expect(await post(name, input)).toEqual([status, { error, message: expect.stringContaining(message) }]);
});

it('does nothing without the token, or for a GET', async () => {
  const { origin } = new URL(cluster.address);
  for (const address of [origin, `${origin}/${'0'.repeat(32)}`, cluster.address.slice(0, -1)]) {
    expect((await post('shutDown', {}, address))[0]).toBe(403);
    expect((await fetch(`${address}/openapi.json`)).status).toBe(403);
  }
  expect((await fetch(`${cluster.address}/shutDown`)).status).toBe(405);
  expect(cluster.brokers.map(({ state }) => state)).toEqual(['running', 'running']);
});

it('serves the OpenAPI document that is checked in', async () => {
  const document = await (await fetch(`${cluster.address}/openapi.json`)).json();
  expect(document).toEqual(JSON.parse(readFileSync('docs/openapi.json', 'utf8')));
  expect(document.paths['/leader'].post.requestBody.content['application/json'].schema).toMatchObject({
    type: 'object',
    required: ['topic', 'partition'],
    properties: { partition: { type: 'integer', minimum: 0 } },
  });
});

it('keeps the schema library out of what a broker loads', () => {
  expect(readFileSync('dist/cluster-broker.bundle.cjs', 'utf8')).not.toContain('"valibot"');
});

it('keeps the schema library out of what cli.js loads', () => {
  const files = new Set(['cli.js']);
  for (const file of files) {
    const source = readFileSync(`dist/${file}`, 'utf8');
    expect(source, file).not.toMatch(/from "valibot"/);
    for (const [, chunk] of source.matchAll(/(?:from|import) "\.\/([\w-]+\.js)"/g)) files.add(chunk);
  }
  expect(files.size).toBeGreaterThan(1);
});
