import { deferred } from '@odradek/platform';
import type { RpcPeer } from '@odradek/rpc';
import {
  type ControllerClaim,
  type RegisteredBroker,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import { Controller } from '../active/controller.ts';
import type { SessionEnd } from '../leases/serving-lease.ts';
import type { LocalBroker } from '../local-broker.ts';
import type { ControllerClient } from '../peers/controller-client.ts';
import { type ControlStatus, StatusChanged } from '../thread/thread-messages.ts';
import { ControllerElection } from './controller-election.ts';
import { evictCrashedPeer, stillRegistered } from './eviction.ts';
import type { MetadataReceiver } from './metadata-receiver.ts';
import { SessionMonitor } from './session-monitor.ts';
import { EXPIRY_ALLOWANCE, whileSessionLasts } from './sessions.ts';

/** Time enough for any other broker to win. If none does, an isolated controller is better than none. */
const ISOLATION_BACKOFF_MS = 1000;

export interface ActiveRegistrationOptions {
  readonly local: LocalBroker;
  readonly main: RpcPeer;
  readonly receiver: MetadataReceiver;
  readonly controllerClient: ControllerClient;
  readonly zookeeper: ZooKeeperClient;
  readonly openSession: () => Promise<ZooKeeperClient>;
  readonly sessionEnd: SessionEnd;
  readonly broker: RegisteredBroker;
}

/** The life of one registration. Throughout, the broker follows the controller or is the controller. */
export class ActiveRegistration {
  readonly session: SessionMonitor;
  readonly #options: ActiveRegistrationOptions;
  readonly #election: ControllerElection;
  readonly #ended = deferred<string>();
  #controller: Controller | undefined;
  #isolationCount = 0;
  #isLeaving = false;
  #hasEnded = false;

  constructor(options: ActiveRegistrationOptions) {
    this.#options = options;
    const { local, receiver, zookeeper, broker } = options;
    receiver.onRegistered(broker.epoch);
    this.#report({ brokerEpoch: broker.epoch, controlEndpoint: broker.controlEndpoint });
    zookeeper.onExpired(() => this.#loseSession('its ZooKeeper session expired'));
    this.session = new SessionMonitor({
      ...options,
      image: receiver.image,
      brokerEpoch: broker.epoch,
      verify: () => Promise.all([this.#checkRegistration(), this.#checkMetadataVersion()]),
      onUnlisted: () => this.#loseSession('the other brokers know that its registration has ended'),
      onForgotten: () => this.#loseSession('ZooKeeper is back without its session'),
    });
    receiver.onApplied = () => this.session.onMetadataApplied();
    for (const path of [ZnodePath.broker(broker.id), ZnodePath.generation(broker.id)])
      zookeeper.watchData(path, () => whileSessionLasts(this.#checkRegistration()));
    whileSessionLasts(this.#checkRegistration());
    this.#election = new ControllerElection(
      zookeeper,
      local,
      broker,
      () => receiver.controllerEpoch,
      (claim) => this.#onElection(claim),
    );
  }

  get brokerEpoch(): number {
    return this.#options.broker.epoch;
  }

  get controller(): Controller | undefined {
    return this.#controller;
  }

  /** Resolves with the reason. */
  get ended(): Promise<string> {
    return this.#ended.promise;
  }

  /** Leaves the race for good. A controller first lets every broker catch up, so that any can take over warm. */
  async stepDown(): Promise<void> {
    this.#isLeaving = true;
    this.#election.withdraw(Infinity);
    const controller = this.#controller;
    if (!controller) return;
    await controller.drain();
    await this.#resign(controller, 'this broker is shutting down');
  }

  /** The owner closes the session. */
  end(reason: string): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#election.stop();
    this.#onElection(undefined);
    this.#options.receiver.fence();
    this.session.stop();
    this.#report({ brokerEpoch: null });
    this.#ended.resolve(reason);
  }

  #loseSession(reason: string): void {
    if (!this.#hasEnded) this.#options.local.record({ type: 'session-expired' });
    this.end(reason);
  }

  /** A backup may hold this very session. The next registration explains what is wrong. */
  async #checkMetadataVersion(): Promise<void> {
    const { zookeeper, receiver } = this.#options;
    const { version } = receiver.image;
    const stat = await zookeeper.exists(ZnodePath.metadataVersion);
    if (stat && stat.version < version) this.end('ZooKeeper is back with older metadata');
  }

  async #checkRegistration(): Promise<void> {
    const { zookeeper, broker } = this.#options;
    const [stat, generation] = await Promise.all([
      zookeeper.exists(ZnodePath.broker(broker.id)),
      zookeeper.exists(ZnodePath.generation(broker.id)),
    ]);
    if (stat?.czxid !== broker.epoch) this.end('its registration was deleted');
    else if (stat.version > 0 || generation?.version !== broker.generation)
      this.end('its registration was changed by hand');
  }

  #onElection(claim: ControllerClaim | undefined): void {
    const { local, receiver, controllerClient, zookeeper, broker } = this.#options;
    const { logger } = local.platform;
    if (this.#controller) logger.info(`Controller epoch ${this.#controller.claim.controllerEpoch} has ended`);
    this.#stopController();
    this.#report({ controllerId: claim?.brokerId ?? null });
    controllerClient.disconnect();
    if (!claim) return;

    logger.info(`Broker ${claim.brokerId} is the controller, at epoch ${claim.controllerEpoch}`);
    receiver.onControllerElected(claim.controllerEpoch);
    if (claim.brokerEpoch === broker.epoch) this.#startController(claim);
    // If it has resigned meanwhile, it is evicted all the same: this broker did reach it, and saw it die.
    controllerClient.follow(claim, () =>
      evictCrashedPeer(
        zookeeper,
        local,
        { id: claim.brokerId, epoch: claim.brokerEpoch },
        stillRegistered(broker),
      ),
    );
  }

  #startController(claim: ControllerClaim): void {
    const { local, receiver, zookeeper } = this.#options;
    const { sessionTimeoutMs } = local.settings.zookeeper;
    const controller: Controller = new Controller({
      local,
      zookeeper,
      claim,
      cachedImage: receiver.image,
      // Two brokers that cannot reach each other would otherwise trade the role at a steady beat.
      isolationTimeoutMs: sessionTimeoutMs * EXPIRY_ALLOWANCE * 2 ** this.#isolationCount,
      onStatus: (status) => this.#report({ controller: status }),
      onPeerReached: () => (this.#isolationCount = 0),
      onIsolated: () => {
        this.#isolationCount++;
        if (!this.#isLeaving) this.#election.withdraw(ISOLATION_BACKOFF_MS);
        whileSessionLasts(this.#resign(controller, 'it reaches no other broker'));
      },
      onFenced: () => whileSessionLasts(this.#resign(controller, 'a later controller has been elected')),
    });
    this.#controller = controller;
  }

  async #resign(controller: Controller, reason: string): Promise<void> {
    if (controller !== this.#controller) return;
    this.#options.local.platform.logger.info(`Resigning as the controller: ${reason}`);
    this.#stopController();
    await this.#election.resign(controller.claim);
  }

  #stopController(): void {
    this.#controller?.stop();
    this.#controller = undefined;
    this.#report({ controller: null });
  }

  #report(change: Partial<ControlStatus>): void {
    this.#options.main.notify(StatusChanged, change);
  }
}
