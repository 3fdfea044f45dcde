import fc from 'fast-check';
import { expect, it } from 'vitest';
import { assignTasks } from './sticky-assignor.ts';
import { taskKey } from './tasks.ts';

const tasksOf = (...counts: number[]) =>
  counts.flatMap((count, index) =>
    Array.from({ length: count }, (_, partition) => ({
      key: taskKey(String(index), partition),
      partition,
      isStateful: index % 2 === 0,
    })),
  );
const candidate = (id: string, fields = {}) => ({
  id,
  processId: id,
  active: [],
  standby: [],
  offsets: new Map(),
  ...fields,
});
const listed = (targets) =>
  Object.fromEntries(
    Array.from(targets, ([id, { active, standby }]) => [id, [[...active].sort(), [...standby].sort()]]),
  );

const rounds = fc.array(
  fc.record({
    ids: fc.uniqueArray(fc.nat(11), { minLength: 1, maxLength: 9 }),
    counts: fc.array(fc.nat(7), { maxLength: 4 }),
    replicas: fc.nat(2),
  }),
  { minLength: 1, maxLength: 5 },
);

it('runs each task once, copies it to other processes, and moves no more than balance needs', () => {
  fc.assert(
    fc.property(rounds, (history) => {
      let targets = new Map();
      for (const { ids, counts, replicas } of history) {
        const tasks = tasksOf(...counts);
        const members = ids.map((id) =>
          candidate(`m${id}`, { processId: `p${id % 4}`, ...targets.get(`m${id}`) }),
        );
        targets = assignTasks(members, tasks, replicas);
        const processCount = new Set(members.map(({ processId }) => processId)).size;
        for (const { key, isStateful } of tasks) {
          const holders = (role) =>
            members.filter(({ id }) => targets.get(id)[role].has(key)).map(({ processId }) => processId);
          expect(holders('active')).toHaveLength(1);
          expect(holders('standby')).toHaveLength(isStateful ? Math.min(replicas, processCount - 1) : 0);
          expect(new Set([...holders('active'), ...holders('standby')]).size).toBe(
            1 + holders('standby').length,
          );
        }
        const loads = members.map(({ id }) => targets.get(id).active.size);
        expect(Math.max(...loads) - Math.min(...loads)).toBeLessThanOrEqual(1);

        const keys = new Set(tasks.map(({ key }) => key));
        const had = members.map(({ active }) => [...active].filter((key) => keys.has(key)).length);
        const share = Math.floor(tasks.length / members.length);
        const mayStay =
          had.reduce((sum, count) => sum + Math.min(count, share), 0) +
          Math.min(tasks.length % members.length, had.filter((count) => count > share).length);
        expect(
          members.flatMap(({ id, active }) => [...active].filter((key) => targets.get(id).active.has(key))),
        ).toHaveLength(mayStay);
      }
    }),
    { numRuns: 150 },
  );
});

it('gives a task with no owner to its standby, or else to whoever has most of its state', () => {
  const offsets = (offset: number) => ({ offsets: new Map([['0:0', offset]]) });
  const members = [candidate('a'), candidate('b', offsets(5)), candidate('c', offsets(9))];
  expect(listed(assignTasks(members, tasksOf(1), 1))).toEqual({
    a: [[], []],
    b: [[], ['0:0']],
    c: [['0:0'], []],
  });
  expect(listed(assignTasks([...members, candidate('d', { standby: ['0:0'] })], tasksOf(1), 0)).d).toEqual([
    ['0:0'],
    [],
  ]);
});

it('spreads few tasks over the processes, and not over the threads of one', () => {
  const members = ['a1', 'a2', 'b1', 'b2'].map((id) => candidate(id, { processId: id[0] }));
  expect(listed(assignTasks(members, tasksOf(2), 0))).toMatchObject({ a1: [['0:0'], []], b1: [['0:1'], []] });
});
