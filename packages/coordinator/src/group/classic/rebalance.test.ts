import { ErrorCode } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { Harness, offering, REBALANCE_MS, SESSION_MS, subscription } from '../../test-support/harness.ts';
import { MAX_GROUP_METADATA_BYTES } from './admission.ts';

describe('forming a group', () => {
  it('answers the first member at once, and tells only the leader who the members are', async () => {
    const harness = new Harness();
    const first = await harness.join();
    expect(first).toMatchObject({ generationId: 1, leader: first.memberId, protocolName: 'range' });

    const joining = harness.join();
    expect(await harness.isHeld(joining)).toBe(true);
    expect(await harness.heartbeat(first)).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    const leader = await harness.join({ memberId: first.memberId });
    const follower = await joining;
    expect(leader.members.map(({ memberId }) => memberId)).toEqual([first.memberId, follower.memberId]);
    expect(follower).toMatchObject({ generationId: 2, leader: first.memberId, members: [] });

    const syncing = harness.sync(follower);
    expect(await harness.isHeld(syncing)).toBe(true);
    await harness.sync(leader);
    expect(String((await syncing).assignment)).toBe(`for ${follower.memberId}`);
    expect(await harness.state()).toBe('Stable');
  });

  it('extends the initial delay with each newcomer, but not past the rebalance timeout', async () => {
    const harness = new Harness({ initialRebalanceDelayMs: 3000 });
    const joins = [];
    for (let elapsedMs = 0; elapsedMs < REBALANCE_MS; elapsedMs += 2000) {
      joins.push(harness.join());
      expect(await harness.isHeld(joins[0])).toBe(true);
      await harness.advance(2000);
    }
    expect(await joins[0]).toMatchObject({ generationId: 1, members: { length: 15 } });
  });

  it('ends the initial delay when nobody else comes', async () => {
    const harness = new Harness({ initialRebalanceDelayMs: 3000 });
    const joining = harness.join();
    await harness.advance(2999);
    expect(await harness.isHeld(joining)).toBe(true);
    await harness.advance(1);
    expect(await harness.isHeld(joining)).toBe(false);
  });

  it('hands out a member id first, to clients that can take one, and forgets it if it goes unused', async () => {
    const harness = new Harness();
    const { errorCode, memberId } = await harness.join({ acceptsMemberIdRequired: true });
    expect(errorCode).toBe(ErrorCode.MEMBER_ID_REQUIRED);
    expect(memberId).toMatch(/^client-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
    await harness.advance(SESSION_MS);
    expect(await harness.state()).toBe('Dead');
    expect(await harness.join({ memberId })).toMatchObject({ errorCode: ErrorCode.UNKNOWN_MEMBER_ID });
  });

  it('waits for a member that has been handed an id', async () => {
    const harness = new Harness();
    const { memberId } = await harness.join({ acceptsMemberIdRequired: true });
    const other = harness.join();
    expect(await harness.isHeld(other)).toBe(true);
    expect(await harness.join({ memberId })).toMatchObject({ generationId: 1, memberId });
    expect((await other).members).toHaveLength(2);
  });

  it('elects the most preferred assignor among those that all members have', async () => {
    const offers = [
      ['sticky', 'range', 'roundrobin'],
      ['roundrobin', 'range'],
      ['sticky', 'roundrobin', 'range'],
    ];
    const [leader] = await new Harness().form(...offers.map((names) => ({ protocols: offering(...names) })));
    expect(leader.protocolName).toBe('roundrobin');
  });
});

describe('rejoining', () => {
  it('repeats the reply to a follower with nothing new, and rebalances for a leader or a new subscription', async () => {
    const harness = new Harness();
    const [leader, follower] = await harness.form({}, {});
    expect(await harness.join({ memberId: follower.memberId })).toEqual(follower);
    expect(await harness.state()).toBe('Stable');

    const protocols = [{ name: 'range', metadata: subscription('refunds') }];
    const changed = harness.join({ memberId: follower.memberId, protocols });
    expect(await harness.state()).toBe('PreparingRebalance');
    const next = await harness.join({ memberId: leader.memberId });
    await Promise.all([harness.sync(next), harness.sync(await changed)]);

    void harness.join({ memberId: leader.memberId });
    expect(await harness.state()).toBe('PreparingRebalance');
  });

  it('answers a held request that the member has sent again', async () => {
    const harness = new Harness();
    const [leader] = await harness.form({}, {});
    const abandoned = harness.join({ memberId: leader.memberId });
    void harness.join({ memberId: leader.memberId });
    expect(await abandoned).toMatchObject({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS });
  });

  it('sends members that await an assignment back to joining when another arrives', async () => {
    const harness = new Harness({ initialRebalanceDelayMs: 1 });
    const joins = [harness.join(), harness.join()];
    await harness.advance(1);
    const syncing = harness.sync(await joins[1]);
    void harness.join();
    expect(await syncing).toEqual({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS });
    expect(await harness.sync(await joins[0])).toEqual({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS });
  });

  it('shows whom a rebalance awaits', async () => {
    const harness = new Harness();
    const [leader, follower] = await harness.form({}, {});
    const expectAwaited = async (memberId: string) => {
      const { members } = await harness.describe();
      expect(members.filter(({ memberMetadata }) => memberMetadata.length === 0)).toMatchObject([
        { memberId },
      ]);
      expect(harness.coordinator.describe().groups[0].awaitedMembers).toEqual([memberId]);
    };
    void harness.join({ memberId: leader.memberId });
    await expectAwaited(follower.memberId);
    await harness.join({ memberId: follower.memberId });
    await expectAwaited(leader.memberId);
  });
});

describe('losing members', () => {
  it('removes a member whose session ends, and empties the group with the last', async () => {
    const harness = new Harness();
    const [leader, follower] = await harness.form({}, {});
    await harness.advance(SESSION_MS - 1, follower);
    expect(await harness.state()).toBe('Stable');
    await harness.advance(1);
    expect(await harness.heartbeat(leader)).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect(await harness.join({ memberId: follower.memberId })).toMatchObject({ leader: follower.memberId });
    await harness.advance(SESSION_MS);
    expect(await harness.describe()).toMatchObject({ groupState: 'Empty', members: [] });
  });

  it('removes a live member that does not rejoin in time, and never one whose request is held', async () => {
    const harness = new Harness();
    const [slow] = await harness.form();
    const joining = harness.join();
    await harness.advance(REBALANCE_MS - 1, slow);
    expect(await harness.isHeld(joining)).toBe(true);
    await harness.advance(1);
    expect((await joining).members).toHaveLength(1);
    expect(await harness.heartbeat(slow)).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
  });

  it('removes a live leader that never assigns', async () => {
    const harness = new Harness();
    const leader = await harness.join();
    await harness.advance(REBALANCE_MS, leader);
    expect(await harness.state()).toBe('Empty');
  });

  it('ends a rebalance when the member that it awaits leaves', async () => {
    const harness = new Harness();
    const [leader, follower] = await harness.form({}, {});
    const joining = harness.join({ memberId: leader.memberId });
    expect(await harness.leave(follower.memberId)).toBe(ErrorCode.NONE);
    expect((await joining).members).toHaveLength(1);
  });
});

describe('a refused request changes nothing', () => {
  const stale = (member) => ({ ...member, generationId: member.generationId - 1 });
  const stranger = (member) => ({ ...member, memberId: 'stranger' });
  const huge = [{ name: 'range', metadata: Buffer.alloc(MAX_GROUP_METADATA_BYTES) }];

  it.each([
    ['a short session', 'INVALID_SESSION_TIMEOUT', (h) => h.join({ sessionTimeoutMs: 5999 })],
    ['a long session', 'INVALID_SESSION_TIMEOUT', (h) => h.join({ sessionTimeoutMs: 2 ** 31 - 1 })],
    ['another protocol type', 'INCONSISTENT_GROUP_PROTOCOL', (h) => h.join({ protocolType: 'connect' })],
    ['no common assignor', 'INCONSISTENT_GROUP_PROTOCOL', (h) => h.join({ protocols: offering('sticky') })],
    ['too much metadata', 'GROUP_MAX_SIZE_REACHED', (h) => h.join({ protocols: huge })],
    ["a stranger's join", 'UNKNOWN_MEMBER_ID', (h) => h.join({ memberId: 'stranger' })],
    ["a stranger's sync", 'UNKNOWN_MEMBER_ID', (h, member) => h.sync(stranger(member))],
    ["a stranger's heartbeat", 'UNKNOWN_MEMBER_ID', (h, member) => h.heartbeat(stranger(member))],
    ["a stranger's leave", 'UNKNOWN_MEMBER_ID', (h) => h.leave('stranger')],
    ["a stranger's commit", 'UNKNOWN_MEMBER_ID', (h, member) => h.commit(1, { member: stranger(member) })],
    ["an outsider's commit", 'UNKNOWN_MEMBER_ID', (h) => h.commit(1)],
    ['a stale sync', 'ILLEGAL_GENERATION', (h, member) => h.sync(stale(member))],
    ['a stale heartbeat', 'ILLEGAL_GENERATION', (h, member) => h.heartbeat(stale(member))],
    ['a stale commit', 'ILLEGAL_GENERATION', (h, member) => h.commit(1, { member: stale(member) })],
    [
      'a sync for another assignor',
      'INCONSISTENT_GROUP_PROTOCOL',
      (h, member) => h.sync(member, { protocolName: 'x' }),
    ],
    [
      'long commit metadata',
      'OFFSET_METADATA_TOO_LARGE',
      (h, member) => h.commit(1, { member, metadata: 'x'.repeat(17) }),
    ],
    [
      'a commit past the partitions',
      'UNKNOWN_TOPIC_OR_PARTITION',
      (h, member) => h.commit(1, { member, partitionIndex: 2 }),
    ],
    ['deleting it while in use', 'NON_EMPTY_GROUP', (h) => h.ask((shard) => shard.deleteGroup('g'))],
  ])('%s: %s', async (_what, error, request) => {
    const harness = new Harness();
    const [member] = await harness.form({}, {});
    const observe = async () => [
      await harness.describe(),
      harness.coordinator.describe(),
      harness.partition.records,
    ];
    const before = await observe();
    const answer = await request(harness, member);
    expect(answer.errorCode ?? answer).toBe(ErrorCode[error]);
    expect(await observe()).toEqual(before);
  });

  it('leaves no group behind', async () => {
    const harness = new Harness();
    expect(await harness.join({ protocols: [] })).toMatchObject({
      errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
    });
    expect(await harness.commit(1, { member: { memberId: 'm', generationId: 1 } })).toBe(
      ErrorCode.ILLEGAL_GENERATION,
    );
    expect(await harness.leave('m')).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect(await harness.coordinator.listGroups()).toEqual([]);
  });

  it('counts ids that were handed out towards the size of the group', async () => {
    const harness = new Harness({ maxGroupSize: 2 });
    const [member] = await harness.form();
    const { memberId } = await harness.join({ acceptsMemberIdRequired: true });
    expect(await harness.join()).toEqual({ errorCode: ErrorCode.GROUP_MAX_SIZE_REACHED, memberId: '' });
    const [, leader] = await Promise.all([
      harness.join({ memberId }),
      harness.join({ memberId: member.memberId }),
    ]);
    expect(leader.members).toHaveLength(2);
  });
});
