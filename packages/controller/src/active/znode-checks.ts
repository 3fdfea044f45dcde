// What each znode should hold, going by the image, and what to do if it does not.
import {
  type AclEntry,
  type Config,
  isAssignmentUnreadable,
  isConfigUnreadable,
  isStateUnreadable,
  type PartitionState,
  type ResourcePattern,
  type TopicImage,
} from '@odradek/metadata';
import {
  aclPath,
  CLUSTER_FOLDERS,
  type ConfigEntity,
  decodeAcls,
  decodeClusterId,
  decodeConfig,
  decodeLayoutVersion,
  decodeTopicAssignment,
  encodeAcls,
  encodeClusterId,
  encodeConfig,
  encodeLayout,
  encodeLeaderAndIsr,
  encodeLiveBrokers,
  entityZnode,
  type Znode,
  ZnodePath,
} from '@odradek/zookeeper';
import { NEW_PARTITION } from '../decisions/partition.ts';
import { isDenyAll } from '../store/acl-store.ts';
import { isWrittenByController } from '../store/metadata-version.ts';
import { decodePartition } from '../store/topic-loader.ts';
import { assignmentZnode, partitionsZnode, type ZnodeContent } from '../store/topic-znodes.ts';
import type { ControllerContext } from './controller-context.ts';
import { configPath, setConfig } from './events/alter-configs.ts';
import { restorePartition, restoreTopic } from './events/restore-topic.ts';

export type Remedy = () => unknown;

export interface Expectation {
  readonly path: string;
  /** Undefined if nothing needs doing. */
  remedyFor(znode: Znode | undefined): Remedy | undefined;
}

/** Looks at the image afresh each time. Undefined once its subject has left the image. */
export type ZnodeCheck = () => Expectation | undefined;

/** The image may change while these are gone through. */
export function* znodeChecks(context: ControllerContext): Generator<ZnodeCheck> {
  const { image } = context;
  yield* clusterChecks(context);
  for (const name of Object.keys(image.state.brokerConfigs)) {
    yield () => expectConfig(context, { resourceType: 'broker', name }, image.brokerConfig(name));
  }
  for (const pattern of image.acls.all()) yield () => expectAcls(context, pattern);
  for (const path of image.entityConfigs().keys()) yield () => expectEntity(context, path);
  for (const { id: topicId, name, partitions } of image.topics()) {
    const ofTopic =
      (expect: (topic: TopicImage) => Expectation | undefined): ZnodeCheck =>
      () => {
        const topic = image.topicById(topicId);
        return topic && !isAssignmentUnreadable(topic) ? expect(topic) : undefined;
      };
    yield () => expectAssignment(context, image.topicById(topicId));
    yield ofTopic((topic) => expectConfig(context, { resourceType: 'topic', name }, topic.config));
    yield ofTopic((topic) => expectStateCount(context, topic));
    for (const { partition } of partitions) yield ofTopic((topic) => expectState(context, topic, partition));
  }
}

export function* clusterChecks(context: ControllerContext): Generator<ZnodeCheck> {
  const { image, store, local } = context;
  const { clusterId, clusterSecret } = local.credentials;
  // The write is refused, and the controller takes over again, which rebuilds the znode.
  yield () => ({
    path: ZnodePath.metadataVersion,
    remedyFor: (znode) => (isWrittenByController(znode) ? undefined : () => store.write([])),
  });
  yield () =>
    rebuilt(context, { path: ZnodePath.format, data: encodeLayout(clusterId) }, ({ data }) =>
      Boolean(decodeLayoutVersion(data) && decodeClusterId(data)),
    );
  for (const path of CLUSTER_FOLDERS) yield () => rebuilt(context, { path, data: '' }, () => true);
  yield () => rebuilt(context, { path: ZnodePath.clusterId, data: encodeClusterId(clusterId) });
  yield () => rebuilt(context, { path: ZnodePath.liveBrokers, data: encodeLiveBrokers(image.brokers) });
  if (local.settings.clusterSecret === undefined) {
    yield () => rebuilt(context, { path: ZnodePath.secret, data: clusterSecret });
  }
}

/** A znode that is written again unless it is sound: by default, unless it holds just that. */
function rebuilt(
  { store, logger }: ControllerContext,
  { path, data }: ZnodeContent,
  isSound = (znode: Znode): boolean => znode.data.toString() === data,
): Expectation {
  return {
    path,
    remedyFor(znode) {
      if (znode && isSound(znode)) return undefined;
      return () => {
        logger.warn(`Rebuilding ${path}, which somebody has ${znode ? 'overwritten' : 'deleted'}`);
        store.write([{ type: znode ? 'setData' : 'create', path, data }]);
      };
    },
  };
}

/** A znode that could not be read when the image was loaded, and that an operator may write again. */
function awaited<Value>(
  { logger }: ControllerContext,
  path: string,
  decode: (znode: Znode) => Value | undefined,
  adopt: (value: Value) => unknown,
): Expectation {
  return {
    path,
    remedyFor(znode) {
      const value = znode && decode(znode);
      if (value === undefined) return undefined;
      return () => {
        logger.info(`${path} can be read again`);
        return adopt(value);
      };
    },
  };
}

/** Any well-formed config is sound, since an operator writes the znode first and the notification second. */
function expectConfig(context: ControllerContext, entity: ConfigEntity, config: Config): Expectation {
  const path = configPath(entity);
  if (!isConfigUnreadable(config)) return rebuilt(context, { path, data: encodeConfig(config) }, holdsConfig);
  return awaited(
    context,
    path,
    ({ data }) => decodeConfig(data),
    (found) => setConfig(context, entity, found, []),
  );
}

function expectEntity(context: ControllerContext, path: string): Expectation | undefined {
  const config = context.image.entityConfigs().get(path);
  return config && rebuilt(context, { path: entityZnode(path), data: encodeConfig(config) }, holdsConfig);
}

function holdsConfig({ data }: Znode): boolean {
  return decodeConfig(data) !== undefined;
}

function expectAcls(context: ControllerContext, pattern: ResourcePattern): Expectation | undefined {
  const resource = context.image.acls.get(pattern);
  if (!resource) return undefined;
  const path = aclPath(pattern);
  const expectation = rebuilt(
    context,
    { path, data: encodeAcls(resource.entries) },
    ({ data }) => decodeAcls(data) !== undefined,
  );
  if (!isDenyAll(resource.entries)) return expectation;
  // What is left of the lost entries is not overwritten.
  const decodeOthers = ({ data }: Znode): AclEntry[] | undefined => {
    const entries = decodeAcls(data);
    return entries && !isDenyAll(entries) ? entries : undefined;
  };
  const restoration = awaited(context, path, decodeOthers, (entries) =>
    context.store.write([], { acls: [{ ...resource, entries }] }),
  );
  return { path, remedyFor: (znode) => (znode ? restoration : expectation).remedyFor(znode) };
}

function expectAssignment(
  context: ControllerContext,
  topic: TopicImage | undefined,
): Expectation | undefined {
  if (!topic) return undefined;
  if (!isAssignmentUnreadable(topic)) return rebuilt(context, assignmentZnode(topic));
  const path = ZnodePath.topic(topic.name);
  return awaited(
    context,
    path,
    ({ data }) => decodeTopicAssignment(data),
    () => restoreTopic(context, topic),
  );
}

function expectStateCount(context: ControllerContext, topic: TopicImage): Expectation {
  const content = partitionsZnode(topic);
  const expectation = rebuilt(context, content);
  // An earlier layout left it empty.
  const fill: Remedy = () => context.store.write([{ type: 'setData', ...content }]);
  return {
    path: content.path,
    remedyFor: (znode) => (znode?.data.length === 0 ? fill : expectation.remedyFor(znode)),
  };
}

function expectState(
  context: ControllerContext,
  topic: TopicImage,
  partition: number,
): Expectation | undefined {
  const state = topic.partitions[partition];
  if (!state || state.partitionEpoch === NEW_PARTITION) return undefined;
  const path = ZnodePath.partitionState(topic.name, partition);
  const decode = (znode: Znode): PartitionState | undefined => decodePartition(partition, state, znode);
  if (isStateUnreadable(state))
    return awaited(context, path, decode, (found) => restorePartition(context, topic, found));
  const data = encodeLeaderAndIsr(state);
  return rebuilt(context, { path, data }, (znode) => {
    const found = decode(znode);
    return found !== undefined && encodeLeaderAndIsr(found) === data;
  });
}
