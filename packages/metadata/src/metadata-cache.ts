import type { Address } from '@odradek/platform';
import { ClusterImage, type ImageChanges } from './cluster-image.ts';
import type { BrokerInfo, MetadataUpdate, PartitionState } from './model.ts';

/** A broker as the clients of one listener see it. */
export interface Node extends Address {
  readonly id: number;
  readonly rack: string | null;
}

export function nodeOf({ id, rack, listeners }: BrokerInfo, listenerName: string): Node | undefined {
  const listener = listeners.find(({ name }) => name === listenerName);
  return listener && { id, host: listener.host, port: listener.port, rack };
}

const NO_NODES: ReadonlyMap<number, Node> = new Map();

/** A broker's copy of the image. Nothing but the controller's UpdateMetadata pushes changes it. */
export class MetadataCache extends ClusterImage {
  readonly #nodesByListener = new Map<string, Map<number, Node>>();

  override apply(update: MetadataUpdate): ImageChanges {
    const changes = super.apply(update);
    if (changes.brokersChanged) this.#indexNodes();
    return changes;
  }

  /** The live brokers that have this listener, by id. */
  nodes(listenerName: string): ReadonlyMap<number, Node> {
    return this.#nodesByListener.get(listenerName) ?? NO_NODES;
  }

  /** Replicas on dead brokers or in failed directories. */
  offlineReplicas(state: PartitionState): number[] {
    return state.replicas.filter((id) => !this.broker(id) || state.offlineReplicas.includes(id));
  }

  #indexNodes(): void {
    this.#nodesByListener.clear();
    for (const { id, rack, listeners } of this.brokers) {
      for (const { name, host, port } of listeners) {
        const nodes = this.#nodesByListener.get(name) ?? new Map<number, Node>();
        this.#nodesByListener.set(name, nodes.set(id, { id, host, port, rack }));
      }
    }
  }
}
