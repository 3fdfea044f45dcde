import { startControlThread } from '@odradek/broker';
import { nodeClock, nodeNetwork } from '@odradek/platform';
import { withFaultyNetwork } from '../faults/faulty-network.ts';
import { faultyConnector } from '../faults/faulty-zookeeper.ts';
import { SharedFaults } from './shared-faults.ts';

const faults = SharedFaults.joinInWorker();

startControlThread({
  wrapPlatform: (platform) => withFaultyNetwork(platform, faults),
  wrapConnector: (connector) =>
    faultyConnector(connector, { clock: nodeClock, network: nodeNetwork }, faults),
});
