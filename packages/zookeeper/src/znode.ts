import type { Acl } from './acl.ts';

/** Matches whatever version a znode has. */
export const ANY_VERSION = -1;

/** The owner of a persistent znode. Session ids are hexadecimal, as ZooKeeper's shell prints them. */
export const NO_OWNER = '0x0';

export interface Stat {
  /** The transaction that created the znode. */
  readonly czxid: number;
  /** The transaction that last set its data. */
  readonly mzxid: number;
  readonly version: number;
  readonly ephemeralOwner: string;
  readonly numChildren: number;
}

export interface Znode {
  readonly data: Buffer;
  readonly stat: Stat;
}

export interface CreateOptions {
  readonly ephemeral?: boolean;
  /** Appends the parent's ten-digit counter to the name. */
  readonly sequential?: boolean;
  /** Default: open to anyone, unless the client was told to set ACLs. */
  readonly acl?: Acl;
}

/** Strings are stored as UTF-8. */
export type ZnodeData = string | Uint8Array;

/** A missing version means any version. */
export type Operation =
  | ({ readonly type: 'create'; readonly path: string; readonly data?: ZnodeData } & CreateOptions)
  | { readonly type: 'setData'; readonly path: string; readonly data: ZnodeData; readonly version?: number }
  | { readonly type: 'remove'; readonly path: string; readonly version?: number }
  | { readonly type: 'check'; readonly path: string; readonly version: number };

export interface OperationResult {
  /** For a sequential create, with its counter. */
  readonly path: string;
  /** Only for setData. */
  readonly stat?: Stat;
}

export interface WatchEvent {
  readonly type: 'created' | 'deleted' | 'dataChanged' | 'childrenChanged';
  readonly path: string;
}

export function formatSessionId(id: bigint): string {
  return `0x${id.toString(16)}`;
}

const SEGMENTS = /^(\/(?!\.\.?(\/|$))[^/]+)+$/;
/** ZooKeeper refuses control characters, and with the surrogates everything beyond the basic plane. */
const CHARACTERS = /^[\u0020-\u007e\u00a0-\ud7ff\uf900-\uffef]*$/;

export function isValidPath(path: string): boolean {
  return path === '/' || (SEGMENTS.test(path) && CHARACTERS.test(path));
}
