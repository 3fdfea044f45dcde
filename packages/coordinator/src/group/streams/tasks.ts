// A task is to a subtopology what a partition is to a topic, so sets of tasks are kept as assignments are.
import {
  type Assignment,
  byTopic,
  haveSameKeys,
  type Holdings,
  listHoldings,
  type PartitionKey,
  partitionKey,
  restoreHoldings,
  toAssignment,
} from '../epochs/assignment.ts';
import type { StoredProgress, StoredTasks } from './records.ts';

export type TaskKey = PartitionKey;
export const taskKey: (subtopologyId: string, partition: number) => TaskKey = partitionKey;

/** An active task processes records. A standby only keeps a copy of its state. Like Kafka, this assigns no warm-ups. */
export interface Tasks {
  readonly active: Assignment;
  readonly standby: Assignment;
}

export interface HeldTasks {
  readonly active: Holdings;
  readonly standby: Assignment;
}

export type TaskIds = StoredTasks['activeTasks'];

export const NO_TASKS: Tasks = { active: new Set(), standby: new Set() };
export const NONE_HELD: HeldTasks = { active: new Map(), standby: new Set() };

export function toTaskKeys(tasks: TaskIds): Assignment {
  return toAssignment(tasks.map(asTopic));
}

export function toTasks({ activeTasks, standbyTasks }: Omit<StoredTasks, 'warmupTasks'>): Tasks {
  return { active: toTaskKeys(activeTasks), standby: toTaskKeys(standbyTasks) };
}

export function areSameTasks(left: Tasks | HeldTasks, right: Tasks | HeldTasks): boolean {
  return haveSameKeys(left.active, right.active) && haveSameKeys(left.standby, right.standby);
}

export function listTaskKeys(keys: Iterable<TaskKey>): TaskIds {
  return byTopic([...keys].sort()).map(asSubtopology);
}

export function listTasks({ active, standby }: Tasks | HeldTasks): StoredTasks {
  return { activeTasks: listTaskKeys(active.keys()), standbyTasks: listTaskKeys(standby), warmupTasks: [] };
}

export function listHeld(holdings: Holdings): StoredProgress['activeTasks'] {
  return listHoldings(holdings).map(asSubtopology);
}

export function restoreHeld(tasks: StoredProgress['activeTasks'], memberEpoch: number): Holdings {
  return restoreHoldings(tasks.map(asTopic), memberEpoch);
}

function asTopic<Each extends { subtopologyId: string }>(each: Each): Each & { topicId: string } {
  return { ...each, topicId: each.subtopologyId };
}

function asSubtopology<Each extends { topicId: string }>({
  topicId,
  ...rest
}: Each): Omit<Each, 'topicId'> & { subtopologyId: string } {
  return { subtopologyId: topicId, ...rest };
}
