import { hasErrorCode, ZnodePath } from '@odradek/zookeeper';
import { findInLog, formatIds, stateOf, until } from '../observe.ts';
import type { Show } from '../show.ts';
import { PROBE_TOPIC, SHORT_SESSION, SHORT_SESSION_MS, startStage } from '../stage.ts';

export async function play(show: Show): Promise<void> {
  show.say(`A controller sleeps past its ${SHORT_SESSION_MS / 1000} s ZooKeeper session, then wakes.`, '');
  const { cluster, stage } = await startStage(show, { overrides: SHORT_SESSION });
  const original = await stage.controller();
  const zombie = cluster.broker(original.brokerId);
  const partition = await stage.probeLedBy(zombie.id);
  const connection = await stage.connectTo(zombie);

  await zombie.pause();
  show.say(`Paused broker ${zombie.id}, the controller at epoch ${original.controllerEpoch}.`);
  const successor = await stage.successorOf(original);
  await cluster.waitUntilHealthy();
  show.say(
    `Its session has expired: /brokers/ids is ${formatIds(await stage.brokerIds())}.`,
    `Broker ${successor.brokerId} is the controller at epoch ${successor.controllerEpoch}.`,
  );
  await stage.progress();

  // The check with which every write of the old controller begins. Alone, it changes nothing.
  const fence = {
    type: 'check',
    path: ZnodePath.controllerEpoch,
    version: original.epochZnodeVersion,
  } as const;
  const isFenced = await stage.zookeeper.multi([fence]).then(
    () => false,
    (error: unknown) => hasErrorCode(error, 'BAD_VERSION'),
  );
  show.claim(
    isFenced,
    `ZooKeeper refuses a transaction that is conditional on epoch ${original.controllerEpoch}.`,
  );

  const answer = stage.writeOnce(connection, partition);
  await zombie.resume();
  show.say(
    '',
    `Sent broker ${zombie.id} a write for ${PROBE_TOPIC}-${partition}, which it used to lead, and woke it.`,
  );
  const outcome = await answer;
  show.claim(outcome !== 'NONE', `It does not acknowledge the write: ${outcome}.`);
  show.say(
    `Its log: "${await until('the zombie to notice', () => findInLog(zombie, /This broker has left[^"\n]*/))}"`,
  );

  await cluster.waitUntilHealthy();
  const { metadataCache, control } = await stateOf(zombie);
  show.claim(
    metadataCache.controllerEpoch > original.controllerEpoch &&
      control.controller?.controllerEpoch !== original.controllerEpoch,
    `It is the controller no more: its cache names broker ${metadataCache.controllerId}, at epoch ${metadataCache.controllerEpoch}.`,
  );
  show.claim(
    (control.brokerEpoch ?? 0) > original.brokerEpoch,
    `It has registered anew: its broker epoch went from ${original.brokerEpoch} to ${String(control.brokerEpoch)}.`,
  );
  await stage.verify();
}
