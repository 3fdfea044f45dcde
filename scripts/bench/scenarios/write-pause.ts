import { pauseAfterKill } from '../clients/pause-probe.ts';
import type { BenchBroker } from '../cluster.ts';
import { defineScenario, type Scenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { AT_DEFAULTS, AT_EQUAL_TIMEOUTS, OLDER_KAFKA } from '../systems.ts';

function writePause(
  name: string,
  whom: string,
  atMost: number,
  choose: (stage: Stage) => Promise<BenchBroker>,
): Scenario {
  return defineScenario({
    name,
    phase: 'restarts',
    systems: AT_DEFAULTS,
    optionalSystems: [...OLDER_KAFKA, ...AT_EQUAL_TIMEOUTS],
    figures: {
      pause: { title: `Pause in writes after kill -9 of ${whom}`, unit: 'ms', ratio: { atMost } },
    },
    async run(stage, report) {
      const victim = await choose(stage);
      const topic = stage.newName(name);
      await stage.createTopic(topic, [stage.replicasLedBy(victim)]);
      report('pause', await pauseAfterKill(stage, victim, topic));
    },
  });
}

export const leaderKill = writePause('leader-kill', 'a leader', 0.008, (stage) => stage.plainBroker());
export const controllerKill = writePause('controller-kill', 'a leader that is the controller', 0.1, (stage) =>
  stage.controller(),
);
