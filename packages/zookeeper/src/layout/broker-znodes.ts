import type { BrokerInfo, ListenerEndpoint, SecurityProtocol } from '@odradek/metadata';
import { type Address, formatAddress, parseAddress } from '@odradek/platform';
import type { Znode } from '../znode.ts';
import { type Fields, isCount, isFields, isInteger, parseFields } from './json.ts';

/** What a broker says of itself in /brokers/ids/N. */
export interface BrokerRegistration extends Omit<BrokerInfo, 'epoch' | 'isShuttingDown'> {
  readonly httpEndpoint: Address | null;
  readonly directoryIds: readonly string[];
  /** False if its logs may have lost unflushed writes that no controller has heard of. */
  readonly stoppedCleanly: boolean;
  readonly sessionTimeoutMs: number;
  /** The version that this registration gave to the broker's generation znode. */
  readonly generation: number;
  /** The layout version of its release. The first release did not say. */
  readonly maxLayoutVersion?: number;
}

export interface RegisteredBroker extends BrokerRegistration {
  readonly epoch: number;
  readonly sessionId: string;
}

/** Who holds /controller. */
export interface ControllerClaim {
  readonly brokerId: number;
  readonly brokerEpoch: number;
  readonly incarnationId: string;
  readonly controlEndpoint: BrokerInfo['controlEndpoint'];
  readonly controllerEpoch: number;
  /** Of /controller_epoch in this controller epoch: the version that fences its writes. */
  readonly epochZnodeVersion: number;
}

type OwnFields = Omit<BrokerRegistration, 'id' | 'rack' | 'listeners'>;

export function encodeBrokerRegistration(registration: BrokerRegistration, nowMs: number): string {
  const { id, rack, listeners, ...odradek } = registration;
  const plaintext = listeners.find((listener) => listener.securityProtocol === 'PLAINTEXT');
  return JSON.stringify({
    listener_security_protocol_map: Object.fromEntries(listeners.map((it) => [it.name, it.securityProtocol])),
    endpoints: listeners.map((listener) => `${listener.name}://${formatAddress(listener)}`),
    rack: rack ?? undefined,
    jmx_port: -1,
    features: {},
    host: plaintext?.host ?? null,
    timestamp: String(nowMs),
    port: plaintext?.port ?? -1,
    version: 5,
    odradek,
  });
}

/** Undefined unless an Odradek broker wrote it. */
export function decodeBrokerRegistration(id: number, { data, stat }: Znode): RegisteredBroker | undefined {
  const { odradek, rack, endpoints, listener_security_protocol_map: protocols } = parseFields(data);
  if (!isFields(odradek) || !isProcess(odradek) || !Array.isArray(odradek.directoryIds)) return undefined;
  if (!isInteger(odradek.generation) || !isInteger(odradek.sessionTimeoutMs)) return undefined;
  if (!Array.isArray(endpoints) || !isFields(protocols)) return undefined;
  const listeners = endpoints.flatMap((endpoint): ListenerEndpoint[] => {
    const [name = '', hostAndPort = ''] = String(endpoint).split('://');
    const address = parseAddress(hostAndPort);
    return address ? [{ name, ...address, securityProtocol: protocols[name] as SecurityProtocol }] : [];
  });
  return {
    ...(odradek as OwnFields),
    id,
    rack: typeof rack === 'string' ? rack : null,
    listeners,
    epoch: stat.czxid,
    sessionId: stat.ephemeralOwner,
  };
}

export function encodeControllerClaim({ brokerId, ...odradek }: ControllerClaim, nowMs: number): string {
  return JSON.stringify({
    version: 2,
    brokerid: brokerId,
    timestamp: String(nowMs),
    kraftControllerEpoch: -1,
    odradek,
  });
}

/** Undefined unless an Odradek broker wrote it. */
export function decodeControllerClaim(data: Buffer): ControllerClaim | undefined {
  const { brokerid, odradek } = parseFields(data);
  if (!isInteger(brokerid) || !isFields(odradek) || !isAddress(odradek.controlEndpoint)) return undefined;
  if (![odradek.brokerEpoch, odradek.controllerEpoch, odradek.epochZnodeVersion].every(isInteger))
    return undefined;
  return { ...(odradek as Omit<ControllerClaim, 'brokerId'>), brokerId: brokerid };
}

export function encodeLiveBrokers(brokers: readonly BrokerInfo[]): string {
  return JSON.stringify({ version: 1, brokers });
}

export function decodeLiveBrokers(data: Buffer): BrokerInfo[] | undefined {
  const { brokers } = parseFields(data);
  return Array.isArray(brokers) && brokers.every(isBrokerInfo) ? brokers : undefined;
}

function isBrokerInfo(value: unknown): value is BrokerInfo {
  if (!isFields(value) || !isProcess(value) || !isInteger(value.id) || !isInteger(value.epoch)) return false;
  return Array.isArray(value.listeners) && value.listeners.every(isAddress);
}

/** What a registration and the list of live brokers both say of a broker. */
function isProcess(fields: Fields): boolean {
  return (
    typeof fields.incarnationId === 'string' &&
    isAddress(fields.controlEndpoint) &&
    isAddress(fields.replicationEndpoint) &&
    isInteger(fields.defaultMinInsyncReplicas)
  );
}

function isAddress(value: unknown): boolean {
  if (!isFields(value)) return false;
  const { directHosts = [] } = value;
  if (!Array.isArray(directHosts) || directHosts.some((host) => typeof host !== 'string')) return false;
  return typeof value.host === 'string' && isCount(value.port) && value.port <= 0xffff;
}
