import { expect, it, vi } from 'vitest';
import { MetadataReceiver } from './metadata-receiver.ts';

const state = {
  controllerId: 1,
  controllerEpoch: 3,
  brokers: [],
  brokerConfigs: {},
  acls: [],
  entities: [],
  topics: [],
};
const snapshot = (version: number) => ({ kind: 'snapshot', version, ...state });
const delta = (baseVersion: number) => ({
  kind: 'delta',
  baseVersion,
  version: baseVersion + 1,
  deletedTopicIds: [],
  ...state,
});

it('hands on only pushes that are for this registration, from this controller, and in sequence', async () => {
  const main = { request: vi.fn(async () => ({ offline: [], missing: [], damaged: [] })), notify: vi.fn() };
  const receiver = new MetadataReceiver(main, () => undefined);
  const push = async (update, { controllerEpoch = 3, brokerEpoch = 50 } = {}) =>
    (await receiver.receive({ controllerEpoch, brokerEpoch, update }, main)).outcome;
  receiver.onRegistered(50);

  expect(await push(delta(9))).toBe('needs-snapshot');
  expect(await push(snapshot(10), { brokerEpoch: 49 })).toBe('stale-broker-epoch');
  expect(await push(snapshot(10))).toBe('applied');
  expect(await push(delta(10), { controllerEpoch: 2 })).toBe('stale-controller-epoch');
  expect(await push(snapshot(9))).toBe('stale-controller-epoch');
  expect(await push(delta(11))).toBe('needs-snapshot');
  expect(await push(delta(10))).toBe('applied');

  receiver.fence();
  expect(await push(delta(11))).toBe('stale-broker-epoch');
  receiver.onRegistered(60);
  expect(await push(delta(11), { brokerEpoch: 60 })).toBe('needs-snapshot');
  expect(main.request).toHaveBeenCalledTimes(2);
});
