import type { LookupAddress } from 'node:dns';
import dns from 'node:dns/promises';
import { readFileSync } from 'node:fs';
import type { LookupFunction } from 'node:net';

const PATIENCE_MS = 100;

export interface NameSources {
  /** The system's resolver, which has the last word on failure. */
  system(host: string): Promise<LookupAddress[]>;
  /** Needs no thread. */
  direct(host: string): Promise<LookupAddress[]>;
}

export interface Lookup extends LookupFunction {
  /**
   * Starts at another of a name's addresses for each turn. A dial moves on to the next address only if it
   * cannot connect, so it would stay for ever with a server that accepts connections and does not serve.
   */
  inTurn(turn: number | undefined): LookupFunction;
}

/**
 * A process has two threads for the system's resolver, and a dead container's name can hold one for ten
 * seconds. Redials would fill both, and live peers would be unreachable just when they are needed. So each
 * name has one system lookup at a time, and DNS is asked directly when that is slow.
 */
export function createLookup(sources: NameSources): Lookup {
  const pending = new Map<string, Promise<LookupAddress[]>>();
  const find = (host: string): Promise<LookupAddress[]> => {
    const lookup = pending.get(host) ?? sources.system(host).finally(() => pending.delete(host));
    pending.set(host, lookup);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => void sources.direct(host).then(resolve, () => undefined), PATIENCE_MS);
      void lookup.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  };
  return Object.assign(asLookupFunction(find), {
    inTurn: (turn: number | undefined) =>
      asLookupFunction(turn === undefined ? find : async (host) => rotate(await find(host), turn)),
  });
}

function asLookupFunction(find: (host: string) => Promise<LookupAddress[]>): LookupFunction {
  return (host, { all }, callback) => {
    find(host).then(
      (addresses) => callback(null, all ? addresses : (addresses[0]?.address ?? ''), addresses[0]?.family),
      (error: unknown) => callback(error as NodeJS.ErrnoException, []),
    );
  };
}

/** Sorted first, or a DNS server's own rotation could undo this one. */
function rotate(addresses: readonly LookupAddress[], turn: number): LookupAddress[] {
  const sorted = addresses.toSorted((left, right) => left.address.localeCompare(right.address));
  return sorted.splice(turn % sorted.length).concat(sorted);
}

async function askDns(host: string): Promise<LookupAddress[]> {
  // DNS must not overrule the hosts file. Where there is none to read, it is not asked.
  const listed = readFileSync('/etc/hosts', 'utf8').toLowerCase().split(/\s+/);
  if (listed.includes(host.toLowerCase())) throw new Error(`${host} is in the hosts file`);
  const addresses = await new dns.Resolver({ timeout: 1000, tries: 1 }).resolve4(host);
  return addresses.map((address) => ({ address, family: 4 }));
}

/** For the `lookup` option of outgoing connections. */
export const nodeLookup = /* @__PURE__ */ createLookup({
  system: (host) => dns.lookup(host, { all: true }),
  direct: askDns,
});
