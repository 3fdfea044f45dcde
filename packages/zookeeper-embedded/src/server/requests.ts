import { type Acl, Permission, ZooKeeperError } from '@odradek/zookeeper';
import { digestIdentity, permits, visibleAcl } from '../store/access-control.ts';
import type { DataTree, FullStat } from '../store/data-tree.ts';
import { OpCode } from './op-codes.ts';
import type { RequestContext } from './request-context.ts';
import { serveMulti, serveWrite } from './write-requests.ts';

const MAX_IDENTITIES = 16;

export function serveRequest(opCode: number, context: RequestContext): void {
  const { request, reply } = context;
  switch (opCode) {
    case OpCode.create:
    case OpCode.create2:
    case OpCode.setData:
    case OpCode.setAcl:
    case OpCode.delete:
      serveWrite(opCode, context);
      return;
    case OpCode.multi:
      serveMulti(context);
      return;
    case OpCode.exists:
    case OpCode.getData:
    case OpCode.getChildren:
    case OpCode.getChildren2:
      serveRead(opCode, context);
      return;
    case OpCode.getAcl:
      serveGetAcl(context);
      return;
    case OpCode.getAllChildrenNumber:
      reply.int(countDescendants(context, request.string()));
      return;
    case OpCode.sync:
      reply.string(request.string());
      return;
    case OpCode.setWatches:
      serveSetWatches(context);
      return;
    case OpCode.auth:
      serveAuth(context);
      return;
    case OpCode.ping:
      return;
    default:
      throw new ZooKeeperError('UNIMPLEMENTED');
  }
}

function requireStat(tree: DataTree, path: string): FullStat {
  const stat = tree.stat(path);
  if (!stat) throw new ZooKeeperError('NO_NODE', path);
  return stat;
}

function requirePermission({ store, identities }: RequestContext, path: string, permissions: number): Acl {
  const acl = store.tree.acl(path);
  if (!acl) throw new ZooKeeperError('NO_NODE', path);
  if (!permits(acl, identities, permissions)) throw new ZooKeeperError('NO_AUTH', path);
  return acl;
}

function serveAuth({ identities, request }: RequestContext): void {
  const [, scheme, credentials] = [request.int(), request.string(), request.string()];
  const identity = digestIdentity(credentials);
  if (scheme === 'digest' && identities.includes(identity)) return;
  if (scheme !== 'digest' || identities.length >= MAX_IDENTITIES) throw new ZooKeeperError('AUTH_FAILED');
  identities.push(identity);
}

function serveRead(opCode: number, context: RequestContext): void {
  const { store, watcher, request, reply } = context;
  const path = request.string();
  if (opCode !== OpCode.exists) requirePermission(context, path, Permission.READ);
  const listsChildren = opCode === OpCode.getChildren || opCode === OpCode.getChildren2;
  if (request.boolean()) store.watches.add(listsChildren ? 'children' : 'data', path, watcher);
  const stat = requireStat(store.tree, path);
  if (listsChildren) reply.strings(store.tree.children(path));
  if (opCode === OpCode.getData) reply.buffer(store.tree.data(path));
  if (opCode !== OpCode.getChildren) reply.stat(stat);
}

function serveGetAcl(context: RequestContext): void {
  const { store, identities, request, reply } = context;
  const path = request.string();
  const acl = requirePermission(context, path, Permission.READ | Permission.ADMIN);
  reply.acl(visibleAcl(acl, identities)).stat(requireStat(store.tree, path));
}

function countDescendants(context: RequestContext, path: string): number {
  const { tree } = context.store;
  requirePermission(context, path, Permission.READ);
  const prefix = path === '/' ? path : `${path}/`;
  return [...tree.records()].filter(([other]) => other !== path && other.startsWith(prefix)).length;
}

/** Restores a client's watches after a reconnection, and fires those whose moment it has missed. */
function serveSetWatches({ store, watcher, request }: RequestContext): void {
  const seenZxid = request.long();
  const readPaths = (): string[] => request.vector(() => request.string());
  const [dataPaths, missingPaths, parentPaths] = [readPaths(), readPaths(), readPaths()];
  for (const path of dataPaths) {
    const stat = store.tree.stat(path);
    if (stat && stat.mzxid <= seenZxid) store.watches.add('data', path, watcher);
    else watcher({ type: stat ? 'dataChanged' : 'deleted', path });
  }
  for (const path of missingPaths) {
    if (store.tree.stat(path)) watcher({ type: 'created', path });
    else store.watches.add('data', path, watcher);
  }
  for (const path of parentPaths) {
    const stat = store.tree.stat(path);
    if (stat && stat.pzxid <= seenZxid) store.watches.add('children', path, watcher);
    else watcher({ type: stat ? 'childrenChanged' : 'deleted', path });
  }
}
