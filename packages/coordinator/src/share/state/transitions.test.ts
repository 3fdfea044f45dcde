import { ErrorCode } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { nextState } from './transitions.ts';

const STORED = { stateEpoch: 7, leaderEpoch: 3, logEpoch: 3, startOffset: 10, batches: [] };
const write = (fields: object) => ({ kind: 'write', ...STORED, startOffset: 20, ...fields });

describe("a share partition's state", () => {
  it.each([
    ['a write of a deposed leader', write({ leaderEpoch: 2 }), 'FENCED_LEADER_EPOCH'],
    ['a read of a deposed leader', { kind: 'read', leaderEpoch: 2 }, 'FENCED_LEADER_EPOCH'],
    ['a write from before a reset', write({ stateEpoch: 6 }), 'FENCED_STATE_EPOCH'],
    ['a truncation by a deposed leader', write({ kind: 'truncate', leaderEpoch: 2 }), 'FENCED_LEADER_EPOCH'],
    ['a truncation from before a reset', write({ kind: 'truncate', stateEpoch: 6 }), 'FENCED_STATE_EPOCH'],
    ['a reset that comes late', { kind: 'initialize', stateEpoch: 6 }, 'FENCED_STATE_EPOCH'],
    ['a deletion that comes late', { kind: 'delete', stateEpoch: 6 }, 'FENCED_STATE_EPOCH'],
  ])('refuses %s', (_, operation, error) => {
    expect(() => nextState(STORED, operation)).toThrow(expect.objectContaining({ code: ErrorCode[error] }));
  });

  it('is not brought back by a write after its deletion', () => {
    expect(() => nextState(undefined, write({}))).toThrow('GROUP_ID_NOT_FOUND');
  });

  it('is reset once by a reset that comes twice', () => {
    const reset = { kind: 'initialize', stateEpoch: 8, startOffset: 0 };
    const written = nextState(nextState(STORED, reset), write({ stateEpoch: 8 }));
    expect(nextState(written, reset)).toMatchObject({ startOffset: 20 });
  });

  it('is truncated once by a truncation that comes twice', () => {
    const accepted = (firstOffset: number, lastOffset: number) => ({
      firstOffset,
      lastOffset,
      deliveryState: 2,
      deliveryCount: 1,
    });
    const truncation = { kind: 'truncate', stateEpoch: 7, leaderEpoch: 4, logEpoch: 3, endOffset: 13 };
    const kept = nextState({ ...STORED, batches: [accepted(11, 14), accepted(16, 17)] }, truncation);
    expect(kept).toMatchObject({ startOffset: 10, batches: [accepted(11, 12)] });
    const written = nextState(kept, write({ leaderEpoch: 4, logEpoch: 4 }));
    expect(nextState(written, truncation)).toMatchObject({ startOffset: 20 });
  });

  it('takes its start from the first leader that offers one', () => {
    const read = (startOffset: number) => ({ kind: 'read', leaderEpoch: 4, startOffset });
    const started = nextState({ ...STORED, startOffset: -1 }, read(5));
    expect(nextState(started, read(9))).toMatchObject({ startOffset: 5, leaderEpoch: 4 });
  });
});
