import { type Logger, type Random, randomUuid, UserError } from '@odradek/platform';
import {
  decodeClusterId,
  decodeLayoutVersion,
  hasErrorCode,
  isOpenToAnyone,
  LAYOUT_VERSION,
  newClusterOperations,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import type { ControlSettings } from '../settings.ts';
import { attempt } from './sessions.ts';

export interface ClusterIdentity {
  readonly clusterId: string;
  readonly clusterSecret: string;
}

/** What a broker knows of its cluster from elsewhere than ZooKeeper. */
type Expectations = Pick<ControlSettings, 'zookeeper' | 'expectedClusterId' | 'highestMetadataVersion'>;

/** Finds the cluster that ZooKeeper holds, or founds it. */
export async function joinCluster(
  zookeeper: ZooKeeperClient,
  random: Random,
  settings: ControlSettings,
): Promise<ClusterIdentity> {
  if (settings.expectedClusterId === undefined) await foundCluster(zookeeper, random, settings);
  const clusterId = await verifyCluster(zookeeper, settings);
  return { clusterId, clusterSecret: settings.clusterSecret ?? (await sharedSecret(zookeeper, random)) };
}

/** Returns the cluster's id. Throws a UserError if ZooKeeper does not hold what this broker last saw there. */
export async function verifyCluster(zookeeper: ZooKeeperClient, expected: Expectations): Promise<string> {
  const { expectedClusterId, highestMetadataVersion = 0 } = expected;
  const where = `ZooKeeper at ${expected.zookeeper.connectString}`;
  const [format, idZnode, versionStat] = await Promise.all([
    zookeeper.getData(ZnodePath.format),
    zookeeper.getData(ZnodePath.clusterId),
    zookeeper.exists(ZnodePath.metadataVersion),
  ]);
  const layoutVersion = format && decodeLayoutVersion(format.data);
  if (layoutVersion !== undefined && layoutVersion > LAYOUT_VERSION) {
    throw new UserError(
      `${where} holds layout version ${layoutVersion}, and this release reads up to ${LAYOUT_VERSION}. Upgrade this broker.`,
    );
  }
  const clusterId = idZnode && decodeClusterId(idZnode.data);
  if (expectedClusterId !== undefined && clusterId !== expectedClusterId) {
    throw new UserError(
      `The log directories belong to cluster ${expectedClusterId}, but ${where} holds ` +
        `${clusterId ? `cluster ${clusterId}` : 'no cluster'}. Check zookeeper.connect and log.dirs.`,
    );
  }
  if (layoutVersion === undefined || clusterId === undefined || !versionStat) {
    throw new UserError(
      `${where} holds a damaged cluster: some of its fixed znodes are missing or unreadable.`,
    );
  }
  if (versionStat.version < highestMetadataVersion) {
    throw new UserError(
      `${where} is at metadata version ${versionStat.version}, but this broker has seen ${highestMetadataVersion}. ` +
        'Was ZooKeeper restored from a backup? Restore a newer one, or start this broker with empty log.dirs.',
    );
  }
  return clusterId;
}

/** zookeeper.set.acl protects only what is created with it. */
export async function warnOfOpenZnodes(zookeeper: ZooKeeperClient, logger: Logger): Promise<void> {
  for (const path of [ZnodePath.format, '/']) {
    if (!(await isOpenToAnyone(zookeeper, path))) continue;
    logger.warn(
      `zookeeper.set.acl is on, but anyone may still change the znode ${path}. ` +
        'Once every broker has this setting, run "odradek zk secure".',
    );
    return;
  }
}

async function foundCluster(
  zookeeper: ZooKeeperClient,
  random: Random,
  settings: Expectations,
): Promise<void> {
  while (!(await zookeeper.exists(ZnodePath.format))) {
    try {
      await zookeeper.multi(newClusterOperations(randomUuid(random)));
    } catch (error) {
      if (!hasErrorCode(error, 'NODE_EXISTS', 'OUTCOME_UNKNOWN')) throw error;
      if (hasErrorCode(error, 'NODE_EXISTS') && !(await zookeeper.exists(ZnodePath.format))) {
        throw new UserError(
          `ZooKeeper at ${settings.zookeeper.connectString} holds znodes of Apache Kafka or another program. ` +
            'Give this cluster a chroot of its own in zookeeper.connect, such as host:2181/my-cluster.',
        );
      }
    }
  }
}

async function sharedSecret(zookeeper: ZooKeeperClient, random: Random): Promise<string> {
  for (;;) {
    const znode = await zookeeper.getData(ZnodePath.secret);
    if (znode) return znode.data.toString();
    await attempt(zookeeper.create(ZnodePath.secret, random.bytes(32).toString('base64url')));
  }
}
