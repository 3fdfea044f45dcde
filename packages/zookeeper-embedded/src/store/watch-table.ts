import type { Acl, WatchEvent } from '@odradek/zookeeper';
import { addTo, removeFrom } from './multimap.ts';

export interface TreeEvent extends WatchEvent {
  /** Of the znode, unless it is open: only those who may read it are told. */
  readonly acl?: Acl | undefined;
}

/** Stands for one connection. It must not call back into the store. */
export type Watcher = (event: TreeEvent) => void;

/** A data watch on a missing znode waits for its creation. */
export type WatchKind = 'data' | 'children';

/** Watches that fire once. */
export class WatchTable {
  readonly #watchers = { data: new Map<string, Set<Watcher>>(), children: new Map<string, Set<Watcher>>() };

  add(kind: WatchKind, path: string, watcher: Watcher): void {
    addTo(this.#watchers[kind], path, watcher);
  }

  removeAll(watcher: Watcher): void {
    for (const byPath of Object.values(this.#watchers)) {
      for (const path of byPath.keys()) removeFrom(byPath, path, watcher);
    }
  }

  trigger(event: TreeEvent): void {
    const { type, path } = event;
    const onData = type === 'childrenChanged' ? undefined : this.#take('data', path);
    const onChildren = type === 'childrenChanged' || type === 'deleted' ? this.#take('children', path) : [];
    for (const watcher of onData ?? []) watcher(event);
    // A watcher with both kinds hears of a deletion once.
    for (const watcher of onChildren ?? []) if (!onData?.has(watcher)) watcher(event);
  }

  #take(kind: WatchKind, path: string): Set<Watcher> | undefined {
    const watchers = this.#watchers[kind].get(path);
    this.#watchers[kind].delete(path);
    return watchers;
  }
}
