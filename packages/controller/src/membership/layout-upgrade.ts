import { type Logger, UserError } from '@odradek/platform';
import {
  decodeLayoutVersion,
  encodeLayoutVersion,
  FIRST_LAYOUT_VERSION,
  LAYOUT_VERSION,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import { readRegistrations } from '../active/events/broker-change.ts';
import { attempt } from './sessions.ts';

/**
 * Raises the cluster's layout version to this release's, unless older brokers are registered: it returns their
 * ids. A broker reads the version whenever it registers, so from then on an older one stays out.
 */
export async function upgradeLayout(zookeeper: ZooKeeperClient, logger: Logger): Promise<number[]> {
  for (;;) {
    const znode = await zookeeper.getData(ZnodePath.format);
    const version = znode && decodeLayoutVersion(znode.data);
    if (!znode || version === undefined)
      throw new UserError(`The znode ${ZnodePath.format} is missing or damaged`);
    if (version >= LAYOUT_VERSION) return [];
    const olderIds = [...(await readRegistrations(zookeeper, logger)).values()]
      .filter(({ maxLayoutVersion = FIRST_LAYOUT_VERSION }) => maxLayoutVersion < LAYOUT_VERSION)
      .map(({ id }) => id);
    if (olderIds.length > 0) return olderIds.sort((left, right) => left - right);
    const data = encodeLayoutVersion(LAYOUT_VERSION);
    if (await attempt(zookeeper.setData(ZnodePath.format, data, znode.stat.version))) {
      logger.info(`The cluster is now at layout version ${LAYOUT_VERSION}: older brokers cannot join it`);
    }
  }
}
