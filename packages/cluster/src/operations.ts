import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '@odradek/platform';
import type { BrokerOptions, LogCorruption, LogDirectoryFault, LogHarm, Security, ZooKeeper } from './api.ts';
import type { BrokerDescription } from './brokers/local-broker.ts';
import type { Inspection } from './cluster-watcher.ts';
import { CLEAR_FLOW, type Flow } from './faults/broker-faults.ts';
import type { LinkSelection } from './faults/fault-plan.ts';
import type { ResolvedError } from './faults/injected-error.ts';
import type { LocalCluster } from './local-cluster.ts';

export const LIFECYCLE_ACTIONS = ['kill', 'stop', 'start', 'pause', 'hang', 'resume'] as const;
export type LifecycleAction = (typeof LIFECYCLE_ACTIONS)[number];

export interface ClusterDescription {
  readonly brokers: readonly BrokerDescription[];
  readonly zookeeper: Pick<ZooKeeper, 'kind' | 'connectString'>;
  readonly dataDirectory: string;
  /** Absent if nothing is secured. A description is printed, so no secret belongs in it. */
  readonly security?: Security | undefined;
}

interface Wait {
  readonly timeoutMs?: number;
}

/**
 * All that can be done to a cluster. Each operation takes one plain object and returns plain data, so that
 * `startCluster` and `connectCluster` can put the same handles in front of it, the second through HTTP.
 */
export interface Operations {
  inspect(request: object): Promise<Inspection>;
  describe(request: object): Promise<void>;
  controller(request: Wait): Promise<number>;
  leader(request: Wait & { topic: string; partition: number }): Promise<number>;
  waitUntilHealthy(request: Wait): Promise<void>;
  addBroker(request: BrokerOptions): Promise<number>;
  lifecycle(request: { brokerId: number; action: LifecycleAction }): Promise<void>;
  zookeeper(request: { action: 'kill' | 'start' }): Promise<void>;
  crashFetcherThread(request: { brokerId: number }): Promise<void>;
  failLogDirectory(request: LogDirectoryFault & { brokerId: number }): Promise<void>;
  repairLogDirectories(request: { brokerId: number }): Promise<void>;
  corruptLog(request: LogCorruption & { brokerId: number }): Promise<LogHarm>;
  changeLink(request: { link: LinkSelection; change?: Partial<Flow> }): Promise<void>;
  healLinks(request: object): Promise<void>;
  injectError(request: ResolvedError): Promise<void>;
  reset(request: object): Promise<void>;
}

export type Call = <Name extends keyof Operations>(
  name: Name,
  request: Parameters<Operations[Name]>[0],
) => ReturnType<Operations[Name]>;

/** A cluster as its handles see it, in this process or another. */
export interface Backend {
  readonly address: string;
  readonly call: Call;
  describe(): ClusterDescription;
  close(): Promise<void>;
}

type FaultOperations = Pick<
  Operations,
  | 'crashFetcherThread'
  | 'failLogDirectory'
  | 'repairLogDirectories'
  | 'changeLink'
  | 'healLinks'
  | 'injectError'
>;

function createFaultOperations(cluster: LocalCluster): FaultOperations {
  const { faults, dataDirectory } = cluster;
  return {
    crashFetcherThread: ({ brokerId }) => cluster.broker(brokerId).running().call('crashFetcherThread'),
    failLogDirectory: ({ brokerId, directory, mode = 'broken' }) => {
      const { logDirectories } = cluster.broker(brokerId).plan;
      const path = logDirectories.find((candidate) => candidate === (directory ?? candidate));
      if (!path)
        throw new UserError(`Broker ${brokerId}'s log directories are ${logDirectories.join(', ')}.`);
      faults.failDirectory(path, mode);
      return cluster.pushFaults();
    },
    repairLogDirectories: ({ brokerId }) => {
      faults.repairDirectories(cluster.broker(brokerId).plan.logDirectories);
      return cluster.pushFaults();
    },
    changeLink: ({ link, change = CLEAR_FLOW }) => {
      for (const end of [link.from, link.to]) if (typeof end === 'number') cluster.broker(end);
      faults.changeLink(
        link,
        change,
        cluster.brokers.map(({ id }) => id),
      );
      return cluster.pushFaults();
    },
    healLinks: () => {
      faults.healLinks();
      return cluster.pushFaults();
    },
    injectError: ({ brokerId, ...injection }) => {
      if (brokerId !== undefined) cluster.broker(brokerId);
      mkdirSync(dataDirectory.errorTickets, { recursive: true });
      const ticketDirectory = mkdtempSync(join(dataDirectory.errorTickets, 'e'));
      faults.injectError({ ...injection, ticketDirectory }, brokerId);
      return cluster.pushFaults();
    },
  };
}

export function createOperations(cluster: LocalCluster): Operations {
  const { watcher } = cluster;
  const limitOf = ({ timeoutMs }: Wait): number => timeoutMs ?? cluster.timeoutMs;
  return {
    ...createFaultOperations(cluster),
    inspect: () => watcher.inspect(),
    // Every answer comes with a description.
    describe: () => Promise.resolve(),
    controller: (wait) => watcher.controller(limitOf(wait)),
    leader: ({ topic, partition, ...wait }) => watcher.leader(topic, partition, limitOf(wait)),
    waitUntilHealthy: (wait) => watcher.waitUntilHealthy(limitOf(wait)),
    addBroker: (options) => cluster.addBroker(options),
    lifecycle: ({ brokerId, action }) => cluster.broker(brokerId)[action](),
    zookeeper: async ({ action }) => {
      await (await cluster.zookeeper)[action]();
      if (action === 'kill') cluster.faults.noteDeath('zookeeper', Date.now());
    },
    corruptLog: async ({ brokerId, ...corruption }) => {
      const { corruptLog } = await import('./faults/corrupt-log.ts');
      return corruptLog(brokerId, cluster.broker(brokerId).plan.logDirectories, corruption);
    },
    reset: () => cluster.reset(),
  };
}
