import { describe, expect, test } from 'vitest';
import type { Membership } from '../observe/zookeeper-watcher.ts';
import { EXIT_PATIENCE_MS, STEP_PATIENCE_MS, Timeline } from './timeline.ts';

const SESSION_MS = 6000;
const broker = (id: number, epoch = id * 10) => ({ id, epoch, sessionTimeoutMs: SESSION_MS });
const ALL = [broker(1), broker(2), broker(3)];
const SURVIVORS = ALL.slice(1);

function membership(atMs: number, registrations: object[], liveBrokers: object[], controllerId?: number) {
  const claim = controllerId && {
    brokerId: controllerId,
    brokerEpoch: controllerId * 10,
    controllerEpoch: 2,
  };
  return { atMs, registrations, liveBrokers, claim, metadataVersion: 7 } as unknown as Membership;
}

function healthy({ controllerId = 1, loadLeaderIds = [1, 2, 3] as number[] | null } = {}) {
  const timeline = new Timeline(() => loadLeaderIds ?? undefined);
  timeline.onMembership(membership(0, ALL, ALL, controllerId));
  return timeline;
}

const write = (atMs: number, formerLeaderId = 1) => ({
  attemptAtMs: atMs - 1,
  atMs,
  formerLeaderId,
  leaderId: 2,
  partition: 'load-0',
});
const steps = (timeline: Timeline, index = 0) =>
  timeline.failovers[index].steps.map(({ elapsedMs, status }) => elapsedMs ?? status);
const detail = (timeline: Timeline, name: string) =>
  timeline.failovers[0].steps.find((step) => step.name === name)?.detail;

describe('Timeline', () => {
  test('times each step from the close of a killed controller’s connection', () => {
    const timeline = healthy();
    expect(timeline.failovers).toEqual([]);
    timeline.onGone(broker(1), 1000);
    expect(steps(timeline)).toEqual([0, 'pending', 'pending', 'pending', 'pending', 'pending']);
    timeline.onMembership(membership(1004, SURVIVORS, ALL));
    timeline.onMembership(membership(1009.26, SURVIVORS, ALL, 2));
    timeline.onMembership(membership(1015, SURVIVORS, SURVIVORS, 2));
    timeline.onCache(2, SURVIVORS, 1016);
    timeline.onCache(3, ALL, 1017);
    expect(timeline.staleCacheIds).toEqual([3]);
    timeline.onCache(3, SURVIVORS, 1020);
    timeline.onWrite(write(1021, 3));
    timeline.onWrite(write(1025));
    timeline.onWrite(write(1030));
    expect(steps(timeline)).toEqual([0, 4, 9.3, 15, 20, 25]);
    expect(timeline.failovers).toMatchObject([{ wasController: true, startedAtMs: 1000, isComplete: true }]);
  });

  test('counts from the death even if that is confirmed late, and keeps a write that came first', () => {
    const timeline = healthy();
    timeline.onWrite(write(500));
    timeline.onWrite(write(1012));
    timeline.onMembership(membership(1010, SURVIVORS, SURVIVORS, 2));
    timeline.onGone(broker(1), 1000);
    expect(steps(timeline)).toEqual([0, 10, 10, 10, 'pending', 12]);
  });

  test.each([
    [null, 'The built-in load was not running'],
    [[2, 3], "It led none of the load's partitions"],
  ])('says which steps there will not be (load on %j)', (loadLeaderIds, reason) => {
    const timeline = healthy({ controllerId: 2, loadLeaderIds });
    timeline.onGone(broker(1), 1000);
    expect(steps(timeline)).toEqual([0, 'pending', 'not-needed', 'pending', 'pending', 'not-observed']);
    expect(detail(timeline, 'written')).toBe(reason);
  });

  test('never claims that a paused process has gone', () => {
    const timeline = healthy();
    timeline.onFault(1, 'pause', 1000);
    timeline.onMembership(membership(7000, SURVIVORS, ALL));
    timeline.onTime(7000 + EXIT_PATIENCE_MS);
    expect(steps(timeline).slice(0, 3)).toEqual(['not-observed', 6000, 'pending']);
    expect(timeline.failovers[0].origin).toBe('it was paused');
  });

  test('closes a pause that nobody noticed, and gives a later death its own entry', () => {
    const timeline = healthy();
    timeline.onFault(1, 'pause', 1000);
    timeline.onFaultEnded(1);
    timeline.onGone(broker(1), 5000);
    expect(steps(timeline, 1)).toEqual(Array(6).fill('not-needed'));
    expect(timeline.failovers[0]).toMatchObject({ startedAtMs: 5000, isComplete: false });
  });

  test('follows a controlled shutdown, in which the write comes first and the exit last', () => {
    const timeline = healthy({ controllerId: 2 });
    timeline.onMembership(membership(1000, ALL, [{ ...broker(1), isShuttingDown: true }, ...SURVIVORS], 2));
    timeline.onWrite(write(1010));
    timeline.onMembership(membership(1050, SURVIVORS, SURVIVORS, 2));
    timeline.onGone(broker(1), 1060);
    expect(steps(timeline)).toEqual([60, 50, 'not-needed', 50, 'pending', 10]);
  });

  test('takes the first write that the same broker acknowledges after its return, however late', () => {
    const timeline = new Timeline(() => [1]);
    timeline.onMembership(membership(0, [broker(1)], [broker(1)], 1));
    const own = (attemptAtMs: number, atMs: number) => ({ ...write(atMs), leaderId: 1, attemptAtMs });
    timeline.onGone(broker(1), 1000);
    expect(timeline.onWrite(own(999, 1001))).toBe(false);
    timeline.onMembership(membership(7000, [], [broker(1)]));
    timeline.onTime(600_000);
    const returned = [broker(1, 99)];
    timeline.onMembership(membership(600_100, returned, returned));
    timeline.onTime(600_250);
    expect(timeline.onWrite(own(600_990, 601_000))).toBe(true);
    expect(steps(timeline)[5]).toBe(600_000);
    expect(detail(timeline, 'written')).toBe('By broker 1, which leads load-0 again');
  });

  test('sees a bounce between two looks', () => {
    const timeline = healthy({ controllerId: 2 });
    const bounced = [broker(1, 99), ...SURVIVORS];
    timeline.onMembership(membership(1000, bounced, bounced, 2));
    for (const id of [1, 2, 3]) timeline.onCache(id, bounced, 1000 + id);
    expect(steps(timeline)).toEqual(['pending', 0, 'not-needed', 0, 3, 'pending']);
  });

  test('gives up on overdue steps, and names the cache that stayed stale', () => {
    const timeline = healthy();
    timeline.onGone(broker(1), 1000);
    timeline.onMembership(membership(1010, SURVIVORS, SURVIVORS, 2));
    timeline.onCache(2, SURVIVORS, 1012);
    timeline.onTime(1009 + STEP_PATIENCE_MS);
    expect(timeline.failovers[0].isComplete).toBe(false);
    timeline.onTime(1010 + STEP_PATIENCE_MS);
    expect(steps(timeline)).toEqual([0, 10, 10, 10, 'not-observed', 'not-observed']);
    expect(detail(timeline, 'cached')).toMatch(/broker 3$/);
    expect(timeline.staleCacheIds).toEqual([]);
  });

  test('waits out the session before it gives up on a death being noticed', () => {
    const timeline = healthy();
    timeline.onGone(broker(1), 0);
    timeline.onTime(STEP_PATIENCE_MS);
    expect(steps(timeline)[1]).toBe('pending');
    timeline.onTime(SESSION_MS + STEP_PATIENCE_MS);
    expect(steps(timeline)).toEqual([0, ...Array(5).fill('not-observed')]);
  });

  test('keeps overlapping failovers apart, and does not wait for a dead broker’s cache', () => {
    const timeline = healthy({ controllerId: 3 });
    timeline.onMembership(membership(1000, SURVIVORS, SURVIVORS, 3));
    timeline.onMembership(membership(1005, [broker(3)], SURVIVORS, 3));
    timeline.onCache(3, SURVIVORS, 1008);
    expect(steps(timeline, 1).slice(3, 5)).toEqual([0, 8]);
    expect(steps(timeline, 0).slice(3, 5)).toEqual(['pending', 'pending']);
  });

  test('keeps the last twenty', () => {
    const timeline = healthy();
    for (let epoch = 100; epoch < 130; epoch++)
      timeline.onMembership(membership(epoch, [broker(1, epoch), ...SURVIVORS], ALL, 2));
    expect(timeline.failovers.map(({ id }) => id)).toEqual(
      Array.from({ length: 20 }, (_, index) => 30 - index),
    );
  });
});
