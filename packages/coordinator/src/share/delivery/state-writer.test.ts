import { deferred, ManualClock } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { describe, expect, it, vi } from 'vitest';
import { StateWriter } from './state-writer.ts';

function setUp() {
  const clock = new ManualClock();
  const firstWrite = deferred();
  const write = vi.fn(() => firstWrite.promise);
  const writer = new StateWriter({ clock, write, onStored: vi.fn(), onRefused: vi.fn() });
  return { clock, firstWrite, write, writer };
}

describe("the writer of a share partition's state", () => {
  it('puts all that changes during one write into the next', async () => {
    const { clock, firstWrite, write, writer } = setUp();
    const first = writer.store();
    await clock.advance(0);
    const later = [writer.store(), writer.store()];
    firstWrite.resolve();
    expect(await Promise.all([first, ...later])).toEqual([0, 0, 0]);
    expect(write).toHaveBeenCalledTimes(2);
  });

  it('confirms no write that ends after it was closed, which a successor may not have read', async () => {
    const { clock, firstWrite, writer } = setUp();
    const stored = writer.store();
    await clock.advance(0);
    writer.close(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    firstWrite.resolve();
    expect(await stored).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  });
});
