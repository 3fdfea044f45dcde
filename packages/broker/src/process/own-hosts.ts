// The names and addresses of this machine.
import dns from 'node:dns/promises';
import { hostname, networkInterfaces } from 'node:os';
import { nodeClock, withTimeout } from '@odradek/platform';
import { isLoopback, isWildcard, type ListenerPlan, toBind } from '../config/listeners.ts';

const LOOKUP_TIMEOUT_MS = 2000;
const MAX_DIRECT_HOSTS = 8;

/** Empty if the resolver does not know, or is slow to say. */
function ask(answer: Promise<string[]>): Promise<string[]> {
  return withTimeout(nodeClock, LOOKUP_TIMEOUT_MS, 'A lookup', answer).catch(() => []);
}

const addressesOf = (host: string): Promise<string[]> =>
  ask(dns.lookup(host, { all: true }).then((found) => found.map(({ address }) => address)));

/** Without loopback, and IPv6's link-local addresses, which mean nothing on another machine. */
function interfaceAddresses(): string[] {
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ internal, scopeid }) => !internal && !scopeid)
    .map(({ address }) => address);
}

export async function isThisMachine(host: string): Promise<boolean> {
  const own = interfaceAddresses();
  const found = await addressesOf(host || 'localhost');
  return found.some((address) => isLoopback(address) || isWildcard(address) || own.includes(address));
}

/** As Java finds it: the name of the address that the host name stands for, if that name leads back there. */
async function canonicalHostName(): Promise<string> {
  const addresses = await addressesOf(hostname());
  const address = addresses.find((it) => !it.includes(':')) ?? addresses[0];
  if (address === undefined) return hostname();
  const [name] = await ask(dns.lookupService(address, 0).then((found) => [found.hostname]));
  return name !== undefined && (await addressesOf(name)).includes(address) ? name : address;
}

/**
 * An advertised host that is not this machine's own, such as that of a container's published port, leads to the
 * listener and to no other port. Peers then need the addresses at which the WebSockets are really bound.
 */
async function findDirectHosts(bindHost: string, advertisedHost: string): Promise<string[]> {
  if (bindHost !== '' && !isWildcard(bindHost))
    return bindHost === toBind({ host: advertisedHost, port: 0 }).host ? [] : [bindHost];
  const own = interfaceAddresses();
  if ((await addressesOf(advertisedHost)).some((address) => own.includes(address))) return [];
  const version4 = own.filter((address) => !address.includes(':'));
  return (version4.length > 0 || bindHost === '0.0.0.0' ? version4 : own).slice(0, MAX_DIRECT_HOSTS);
}

export async function withOwnHosts(plan: ListenerPlan): Promise<ListenerPlan> {
  const hasEmptyHost = plan.clients.some(({ advertised }) => advertised?.host === '');
  const name = hasEmptyHost ? await canonicalHostName() : '';
  const advertisedHost = plan.interBroker.advertisedHost || name;
  const directHosts = await findDirectHosts(plan.interBroker.bindHost, advertisedHost);
  return {
    ...plan,
    clients: plan.clients.map(({ advertised, ...listener }) => ({
      ...listener,
      advertised: advertised && { ...advertised, host: advertised.host || name },
    })),
    interBroker: { ...plan.interBroker, advertisedHost, directHosts },
  };
}
