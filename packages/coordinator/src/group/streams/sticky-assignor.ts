// Kafka's `sticky` assignor. Moving a task means rebuilding its state, so tasks stay put as far as balance allows.
import type { TaskKey, Tasks } from './tasks.ts';

export interface Task {
  readonly key: TaskKey;
  readonly partition: number;
  readonly isStateful: boolean;
}

export interface Candidate {
  readonly id: string;
  readonly processId: string;
  readonly active: Iterable<TaskKey>;
  readonly standby: Iterable<TaskKey>;
  /** How much state it has reported of each task, as a sum of changelog offsets. */
  readonly offsets: ReadonlyMap<TaskKey, number>;
}

interface Process {
  memberCount: number;
  /** In either role. Its threads share a state directory, so it never has a task twice. */
  readonly tasks: Set<TaskKey>;
}

interface Worker {
  readonly candidate: Candidate;
  readonly process: Process;
  readonly target: { readonly active: Set<TaskKey>; readonly standby: Set<TaskKey> };
}

/** Takes the tasks in the order of their subtopologies. */
export function assignTasks(
  candidates: readonly Candidate[],
  tasks: readonly Task[],
  standbyReplicas: number,
): Map<string, Tasks> {
  const processes = new Map<string, Process>();
  const workers = candidates.map((candidate): Worker => {
    const process = processes.get(candidate.processId) ?? { memberCount: 0, tasks: new Set() };
    processes.set(candidate.processId, process);
    process.memberCount += 1;
    return { candidate, process, target: { active: new Set(), standby: new Set() } };
  });
  const owners = holdersOf(workers, ({ active }) => active);
  const copies = copiesOf(workers);
  place(workers, 'active', tasks, [owners, copies]);
  const replicas = Math.min(standbyReplicas, processes.size - 1);
  const standbys = tasks
    .filter(({ isStateful }) => isStateful)
    .flatMap((task) => Array.from({ length: replicas }, () => task));
  place(workers, 'standby', standbys, [owners, copies]);
  return new Map(workers.map(({ candidate, target }) => [candidate.id, target]));
}

/** Each task goes to a member that is preferred for it and short of its share, or else to whoever has the least. */
function place(
  workers: readonly Worker[],
  role: keyof Tasks,
  tasks: readonly Task[],
  preferences: readonly ReadonlyMap<TaskKey, readonly Worker[]>[],
): void {
  const total = workers.reduce((sum, worker) => sum + loadOf(worker), tasks.length);
  const share = Math.floor(total / workers.length);
  let spare = (total % workers.length) - workers.filter((worker) => loadOf(worker) > share).length;
  const hasRoom = (worker: Worker): boolean => loadOf(worker) < share + Number(spare > 0);
  const give = (worker: Worker | undefined, key: TaskKey): boolean => {
    if (!worker) return false;
    worker.target[role].add(key);
    worker.process.tasks.add(key);
    if (loadOf(worker) === share + 1) spare -= 1;
    return true;
  };
  // A member with too many keeps its lowest partitions, and thus a part of each subtopology.
  let left = [...tasks.entries()].sort(([, a], [, b]) => a.partition - b.partition);
  for (const preferred of preferences) {
    left = left.filter(
      ([, { key }]) =>
        !give(
          preferred.get(key)?.find((each) => mayTake(each, key) && hasRoom(each)),
          key,
        ),
    );
  }
  for (const [, { key }] of left.sort(([a], [b]) => a - b)) give(leastLoaded(workers, key), key);
}

function leastLoaded(workers: readonly Worker[], key: TaskKey): Worker | undefined {
  let least: Worker | undefined;
  for (const worker of workers) {
    const order = least ? loadOf(worker) - loadOf(least) || processLoadOf(worker) - processLoadOf(least) : -1;
    if (order < 0 && mayTake(worker, key)) least = worker;
  }
  return least;
}

/** Who has a copy of each task's state: its standbys, and then those with leftovers on disk, the fullest first. */
function copiesOf(workers: readonly Worker[]): Map<TaskKey, Worker[]> {
  const standbys = holdersOf(workers, ({ standby }) => standby);
  const copies = holdersOf(workers, ({ standby, offsets }) => new Set([...standby, ...offsets.keys()]));
  for (const [key, holders] of copies) {
    const isStandby = (worker: Worker): number => Number(standbys.get(key)?.includes(worker) ?? false);
    const offsetOf = ({ candidate }: Worker): number => candidate.offsets.get(key) ?? 0;
    holders.sort((a, b) => isStandby(b) - isStandby(a) || offsetOf(b) - offsetOf(a));
  }
  return copies;
}

function holdersOf(
  workers: readonly Worker[],
  keysOf: (candidate: Candidate) => Iterable<TaskKey>,
): Map<TaskKey, Worker[]> {
  const holders = new Map<TaskKey, Worker[]>();
  for (const worker of workers) {
    for (const key of keysOf(worker.candidate)) {
      const known = holders.get(key) ?? [];
      holders.set(key, known);
      known.push(worker);
    }
  }
  return holders;
}

const mayTake = ({ process }: Worker, key: TaskKey): boolean => !process.tasks.has(key);
const loadOf = ({ target }: Worker): number => target.active.size + target.standby.size;
const processLoadOf = ({ process }: Worker): number => process.tasks.size / process.memberCount;
