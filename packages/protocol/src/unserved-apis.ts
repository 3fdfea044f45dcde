/** By key, the APIs of Kafka's that its clients and tools may send, and that have no schema here. */
export const UNSERVED_API_NAMES: Readonly<Record<number, string>> = {
  38: 'CreateDelegationToken',
  39: 'RenewDelegationToken',
  40: 'ExpireDelegationToken',
  41: 'DescribeDelegationToken',
  55: 'DescribeQuorum',
  64: 'UnregisterBroker',
  71: 'GetTelemetrySubscriptions',
  72: 'PushTelemetry',
  80: 'AddRaftVoter',
  81: 'RemoveRaftVoter',
  93: 'StreamsGroupTopologyDescriptionUpdate',
};
