import { SERVER_ERROR_CODES, type ZooKeeperError } from '@odradek/zookeeper';
import type { Watcher } from '../store/watch-table.ts';
import type { ZnodeStore } from '../store/znode-store.ts';
import type { JuteReader, JuteWriter } from './jute.ts';

/** A handler reads the request's body and writes the reply's, or throws a ZooKeeperError. */
export interface RequestContext {
  readonly store: ZnodeStore;
  readonly sessionId: string;
  /** Of the connection. An `auth` request adds to them. */
  readonly identities: string[];
  readonly watcher: Watcher;
  readonly request: JuteReader;
  readonly reply: JuteWriter;
}

export function wireCodeOf({ code }: ZooKeeperError): number {
  const codes: Partial<Record<string, number>> = SERVER_ERROR_CODES;
  return codes[code] ?? SERVER_ERROR_CODES.SYSTEM_ERROR;
}
