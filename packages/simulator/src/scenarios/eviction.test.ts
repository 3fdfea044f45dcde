// The hazards of seeing a crash at once, and of coming back from one.
import { ErrorCode } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { findFolder } from '../checkers/segment-files.ts';
import { SESSION_TIMEOUT_MS } from '../simulated-cluster.ts';
import { scenario, TOPIC } from '../test-support/stage.ts';
import { BrokerMachine } from '../world/broker-machine.ts';
import type { FileNode } from '../world/file-tree.ts';

const AT_ONCE_MS = 50;
/** The last ping may have come a third of the timeout before the death. */
const EARLIEST_EXPIRY_MS = SESSION_TIMEOUT_MS / 2;

test(
  'a crashed leader is replaced at once',
  scenario(async (stage, { a, b }) => {
    a.crash();
    expect(await stage.until(() => stage.state.leader === b.brokerId)).toBeLessThan(AT_ONCE_MS);
  }),
);

test(
  'a crashed controller is replaced at once, and its registration goes too',
  scenario(async (stage, { controller }) => {
    controller.crash();
    expect(await stage.until(() => stage.hasLogged(/^Took over/))).toBeLessThan(AT_ONCE_MS);
    expect(stage.epochOf(controller)).toBeUndefined();
  }),
);

test(
  'a silent death waits for the session timeout',
  scenario(async (stage, { a, b }) => {
    a.losePower();
    expect(await stage.until(() => stage.state.leader === b.brokerId)).toBeGreaterThan(EARLIEST_EXPIRY_MS);
  }),
);

test(
  'with eviction off, a crash waits for the session timeout',
  scenario(
    async (stage, { a, b }) => {
      a.crash();
      expect(await stage.until(() => stage.state.leader === b.brokerId)).toBeGreaterThan(EARLIEST_EXPIRY_MS);
    },
    { overrides: { 'failover.mode': 'session-timeout' } },
  ),
);

test(
  'a reset connection evicts nobody',
  scenario(async (stage, { a, controller }) => {
    stage.cluster.world.network.resetConnections(controller.host, a.host);
    stage.cluster.world.network.resetConnections(a.host, controller.host);
    await stage.cluster.sleep(1000);
    expect(stage.hasLogged(/^Evicted/)).toBe(false);
  }),
);

test(
  'an eviction that arrives late spares the next registration',
  scenario(async (stage, { a, controller }) => {
    // The controller's reads find the old registration, and its delete finds the new one.
    stage.delay('zookeeper', controller, 300);
    a.crash();
    await stage.cluster.sleep(20);
    a.start();
    await stage.until(() => stage.hasLogged(/^Registered/, a));
    const epoch = stage.epochOf(a);
    await stage.cluster.sleep(1000);
    expect(stage.epochOf(a)).toBe(epoch);
  }),
);

test(
  'a leader that is wrongly evicted and does not know acknowledges no acks=all write',
  scenario(async (stage, { a, b, controller }) => {
    stage.cutOneWay('zookeeper', a);
    stage.cut(a, [controller]);
    stage.cluster.world.zookeeper.writeByHand({ type: 'remove', path: `/brokers/ids/${a.brokerId}` });
    await stage.until(() => stage.state.leader === b.brokerId);
    expect(await stage.writeAt(a, 1)).toBe(ErrorCode.NONE);
    expect(await stage.writeAt(a, -1)).not.toBe(ErrorCode.NONE);
  }),
);

test(
  'a broker with neither a session nor leases leads nothing and answers no Metadata',
  scenario(async (stage, { a }) => {
    stage.isolate(a);
    await stage.until(() => stage.hasLogged(/has lapsed/, a));
    const answers = [
      stage.writeAt(a, 1),
      stage
        .clientOf(a)
        .metadata([TOPIC])
        .then(({ topics }) => topics[0]?.errorCode),
    ];
    for (const answer of answers) expect(await answer.catch(() => 'no answer')).not.toBe(ErrorCode.NONE);
  }),
);

test(
  'a broker that the controller has never reached is neither evicted nor elected',
  scenario(
    async (stage, { a, controller }) => {
      await a.stop();
      stage.cut(a, [controller]);
      a.start();
      await stage.until(() => stage.hasLogged(/has joined/));
      const epoch = stage.epochOf(a);
      await stage.cluster.sleep(3 * SESSION_TIMEOUT_MS);
      expect([stage.epochOf(a), stage.state.leader]).toEqual([epoch, -1]);
    },
    { replicationFactor: 1 },
  ),
);

test(
  'a controller that reaches no other broker resigns',
  scenario(
    async (stage, { a, b, c, controller }) => {
      stage.cut(controller, [a, b, c]);
      await stage.until(() => stage.hasLogged(/^Took over/));
      expect(stage.hasLogged(/^Resigning.*reaches no other broker/, controller)).toBe(true);
      expect(stage.cluster.controller).not.toBe(controller);
    },
    { overrides: { 'failover.mode': 'session-timeout' } },
  ),
);

test(
  'a restarted broker replaces its own dead registration without waiting',
  scenario(
    async (stage, { a }) => {
      a.crash();
      a.start();
      expect(await stage.until(() => a.broker?.isReady)).toBeLessThan(EARLIEST_EXPIRY_MS);
    },
    { overrides: { 'failover.mode': 'session-timeout' } },
  ),
);

test(
  'with other directories it waits, though the old endpoint is dead',
  scenario(
    async (stage, { a }) => {
      a.crash();
      a.wipe('/logs-0');
      a.start();
      expect(await stage.until(() => a.broker?.isReady)).toBeGreaterThan(EARLIEST_EXPIRY_MS);
    },
    { overrides: { 'failover.mode': 'session-timeout' } },
  ),
);

test(
  'a second broker with the id of a live one is refused',
  scenario(async (stage, { a }) => {
    const twin = new BrokerMachine(stage.cluster.world, 9, 1, { 'broker.id': String(a.brokerId) });
    const refusal = new Promise<Error>((resolve) => (twin.onExit = resolve));
    twin.start();
    expect((await refusal).message).toMatch(/is in use by another broker/);
    expect(stage.hasLogged(/will rejoin/)).toBe(false);
  }),
);

test(
  'the last leader, back without its tail, does not lead: the greatest log does',
  scenario(async (stage, { a, b, c }) => {
    await stage.write(3);
    for (const machine of [c, b, a]) {
      machine.crash();
      await stage.until(() => !stage.state.isr.includes(machine.brokerId));
    }
    const segment = `${findFolder(a.files, '/logs-0', stage.state.topicId, 0)}/00000000000000000000.log`;
    (a.files.find(segment) as FileNode).change({ sizeBytes: 100 }, 0);
    a.start();
    await stage.until(() => a.broker?.isReady);
    await stage.cluster.sleep(1000);
    expect(stage.state).toMatchObject({ leader: -1, lastKnownMembers: [a.brokerId] });
    b.start();
    await stage.until(() => stage.state.leader >= 0);
    expect(stage.state.leader).toBe(b.brokerId);
  }),
);

test(
  'it goes on waiting when a restart of ZooKeeper renews the old session',
  scenario(
    async (stage, { a }) => {
      a.crash();
      a.wipe('/logs-0');
      a.start();
      for (let count = 0; count < 4; count++) {
        await stage.cluster.sleep(EARLIEST_EXPIRY_MS + 100);
        stage.cluster.world.zookeeper.start();
      }
      await stage.until(() => a.broker?.isReady);
      expect(stage.hasLogged(/The process exits/)).toBe(false);
    },
    { overrides: { 'failover.mode': 'session-timeout' } },
  ),
);
