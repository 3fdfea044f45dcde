import { ManualClock, silentLogger } from '@odradek/platform';
import { expect, it } from 'vitest';
import { BrokerConfig } from '../config/broker-config.ts';
import { ConnectionQuotas } from './connection-quotas.ts';
import { UnauthenticatedConnections } from './unauthenticated-connections.ts';

const configOf = (values) => new BrokerConfig([{ source: 0, values }]);

function quotasOf(values, openFiles = Infinity) {
  const clock = new ManualClock();
  const warnings = [];
  const logger = { ...silentLogger, warn: (message) => warnings.push(message) };
  const quotas = new ConnectionQuotas({ clock, logger }, configOf(values), openFiles);
  /** How many get in before the first refusal, and its limit. */
  const fill = (host) => {
    for (let count = 0; ; count++) {
      const refusal = quotas.admit(host);
      if (refusal) return [count, refusal.limit];
    }
  };
  return { clock, quotas, fill, warnings };
}

it('counts connections by address and in all', () => {
  const { quotas, fill } = quotasOf({ 'max.connections': '5', 'max.connections.per.ip': '3' });
  expect(fill('10.0.0.1')).toEqual([3, 'max.connections.per.ip']);
  expect(fill('10.0.0.2')).toEqual([2, 'max.connections']);
  quotas.release('10.0.0.1');
  expect(fill('10.0.0.2')).toEqual([1, 'max.connections']);
});

it('takes overrides for addresses, and warns once of a host name', () => {
  const { fill, warnings } = quotasOf({
    'max.connections.per.ip': '1',
    'max.connections.per.ip.overrides': 'localhost:2, 10.0.0.1:0,[fe80::1]:3,fe80::2:4,app.example:9',
  });
  const hosts = ['127.0.0.1', '10.0.0.1', 'fe80::1', 'fe80::2', '10.0.0.2'];
  expect(hosts.map((host) => fill(host)[0])).toEqual([2, 0, 3, 4, 1]);
  expect(warnings).toEqual([expect.stringContaining('app.example')]);
});

it("limits the rate, and an address's refusals take nothing from the others", async () => {
  const { clock, fill } = quotasOf({
    'max.connection.creation.rate': '5',
    'max.connection.creation.rate.per.ip': '3',
  });
  expect(fill('10.0.0.1')).toEqual([3, 'max.connection.creation.rate.per.ip']);
  expect(fill('10.0.0.2')).toEqual([2, 'max.connection.creation.rate']);
  await clock.advance(1000);
  expect(fill('10.0.0.1')[0]).toBe(3);
});

it('leaves files for the logs', () => {
  expect(quotasOf({}, 1024).fill('10.0.0.1')).toEqual([566, 'max.connections']);
});

it('drops the oldest stranger of the busiest address, and those past their deadline', async () => {
  const clock = new ManualClock();
  const strangers = new UnauthenticatedConnections(
    clock,
    configOf({ 'max.unauthenticated.connections': '4' }),
  );
  const dropped = [];
  const add = (name, clientHost) => {
    const connection = { clientHost, isAuthenticated: false, drop: (limit) => dropped.push([name, limit]) };
    strangers.add(connection);
    return connection;
  };
  const honest = add('honest', '10.0.0.1');
  const flood = ['a', 'b', 'c', 'd'].map((name) => add(name, '10.0.0.2'));
  expect(dropped.splice(0)).toEqual([['a', 'max.unauthenticated.connections']]);
  strangers.remove(honest);
  flood[1].isAuthenticated = true;
  await clock.advance(30_000);
  expect(dropped).toEqual(['c', 'd'].map((name) => [name, 'connections.max.unauthenticated.ms']));
});

it('lets strangers have only half of the connections that open files allow', () => {
  const strangers = new UnauthenticatedConnections(new ManualClock(), configOf({}), 1024);
  let keptCount = 0;
  for (let count = 0; count < 566; count++, keptCount++) {
    strangers.add({ clientHost: '10.0.0.1', isAuthenticated: false, drop: () => keptCount-- });
  }
  expect(keptCount).toBe(283);
});
