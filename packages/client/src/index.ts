export * from './connection.ts';
export * from './errors.ts';
export { type ClusterMetadata, KafkaClient, type KafkaClientOptions } from './kafka-client.ts';
export * from './partitions.ts';
