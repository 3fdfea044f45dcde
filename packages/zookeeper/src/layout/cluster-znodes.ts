import type { Operation } from '../znode.ts';
import { encodeLiveBrokers } from './broker-znodes.ts';
import { isCount, isInteger, parseFields } from './json.ts';
import { ZnodePath } from './paths.ts';

/** Each version so far only adds znodes and fields, so raising it rewrites nothing but this number. */
export const LAYOUT_VERSION = 3;

/** The znodes that only hold others, parents first. */
export const CLUSTER_FOLDERS: readonly string[] = [
  ZnodePath.generations,
  ZnodePath.cluster,
  '/brokers',
  ZnodePath.brokerIds,
  ZnodePath.topics,
  '/config',
  ZnodePath.topicConfigs,
  ZnodePath.brokerConfigs,
  ZnodePath.configChanges,
  '/admin',
  ZnodePath.deleteTopics,
];

/** Creates the znodes of an empty cluster, all or none. */
export function newClusterOperations(clusterId: string): Operation[] {
  const znodes: (readonly [path: string, data?: string])[] = [
    [ZnodePath.format, encodeLayout(clusterId)],
    ...CLUSTER_FOLDERS.map((path) => [path] as const),
    [ZnodePath.liveBrokers, encodeLiveBrokers([])],
    [ZnodePath.metadataVersion, encodeWriteId('', 0)],
    [ZnodePath.controllerEpoch, '0'],
    [ZnodePath.producerIdBlock],
    [ZnodePath.clusterId, encodeClusterId(clusterId)],
  ];
  return znodes.map(([path, data = '']) => ({ type: 'create', path, data }));
}

/** With a second copy of the cluster's id, which `decodeClusterId` reads too. */
export function encodeLayout(clusterId: string): string {
  return JSON.stringify({ version: LAYOUT_VERSION, id: clusterId });
}

export function encodeClusterId(id: string): string {
  return JSON.stringify({ version: '1', id });
}

export function decodeLayoutVersion(data: Buffer): number | undefined {
  const { version } = parseFields(data);
  return isInteger(version) && version > 0 ? version : undefined;
}

export function decodeClusterId(data: Buffer): string | undefined {
  const { id } = parseFields(data);
  return typeof id === 'string' && id !== '' ? id : undefined;
}

/** With a second copy of the controller epoch, and the partitions whose states were unreadable. */
export function encodeWriteId(
  writeId: string,
  controllerEpoch: number,
  untracked: readonly string[] = [],
): string {
  return JSON.stringify({
    version: 1,
    write_id: writeId,
    controller_epoch: controllerEpoch,
    ...(untracked.length > 0 && { untracked }),
  });
}

export function decodeUntracked(data: Buffer): string[] {
  const { untracked } = parseFields(data);
  return Array.isArray(untracked) ? untracked.filter((entry) => typeof entry === 'string') : [];
}

/** The controller epoch of the last write: 0 in an earlier layout, undefined if no controller wrote this. */
export function decodeWriterEpoch(data: Buffer): number | undefined {
  const { write_id: writeId, controller_epoch: controllerEpoch = 0 } = parseFields(data);
  return typeof writeId === 'string' && isCount(controllerEpoch) ? controllerEpoch : undefined;
}

export function encodeMilestone(metadataVersion: number): string {
  return JSON.stringify({ version: 1, metadata_version: metadataVersion });
}

/** Undefined if no znode could have that version. */
export function decodeMilestone(data: Buffer): number | undefined {
  const { metadata_version: version } = parseFields(data);
  return isCount(version) && version < 2 ** 31 ? version : undefined;
}

export function encodeProducerIdBlock(brokerId: number, firstId: number, lastId: number): string {
  return JSON.stringify({
    version: 1,
    broker: brokerId,
    block_start: String(firstId),
    block_end: String(lastId),
  });
}

/** The last id handed out. Undefined before the first block, too. */
export function decodeLastProducerId(data: Buffer): number | undefined {
  const { block_end: lastId } = parseFields(data);
  return typeof lastId === 'string' && /^\d+$/.test(lastId) && isInteger(Number(lastId))
    ? Number(lastId)
    : undefined;
}
