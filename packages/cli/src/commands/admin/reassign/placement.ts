import { UserError } from '@odradek/platform';
import type { Target } from './plan.ts';

export interface Candidate {
  readonly id: number;
  readonly rack: string | null;
}

/**
 * Spreads replicas and leaders evenly over `brokers`, on as many racks as it can. Where that leaves a choice,
 * a replica stays where it is, since each move copies a whole log.
 */
export function placeReplicas(
  current: readonly Target[],
  brokers: readonly Candidate[],
  replicationFactor?: number,
): Target[] {
  const loads = brokers.map((broker) => ({ ...broker, replicas: 0, leaders: 0 }));
  return current.map(({ topic, partition, replicas: before }) => {
    const count = replicationFactor ?? before.length;
    if (count > brokers.length) {
      throw new UserError(
        `Topic ${topic} needs ${count} brokers for its replicas, and --broker-list has ${brokers.length}`,
      );
    }
    const seniority = ({ id }: Candidate): number =>
      before.includes(id) ? before.indexOf(id) : before.length;
    const chosen: typeof loads = [];
    while (chosen.length < count) {
      const inRack = ({ rack }: Candidate): number =>
        chosen.filter((other) => rack !== null && other.rack === rack).length;
      const best = loads
        .filter((load) => !chosen.includes(load))
        .sort((a, b) => inRack(a) - inRack(b) || a.replicas - b.replicas || seniority(a) - seniority(b));
      chosen.push(...best.slice(0, 1));
    }
    chosen.sort((a, b) => a.leaders - b.leaders || seniority(a) - seniority(b));
    for (const [index, load] of chosen.entries()) {
      load.replicas++;
      if (index === 0) load.leaders++;
    }
    return { topic, partition, replicas: chosen.map(({ id }) => id) };
  });
}
