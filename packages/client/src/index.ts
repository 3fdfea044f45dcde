export { type ClientPlatform, Connection, type ConnectionOptions } from './connection.ts';
export * from './consumer.ts';
export * from './errors.ts';
export * from './groups/group-member.ts';
export * from './groups/group.ts';
export { type ClusterMetadata, KafkaClient, type KafkaClientOptions } from './kafka-client.ts';
export * from './partitions.ts';
export * from './producer.ts';
