import { UserError } from '@odradek/platform';

export const META_FILE = 'meta.properties';
/** Covers every file in a log directory. An older reader would leave the checksums behind as it wrote. */
export const FORMAT_VERSION = 3;
const FORMAT_KEY = 'odradek.format.version';

export interface MetaProperties {
  readonly brokerId: number;
  readonly clusterId: string;
  readonly directoryId: string;
}

export function formatMetaProperties({ brokerId, clusterId, directoryId }: MetaProperties): string {
  return `version=0\nbroker.id=${brokerId}\ncluster.id=${clusterId}\ndirectory.id=${directoryId}\n${FORMAT_KEY}=${FORMAT_VERSION}\n`;
}

export interface StoredMetaProperties extends MetaProperties {
  readonly formatVersion: number;
}

export function parseMetaProperties(text: string, path: string): StoredMetaProperties {
  const properties = new Map(
    Array.from(text.matchAll(/^\s*([\w.]+)[ \t]*=[ \t]*(\S+)/gm), ([, key, value]) => [key, value]),
  );
  const version = properties.get(FORMAT_KEY);
  if (version === undefined && properties.has('version')) {
    throw new UserError(
      `${path} was not written by Odradek. Give the broker a directory of its own in log.dirs`,
    );
  }
  const formatVersion = Number(version);
  if (formatVersion > FORMAT_VERSION) {
    throw new UserError(
      `${path} has format version ${formatVersion}, and this release reads up to ${FORMAT_VERSION}. Upgrade Odradek`,
    );
  }
  const brokerId = Number(properties.get('broker.id'));
  const clusterId = properties.get('cluster.id');
  const directoryId = properties.get('directory.id');
  const isKnownVersion = Number.isInteger(formatVersion) && formatVersion >= 1;
  if (!isKnownVersion || !Number.isInteger(brokerId) || !clusterId || !directoryId) {
    throw new UserError(`${path} is damaged: it needs ${FORMAT_KEY}, broker.id, cluster.id and directory.id`);
  }
  return { brokerId, clusterId, directoryId, formatVersion };
}
