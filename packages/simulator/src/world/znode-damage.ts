import type { Operation } from '@odradek/zookeeper';
import type { ZnodeStore } from '@odradek/zookeeper-embedded';

type Tree = ZnodeStore['tree'];

const parentOf = (path: string): string => path.slice(0, path.lastIndexOf('/'));

/** Garbles and deletes znodes by hand, and shows the checkers the tree as it would be without that. */
export class ZnodeDamage {
  /** The topics that have had a znode damaged. */
  readonly topics = new Set<string>();
  /** Until somebody writes the znode again. */
  readonly #originals = new Map<string, Buffer>();
  readonly #tree: () => Tree;
  readonly #writeByHand: (operation: Operation) => void;

  constructor(tree: () => Tree, writeByHand: (operation: Operation) => void) {
    this.#tree = tree;
    this.#writeByHand = writeByHand;
  }

  get paths(): string[] {
    return [...this.#originals.keys()];
  }

  garble(path: string, data: string): void {
    this.#remember(path);
    this.#writeByHand({ type: 'setData', path, data });
  }

  /** With all that is below it. */
  delete(path: string): void {
    this.#remember(path);
    for (const child of this.#tree().children(path)) this.delete(`${path}/${child}`);
    this.#writeByHand({ type: 'remove', path });
  }

  /** As an operator would who had kept a copy. The cluster's own znodes need none. */
  restore(): void {
    for (const [path, data] of this.#originals) {
      if (!/^\/(brokers\/topics|config|kafka-acl)\//.test(path)) continue;
      this.#writeByHand({ type: this.#tree().stat(path) ? 'setData' : 'create', path, data });
      this.#originals.delete(path);
    }
  }

  observeWrite(operations: readonly Operation[]): void {
    if (this.#originals.size === 0) return;
    for (const { type, path } of operations) {
      if (type !== 'check') this.#originals.delete(path);
      if (type !== 'remove' || parentOf(path) !== '/admin/delete_topics') continue;
      for (const damaged of this.paths)
        if (path.endsWith(`/${topicOf(damaged) ?? ''}`)) this.#originals.delete(damaged);
    }
  }

  data(path: string): Buffer | undefined {
    return this.#originals.get(path) ?? this.#tree().data(path);
  }

  children(path: string): string[] {
    const children = this.#tree().children(path);
    if (this.#originals.size === 0) return children;
    const damaged = this.paths
      .filter((each) => parentOf(each) === path)
      .map((each) => each.slice(path.length + 1));
    return [...new Set([...children, ...damaged])];
  }

  stat(path: string): ReturnType<Tree['stat']> {
    return this.#tree().stat(path);
  }

  #remember(path: string): void {
    this.#originals.set(path, this.data(path) ?? Buffer.alloc(0));
    const topic = topicOf(path);
    if (topic !== undefined) this.topics.add(topic);
  }
}

function topicOf(path: string): string | undefined {
  return /^\/(?:brokers|config)\/topics\/([^/]+)/.exec(path)?.[1];
}
