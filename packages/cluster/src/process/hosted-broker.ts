import assert from 'node:assert/strict';
import { readSync } from 'node:fs';
import { runBrokerProcess, serveLocalFrame, type Broker } from '@odradek/broker';
import { type BrokerView, summarize, type ViewRequest } from '@odradek/observer';
import {
  formatAddress,
  UserError,
  type Address,
  type Logger,
  type Platform,
  type Threads,
} from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { TopicOptions } from '../api.ts';
import {
  type BrokerCommands,
  EXTERNAL_LISTENER,
  type StartResult,
  type StartSettings,
} from '../brokers/commands.ts';
import { distFile } from '../dist-file.ts';
import type { BrokerControls } from '../faults/broker-faults.ts';
import { FaultStage } from '../faults/fault-stage.ts';
import { faultyDisk } from '../faults/faulty-disk.ts';
import { withFaultyNetwork } from '../faults/faulty-network.ts';
import type { Login } from '../security/client-settings.ts';
import { TraceStage } from '../trace/trace-stage.ts';
import { damageLines } from './damage-lines.ts';
import { compareWithDeclared } from './declared-topics.ts';
import { SharedFaults } from './shared-faults.ts';
import { createTopics, deleteTopics } from './topic-admin.ts';
import { storeUsers } from './user-admin.ts';

/** Ends the process even if its threads are frozen, which `process.exit` would wait for. */
export function dieWithParent(): void {
  process.kill(process.pid, 'SIGKILL');
}

function withWarningListener(logger: Logger, onWarning: (message: string) => void): Logger {
  return {
    debug: logger.debug.bind(logger),
    info: logger.info.bind(logger),
    error: logger.error.bind(logger),
    child: logger.child.bind(logger),
    warn(fieldsOrMessage: object | string, message?: string) {
      if (typeof fieldsOrMessage !== 'string') {
        logger.warn(fieldsOrMessage, message ?? '');
        return;
      }
      logger.warn(fieldsOrMessage);
      onWarning(fieldsOrMessage);
    },
  };
}

/** The ordinary broker, on a platform whose network and disk can be made to fail, with two more request stages. */
export class HostedBroker implements BrokerCommands {
  readonly #faults = SharedFaults.createInMainThread();
  readonly #aimedFaults = new FaultStage({
    onStrike: (exchange, fault, reply) => this.#trace?.noteFault(exchange, fault, reply),
    die: () => {
      this.#trace?.flush('ended');
      process.kill(process.pid, 'SIGKILL');
      assert.fail('No process outlives SIGKILL');
    },
  });
  #trace: TraceStage | undefined;
  #started: Broker | undefined;
  #fetcherThreadCount = 0;
  #onFetcherCrash: (() => void) | undefined;

  async start({ properties, logLevel, faults }: StartSettings): Promise<StartResult> {
    const trace = new TraceStage(faults.trace.directory, faults.trace, (error) =>
      this.#started?.platform.logger.warn({ err: error }, 'Cannot write the request trace'),
    );
    this.#trace = trace;
    process.on('exit', () => trace.flush('ended'));
    this.setFaults(faults);
    const warnings: string[] = [];
    const noteWarning = (message: string): void => {
      if (!this.#started) warnings.push(message);
    };
    this.#started = await runBrokerProcess({
      properties,
      logLevel,
      threadScripts: {
        control: distFile('cluster-control-thread.cjs'),
        fetcher: distFile('cluster-fetcher-thread.cjs'),
        inflater: distFile('inflater-thread.js'),
      },
      wrapPlatform: (platform) => ({
        ...this.#wrapPlatform(platform),
        logger: withWarningListener(platform.logger, noteWarning),
      }),
      requestHooks: { trace: trace.stage, faults: this.#aimedFaults.stage, onRefusal: trace.noteRefusal },
    });
    const external = this.#broker.listeners.find(({ name }) => name === EXTERNAL_LISTENER);
    const addresses = {
      address: formatAddress(this.#address),
      externalAddress: external && formatAddress(external),
      httpAddress: formatAddress(this.#broker.httpAddress),
    };
    const keys = Object.keys(properties);
    return { addresses, warnings: warnings.filter((warning) => keys.some((key) => warning.includes(key))) };
  }

  async stop(): Promise<void> {
    await this.#broker.stop();
    process.exit(0);
  }

  view(request: ViewRequest): BrokerView {
    const { metadataCache, isReady, config, controller, replicaManager } = this.#broker;
    const defaults = {
      replicationFactor: config.get('default.replication.factor'),
      minIsr: config.get('min.insync.replicas'),
    };
    const lacksSession = !controller.servingLease.hasSession;
    const damage =
      request.runningIds &&
      damageLines(
        this.#broker.brokerId,
        replicaManager.describeDamage(),
        this.#broker.readiness.lostPartitions,
      );
    return { ...summarize(metadataCache, isReady, defaults, request), ...damage, lacksSession };
  }

  async serve(request: string): Promise<string> {
    return Buffer.concat(await serveLocalFrame(this.#broker, Buffer.from(request, 'base64'))).toString(
      'base64',
    );
  }

  createTopics(topics: readonly TopicOptions[], timeoutMs: number): Promise<string[]> {
    return createTopics(this.#broker, topics, timeoutMs);
  }

  compareWithDeclared(topic: TopicOptions): Promise<string[]> {
    return compareWithDeclared(this.#broker, topic);
  }

  deleteAllTopics(timeoutMs: number): Promise<void> {
    const names = Array.from(this.#broker.metadataCache.topics(), ({ name }) => name);
    return deleteTopics(this.#broker, names, timeoutMs);
  }

  async rebalance(groupId: string): Promise<number> {
    try {
      await (await this.#broker.groupCoordinator.shardFor(groupId)).rebalance(groupId);
      return ErrorCode.NONE;
    } catch (error) {
      if (error instanceof KafkaError) return error.code;
      throw error;
    }
  }

  storeUsers(logins: readonly Login[], removed: readonly string[]): Promise<void> {
    return storeUsers(this.#broker, logins, removed);
  }

  setFaults({ aimed, trace, ...faults }: BrokerControls): void {
    this.#faults.set(faults);
    this.#trace?.configure(trace);
    this.#aimedFaults.arm(aimed);
  }

  flushTrace(): void {
    this.#trace?.flush();
  }

  block(threads: 'main' | 'all'): void {
    // After the reply has left, and before any more I/O is read.
    setImmediate(() => {
      this.flushTrace();
      this.#faults.setFrozen(threads === 'all');
      if (readSync(0, Buffer.alloc(1)) === 0) dieWithParent();
      this.#faults.setFrozen(false);
    });
  }

  crashFetcherThread(): Promise<void> {
    if (this.#fetcherThreadCount === 0)
      throw new UserError('The broker has no fetcher thread at the moment.');
    if (this.#onFetcherCrash) throw new UserError('A fetcher thread is being crashed already.');
    this.#faults.orderFetcherCrash();
    return new Promise((resolve) => (this.#onFetcherCrash = resolve));
  }

  get #broker(): Broker {
    assert(this.#started);
    return this.#started;
  }

  get #address(): Address {
    const [first] = this.#broker.listeners;
    assert(first);
    return first;
  }

  #wrapPlatform(platform: Platform): Platform {
    return {
      ...withFaultyNetwork(platform, this.#faults),
      disk: faultyDisk(platform.disk, this.#faults),
      threads: this.#watchFetchers(platform.threads),
    };
  }

  #watchFetchers(threads: Threads): Threads {
    return {
      spawn: (kind, name) => {
        const thread = threads.spawn(kind, name);
        if (kind !== 'fetcher') return thread;
        this.#fetcherThreadCount++;
        thread.onExit((error) => {
          this.#fetcherThreadCount--;
          if (!error) return;
          this.#onFetcherCrash?.();
          this.#onFetcherCrash = undefined;
        });
        return thread;
      },
    };
  }
}
