import { nowMs } from '@odradek/observer';
import type { ReadZnode, ZooKeeperWatcher } from '../observe/zookeeper-watcher.ts';
import type { QueryCalls, ZnodeView } from '../query-messages.ts';
import { viewBytes } from './bytes-view.ts';
import { byName, excerpt } from './lists.ts';

const PREVIEW_BYTES = 2048;
/** ZooKeeper itself holds no more, unless jute.maxbuffer is raised. */
const WHOLE_BYTES = 1024 * 1024;
const MAX_CHILDREN = 1000;

export async function readZnode(
  zookeeper: ZooKeeperWatcher,
  { path, isWhole }: QueryCalls['znode']['request'],
): Promise<QueryCalls['znode']['result']> {
  const startMs = nowMs();
  const found = await zookeeper.readZnode(path);
  const scope = `The tree at ${path}, from ${zookeeper.connectString}.`;
  return {
    coverage: { scope, ageMs: nowMs() - startMs, unread: [], cut: [] },
    znode: found && toView(path, found, isWhole ? WHOLE_BYTES : PREVIEW_BYTES),
  };
}

function toView(path: string, znode: ReadZnode | 'private', limitBytes: number): ZnodeView {
  if (znode === 'private')
    return { path, data: null, version: null, ephemeralOwner: null, children: excerpt([], 0) };
  const { version, ephemeralOwner } = znode.stat;
  return {
    path,
    data: znode.data && viewBytes(znode.data, limitBytes),
    version,
    ephemeralOwner: BigInt(ephemeralOwner) === 0n ? null : ephemeralOwner,
    children: excerpt(znode.children.toSorted(byName.compare), MAX_CHILDREN),
  };
}
