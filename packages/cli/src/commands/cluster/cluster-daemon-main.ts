// The process that `odradek up --detach` leaves behind.
import { once } from 'node:events';
import { toFailure } from '@odradek/cluster';
import type { DaemonReply } from './detach.ts';
import { hostCluster, type HostRequest } from './host-cluster.ts';

const giveUp = (): never => process.exit(1);

function reply(message: DaemonReply): void {
  process.off('disconnect', giveUp);
  if (process.connected) process.send?.(message, () => process.disconnect());
}

// A start that the user interrupts must not go on unseen.
process.on('disconnect', giveUp);
const [request] = (await once(process, 'message')) as [HostRequest];
try {
  await hostCluster(request, reply, () => undefined);
} catch (error) {
  reply({ failure: toFailure(error) });
}
