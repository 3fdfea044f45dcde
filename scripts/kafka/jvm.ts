import { kafkaClasspath, type JavaProgram } from './classpath.ts';

/** For a JVM that lives for seconds: no optimising compiler and no collector threads. */
export const QUICK_START_FLAGS = [
  '-XX:TieredStopAtLevel=1',
  '-XX:+UseSerialGC',
  '-XX:-UsePerfData',
  '-Xmx512m',
];

const COMMON_FLAGS = [
  '-Dfile.encoding=UTF-8',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  '-Dorg.slf4j.simpleLogger.showDateTime=true',
];

/** The classes behind the `kafka-NAME.sh` scripts of Kafka's distribution. */
const TOOL_CLASSES = {
  acls: 'AclCommand',
  'broker-api-versions': 'BrokerApiVersionsCommand',
  cluster: 'ClusterTool',
  configs: 'ConfigCommand',
  'console-consumer': 'consumer.ConsoleConsumer',
  'console-producer': 'ConsoleProducer',
  'console-share-consumer': 'consumer.ConsoleShareConsumer',
  'consumer-groups': 'consumer.group.ConsumerGroupCommand',
  'consumer-perf-test': 'ConsumerPerformance',
  'delete-records': 'DeleteRecordsCommand',
  'dump-log': 'DumpLogSegments',
  features: 'FeatureCommand',
  'get-offsets': 'GetOffsetShell',
  'leader-election': 'LeaderElectionCommand',
  'log-dirs': 'LogDirsCommand',
  'producer-perf-test': 'ProducerPerformance',
  'reassign-partitions': 'reassign.ReassignPartitionsCommand',
  'share-groups': 'consumer.group.ShareGroupCommand',
  'streams-groups': 'streams.StreamsGroupCommand',
  topics: 'TopicCommand',
  transactions: 'TransactionsCommand',
};
export type KafkaTool = keyof typeof TOOL_CLASSES;

export async function kafkaTool(name: KafkaTool): Promise<JavaProgram> {
  return { classpath: await kafkaClasspath(), mainClass: `org.apache.kafka.tools.${TOOL_CLASSES[name]}` };
}

/** The arguments of `java` that run a program. */
export function javaArguments(
  { classpath, mainClass }: JavaProgram,
  args: readonly string[],
  flags: readonly string[] = QUICK_START_FLAGS,
): string[] {
  return [...COMMON_FLAGS, ...flags, '-cp', classpath, mainClass, ...args];
}
