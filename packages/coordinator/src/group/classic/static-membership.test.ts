import { ErrorCode } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { Harness, offering, REBALANCE_MS, SESSION_MS } from '../../test-support/harness.ts';

const a = { groupInstanceId: 'a', acceptsMemberIdRequired: true };
const b = { groupInstanceId: 'b', acceptsMemberIdRequired: true };

describe('a static member', () => {
  it('takes over its assignment after a restart, with no rebalance, and fences its predecessor', async () => {
    const harness = new Harness();
    const [other, before] = await harness.form(a, b);
    const after = await harness.join(b);
    expect(after.generationId).toBe(before.generationId);
    expect(String((await harness.sync(after, b)).assignment)).toBe(`for ${before.memberId}`);
    expect(await harness.heartbeat(other, a)).toBe(ErrorCode.NONE);

    harness.failOver();
    expect(await harness.heartbeat(after, b)).toBe(ErrorCode.NONE);
    expect(await harness.heartbeat(before, b)).toBe(ErrorCode.FENCED_INSTANCE_ID);
    expect(await harness.commit(1, { member: before, ...b })).toBe(ErrorCode.FENCED_INSTANCE_ID);
    expect(await harness.join({ ...b, memberId: before.memberId })).toMatchObject({
      errorCode: ErrorCode.FENCED_INSTANCE_ID,
    });
  });

  it('is not asked to assign when it returns as the leader, but leads the next generation', async () => {
    const harness = new Harness();
    const [before] = await harness.form(a);
    const after = await harness.join(a);
    expect(after).toMatchObject({ leader: before.memberId, members: [] });
    expect(await harness.join({ ...a, memberId: after.memberId })).toMatchObject({
      generationId: 2,
      leader: after.memberId,
    });
  });

  it('is told that it still leads, and whom, if it can be told to skip the assignment', async () => {
    const harness = new Harness();
    const [before] = await harness.form(a, b);
    const follower = await harness.join({ ...b, acceptsSkipAssignment: true });
    expect(follower).toMatchObject({ leader: before.memberId, skipAssignment: false, members: [] });
    const after = await harness.join({ ...a, acceptsSkipAssignment: true });
    expect(after).toMatchObject({
      generationId: before.generationId,
      leader: after.memberId,
      skipAssignment: true,
    });
    expect(after.members).toHaveLength(2);
    expect(String((await harness.sync(after, { assignments: [] })).assignment)).toBe(
      `for ${before.memberId}`,
    );
  });

  it('causes a rebalance if its return changes the assignor', async () => {
    const harness = new Harness();
    await harness.form({ ...a, protocols: offering('range', 'sticky') });
    expect(await harness.join({ ...a, protocols: offering('sticky') })).toMatchObject({
      generationId: 2,
      protocolName: 'sticky',
    });
  });

  it("fences its predecessor's held request", async () => {
    const harness = new Harness();
    await harness.form(a);
    const held = harness.join(b);
    void harness.join(b);
    expect(await held).toMatchObject({ errorCode: ErrorCode.FENCED_INSTANCE_ID });
  });

  it('stays through a rebalance that it misses, until its session ends', async () => {
    const harness = new Harness();
    const [absent] = await harness.form({ ...a, sessionTimeoutMs: REBALANCE_MS + SESSION_MS });
    const joining = harness.join();
    await harness.advance(REBALANCE_MS);
    const leader = await joining;
    expect(leader.members.map(({ memberId }) => memberId)).toEqual([absent.memberId, leader.memberId]);
    await harness.sync(leader);
    await harness.advance(SESSION_MS, leader);
    expect((await harness.describe()).members).toMatchObject([{ memberId: leader.memberId }]);
  });

  it('keeps a rebalance open while nobody else is left', async () => {
    const harness = new Harness();
    const [, leaver] = await harness.form({ ...a, sessionTimeoutMs: 3 * REBALANCE_MS }, {});
    await harness.leave(leaver.memberId);
    await harness.advance(2 * REBALANCE_MS);
    expect(await harness.state()).toBe('PreparingRebalance');
    await harness.advance(REBALANCE_MS);
    expect(await harness.state()).toBe('Empty');
  });

  it('can be removed by its instance id alone', async () => {
    const harness = new Harness();
    await harness.form(a);
    expect(await harness.leave('', 'b')).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect(await harness.leave('another', 'a')).toBe(ErrorCode.FENCED_INSTANCE_ID);
    expect(await harness.leave('', 'a')).toBe(ErrorCode.NONE);
    expect(await harness.state()).toBe('Empty');
  });

  it('is told to retry if its return cannot be stored', async () => {
    const harness = new Harness();
    const [before] = await harness.form(a);
    harness.partition.appendError = ErrorCode.NOT_ENOUGH_REPLICAS;
    expect(await harness.join(a)).toEqual({ errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE });
    harness.partition.appendError = undefined;
    expect(String((await harness.sync(await harness.join(a))).assignment)).toBe(`for ${before.memberId}`);
  });
});
