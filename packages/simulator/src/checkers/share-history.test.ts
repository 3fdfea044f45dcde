import { describe, expect, it } from 'vitest';
import { ShareHistory } from './share-history.ts';

const LOG = ['a', 'b', 'a'].map((key, offset) => ({ offset, key, value: `value ${offset}` }));

function accepting(...offsets: number[]) {
  const history = new ShareHistory('queue-0', 4);
  for (const offset of offsets) {
    history.observeDelivery(LOG[offset], 1, 0);
    history.observeVerdict(offset, 'accepted', 10);
  }
  return history;
}

describe("the checker of a share group's deliveries", () => {
  it('excuses a skipped record only where compaction could have removed it', () => {
    expect(() => accepting(1, 2).observeFinalLog(LOG, true)).not.toThrow();
    expect(() => accepting(1, 2).observeFinalLog(LOG, false)).toThrow('has lost offset 0');
    expect(() => accepting(0, 2).observeFinalLog(LOG, true)).toThrow('has lost offset 1');
    expect(() => accepting(0, 1).observeFinalLog(LOG, true)).toThrow('has lost offset 2');
  });

  it('lets a settled record come only to a fetch that began before the confirmation', () => {
    expect(() => accepting(0).observeDelivery(LOG[0], 2, 9)).not.toThrow();
    expect(() => accepting(0).observeDelivery(LOG[0], 2, 10)).toThrow('is delivered again');
  });
});
