import { expect, it } from 'vitest';
import { FaultPlan, type LinkSelection } from './fault-plan.ts';

const IDS = [1, 2, 3];
const brokers = IDS.map((id) => ({ id, peerPorts: [id * 100], logDirectories: [`/logs-${id}`] }));

/** What each broker is told is cut, as `broker direction peer`. */
function cutsAfter(link: LinkSelection) {
  const plan = new FaultPlan();
  plan.changeLink(link, { isCut: true }, IDS);
  return brokers.flatMap((broker) =>
    Object.entries(plan.shareOf(broker, brokers).links).flatMap(([peer, { outgoing, incoming }]) => [
      ...(outgoing.isCut ? [`${broker.id} to ${peer}`] : []),
      ...(incoming.isCut ? [`${broker.id} from ${peer}`] : []),
    ]),
  );
}

it('tells both brokers of a one-way cut, since either may dial', () => {
  expect(cutsAfter({ from: 1, to: 2, oneWay: true })).toEqual(['1 to 200', '2 from 100']);
});

it('cuts both directions by default', () => {
  expect(cutsAfter({ from: 'zookeeper', to: 3 })).toEqual(['3 to zookeeper', '3 from zookeeper']);
});

it('takes "brokers" for all the others', () => {
  expect(cutsAfter({ from: 1, to: 'brokers', oneWay: true })).toEqual([
    '1 to 200',
    '1 to 300',
    '2 from 100',
    '3 from 100',
  ]);
});

it.each([
  { from: 1, to: 1 },
  { from: 'clients', to: 'zookeeper' },
] as const)('refuses the link from $from to $to', (link) => {
  expect(() => cutsAfter(link)).toThrow('There is no link');
});

it('keeps the latency of a link when it is cut', () => {
  const plan = new FaultPlan();
  plan.changeLink({ from: 1, to: 'clients' }, { latencyMs: 5 }, IDS);
  plan.changeLink({ from: 1, to: 'clients' }, { isCut: true }, IDS);
  expect(plan.shareOf(brokers[0], brokers).links.clients?.outgoing).toEqual({ isCut: true, latencyMs: 5 });
});

it('tells of a death only those that were cut off from the dead, also after healing', () => {
  const plan = new FaultPlan();
  plan.changeLink({ from: 1, to: 2 }, { isCut: true }, IDS);
  plan.changeLink({ from: 3, to: 1, oneWay: true }, { isCut: true }, IDS);
  plan.noteDeath(1, 5000);
  plan.healLinks();
  const told = brokers.map((broker) => plan.shareOf(broker, brokers).links[100]?.peerDiedAtMs);
  expect(told).toEqual([undefined, 5000, undefined]);
});

it('lists each faulty link once, and none that is healed', () => {
  const plan = new FaultPlan();
  plan.changeLink({ from: 2, to: 'brokers' }, { isCut: true }, IDS);
  plan.changeLink({ from: 2, to: 3 }, { isCut: false }, IDS);
  plan.changeLink({ from: 'clients', to: 1, oneWay: true }, { latencyMs: 5 }, IDS);
  expect(plan.faultyLinks).toEqual([
    { from: 1, to: 2, oneWay: false, isCut: true, latencyMs: 0 },
    { from: 'clients', to: 1, oneWay: true, isCut: false, latencyMs: 5 },
  ]);
});
