import { type Logger, type Random, randomUuid, UserError } from '@odradek/platform';
import {
  decodeClusterId,
  decodeLayoutVersion,
  encodeClusterId,
  hasErrorCode,
  isOpenToAnyone,
  LAYOUT_VERSION,
  newClusterOperations,
  secureZnodes,
  ZnodePath,
  type ZooKeeperClient,
  ZooKeeperError,
} from '@odradek/zookeeper';
import type { ClusterSettings, ControlSettings } from '../settings.ts';
import { isWrittenByController } from '../store/metadata-version.ts';
import { attempt } from './sessions.ts';

const SECRET_BYTES = 32;
/** `kafka-configs --zookeeper` creates these with a SCRAM user, which it may do before the first broker starts. */
const USER_FOLDERS: readonly string[] = ['/config', ZnodePath.configChanges];

export interface ClusterIdentity {
  readonly clusterId: string;
  readonly clusterSecret: string;
}

/** What a broker knows of its cluster from elsewhere than ZooKeeper. */
type Expectations = Pick<ClusterSettings, 'zookeeper' | 'expectedClusterId' | 'highestMetadataVersion'>;

/** Finds the cluster that ZooKeeper holds, or founds it. */
export async function joinCluster(
  zookeeper: ZooKeeperClient,
  random: Random,
  settings: ClusterSettings,
): Promise<ClusterIdentity> {
  if (settings.expectedClusterId === undefined) await foundCluster(zookeeper, random, settings);
  const clusterId = await verifyCluster(zookeeper, settings);
  if (clusterId !== (settings.givenClusterId ?? clusterId)) {
    throw new UserError(
      `The cluster id is set to ${settings.givenClusterId ?? ''}, but ZooKeeper at ${settings.zookeeper.connectString} ` +
        `holds cluster ${clusterId}. Give every node that id, or start with empty data.`,
    );
  }
  await zookeeper.ensurePath(ZnodePath.format);
  return { clusterId, clusterSecret: settings.clusterSecret ?? (await sharedSecret(zookeeper, random)) };
}

/** Returns the cluster's id. Throws a UserError if ZooKeeper does not hold what this broker last saw there. */
export async function verifyCluster(zookeeper: ZooKeeperClient, expected: Expectations): Promise<string> {
  const { expectedClusterId, highestMetadataVersion = 0 } = expected;
  const where = `ZooKeeper at ${expected.zookeeper.connectString}`;
  const [format, idZnode, versionZnode] = await Promise.all([
    zookeeper.getData(ZnodePath.format),
    zookeeper.getData(ZnodePath.clusterId),
    zookeeper.getData(ZnodePath.metadataVersion),
  ]);
  const layoutVersion = format && decodeLayoutVersion(format.data);
  if (layoutVersion !== undefined && layoutVersion > LAYOUT_VERSION) {
    throw new UserError(
      `${where} holds layout version ${layoutVersion}, and this release reads up to ${LAYOUT_VERSION}. Upgrade this broker.`,
    );
  }
  const clusterId = (idZnode && decodeClusterId(idZnode.data)) ?? (format && decodeClusterId(format.data));
  if (clusterId === undefined && (format ?? versionZnode)) {
    throw new UserError(
      `${where} holds a cluster whose id is unreadable. Set ${ZnodePath.clusterId} to ` +
        `${encodeClusterId('ID')}, with the cluster.id in a broker's meta.properties.`,
    );
  }
  if (clusterId === undefined || clusterId !== (expectedClusterId ?? clusterId)) {
    throw new UserError(
      `The log directories belong to cluster ${expectedClusterId ?? 'none'}, but ${where} holds ` +
        `${clusterId ? `cluster ${clusterId}` : 'no cluster'}. Check zookeeper.connect and log.dirs.`,
    );
  }
  // A backup holds what a controller wrote. Anything else is damage, which the next controller mends.
  if (isWrittenByController(versionZnode) && versionZnode.stat.version < highestMetadataVersion) {
    throw new UserError(
      `${where} is at metadata version ${versionZnode.stat.version}, but this broker has seen ${highestMetadataVersion}. ` +
        'Was ZooKeeper restored from a backup? Restore a newer one, or start this broker with empty log.dirs.',
    );
  }
  return clusterId;
}

/**
 * A given id does not tell a cluster from one that was founded in its place after ZooKeeper's data was lost. Joining
 * that one would set every log aside, and in time remove it. But only the first has seen this broker register.
 */
export async function refuseIfFoundedAgain(
  zookeeper: ZooKeeperClient,
  settings: ControlSettings,
): Promise<void> {
  const { brokerId, givenClusterId, highestMetadataVersion = 0 } = settings;
  if (givenClusterId === undefined || highestMetadataVersion === 0) return;
  if (await zookeeper.exists(ZnodePath.generation(brokerId))) return;
  throw new UserError(
    `The log directories have been in a cluster with the id ${givenClusterId}, but the one in ZooKeeper at ` +
      `${settings.zookeeper.connectString} has never had broker ${brokerId}. Was its data lost, and the cluster ` +
      'founded again? Restore that data, or start this broker with empty log.dirs.',
  );
}

/** zookeeper.set.acl protects only what is created with it. */
export async function handleOpenZnodes(
  zookeeper: ZooKeeperClient,
  logger: Logger,
  { ownsZooKeeper }: ControlSettings,
): Promise<void> {
  for (const path of [ZnodePath.format, '/']) {
    if (!(await isOpenToAnyone(zookeeper, path))) continue;
    if (ownsZooKeeper) {
      logger.info(`Secured ${await secureZnodes(zookeeper)} znodes, since zookeeper.set.acl is now on`);
    } else {
      logger.warn(
        `zookeeper.set.acl is on, but anyone may still change the znode ${path}. ` +
          'Once every broker has this setting, run "odradek zk secure".',
      );
    }
    return;
  }
}

async function foundCluster(
  zookeeper: ZooKeeperClient,
  random: Random,
  settings: ClusterSettings,
): Promise<void> {
  // Either of these will do, since the other may have been deleted by hand.
  const isFounded = async (): Promise<boolean> =>
    Boolean(
      (await zookeeper.exists(ZnodePath.format)) ?? (await zookeeper.exists(ZnodePath.metadataVersion)),
    );
  const existing = new Set<string>();
  while (!(await isFounded())) {
    const operations = newClusterOperations(settings.givenClusterId ?? randomUuid(random)).filter(
      ({ path }) => !existing.has(path),
    );
    try {
      await zookeeper.multi(operations);
    } catch (error) {
      if (hasErrorCode(error, 'OUTCOME_UNKNOWN')) continue;
      if (!(error instanceof ZooKeeperError) || error.code !== 'NODE_EXISTS') throw error;
      const path = operations[error.operationIndex ?? -1]?.path ?? '';
      if (USER_FOLDERS.includes(path)) existing.add(path);
      else if (!(await isFounded())) {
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
    if (znode && znode.data.length >= SECRET_BYTES) return znode.data.toString();
    const secret = random.bytes(SECRET_BYTES).toString('base64url');
    if (znode) await attempt(zookeeper.setData(ZnodePath.secret, secret, znode.stat.version));
    else await attempt(zookeeper.create(ZnodePath.secret, secret));
  }
}
