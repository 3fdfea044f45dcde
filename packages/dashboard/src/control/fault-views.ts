import type { FaultStatus, OutputOf } from '@odradek/cluster';
import type { FaultsView, FaultView } from '../trace-messages.ts';

const MAX_FAULTS = 100;
const MATCHED_FIELDS = [
  'api',
  'topic',
  'partition',
  'group',
  'transactionalId',
  'clientId',
  'broker',
  'prefix',
] as const;

export type Faults = OutputOf<'faults'>;
type FaultyLink = NonNullable<Faults['links']>[number];

const endName = (end: FaultyLink['from']): string =>
  typeof end === 'number' ? `broker ${end}` : end === 'zookeeper' ? 'ZooKeeper' : end;

function aimedView(fault: FaultStatus): FaultView {
  const { id, action, error, delayMs, throttleMs, when, probability, skip, hits, count } = fault;
  const durationMs = delayMs ?? throttleMs;
  const settings = [
    error,
    durationMs && `${durationMs} ms`,
    when,
    probability === undefined ? undefined : `probability ${probability}`,
    skip ? `after ${skip} have passed` : undefined,
  ];
  const match = MATCHED_FIELDS.flatMap((field) =>
    fault[field] === undefined ? [] : `${field} ${fault[field]}`,
  );
  return {
    name: `Fault ${id}`,
    effect: [action, ...settings.filter(Boolean)].join(', '),
    target: match.join(', ') || 'any request',
    hits: typeof count === 'number' ? `${hits} of ${count}` : String(hits),
    id,
    undo: { operation: 'clearFaults', input: { id } },
  };
}

function linkView({ from, to, oneWay, isCut, latencyMs }: FaultyLink): FaultView {
  return {
    name: 'Link',
    effect: isCut ? 'cut' : `latency, ${latencyMs} ms`,
    target: `${endName(from)} ${oneWay ? '→' : '↔'} ${endName(to)}`,
    hits: null,
    id: null,
    undo: { operation: 'heal', input: { from, to, oneWay } },
  };
}

function directoryView({ broker, directory, mode }: NonNullable<Faults['directories']>[number]): FaultView {
  return {
    name: 'Disk',
    effect: mode,
    target: `broker ${broker}, ${directory}`,
    hits: null,
    id: null,
    undo: { operation: 'repairLogDirectories', input: { broker } },
  };
}

export function faultsView({ faults, links = [], directories = [] }: Faults): FaultsView {
  const all = [...faults.map(aimedView), ...links.map(linkView), ...directories.map(directoryView)];
  return { count: all.length, faults: all.slice(0, MAX_FAULTS) };
}

/** Cut off from ZooKeeper and from most of the other brokers: one that has joined since may still be in reach. */
export function isIsolated({ links = [] }: Faults, brokerId: number, brokerCount: number): boolean {
  const cutEnds = links
    .filter(({ from, to, isCut, oneWay }) => isCut && !oneWay && (from === brokerId || to === brokerId))
    .map(({ from, to }) => (from === brokerId ? to : from));
  const cutBrokerCount = cutEnds.filter((end) => typeof end === 'number').length;
  return cutEnds.includes('zookeeper') && cutBrokerCount >= Math.floor(brokerCount / 2);
}
