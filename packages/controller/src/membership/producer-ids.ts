import { UserError } from '@odradek/platform';
import {
  decodeLastProducerId,
  encodeProducerIdBlock,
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
  brokerId: number,
): Promise<ProducerIdBlock> {
  const path = ZnodePath.producerIdBlock;
  for (;;) {
    const znode = await zookeeper.getData(path);
    const lastId = znode && decodeLastProducerId(znode.data);
    if (!znode || lastId === undefined) throw new UserError(`The znode ${path} is missing or damaged`);
    const data = encodeProducerIdBlock(brokerId, lastId + 1, lastId + BLOCK_SIZE);
    if (await attempt(zookeeper.setData(path, data, znode.stat.version))) {
      return { firstId: lastId + 1, count: BLOCK_SIZE };
    }
  }
}
