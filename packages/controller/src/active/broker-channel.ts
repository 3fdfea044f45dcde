import {
  type BrokerInfo,
  type ClusterImage,
  DescribeLogEnds,
  type MetadataDelta,
  type PartitionId,
  partitionKey,
  type ReplicaReport,
  UpdateMetadata,
} from '@odradek/metadata';
import { sleep } from '@odradek/platform';
import { RpcError, type RpcPeer } from '@odradek/rpc';
import type { LogPosition } from '../decisions/partition.ts';
import type { LocalBroker } from '../local-broker.ts';
import { PeerLink } from '../peers/peer-link.ts';
import { ReplicasChanged, Suspect } from '../peers/peer-messages.ts';
import { DeltaBuilder } from '../store/delta-builder.ts';

const MIN_BACKOFF_MS = 5;
const MAX_BACKOFF_MS = 500;
/** Past this many deleted topics, changed ACL patterns and changed users, a slow broker gets a snapshot. */
const MAX_WAITING_CHANGES = 10_000;

/** What a broker said when it last acknowledged a push. All is by partition key. */
export interface Acknowledgement {
  readonly version: number;
  readonly offline: ReadonlySet<string>;
  readonly missing: ReadonlySet<string>;
  readonly damagedOffsets: ReadonlyMap<string, number>;
}

export interface LogEndQuestion extends PartitionId {
  /** The answer holds for as long as the partition stays leaderless in this epoch. */
  readonly leaderEpoch: number;
}

export interface ChannelOptions {
  readonly local: LocalBroker;
  readonly controllerEpoch: number;
  /** What ZooKeeper holds: nothing is pushed before it is stored. */
  readonly stored: ClusterImage;
  /** The broker has said something that elections depend on. */
  readonly onNews: () => void;
  readonly onSuspicion: () => void;
  readonly onCrash: (broker: BrokerInfo) => void;
}

/**
 * The controller's ordered channel to one registration of one broker. One push is in flight, and whatever is
 * stored meanwhile is folded into the next, so a slow broker delays no other and its queue cannot grow.
 */
export class BrokerChannel {
  readonly broker: BrokerInfo;
  readonly logEnds = new Map<
    string,
    { readonly leaderEpoch: number; readonly position: LogPosition | null }
  >();
  readonly #options: ChannelOptions;
  readonly #link: PeerLink;
  /** What the broker lacks since `baseVersion`. Undefined when its version is unknown: it gets a snapshot. */
  #waiting: { readonly baseVersion: number; readonly changes: DeltaBuilder } | undefined;
  #acknowledgement: Acknowledgement | undefined;
  #lastReport: string | undefined;
  #waiters: { readonly version: number; readonly resolve: () => void }[] = [];
  #isPushDue = false;
  #isPushing = false;
  #isAsking = false;
  #isClosed = false;

  /** With `isCurrent`, the broker is presumed to hold the stored image. If it does not, it will say so. */
  constructor(options: ChannelOptions, broker: BrokerInfo, isCurrent: boolean) {
    this.broker = broker;
    this.#options = options;
    if (isCurrent) this.#waiting = { baseVersion: options.stored.version, changes: new DeltaBuilder() };
    const { id: brokerId, incarnationId, controlEndpoint: address } = broker;
    this.#link = new PeerLink(
      options.local,
      { brokerId, incarnationId, address },
      {
        onConnect: (connection) => {
          connection.handle(ReplicasChanged, () => {
            this.#push();
          });
          this.#push();
        },
        onUnreachable: () => this.#releaseWaiters(),
        onSuspicion: options.onSuspicion,
        onCrash: () => options.onCrash(broker),
      },
    );
  }

  /** Undefined until the broker has applied a push of this controller. */
  get acknowledgement(): Acknowledgement | undefined {
    return this.#acknowledgement;
  }

  get isConnected(): boolean {
    return this.#link.connection !== undefined;
  }

  send(delta: MetadataDelta): void {
    this.#waiting?.changes.add(delta);
    if ((this.#waiting?.changes.unboundedCount ?? 0) > MAX_WAITING_CHANGES) this.#waiting = undefined;
    this.#push();
  }

  tellOfSuspect({ incarnationId }: BrokerInfo): void {
    this.#link.connection?.notify(Suspect, incarnationId);
  }

  /** Also resolves if the broker is gone or out of reach, since then there is nothing to wait for. */
  untilApplied(version: number): Promise<void> {
    if (this.#isSettled(version)) return Promise.resolve();
    return new Promise((resolve) => this.#waiters.push({ version, resolve }));
  }

  /** Asks once the broker knows that these partitions have no leader, for only then do its logs stand still. */
  async askLogEnds(questions: readonly LogEndQuestion[]): Promise<void> {
    if (this.#isAsking) return;
    this.#isAsking = true;
    const { version } = this.#options.stored;
    await this.untilApplied(version);
    const connection = this.#hasApplied(version) ? this.#link.connection : undefined;
    const logEnds = await connection?.request(DescribeLogEnds, questions, Infinity).catch(unlessLinkFailed);
    if (logEnds) {
      const positions = new Map(logEnds.map((logEnd) => [partitionKey(logEnd), logEnd]));
      for (const question of questions) {
        const key = partitionKey(question);
        this.logEnds.set(key, { leaderEpoch: question.leaderEpoch, position: positions.get(key) ?? null });
      }
    } else await sleep(this.#options.local.platform.clock, MAX_BACKOFF_MS);
    this.#isAsking = false;
    if (!this.#isClosed) this.#options.onNews();
  }

  close(): void {
    this.#isClosed = true;
    this.#link.close();
    this.#releaseWaiters();
  }

  #push(): void {
    this.#isPushDue = true;
    const { stored, controllerEpoch } = this.#options;
    // The link may be up before this controller has stored anything.
    if (!this.#isPushing && stored.controllerEpoch === controllerEpoch) void this.#pushWhileDue();
  }

  async #pushWhileDue(): Promise<void> {
    this.#isPushing = true;
    let backoffMs = MIN_BACKOFF_MS;
    while (this.#isPushDue && this.#link.connection) {
      this.#isPushDue = false;
      const outcome = await this.#pushOnce(this.#link.connection);
      if (outcome === 'applied') continue;
      this.#waiting = undefined;
      this.#isPushDue = true;
      if (outcome === 'needs-snapshot') continue;
      await sleep(this.#options.local.platform.clock, backoffMs);
      backoffMs = Math.min(backoffMs * 2, MAX_BACKOFF_MS);
    }
    this.#isPushing = false;
  }

  async #pushOnce(connection: RpcPeer): Promise<string | undefined> {
    const { stored, controllerEpoch } = this.#options;
    const update = this.#waiting?.changes.build(this.#waiting.baseVersion, stored.state) ?? stored.snapshot();
    this.#waiting = { baseVersion: update.version, changes: new DeltaBuilder() };
    const request = { controllerEpoch, brokerEpoch: this.broker.epoch, update };
    const response = await connection.request(UpdateMetadata, request, Infinity).catch(unlessLinkFailed);
    if (response?.outcome === 'applied') this.#onApplied(update.version, response.report);
    return response?.outcome;
  }

  #onApplied(version: number, report: ReplicaReport): void {
    const offline = new Set(report.offline.map(partitionKey));
    const missing = new Set(report.missing.map(partitionKey));
    const damagedOffsets = new Map(report.damaged.map((each) => [partitionKey(each), each.offsetCount]));
    this.#acknowledgement = { version, offline, missing, damagedOffsets };
    const before = this.#lastReport;
    this.#lastReport = JSON.stringify(report);
    if (this.#lastReport !== before) this.#options.onNews();
    this.#releaseWaiters();
  }

  #hasApplied(version: number): boolean {
    return (this.#acknowledgement?.version ?? -1) >= version;
  }

  #isSettled(version: number): boolean {
    return this.#isClosed || this.#link.isUnreachable || this.#hasApplied(version);
  }

  #releaseWaiters(): void {
    const waiters = this.#waiters;
    this.#waiters = waiters.filter(({ version }) => !this.#isSettled(version));
    for (const { version, resolve } of waiters) if (this.#isSettled(version)) resolve();
  }
}

function unlessLinkFailed(error: unknown): undefined {
  if (error instanceof RpcError) return undefined;
  throw error;
}
