import type { LibraryAcl, LibraryStat, Transaction } from 'node-zookeeper-client';
import { asBuffer } from '@odradek/platform';
import { type Acl, OPEN_ACL } from '../acl.ts';
import { SERVER_ERROR_CODES, type ServerErrorCode } from '../errors.ts';
import { ANY_VERSION, formatSessionId, type Operation, type Stat, type ZnodeData } from '../znode.ts';
import { zooKeeperLibrary } from './library.ts';

export function toAcl(entries: readonly LibraryAcl[]): Acl {
  return entries.map(({ permission, id }) => ({ permissions: permission, ...id }));
}

export function toLibraryAcl(acl: Acl): LibraryAcl[] {
  const { ACL, Id } = zooKeeperLibrary();
  return acl.map(({ permissions, scheme, id }) => new ACL(permissions, new Id(scheme, id)));
}

export function toSessionId(bytes: Buffer): string {
  return formatSessionId(bytes.readBigUInt64BE());
}

export function toStat(stat: LibraryStat): Stat {
  return {
    czxid: Number(stat.czxid.readBigInt64BE()),
    mzxid: Number(stat.mzxid.readBigInt64BE()),
    version: stat.version,
    ephemeralOwner: toSessionId(stat.ephemeralOwner),
    numChildren: stat.numChildren,
  };
}

/** Undefined for a number that leaves the outcome open, such as a lost connection. */
export function toErrorCode(wireCode: number): ServerErrorCode | undefined {
  const codes = Object.keys(SERVER_ERROR_CODES) as ServerErrorCode[];
  return codes.find((code) => SERVER_ERROR_CODES[code] === wireCode);
}

/** The library silently drops data that is not a Buffer. */
function toBuffer(data: ZnodeData = ''): Buffer {
  return typeof data === 'string' ? Buffer.from(data) : asBuffer(data);
}

export function addOperation(transaction: Transaction, operation: Operation): void {
  const { path } = operation;
  if (operation.type === 'create') {
    const mode = (operation.ephemeral ? 1 : 0) + (operation.sequential ? 2 : 0);
    transaction.create(path, toBuffer(operation.data), toLibraryAcl(operation.acl ?? OPEN_ACL), mode);
    return;
  }
  if (operation.type === 'setData') transaction.setData(path, toBuffer(operation.data));
  else transaction[operation.type](path);
  // Passed as an argument, version 0 would become "any", and a first controller could never be fenced.
  const added = transaction.ops.at(-1);
  if (added) added.version = operation.version ?? ANY_VERSION;
}
