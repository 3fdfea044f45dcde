import assert from 'node:assert/strict';
import type { ClusterImage } from '@odradek/metadata';
import { messageOf, repeat, sleep, type Timer } from '@odradek/platform';
import { RpcError } from '@odradek/rpc';
import { type Watch, ZnodePath } from '@odradek/zookeeper';
import { isSessionOver, whileSessionLasts } from '../membership/sessions.ts';
import { ControllerMovedError } from '../store/fenced-write.ts';
import type { ControllerContext, ElectedBroker } from './controller-context.ts';
import { type ControllerStatus, summarize } from './controller-status.ts';
import { EventQueue } from './event-queue.ts';
import * as adminZnodes from './events/admin-znodes.ts';
import { handleBrokerChange } from './events/broker-change.ts';
import { rebalanceLeaders } from './events/elect-leaders.ts';
import { reconcileAll } from './events/reconcile-all.ts';
import { takeOver, waitBriefly } from './takeover.ts';
import { clusterChecks } from './znode-checks.ts';
import { repairZnodes, SCRUB_INTERVAL_MS, ZnodeScrubber } from './znode-scrubber.ts';

const TICK_MS = 100;
const RELOAD_BACKOFF_MS = 1000;

export interface ControllerOptions extends ElectedBroker {
  /** What this broker has been pushed. It saves reading ZooKeeper if it is of the current version. */
  readonly cachedImage: ClusterImage;
  readonly isolationTimeoutMs: number;
  readonly onStatus: (status: ControllerStatus) => void;
  readonly onPeerReached: () => void;
  /** Other brokers are registered, but none has been within reach for the isolation timeout. */
  readonly onIsolated: () => void;
  /** ZooKeeper refused a write because of the controller epoch. */
  readonly onFenced: () => void;
}

/** The controller, for one controller epoch. Watches, timers and requests all become events, and the events/ handle them. */
export class Controller {
  readonly claim: ElectedBroker['claim'];
  readonly #options: ControllerOptions;
  readonly #queue = new EventQueue<ControllerContext>();
  readonly #subscriptions: (Watch | Timer)[];
  readonly #running: Promise<void>;
  #context: ControllerContext | undefined;
  #scrubber: ZnodeScrubber | undefined;
  #status: ControllerStatus | undefined;
  #isolatedTicks = 0;
  #isStopped = false;

  constructor(options: ControllerOptions) {
    this.claim = options.claim;
    this.#options = options;
    const { zookeeper } = options;
    const { platform, settings } = options.local;
    const signal = (handle: (context: ControllerContext) => Promise<void>) => () =>
      this.#queue.signal(handle);
    // Watches come before the first read, so that no change falls between the two.
    this.#subscriptions = [
      zookeeper.watchChildren(ZnodePath.brokerIds, signal(handleBrokerChange)),
      zookeeper.watchChildren(ZnodePath.deleteTopics, signal(adminZnodes.handleDeletionMarkers)),
      zookeeper.watchChildren(ZnodePath.configChanges, signal(adminZnodes.handleConfigChanges)),
      zookeeper.watchData(ZnodePath.reassignPartitions, signal(adminZnodes.handleReassignmentZnode)),
      zookeeper.watchData(ZnodePath.preferredReplicaElection, signal(adminZnodes.handleElectionZnode)),
      // A broker that starts must not be left to read another secret than the rest have.
      zookeeper.watchData(
        ZnodePath.secret,
        signal((context) => repairZnodes(context, [...clusterChecks(context)])),
      ),
      repeat(platform.clock, SCRUB_INTERVAL_MS, () => whileSessionLasts(this.#scrub())),
      repeat(platform.clock, TICK_MS, () => this.#tick()),
    ];
    if (settings.autoLeaderRebalanceEnable) {
      this.#subscriptions.push(
        repeat(platform.clock, settings.leaderImbalanceCheckIntervalMs, signal(rebalanceLeaders)),
      );
    }
    this.#running = this.#run();
  }

  /** Resolves once what the handler decided is stored. An RpcError tells the asker to try again. */
  submit<Result>(handle: (context: ControllerContext) => Result | Promise<Result>): Promise<Result> {
    return this.#queue.submit(handle);
  }

  /** Resolves once every broker within reach can be elected. */
  async untilConfirmed(): Promise<void> {
    await this.#context?.untilApplied(0);
  }

  /** Resolves once every broker within reach has applied what is stored by now. */
  async untilApplied(): Promise<void> {
    const context = this.#context;
    await context?.untilApplied();
    // Closed channels stop waiting too. The asker must hear from a controller that has seen it through.
    if (!context || context !== this.#context) throw notController();
  }

  /** Takes no more events, and gives the brokers a moment to apply the last version. */
  async drain(): Promise<void> {
    const { clock } = this.#options.local.platform;
    // When the whole cluster stops, the image goes with it.
    const others = this.#context?.image.brokers.filter(({ id }) => id !== this.claim.brokerId);
    if (others?.every(({ isShuttingDown }) => isShuttingDown)) await waitBriefly(clock, this.#scrub());
    this.#queue.close(notController());
    const drained = this.#running.then(() => this.#context?.untilApplied());
    await waitBriefly(clock, drained);
  }

  stop(): void {
    this.#isStopped = true;
    for (const subscription of this.#subscriptions) subscription.cancel();
    this.#queue.close(notController());
    this.#dropContext();
  }

  async #run(): Promise<void> {
    const { clock, logger } = this.#options.local.platform;
    for (let failureCount = 0; !this.#isStopped; failureCount++) {
      try {
        await this.#serve();
        return;
      } catch (error) {
        this.#dropContext();
        if (error instanceof assert.AssertionError) throw error;
        if (isSessionOver(error)) return;
        if (error instanceof ControllerMovedError) {
          this.#options.onFenced();
          return;
        }
        // Most likely /metadata_version was changed by hand, and then only ZooKeeper can say what the image is.
        logger.error(`The controller will reload its image: ${messageOf(error)}`);
        if (failureCount > 0) await sleep(clock, RELOAD_BACKOFF_MS);
      }
    }
  }

  async #serve(): Promise<void> {
    const context = await takeOver(this.#options, this.#options.cachedImage, {
      onNews: () => this.#queue.signal(reconcileAll),
      onContext: (created) => {
        this.#context = created;
        if (this.#isStopped) this.#dropContext();
        else this.#reportStatus(created);
      },
    });
    await this.#finishBatch(context);
    if (!this.#isStopped) this.#scrubber = new ZnodeScrubber(context);
    await this.#queue.run(context, () => this.#finishBatch(context));
  }

  async #scrub(): Promise<void> {
    const scrubbed = this.#context;
    const suspects = (await this.#scrubber?.findSuspects()) ?? [];
    if (suspects.length === 0) return;
    const repair = async (context: ControllerContext): Promise<void> => {
      if (context === scrubbed) await repairZnodes(context, suspects);
    };
    await this.#queue.submit(repair).catch((error: unknown) => {
      if (!(error instanceof RpcError)) throw error;
    });
  }

  async #finishBatch({ store, tally, logger, local }: ControllerContext): Promise<void> {
    await store.flush();
    const { elected, unclean, offline } = tally;
    if (elected > 0)
      logger.info(`Elected leaders for ${elected} partitions, at metadata version ${store.stored.version}`);
    if (offline > 0) logger.warn(`${offline} partitions are left without a leader`);
    if (unclean > 0) {
      logger.warn(`${unclean} of the elections were unclean: committed records may be lost`);
      local.record({ type: 'unclean-elections', count: unclean });
    }
    Object.assign(tally, { elected: 0, unclean: 0, offline: 0 });
  }

  #dropContext(): void {
    this.#context?.close();
    this.#context = undefined;
    this.#scrubber = undefined;
  }

  #tick(): void {
    const context = this.#context;
    if (!context) return;
    this.#reportStatus(context);
    const peers = [...context.channels.values()].filter(({ broker }) => broker.id !== this.claim.brokerId);
    const reachesPeer = peers.some((channel) => channel.isConnected);
    if (reachesPeer) this.#options.onPeerReached();
    this.#isolatedTicks = peers.length === 0 || reachesPeer ? 0 : this.#isolatedTicks + 1;
    if (this.#isolatedTicks * TICK_MS >= this.#options.isolationTimeoutMs) this.#options.onIsolated();
  }

  #reportStatus({ store }: ControllerContext): void {
    const last = this.#status;
    const eventQueueSize = this.#queue.size;
    const isSameImage = last?.metadataVersion === store.stored.version;
    if (isSameImage && last.eventQueueSize === eventQueueSize) return;
    const { controllerEpoch } = this.claim;
    this.#status = { ...(isSameImage ? last : summarize(store.stored)), controllerEpoch, eventQueueSize };
    this.#options.onStatus(this.#status);
  }
}

export function notController(): RpcError {
  return new RpcError('remote', 'This broker is not the controller');
}
