import assert from 'node:assert/strict';
import { type Broker, openBroker } from '@odradek/broker';
import { runControlThread } from '@odradek/controller';
import type { Config } from '@odradek/metadata';
import {
  DiskError,
  type Platform,
  poisonMemory,
  silentMetrics,
  type Thread,
  type ThreadKind,
  toError,
} from '@odradek/platform';
import { runFetcherThread } from '@odradek/replication';
import { runInflaterThread } from '@odradek/storage';
import type { Actor } from './actor.ts';
import { type DiskAccess, SimulatedDisk } from './disk.ts';
import { DirectoryNode, segmentsOf } from './file-tree.ts';
import { startThread } from './thread.ts';
import type { World } from './world.ts';
import { SimulatedSession } from './zookeeper-session.ts';
import { ZOOKEEPER_HOST } from './zookeeper.ts';

const CLIENT_PORT = 9092;
export const USUAL_DISK_LATENCY_MS = 4;

interface BrokerProcess {
  /** The main thread first. */
  readonly threads: Actor[];
  broker?: Broker;
}

/** Brokers have racks where a replica selector is set. */
export const rackOf = (brokerId: number): string => `rack-${brokerId}`;

/** A machine with a disk, on which the production broker is started, crashed and started again. */
export class BrokerMachine {
  readonly brokerId: number;
  readonly host: string;
  readonly address: string;
  readonly logDirectories: readonly string[];
  /** By log directory. A broken one fails all I/O, a full one only what needs space. */
  readonly diskFaults = new Map<string, 'broken' | 'full'>();
  /** Called before each disk operation: the place to crash in the middle of a step. */
  onDiskAccess: (access: DiskAccess, path: string) => void = () => undefined;
  maxDiskLatencyMs = USUAL_DISK_LATENCY_MS;
  /** The logs are recovered, and the broker is about to register. */
  onOpen: (broker: Broker) => void = () => undefined;
  /** The broker has ended by itself. */
  onExit: (reason: Error) => void = (reason) => this.#world.scheduler.fail(reason);
  readonly #world: World;
  readonly #properties: Config;
  #files = new DirectoryNode();
  #process: BrokerProcess | undefined;

  constructor(world: World, brokerId: number, logDirectoryCount: number, overrides: Config) {
    this.brokerId = brokerId;
    this.host = `broker-${brokerId}`;
    this.address = `${this.host}:${CLIENT_PORT}`;
    this.logDirectories = Array.from({ length: logDirectoryCount }, (_, index) => `/logs-${index}`);
    this.#world = world;
    this.#properties = {
      'broker.id': String(brokerId),
      listeners: `PLAINTEXT://${this.address}`,
      'zookeeper.connect': `${ZOOKEEPER_HOST}:2181`,
      'log.dirs': this.logDirectories.join(),
      // This machine's clock may jump back by more than the default hour, and is never set right.
      'log.message.timestamp.after.max.ms': String(7 * 24 * 3_600_000),
      ...(overrides['replica.selector.class'] && { 'broker.rack': rackOf(brokerId) }),
      ...overrides,
    };
  }

  get isRunning(): boolean {
    return this.#process !== undefined;
  }

  /** Undefined until its logs are recovered. */
  get broker(): Broker | undefined {
    return this.#process?.broker;
  }

  /** Those of the running process that are alive. */
  get threads(): Actor[] {
    return this.#process?.threads.filter(({ isAlive }) => isAlive) ?? [];
  }

  /** The page cache's view, for checkers. */
  get files(): DirectoryNode {
    return this.#files;
  }

  /** Does nothing if it runs. */
  start(): void {
    if (this.#process) return;
    this.#world.links.setPower(this.host, true);
    const { actor, platform: threadPlatform } = this.#world.spawn(this.host, 'main');
    const process: BrokerProcess = { threads: [actor] };
    this.#process = process;
    const platform: Platform = {
      ...threadPlatform,
      metrics: silentMetrics,
      freeMemory: poisonMemory,
      threads: { spawn: (kind, name) => this.#spawnThread(process, actor, kind, name) },
      disk: new SimulatedDisk(this.#files, {
        ...threadPlatform,
        maxLatencyMs: () => this.maxDiskLatencyMs,
        beforeAccess: (access, path) => {
          if (actor.isAlive) this.#beforeDiskAccess(access, path);
        },
      }),
    };
    const fail = (error: unknown): void => this.#exit(process, toError(error));
    const boot = async (): Promise<void> => {
      process.broker = await openBroker(platform, { properties: this.#properties, fail });
      if (!actor.isAlive) return;
      this.onOpen(process.broker);
      await process.broker.join();
    };
    actor.after(0, () => void boot().catch(fail));
  }

  /** A controlled shutdown. Resolves once this process is gone, however it ends. */
  stop(): Promise<void> {
    const process = this.#process;
    const main = process?.threads[0];
    if (!process || !main) return Promise.resolve();
    const exit = (error?: unknown): void =>
      this.#exit(process, error === undefined ? undefined : toError(error));
    main.after(0, () => {
      if (process.broker) process.broker.stop().then(exit, exit);
      else exit();
    });
    return new Promise((resolve) => main.onDeath(() => resolve()));
  }

  /** kill -9: the page cache survives. */
  crash(): void {
    this.#endProcess({ isSilent: false });
    // Code that was running when it died goes on to the end of its turn, and must change nothing.
    this.#files = this.#files.copy(undefined);
  }

  /** Unsynced writes are dropped or torn, and the host is silent until it is started. */
  losePower(): void {
    this.#world.links.setPower(this.host, false);
    this.#endProcess({ isSilent: true });
    this.#files = this.#files.copy(this.#world.random);
  }

  /** Empties a log directory, or removes anything else, while the broker is down. */
  wipe(path: string): void {
    assert(!this.#process, `${this.host} is running`);
    const names = [...segmentsOf(path)];
    const name = names.pop() ?? '';
    const parent = this.#files.find(names.join('/'));
    if (!(parent instanceof DirectoryNode)) return;
    parent.change([[name, undefined]]);
    parent.startSync()();
  }

  #beforeDiskAccess(access: DiskAccess, path: string): void {
    this.onDiskAccess(access, path);
    if (this.diskFaults.size === 0) return;
    const fault = this.diskFaults.get(`/${segmentsOf(path)[0] ?? ''}`);
    if (fault === 'broken') throw new DiskError('EIO', `Input/output error: ${path}`);
    if (fault === 'full' && access === 'write') throw new DiskError('ENOSPC', `No space left: ${path}`);
  }

  #exit(process: BrokerProcess, error: Error | undefined): void {
    if (this.#process !== process) return;
    this.#world.trace.record(this.host, 'info', `The process exits${error ? `: ${error.message}` : ''}`);
    this.crash();
    if (error) this.onExit(error);
  }

  #endProcess(how: { isSilent: boolean }): void {
    const threads = this.threads;
    this.#process = undefined;
    for (const thread of threads) thread.kill(how);
  }

  #spawnThread(process: BrokerProcess, parent: Actor, kind: ThreadKind, name: string): Thread {
    const { actor, platform } = this.#world.spawn(this.host, name);
    process.threads.push(actor);
    return startThread(parent, actor, platform.random, (port) => {
      if (kind === 'fetcher') {
        runFetcherThread(platform, port);
        return;
      }
      if (kind === 'inflater') {
        runInflaterThread(platform, port);
        return;
      }
      runControlThread(platform, port, {
        createSession: (timeoutMs, handlers) =>
          new SimulatedSession(this.#world.zookeeper, actor, timeoutMs, handlers),
      });
    });
  }
}
