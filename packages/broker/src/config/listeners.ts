import type { SecurityProtocol } from '@odradek/metadata';
import { type Address, formatAddress, type Logger, parseAddress, UserError } from '@odradek/platform';
import type { BrokerConfig } from './broker-config.ts';
import { OWN_KEYS } from './broker-keys.ts';
import { splitList } from './value-types.ts';

const SECURITY_PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'] as const;

export interface ListenerConfig {
  readonly name: string;
  readonly securityProtocol: SecurityProtocol;
  readonly bind: Address;
  /** Undefined if it is not advertised. An empty host stands for this machine's name, port 0 for the bound one. */
  readonly advertised: Address | undefined;
}

export interface ListenerPlan {
  readonly clients: readonly ListenerConfig[];
  /** The listener that the WebSockets take after, and the hosts on which they are bound and advertised. */
  readonly interBroker: {
    readonly listenerName: string;
    readonly securityProtocol: SecurityProtocol;
    readonly bindHost: string;
    readonly advertisedHost: string;
    /** The machine's own addresses, if the advertised host is none of them. */
    readonly directHosts?: readonly string[];
  };
  readonly http: Address;
}

export const isWildcard = (host: string): boolean => host === '0.0.0.0' || host === '::';
export const isLoopback = (host: string): boolean =>
  host === 'localhost' || host === '::1' || host.startsWith('127.');

/** Clients disagree on whether localhost is IPv6, but all of them try 127.0.0.1. */
export const toBind = ({ host, port }: Address): Address => ({
  host: host === 'localhost' ? '127.0.0.1' : host,
  port,
});

export function planListeners(config: BrokerConfig, logger: Logger): ListenerPlan {
  const bound = parseListeners('listeners', config.get('listeners'));
  const advertisedText = config.get('advertised.listeners');
  const advertised =
    advertisedText === undefined ? bound : parseListeners('advertised.listeners', advertisedText);
  const protocols = parseProtocolMap(config.get('listener.security.protocol.map'));

  for (const [name, { host }] of advertised) {
    const bindHost = bound.get(name)?.host;
    if (bindHost === undefined) {
      throw new UserError(
        `advertised.listeners names ${name}, but listeners has only ${[...bound.keys()].join(', ')}`,
      );
    }
    if (isWildcard(host)) {
      throw new UserError(
        `Clients cannot connect to ${host}: give ${name} a host that they can reach in advertised.listeners`,
      );
    }
    if (isLoopback(bindHost) && !isLoopback(host)) {
      logger.warn(
        `Listener ${name} is advertised as "${host}" but bound to ${bindHost}, which other hosts cannot reach; see listeners`,
      );
    }
  }

  const clients = [...bound].map(([name, address]) => ({
    name,
    securityProtocol: protocolOf(name, protocols),
    bind: toBind(address),
    advertised: advertised.get(name),
  }));
  return {
    clients,
    interBroker: planInterBroker(clients, config),
    http: httpAddressOf(config.get('http.listener')),
  };
}

export function httpAddressOf(given: string | undefined): Address {
  const text = given?.trim() ? given : OWN_KEYS['http.listener'].default;
  const address = parseAddress(text);
  if (!address) throw new UserError(`Invalid value "${text}" for http.listener: it must be host:port`);
  return toBind(address);
}

export function parseListeners(key: string, text: string): Map<string, Address> {
  const listeners = new Map<string, Address>();
  for (const item of splitList(text)) {
    const match = /^([\w.-]+):\/\/(.*)$/.exec(item);
    const name = match?.[1]?.toUpperCase();
    const address = parseAddress(match?.[2] ?? '');
    if (name === undefined || !address)
      throw new UserError(`Invalid value "${item}" in ${key}: it must be NAME://host:port`);
    if (listeners.has(name)) throw new UserError(`${key} names ${name} twice`);
    const isRepeat = [...listeners.values()].some((other) => formatAddress(other) === formatAddress(address));
    if (key === 'listeners' && isRepeat && address.port !== 0)
      throw new UserError(`listeners has port ${address.port} twice`);
    listeners.set(name, address);
  }
  if (listeners.size === 0) throw new UserError(`${key} names no listener`);
  return listeners;
}

export function parseProtocolMap(mapText: string): Map<string, string> {
  const protocols = new Map<string, string>();
  for (const item of splitList(mapText)) {
    const [name, protocol, ...rest] = item.split(':').map((part) => part.trim().toUpperCase());
    if (!name || !protocol || rest.length > 0) {
      throw new UserError(
        `Invalid value "${item}" in listener.security.protocol.map: it must be NAME:PROTOCOL`,
      );
    }
    protocols.set(name, protocol);
  }
  return protocols;
}

function protocolOf(name: string, protocols: ReadonlyMap<string, string>): SecurityProtocol {
  const text = protocols.get(name);
  const protocol = SECURITY_PROTOCOLS.find((known) => known === text);
  if (protocol) return protocol;
  const example = SECURITY_PROTOCOLS.find((known) => known === name) ?? 'PLAINTEXT';
  throw new UserError(
    text === undefined
      ? `Listener ${name} has no protocol: add ${name}:${example} to listener.security.protocol.map`
      : `Listener ${name} asks for ${text}, which is none of ${SECURITY_PROTOCOLS.join(', ')}`,
  );
}

function planInterBroker(
  listeners: readonly ListenerConfig[],
  config: BrokerConfig,
): ListenerPlan['interBroker'] {
  const protocol = config.get('security.inter.broker.protocol');
  const name =
    config.get('inter.broker.listener.name')?.toUpperCase() ??
    (listeners.length === 1 ? listeners[0]?.name : protocol);
  const listener = listeners.find((candidate) => candidate.name === name);
  if (!listener?.advertised) {
    const names = listeners.filter(({ advertised }) => advertised).map((candidate) => candidate.name);
    throw new UserError(`inter.broker.listener.name must name an advertised listener: ${names.join(' or ')}`);
  }
  const { name: listenerName, securityProtocol, bind, advertised } = listener;
  if (protocol !== 'PLAINTEXT' && protocol !== securityProtocol) {
    throw new UserError(
      `security.inter.broker.protocol is ${protocol}, but the inter-broker listener, ${listenerName}, has ${securityProtocol}`,
    );
  }
  return { listenerName, securityProtocol, bindHost: bind.host, advertisedHost: advertised.host };
}
