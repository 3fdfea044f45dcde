import type { WatchEvent } from '../znode.ts';

export type WatchKind = 'data' | 'children';

export interface Watch {
  cancel(): void;
}

const KINDS_BY_EVENT: Record<WatchEvent['type'], readonly WatchKind[]> = {
  created: ['data', 'children'],
  deleted: ['data', 'children'],
  dataChanged: ['data'],
  childrenChanged: ['children'],
};

/**
 * Makes lasting watches out of ZooKeeper's, which fire once. A watch is set again before its listeners
 * run, and requests are served in order, so no change can fall between a listener's read and the watch.
 */
export class Watches {
  readonly #listeners: Record<WatchKind, Map<string, Set<() => void>>> = {
    data: new Map(),
    children: new Map(),
  };
  readonly #arm: (kind: WatchKind, path: string) => void;

  constructor(arm: (kind: WatchKind, path: string) => void) {
    this.#arm = arm;
  }

  add(kind: WatchKind, path: string, listener: () => void): Watch {
    const byPath = this.#listeners[kind];
    const listeners = byPath.get(path) ?? new Set();
    if (listeners.size === 0) {
      byPath.set(path, listeners);
      this.#arm(kind, path);
    }
    const entry = (): void => listener();
    listeners.add(entry);
    return {
      cancel: () => {
        if (listeners.delete(entry) && listeners.size === 0) byPath.delete(path);
      },
    };
  }

  onEvent({ type, path }: WatchEvent): void {
    for (const kind of KINDS_BY_EVENT[type]) this.#fire(kind, path);
  }

  /** The server's watches ended with the old connection, and anything may have happened since. */
  onReconnected(): void {
    for (const kind of ['data', 'children'] as const) {
      for (const path of this.#listeners[kind].keys()) this.#fire(kind, path);
    }
  }

  clear(): void {
    for (const byPath of Object.values(this.#listeners)) {
      for (const listeners of byPath.values()) listeners.clear();
      byPath.clear();
    }
  }

  #fire(kind: WatchKind, path: string): void {
    const listeners = this.#listeners[kind].get(path);
    if (!listeners) return;
    this.#arm(kind, path);
    for (const listener of listeners) {
      // Each runs by itself, so that one that throws does not silence the rest.
      queueMicrotask(() => {
        if (listeners.has(listener)) listener();
      });
    }
  }
}
