// What the table of operations cannot know about the command line. An operation that is not here needs nothing.
import type { OperationName, OutputOf } from '@odradek/cluster';
import { type Cell, paragraphs, table } from '../admin/common/output.ts';
import { flagName } from '../admin/common/usage.ts';

export interface View<Output = object> {
  /** Default: the operation's name, with dashes. */
  readonly command?: string;
  /** The fields that are arguments. The others are flags. */
  readonly positional?: readonly string[];
  readonly examples?: readonly string[];
  /** The fields that are paths. The cluster has another working directory. */
  readonly paths?: readonly string[];
  /** Default: `showFields`. */
  show?(output: Output): string[];
}

/** The operations that a command of another shape offers, with its name. */
export const OFFERED_BY: { readonly [Name in OperationName]?: string } = {
  describe: 'status',
  inspect: 'status',
  shutDown: 'down',
  produce: 'produce',
  records: 'consume',
  injectError: 'inject',
};

/** Alone on its line, so that a script can hand it to the next command. */
const showId = ({ id }: { id: number }): string[] => [String(id)];

export const VIEWS: { readonly [Name in OperationName]?: View<OutputOf<Name>> } = {
  controller: { show: showId },
  leader: { positional: ['topic', 'partition'], examples: ['orders 0'], show: showId },
  coordinator: { positional: ['group'], examples: ['billing', '--transactional-id billing-1'], show: showId },
  moveLeader: { positional: ['topic', 'partition'], examples: ['orders 0', 'orders 0 --to 3'], show: showId },
  addBroker: { examples: ['', '--rack b --overrides num.replica.fetchers=2'], show: showId },
  createTopic: {
    positional: ['name'],
    show: ({ name }) => [`Created topic ${name}.`],
    examples: ['orders --partitions 6 --configs retention.ms=60000', "orders --assignment '[[1,2],[2,3]]'"],
  },
  waitForGroup: { positional: ['group'], examples: ['billing --members 2 --stable', 'billing --lag 0'] },
  closeScope: { positional: ['prefix'], examples: ['s0123456789-'] },
  report: {
    paths: ['directory'],
    examples: ['', '--directory failure'],
    show: ({ text }) => text.trimEnd().split('\n'),
  },
  inject: {
    examples: [
      '--api Produce --topic orders --action dropResponse',
      '--api OffsetCommit --group billing --action error --error REBALANCE_IN_PROGRESS --count 3',
      '--api Fetch --action delay --delay-ms 500 --probability 0.1 --seed 7',
      'id=$(odradek inject --api Produce --action hold); odradek wait-for-fault $id; odradek release-fault $id',
    ],
    show: showId,
  },
  fault: { positional: ['id'], examples: ['1'] },
  waitForFault: { positional: ['id'], examples: ['1', '1 --hits 3 --timeout-ms 5000'] },
  releaseFault: { positional: ['id'], examples: ['1'] },
  clearFaults: { positional: ['id'], examples: ['', '1'] },
  configureTrace: { examples: ['--records', '--no-records', '--no-enabled'] },
  rebalance: { positional: ['group'], examples: ['billing'] },
  cut: { positional: ['from', 'to'], examples: ['1 brokers', '2 zookeeper --one-way'] },
  addLatency: {
    command: 'latency',
    positional: ['from', 'to', 'latencyMs'],
    examples: ['clients brokers 50'],
  },
  heal: { positional: ['from', 'to'], examples: ['', '1 brokers'] },
  killZooKeeper: { command: 'kill-zookeeper' },
  startZooKeeper: { command: 'start-zookeeper' },
  crashFetcherThread: { positional: ['broker'], examples: ['2'] },
  failLogDirectory: { positional: ['broker'], examples: ['2 --mode full'] },
  repairLogDirectories: { positional: ['broker'], examples: ['2'] },
  corruptLog: { positional: ['broker', 'topic', 'partition'], examples: ['1 orders 0 --harm cut-segment'] },
  clientSettings: {
    examples: ['--user alice --json'],
    show: (settings) => JSON.stringify(settings, null, 2).split('\n'),
  },
};

function toCell(value: unknown): Cell {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : (value as Cell);
}

function showRows(rows: readonly Readonly<Record<string, unknown>>[]): string[] {
  const keys = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const heading = (key: string): string => flagName(key).slice(2).toUpperCase();
  return table(
    rows,
    Object.fromEntries(keys.map((key) => [heading(key), (row: (typeof rows)[number]) => toCell(row[key])])),
  );
}

/** One table for a result's own fields, and one for each list of objects in it. */
export function showFields(output: object): string[] {
  const isRows = (value: unknown): value is Record<string, unknown>[] =>
    Array.isArray(value) && value.every((item) => typeof item === 'object' && item !== null);
  const own = Object.entries(output).filter(([, value]) => !isRows(value));
  return paragraphs([
    own.length > 0 ? showRows([Object.fromEntries(own)]) : [],
    ...Object.values(output).filter(isRows).map(showRows),
  ]);
}
