import * as requests from '@odradek/metadata';
import type { Method, RpcPeer } from '@odradek/rpc';
import { ControlledShutdown } from '../peers/peer-messages.ts';
import type { ControllerContext } from './controller-context.ts';
import { type Controller, notController } from './controller.ts';
import { createAcls, deleteAcls } from './events/alter-acls.ts';
import { alterConfigs } from './events/alter-configs.ts';
import { alterEntities, alterUsers } from './events/alter-entities.ts';
import { alterPartition } from './events/alter-partition.ts';
import { controlledShutdown } from './events/controlled-shutdown.ts';
import { createPartitions, createTopics } from './events/create-topics.ts';
import { deleteTopics } from './events/delete-topics.ts';
import { electLeaders, findLostPartitions } from './events/elect-leaders.ts';
import { alterReassignments } from './events/reassign-partitions.ts';

/** Every broker has these handlers, but only the controller's answer. */
export function serveControllerRequests(
  peer: RpcPeer,
  currentController: () => Controller | undefined,
): void {
  function route<Request, Response>(
    method: Method<Request, Response>,
    handle: (context: ControllerContext, request: Request) => Promise<Response>,
    asker: 'leader' | 'leaving-broker' | 'admin',
  ): void {
    peer.handle(method, async (request) => {
      const controller = currentController();
      if (!controller) throw notController();
      // A broker that has only just started should get its share of new leaders.
      if (asker === 'admin') await controller.untilConfirmed();
      const response = await controller.submit((context) => handle(context, request));
      // A leader's high watermark waits for this answer. The others want the change to show everywhere.
      if (asker !== 'leader') await controller.untilApplied();
      return response;
    });
  }

  route(requests.AlterPartition, alterPartition, 'leader');
  route(ControlledShutdown, controlledShutdown, 'leaving-broker');
  route(requests.CreateTopics, createTopics, 'admin');
  route(requests.CreatePartitions, createPartitions, 'admin');
  route(requests.DeleteTopics, deleteTopics, 'admin');
  route(requests.AlterConfigs, alterConfigs, 'admin');
  route(requests.CreateAcls, createAcls, 'admin');
  route(requests.DeleteAcls, deleteAcls, 'admin');
  route(requests.AlterUsers, alterUsers, 'admin');
  route(requests.AlterEntities, alterEntities, 'admin');
  route(requests.ElectLeaders, electLeaders, 'admin');
  route(requests.FindLostPartitions, findLostPartitions, 'admin');
  route(requests.AlterPartitionReassignments, alterReassignments, 'admin');
}
