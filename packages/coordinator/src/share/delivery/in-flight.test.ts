import { randomBelow, seededRandom } from '@odradek/platform';
import { AcknowledgeType, ErrorCode } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { DeliveryState, merge, type Progress } from '../progress.ts';
import { decodeSnapshot, snapshotRecord } from '../state/records.ts';
import { acknowledge, readAcknowledgements } from './acknowledge.ts';
import { acquire, MAX_IN_FLIGHT_OFFSETS, nextFetchOffset } from './acquire.ts';
import { type InFlight, releaseLocks, toStored } from './in-flight.ts';

const { ACCEPT, RELEASE, REJECT, RENEW } = AcknowledgeType;
const CONFIG = { deliveryCountLimit: 5, maxRecordLocks: 100, mayRenew: true, deadLetterTopic: '' };
const KEY = { groupId: 'g', topicId: 'AAAAAAAAAAAAAAAAAAAAAQ', partition: 0 };

const batch = (firstOffset: number, lastOffset: number, isAborted = false) => ({
  firstOffset,
  lastOffset,
  isAborted,
});
const batchesOf = (size: number, count: number) =>
  Array.from({ length: count }, (_, index) => batch(index * size, (index + 1) * size - 1));

class Queue {
  inFlight: InFlight = { startOffset: 0, batches: [] };
  readonly #log;
  readonly #config;

  constructor(log, config = {}) {
    this.#log = log;
    this.#config = { ...CONFIG, ...config };
  }

  /** Gives the first offset, the last and the count of each range. */
  fetch(maxRecords = 1000, { memberId = 'a', isStrict = false, batchSize = 1000, deadlineMs = 10 } = {}) {
    const fetchOffset = nextFetchOffset(this.inFlight, this.#config);
    if (fetchOffset === undefined) return [];
    const logBatches = this.#log.filter(({ lastOffset }) => lastOffset >= fetchOffset);
    const limits = { maxRecords, isStrict, batchSize };
    const result = acquire(
      this.inFlight,
      { fetchOffset, logBatches },
      { memberId, deadlineMs },
      limits,
      this.#config,
    );
    this.inFlight = result.inFlight;
    return result.acquired.map(({ firstOffset, lastOffset, deliveryCount }) => [
      firstOffset,
      lastOffset,
      deliveryCount,
    ]);
  }

  acknowledge(firstOffset: number, lastOffset: number, acknowledgeTypes: number[], memberId = 'a') {
    const read = readAcknowledgements([{ firstOffset, lastOffset, acknowledgeTypes }], true);
    this.inFlight = acknowledge(this.inFlight, read, { memberId, deadlineMs: 20 }, this.#config);
  }

  expireAt(nowMs: number) {
    this.inFlight = releaseLocks(this.inFlight, ({ deadlineMs }) => deadlineMs <= nowMs, this.#config);
  }
}

describe('records in flight', () => {
  it('are acquired in whole batches, unless the limit is strict', () => {
    const queue = new Queue(batchesOf(10, 9));
    expect(queue.fetch(25, { batchSize: 15 })).toEqual([
      [0, 19, 1],
      [20, 29, 1],
    ]);
    expect(queue.fetch(3, { isStrict: true })).toEqual([[30, 32, 1]]);
    expect(queue.fetch(3)).toEqual([[33, 39, 1]]);
  });

  it('reach no further than the limit past the first that is unfinished', () => {
    const queue = new Queue(batchesOf(30, 9));
    expect(queue.fetch()).toEqual([[0, 119, 1]]);
    queue.acknowledge(1, 119, [ACCEPT]);
    expect(queue.fetch()).toEqual([]);
    queue.acknowledge(0, 0, [REJECT]);
    expect(queue.inFlight).toEqual({ startOffset: 120, batches: [] });
    expect(queue.fetch(1000, { isStrict: true })).toEqual([[120, 219, 1]]);
  });

  it('fit in one snapshot, however large their batch and however they are acknowledged', () => {
    const queue = new Queue([batch(0, 999_999)]);
    expect(queue.fetch()).toEqual([[0, MAX_IN_FLIGHT_OFFSETS - 1, 1]]);
    const types = Array.from({ length: MAX_IN_FLIGHT_OFFSETS }, (_, offset) =>
      offset % 2 ? ACCEPT : RELEASE,
    );
    queue.acknowledge(0, MAX_IN_FLIGHT_OFFSETS - 1, types);
    const state = { ...toStored(queue.inFlight), stateEpoch: 2 ** 40 + 1, leaderEpoch: 3, logEpoch: 2 };
    const record = snapshotRecord(KEY, state, 0);
    expect(record.value.length).toBeLessThan(2 ** 19);
    expect(decodeSnapshot(record)).toEqual({ key: KEY, state });
  });

  it('pass over aborted batches and the gaps of compaction, however wide', () => {
    const queue = new Queue([
      batch(5000, 5001, true),
      batch(5002, 5003),
      batch(5004, 5004, true),
      batch(5010, 5010),
    ]);
    expect(queue.fetch()).toEqual([
      [5002, 5003, 1],
      [5010, 5010, 1],
    ]);
    queue.acknowledge(5002, 5003, [ACCEPT]);
    expect(queue.inFlight.startOffset).toBe(5010);
  });

  it('come back when their lock runs out, unless it was renewed', () => {
    const queue = new Queue(batchesOf(4, 1));
    queue.fetch();
    queue.acknowledge(1, 2, [RENEW]);
    queue.expireAt(10);
    expect(queue.fetch(9, { memberId: 'b' })).toEqual([
      [0, 0, 2],
      [3, 3, 2],
    ]);
    const refusal = expect.objectContaining({ code: ErrorCode.INVALID_RECORD_STATE });
    expect(() => queue.acknowledge(1, 3, [ACCEPT])).toThrow(refusal);
    queue.acknowledge(1, 2, [ACCEPT]);
  });

  it('come in ever smaller groups as they fail, then alone, and are then given up', () => {
    const queue = new Queue(batchesOf(8, 1), { deadLetterTopic: 'dlq.g' });
    const attempts = Array.from({ length: 6 }, () => {
      const [range] = queue.fetch();
      queue.expireAt(10);
      return range;
    });
    expect(attempts).toEqual([
      [0, 7, 1],
      [0, 7, 2],
      [0, 7, 3],
      [0, 3, 4],
      [0, 0, 5],
      [1, 1, 5],
    ]);
    expect(queue.inFlight.batches[0]).toMatchObject({
      lastOffset: 1,
      deliveryState: DeliveryState.ARCHIVING,
    });
  });

  it.each([1, 2, 3, 4, 5])('are stored alike in whatever order the writes arrive, seed %i', (seed) => {
    const random = seededRandom(seed);
    const queue = new Queue(batchesOf(7, 40), { deliveryCountLimit: 3 });
    const writes: Progress[] = [];
    const finished = new Set<number>();
    while (queue.inFlight.startOffset < 280) {
      for (const [first, last, count] of queue.fetch(1 + randomBelow(random, 20), { isStrict: seed > 3 })) {
        for (let offset = first; offset <= last; offset++) {
          expect(finished.has(offset)).toBe(false);
          const type = [ACCEPT, ACCEPT, REJECT, RELEASE, RELEASE][randomBelow(random, 5)];
          queue.acknowledge(offset, offset, [type]);
          if (type !== RELEASE || count === 3) finished.add(offset);
        }
        writes.push(toStored(queue.inFlight));
      }
    }
    expect(finished.size).toBe(280);
    writes.forEach((latest, index) => {
      const late = writes[randomBelow(random, index + 1)];
      expect([merge(latest, late), merge(late, latest)]).toEqual([latest, latest]);
    });
  });
});
