import fc from 'fast-check';
import { expect, it } from 'vitest';
import { A, allBatches, B, batchOf, start, type Fixture } from '../test-support/fixture.ts';
import { end, readCommitted, write } from '../test-support/transactions.ts';

const KINDS = [
  ...['write', 'write', 'write', 'end', 'end', 'plain', 'commit', 'commit', 'tick', 'tick'],
  ...['truncate', 'trim', 'close', 'kill', 'move', 'check'],
];
const command = fc.record({ kind: fc.constantFrom(...KINDS), n: fc.nat(1000) });

interface Entry {
  readonly producerId?: number;
  readonly text?: string;
  readonly outcome?: 'commit' | 'abort';
}

/** The log as an array with an entry for each offset, from which nothing is ever deleted or compacted. */
class Model {
  fixture: Fixture;
  readonly isCompacted: boolean;
  entries: Entry[] = [];
  highWatermark = 0;
  startOffset = 0;
  written = 0;

  constructor(fixture: Fixture, isCompacted: boolean) {
    this.fixture = fixture;
    this.isCompacted = isCompacted;
  }

  get log() {
    return this.fixture.log;
  }

  /** Undefined while the record's transaction has no committed marker. */
  outcomeAt(offset: number) {
    const { producerId } = this.entries[offset];
    if (producerId === undefined) return 'commit';
    const later = this.entries.slice(offset, this.highWatermark);
    return later.find((entry) => entry.producerId === producerId && entry.outcome)?.outcome;
  }

  stableUpTo(fromOffset: number) {
    let offset = fromOffset;
    while (offset < this.highWatermark && this.outcomeAt(offset)) offset++;
    return Math.max(offset, this.startOffset);
  }

  write(n: number) {
    const entry = { producerId: n % 3, text: `k${n % 4}=${this.written++}` };
    const earlier = this.entries.filter(({ producerId, text }) => producerId === entry.producerId && text);
    expect(write(this.log, entry.producerId, entry.text, earlier.length).duplicate).toBe(false);
    this.entries.push(entry);
  }

  end(n: number) {
    const entry = { producerId: n % 3, outcome: n % 2 ? 'commit' : 'abort' } as const;
    end(this.log, entry.producerId, entry.outcome);
    this.entries.push(entry);
  }

  plain(n: number) {
    const text = `k${n % 4}=${this.written++}`;
    this.log.appendAsLeader(batchOf([text]), this.log.latestEpoch ?? 0);
    this.entries.push({ text });
  }

  commit(n: number) {
    this.highWatermark = Math.max(this.highWatermark, this.entries.length - (n % 3));
  }

  /** What compaction has dropped does not come back, so a compacted log keeps what is committed. */
  truncate(n: number) {
    const floor = this.isCompacted ? this.highWatermark : this.startOffset;
    this.entries.length = Math.max(floor, this.entries.length - (n % 6));
    this.highWatermark = Math.min(this.highWatermark, this.entries.length);
    this.log.truncateTo(this.entries.length);
    this.log.assignEpoch((this.log.latestEpoch ?? 0) + 1);
  }

  trim(n: number) {
    if (this.isCompacted) return;
    this.startOffset = Math.max(this.startOffset, this.highWatermark - (n % 8));
    this.log.advanceLogStartOffset(this.startOffset);
  }

  tick() {
    return this.fixture.settle(1000);
  }

  async close() {
    this.fixture = await this.fixture.restart('close');
  }

  async kill() {
    await this.fixture.settle();
    this.fixture = await this.fixture.restart('kill');
  }

  /** The copy learns all from the batches, as a new follower does. */
  async move() {
    const { log, manager } = this.fixture;
    const future = manager.createFutureLog(log, log.directory === A ? B : A);
    if (log.logStartOffset > 0) future.truncateFullyAndStartAt(log.logStartOffset);
    future.appendAsFollower(await allBatches(log));
    const moved = manager.replaceWithFutureLog(log);
    this.fixture = { ...this.fixture, log: moved };
    await this.fixture.settle();
  }

  async check(n: number) {
    const expected = this.entries
      .slice(0, this.log.lastStableOffset)
      .flatMap(({ text }, offset) =>
        text && offset >= this.startOffset && this.outcomeAt(offset) === 'commit' ? [text] : [],
      );
    const read = await readCommitted(this.log, n);
    const tableOf = (texts: string[]) => Object.fromEntries(texts.map((text) => text.split('=')));
    expect(read).toEqual(this.isCompacted ? expected.filter((text) => read.includes(text)) : expected);
    expect(tableOf(read)).toEqual(tableOf(expected));
  }

  async apply(kind: string, n: number) {
    await this[kind](n);
    this.log.highWatermark = this.highWatermark;
    // A transaction whose records have all been deleted may be forgotten.
    expect(this.log.lastStableOffset).toBeGreaterThanOrEqual(this.stableUpTo(0));
    expect(this.log.lastStableOffset).toBeLessThanOrEqual(this.stableUpTo(this.startOffset));
  }
}

it.each(['delete', 'compact'] as const)('shows just what transactions commit, under %s', async (policy) => {
  const commands = fc.array(command, { maxLength: 80, size: 'max' });
  await fc.assert(
    fc.asyncProperty(commands, fc.constantFrom(200, 1e6), async (steps, maxUnflushedBytes) => {
      const fixture = await start({
        settings: { directories: [A, B], maxUnflushedBytes },
        config: {
          cleanupPolicy: [policy],
          segmentBytes: 250,
          deleteRetentionMs: 1,
          minCleanableDirtyRatio: 0,
        },
      });
      const model = new Model(fixture, policy === 'compact');
      for (const { kind, n } of steps) await model.apply(kind, n);
      for (const producerId of [0, 1, 2]) await model.apply('end', producerId);
      await model.apply('commit', 0);
      expect(model.log.lastStableOffset).toBe(model.entries.length);
      await model.check(500);
    }),
    { numRuns: 60 },
  );
});
