// A broker's trace stage and the cluster's reader, joined by real files. No timer runs, as if the broker were busy.
import { appendFileSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { CLOSE_CONNECTION, HANDLERS, NO_RESPONSE } from '@odradek/broker';
import { buildBatch, ProduceApi } from '@odradek/protocol';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { ClusterTrace } from './cluster-trace.ts';
import { TraceStage } from './trace-stage.ts';

let root: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'odradek-test-'));
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  vi.spyOn(performance, 'now').mockReturnValue(1000);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  rmSync(root, { recursive: true });
});

const BATCH = buildBatch([{ value: Buffer.from('a') }]);

function setUp(options = {}) {
  const trace = new ClusterTrace(root, options);
  const start = () =>
    new TraceStage(trace.directoryOf(1), trace.settings, (error) => expect.unreachable(String(error)));
  let stage = start();
  let correlationId = 0;
  const connection = { principal: 'User:alice', onClose: () => undefined };
  const broker = { metadataCache: { topicById: () => undefined } };
  const send = (api, apiVersion, request, outcome, faults = []) => {
    const exchange = {
      broker,
      connection,
      handler: { api },
      apiVersion,
      request,
      clientId: 'app',
      startedAtMs: 1000,
    };
    return stage.stage({ ...exchange, correlationId: correlationId++ }, (each) => {
      for (const fault of faults) stage.noteFault(each, fault);
      return outcome;
    });
  };
  const produce = (outcome = {}, records = BATCH) =>
    send(
      ProduceApi,
      9,
      { acks: -1, topicData: [{ name: 'orders', partitionData: [{ index: 0, records }] }] },
      outcome,
    );
  const read = (filter = {}, source = {}) => {
    trace.read([{ brokerId: 1, pid: process.pid, hasFlushed: true, ...source }]);
    return trace.select(filter);
  };
  return { trace, send, produce, read, flush: () => stage.flush(), restart: () => (stage = start()) };
}

const repeat = (count: number, action) => Array.from({ length: count }, () => action());
const idsOf = ({ requests }) => requests.map(({ correlationId }) => correlationId);

it('keeps the latest entries, and counts the dropped ones since a cursor', () => {
  const { trace, produce, read } = setUp({ maxBytes: 16_384 });
  repeat(3, produce);
  const { cursor, dropped } = read();
  expect(dropped).toBe(0);
  repeat(500, produce);
  const since = read({ cursor });
  expect(since.dropped).toBeGreaterThan(400);
  expect(idsOf(since)).toEqual(
    Array.from({ length: 500 - since.dropped }, (_, index) => 3 + since.dropped + index),
  );
  expect(read().dropped).toBe(since.dropped + 3);
  expect(read({ cursor: since.cursor })).toMatchObject({ requests: [], dropped: 0 });
  expect(readdirSync(trace.directoryOf(1)).length).toBeLessThanOrEqual(8);
});

it('lets a reader that follows get what ended just before a reset', () => {
  const { trace, produce, read } = setUp();
  produce();
  const { cursor } = read();
  produce();
  read();
  trace.clear();
  produce();
  expect([idsOf(read()), read().dropped]).toEqual([[2], 0]);
  expect(idsOf(read({ cursor }))).toEqual([1, 2]);
});

it('finds a request by each fault that struck it, and shows the last', () => {
  const { send, read } = setUp();
  const faults = [
    { id: 1, action: 'delay' },
    { id: 2, action: 'dropResponse' },
  ];
  send(ProduceApi, 9, { acks: -1, topicData: [] }, CLOSE_CONNECTION, faults);
  expect([1, 2, 3, true].map((fault) => read({ fault }).requests.length)).toEqual([1, 1, 0, 1]);
  const [request] = read().requests;
  expect(request.fault).toEqual(faults[1]);
  expect(request).not.toHaveProperty('earlierFaultIds');
});

it('says that a busy broker, frozen or killed, may have answered more', () => {
  const { produce, read } = setUp();
  repeat(1010, produce);
  expect(read({}, { hasFlushed: false }).gaps).toMatchObject([{ broker: 1, mayLack: 'any' }]);
  const { requests, gaps, dropped, cursor } = read({}, { pid: undefined });
  expect([requests.length, gaps, dropped]).toMatchObject([1000, [{ mayLack: 'any' }], 0]);
  expect(read({ cursor }, { pid: undefined }).gaps).toEqual([]);
});

it('hands over what a busy broker holds when it is asked to', () => {
  const { produce, read, flush } = setUp();
  repeat(1010, produce);
  flush();
  expect(read()).toMatchObject({ requests: { length: 1010 }, gaps: [] });
});

it('writes every request before its answer while it keeps records, even those that it cannot read', () => {
  const { produce, read } = setUp({ records: true });
  repeat(1010, produce);
  for (const cut of [0, 30, 61, BATCH.length - 1]) produce({}, BATCH.subarray(0, cut));
  for (const attributes of [1, 2, 3, 4, 7]) produce({}, Buffer.from(BATCH).fill(attributes, 22, 23));
  const { requests, gaps } = read({}, { pid: undefined });
  expect([requests.length, gaps]).toMatchObject([1019, [{ mayLack: 'unanswered' }]]);
  expect(requests.filter(({ partitions }) => partitions[0].records)).toHaveLength(1010);
});

it('shows a request that was waiting when its broker died', () => {
  const { produce, read } = setUp();
  void produce(new Promise(() => undefined));
  vi.advanceTimersByTime(50);
  expect(read()).toMatchObject({ requests: [], pending: [{ api: 'Produce', principal: 'User:alice' }] });
  expect(read({}, { pid: undefined })).toMatchObject({ requests: [{ outcome: 'unanswered' }], pending: [] });
});

it('does not call a request answered if the connection closes ahead of its answer', async () => {
  const { produce, read } = setUp();
  const closing = Promise.resolve(CLOSE_CONNECTION);
  for (const outcome of [{}, closing, {}, NO_RESPONSE]) void produce(outcome);
  await closing;
  const outcomes = read().requests.map(({ outcome }) => outcome);
  expect(outcomes).toEqual(['answered', 'disconnected', 'disconnected', 'unacknowledged']);
});

it('bounds what one request adds', () => {
  const { send, read } = setUp();
  const partitionData = Array.from({ length: 6000 }, (_, index) => ({ index, records: null }));
  send(ProduceApi, 9, { acks: 0, topicData: [{ name: 'x'.repeat(30_000), partitionData }] }, NO_RESPONSE);
  expect(read().requests).toMatchObject([
    { isTruncated: true, topics: ['x'.repeat(1000)], partitions: { length: 5000 } },
  ]);
});

it('goes on after a line that a death has torn', () => {
  const { trace, produce, read, restart } = setUp();
  produce();
  appendFileSync(join(trace.directoryOf(1), '0'), '{"pid":1,"tim');
  expect(idsOf(read())).toEqual([0]);
  restart();
  produce();
  expect([idsOf(read()), read().dropped]).toEqual([[0, 1], 0]);
});

/** Has one item in each list, and names each string after its field. */
function sample({ type }, name) {
  if (type.kind === 'array') return [sample(type.element, name)];
  if (type.kind === 'struct') return sampleOf(type.shape);
  return (
    { string: `<${name}>`, uuid: '<topicId>', bytes: Buffer.from('<bytes>'), boolean: true }[type.kind] ?? 0
  );
}
const sampleOf = (shape) =>
  Object.fromEntries(Object.entries(shape).map(([name, { spec }]) => [name, sample(spec, name)]));

it('takes no text from any version of any API but the names of things', () => {
  const { send, read, flush } = setUp();
  for (const { api } of HANDLERS) {
    for (let version = api.minVersion; version <= api.maxVersion; version++)
      send(api, version, sampleOf(api.request.shape), sampleOf(api.response.shape));
  }
  flush();
  const { requests } = read();
  const fields = new Set(JSON.stringify(requests).match(/(?<=<)\w+(?=>)/g));
  expect([...fields].filter((name) => !/topic|group|transactionalId/i.test(name)).sort()).toEqual([
    'key',
    'memberId',
    'name',
  ]);
  const named = new Set(requests.filter(({ topics }) => topics.includes('<name>')).map(({ api }) => api));
  expect([...named].filter((api) => /Config|Scram|Sasl|Acl|Quota|Feature|Join/.test(api))).toEqual([]);
});
