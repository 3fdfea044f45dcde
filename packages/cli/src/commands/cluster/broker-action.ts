import { join } from 'node:path';
import type { Broker, BrokerState } from '@odradek/cluster';
import { UserError } from '@odradek/platform';
import type { ClusterChoice } from './local-command.ts';
import { findCluster, type FoundCluster, readRecord, writeRecord } from './registry.ts';

const OUTCOMES = {
  kill: 'Killed',
  stop: 'Stopped',
  start: 'Started',
  pause: 'Paused',
  resume: 'Resumed',
} as const;

export type BrokerAction = keyof typeof OUTCOMES;

const STATE_UNDONE_BY: Partial<Record<BrokerAction, BrokerState>> = { start: 'stopped', resume: 'paused' };

/** Enough for an election that waits for ZooKeeper's session timeout. */
const CONTROLLER_TIMEOUT_MS = 30_000;

export function findController({ cluster }: FoundCluster): Promise<Broker> {
  if (!cluster.brokers.some(({ state }) => state === 'running' || state === 'starting')) {
    throw new UserError('There is no controller, because no broker is running.');
  }
  return cluster.controller({ timeoutMs: CONTROLLER_TIMEOUT_MS });
}

interface FormerControllers {
  /** Tells this run of the cluster from earlier ones in the same directory. */
  readonly host: string;
  /** The brokers that were taken down as "controller", the latest last. */
  readonly ids: readonly number[];
}

/** The role has moved on by the time of `start controller`, which therefore undoes `kill controller`. */
async function brokerCalledController(found: FoundCluster, action: BrokerAction): Promise<Broker> {
  const { cluster } = found;
  const path = join(cluster.dataDirectory, 'former-controllers.json');
  const { host } = new URL(cluster.address);
  const stored = readRecord(path) as FormerControllers | undefined;
  const ids = stored?.host === host ? stored.ids : [];
  const state = STATE_UNDONE_BY[action];
  if (!state) {
    const controller = await findController(found);
    writeRecord(path, { host, ids: [...ids.filter((id) => id !== controller.id), controller.id] });
    return controller;
  }
  const id = ids.findLast((former) => cluster.broker(former).state === state);
  if (id === undefined) throw new UserError(`No broker was ${state} as "controller". Name one by its id.`);
  return cluster.broker(id);
}

export async function actOnBroker(
  action: BrokerAction,
  target: number | 'controller',
  choice: ClusterChoice,
): Promise<void> {
  const found = await findCluster(choice);
  const broker =
    target === 'controller' ? await brokerCalledController(found, action) : found.cluster.broker(target);
  const stateBefore = broker.state;
  await broker[action]();
  const isUnchanged = broker.state === stateBefore;
  console.log(
    isUnchanged
      ? `Broker ${broker.id} is ${stateBefore} already.`
      : `${OUTCOMES[action]} broker ${broker.id}.`,
  );
}
