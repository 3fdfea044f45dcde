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

it('does not make a cheap request wait for the line of costly ones, nor starve that line', () => {
  let nowMs = 0;
  const deferred = [];
  const turns = new TurnScheduler({ monotonicMs: () => nowMs, defer: (callback) => deferred.push(callback) });
  const served = [];
  const ask = (name, isCostly) => {
    const resume = () => {
      if (!turns.admit(resume, nowMs, isCostly)) return;
      served.push(name);
      nowMs += 3;
    };
    resume();
  };
  for (const name of 'ABCD') ask(name, true);
  for (const name of 'xy') ask(name, false);
  while (deferred.length > 0) deferred.shift()();
  expect(served.join('')).toBe('ABxCyD');
});

it('makes long requests wait after a vast one, for as long as it took', () => {
  const turns = new TurnScheduler({});
  turns.noteRequest(9999, 0, 300);
  expect(turns.restMsBefore(1e6, 300)).toBe(0);
  turns.noteRequest(100_000, 300, 800);
  expect([800, 1200, 1300].map((nowMs) => turns.restMsBefore(1e6, nowMs))).toEqual([500, 100, 0]);
  expect(turns.restMsBefore(1000, 800)).toBe(0);
});
