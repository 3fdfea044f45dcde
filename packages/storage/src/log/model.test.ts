import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  batchBaseOffset,
  batchLastOffset,
  batchLeaderEpoch,
  batchMaxTimestamp,
  batchProducerId,
} from '@odradek/protocol';
import { allBatches, batchOf, NOW_MS, numbered, start, type Fixture } from '../test-support/fixture.ts';

const KINDS = [
  'lead',
  'lead',
  'lead',
  'follow',
  'epoch',
  'commit',
  'truncate',
  'trim',
  'reset',
  'turn',
  'tick',
  'close',
  'kill',
  'check',
] as const;
const command = fc.record({ kind: fc.constantFrom(...KINDS), n: fc.nat(1000) });

/** The log as a plain array of batches, with those below the start offset still in it. */
class Model {
  fixture: Fixture;
  batches: Buffer[] = [];
  origin = 0;
  startOffset = 0;
  epoch = 0;

  constructor(fixture: Fixture) {
    this.fixture = fixture;
  }

  get log() {
    return this.fixture.log;
  }

  get endOffset() {
    return this.batches.length > 0 ? batchLastOffset(this.batches.at(-1)) + 1 : this.origin;
  }

  get produced() {
    return this.batches.filter((batch) => batchProducerId(batch) === 7);
  }

  lead(n: number) {
    const batch = batchOf(['x'.repeat(1 + (n % 50))], {
      timestamp: NOW_MS + n,
      producerId: 7,
      producerEpoch: 0,
      baseSequence: this.produced.length,
    });
    expect(this.log.appendAsLeader(batch, this.epoch)).toMatchObject({
      baseOffset: this.endOffset,
      duplicate: false,
    });
    this.batches.push(batch);
  }

  follow(n: number) {
    const batch = batchOf(numbered(1 + (n % 3)), {
      timestamp: NOW_MS + n,
      baseOffset: this.endOffset + (n % 4),
      leaderEpoch: this.epoch,
    });
    this.log.appendAsFollower(batch);
    this.batches.push(batch);
  }

  truncate(n: number) {
    const offset = Math.max(this.startOffset, this.endOffset - (n % 6));
    this.log.truncateTo(offset);
    this.batches = this.batches.filter((batch) => batchLastOffset(batch) < offset);
    this.epoch++;
    if (this.endOffset < this.startOffset) this.restartAt(this.startOffset);
  }

  restartAt(offset: number) {
    this.batches = [];
    this.origin = this.startOffset = offset;
  }

  async apply(kind: (typeof KINDS)[number], n: number) {
    if (kind === 'lead' || kind === 'follow' || kind === 'truncate') this[kind](n);
    if (kind === 'epoch') this.log.assignEpoch(++this.epoch);
    if (kind === 'commit') this.log.highWatermark = this.endOffset - (n % 3);
    if (kind === 'trim')
      this.log.advanceLogStartOffset(
        (this.startOffset = Math.max(this.startOffset, this.log.highWatermark - (n % 3))),
      );
    if (kind === 'reset' && n % 3 === 0) {
      this.log.truncateFullyAndStartAt(n % 20);
      this.restartAt(n % 20);
    }
    if (kind === 'turn') await new Promise(setImmediate);
    if (kind === 'tick') await this.fixture.clock.advance(1000);
    if (kind === 'kill') await this.fixture.settle();
    if (kind === 'close' || kind === 'kill') this.fixture = await this.fixture.restart(kind);
    expect([this.log.logStartOffset, this.log.logEndOffset]).toEqual([this.startOffset, this.endOffset]);
    if (kind === 'check') await this.check(n);
  }

  async check(n: number) {
    const live = this.batches.filter((batch) => batchLastOffset(batch) >= this.startOffset);
    expect((await allBatches(this.log, n)).map(String)).toEqual(live.map(String));
    for (const batch of live)
      expect(this.log.epochForOffset(batchLastOffset(batch))).toBe(batchLeaderEpoch(batch));
    const first = live.find((batch) => batchMaxTimestamp(batch) >= NOW_MS + n);
    expect((await this.log.offsetForTimestamp(NOW_MS + n))?.offset).toBe(
      first && Math.max(batchBaseOffset(first), this.startOffset),
    );
    const last = this.produced.at(-1);
    if (!last || batchLastOffset(last) < this.startOffset) return;
    const retry = batchOf(['x'], { producerId: 7, producerEpoch: 0, baseSequence: this.produced.length - 1 });
    expect(this.log.appendAsLeader(retry, this.epoch)).toMatchObject({
      duplicate: true,
      baseOffset: batchBaseOffset(last),
    });
  }
}

const steps = (text: string) =>
  text.split(' ').map((step) => ({ kind: step.split(':')[0], n: Number(step.split(':')[1] ?? 0) }));

/** A truncation finds only a producer snapshot from before the segments that retention has left. */
const STALE_SNAPSHOT = [
  steps('lead lead lead check lead lead lead lead commit check trim:656 tick truncate:116 lead'),
  { tailCacheBytes: 0, maxUnflushedBytes: 200, maxOpenFiles: 1 },
];

it('behaves as an array of batches does', async () => {
  const limits = fc.record({
    tailCacheBytes: fc.constantFrom(0, 10_000),
    maxUnflushedBytes: fc.constantFrom(200, 1e6),
    maxOpenFiles: fc.constantFrom(1, 99),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(command, { maxLength: 60, size: 'max' }),
      limits,
      async (commands, settings) => {
        const model = new Model(
          await start({ settings, config: { segmentBytes: 400, indexIntervalBytes: 100 } }),
        );
        for (const { kind, n } of commands) await model.apply(kind, n);
        await model.check(500);
        await model.fixture.manager.close();
        expect([...model.fixture.disk.openFiles]).toEqual([]);
      },
    ),
    { numRuns: 200, examples: [STALE_SNAPSHOT] },
  );
});
