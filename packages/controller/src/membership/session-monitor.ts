import { type Clock, deferred, repeat, sleep, type Timer, UserError } from '@odradek/platform';
import { ANY_VERSION, type ZooKeeperClient } from '@odradek/zookeeper';
import { LeaseHolder, type LeaseHolderOptions } from '../leases/lease-holder.ts';
import { leaseDurationMs } from '../leases/lease-messages.ts';
import type { SessionEnd } from '../leases/serving-lease.ts';
import { whileSessionLasts } from './sessions.ts';

const RENEWALS_PER_LEASE = 5;
/** A sound session always has half its timeout in hand. With this little, there is just time to get leases. */
const DOUBTFUL_SHARE = 1 / 3;

export interface SessionMonitorOptions extends LeaseHolderOptions {
  readonly zookeeper: ZooKeeperClient;
  readonly openSession: () => Promise<ZooKeeperClient>;
  readonly sessionEnd: SessionEnd;
  /** Stops this monitor unless ZooKeeper still holds what the broker relies on. */
  readonly verify: () => Promise<unknown>;
  readonly onForgotten: () => void;
}

/**
 * Takes a registered broker through an outage of ZooKeeper. A session that may have expired has lapsed. It is kept,
 * since ZooKeeper may come back with it, and leases from the other brokers stand in for it meanwhile.
 */
export class SessionMonitor {
  readonly #options: SessionMonitorOptions;
  readonly #timer: Timer;
  #holder: LeaseHolder | undefined;
  #lapse = deferred();
  #isLapseReported = false;
  #isVerifying = false;
  #isProbing = false;
  #isStopped = false;

  constructor(options: SessionMonitorOptions) {
    this.#options = options;
    const { local, zookeeper, sessionEnd } = options;
    sessionEnd[0] = zookeeper.leaseEndsAtMs;
    zookeeper.hold(() => this.#onRenewed());
    const intervalMs = leaseDurationMs(local.settings) / RENEWALS_PER_LEASE;
    this.#timer = repeat(local.platform.clock, intervalMs, () => this.#review());
  }

  get isLapsed(): boolean {
    return this.#remainingMs() <= 0;
  }

  /** Resolves at the next lapse, or at once during one. */
  get lapsed(): Promise<void> {
    return this.#lapse.promise;
  }

  /** Leases on the version before are void. */
  onMetadataApplied(): void {
    this.#holder?.renew();
  }

  stop(): void {
    this.#isStopped = true;
    this.#timer.cancel();
    this.#options.sessionEnd[0] = 0;
    this.#releaseLeases();
  }

  #review(): void {
    if (this.isLapsed) this.#onLapsed();
    if (!this.#isInDoubt()) return;
    this.#holder ??= new LeaseHolder(this.#options);
    this.#holder.renew();
  }

  #onLapsed(): void {
    if (!this.#isProbing) void this.#probe();
    if (this.#isLapseReported) return;
    this.#isLapseReported = true;
    this.#lapse.resolve();
    const { logger } = this.#options.local.platform;
    logger.warn('The ZooKeeper session has lapsed: this broker serves only under leases from the others');
  }

  #onRenewed(): void {
    if (!this.isLapsed) this.#trustSession();
    else if (!this.#isVerifying && !this.#isStopped) whileSessionLasts(this.#resume());
  }

  /** The broker may have been evicted meanwhile, though its session lives. */
  async #resume(): Promise<void> {
    this.#isVerifying = true;
    await this.#options.verify();
    this.#isVerifying = false;
    this.#trustSession();
  }

  #trustSession(): void {
    if (this.#isStopped) return;
    const { local, zookeeper, sessionEnd } = this.#options;
    sessionEnd[0] = zookeeper.leaseEndsAtMs;
    if (!this.#isInDoubt()) this.#releaseLeases();
    if (!this.#isLapseReported || this.isLapsed) return;
    this.#isLapseReported = false;
    this.#lapse = deferred();
    local.platform.logger.info('The ZooKeeper session has outlasted the outage');
  }

  async #probe(): Promise<void> {
    const { local, zookeeper, openSession, onForgotten } = this.#options;
    this.#isProbing = true;
    const isWanted = (): boolean => this.isLapsed && !this.#isStopped;
    if (await isSessionForgotten(local.platform.clock, zookeeper, openSession, isWanted)) onForgotten();
    this.#isProbing = false;
  }

  #releaseLeases(): void {
    void this.#holder?.release();
    this.#holder = undefined;
  }

  #isInDoubt(): boolean {
    return this.#remainingMs() < this.#options.zookeeper.sessionTimeoutMs * DOUBTFUL_SHARE;
  }

  #remainingMs(): number {
    const { local, sessionEnd } = this.#options;
    return (sessionEnd[0] ?? 0) - local.platform.clock.monotonicMs();
  }
}

/**
 * A ZooKeeper that was wiped or restored hangs up on a client that has seen later writes, just as one without a
 * quorum does, and never says that the session has expired. Only a second session tells the two apart: it stays
 * connected for a whole timeout while the first cannot connect at all.
 */
async function isSessionForgotten(
  clock: Clock,
  zookeeper: ZooKeeperClient,
  openSession: () => Promise<ZooKeeperClient>,
  isWanted: () => boolean,
): Promise<boolean> {
  await sleep(clock, zookeeper.sessionTimeoutMs);
  const { connectionCount } = zookeeper;
  const isShutOut = (): boolean =>
    isWanted() && !zookeeper.isConnected && zookeeper.connectionCount === connectionCount;
  if (!isShutOut()) return false;
  let second: ZooKeeperClient;
  try {
    second = await openSession();
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
  if (isShutOut()) await sleep(clock, zookeeper.sessionTimeoutMs);
  // A write, since a cut link looks connected for a while, and a follower without a leader answers reads.
  const isServed = await second.multi([{ type: 'check', path: '/', version: ANY_VERSION }]).then(
    () => second.connectionCount === 1,
    () => false,
  );
  await second.close();
  return isServed && isShutOut();
}
