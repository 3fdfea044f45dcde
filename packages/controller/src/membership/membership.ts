import { messageOf, sleep, UserError } from '@odradek/platform';
import type { RpcPeer } from '@odradek/rpc';
import { ZnodePath, type ZooKeeperClient } from '@odradek/zookeeper';
import type { Controller } from '../active/controller.ts';
import type { LeaseGrantor } from '../leases/lease-grantor.ts';
import type { SessionEnd } from '../leases/serving-lease.ts';
import type { LocalBroker } from '../local-broker.ts';
import { ControllerClient } from '../peers/controller-client.ts';
import { Ping } from '../peers/peer-messages.ts';
import type { BrokerDetails } from '../settings.ts';
import { Fail } from '../thread/thread-messages.ts';
import { verifyCluster } from './cluster-identity.ts';
import { moveLeadershipAway } from './controlled-shutdown.ts';
import type { MetadataReceiver } from './metadata-receiver.ts';
import { allocateProducerIdBlock, type ProducerIdBlock } from './producer-ids.ts';
import { claimBrokerId, register } from './registration.ts';
import { explainIfUnauthorized, isSessionOver } from './sessions.ts';
import { ActiveRegistration } from './active-registration.ts';
import { Watchdog } from './watchdog.ts';

const RECONNECT_BACKOFF_MS = 250;

export interface MembershipOptions {
  readonly local: LocalBroker;
  readonly main: RpcPeer;
  readonly receiver: MetadataReceiver;
  readonly grantor: LeaseGrantor;
  readonly sessionEnd: SessionEnd;
  readonly openSession: () => Promise<ZooKeeperClient>;
}

/**
 * Keeps the broker in the cluster. However a registration ends (an expired session, an eviction, a hung main thread),
 * the way back is the same: close the session, open another, register, stand for controller.
 */
export class Membership {
  readonly controllerClient: ControllerClient;
  readonly #options: MembershipOptions;
  #zookeeper: ZooKeeperClient;
  #registration: ActiveRegistration | undefined;
  #watchdog: Watchdog | undefined;
  #isLeaving = false;

  constructor(options: MembershipOptions, zookeeper: ZooKeeperClient) {
    this.#options = options;
    this.#zookeeper = zookeeper;
    this.controllerClient = new ControllerClient(options.local);
  }

  /** Undefined unless this broker is the controller. */
  get controller(): Controller | undefined {
    return this.#registration?.controller;
  }

  get isSessionLapsed(): boolean {
    return this.#registration?.session.isLapsed ?? false;
  }

  async checkBrokerId(directoryIds: readonly string[]): Promise<void> {
    await this.#withSession((zookeeper) => claimBrokerId(zookeeper, this.#options.local, directoryIds));
  }

  async register(details: BrokerDetails): Promise<void> {
    const { local, main, grantor } = this.#options;
    if (!details.stoppedCleanly && (await this.#mayHaveGrantedLeases())) grantor.onUncleanStart();
    await this.#register(details);
    if (this.#isLeaving) return;
    this.#watchdog = new Watchdog(
      local.platform.clock,
      local.settings.zookeeper.sessionTimeoutMs,
      () => main.request(Ping, null, Infinity),
      () => this.#registration?.end('its main thread is hung'),
    );
    this.#keepRegistering(details).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      main.notify(Fail, error.message);
    });
  }

  /** Null while there is no session. */
  allocateProducerIds(): Promise<ProducerIdBlock | null> {
    const { brokerId } = this.#options.local.settings;
    return this.#whileRegistered((zookeeper) =>
      allocateProducerIdBlock(zookeeper, this.#options.local.platform, brokerId),
    );
  }

  /** The broker's half of a controlled shutdown. It stays registered until `close`. */
  async handOver(): Promise<void> {
    this.#isLeaving = true;
    await this.#whileRegistered(async (_zookeeper, registration) => {
      const handOver = async (): Promise<void> => {
        await moveLeadershipAway(this.#options.local, this.controllerClient, registration.brokerEpoch);
        await registration.stepDown();
      };
      await Promise.race([handOver(), registration.ended]);
    });
    // Before the logs are marked as cleanly closed, which tells the next process that it owes nobody a lease.
    await this.#options.grantor.retire();
  }

  async close(): Promise<void> {
    this.#isLeaving = true;
    this.#watchdog?.stop();
    this.#registration?.end('it is shutting down');
    this.controllerClient.close();
    await this.#zookeeper.close();
    await this.#options.grantor.retire();
  }

  /** Only a broker that has registered asks for leases, and its generation outlasts its registration. */
  async #mayHaveGrantedLeases(): Promise<boolean> {
    const { brokerId, highestMetadataVersion } = this.#options.local.settings;
    if (highestMetadataVersion === undefined) return false;
    let hasHadPeers = true;
    await this.#withSession(async (zookeeper) => {
      const ids = await zookeeper.getChildren(ZnodePath.generations);
      hasHadPeers = ids?.some((id) => Number(id) !== brokerId) ?? true;
    });
    return hasHadPeers;
  }

  async #keepRegistering(details: BrokerDetails): Promise<void> {
    const { logger } = this.#options.local.platform;
    while (this.#registration) {
      const reason = await this.#registration.ended;
      this.#registration = undefined;
      if (!this.#isLeaving) logger.warn(`This broker has left the cluster, and will rejoin: ${reason}`);
      await this.#zookeeper.close();
      await this.#watchdog?.untilResponsive();
      await this.#register(details);
    }
  }

  async #register(details: BrokerDetails): Promise<void> {
    const { local, receiver } = this.#options;
    // An unclean stop is declared again and again, until a controller has acted on it.
    const isHandled = receiver.image.broker(local.settings.brokerId) !== undefined;
    const stoppedCleanly = details.stoppedCleanly || isHandled;
    await this.#withSession(async (zookeeper) => {
      const broker = await register(zookeeper, local, { ...details, stoppedCleanly });
      if (this.#isLeaving) return;
      local.platform.logger.info(`Registered as broker ${broker.id}, at broker epoch ${broker.epoch}`);
      const { controllerClient } = this;
      this.#registration = new ActiveRegistration({ ...this.#options, controllerClient, zookeeper, broker });
    });
  }

  /** Null as soon as the session lapses. Between registrations, it may be with a ZooKeeper that has yet to be verified. */
  async #whileRegistered<T>(
    work: (zookeeper: ZooKeeperClient, registration: ActiveRegistration) => Promise<T>,
  ): Promise<T | null> {
    const registration = this.#registration;
    if (!registration || registration.session.isLapsed) return null;
    try {
      return await Promise.race([
        work(this.#zookeeper, registration),
        registration.session.lapsed.then(() => null),
      ]);
    } catch (error) {
      if (isSessionOver(error)) return null;
      throw error;
    }
  }

  /** Runs `work` until one session lasts through it. */
  async #withSession(work: (zookeeper: ZooKeeperClient) => Promise<unknown>): Promise<void> {
    const { local, receiver } = this.#options;
    const { settings, credentials } = local;
    while (!this.#isLeaving) {
      try {
        await verifyCluster(this.#zookeeper, {
          zookeeper: settings.zookeeper,
          expectedClusterId: credentials.clusterId,
          highestMetadataVersion: Math.max(settings.highestMetadataVersion ?? 0, receiver.image.version),
        });
        await work(this.#zookeeper);
        return;
      } catch (error) {
        if (!isSessionOver(error)) throw explainIfUnauthorized(error);
        await this.#renewSession();
      }
    }
  }

  async #renewSession(): Promise<void> {
    const { clock, logger } = this.#options.local.platform;
    await this.#zookeeper.close();
    if (this.#isLeaving) return;
    try {
      this.#zookeeper = await this.#options.openSession();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      logger.warn(messageOf(error));
      await sleep(clock, RECONNECT_BACKOFF_MS);
    }
  }
}
