import { deferred } from '@odradek/platform';
import { buildBatch, ErrorCode, KafkaError } from '@odradek/protocol';
import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { LOAD_RETRY_MS, LOAD_WAIT_MS } from '../runtime/coordinator-runtime.ts';
import { COMMIT_TIMEOUT_MS, GROUP, Harness, REBALANCE_MS, SESSION_MS } from '../test-support/harness.ts';

describe('no answer outruns replication', () => {
  it('holds a commit, a read of it, and an assignment until the log is committed', async () => {
    const harness = new Harness();
    const member = await harness.join();
    harness.partition.isReplicating = false;
    const requests = [harness.sync(member), harness.commit(5, { member }), harness.committed()];
    for (const request of requests) expect(await harness.isHeld(request)).toBe(true);
    harness.partition.replicate();
    expect(await Promise.all(requests)).toMatchObject([{ protocolName: 'range' }, ErrorCode.NONE, 5]);
  });

  it('agrees with its successor about a commit that timed out and was replicated later', async () => {
    const harness = new Harness();
    harness.partition.isReplicating = false;
    const committing = harness.commit(5);
    await harness.advance(COMMIT_TIMEOUT_MS);
    expect(await committing).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    harness.partition.replicate();
    expect(await harness.committed()).toBe(5);
    harness.failOver();
    expect(await harness.committed()).toBe(5);
  });

  it.each([
    ['NOT_ENOUGH_REPLICAS', 'COORDINATOR_NOT_AVAILABLE'],
    ['NOT_LEADER_OR_FOLLOWER', 'NOT_COORDINATOR'],
    ['KAFKA_STORAGE_ERROR', 'NOT_COORDINATOR'],
  ])('answers a write refused with %s with %s, and keeps none of it', async (refusal, answer) => {
    const harness = new Harness();
    harness.partition.appendError = ErrorCode[refusal];
    expect(await harness.commit(5)).toBe(ErrorCode[answer]);
    expect(await harness.committed()).toBe(-1);
    expect(await harness.sync(await harness.join())).toEqual({ errorCode: ErrorCode[answer] });
    expect(await harness.state()).toBe('PreparingRebalance');
  });
});

describe('a new coordinator', () => {
  it('keeps the generation and the assignments, and gives each member a whole session', async () => {
    const harness = new Harness();
    const [leader, follower] = await harness.form({}, {});
    const before = await harness.describe();
    await harness.advance(SESSION_MS - 1);
    harness.failOver();
    expect(await harness.describe()).toEqual(before);
    await harness.advance(SESSION_MS - 1);
    expect(await harness.commit(1, { member: follower })).toBe(ErrorCode.NONE);
    await harness.advance(1);
    expect(await harness.heartbeat(leader)).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect(await harness.heartbeat(follower)).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
  });

  it('is where the old one sends the requests that it held', async () => {
    const harness = new Harness();
    await harness.form();
    const joining = harness.join();
    expect(await harness.isHeld(joining)).toBe(true);
    harness.lead(true);
    expect(await harness.isHeld(joining), 'a new epoch of the same leader').toBe(true);
    harness.lead(false);
    expect(await joining).toMatchObject({ errorCode: ErrorCode.NOT_COORDINATOR });
    expect(await harness.committed()).toEqual({ errorCode: ErrorCode.NOT_COORDINATOR });
  });

  it('lets a request wait for a quick load, and never answers from half of one', async () => {
    const harness = new Harness();
    await harness.commit(5);
    const disk = deferred();
    harness.partition.diskGate = disk.promise;
    harness.failOver();
    const impatient = harness.committed();
    await harness.advance(LOAD_WAIT_MS);
    expect(await impatient).toEqual({ errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS });
    const waiting = harness.committed();
    disk.resolve();
    expect(await waiting).toBe(5);
  });

  it('abandons a load when the leadership moves on', async () => {
    const harness = new Harness();
    await harness.commit(5);
    harness.failOver();
    const waiting = harness.committed();
    const listing = harness.coordinator.listGroups();
    harness.lead(false);
    expect(await listing).toEqual([]);
    expect(await waiting).toEqual({ errorCode: ErrorCode.NOT_COORDINATOR });
  });

  it('tries again after a read that failed, with no new election', async () => {
    const harness = new Harness();
    await harness.commit(5);
    vi.spyOn(harness.partition.log, 'read').mockRejectedValueOnce(new Error('EMFILE'));
    harness.failOver();
    expect(await harness.committed()).toEqual({ errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE });
    await harness.advance(LOAD_RETRY_MS);
    expect(await harness.committed()).toBe(5);
  });

  it('goes on with a load when the log moves to another directory', async () => {
    const harness = new Harness();
    await harness.commit(5);
    const { partition } = harness;
    const moved = { ...partition.log };
    vi.spyOn(partition.log, 'read').mockImplementationOnce(async () => {
      partition.log = moved;
      throw new KafkaError(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    });
    harness.failOver();
    expect(await harness.committed()).toBe(5);
  });

  it('skips other kinds of record, and refuses to serve past a value that is too new', async () => {
    const harness = new Harness();
    await harness.commit(5);
    harness.partition.append(buildBatch([{ key: Buffer.of(0, 99), value: Buffer.of(0, 0) }]));
    harness.failOver();
    expect(await harness.committed()).toBe(5);
    harness.partition.append(buildBatch([{ key: harness.partition.records[0].key, value: Buffer.of(0, 5) }]));
    harness.failOver();
    expect(await harness.committed()).toEqual({ errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE });
  });
});

it('answers every request, and holds what a reload of the compacted log holds, whatever clients do', async () => {
  const actions = fc.tuple(
    fc.constantFrom(
      'join',
      'join',
      'static',
      'rejoin',
      'rejoin',
      'sync',
      'sync',
      'leave',
      'commit',
      'wait',
      'delete',
      'failOver',
    ),
    fc.nat(2),
  );
  const property = fc.asyncProperty(fc.array(actions, { maxLength: 40, size: 'max' }), async (script) => {
    const harness = new Harness();
    const members = [0, 1, 2].map(() => ({ memberId: '', generationId: -1 }));
    const requests = [];
    for (const [step, [action, index]] of script.entries()) {
      const member = members[index];
      const join = async (fields) => {
        const reply = await harness.join(fields);
        if (!reply.errorCode) members[index] = reply;
      };
      const act = {
        join: () => join({}),
        static: () => join({ groupInstanceId: `instance-${index}` }),
        rejoin: () => join({ memberId: member.memberId }),
        sync: () => harness.sync(member),
        leave: () => harness.leave(member.memberId),
        commit: () => harness.commit(step, { member }),
        wait: () => harness.advance(SESSION_MS, member),
        delete: () => harness.ask((shard) => shard.deleteGroup(GROUP)),
        failOver: () => harness.failOver(),
      }[action];
      requests.push(action === 'wait' ? await act() : act());
      await harness.clock.advance(0);
      if ((await harness.state()) === 'Stable' && step % 2 === 0) await expectSameAfterReload(harness);
    }
    await harness.clock.advance(2 * REBALANCE_MS);
    expect(await harness.isHeld(Promise.all(requests))).toBe(false);
    expect(['Empty', 'Dead']).toContain(await harness.state());
    await expectSameAfterReload(harness);
  });
  await fc.assert(property, { numRuns: 200 });
});

async function expectSameAfterReload(harness: Harness) {
  const successor = new Harness();
  const { records } = harness.partition;
  const latest = records.filter(
    ({ key }, index) => !records.slice(index + 1).some((later) => later.key.equals(key)),
  );
  for (const { key, value } of latest) successor.partition.append(buildBatch([{ key, value }]));
  successor.failOver();
  expect(await successor.describe()).toEqual(await harness.describe());
  expect(await successor.committed()).toBe(await harness.committed());
}
