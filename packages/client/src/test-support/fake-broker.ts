import { onTestFinished } from 'vitest';
import { formatAddress, nodeClock, nodeNetwork, nodeRandom, type Socket } from '@odradek/platform';
import {
  ApiVersionsApi,
  decodeRequest,
  encodeResponse,
  FetchApi,
  FindCoordinatorApi,
  FrameReader,
  InitProducerIdApi,
  ListOffsetsApi,
  MetadataApi,
  peekRequestHeader,
  ProduceApi,
} from '@odradek/protocol';
import { KafkaClient } from '../index.ts';

const APIS = [
  ApiVersionsApi,
  MetadataApi,
  ProduceApi,
  FetchApi,
  ListOffsetsApi,
  InitProducerIdApi,
  FindCoordinatorApi,
];

/** Leads the one partition of every topic. A handler that returns nothing leaves its request unanswered. */
export async function startFakeBroker(
  handlers: Record<string, (request, socket: Socket) => object | void> = {},
) {
  const defaults = {
    ApiVersions: () => ({ apiKeys: APIS.map(({ key }) => ({ apiKey: key, minVersion: 0, maxVersion: 7 })) }),
    InitProducerId: () => ({ producerId: 5 }),
    Metadata: ({ topics }) => ({
      brokers: [{ nodeId: 1, ...listener.address }],
      topics: topics.map(({ name }) => ({ name, partitions: [{ leaderId: 1 }] })),
    }),
  };
  const listener = await nodeNetwork.tcp.listen({ host: '127.0.0.1', port: 0 }, (socket) => {
    const frames = new FrameReader(1e7);
    const onData = (data: Buffer) => {
      frames.push(data);
      for (let frame; (frame = frames.next());) {
        const api = APIS.find(({ key }) => key === peekRequestHeader(frame).apiKey);
        const { header, body } = decodeRequest(api, frame);
        const response = { ...defaults, ...handlers }[api.name](body, socket);
        if (response) socket.write(encodeResponse(api, header.apiVersion, header.correlationId, response));
      }
    };
    socket.start({ onData, onClose: () => undefined });
  });
  onTestFinished(() => listener.close());
  return formatAddress(listener.address);
}

export function clientOf(bootstrapServers: string[], options = {}) {
  const client = new KafkaClient(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    { bootstrapServers, ...options },
  );
  onTestFinished(() => client.close());
  return client;
}
