import {
  ancestorsOf,
  type ControllerClaim,
  encodeMilestone,
  encodeWriteId,
  hasErrorCode,
  type Operation,
  ZnodePath,
  type ZooKeeperClient,
  ZooKeeperError,
} from '@odradek/zookeeper';
import { stillLatestEpoch } from '../membership/eviction.ts';

/** A later controller has been elected. */
export class ControllerMovedError extends Error {
  override readonly name = 'ControllerMovedError';
}

const FENCE_INDEX = 0;
const VERSION_INDEX = 1;
const HEADER_LENGTH = 2;
/** No version that has been used is this far beyond the stored milestone. */
export const VERSIONS_PER_MILESTONE = 1000;

export function milestoneAt(version: number): Operation {
  return { type: 'setData', path: ZnodePath.milestone, data: encodeMilestone(version) };
}

/**
 * Stores one multi as metadata version `version`. It is fenced by the controller epoch, and numbered by a
 * conditional bump of /metadata_version, so it takes effect at most once however often it is sent.
 */
export async function writeFenced(
  zookeeper: ZooKeeperClient,
  claim: ControllerClaim,
  version: number,
  writeId: string,
  writes: readonly Operation[],
  parentData: (path: string) => string,
  untracked: readonly string[],
): Promise<void> {
  const data = encodeWriteId(writeId, claim.controllerEpoch, untracked);
  const bump = { type: 'setData', path: ZnodePath.metadataVersion, data, version: version - 1 } as const;
  const operations: Operation[] = [stillLatestEpoch(claim), bump, ...writes];
  if (version % VERSIONS_PER_MILESTONE === 0) operations.push(milestoneAt(version));
  for (;;) {
    try {
      await zookeeper.multi(operations);
      return;
    } catch (error) {
      if (hasErrorCode(error, 'OUTCOME_UNKNOWN')) continue;
      const index = error instanceof ZooKeeperError ? error.operationIndex : undefined;
      if (index === FENCE_INDEX) throw new ControllerMovedError('The controller epoch has moved on');
      if (index === VERSION_INDEX) {
        const isOurs = (await zookeeper.getData(ZnodePath.metadataVersion))?.data.toString() === data;
        if (isOurs) return;
        // A successor may have written over this multi's id since the fence was checked.
        await requireControllerEpoch(zookeeper, claim);
      }
      const isMisfit = hasErrorCode(error, 'NO_NODE', 'NODE_EXISTS', 'BAD_VERSION', 'NOT_EMPTY');
      if (!isMisfit || index === undefined || index < HEADER_LENGTH) throw error;
      // A znode that has gained children, or been rewritten, stays.
      if (operations[index]?.type === 'remove') operations.splice(index, 1);
      operations.push(...(await fitToZnodes(zookeeper, operations.splice(HEADER_LENGTH), parentData)));
    }
  }
}

export async function requireControllerEpoch(
  zookeeper: ZooKeeperClient,
  claim: ControllerClaim,
): Promise<void> {
  const epoch = await zookeeper.getData(ZnodePath.controllerEpoch);
  if (epoch?.stat.version !== claim.epochZnodeVersion)
    throw new ControllerMovedError('The controller epoch has moved on');
}

/**
 * The controller writes what its image says, whatever somebody has created or deleted by hand: one such znode must
 * not hold up the rest of its multi. This returns writes of the same effect for the znodes that are there now.
 */
export async function fitToZnodes(
  zookeeper: ZooKeeperClient,
  writes: readonly Operation[],
  parentData: (path: string) => string,
): Promise<Operation[]> {
  const paths = [...new Set(writes.flatMap(({ path }) => [...ancestorsOf(path), path]))];
  const stats = await Promise.all(paths.map((path) => zookeeper.exists(path)));
  const present = new Set(paths.filter((_path, index) => stats[index]));

  return writes.flatMap((write): Operation[] => {
    if (write.type === 'check') return [write];
    if (write.type === 'remove') return present.delete(write.path) ? [write] : [];
    const { path, data } = write;
    if (present.has(path)) return data === undefined ? [] : [{ type: 'setData', path, data }];
    const parents = ancestorsOf(path).filter((parent) => !present.has(parent));
    for (const created of [...parents, path]) present.add(created);
    return [
      ...parents.map((parent) => ({ type: 'create', path: parent, data: parentData(parent) }) as const),
      { type: 'create', path, data },
    ];
  });
}
