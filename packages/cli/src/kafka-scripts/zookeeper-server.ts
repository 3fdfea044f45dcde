// Testcontainers starts a ZooKeeper in the broker's container with this. It is the embedded one.
import { createNodeThreadPlatform, formatAddress, UserError } from '@odradek/platform';
import { readProperties } from '../commands/admin/common/command-config.ts';
import { hostZooKeeper } from '../node/hosted-zookeeper.ts';
import { bareScript } from './define.ts';

export const zookeeperServerStart = bareScript('zookeeper-server-start', 'Run the embedded ZooKeeper')
  .argument('<file>', 'a zookeeper.properties with dataDir and clientPort')
  .action(async (file) => {
    const properties = await readProperties(file);
    const [directory, port = '', host = '0.0.0.0'] = ['dataDir', 'clientPort', 'clientPortAddress'].map(
      (key) => properties.get(key)?.trim(),
    );
    if (!directory || !/^\d+$/.test(port) || Number(port) > 0xffff)
      throw new UserError(`${file} must set dataDir, and clientPort to a port`);
    // Each would be a lone node with data of its own, or let in whom the file keeps out.
    const unmet = [...properties.keys()].find((key) =>
      /^(server\.\d|authProvider|secureClientPort|requireClientAuth)/.test(key),
    );
    if (unmet)
      throw new UserError(
        `${file} sets ${unmet}, which takes a real ZooKeeper, such as the image zookeeper:3.9`,
      );

    // As a container's first process, it would ignore them.
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(0));
    const logging = { level: 'info', fields: {} } as const;
    const platform = createNodeThreadPlatform(logging);
    const address = await hostZooKeeper(platform, logging, { bind: { host, port: Number(port) }, directory });
    platform.logger.info(`The embedded ZooKeeper is serving at ${formatAddress(address)}`);
  });
