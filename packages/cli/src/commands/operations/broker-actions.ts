import { join } from 'node:path';
import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import type { Broker, BrokerState, Cluster } from '@odradek/cluster';
import { UserError } from '@odradek/platform';
import { report } from '../admin/common/output.ts';
import { UsageError } from '../admin/common/usage.ts';
import { parsePartition, parseTarget } from '../cluster/arguments.ts';
import { findController } from '../cluster/find-controller.ts';
import { type ClusterChoice, localCommand } from '../cluster/local-command.ts';
import { findCluster, readRecord, writeRecord } from '../cluster/registry.ts';

const OUTCOMES = {
  kill: 'Killed',
  stop: 'Stopped',
  start: 'Started',
  pause: 'Paused',
  hang: 'Hung',
  resume: 'Resumed',
};

type BrokerAction = keyof typeof OUTCOMES;

const STATES_UNDONE_BY: Partial<Record<BrokerAction, readonly BrokerState[]>> = {
  start: ['stopped'],
  resume: ['paused', 'hung'],
};

export function isBrokerAction(name: string): name is BrokerAction {
  return Object.hasOwn(OUTCOMES, name);
}

interface FormerControllers {
  /** Tells this run of the cluster from earlier ones in the same directory. */
  readonly host: string;
  /** The brokers that were taken down as "controller", the latest last. */
  readonly ids: readonly number[];
}

/** The role has moved on by the time of `start controller`, which therefore undoes `kill controller`. */
async function brokerCalledController(cluster: Cluster, action: BrokerAction): Promise<Broker> {
  const path = join(cluster.dataDirectory, 'former-controllers.json');
  const { host } = new URL(cluster.address);
  const stored = readRecord(path) as FormerControllers | undefined;
  const ids = stored?.host === host ? stored.ids : [];
  const states = STATES_UNDONE_BY[action];
  if (!states) {
    const controller = await findController(cluster);
    writeRecord(path, { host, ids: [...ids.filter((id) => id !== controller.id), controller.id] });
    return controller;
  }
  const id = ids.findLast((former) => states.includes(cluster.broker(former).state));
  if (id === undefined)
    throw new UserError(`No broker was ${states.join(' or ')} as "controller". Name one by its id.`);
  return cluster.broker(id);
}

interface Flags extends ClusterChoice {
  readonly leaderOf?: { readonly topic: string; readonly partition: number };
  readonly coordinatorOf?: string;
  readonly transactionCoordinatorOf?: string;
  readonly json?: true;
}

type Finder = (cluster: Cluster) => Broker | Promise<Broker>;

function chooseFinder(action: BrokerAction, target: number | 'controller' | undefined, flags: Flags): Finder {
  const { leaderOf, coordinatorOf: group, transactionCoordinatorOf: transactionalId } = flags;
  const finders: Finder[] = [];
  if (target === 'controller') finders.push((cluster) => brokerCalledController(cluster, action));
  else if (target !== undefined) finders.push((cluster) => cluster.broker(target));
  if (leaderOf) finders.push((cluster) => cluster.leader(leaderOf.topic, leaderOf.partition));
  if (group !== undefined) finders.push((cluster) => cluster.coordinator(group));
  if (transactionalId !== undefined) finders.push((cluster) => cluster.coordinator({ transactionalId }));
  const [finder, other] = finders;
  if (finder && !other) return finder;
  throw new UsageError('name one broker: by its id, as "controller", or by a flag such as --leader-of');
}

async function act(
  action: BrokerAction,
  target: number | 'controller' | undefined,
  flags: Flags,
): Promise<void> {
  const find = chooseFinder(action, target, flags);
  const { cluster, backend } = await findCluster(flags);
  const { id, state: stateBefore } = await find(cluster);
  const after = await backend.call(action, { broker: id });
  const isUnchanged = after.state === stateBefore;
  await report(flags, after, [
    isUnchanged ? `Broker ${id} is ${stateBefore} already.` : `${OUTCOMES[action]} broker ${id}.`,
  ]);
}

/** These operations take an id. Their commands take a role too, since a script cannot know who has it. */
export function brokerCommand(action: BrokerAction, summary: string): CommandUnknownOpts {
  const isUndoing = action in STATES_UNDONE_BY;
  const examples = [
    '2',
    'controller',
    ...(isUndoing ? [] : ['--leader-of orders:0', '--coordinator-of billing']),
  ];
  const controller = isUndoing ? 'the one that was last taken down as "controller"' : 'the current one';
  const command = localCommand(action, summary, examples)
    .argument(isUndoing ? '<broker>' : '[broker]', `an id, or "controller" for ${controller}`, parseTarget)
    .option('--json', "print the broker's description as JSON")
    .action((target, flags) => act(action, target, flags));
  if (isUndoing) return command;
  return command
    .option('--leader-of <topic:partition>', "this partition's leader", parsePartition)
    .option('--coordinator-of <group>', "this group's coordinator")
    .option('--transaction-coordinator-of <id>', "this transactional id's coordinator");
}
