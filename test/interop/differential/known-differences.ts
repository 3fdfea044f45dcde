import type { Difference } from './fields.ts';

export interface KnownDifference {
  /** The first cell of the row in docs/differences.md that gives the reason. */
  subject: string;
  step: RegExp;
  /** Matched against `PATH = VALUE`, with Odradek's value, so that only the intended answer is excused. */
  field: RegExp;
}

export const KNOWN_DIFFERENCES: KnownDifference[] = [
  {
    subject: 'Metadata for a topic that it creates',
    step: /^Metadata: topic to create$/,
    field: /^topics\[automatic\]\.(errorCode = NONE|topicId|partitions)/,
  },
  {
    subject: "A producer's first batch in a partition that was never written",
    step: /^Produce: first in a partition, not from zero$/,
    field: /errorCode = OUT_OF_ORDER_SEQUENCE_NUMBER|baseOffset = -1/,
  },
  { subject: 'Produce of a repeated batch', step: /^Produce: repeat/, field: /logAppendTimeMs = -1/ },
  {
    subject: 'Produce of a batch that cannot be inflated',
    step: /^Produce: not really gzip$/,
    field: /= INVALID_RECORD/,
  },
  {
    subject: 'Produce with an unknown codec',
    step: /^Produce: unknown codec$/,
    field: /= UNSUPPORTED_COMPRESSION_TYPE/,
  },
  {
    subject: 'Fields beside an error',
    step: /^Produce: (empty records|wrong checksum|batch cut short|two batches|too large|magic \d)$/,
    field: /logStartOffset = 0/,
  },
  {
    subject: 'Fields beside an error',
    step: /^Fetch: (.*unknown (partition|topic|id)|an error is repeated|(no rights|may describe|owns the group.*|denied what.*)(, topic)?)$/,
    field: /abortedTransactions = null/,
  },
  {
    subject: 'Fields beside an error',
    step: /^DescribeUserScramCredentials: (no rights|owns the group|may read|denied what)/,
    field:
      /^results\[(nobody\]\.(user|credentialInfos|errorCode = CLUSTER_AUTHORIZATION_FAILED)|""\].* = undefined)/,
  },
  {
    subject: 'Produce of a repeat from before the last five batches',
    step: /^Produce: repeat of the sixth last$/,
    field: /errorCode = DUPLICATE_SEQUENCE_NUMBER/,
  },
  {
    subject: 'Versions that Kafka 4 dropped',
    step: /^ApiVersions: served APIs and features$/,
    field: /\.minVersion = 0$/,
  },
  {
    subject: 'Defaults in DescribeConfigs 0',
    step: /^DescribeConfigs: of a (topic|broker), v0$/,
    field: /\[(segment\.ms|message\.max\.bytes|log\.retention\.hours)\]\.isDefault = true$/,
  },
  {
    subject: 'OffsetCommit 0 and OffsetFetch 0',
    step: /^OffsetFetch: a commit of the other version/,
    field: /committedOffset = [56]$|errorCode = NONE$/,
  },
  {
    subject: 'Produce 0 to 2',
    step: /^Produce: valid, v[012]$/,
    field:
      /errorCode = UNSUPPORTED_VERSION|^connection = undefined|^throttleTimeMs|^responses.*\.(name|topicId|index|baseOffset|log\w+|recordErrors|currentLeader\.\w+) =|^nodeEndpoints/,
  },
  {
    subject: 'InitProducerId while a transaction is open',
    step: /^InitProducerId: while a transaction is open$/,
    field: /^(errorCode = NONE|producerId = producer|producerEpoch = 2)/,
  },
  {
    subject: "InitProducerId from a fenced producer, amid its successor's transaction",
    step: /^InitProducerId: fenced, amid/,
    field: /^errorCode = PRODUCER_FENCED/,
  },
  {
    subject: 'OAUTHBEARER with a scheme other than Bearer',
    step: /^SaslAuthenticate: another scheme/,
    field:
      /^(errorCode = SASL_AUTHENTICATION_FAILED|authBytes = ""|challenge = null|sessionHours = 0|connection = undefined)$/,
  },
  {
    subject: 'WriteTxnMarkers to a broker with no replica',
    step: /^WriteTxnMarkers: broker with no replica$/,
    field: /errorCode = NOT_LEADER_OR_FOLLOWER/,
  },
  {
    subject: 'A partition or transactional id named twice',
    step: /^(AddPartitionsToTxn: one more, and one twice|DescribeTransactions: an id twice)/,
    field: /'\].* = undefined$/,
  },
  {
    subject: 'An ACL or a filter with a code that it cannot have',
    step: /^(Create|Describe|Delete)Acls: (unknown |any |matching pattern|permission from the future)/,
    field: /errorCode = INVALID_REQUEST|acls = \[\]|throttleTimeMs = 0|connection = undefined/,
  },
  {
    subject: 'An ACL that two filters of DeleteAcls match',
    step: /^DeleteAcls: overlapping filters$/,
    field: /^filterResults\[1\]\.acls = \[("0 {2}2 orders [^"]+",?){2}\]$/,
  },
  {
    subject: "Both of a user's SCRAM credentials in one request",
    step: /^AlterUserScramCredentials: two mechanisms at once$/,
    field: /errorCode = NONE/,
  },
  {
    subject: 'SCRAM for an unknown user',
    step: /^SaslAuthenticate: unknown SCRAM user$/,
    field: /^(errorCode = NONE|authBytes = "r=nonce)/,
  },
  {
    subject: 'Fetch from a follower',
    step: /^Fetch: from a follower$/,
    field: / = (NOT_LEADER_OR_FOLLOWER|-1|\[\])$/,
  },
  {
    subject: 'Leader hints in Produce 11 and Fetch 17',
    step: /^Fetch: two hints, v17$/,
    field: /partitions\[0\]\.currentLeader\.\w+ = -1$/,
  },
  {
    subject: 'Acquired ranges in ShareFetch',
    step: /^ShareFetch: (the rest of the batch|with acknowledgements|what an? .*(closed|held))$/,
    field: /acquiredRecords(\[[01]\]\.lastOffset = (5|12|19)|\[[12]\]\.\w+ = undefined)$/,
  },
  {
    subject: "A share group's start offset",
    step: /^DescribeShareGroupOffsets: (with .*|drained|unchanged)$/,
    field: /startOffset = (1|13|20|22|10)$/,
  },
  {
    subject: 'A stream thread that lists other tasks than it is assigned',
    step: /^StreamsGroupHeartbeat: it still holds all$/,
    field: /^(active|standby|warmup)Tasks/,
  },
  {
    subject: 'DescribeGroups during a rebalance',
    step: /^DescribeGroups: rebalancing$/,
    field: /memberMetadata/,
  },
  {
    subject: 'The source of `min.insync.replicas`',
    step: /^DescribeConfigs: (all keys of a topic|inherited from the broker)$/,
    field: /\[min\.insync\.replicas\]\.(configSource = 4$|synonyms)/,
  },
  {
    subject: 'Synonyms in DescribeConfigs',
    step: /^DescribeConfigs: (some keys, v\d|default of all brokers)$/,
    field: /synonyms\[log\.retention\.(hours|bytes')\]/,
  },
  {
    subject: 'DescribeTopicPartitions for an empty name',
    step: /^DescribeTopicPartitions: an empty name$/,
    field: /errorCode = INVALID_TOPIC_EXCEPTION|topicAuthorizedOperations/,
  },
  {
    subject: "Lowering a feature's level",
    step: /^UpdateFeatures: a downgrade$/,
    field: /^errorCode = INVALID_UPDATE_VERSION/,
  },
  {
    subject: "A broker's loggers",
    step: /^DescribeConfigs: loggers$/,
    field: /^hasOthers = false$/,
  },
  {
    subject: 'Setting an unknown broker config',
    step: /^IncrementalAlterConfigs: unknown broker key$/,
    field: /= INVALID_REQUEST/,
  },
  {
    subject: "Setting another broker's config",
    step: /^IncrementalAlterConfigs: another broker$/,
    field: /= NONE/,
  },
  {
    subject: 'An unknown config operation',
    step: /^IncrementalAlterConfigs: unknown operation$/,
    field: /= INVALID_REQUEST/,
  },
];

export function explain(step: string, { path, ours }: Difference): KnownDifference | undefined {
  return KNOWN_DIFFERENCES.find((known) => known.step.test(step) && known.field.test(`${path} = ${ours}`));
}
