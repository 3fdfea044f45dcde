import { ElectionType, ElectLeadersApi, FindCoordinatorApi } from '@odradek/protocol';
import { type ProbeGroup, pauseAfterKill } from '../clients/pause-probe.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';

/** Enough names for every partition of the offsets topic to have one. */
const GROUP_NAMES = 30;

export const classicCoordinatorKill = defineScenario({
  name: 'coordinator-kill',
  phase: 'restarts',
  systems: AT_DEFAULTS,
  optionalSystems: OLDER_KAFKA,
  figures: {
    pause: { title: "A group's pause after kill -9 of its coordinator", unit: 'ms', ratio: { atMost: 0.25 } },
  },
  run: async (stage, report) => report('pause', await groupPause(stage, 'classic')),
});

export const consumerCoordinatorKill = defineScenario({
  name: 'coordinator-kill-848',
  phase: 'restarts',
  systems: AT_DEFAULTS,
  figures: {
    pause: {
      title: "A group's pause after kill -9 of its coordinator (KIP-848)",
      unit: 'ms',
      ratio: { atMost: 0.25 },
    },
  },
  run: async (stage, report) => report('pause', await groupPause(stage, 'consumer')),
});

async function groupPause(stage: Stage, protocol: ProbeGroup['protocol']): Promise<number> {
  // A broker that an earlier scenario restarted coordinates nothing until it leads again.
  await stage.admin(ElectLeadersApi, { electionType: ElectionType.PREFERRED, topicPartitions: null });
  // The victim neither is the controller nor leads the topic, so that only the coordinator has to move.
  const victim = await stage.plainBroker();
  const topic = stage.newName('consumed');
  await stage.createTopic(topic, [stage.replicasLedBy(await stage.controller())]);
  const id = await stage.until(
    `a group on broker ${victim.id}`,
    async () => {
      const { coordinators } = await stage.client.sendToAny(FindCoordinatorApi, {
        coordinatorKeys: Array.from({ length: GROUP_NAMES }, () => stage.newName('group')),
      });
      return coordinators.find(({ nodeId }) => nodeId === victim.id)?.key;
    },
    100,
  );
  await stage.heal();
  return pauseAfterKill(stage, victim, topic, { id, protocol });
}
