import assert from 'node:assert/strict';
import {
  type Acl,
  ANY_VERSION,
  isValidPath,
  NO_OWNER,
  OPEN_ACL,
  type Operation,
  Permission,
  type ServerErrorCode,
  type Stat,
  type ZnodeData,
  ZooKeeperError,
} from '@odradek/zookeeper';
import { type Identities, isValidAcl, permits } from './access-control.ts';
import { addTo, removeFrom } from './multimap.ts';
import type { TreeEvent } from './watch-table.ts';

/** All that is stored about a znode. It is replaced, never changed, so that undoing is cheap. */
export interface ZnodeRecord {
  /** ZooKeeper tells no data from empty data. */
  readonly data: Buffer | undefined;
  readonly czxid: number;
  readonly mzxid: number;
  /** The transaction that last added or removed a child. */
  readonly pzxid: number;
  readonly ctimeMs: number;
  readonly mtimeMs: number;
  readonly version: number;
  /** Also the number that the next sequential child gets. */
  readonly childrenCreated: number;
  readonly ephemeralOwner: string;
  /** Without one, the znode is open to anyone. */
  readonly acl?: Acl;
  /** How often the ACL has been set, if ever. */
  readonly aclVersion?: number;
}

export interface FullStat extends Stat, Pick<ZnodeRecord, 'pzxid' | 'ctimeMs' | 'mtimeMs'> {
  readonly aclVersion: number;
  readonly cversion: number;
  readonly dataLength: number;
}

/** As an Operation, but data can be set to none, and an ACL can be set. */
export type TreeOperation =
  | Operation
  | { type: 'setData'; path: string; data?: ZnodeData; version?: number }
  | { type: 'setAcl'; path: string; acl: Acl; version?: number };

export interface TreeResult {
  readonly path: string;
  readonly stat?: FullStat;
}

export interface Transaction {
  readonly zxid: number;
  readonly timeMs: number;
  readonly sessionId: string;
  readonly operations: readonly TreeOperation[];
}

const RESERVED_PATHS = ['/', '/zookeeper', '/zookeeper/config', '/zookeeper/quota'];

function splitPath(path: string): [parent: string, name: string] {
  const slash = path.lastIndexOf('/');
  return [path.slice(0, slash) || '/', path.slice(slash + 1)];
}

function copyData(data: ZnodeData | undefined): Buffer | undefined {
  return data === undefined ? undefined : Buffer.from(data);
}

function newRecord(zxid: number, timeMs: number, ephemeralOwner: string, data?: Buffer): ZnodeRecord {
  const zxids = { czxid: zxid, mzxid: zxid, pzxid: zxid };
  return { data, ...zxids, ctimeMs: timeMs, mtimeMs: timeMs, version: 0, childrenCreated: 0, ephemeralOwner };
}

/** A transaction under way. */
interface Progress extends Transaction {
  readonly identities: Identities | undefined;
  readonly undo: [path: string, before: ZnodeRecord | undefined][];
  readonly events: TreeEvent[];
}

/** The znodes. Where several errors apply, it picks the one that ZooKeeper picks. */
export class DataTree {
  readonly #records = new Map<string, ZnodeRecord>();
  readonly #children = new Map<string, Set<string>>();
  readonly #ephemerals = new Map<string, Set<string>>();

  constructor(records?: Iterable<readonly [string, ZnodeRecord]>) {
    const empty = newRecord(0, 0, NO_OWNER, Buffer.alloc(0));
    for (const [path, record] of records ?? RESERVED_PATHS.map((path) => [path, empty] as const)) {
      this.#put(path, record);
    }
  }

  records(): Iterable<[string, ZnodeRecord]> {
    return this.#records.entries();
  }

  get size(): number {
    return this.#records.size;
  }

  stat(path: string): FullStat | undefined {
    const record = this.#records.get(path);
    if (!record) return undefined;
    const { czxid, mzxid, pzxid, ctimeMs, mtimeMs, version, aclVersion = 0, ephemeralOwner } = record;
    const numChildren = this.#children.get(path)?.size ?? 0;
    // Each child that is gone was both created and removed.
    const cversion = 2 * record.childrenCreated - numChildren;
    const dataLength = record.data?.length ?? 0;
    return {
      czxid,
      mzxid,
      pzxid,
      ctimeMs,
      mtimeMs,
      version,
      aclVersion,
      ephemeralOwner,
      numChildren,
      cversion,
      dataLength,
    };
  }

  data(path: string): Buffer | undefined {
    return this.#records.get(path)?.data;
  }

  acl(path: string): Acl | undefined {
    const record = this.#records.get(path);
    return record && (record.acl ?? OPEN_ACL);
  }

  children(path: string): string[] {
    return [...(this.#children.get(path) ?? [])];
  }

  ephemeralsOf(sessionId: string): string[] {
    return [...(this.#ephemerals.get(sessionId) ?? [])];
  }

  /**
   * Applies every operation, or throws a ZooKeeperError and changes nothing.
   * Without `identities` no ACL is checked: that is for the server's own changes, and for those it replays.
   */
  apply(transaction: Transaction, identities?: Identities): { results: TreeResult[]; events: TreeEvent[] } {
    const progress: Progress = { ...transaction, identities, undo: [], events: [] };
    const results = transaction.operations.map((operation, index) => {
      const outcome = this.#applyOperation(operation, progress);
      if (typeof outcome !== 'string') return outcome;
      for (const [path, before] of progress.undo.reverse()) this.#put(path, before);
      throw new ZooKeeperError(outcome, operation.path, index);
    });
    return { results, events: progress.events };
  }

  #applyOperation(operation: TreeOperation, progress: Progress): TreeResult | ServerErrorCode {
    if (operation.type === 'create') return this.#create(operation, progress);
    const { path, version = ANY_VERSION } = operation;
    const isRemoval = operation.type === 'remove';
    if (isRemoval ? !path.includes('/') || RESERVED_PATHS.includes(path) : !isValidPath(path)) {
      return 'BAD_ARGUMENTS';
    }
    if (operation.type === 'setAcl') return this.#setAcl(operation, progress);
    const isRefused = isRemoval
      ? this.#refuses(splitPath(path)[0], Permission.DELETE, progress)
      : this.#refuses(path, operation.type === 'check' ? Permission.READ : Permission.WRITE, progress);
    if (isRefused) return 'NO_AUTH';
    const record = this.#records.get(path);
    if (!record) return 'NO_NODE';
    if (version !== ANY_VERSION && version !== record.version) return 'BAD_VERSION';
    if (isRemoval) return this.#remove(path, progress);
    if (operation.type === 'check') return { path };

    const changes = { data: copyData(operation.data), mzxid: progress.zxid, mtimeMs: progress.timeMs };
    this.#change(path, { ...record, ...changes, version: (record.version + 1) | 0 }, progress);
    progress.events.push({ type: 'dataChanged', path, acl: record.acl });
    return { path, stat: this.stat(path) };
  }

  #refuses(path: string, permission: number, { identities }: Progress): boolean {
    const acl = this.#records.get(path)?.acl;
    return acl !== undefined && identities !== undefined && !permits(acl, identities, permission);
  }

  #setAcl(operation: TreeOperation & { type: 'setAcl' }, progress: Progress): TreeResult | ServerErrorCode {
    const { path, acl, version = ANY_VERSION } = operation;
    if (!isValidAcl(acl)) return 'INVALID_ACL';
    const record = this.#records.get(path);
    if (!record) return 'NO_NODE';
    if (this.#refuses(path, Permission.ADMIN, progress)) return 'NO_AUTH';
    const { aclVersion = 0 } = record;
    if (version !== ANY_VERSION && version !== aclVersion) return 'BAD_VERSION';
    this.#change(path, { ...record, acl, aclVersion: (aclVersion + 1) | 0 }, progress);
    return { path, stat: this.stat(path) };
  }

  #create(operation: Operation & { type: 'create' }, progress: Progress): TreeResult | ServerErrorCode {
    if (!operation.path.includes('/')) return 'BAD_ARGUMENTS';
    const { acl } = operation;
    if (acl && !isValidAcl(acl)) return 'INVALID_ACL';
    const [parentPath] = splitPath(operation.path);
    const parent = this.#records.get(parentPath);
    if (!parent) return 'NO_NODE';
    if (this.#refuses(parentPath, Permission.CREATE, progress)) return 'NO_AUTH';
    const suffix = operation.sequential ? String(parent.childrenCreated).padStart(10, '0') : '';
    const path = operation.path + suffix;
    if (!isValidPath(path)) return 'BAD_ARGUMENTS';
    if (this.#records.has(path)) return 'NODE_EXISTS';
    if (parent.ephemeralOwner !== NO_OWNER) return 'NO_CHILDREN_FOR_EPHEMERALS';

    const { zxid, timeMs, sessionId } = progress;
    const owner = operation.ephemeral ? sessionId : NO_OWNER;
    this.#change(
      path,
      { ...newRecord(zxid, timeMs, owner, copyData(operation.data)), ...(acl && { acl }) },
      progress,
    );
    this.#change(
      parentPath,
      { ...parent, pzxid: zxid, childrenCreated: parent.childrenCreated + 1 },
      progress,
    );
    progress.events.push(
      { type: 'created', path, acl },
      { type: 'childrenChanged', path: parentPath, acl: parent.acl },
    );
    return { path };
  }

  #remove(path: string, progress: Progress): TreeResult | ServerErrorCode {
    if (this.#children.has(path)) return 'NOT_EMPTY';
    const [parentPath] = splitPath(path);
    const parent = this.#records.get(parentPath);
    assert(parent, 'every znode has a parent');
    const acl = this.#records.get(path)?.acl;
    this.#change(path, undefined, progress);
    this.#change(parentPath, { ...parent, pzxid: progress.zxid }, progress);
    progress.events.push(
      { type: 'deleted', path, acl },
      { type: 'childrenChanged', path: parentPath, acl: parent.acl },
    );
    return { path };
  }

  #change(path: string, record: ZnodeRecord | undefined, progress: Progress): void {
    progress.undo.push([path, this.#records.get(path)]);
    this.#put(path, record);
  }

  /** The only place that writes, which keeps the two indexes true. */
  #put(path: string, record: ZnodeRecord | undefined): void {
    const before = this.#records.get(path);
    if (record) this.#records.set(path, record);
    else this.#records.delete(path);
    if ((before && record) || path === '/') return;

    const update = record ? addTo : removeFrom;
    update(this.#children, ...splitPath(path));
    const owner = (record ?? before)?.ephemeralOwner ?? NO_OWNER;
    if (owner !== NO_OWNER) update(this.#ephemerals, owner, path);
  }
}
