import { ManualClock } from '@odradek/platform';
import {
  CreateTopicsApi,
  ErrorCode,
  FetchApi,
  MetadataApi,
  ProduceApi,
  SaslAuthenticateApi,
} from '@odradek/protocol';
import { expect, test } from 'vitest';
import { ClientQuotas, MAX_ACCOUNTS } from './client-quotas.ts';
import { throttle } from './throttle.ts';

function open(configs: Record<string, Record<string, number | string>>) {
  const clock = new ManualClock();
  let readUsage;
  const metrics = { gauge: (_definition, read) => (readUsage = read), counter() {} };
  const quotas = new ClientQuotas({ clock, metrics }, { get: (key) => (key.endsWith('.num') ? 11 : 1) });
  const set = (changes, kind = 'delta') =>
    quotas.table.apply({
      kind,
      entities: Object.entries(changes).map(([path, config]) => ({ path, config })),
    });
  set(configs);
  const closeListeners = new Set<() => void>();
  const connection = {
    principal: 'User:ann',
    holds: 0,
    holdUntil(work) {
      connection.holds++;
      void work.then(() => connection.holds--);
    },
    onClose: (listener) => (closeListeners.add(listener), () => closeListeners.delete(listener)),
    close: () => closeListeners.forEach((listener) => listener()),
  };
  const send = (api, fields = {}, next: (exchange) => unknown = () => ({})) =>
    throttle(
      {
        broker: { quotas, platform: { clock } },
        connection,
        handler: { api, isPipelined: api === ProduceApi },
        apiVersion: api.defaultVersion,
        clientId: 'app',
        startedAtMs: clock.monotonicMs(),
        ...fields,
      },
      next,
    );
  return { clock, quotas, set, connection, send, usage: () => readUsage() };
}

test("the most specific of Kafka's eight levels holds, and says who shares it", () => {
  const [both, user, client] = [{ user: 'ann', clientId: 'app' }, { user: 'ann' }, { clientId: 'app' }];
  const levels = Object.entries({
    'users/ann/clients/app': both,
    'users/ann/clients/<default>': both,
    'users/ann': user,
    'users/<default>/clients/app': both,
    'users/<default>/clients/<default>': both,
    'users/<default>': user,
    'clients/app': client,
    'clients/<default>': client,
  });
  const { quotas, set } = open(
    Object.fromEntries(levels.map(([path], index) => [path, { producer_byte_rate: index + 1 }])),
  );
  for (const [index, [path, sharers]] of levels.entries()) {
    expect(quotas.table.ofClient('producer_byte_rate', 'ann', 'app')).toEqual({
      perSecond: index + 1,
      ...sharers,
    });
    set({ [path]: { consumer_byte_rate: 1 } });
  }
  expect(quotas.table.ofClient('producer_byte_rate', 'ann', 'app')).toBeUndefined();
});

test('credentials, groups, addresses and garbled values install no stage', () => {
  const { quotas, set } = open({ 'clients/a': { producer_byte_rate: 1 } });
  const harmless = {
    'users/ann': { 'SCRAM-SHA-256': 'x', producer_byte_rate: 'fast', consumer_byte_rate: '0' },
    'groups/g': { producer_byte_rate: 1 },
    'ips/<default>': { connection_creation_rate: 1 },
  };
  expect(quotas.table.hasClientQuotas).toBe(true);
  set(harmless, 'snapshot');
  expect(quotas.table.hasClientQuotas).toBe(false);
});

test('a producer over its quota is muted before its answer is ready, until its delay or its connection ends', async () => {
  const { clock, connection, send } = open({ 'users/ann': { producer_byte_rate: 1000 } });
  expect(send(ProduceApi, { requestBytes: 10_000 })).toEqual({});
  const reply = send(ProduceApi, { requestBytes: 2500 }, () => Promise.resolve({}));
  expect(connection.holds).toBe(1);
  expect(await reply).toEqual({ throttleTimeMs: 2500 });
  await clock.advance(2499);
  expect(connection.holds).toBeGreaterThan(0);
  await clock.advance(1);
  expect(connection.holds).toBe(0);

  expect(send(ProduceApi, { requestBytes: 1e15 })).toEqual({ throttleTimeMs: 2 ** 31 - 1 });
  connection.close();
  await clock.advance(0);
  expect(connection.holds).toBe(0);
});

test('a client that honours its delays gets its quota in the long run', async () => {
  const { clock, send } = open({ 'clients/<default>': { producer_byte_rate: 10_000 } });
  let bytes = 0;
  const endMs = clock.monotonicMs() + 200_000;
  for (; clock.monotonicMs() < endMs; bytes += 2000)
    await clock.advance(send(ProduceApi, { requestBytes: 2000 }).throttleTimeMs ?? 1);
  expect(bytes / 200).toBeGreaterThan(9000);
  expect(bytes / 200).toBeLessThan(11_500);
});

test('records over the quota are withheld free of charge, unless they could never be sent', async () => {
  const { clock, send } = open({ 'clients/app': { consumer_byte_rate: 1000 } });
  const fetch = (bytes: number) => {
    const { responses, throttleTimeMs = 0 } = send(
      FetchApi,
      { request: { maxBytes: 1e6, minBytes: 1e6 } },
      (asked) => {
        expect(asked.request).toEqual({ maxBytes: 10_000, minBytes: 10_000 });
        return {
          responses: [{ topic: 't', partitions: [{ highWatermark: 7, records: Buffer.alloc(bytes) }] }],
        };
      },
    );
    const [{ highWatermark, records }] = responses[0].partitions;
    return [highWatermark, records.length, throttleTimeMs > 0];
  };
  expect([fetch(6000), fetch(6000), fetch(3000)]).toEqual([
    [7, 6000, false],
    [7, 0, true],
    [7, 3000, false],
  ]);
  await clock.advance(12_000);
  expect([fetch(50_000), fetch(50_000)]).toEqual([
    [7, 50_000, true],
    [7, 0, true],
  ]);
});

test('the time that a request holds the thread is charged, with a delay of at most one window', () => {
  const { clock, send } = open({ 'users/<default>': { request_percentage: 1 } });
  const busyFor = (ms: number, api = MetadataApi) => send(api, { startedAtMs: clock.monotonicMs() - ms });
  expect([busyFor(100), busyFor(5), busyFor(1000)]).toEqual([
    {},
    { throttleTimeMs: 500 },
    { throttleTimeMs: 1000 },
  ]);
  expect(busyFor(1000, SaslAuthenticateApi)).toEqual({});
});

test('mutations may overdraw once, and are then refused, or in old versions only delayed', async () => {
  const { clock, send } = open({ 'users/ann': { controller_mutation_rate: 1 } });
  const create = (count: number, apiVersion = 7, isRefunded = false) =>
    send(CreateTopicsApi, { apiVersion }, ({ chargeMutations }) => {
      try {
        const refund = chargeMutations(count);
        if (isRefunded) refund();
        return {};
      } catch ({ code }) {
        return { code };
      }
    });
  expect([create(1e9, 5, true), create(-1e9, 7, true), create(15)]).toEqual([{}, {}, {}]);
  expect(create(1)).toEqual({ code: ErrorCode.THROTTLING_QUOTA_EXCEEDED, throttleTimeMs: 4000 });
  expect(create(1, 5)).toEqual({ throttleTimeMs: 5000 });
  await clock.advance(5000);
  expect(create(1)).toEqual({});
});

test('an address has its own connection rate, however it is spelt, or else the default', async () => {
  const { clock, quotas } = open({
    'ips/0%3A0%3A0%3A0%3A0%3A0%3A0%3A1': { connection_creation_rate: 2 },
    'ips/<default>': { connection_creation_rate: 1 },
  });
  const admitted = (host: string) =>
    Array.from({ length: 50 }).filter(() => quotas.admitsConnection(host)).length;
  expect(['::1', '10.0.0.1', '10.0.0.2', '::1'].map(admitted)).toEqual([20, 10, 10, 0]);
  await clock.advance(11_000);
  expect(admitted('::1')).toBe(20);
});

test('accounts are bounded in number and size, and one in use is kept', () => {
  const { quotas, usage } = open({ 'clients/<default>': { producer_byte_rate: 1 } });
  const accountOf = (clientId: string) => quotas.accountOf('producer_byte_rate', 'ann', clientId);
  const busy = accountOf('x'.repeat(30_000));
  for (let index = 0; index <= MAX_ACCOUNTS; index++) {
    accountOf(`client-${index}`);
    if (index % 5000 === 0) expect(accountOf('x'.repeat(30_000))).toBe(busy);
  }
  expect([usage().length, busy.labels.client_id.length]).toEqual([MAX_ACCOUNTS, 43]);
});

test('only a connection that has yet to log in is exempt, and not a user who is named ANONYMOUS', () => {
  const { connection, send } = open({ 'users/<default>': { producer_byte_rate: 1 } });
  const produce = (isAuthenticated: boolean) => {
    Object.assign(connection, { principal: 'User:ANONYMOUS', sasl: { isAuthenticated } });
    return send(ProduceApi, { requestBytes: 11 });
  };
  expect([produce(false), produce(true)]).toEqual([{}, { throttleTimeMs: 1000 }]);
});
