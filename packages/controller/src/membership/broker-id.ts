import type { ThreadPlatform } from '@odradek/platform';
import { ZnodePath, ZooKeeperClient, type ZooKeeperConnector } from '@odradek/zookeeper';
import type { ClusterSettings } from '../settings.ts';
import { joinCluster } from './cluster-identity.ts';
import { attempt, inFirstLastingSession } from './sessions.ts';

/** A new id, over a session of its own. The cluster comes first, so that nothing is written among a stranger's znodes. */
export async function obtainBrokerId(
  platform: ThreadPlatform,
  connector: ZooKeeperConnector,
  settings: ClusterSettings,
  maxReservedId: number,
): Promise<number> {
  const { zookeeper, result: id } = await inFirstLastingSession(
    () => ZooKeeperClient.connect(platform, connector, settings.zookeeper),
    async (session) => {
      await joinCluster(session, platform.random, settings);
      return generateBrokerId(session, platform, maxReservedId);
    },
  );
  await zookeeper.close();
  return id;
}

/**
 * As in Kafka, each write of /brokers/seqid yields the next id above reserved.broker.max.id. Unlike Kafka, brokers may
 * be given such ids too, so one that has ever registered is passed over.
 */
async function generateBrokerId(
  zookeeper: ZooKeeperClient,
  { logger }: ThreadPlatform,
  maxReservedId: number,
): Promise<number> {
  const path = ZnodePath.brokerSequenceId;
  for (;;) {
    await zookeeper.ensurePath(path);
    const stat = await zookeeper.exists(path);
    if (!stat || !(await attempt(zookeeper.setData(path, '', stat.version)))) continue;
    const id = maxReservedId + stat.version + 1;
    const knownIds = (await zookeeper.getChildren(ZnodePath.generations)) ?? [];
    if (knownIds.includes(String(id))) continue;

    const liveIds = (await zookeeper.getChildren(ZnodePath.brokerIds)) ?? [];
    const absentIds = knownIds.filter((known) => !liveIds.includes(known));
    logger.info(`broker.id is not set, and the log directories are new: this is broker ${id}`);
    if (absentIds.length > 0) {
      logger.warn(
        `These brokers are not running, and their partitions stay theirs: ${absentIds.join(', ')}. ` +
          'If this one replaces one of them, start it with that broker.id and empty log directories.',
      );
    }
    return id;
  }
}
