import type { ControlPlane } from '@odradek/controller';
import type { ClusterImage, PartitionId, TopicPartition } from '@odradek/metadata';
import type { Platform } from '@odradek/platform';
import { dial, formatEndpoint, type PeerCredentials } from '@odradek/rpc';
import { LostPartitions } from './lost-partitions.ts';
import { PEER_PORTS_ADVICE, PeerReach } from './peer-reach.ts';

const DIAL_TIMEOUT_MS = 2000;
const FIRST_PUSH_PATIENCE_MS = 10_000;

export interface ReadinessOptions {
  readonly platform: Platform;
  readonly credentials: PeerCredentials;
  readonly image: ClusterImage;
  readonly controller: ControlPlane;
  readonly bootstrapServer: string;
  readonly isServing: () => boolean;
}

/** What /ready asks: beyond serving, whether the broker can do its work. It changes nothing that the broker does. */
export class Readiness {
  readonly #options: ReadinessOptions;
  readonly #peers: PeerReach;
  readonly #lost: LostPartitions;
  #isWatching = false;
  #hasMetadata = false;

  constructor(options: ReadinessOptions) {
    const { platform, credentials, image } = options;
    const { logger } = platform;
    this.#options = options;
    this.#lost = new LostPartitions({ ...options, logger });
    this.#peers = new PeerReach({
      brokerId: credentials.brokerId,
      logger,
      brokers: () => image.brokers,
      async greet({ id: brokerId, incarnationId }, address) {
        const peer = { address, brokerId, incarnationId };
        (await dial(platform, { ...peer, credentials, timeoutMs: DIAL_TIMEOUT_MS })).close();
      },
    });
  }

  get lostPartitions(): TopicPartition[] {
    return this.#lost.partitions;
  }

  /** From now on it looks into each change of the metadata, and logs what it finds. */
  watch(): void {
    const { clock, logger } = this.#options.platform;
    this.#isWatching = true;
    clock.schedule(FIRST_PUSH_PATIENCE_MS, () => {
      const obstacle = this.#joiningObstacle();
      if (obstacle) logger.warn(obstacle);
    });
  }

  onMetadataChange(brokersChanged: boolean, missing: readonly PartitionId[]): void {
    this.#hasMetadata = true;
    if (!this.#isWatching) return;
    if (brokersChanged) void this.#peers.findObstacle();
    this.#lost.onMetadataChange(missing);
  }

  /** Undefined when the broker is ready. Anyone may read it, so it names no topic, group or user. */
  async findObstacle(): Promise<string | undefined> {
    if (!this.#options.isServing())
      return this.#joiningObstacle() ?? 'The broker is starting, stopping or out of touch with its cluster.';
    return (await this.#peers.findObstacle()) ?? (await this.#lost.findObstacle());
  }

  #joiningObstacle(): string | undefined {
    const { controllerId, controlEndpoint } = this.#options.controller.describe();
    const isOwn = controllerId === this.#options.credentials.brokerId;
    if (this.#hasMetadata || controllerId === null || isOwn || !controlEndpoint) return undefined;
    return `The controller, broker ${controllerId}, has yet to reach this broker at ${formatEndpoint(controlEndpoint)}. ${PEER_PORTS_ADVICE}`;
  }
}
