import { startZooKeeper } from '../../../packages/cluster/src/zookeeper/index.ts';

process.on('disconnect', () => process.exit());
const { connectString } = await startZooKeeper(JSON.parse(process.argv[2]));
process.send?.({ connectString });
