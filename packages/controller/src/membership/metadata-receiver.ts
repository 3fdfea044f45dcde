import {
  ClusterImage,
  type MetadataUpdate,
  type UpdateMetadataRequest,
  type UpdateMetadataResponse,
} from '@odradek/metadata';
import type { RpcPeer } from '@odradek/rpc';
import { ReplicasChanged } from '../peers/peer-messages.ts';
import { ApplyMetadata, Fence } from '../thread/thread-messages.ts';

/** Undefined if the update may be applied now. Otherwise it resolves when that may have changed. */
type ObstacleFinder = (update: MetadataUpdate) => Promise<unknown> | undefined;

/** The receiving end of UpdateMetadata: it turns away stale pushes and hands the rest to the main thread. */
export class MetadataReceiver {
  /** The control thread's copy, from which this broker can take over without reading any partition. */
  readonly image = new ClusterImage();
  onApplied: () => void = () => undefined;
  readonly #main: RpcPeer;
  readonly #obstacleTo: ObstacleFinder;
  #brokerEpoch: number | undefined;
  #controllerEpoch = 0;
  #needsSnapshot = true;
  #controller: RpcPeer | undefined;

  constructor(main: RpcPeer, obstacleTo: ObstacleFinder) {
    this.#main = main;
    this.#obstacleTo = obstacleTo;
  }

  /** The highest that this broker has heard of. Pushes from an earlier one are turned away. */
  get controllerEpoch(): number {
    return this.#controllerEpoch;
  }

  onRegistered(brokerEpoch: number): void {
    this.#brokerEpoch = brokerEpoch;
  }

  onControllerElected(controllerEpoch: number): void {
    this.#controllerEpoch = Math.max(this.#controllerEpoch, controllerEpoch);
  }

  /** Without a registration the broker cannot know what it still leads. */
  fence(): void {
    this.#brokerEpoch = undefined;
    this.#needsSnapshot = true;
    this.#main.notify(Fence, null);
  }

  async receive(request: UpdateMetadataRequest, controller: RpcPeer): Promise<UpdateMetadataResponse> {
    const { controllerEpoch, brokerEpoch, update } = request;
    if (brokerEpoch !== this.#brokerEpoch) return { outcome: 'stale-broker-epoch' };
    if (controllerEpoch < this.#controllerEpoch || update.version < this.image.version) {
      return { outcome: 'stale-controller-epoch' };
    }
    this.onControllerElected(controllerEpoch);
    if (update.kind === 'delta' && (this.#needsSnapshot || !this.image.canApply(update))) {
      return { outcome: 'needs-snapshot' };
    }
    const obstacle = this.#obstacleTo(update);
    if (obstacle) return obstacle.then(() => this.receive(request, controller));
    this.#needsSnapshot = false;
    this.#controller = controller;
    const report = this.#main.request(ApplyMetadata, { update, brokerEpoch }, Infinity);
    this.image.apply(update);
    this.onApplied();
    return { outcome: 'applied', report: await report };
  }

  /** If the link is down nothing is lost: each new connection begins with a push. */
  askForPush(): void {
    this.#controller?.notify(ReplicasChanged, null);
  }
}
