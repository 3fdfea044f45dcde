import { obtainBrokerId } from '@odradek/controller';
import type { Config } from '@odradek/metadata';
import { nodeDisk, silentLogger, type ThreadPlatform } from '@odradek/platform';
import { findStoredBrokerId } from '@odradek/storage';
import { createNodeZooKeeperConnector } from '@odradek/zookeeper';
import { LiveConfig } from '../config/live-config.ts';
import { clusterSettings } from '../config/settings.ts';
import { checkProperties, logDirectoriesOf } from '../config/static-config.ts';

const ID_KEYS = ['broker.id', 'node.id'];
const NOT_SET = ['', '-1'];

/** A broker that was given no id has the one in its log directories. If they are new, ZooKeeper gives it one. */
export async function withBrokerId(platform: ThreadPlatform, given: Config): Promise<Config> {
  const properties = Object.fromEntries(
    Object.entries(given).filter(([key, text]) => !ID_KEYS.includes(key) || !NOT_SET.includes(text.trim())),
  );
  if (ID_KEYS.some((key) => key in properties)) return properties;

  // A mistake in any other key should cost no id. Its warnings come when the broker opens.
  const checked = checkProperties({ ...properties, 'broker.id': '0' }, silentLogger);
  const config = new LiveConfig(checked, silentLogger).current;
  if (!config.get('broker.id.generation.enable')) return properties;
  const settings = clusterSettings(config, checked.zookeeperConnect);
  const id =
    findStoredBrokerId(nodeDisk, logDirectoriesOf(properties)) ??
    (await obtainBrokerId(
      platform,
      createNodeZooKeeperConnector(),
      settings,
      config.get('reserved.broker.max.id'),
    ));
  return { ...properties, 'broker.id': String(id) };
}
