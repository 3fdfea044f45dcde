import { ZooKeeperError } from '@odradek/zookeeper';
import type { DataTree, FullStat } from '../store/data-tree.ts';
import { OPEN_ACL, OpCode } from './op-codes.ts';
import type { RequestContext } from './request-context.ts';
import { serveMulti, serveWrite } from './write-requests.ts';

export function serveRequest(opCode: number, context: RequestContext): void {
  const { store, request, reply } = context;
  switch (opCode) {
    case OpCode.create:
    case OpCode.create2:
    case OpCode.setData:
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
      reply.int(countDescendants(store.tree, request.string()));
      return;
    case OpCode.sync:
      reply.string(request.string());
      return;
    case OpCode.setWatches:
      serveSetWatches(context);
      return;
    case OpCode.ping:
    case OpCode.auth:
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

function serveRead(opCode: number, { store, watcher, request, reply }: RequestContext): void {
  const path = request.string();
  const listsChildren = opCode === OpCode.getChildren || opCode === OpCode.getChildren2;
  if (request.boolean() && (opCode === OpCode.exists || store.tree.stat(path))) {
    store.watches.add(listsChildren ? 'children' : 'data', path, watcher);
  }
  const stat = requireStat(store.tree, path);
  if (listsChildren) reply.strings(store.tree.children(path));
  if (opCode === OpCode.getData) reply.buffer(store.tree.data(path));
  if (opCode !== OpCode.getChildren) reply.stat(stat);
}

function serveGetAcl({ store, request, reply }: RequestContext): void {
  const stat = requireStat(store.tree, request.string());
  reply.int(1).int(OPEN_ACL.permissions).string(OPEN_ACL.scheme).string(OPEN_ACL.id).stat(stat);
}

function countDescendants(tree: DataTree, path: string): number {
  requireStat(tree, path);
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
