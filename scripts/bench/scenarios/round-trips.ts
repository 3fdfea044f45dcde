// One client that waits for each step before the next.
import { franzGo } from '../clients/franz-go.ts';
import { clientRun, cold, costOf, warm, type Workload } from '../workload.ts';

const oneAtATime: Workload = {
  name: 'one-at-a-time',
  title: 'One record at a time',
  atLeast: 2,
  steps: { name: 'records', firstCount: 300 },
  measure: clientRun(franzGo('one-at-a-time'), { partitions: 1 }),
};

const transactions: Workload = {
  name: 'transactions',
  title: 'Transactions over three partitions',
  atLeast: 2,
  steps: { name: 'transactions', firstCount: 30 },
  // A record and a marker in each partition.
  measure: clientRun(franzGo('transact', { spreadOver: 3 }), { partitions: 3, offsetsEach: 6 }),
};

const commits: Workload = {
  name: 'commits',
  title: 'Offset commits',
  atLeast: 2,
  steps: { name: 'commits', firstCount: 300 },
  measure: clientRun(franzGo('commit'), { partitions: 1, offsetsEach: 0 }),
};

const cycle: Workload = {
  name: 'cycle',
  title: "A test's cycle: create, write, read in a new group, delete",
  steps: { name: 'cycles', firstCount: 1 },
  otherSystems: ['odradek-embedded', 'kfake'],
  measure: (stage, count) =>
    costOf(stage, count, () => franzGo('cycle')(stage, { topic: stage.newName('cycle'), count })),
};

export const coldCycle = cold(cycle);
export const coldOneAtATime = cold(oneAtATime);
export const roundTrips = [
  oneAtATime,
  transactions,
  commits,
  { ...cycle, otherSystems: ['kfake' as const] },
].map(warm);
