import { createNodeMetrics } from '@odradek/platform';
import { expect, test } from 'vitest';
import { respondToHttp } from './http-routes.ts';

const metrics = createNodeMetrics();
for (const [label, value] of [
  ['topic', 'orders'],
  ['user', 'orders-app'],
  ['listener', 'SSL'],
])
  metrics.gauge({ name: `by_${label}`, help: label, labelNames: [label] }, () => [
    { labels: { [label]: value }, value: 1 },
  ]);
const broker = {
  readiness: { findObstacle: async () => undefined },
  summarize: () => ({}),
  describe: () => ({ topic: 'orders' }),
};

test.each([
  [false, undefined, undefined, ['names', 'names']],
  [false, undefined, 'any', ['names', 'names']],
  [false, 'right', undefined, [401, 'no names']],
  [true, undefined, undefined, [401, 'no names']],
  [true, undefined, 'undefined', [401, 401]],
  [true, 'right', undefined, [401, 'no names']],
  [true, 'right', 'wrong', [401, 401]],
  [true, 'right', 'right', ['names', 'names']],
])(
  'secured: %s, http.token: %s, shown: %s; /state and /metrics give %j',
  async (isSecured, token, shown, expected) => {
    const get = async (path: string) => {
      const { status, body } = await respondToHttp(
        { path, token: shown },
        { isSecured, token },
        metrics,
        broker,
      );
      if (status !== 200) return status;
      if (path === '/metrics') expect(body).toContain('\nby_listener{listener="SSL"} 1\n');
      return body.includes('orders') ? 'names' : 'no names';
    };
    expect([await get('/state'), await get('/metrics')]).toEqual(expected);
    for (const path of ['/live', '/ready', '/state/summary']) expect(await get(path)).toBe('no names');
  },
);
