import { expect, it } from 'vitest';
import * as layout from './index.ts';

const stat = { czxid: 77, mzxid: 77, version: 4, ephemeralOwner: '0x1', numChildren: 0 };
const znode = (text: string) => ({ data: Buffer.from(text), stat });
const address = { host: 'b1', port: 7000 };

it("writes a registration in Kafka's fields, with ours beside them", () => {
  const registration = {
    id: 1,
    rack: 'east',
    listeners: [
      { name: 'SECURE', securityProtocol: 'SSL', host: '::1', port: 9093 },
      { name: 'INTERNAL', securityProtocol: 'PLAINTEXT', host: 'b1', port: 9092 },
    ],
    incarnationId: 'life',
    controlEndpoint: address,
    replicationEndpoint: address,
    httpEndpoint: null,
    defaultMinInsyncReplicas: 2,
    directoryIds: ['disk'],
    stoppedCleanly: true,
    sessionTimeoutMs: 6000,
    generation: 3,
  } as const;
  const text = layout.encodeBrokerRegistration(registration, 1234);
  expect(JSON.parse(text)).toEqual({
    version: 5,
    host: 'b1',
    port: 9092,
    endpoints: ['SECURE://[::1]:9093', 'INTERNAL://b1:9092'],
    listener_security_protocol_map: { SECURE: 'SSL', INTERNAL: 'PLAINTEXT' },
    jmx_port: -1,
    timestamp: '1234',
    features: {},
    rack: 'east',
    odradek: expect.any(Object),
  });
  expect(layout.decodeBrokerRegistration(1, znode(text))).toEqual({
    ...registration,
    epoch: 77,
    sessionId: '0x1',
  });
});

it('reads and writes layout version 1 of an assignment and a partition state', () => {
  const assignment =
    '{"partitions":{"0":[1,2],"1":[3,1,2]},"topic_id":"AAAAAAAAAAAAAAAAAAAAAQ","adding_replicas":{"1":[3]},"removing_replicas":{"1":[2]},"version":3}';
  const topic = layout.decodeTopicAssignment(Buffer.from(assignment));
  expect(topic.partitions[1]).toEqual({ replicas: [3, 1, 2], addingReplicas: [3], removingReplicas: [2] });
  expect(layout.encodeTopicAssignment({ id: topic.id, partitions: topic.partitions })).toBe(assignment);

  const text =
    '{"controller_epoch":2,"leader":1,"version":1,"leader_epoch":6,"isr":[1],"origin_version":9,"elr":[2],"last_known":[3],"offline":[2]}';
  const state = layout.decodeLeaderAndIsr(znode(text));
  expect(state).toMatchObject({
    partitionEpoch: 4,
    eligibleLeaders: [2],
    lastKnownMembers: [3],
    offlineReplicas: [2],
  });
  const rewritten = layout.encodeLeaderAndIsr({ ...state, partitionEpoch: 7 });
  expect(rewritten).toBe(text.replace('"isr"', '"partition_epoch":7,"isr"'));
  expect(layout.decodeLeaderAndIsr(znode(rewritten)).partitionEpoch).toBe(7);
});

it.each(['junk', 'null', '[]', '{"partitions":[null],"config":{"a":1},"entity_path":"topics/../x"}'])(
  'finds nothing in %s',
  (text) => {
    const decoders = [
      layout.decodeConfig,
      layout.decodeConfigChange,
      layout.decodeControllerClaim,
      layout.decodeLastProducerId,
      layout.decodeLiveBrokers,
      layout.decodePreferredElection,
      layout.decodeReassignments,
      layout.decodeTopicAssignment,
    ];
    for (const decode of decoders) expect(decode(Buffer.from(text)), decode.name).toBeUndefined();
    expect(layout.decodeLeaderAndIsr(znode(text))).toBeUndefined();
    expect(layout.decodeBrokerRegistration(1, znode(text))).toBeUndefined();
  },
);
