import { expect, it } from 'vitest';
import { TurnScheduler } from './turn-scheduler.ts';

it('ends a turn after a bounded time, and serves the waiting connections in rotation', () => {
  let nowMs = 0;
  const deferred = [];
  const turns = new TurnScheduler({ monotonicMs: () => nowMs, defer: (callback) => deferred.push(callback) });
  const served = [];
  const busyConnection = (name) =>
    function resume() {
      while (turns.admit(resume, nowMs)) {
        served.push(name);
        nowMs += 1.5;
      }
    };
  for (const name of ['a', 'b', 'c']) busyConnection(name)();
  for (let turn = 0; turn < 3; turn++) {
    served.push('|');
    deferred.shift()();
  }
  expect(served.join('')).toBe('aa|aa|bb|cc');
});
