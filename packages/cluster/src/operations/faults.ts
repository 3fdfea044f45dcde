import { InvalidInputError, NotFoundError } from '../failure.ts';
import { CLEAR_FLOW, type Flow } from '../faults/broker-faults.ts';
import type { LinkSelection } from '../faults/fault-plan.ts';
import type { LocalCluster } from '../local-cluster.ts';
import {
  about,
  anyText,
  choice,
  either,
  type Fields,
  fields,
  flag,
  integer,
  list,
  long,
  optional,
  text,
} from '../schema.ts';
import { brokerId, operation } from './operation.ts';

const linkEnd = about(
  either(
    [brokerId, choice(['brokers', 'zookeeper', 'clients'])],
    "a broker's id, or one of brokers, zookeeper, clients",
  ),
  "A broker's id, or `brokers` for all but the other end, `zookeeper` or `clients`.",
);
const oneWay = optional(flag(), 'Affects only what travels from the first end to the second.');
const link = { from: linkEnd, to: linkEnd, oneWay };

const directoryMode = choice(['broken', 'full']);

/** The part of the answer of `faults` that is not about requests. */
export const hostFaults = {
  links: optional(
    list(fields({ ...link, isCut: flag(), latencyMs: integer(0) })),
    'Those that are cut or slow. Absent if none is, and with a `prefix`.',
  ),
  directories: optional(
    list(fields({ broker: brokerId, directory: anyText(), mode: directoryMode })),
    'Those in which I/O fails. Absent likewise.',
  ),
};

export function listHostFaults({ faults, brokers }: LocalCluster): Fields<typeof hostFaults> {
  const links = faults.faultyLinks;
  const directories = brokers.flatMap(({ id, plan }) =>
    plan.logDirectories.flatMap((directory) => {
      const mode = faults.modeOf(directory);
      return mode ? { broker: id, directory, mode } : [];
    }),
  );
  return { ...(links.length > 0 && { links }), ...(directories.length > 0 && { directories }) };
}

function changeLink(cluster: LocalCluster, selection: LinkSelection, change: Partial<Flow>): Promise<void> {
  for (const end of [selection.from, selection.to]) if (typeof end === 'number') cluster.broker(end);
  const brokerIds = cluster.brokers.map(({ id }) => id);
  cluster.faults.changeLink(selection, change, brokerIds);
  return cluster.pushFaults();
}

export const FAULT_OPERATIONS = {
  cut: operation({
    summary: 'Silences a link: nothing arrives and nothing is refused, as when packets are dropped.',
    input: fields(link),
    run: (cluster, selection) => changeLink(cluster, selection, { isCut: true }),
  }),
  addLatency: operation({
    summary: 'Delays what travels over a link.',
    input: fields({ ...link, latencyMs: about(integer(0), 'In each direction.') }),
    run: (cluster, { latencyMs, ...selection }) => changeLink(cluster, selection, { latencyMs }),
  }),
  heal: operation({
    summary: 'Ends the cut and the latency of one link, or of all.',
    input: fields({ from: optional(linkEnd), to: optional(linkEnd), oneWay }),
    run(cluster, { from, to, oneWay }) {
      if (from !== undefined && to !== undefined)
        return changeLink(cluster, { from, to, oneWay }, CLEAR_FLOW);
      if (from !== to) throw new InvalidInputError('heal takes both ends of a link, or neither.');
      cluster.faults.healLinks();
      return cluster.pushFaults();
    },
  }),
  crashFetcherThread: operation({
    summary: 'Makes one replica fetcher thread die of an uncaught error.',
    input: fields({ broker: brokerId }),
    run: (cluster, { broker }) => cluster.broker(broker).running().call('crashFetcherThread'),
  }),
  failLogDirectory: operation({
    summary: 'Makes I/O fail in a log directory. The broker notices at its next I/O there.',
    input: fields({
      broker: brokerId,
      directory: optional(text(), "One of the broker's `logDirectories`. Default: the first."),
      mode: optional(directoryMode, 'A broken one fails all I/O, a full one only writes. Default: `broken`.'),
    }),
    run(cluster, { broker, directory, mode = 'broken' }) {
      const { logDirectories } = cluster.broker(broker).plan;
      const path = logDirectories.find((candidate) => candidate === (directory ?? candidate));
      if (!path)
        throw new NotFoundError(`Broker ${broker}'s log directories are ${logDirectories.join(', ')}.`);
      cluster.faults.failDirectory(path, mode);
      return cluster.pushFaults();
    },
  }),
  repairLogDirectories: operation({
    summary: "Ends the faults of a broker's directories. One that went offline returns at its next start.",
    input: fields({ broker: brokerId }),
    run(cluster, { broker }) {
      cluster.faults.repairDirectories(cluster.broker(broker).plan.logDirectories);
      return cluster.pushFaults();
    },
  }),
  corruptLog: operation({
    summary: "Damages a replica's files, whether its broker runs or not, and tells nobody.",
    input: fields({
      broker: brokerId,
      topic: text(),
      partition: integer(0),
      offset: optional(long(), 'The first record at or after it is harmed. Default: the oldest.'),
      harm: optional(choice(['flip-bit', 'cut-segment', 'delete-segment']), 'Default: `flip-bit`.'),
    }),
    output: fields({
      file: about(anyText(), "The segment's path."),
      startOffset: long(),
      endOffset: about(long(), 'The first offset after the harmed ones.'),
    }),
    async run(cluster, { broker, ...corruption }) {
      const { corruptLog } = await import('../faults/corrupt-log.ts');
      return corruptLog(broker, cluster.broker(broker).plan.logDirectories, corruption);
    },
  }),
};
