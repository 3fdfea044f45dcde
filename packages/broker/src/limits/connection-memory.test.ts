import { silentLogger, silentMetrics } from '@odradek/platform';
import { expect, it } from 'vitest';
import { BrokerConfig } from '../config/broker-config.ts';
import { createClientLimits } from './client-limits.ts';
import { ConnectionMemory } from './connection-memory.ts';

/** As over TLS, no write is done by the time that the budgets are settled. */
function chargeAfterAnswers(count: number, isReading: boolean): number {
  const platform = { clock: { monotonicMs: () => 0 }, logger: silentLogger, metrics: silentMetrics };
  const limits = createClientLimits(platform, new BrokerConfig([]));
  const socket = { unsentBytes: 0 };
  const memory = new ConnectionMemory(limits, socket, () => undefined);
  for (let sent = 0; sent < count; sent++) {
    if (isReading) socket.unsentBytes = 0;
    memory.noteWrite(1);
    socket.unsentBytes += 10;
    memory.settle(0);
  }
  return limits.responseBytes.used;
}

it('charges a client that reads only for its last answer', () => {
  expect(chargeAfterAnswers(100, true)).toBe(2048);
});

it('charges a client that does not read for every answer', () => {
  expect(chargeAfterAnswers(100, false)).toBe(100 * 2048);
});
