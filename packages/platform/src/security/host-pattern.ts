import { BlockList, isIP, isIPv4, SocketAddress } from 'node:net';

const RANGE = /^([^/%]+)\/(\d{1,3})$/;
const ADDRESS_BITS = { ipv4: 32, ipv6: 128 };
/** How IPv6 writes an IPv4 address, once SocketAddress has normalized it. */
const MAPPED_IPV4 = /^::ffff:(?=[\d.]+$)/;

/** Tells whether a client's IP address is among those meant. */
export type HostPattern = (host: string) => boolean;

/** Of an IP address, or a range such as 10.0.0.0/8 or 2001:db8::/32. Undefined if the text is neither. */
export function parseHostPattern(text: string): HostPattern | undefined {
  const [, base = text, prefixBits] = RANGE.exec(text) ?? [];
  const address = parseIp(base);
  if (!address) return undefined;
  if (prefixBits === undefined) {
    // Clients that reach an IPv6 socket by IPv4 are known by their IPv4 address.
    const exact = address.address.replace(MAPPED_IPV4, '');
    return isIPv4(exact) ? (host) => host === exact : (host) => clientAddress(host)?.address === exact;
  }
  if (Number(prefixBits) > ADDRESS_BITS[address.family] || MAPPED_IPV4.test(address.address))
    return undefined;
  const range = new BlockList();
  range.addSubnet(address, Number(prefixBits));
  return (host) => {
    const client = clientAddress(host);
    // BlockList would find every IPv4 address in ::/0, and Kafka finds none.
    return client?.family === address.family && range.check(client);
  };
}

/** One spelling for each IP address. Undefined if the text is none. */
export function canonicalIp(text: string): string | undefined {
  return parseIp(text)?.address.replace(MAPPED_IPV4, '');
}

function parseIp(text: string): SocketAddress | undefined {
  if (!isIP(text)) return undefined;
  return new SocketAddress({ address: text.replace(/%.*/, ''), family: isIPv4(text) ? 'ipv4' : 'ipv6' });
}

let latest: { readonly host: string; readonly address: SocketAddress | undefined } | undefined;

/** One request holds its client against many patterns, and parsing costs more than matching. */
function clientAddress(host: string): SocketAddress | undefined {
  if (latest?.host !== host) latest = { host, address: parseIp(host) };
  return latest.address;
}
