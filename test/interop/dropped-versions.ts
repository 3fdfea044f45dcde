import * as protocol from '@odradek/protocol';

/** The first version that Kafka 4 serves, for each API whose earlier ones are compared with Kafka 3.9 instead. */
export const FIRST_IN_KAFKA_4 = new Map<protocol.Api, number>([
  [protocol.ListOffsetsApi, 1],
  [protocol.OffsetCommitApi, 2],
  [protocol.OffsetFetchApi, 1],
  [protocol.CreateTopicsApi, 2],
  [protocol.DeleteTopicsApi, 1],
  [protocol.OffsetForLeaderEpochApi, 2],
  [protocol.WriteTxnMarkersApi, 1],
  [protocol.DescribeAclsApi, 1],
  [protocol.CreateAclsApi, 1],
  [protocol.DeleteAclsApi, 1],
  [protocol.DescribeConfigsApi, 1],
  [protocol.AlterReplicaLogDirsApi, 1],
  [protocol.DescribeLogDirsApi, 1],
]);

export const firstInKafka4 = (api: protocol.Api) => FIRST_IN_KAFKA_4.get(api) ?? api.minVersion;
