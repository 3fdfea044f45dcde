import type { Timer } from '@odradek/platform';
import {
  type ControllerClaim,
  decodeControllerClaim,
  decodeWriterEpoch,
  encodeControllerClaim,
  NO_OWNER,
  type Operation,
  type RegisteredBroker,
  type Watch,
  type Znode,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import type { LocalBroker } from '../local-broker.ts';
import { stillRegistered, stillLatestEpoch } from './eviction.ts';
import { attempt, whileSessionLasts } from './sessions.ts';

/** The race for the ephemeral /controller. Whoever creates it is the controller; the others watch it. */
export class ControllerElection {
  readonly #zookeeper: ZooKeeperClient;
  readonly #local: LocalBroker;
  readonly #broker: RegisteredBroker;
  readonly #highestEpoch: () => number;
  readonly #onChange: (claim: ControllerClaim | undefined) => void;
  readonly #watch: Watch;
  #claim: ControllerClaim | undefined;
  #isStale = false;
  #isReading = false;
  #isCandidate = true;
  #isStopped = false;
  #backOffTimer: Timer | undefined;

  constructor(
    zookeeper: ZooKeeperClient,
    local: LocalBroker,
    broker: RegisteredBroker,
    highestEpoch: () => number,
    onChange: (claim: ControllerClaim | undefined) => void,
  ) {
    this.#zookeeper = zookeeper;
    this.#local = local;
    this.#broker = broker;
    this.#highestEpoch = highestEpoch;
    this.#onChange = onChange;
    this.#watch = zookeeper.watchData(ZnodePath.controller, () => this.#refresh());
    this.#refresh();
  }

  /** Stays out of the race for `backOffMs`, which may be Infinity. */
  withdraw(backOffMs: number): void {
    this.#isCandidate = false;
    this.#backOffTimer?.cancel();
    if (backOffMs === Infinity) return;
    this.#backOffTimer = this.#local.platform.clock.schedule(backOffMs, () => {
      this.#isCandidate = true;
      this.#refresh();
    });
  }

  /** Gives up /controller, unless a successor has it already. */
  async resign(claim: ControllerClaim): Promise<void> {
    const removal = [stillLatestEpoch(claim), { type: 'remove', path: ZnodePath.controller } as const];
    while (!(await attempt(this.#zookeeper.multi(removal)))) {
      const holder = await this.#zookeeper.getData(ZnodePath.controller);
      if (!holder || decodeControllerClaim(holder.data)?.controllerEpoch !== claim.controllerEpoch) return;
      // Somebody wrote /controller_epoch by hand, so it can vouch for this controller no longer.
      if (await attempt(this.#zookeeper.remove(ZnodePath.controller))) return;
    }
  }

  stop(): void {
    this.#isStopped = true;
    this.withdraw(Infinity);
    this.#watch.cancel();
  }

  #refresh(): void {
    this.#isStale = true;
    if (!this.#isReading) whileSessionLasts(this.#readUntilCurrent());
  }

  async #readUntilCurrent(): Promise<void> {
    this.#isReading = true;
    while (this.#isStale) {
      this.#isStale = false;
      const [lastWrite, holder, epoch] = await Promise.all([
        this.#zookeeper.getData(ZnodePath.metadataVersion),
        this.#zookeeper.getData(ZnodePath.controller),
        this.#zookeeper.getData(ZnodePath.controllerEpoch),
      ]);
      if (this.#isStopped) return;
      const claim = holder && decodeControllerClaim(holder.data);
      this.#observe(claim);
      const lastEpoch = parseEpoch(epoch);
      // When the whole cluster starts, only the last write remembers an epoch.
      const highestEpoch = Math.max(
        this.#highestEpoch(),
        (lastWrite && decodeWriterEpoch(lastWrite.data)) ?? 0,
      );
      const isForged =
        holder && (!claim || holder.stat.version > 0 || holder.stat.ephemeralOwner === NO_OWNER);
      if (!epoch || lastEpoch < highestEpoch || isForged) await this.#repair(holder, epoch, highestEpoch);
      else if (!holder && this.#isCandidate) await this.#stand(lastEpoch, epoch.stat.version);
    }
    this.#isReading = false;
  }

  /**
   * Undoes an edit by hand that would leave no controller, or one whose pushes the brokers turn away.
   * If it is only this server's view that lags, the epoch's version fails the multi.
   */
  async #repair(holder: Znode | undefined, epoch: Znode | undefined, highestEpoch: number): Promise<void> {
    const path = ZnodePath.controllerEpoch;
    const data = String(Math.max(parseEpoch(epoch), highestEpoch));
    const operations: Operation[] = [
      epoch ? { type: 'setData', path, data, version: epoch.stat.version } : { type: 'create', path, data },
    ];
    if (holder) operations.push({ type: 'remove', path: ZnodePath.controller });
    if (await attempt(this.#zookeeper.multi(operations))) {
      this.#local.platform.logger.warn(`${ZnodePath.controller} or ${path} was damaged: electing anew`);
    }
    this.#isStale = true;
  }

  #observe(claim: ControllerClaim | undefined): void {
    if (claim?.controllerEpoch === this.#claim?.controllerEpoch) return;
    this.#claim = claim;
    this.#onChange(claim);
  }

  /** One multi takes the znode and raises the epoch, so every controller has an epoch of its own. */
  async #stand(lastEpoch: number, lastEpochZnodeVersion: number): Promise<void> {
    const { id: brokerId, epoch: brokerEpoch, incarnationId, controlEndpoint } = this.#broker;
    const controllerEpoch = lastEpoch + 1;
    const epochZnodeVersion = lastEpochZnodeVersion + 1;
    const claim = {
      brokerId,
      brokerEpoch,
      incarnationId,
      controlEndpoint,
      controllerEpoch,
      epochZnodeVersion,
    };
    const data = encodeControllerClaim(claim, this.#local.platform.clock.nowMs());
    const hasWon = await attempt(
      this.#zookeeper.multi([
        ...stillRegistered(this.#broker),
        {
          type: 'setData',
          path: ZnodePath.controllerEpoch,
          data: String(controllerEpoch),
          version: lastEpochZnodeVersion,
        },
        { type: 'create', path: ZnodePath.controller, data, ephemeral: true },
      ]),
    );
    // A win that the connection hid shows in the next read, like anyone else's.
    if (!hasWon) this.#isStale = true;
    else if (!this.#isStopped) this.#observe(claim);
  }
}

/** -1 if the znode is missing or holds no epoch. */
function parseEpoch(znode: Znode | undefined): number {
  const epoch = Number(znode?.data.toString());
  return Number.isSafeInteger(epoch) ? epoch : -1;
}
