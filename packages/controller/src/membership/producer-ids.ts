import type { ThreadPlatform } from '@odradek/platform';
import {
  decodeLastProducerId,
  encodeProducerIdBlock,
  type Znode,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import { attempt } from './sessions.ts';

const BLOCK_SIZE = 1000;

export interface ProducerIdBlock {
  readonly firstId: number;
  readonly count: number;
}

/** Compare-and-set, so it needs no controller. A block whose outcome is unknown is left unused. */
export async function allocateProducerIdBlock(
  zookeeper: ZooKeeperClient,
  platform: Pick<ThreadPlatform, 'clock' | 'logger'>,
  brokerId: number,
): Promise<ProducerIdBlock> {
  const path = ZnodePath.producerIdBlock;
  for (;;) {
    const znode = await zookeeper.getData(path);
    const firstId = (await nextProducerId(zookeeper, znode)) ?? startAfresh(platform);
    const data = encodeProducerIdBlock(brokerId, firstId, firstId + BLOCK_SIZE - 1);
    const write = znode ? zookeeper.setData(path, data, znode.stat.version) : zookeeper.create(path, data);
    if (await attempt(write)) return { firstId, count: BLOCK_SIZE };
  }
}

/** Undefined if the znode cannot be believed. */
async function nextProducerId(
  zookeeper: ZooKeeperClient,
  znode: Znode | undefined,
): Promise<number | undefined> {
  if (!znode) return undefined;
  const { data, stat } = znode;
  // Each of its versions took a block.
  const lastId = decodeLastProducerId(data);
  if (lastId !== undefined) return lastId + 1 >= stat.version * BLOCK_SIZE ? lastId + 1 : undefined;
  const isAsFounded = stat.mzxid === (await zookeeper.exists(ZnodePath.cluster))?.czxid;
  return isAsFounded ? 0 : undefined;
}

/** No cluster takes a block each millisecond, so this is above every id so far, even after an earlier fresh start. */
function startAfresh({ clock, logger }: Pick<ThreadPlatform, 'clock' | 'logger'>): number {
  const firstId = Math.floor(clock.nowMs()) * BLOCK_SIZE;
  logger.warn(
    `Rebuilding ${ZnodePath.producerIdBlock}, which is missing or unreadable: ids go on from ${firstId}`,
  );
  return firstId;
}
