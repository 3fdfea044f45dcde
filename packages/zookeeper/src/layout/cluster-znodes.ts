import type { Operation } from '../znode.ts';
import { encodeLiveBrokers } from './broker-znodes.ts';
import { isInteger, parseFields } from './json.ts';
import { ZnodePath } from './paths.ts';

/** Each version so far only adds znodes and fields, so raising it rewrites nothing but this number. */
export const LAYOUT_VERSION = 3;

/** Creates the znodes of an empty cluster, all or none. */
export function newClusterOperations(clusterId: string): Operation[] {
  const znodes: [path: string, data?: string][] = [
    [ZnodePath.format, encodeLayoutVersion(LAYOUT_VERSION)],
    [ZnodePath.generations],
    [ZnodePath.liveBrokers, encodeLiveBrokers([])],
    [ZnodePath.metadataVersion, encodeWriteId('')],
    [ZnodePath.controllerEpoch, '0'],
    [ZnodePath.producerIdBlock],
    ['/cluster'],
    [ZnodePath.clusterId, JSON.stringify({ version: '1', id: clusterId })],
    ['/brokers'],
    [ZnodePath.brokerIds],
    [ZnodePath.topics],
    ['/config'],
    [ZnodePath.topicConfigs],
    [ZnodePath.brokerConfigs],
    [ZnodePath.configChanges],
    ['/admin'],
    [ZnodePath.deleteTopics],
  ];
  return znodes.map(([path, data = '']) => ({ type: 'create', path, data }));
}

export function encodeLayoutVersion(version: number): string {
  return JSON.stringify({ version });
}

export function decodeLayoutVersion(data: Buffer): number | undefined {
  const { version } = parseFields(data);
  return isInteger(version) ? version : undefined;
}

export function decodeClusterId(data: Buffer): string | undefined {
  const { id } = parseFields(data);
  return typeof id === 'string' ? id : undefined;
}

export function encodeWriteId(writeId: string): string {
  return JSON.stringify({ version: 1, write_id: writeId });
}

export function encodeProducerIdBlock(brokerId: number, firstId: number, lastId: number): string {
  return JSON.stringify({
    version: 1,
    broker: brokerId,
    block_start: String(firstId),
    block_end: String(lastId),
  });
}

/** The last id handed out: -1 before the first block, undefined if the znode is damaged. */
export function decodeLastProducerId(data: Buffer): number | undefined {
  const lastId = data.length === 0 ? -1 : Number(parseFields(data).block_end);
  return isInteger(lastId) ? lastId : undefined;
}
