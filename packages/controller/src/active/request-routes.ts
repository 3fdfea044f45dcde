import * as requests from '@odradek/metadata';
import type { Method, RpcPeer } from '@odradek/rpc';
import { ControlledShutdown } from '../peers/peer-messages.ts';
import type { ControllerContext } from './controller-context.ts';
import { type Controller, notController } from './controller.ts';
import { alterConfigs } from './events/alter-configs.ts';
import { alterPartition } from './events/alter-partition.ts';
import { controlledShutdown } from './events/controlled-shutdown.ts';
import { createPartitions, createTopics } from './events/create-topics.ts';
import { deleteTopics } from './events/delete-topics.ts';
import { electLeaders } from './events/elect-leaders.ts';
import { alterReassignments } from './events/reassign-partitions.ts';

/** Every broker has these handlers, but only the controller's answer. */
export function serveControllerRequests(
  peer: RpcPeer,
  currentController: () => Controller | undefined,
): void {
  function route<Request, Response>(
    method: Method<Request, Response>,
    handle: (context: ControllerContext, request: Request) => Promise<Response>,
    answerWhen: 'stored' | 'applied',
  ): void {
    peer.handle(method, async (request) => {
      const controller = currentController();
      if (!controller) throw notController();
      const response = await controller.submit((context) => handle(context, request));
      if (answerWhen === 'applied') await controller.untilApplied();
      return response;
    });
  }

  route(requests.AlterPartition, alterPartition, 'stored');
  route(ControlledShutdown, controlledShutdown, 'applied');
  route(requests.CreateTopics, createTopics, 'applied');
  route(requests.CreatePartitions, createPartitions, 'applied');
  route(requests.DeleteTopics, deleteTopics, 'applied');
  route(requests.AlterConfigs, alterConfigs, 'applied');
  route(requests.ElectLeaders, electLeaders, 'applied');
  route(requests.AlterPartitionReassignments, alterReassignments, 'applied');
}
