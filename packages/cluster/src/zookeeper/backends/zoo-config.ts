import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const CONFIG_FILE = 'zoo.cfg';
export const LOG_FILE = 'zookeeper.log';

/** For a quick start and a small footprint. */
export const JVM_FLAGS = [
  '-Xms32m',
  '-Xmx512m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:-UsePerfData',
];

/** `dataDir` is as ZooKeeper will see it. */
export function writeZooConfig(
  directory: string,
  settings: { dataDir: string; clientPortAddress: string; clientPort: number },
): void {
  const properties = {
    ...settings,
    // Sessions expire on a tick, and would otherwise be held to between 2 and 20 ticks.
    tickTime: 100,
    maxSessionTimeout: 600_000,
    maxClientCnxns: 0,
    'admin.enableServer': false,
    'autopurge.purgeInterval': 1,
    // In kilobytes. The default reserves 64 MB at every start.
    preAllocSize: 1024,
  };
  const lines = Object.entries(properties).map(([key, value]) => `${key}=${value}\n`);
  writeFileSync(join(directory, CONFIG_FILE), lines.join(''));
}
