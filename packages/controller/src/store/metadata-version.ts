import {
  type ControllerClaim,
  decodeMilestone,
  decodeWriterEpoch,
  hasErrorCode,
  type Operation,
  type Znode,
  ZnodePath,
  type ZooKeeperClient,
  ZooKeeperError,
} from '@odradek/zookeeper';
import type { Logger } from '@odradek/platform';
import { stillLatestEpoch } from '../membership/eviction.ts';
import { ControllerMovedError, fitToZnodes, milestoneAt, VERSIONS_PER_MILESTONE } from './fenced-write.ts';

/** Other brokers may have seen versions that this one has not. */
const MARGIN = 5 * VERSIONS_PER_MILESTONE;
const MAX_STEPS_PER_MULTI = 1000;

/** Otherwise somebody has written or deleted /metadata_version by hand, and its version proves nothing. */
export function isWrittenByController(znode: Znode | undefined): znode is Znode {
  return znode !== undefined && decodeWriterEpoch(znode.data) !== undefined;
}

/**
 * The current version, for a controller that has just been elected. A znode that was created again starts at 0, and
 * nothing but writing it raises its version, so a damaged one is written until it is well past `highestSeen`.
 * This broker may have been away for any number of versions, or for an earlier rebuild, so the milestone counts too.
 */
export async function establishMetadataVersion(
  zookeeper: ZooKeeperClient,
  claim: ControllerClaim,
  highestSeen: number,
  logger: Logger,
): Promise<number> {
  const path = ZnodePath.metadataVersion;
  let znode = await zookeeper.getData(path);
  if (isWrittenByController(znode)) return znode.stat.version;
  const milestone = await zookeeper.getData(ZnodePath.milestone);
  const target = Math.max(highestSeen, (milestone && decodeMilestone(milestone.data)) ?? 0) + MARGIN;
  logger.warn(`Rebuilding ${path}, which is missing or unreadable, at version ${target} or above`);
  while (!znode || znode.stat.version < target) {
    const stepCount = Math.min(target - (znode?.stat.version ?? 0), MAX_STEPS_PER_MULTI);
    const steps = new Array<Operation>(stepCount).fill({ type: 'setData', path, data: '' });
    if (!znode) steps.unshift({ type: 'create', path });
    steps.push(...(await fitToZnodes(zookeeper, [milestoneAt(target)], () => '')));
    await zookeeper.multi([stillLatestEpoch(claim), ...steps]).catch((error: unknown) => {
      if (error instanceof ZooKeeperError && error.operationIndex === 0)
        throw new ControllerMovedError('The controller epoch has moved on');
      if (!hasErrorCode(error, 'OUTCOME_UNKNOWN')) throw error;
    });
    znode = await zookeeper.getData(path);
  }
  return znode.stat.version;
}
