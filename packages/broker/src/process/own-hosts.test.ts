import dns from 'node:dns/promises';
import { hostname } from 'node:os';
import { afterEach, expect, it, vi } from 'vitest';
import type { ListenerPlan } from '../config/listeners.ts';
import { withOwnHosts } from './own-hosts.ts';

const ADDRESS = '192.0.2.7';
const FULL_NAME = 'broker.example.com';

afterEach(() => void vi.restoreAllMocks());

function resolveBy(addressesByName: Record<string, string[]>, reverseName?: string): void {
  const unknown = () => Promise.reject(new Error('ENOTFOUND'));
  vi.spyOn(dns, 'lookup').mockImplementation(
    async (name) => (addressesByName[name]?.map((address) => ({ address })) ?? unknown()) as never,
  );
  vi.spyOn(dns, 'lookupService').mockImplementation(async (address) =>
    address === ADDRESS && reverseName ? { hostname: reverseName, service: '0' } : unknown(),
  );
}

const planOf = (bindHost: string, ...advertisedHosts: string[]): ListenerPlan => ({
  clients: advertisedHosts.map((host, index) => ({
    name: `L${index}`,
    securityProtocol: 'PLAINTEXT',
    bind: { host: bindHost, port: index },
    advertised: { host, port: index },
  })),
  interBroker: {
    listenerName: 'L0',
    securityProtocol: 'PLAINTEXT',
    bindHost,
    advertisedHost: advertisedHosts[0],
  },
  http: { host: '', port: 0 },
});

const own = { [hostname()]: ['2001:db8::7', ADDRESS] };

it.each([
  ['the canonical name', { ...own, [FULL_NAME]: [ADDRESS] }, FULL_NAME, FULL_NAME],
  ['the address, if its name leads elsewhere', { ...own, [FULL_NAME]: ['192.0.2.8'] }, FULL_NAME, ADDRESS],
  ['the address, if it has no name', own, undefined, ADDRESS],
  ['the host name, if that has no address', {}, undefined, hostname()],
])('an empty advertised host stands for %s', async (_, addresses, reverseName, expected) => {
  resolveBy(addresses, reverseName);
  const { clients, interBroker } = await withOwnHosts(planOf('', '', 'given'));
  expect(clients.map(({ advertised }) => advertised.host)).toEqual([expected, 'given']);
  expect(interBroker.advertisedHost).toBe(expected);
});

it.each([
  ['kafka', 'localhost', ['kafka']],
  ['kafka', 'kafka', []],
  ['127.0.0.1', 'localhost', []],
])('peers of a broker that binds %s and advertises %s also try %j', async (bound, advertised, expected) => {
  expect((await withOwnHosts(planOf(bound, advertised))).interBroker.directHosts).toEqual(expected);
});
