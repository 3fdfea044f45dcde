import {
  type ControllerClaim,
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
import { ControllerMovedError } from './fenced-write.ts';

/** Other brokers may have seen versions that this one has not. */
const MARGIN = 5000;
const MAX_STEPS_PER_MULTI = 1000;

/** Otherwise somebody has written or deleted /metadata_version by hand, and its version proves nothing. */
export function isWrittenByController(znode: Znode | undefined): znode is Znode {
  return znode !== undefined && decodeWriterEpoch(znode.data) !== undefined;
}

/**
 * The current version, for a controller that has just been elected. A znode that was created again starts at 0, and
 * nothing but writing it raises its version, so a damaged one is written until it is well past `highestSeen`.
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
  const target = highestSeen + MARGIN;
  logger.warn(`Rebuilding ${path}, which is missing or unreadable, at version ${target} or above`);
  while (!znode || znode.stat.version < target) {
    const stepCount = Math.min(target - (znode?.stat.version ?? 0), MAX_STEPS_PER_MULTI);
    const steps = new Array<Operation>(stepCount).fill({ type: 'setData', path, data: '' });
    if (!znode) steps.unshift({ type: 'create', path });
    await zookeeper.multi([stillLatestEpoch(claim), ...steps]).catch((error: unknown) => {
      if (error instanceof ZooKeeperError && error.operationIndex === 0)
        throw new ControllerMovedError('The controller epoch has moved on');
      if (!hasErrorCode(error, 'OUTCOME_UNKNOWN')) throw error;
    });
    znode = await zookeeper.getData(path);
  }
  return znode.stat.version;
}
