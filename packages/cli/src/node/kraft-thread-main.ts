import { binding, createNodeThreadPlatform, nodeDisk, nodeParentThread } from '@odradek/platform';
import { ThreadRpc } from '@odradek/rpc';
import { EmbeddedZooKeeper } from '@odradek/zookeeper-embedded';
import { StartZooKeeper } from './zookeeper-messages.ts';

const { port, logger } = nodeParentThread();
const platform = { ...createNodeThreadPlatform(logger), disk: nodeDisk };

new ThreadRpc(platform, port).handle(StartZooKeeper, async ({ bind, directory }) => {
  const onWarning = (message: string): void => platform.logger.warn(message);
  const server = await binding('the controller listener', bind, (address) =>
    EmbeddedZooKeeper.start(platform, { ...address, directory, onWarning }),
  );
  void server.failure.then((error) => {
    throw error;
  });
  return server.address;
});
