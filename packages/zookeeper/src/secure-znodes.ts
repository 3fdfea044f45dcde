import { isWritableByAnyone, OPEN_ACL, type Acl } from './acl.ts';
import type { ZooKeeperClient } from './client/zookeeper-client.ts';
import { hasErrorCode } from './errors.ts';
import { CLUSTER_ROOTS, securedAclOf } from './layout/access.ts';

/** Whether anyone at all may change the znode, or add and delete its children. */
export async function isOpenToAnyone(zookeeper: ZooKeeperClient, path: string): Promise<boolean> {
  try {
    return isWritableByAnyone((await zookeeper.getAcl(path)) ?? []);
  } catch (error) {
    if (hasErrorCode(error, 'NO_AUTH')) return false;
    throw error;
  }
}

/**
 * Gives a cluster's znodes the ACLs that `zookeeper.set.acl` gives to new ones, and returns how many there
 * are. It is safe to repeat, and to run beside brokers that have the same credentials.
 */
export function secureZnodes(zookeeper: ZooKeeperClient): Promise<number> {
  return setClusterAcls(zookeeper, securedAclOf);
}

export function unsecureZnodes(zookeeper: ZooKeeperClient): Promise<number> {
  return setClusterAcls(zookeeper, () => OPEN_ACL);
}

async function setClusterAcls(zookeeper: ZooKeeperClient, aclOf: (path: string) => Acl): Promise<number> {
  async function setSubtree(path: string): Promise<number> {
    // The parent goes first, so that no stranger adds a child after the listing.
    if (!(await zookeeper.setAcl(path, aclOf(path)))) return 0;
    const names = (await zookeeper.getChildren(path)) ?? [];
    return 1 + (await setSubtrees(names.map((name) => `${path}/${name}`)));
  }

  async function setSubtrees(paths: readonly string[]): Promise<number> {
    return (await Promise.all(paths.map(setSubtree))).reduce((sum, count) => sum + count, 0);
  }

  const count = await setSubtrees(CLUSTER_ROOTS);
  // It decides who may delete /controller. It goes last, so that it tells whether a run was finished.
  await zookeeper.setAcl('/', aclOf('/'));
  return count + 1;
}
