// Neither a JVM nor a container notices that its owner has died. This process does: its channel closes.
import { once } from 'node:events';
import { dockerBackend } from '../backends/docker.ts';
import { localBackend } from '../backends/local.ts';
import { runHost } from './run-host.ts';

const signalled = ['SIGTERM', 'SIGINT', 'SIGHUP'].map((signal) => once(process, signal));
const released = process.connected
  ? Promise.race([once(process, 'disconnect'), ...signalled])
  : Promise.resolve();
await runHost(
  { released, report: (report) => new Promise((resolve) => process.send?.(report, () => resolve())) },
  (order) => (order.kind === 'docker' ? dockerBackend(order) : localBackend(order)),
);
process.exit();
