import { ManualClock, silentLogger } from '@odradek/platform';
import { buildBatch, ErrorCode, readRecords } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { DEFAULT_LOG_CONFIG } from '../config.ts';
import { Inflater } from './inflater.ts';
import { runJob } from './jobs.ts';

const MEBIBYTE = 1024 * 1024;
const zeros = (mebibytes, record = {}) =>
  buildBatch([{ value: Buffer.alloc(mebibytes * MEBIBYTE), timestamp: 7, ...record }], {
    compression: 'lz4',
  });
const BOMB = zeros(12);

/** An inflater whose thread runs a job only when `step` is called, and takes 100 ms over it. */
function setUp() {
  const clock = new ManualClock();
  const jobs = [];
  const threads = [];
  const spawn = () => {
    const thread = {
      post: (envelope) => jobs.push(envelope),
      onMessage: (listener) => (thread.reply = listener),
      onExit: (listener) => (thread.exit = listener),
      terminate: async () => void (thread.isTerminated = true),
    };
    threads.push(thread);
    return thread;
  };
  const inflater = new Inflater({ clock, logger: silentLogger, threads: { spawn } });
  const step = async () => {
    await clock.advance(100);
    const { id, body } = jobs.shift();
    const outcome = runJob(body.job, body.payload[0], { leftBytes: body.maxBytes });
    threads.at(-1).reply({ kind: 'response', id, body: structuredClone(outcome) });
    await clock.advance(0);
  };
  return { clock, inflater, threads, jobs, step };
}

const produced = (batch, changes = {}) => ({
  batch: Buffer.from(batch),
  config: DEFAULT_LOG_CONFIG,
  maxDecompressedBytes: 10 * MEBIBYTE,
  sender: {},
  isWanted: () => true,
  onTooLarge: () => undefined,
  ...changes,
});

const sizeOrError = (admission) =>
  admission instanceof Error ? admission : readRecords(admission)[0].value.length / MEBIBYTE;

it("shares one allowance among a request's batches, and starts no thread for them", () => {
  const { inflater, threads } = setUp();
  const allowance = { leftBytes: 2.5 * MEBIBYTE };
  const admitted = [1, 1, 1, 0].map(
    (size) => inflater.admitNow(produced(zeros(size)), allowance) !== undefined,
  );
  expect({ admitted, threads }).toEqual({ admitted: [true, true, false, false], threads: [] });
});

it('admits what is within the limit, refuses the rest, and then lets its thread go', async () => {
  const { clock, inflater, threads, jobs, step } = setUp();
  const compacted = { config: { ...DEFAULT_LOG_CONFIG, cleanupPolicy: ['compact'] } };
  const batches = [produced(zeros(9)), produced(BOMB), produced(zeros(2), compacted)];
  const done = batches.map((each) => inflater.admitLater(each));
  while (jobs.length > 0) await step();
  expect((await Promise.all(done)).map(sizeOrError)).toMatchObject([
    9,
    { code: ErrorCode.MESSAGE_TOO_LARGE },
    { code: ErrorCode.INVALID_RECORD, recordErrors: [{ batchIndex: 0 }] },
  ]);
  await clock.advance(30_000);
  expect(threads).toMatchObject([{ isTerminated: true }]);
});

it('lets a producer that has sent sound batches pass any number of bombs', async () => {
  const { inflater, step } = setUp();
  const sender = {};
  inflater.admitNow(produced(zeros(0), { sender }), { leftBytes: MEBIBYTE });
  for (let count = 0; count < 100; count++) void inflater.admitLater(produced(BOMB));
  let isAdmitted = false;
  void inflater.admitLater(produced(zeros(2), { sender })).then(() => (isAdmitted = true));
  await step();
  await step();
  expect(isAdmitted).toBe(true);
});

it('asks for a batch again if its thread fails, and skips one whose client has gone', async () => {
  const { inflater, threads, jobs, step } = setUp();
  let isWanted = true;
  const batches = [produced(zeros(2)), produced(zeros(2), { isWanted: () => isWanted }), produced(zeros(2))];
  const done = batches.map((each) => inflater.admitLater(each));
  isWanted = false;
  jobs.length = 0;
  threads[0].exit(new Error('Out of memory'));
  await step();
  const putOff = { code: ErrorCode.REQUEST_TIMED_OUT };
  expect((await Promise.all(done)).map(sizeOrError)).toMatchObject([putOff, putOff, 2]);
});

it('searches a large batch by time on the thread', async () => {
  const { inflater, step } = setUp();
  const found = inflater.search({ kind: 'search', startOffset: 0, timestamp: 3 }, BOMB);
  await step();
  await step();
  expect(await found).toEqual({ offset: 0, timestamp: 7, leaderEpoch: -1 });
});
